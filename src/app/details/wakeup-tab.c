/* The chain of wakeups behind an item, as a table and as arrows across the lanes. */
#include "analysis/timeline/stays.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/wakeups.h"
#include "app/details/tabs.h"
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/updater.h"

#define KEY "em-wakeup-tab"

typedef struct {
  GArray *chain;
  EmTable *table;
} Result;

typedef struct {
  EmDetails *details;
  EmItem item;
  gboolean is_on_cpus; /* Whether the chain is shown on the lanes of CPUs, rather than of threads. */
  gboolean wants_pins;
  EmTableView *view;
  GtkWidget *title;
  GArray *chain; /* NULL until it is known. */
} Tab;

static void free_tab(gpointer tab) {
  g_clear_pointer(&((Tab *)tab)->chain, g_array_unref);
  g_free(tab);
}

static gpointer ask(GtkWidget *widget) {
  const Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  return g_memdup2(&tab->item, sizeof tab->item);
}

static gpointer compute(const EmRequest *request) {
  Result *result = g_new(Result, 1);
  result->chain = em_wakeups_find(request->digest->recording, request->question);
  result->table = em_wakeups_tabulate(request->digest->recording, result->chain);
  return result;
}

static void free_result(gpointer data) {
  Result *result = data;
  g_array_unref(result->chain);
  em_table_unref(result->table);
  g_free(result);
}

static EmTrackId lane_of(const Tab *tab, const EmWakeup *link) {
  const EmCatalog *catalog = em_document_digest(tab->details->document)->catalog;
  return tab->is_on_cpus && link->run.track ? em_cpu_track(catalog, link->run.state.cpu)
                                            : em_state_track(catalog, link->utid);
}

/* Each leads from the waker, at the wakeup, to where the woken thread got a CPU. */
static void show_arrows(const Tab *tab) {
  EmArrow arrows[EM_LONGEST_CHAIN];
  guint count = 0;
  for (guint i = 0; i + 1 < tab->chain->len; i++) {
    const EmWakeup *woken = &g_array_index(tab->chain, EmWakeup, i), *waker = woken + 1;
    arrows[count] = (EmArrow){lane_of(tab, waker), woken->wait.ts, lane_of(tab, woken),
                              tab->is_on_cpus && woken->run.track ? woken->run.ts
                                                                  : woken->wait.ts + MAX(woken->wait.dur, 0),
                              waker->is_longest};
    count += arrows[count].from_track && arrows[count].to_track;
  }
  em_timeline_show_arrows(tab->details->timeline, arrows, count);
}

static void pin(Tab *tab) {
  EmUtid threads[EM_LONGEST_CHAIN];
  tab->is_on_cpus = FALSE;
  tab->wants_pins = !tab->chain;
  if (!tab->chain)
    return;
  for (guint i = 0; i < tab->chain->len; i++)
    threads[i] = g_array_index(tab->chain, EmWakeup, i).utid;
  em_timeline_pin_threads(tab->details->timeline, threads, tab->chain->len);
  show_arrows(tab);
}

static const char *describe_end(const EmCatalog *catalog, const GArray *chain) {
  const EmItem *wait = &g_array_index(chain, EmWakeup, chain->len - 1).wait;
  return !wait->track
             ? _("Each thread was woken by the one below it. The recording does not tell who woke the last.")
         : em_stay_is_from_interrupt(catalog, &wait->state)
             ? _("Each thread was woken by the one below it, and the last by an interrupt.")
             : _("Each thread was woken by the one below it. The chain goes on before the last.");
}

static void show(GtkWidget *widget, gpointer data) {
  Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  Result *result = data;
  g_clear_pointer(&tab->chain, g_array_unref);
  tab->chain = g_array_ref(result->chain);
  gtk_label_set_text(GTK_LABEL(tab->title), describe_end(result->table->catalog, tab->chain));
  em_table_view_set_table(tab->view, result->table);
  if (tab->wants_pins)
    pin(tab);
  else
    show_arrows(tab);
  free_result(result);
}

static void reveal_run(Tab *tab, guint row) {
  const EmItem stay = g_array_index(tab->chain, EmWakeup, row).run;
  const EmItem run = tab->is_on_cpus
                         ? em_item_counterpart(em_document_digest(tab->details->document)->recording, &stay)
                         : stay;
  if (run.track)
    em_details_reveal(tab->details, &run);
}

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *item, gpointer column) {
  const gboolean is_text = em_column_is_text(&em_table_wakeups.columns[GPOINTER_TO_UINT(column)]);
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", is_text ? 0.0 : 1.0, NULL);
  gtk_list_item_set_child(item, label);
}

static void show_cell(GtkWidget *label, const EmRowItem *item, gpointer column) {
  g_autofree char *text = em_table_format(item->table, item->shown.row, GPOINTER_TO_UINT(column));
  const gboolean is_longest = em_table_cell_by_key(item->table, item->shown.row, "note").text != NULL;
  gtk_label_set_text(GTK_LABEL(label), text);
  gtk_widget_set_css_classes(label, (const char *[]){"numeric", is_longest ? "error" : NULL, NULL});
  gtk_widget_set_tooltip_text(label, is_longest ? _("Longest run") : NULL);
}

GtkWidget *em_wakeup_tab_new(EmDetails *details, const EmItem *item, gboolean pin_lanes) {
  static const EmUpdaterClass updates = {compute, show, free_result, ask, g_free};
  const EmTrackKind kind =
      em_catalog_track(em_document_digest(details->document)->catalog, item->track)->kind;
  Tab *tab = g_new(Tab, 1);
  *tab = (Tab){details,
               *item,
               kind == EM_TRACK_SCHED,
               pin_lanes,
               em_tab_view_new(details, &em_table_wakeups),
               em_label_new("", "dim-label"),
               NULL};
  em_tab_view_trim(tab->view, &em_table_wakeups);
  for (guint column = 0; column < em_table_wakeups.column_count; column++) {
    g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), GUINT_TO_POINTER(column));
    em_row_factory_follow(factory, show_cell, GUINT_TO_POINTER(column));
    gtk_column_view_column_set_factory(em_table_view_column(tab->view, column), factory);
  }
  GtkWidget *star = g_object_new(GTK_TYPE_BUTTON, "icon-name", "starred-symbolic", "has-frame", FALSE,
                                 "tooltip-text", _("Pin the Lanes of the Wakeup List"), NULL);
  GtkWidget *widget = em_tab_heading_new(tab->title, star, GTK_WIDGET(tab->view));
  g_object_set_data_full(G_OBJECT(widget), KEY, tab, free_tab);
  g_signal_connect_swapped(star, "clicked", G_CALLBACK(pin), tab);
  g_signal_connect_swapped(tab->view, "row-selected", G_CALLBACK(reveal_run), tab);
  em_updater_attach(widget, details->document, &updates, NULL, NULL);
  return widget;
}
