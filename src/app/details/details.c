/* Every tab has a page from the start, which is hidden while it does not fit the selection, and is filled
 * when it is first shown. */
#include "app/details/details.h"

#include "analysis/metric-tables.h"
#include "analysis/syscall-table.h"
#include "analysis/timeline/cpu-tables.h"
#include "analysis/timeline/waits.h"
#include "analysis/timeline/wakeups.h"
#include "analysis/trace-tables.h"
#include "app/details/tabs.h"
#include "app/profile-page.h"
#include "base/error.h"

#define KEY "em-details"
#define LANE(kind) (1U << EM_LANE_##kind)
#define LEAST_HEIGHT 120

/* It needs more room than a low pane has, and must not make the pane ask for that. */
static GtkWidget *make_profile(EmDetails *details, const EmTableSpec *unused) {
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child",
                      em_profile_page_new(em_timeline_sample_document(details->timeline)), NULL);
}

enum { ITEM, WAKEUPS, WHY_SLOW, FIRST_TABLE };

static const struct {
  const EmTableSpec *spec;
  guint lanes; /* It fits a selection that has any of these kinds. */
  GtkWidget *(*make)(EmDetails *details, const EmTableSpec *spec);
  const char *title; /* Where there is no spec. */
} tabs[] = {
    [ITEM] = {.title = N_("Details")},
    [WAKEUPS] = {&em_table_wakeups},
    [WHY_SLOW] = {&em_table_why_slow},
    {&em_table_cpu_by_thread, LANE(CPU), em_table_tab_new},
    {&em_table_cpu_by_process, LANE(CPU), em_table_tab_new},
    {&em_table_cpu_usage, LANE(CPU), em_table_tab_new},
    {&em_table_thread_states, LANE(STATE), em_state_tab_new},
    {&em_table_slices, LANE(CALL), em_slice_tab_new},
    {&em_table_thread_switches, LANE(CPU) | LANE(STATE), em_state_tab_new},
    {&em_table_state_tree, LANE(CPU) | LANE(STATE), em_state_tab_new},
    {&em_table_priorities, LANE(CPU) | LANE(STATE), em_table_tab_new},
    {&em_table_frequencies, LANE(FREQUENCY), em_reading_tab_new},
    {&em_table_idle_states, LANE(IDLE), em_reading_tab_new},
    {&em_table_counters, LANE(COUNTER), em_table_tab_new},
    {NULL, LANE(SAMPLE), make_profile, N_("Profile")},
    {&em_table_cpu, LANE(METRIC), em_metric_tab_new},
    {&em_table_memory, LANE(METRIC), em_metric_tab_new},
    {&em_table_io, LANE(METRIC), em_metric_tab_new},
    {&em_table_switches, LANE(METRIC), em_metric_tab_new},
    {&em_table_syscalls, LANE(METRIC), em_metric_tab_new},
    {&em_table_gpu, LANE(METRIC), em_metric_tab_new},
};

typedef struct {
  EmDetails shared;
  GtkNotebook *notebook;
  int last_table; /* The tab that a new box shows, if it fits; 0 before any was shown. */
  gboolean is_fitting;
} Details;

static Details *details_of(gpointer notebook) {
  return g_object_get_data(notebook, KEY);
}

static void free_details(gpointer details) {
  g_object_unref(((Details *)details)->shared.document);
  g_free(details);
}

static GtkWidget *page_at(const Details *details, int index) {
  return gtk_notebook_get_nth_page(details->notebook, index);
}

static const char *title_at(int index) {
  return _(tabs[index].spec ? tabs[index].spec->title : tabs[index].title);
}

/* A notebook does not measure its row of tabs again when a page appears or goes, and a resize of a tab that
 * was never shown stops there. The tab would be missing, and arrows that have no place would be painted. */
static void set_tab_visible(const Details *details, int index, gboolean is_visible) {
  GtkWidget *page = page_at(details, index), *label = gtk_notebook_get_tab_label(details->notebook, page);
  if (gtk_widget_get_visible(page) == is_visible)
    return;
  gtk_widget_set_visible(page, is_visible);
  gtk_widget_set_visible(label, is_visible);
  for (GtkWidget *part = label; part && part != GTK_WIDGET(details->notebook);
       part = gtk_widget_get_parent(part))
    gtk_widget_queue_resize(part);
}

/* A bit for each EmLaneKind. */
static guint find_lanes(const EmCatalog *catalog, const EmSelection *selection) {
  guint lanes = 0;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    const guint lane = 1U << em_lane_key_of_track(catalog, track).kind;
    const gboolean has_lane = track->kind == EM_TRACK_METRIC ||
                              (em_kind_has_summaries(track->kind) &&
                               g_strcmp0(em_catalog_text(catalog, track->name), EM_COUNTER_LOAD) != 0);
    if (!(lanes & lane) && has_lane && em_selection_covers_track(selection, catalog, track))
      lanes |= lane;
  }
  /* A box may be on the samples of a CPU, which are in the tracks of threads. */
  return em_selection_has_box(selection) && em_selection_covers_kind(selection, EM_LANE_SAMPLE)
             ? lanes | LANE(SAMPLE)
             : lanes;
}

static void fit_tabs(GtkNotebook *notebook) {
  Details *details = details_of(notebook);
  const EmDigest *digest = em_document_digest(details->shared.document);
  const guint lanes = find_lanes(digest->catalog, em_document_selection(details->shared.document));
  const int current = gtk_notebook_get_current_page(notebook);
  gboolean fits[G_N_ELEMENTS(tabs)];
  int first = ITEM;
  for (int i = G_N_ELEMENTS(tabs) - 1; i >= FIRST_TABLE; i--) {
    fits[i] = tabs[i].lanes & lanes && (!tabs[i].spec || em_digest_offers(digest, tabs[i].spec));
    first = fits[i] ? i : first;
    if (fits[i])
      set_tab_visible(details, i, TRUE);
  }
  details->is_fitting = TRUE;
  if (current >= FIRST_TABLE && !fits[current])
    gtk_notebook_set_current_page(notebook, first);
  for (int i = FIRST_TABLE; i < (int)G_N_ELEMENTS(tabs); i++)
    set_tab_visible(details, i, fits[i]);
  details->is_fitting = FALSE;
}

/* A box on samples takes in the state lanes between them, and is meant for the profile all the same. */
static int suggest_tab(const EmSelection *selection) {
  int index = FIRST_TABLE;
  if (em_selection_covers_kind(selection, EM_LANE_SAMPLE) &&
      !em_selection_covers_kind(selection, EM_LANE_CPU))
    while (tabs[index].make != make_profile)
      index++;
  return index;
}

static void on_selection_changed(GtkNotebook *notebook) {
  const Details *details = details_of(notebook);
  fit_tabs(notebook);
  if (!em_selection_has_box(em_document_selection(details->shared.document)) ||
      gtk_notebook_get_current_page(notebook) >= FIRST_TABLE)
    return;
  int index = details->last_table && gtk_widget_get_visible(page_at(details, details->last_table))
                  ? details->last_table
                  : suggest_tab(em_document_selection(details->shared.document));
  while (page_at(details, index) && !gtk_widget_get_visible(page_at(details, index)))
    index++;
  if (page_at(details, index))
    gtk_notebook_set_current_page(notebook, index);
}

static void on_switch(GtkNotebook *notebook, GtkWidget *page, guint index) {
  Details *details = details_of(notebook);
  if (index >= FIRST_TABLE && !details->is_fitting)
    details->last_table = (int)index;
}

static void fill_page(AdwBin *page, Details *details) {
  const int index = gtk_notebook_page_num(details->notebook, GTK_WIDGET(page));
  if (tabs[index].make && !adw_bin_get_child(page))
    adw_bin_set_child(page, tabs[index].make(&details->shared, tabs[index].spec));
}

/* NULL hides the tab. */
static void set_item_tab(const Details *details, int index, GtkWidget *tab) {
  adw_bin_set_child(ADW_BIN(page_at(details, index)), tab);
  set_tab_visible(details, index, tab != NULL);
  if (tab)
    gtk_notebook_set_current_page(details->notebook, index);
}

static void on_item_changed(GtkNotebook *notebook) {
  const Details *details = details_of(notebook);
  const EmItem *item = em_timeline_item(details->shared.timeline);
  const int current = gtk_notebook_get_current_page(notebook);
  GtkWidget *tab = adw_bin_get_child(ADW_BIN(page_at(details, current)));
  if (details->shared.is_revealing)
    return;
  if (current < FIRST_TABLE ||
      (item->track && !(tab && tabs[current].make == em_slice_tab_new && em_slice_tab_has_found(tab, item))))
    gtk_notebook_set_current_page(notebook, ITEM);
  em_timeline_show_arrows(details->shared.timeline, NULL, 0);
  set_item_tab(details, WAKEUPS, NULL);
  set_item_tab(details, WHY_SLOW, NULL);
}

void em_details_reveal(EmDetails *details, const EmItem *item) {
  details->is_revealing = TRUE;
  em_timeline_reveal(details->timeline, item);
  details->is_revealing = FALSE;
}

static void show_wakeups(GSimpleAction *action, GVariant *pin, gpointer data) {
  Details *details = data;
  const EmItem *item = em_timeline_item(details->shared.timeline);
  if (item->track)
    set_item_tab(details, WAKEUPS, em_wakeup_tab_new(&details->shared, item, g_variant_get_boolean(pin)));
}

static void show_why_slow(GSimpleAction *action, GVariant *unused, gpointer data) {
  Details *details = data;
  const EmItem *item = em_timeline_item(details->shared.timeline);
  if (item->track)
    set_item_tab(details, WHY_SLOW, em_why_slow_tab_new(&details->shared, item));
}

static void show_tab(GSimpleAction *action, GVariant *index, gpointer details) {
  gtk_notebook_set_current_page(((Details *)details)->notebook, g_variant_get_int32(index));
}

/* In a narrow window, most tabs are scrolled out of sight. */
static void list_tabs(GtkMenuButton *button, gpointer details) {
  g_autoptr(GMenu) menu = g_menu_new();
  for (int i = 0; i < (int)G_N_ELEMENTS(tabs); i++)
    if (gtk_widget_get_visible(page_at(details, i)))
      g_menu_append(menu, title_at(i), em_label("details.tab(%d)", i).text);
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void add_actions(Details *details) {
  static const GActionEntry entries[] = {
      {"wakeups", show_wakeups, "b"}, {"why-slow", show_why_slow}, {"tab", show_tab, "i"}};
  g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
  g_action_map_add_action_entries(G_ACTION_MAP(group), entries, G_N_ELEMENTS(entries), details);
  gtk_widget_insert_action_group(GTK_WIDGET(details->notebook), "details", G_ACTION_GROUP(group));
  GtkWidget *menu = g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "view-list-symbolic", "has-frame", FALSE,
                                 "direction", GTK_ARROW_UP, "tooltip-text", _("All Tabs"), NULL);
  gtk_menu_button_set_create_popup_func(GTK_MENU_BUTTON(menu), list_tabs, details, NULL);
  gtk_notebook_set_action_widget(details->notebook, menu, GTK_PACK_END);
}

GtkWidget *em_details_new(EmDocument *document, EmTimeline *timeline) {
  GtkNotebook *notebook = g_object_new(GTK_TYPE_NOTEBOOK, "show-border", FALSE, "scrollable", TRUE,
                                       "height-request", LEAST_HEIGHT, NULL);
  Details *details = g_new(Details, 1);
  *details = (Details){{g_object_ref(document), timeline, FALSE}, notebook};
  g_object_set_data_full(G_OBJECT(notebook), KEY, details, free_details);
  gtk_widget_add_css_class(GTK_WIDGET(notebook), "details-tabs");
  add_actions(details);
  for (int i = 0; i < (int)G_N_ELEMENTS(tabs); i++) {
    GtkWidget *page = g_object_new(ADW_TYPE_BIN, "visible", i == ITEM, NULL);
    gtk_notebook_append_page(notebook, page, gtk_label_new(title_at(i)));
    g_signal_connect(page, "map", G_CALLBACK(fill_page), details);
  }
  adw_bin_set_child(ADW_BIN(page_at(details, ITEM)), em_item_tab_new(&details->shared));
  g_signal_connect(notebook, "switch-page", G_CALLBACK(on_switch), NULL);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(fit_tabs), notebook, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(on_selection_changed), notebook,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(timeline, "item-changed", G_CALLBACK(on_item_changed), notebook, G_CONNECT_SWAPPED);
  fit_tabs(notebook);
  return GTK_WIDGET(notebook);
}
