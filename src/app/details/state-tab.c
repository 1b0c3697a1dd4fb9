/* A table of thread states, and beside it the occurrences of the row that was clicked. */
#include "analysis/names.h"
#include "analysis/timeline/state-tables.h"
#include "app/details/tabs.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"
#include "widgets/updater.h"

#define KEY "em-state-tab"

typedef struct {
  EmDetails *details;
  EmTableView *sums, *list;
  GtkWidget *side, *title;
  EmUpdater *updater;
  EmStayFilter filter;
} Tab;

typedef struct {
  EmTable *table;
  guint64 count;
} Result;

static gpointer ask(GtkWidget *side) {
  const Tab *tab = g_object_get_data(G_OBJECT(side), KEY);
  return g_memdup2(&tab->filter, sizeof tab->filter);
}

static gpointer compute(const EmRequest *request) {
  Result *result = g_new(Result, 1);
  result->table =
      em_state_list_build(request->digest->recording, request->selection,
                          *(const EmStayFilter *)request->question, EM_MOST_OCCURRENCES, &result->count);
  return result;
}

static void free_result(gpointer result) {
  em_table_unref(((Result *)result)->table);
  g_free(result);
}

static void show(GtkWidget *side, gpointer data) {
  const Tab *tab = g_object_get_data(G_OBJECT(side), KEY);
  const Result *result = data;
  const EmCatalog *catalog = result->table->catalog;
  g_autoptr(GString) title = g_string_new(NULL);
  if (result->count > result->table->links->len)
    g_string_printf(title, _("The first %s of %s"), em_format_count(result->table->links->len).text,
                    em_format_count((double)result->count).text);
  else
    g_string_append(title, _("Occurrences"));
  if (tab->filter.has_state)
    g_string_append_printf(title, " · %s", em_state_label(em_catalog_text(catalog, tab->filter.state)));
  if (tab->filter.utid || tab->filter.upid) {
    g_autofree char *owner =
        em_pick_label(catalog, tab->filter.utid ? (EmPick){EM_PICK_THREAD, tab->filter.utid}
                                                : (EmPick){EM_PICK_PROCESS, tab->filter.upid});
    g_string_append_printf(title, " · %s", owner);
  }
  g_autofree char *printable = em_text_printable(title->str);
  gtk_label_set_text(GTK_LABEL(tab->title), printable);
  em_table_view_select(tab->list, EM_NO_ROW, FALSE);
  em_table_view_set_table(tab->list, result->table);
  free_result(data);
}

static void open_list(Tab *tab, guint row) {
  tab->filter = em_stay_filter_of_row(em_table_view_table(tab->sums), row);
  em_updater_invalidate(tab->updater);
  if (gtk_widget_get_visible(tab->side))
    return;
  GtkWidget *paned = gtk_widget_get_parent(tab->side);
  gtk_paned_set_position(GTK_PANED(paned), gtk_widget_get_width(paned) * 2 / 5);
  gtk_widget_set_visible(tab->side, TRUE);
}

static void close_list(Tab *tab) {
  gtk_widget_set_visible(tab->side, FALSE);
  em_table_view_select(tab->sums, EM_NO_ROW, FALSE);
}

static void reveal_occurrence(Tab *tab, guint row) {
  const EmTable *table = em_table_view_table(tab->list);
  const EmItem stay = em_stay_of_row(table, row);
  if (stay.track)
    em_details_reveal(tab->details, &stay);
}

GtkWidget *em_state_tab_new(EmDetails *details, const EmTableSpec *spec) {
  static const EmUpdaterClass updates = {compute, show, free_result, ask, g_free};
  GtkWidget *close = g_object_new(GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "has-frame", FALSE,
                                  "tooltip-text", _("Close the List"), NULL);
  Tab *tab = g_new(Tab, 1);
  *tab = (Tab){details, EM_TABLE_VIEW(em_table_tab_new(details, spec)),
               em_tab_view_new(details, &em_table_state_list), .title = em_label_new("", "heading")};
  em_tab_view_trim(tab->list, &em_table_state_list);
  tab->side = em_tab_heading_new(tab->title, close, GTK_WIDGET(tab->list));
  gtk_widget_set_visible(tab->side, FALSE);
  g_object_set_data_full(G_OBJECT(tab->side), KEY, tab, g_free);
  tab->updater = em_updater_attach(tab->side, details->document, &updates, NULL, NULL);
  g_signal_connect_swapped(tab->sums, "row-selected", G_CALLBACK(open_list), tab);
  g_signal_connect_swapped(tab->list, "row-selected", G_CALLBACK(reveal_occurrence), tab);
  g_signal_connect_swapped(close, "clicked", G_CALLBACK(close_list), tab);
  gtk_widget_set_cursor_from_name(GTK_WIDGET(tab->sums), "pointer");
  return g_object_new(GTK_TYPE_PANED, "start-child", tab->sums, "end-child", tab->side, "shrink-end-child",
                      FALSE, NULL);
}
