#include "app/node-summary.h"

#include "analysis/table.h"
#include "app/node-item.h"
#include "app/run-bar.h"
#include "base/error.h"
#include "widgets/parts.h"

#define SUM_PERIOD G_TIME_SPAN_SECOND

enum { NODE, STATE, CPU, RSS, READ, WRITE, SWITCHES, BUSIEST, N_COLUMNS };

static const struct {
  const char *title, *help;
} columns[N_COLUMNS] = {
    {N_("Node")},
    {N_("State")},
    {N_("%CPU"), N_("Of all recorded processes together; 100 is one core")},
    {N_("RSS"), N_("Of all recorded processes together; shared pages count once for each")},
    {N_("kB_rd/s"), N_("Of the processes whose IO the task was allowed to read")},
    {N_("kB_wr/s"), N_("Of the processes whose IO the task was allowed to read")},
    {N_("cswch/s")},
    {N_("Busiest Process")},
};

typedef struct {
  EmTaskItem *item;
  gint64 last_sum;
} Summary;

static void free_summary(gpointer summary) {
  g_object_unref(((Summary *)summary)->item);
  g_free(summary);
}

/* The head comes first, and each node has a second line for its progress or failure. */
static int line_of(guint position) {
  return 1 + 2 * (int)position;
}

static void set_cell(GtkGrid *grid, int column, int line, const char *text) {
  gtk_label_set_text(GTK_LABEL(gtk_grid_get_child_at(grid, column, line)), text ? text : "");
}

static void show_run(GtkGrid *grid, int line, const EmTaskItem *item, const EmSource *source) {
  const EmTotals *totals = source->totals;
  const gboolean is_running = em_source_is_running(source);
  double fraction = -1;
  set_cell(grid, STATE, line, em_task_item_describe_run(item, source, &fraction));
  gtk_widget_set_css_classes(
      gtk_grid_get_child_at(grid, STATE, line),
      (const char *[]){is_running || source->run_state == EM_TASK_FINISHED ? NULL : "error", NULL});
  if (totals) {
    set_cell(grid, CPU, line, em_format_cell(EM_COLUMN_DECIMAL, totals->cpu_pct).text);
    set_cell(grid, RSS, line, em_format_cell(EM_COLUMN_KILOBYTES, totals->rss_kb).text);
    set_cell(grid, READ, line, em_format_cell(EM_COLUMN_DECIMAL, totals->read_kb_s).text);
    set_cell(grid, WRITE, line, em_format_cell(EM_COLUMN_DECIMAL, totals->write_kb_s).text);
    set_cell(grid, SWITCHES, line, em_format_cell(EM_COLUMN_DECIMAL, totals->cswch_s).text);
    set_cell(grid, BUSIEST, line, totals->busiest);
  }
  GtkWidget *below = gtk_grid_get_child_at(grid, STATE, line + 1), *bar = gtk_widget_get_first_child(below),
            *failure = gtk_widget_get_last_child(below);
  gtk_widget_set_visible(bar, is_running);
  gtk_widget_set_visible(failure, source->run_failure != NULL);
  gtk_label_set_text(GTK_LABEL(failure), source->run_failure);
  em_progress_bar_show(GTK_PROGRESS_BAR(bar), fraction);
}

static void show(GtkWidget *grid) {
  Summary *summary = g_object_get_data(G_OBJECT(grid), "summary");
  const EmSource *source = NULL;
  if (!gtk_widget_get_mapped(grid))
    return;
  for (guint i = 0; (source = em_task_item_source(summary->item, i)); i++)
    show_run(GTK_GRID(grid), line_of(i), summary->item, source);
  if (summary->item->task->state == EM_TASK_RUNNING &&
      g_get_monotonic_time() - summary->last_sum < SUM_PERIOD)
    return;
  summary->last_sum = g_get_monotonic_time();
  em_task_item_sum(summary->item);
}

static void add_cell(GtkGrid *grid, int column, int line, GtkWidget *label) {
  gtk_label_set_xalign(GTK_LABEL(label), column >= CPU && column < BUSIEST);
  gtk_label_set_ellipsize(GTK_LABEL(label), column == BUSIEST ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE);
  gtk_widget_set_hexpand(label, TRUE);
  gtk_grid_attach(grid, label, column, line, 1, 1);
}

static void add_run(GtkGrid *grid, guint position, const EmSource *source, gboolean is_current) {
  g_autofree char *title = em_node_title(source->node);
  GtkWidget *name = em_label_new(title, is_current ? "heading" : NULL),
            *below = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  gtk_label_set_max_width_chars(GTK_LABEL(name), 24);
  if (!is_current) {
    name =
        g_object_new(GTK_TYPE_BUTTON, "child", name, "halign", GTK_ALIGN_START, "css-classes",
                     (const char *[]){"flat", "fact-link", NULL}, "action-target",
                     g_variant_new("(xu)", source->task_id, position), "action-name", "task.show-run", NULL);
  }
  gtk_grid_attach(grid, name, NODE, line_of(position), 1, 1);
  for (int column = STATE; column < N_COLUMNS; column++)
    add_cell(grid, column, line_of(position), em_label_new("", "numeric"));
  gtk_box_append(GTK_BOX(below), gtk_progress_bar_new());
  gtk_box_append(GTK_BOX(below),
                 g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                              "max-width-chars", 1, "selectable", TRUE, "can-focus", FALSE, "css-classes",
                              (const char *[]){"dim-label", NULL}, NULL));
  gtk_grid_attach(grid, below, STATE, line_of(position) + 1, N_COLUMNS - STATE, 1);
}

GtkWidget *em_node_summary_new(EmTaskItem *item, const EmSource *current) {
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 18, "row-spacing", 4, "margin-start", 12,
                               "margin-end", 12, "margin-top", 8, "margin-bottom", 6, NULL);
  const EmSource *source = NULL;
  Summary *summary = g_new(Summary, 1);
  *summary = (Summary){g_object_ref(item)};
  g_object_set_data_full(G_OBJECT(grid), "summary", summary, free_summary);
  for (int column = 0; column < N_COLUMNS; column++) {
    GtkWidget *head = em_label_new(_(columns[column].title), "caption-heading");
    gtk_widget_add_css_class(head, "dim-label");
    gtk_widget_set_tooltip_text(head, columns[column].help ? _(columns[column].help) : NULL);
    add_cell(grid, column, 0, head);
  }
  for (guint i = 0; (source = em_task_item_source(item, i)); i++)
    add_run(grid, i, source, source == current);
  g_signal_connect_object(item, "changed", G_CALLBACK(show), grid, G_CONNECT_SWAPPED);
  g_signal_connect_after(grid, "map", G_CALLBACK(show), NULL);

  GtkWidget *section = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 10,
                                    "margin-bottom", 12, NULL);
  gtk_box_append(GTK_BOX(section), em_label_new(_("Nodes"), "title-4"));
  gtk_box_append(GTK_BOX(section), g_object_new(ADW_TYPE_BIN, "child", grid, "css-classes",
                                                (const char *[]){"card", NULL}, NULL));
  return section;
}
