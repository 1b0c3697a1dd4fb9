/* The tabs that are one table, and the parts that other tabs take from them. */
#include "analysis/timeline/cpu-tables.h"
#include "analysis/timeline/state-tables.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/waits.h"
#include "analysis/timeline/wakeups.h"
#include "app/details/tabs.h"
#include "widgets/updater.h"

/* How many of a table's last columns repeat what another shows. */
static guint count_repeats(const EmTableSpec *spec) {
  static const struct {
    const EmTableSpec *spec;
    guint count;
  } repeats[] = {{&em_table_cpu_usage, 1},  {&em_table_frequencies, 1},     {&em_table_idle_states, 1},
                 {&em_table_state_tree, 3}, {&em_table_thread_switches, 3}, {&em_table_waited_for, 3},
                 {&em_table_wakeups, 5}};
  for (guint i = 0; i < G_N_ELEMENTS(repeats); i++)
    if (repeats[i].spec == spec)
      return repeats[i].count;
  return 0;
}

static gboolean is_empty(const EmTable *table, guint column) {
  const char *key = table->spec->columns[column].key;
  if (!g_str_equal(key, "unfinished_ns") && !g_str_equal(key, "unknown_ns"))
    return em_table_is_blank(table, column);
  for (guint32 row = 0; row < table->links->len; row++)
    if (em_table_cell(table, row, column).number > 0)
      return FALSE;
  return table->links->len > 0;
}

static void hide_columns(EmTableView *view) {
  const EmTable *table = em_table_view_table(view);
  for (guint column = 1; column < table->spec->column_count - count_repeats(table->spec); column++)
    gtk_column_view_column_set_visible(em_table_view_column(view, column), !is_empty(table, column));
}

void em_tab_view_trim(EmTableView *view, const EmTableSpec *spec) {
  for (guint column = spec->column_count - count_repeats(spec); column < spec->column_count; column++)
    gtk_column_view_column_set_visible(em_table_view_column(view, column), FALSE);
  /* These have short names, which would be far from their figures. */
  if (spec == &em_table_cpu_usage || spec == &em_table_frequencies || spec == &em_table_idle_states ||
      spec == &em_table_priorities)
    gtk_column_view_column_set_expand(em_table_view_column(view, 0), FALSE);
  if (em_timeline_table_ascends(spec))
    em_table_view_sort(view, spec->sort_column, TRUE);
  g_signal_connect(view, "table-changed", G_CALLBACK(hide_columns), NULL);
}

EmTableView *em_tab_view_new(EmDetails *details, const EmTableSpec *spec) {
  EmTableSpec *passive = g_memdup2(spec, sizeof *spec);
  passive->fill = NULL;
  GtkWidget *view = em_table_view_new(details->document, passive);
  g_object_set_data_full(G_OBJECT(view), "em-spec", passive, g_free);
  gtk_widget_set_hexpand(view, TRUE);
  gtk_widget_set_vexpand(view, TRUE);
  return EM_TABLE_VIEW(view);
}

GtkWidget *em_tab_heading_new(GtkWidget *label, GtkWidget *button, GtkWidget *table) {
  GtkWidget *whole = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
            *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  gtk_widget_add_css_class(bar, "selection-bar");
  g_object_set(label, "hexpand", TRUE, "margin-start", 6, NULL);
  gtk_box_append(GTK_BOX(bar), label);
  if (button)
    gtk_box_append(GTK_BOX(bar), button);
  gtk_box_append(GTK_BOX(whole), bar);
  gtk_box_append(GTK_BOX(whole), table);
  return whole;
}

GtkWidget *em_table_tab_new(EmDetails *details, const EmTableSpec *spec) {
  GtkWidget *view = em_table_view_new(details->document, spec);
  em_tab_view_trim(EM_TABLE_VIEW(view), spec);
  return view;
}

static void search_slices(EmTableView *view, guint row, EmDetails *details) {
  const char *name = em_table_cell(em_table_view_table(view), row, 0).text;
  if (name)
    em_timeline_search(details->timeline, name, em_document_selection(details->document)->range);
}

GtkWidget *em_slice_tab_new(EmDetails *details, const EmTableSpec *spec) {
  GtkWidget *view = em_table_tab_new(details, spec);
  g_signal_connect(view, "row-selected", G_CALLBACK(search_slices), details);
  return view;
}

gboolean em_slice_tab_has_found(GtkWidget *tab, const EmItem *item) {
  const EmTable *table = em_table_view_table(EM_TABLE_VIEW(tab));
  const guint32 row = em_table_view_selected(EM_TABLE_VIEW(tab));
  return row != EM_NO_ROW && table->spec->kinds & 1U << em_catalog_track(table->catalog, item->track)->kind &&
         g_strcmp0(em_table_cell(table, row, 0).text, em_catalog_text(table->catalog, item->slice.name)) == 0;
}

static void mark_reading(EmTableView *view, guint row, EmDetails *details) {
  double value = 0;
  const EmTrackId track = em_reading_of_row(em_table_view_table(view), row, &value);
  em_timeline_mark_value(details->timeline, track, value);
}

/* A new selection removes the mark, and a row that stayed selected could not be clicked for it again. */
static void unselect(EmTableView *view) {
  em_table_view_select(view, EM_NO_ROW, FALSE);
}

GtkWidget *em_reading_tab_new(EmDetails *details, const EmTableSpec *spec) {
  GtkWidget *view = em_table_tab_new(details, spec);
  g_signal_connect(view, "row-selected", G_CALLBACK(mark_reading), details);
  g_signal_connect_object(details->document, "selection-changed", G_CALLBACK(unselect), view,
                          G_CONNECT_SWAPPED);
  return view;
}

static gpointer compute_metrics(const EmRequest *request) {
  g_autoptr(EmSelection) lanes = em_selection_of_lanes(request->selection, EM_LANE_METRIC);
  return em_table_build(request->spec, request->digest->recording, lanes);
}

static void show_metrics(GtkWidget *view, gpointer result) {
  g_autoptr(EmTable) table = result;
  em_table_view_set_table(EM_TABLE_VIEW(view), table);
}

GtkWidget *em_metric_tab_new(EmDetails *details, const EmTableSpec *spec) {
  static const EmUpdaterClass updates = {compute_metrics, show_metrics, (GDestroyNotify)em_table_unref};
  GtkWidget *view = GTK_WIDGET(em_tab_view_new(details, spec));
  em_updater_attach(view, details->document, &updates, spec, NULL);
  return view;
}
