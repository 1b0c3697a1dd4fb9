/* Where the time of a slice went, beside the threads that it waited for. */
#include "analysis/timeline/stays.h"
#include "analysis/timeline/waits.h"
#include "app/details/tabs.h"
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/updater.h"

#define KEY "em-why-slow-tab"
#define BAR_WIDTH 70
#define BAR_HEIGHT 10

typedef struct {
  EmStateClass state;
  double share;
  GtkWidget *row[4]; /* Its name, bar, time and share. */
} Part;

typedef struct {
  EmItem item;
  GtkWidget *title;
  Part parts[EM_N_WAITS];
  EmTableView *wakers;
} Tab;

typedef struct {
  EmTable *parts, *wakers;
  GArray *facts;
} Result;

static gpointer ask(GtkWidget *widget) {
  const Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  return g_memdup2(&tab->item, sizeof tab->item);
}

static gpointer compute(const EmRequest *request) {
  const EmItem *item = request->question;
  EmRecording *recording = request->digest->recording;
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range = (EmRange){item->ts, em_interval_end(item->ts, item->dur)};
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, em_item_thread(request->digest->catalog, item)});
  Result *result = g_new(Result, 1);
  *result =
      (Result){em_table_build(&em_table_why_slow, recording, selection),
               em_table_build(&em_table_waited_for, recording, selection), em_facts_of_item(recording, item)};
  return result;
}

static void free_result(gpointer data) {
  Result *result = data;
  em_table_unref(result->parts);
  em_table_unref(result->wakers);
  g_array_unref(result->facts);
  g_free(result);
}

static void show(GtkWidget *widget, gpointer data) {
  Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  const Result *result = data;
  double times[EM_N_WAITS] = {0}, total = 0;
  for (EmWait wait = 0; result->parts->links->len && wait < EM_N_WAITS; wait++)
    total += times[wait] = em_table_cell(result->parts, 0, 1 + wait).number;
  g_autofree char *title = g_strdup_printf("%s · %s", em_format_duration(total).text,
                                           g_array_index(result->facts, EmFact, 0).value);
  gtk_label_set_text(GTK_LABEL(tab->title), title);
  for (EmWait wait = 0; wait < EM_N_WAITS; wait++) {
    Part *part = &tab->parts[wait];
    part->share = times[wait] / MAX(total, 1);
    gtk_widget_queue_draw(part->row[1]);
    gtk_label_set_text(GTK_LABEL(part->row[2]), em_format_cell(EM_COLUMN_NANOSECONDS, times[wait]).text);
    gtk_label_set_text(GTK_LABEL(part->row[3]), em_format_cell(EM_COLUMN_PERCENT, 100 * part->share).text);
    for (guint i = 0; i < G_N_ELEMENTS(part->row); i++)
      gtk_widget_set_visible(part->row[i], wait != EM_WAIT_UNKNOWN || times[wait] > 0);
  }
  em_table_view_set_table(tab->wakers, result->wakers);
  free_result(data);
}

static void fill_bar(cairo_t *cairo, EmColor color, double width, double height) {
  cairo_set_source_rgb(cairo, (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0, (color & 0xff) / 255.0);
  cairo_rectangle(cairo, 0, 0, width, height);
  cairo_fill(cairo);
}

static void draw_bar(GtkDrawingArea *area, cairo_t *cairo, int width, int height, gpointer data) {
  const Part *part = data;
  const EmTheme *theme = em_current_theme();
  fill_bar(cairo, theme->grid, width, height);
  fill_bar(cairo,
           part->state == EM_STATE_CLASS_SLEEPING ? theme->dim_text : em_color_of_state(theme, part->state),
           ceil(width * part->share), height);
}

static void add_part(Tab *tab, GtkGrid *grid, EmWait wait) {
  static const EmStateClass states[EM_N_WAITS] = {EM_STATE_CLASS_RUNNING, EM_STATE_CLASS_RUNNABLE,
                                                  EM_STATE_CLASS_BLOCKED, EM_STATE_CLASS_SLEEPING,
                                                  EM_STATE_CLASS_OTHER};
  const EmColumn *column = &em_table_why_slow.columns[1 + wait];
  Part *part = &tab->parts[wait];
  part->state = states[wait];
  part->row[0] = g_object_new(GTK_TYPE_LABEL, "label", _(column->title), "tooltip-text", _(column->help),
                              "xalign", 0.0, NULL);
  part->row[1] = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", BAR_WIDTH, "content-height", BAR_HEIGHT,
                              "valign", GTK_ALIGN_CENTER, NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(part->row[1]), draw_bar, part, NULL);
  for (int i = 2; i < 4; i++)
    part->row[i] =
        g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, "css-classes", (const char *[]){"numeric", NULL}, NULL);
  for (int i = 0; i < 4; i++)
    gtk_grid_attach(grid, part->row[i], i, 1 + (int)wait, 1, 1);
}

GtkWidget *em_why_slow_tab_new(EmDetails *details, const EmItem *item) {
  static const EmUpdaterClass updates = {compute, show, free_result, ask, g_free};
  Tab *tab = g_new(Tab, 1);
  *tab = (Tab){.item = *item,
               .title = em_label_new("", "heading"),
               .wakers = em_tab_view_new(details, &em_table_waited_for)};
  em_tab_view_trim(tab->wakers, &em_table_waited_for);
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(grid), "details");
  gtk_label_set_max_width_chars(GTK_LABEL(tab->title), 1);
  gtk_grid_attach(grid, tab->title, 0, 0, 4, 1);
  for (EmWait wait = 0; wait < EM_N_WAITS; wait++)
    add_part(tab, grid, wait);
  GtkWidget *widget = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append(GTK_BOX(widget), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", grid, "hscrollbar-policy",
                                               GTK_POLICY_NEVER, NULL));
  gtk_box_append(GTK_BOX(widget), gtk_separator_new(GTK_ORIENTATION_VERTICAL));
  gtk_box_append(GTK_BOX(widget), GTK_WIDGET(tab->wakers));
  g_object_set_data_full(G_OBJECT(widget), KEY, tab, g_free);
  em_updater_attach(widget, details->document, &updates, NULL, NULL);
  return widget;
}
