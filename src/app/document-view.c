#include "app/document-view.h"

#include "analysis/events.h"
#include "analysis/lanes.h"
#include "analysis/series.h"
#include "app/compare/compare-page.h"
#include "app/pages.h"
#include "app/profile-page.h"
#include "app/query/query-page.h"
#include "app/snapshot/threads-page.h"
#include "app/state.h"
#include "base/error.h"
#include "base/text.h"
#include "store/snapshot.h"
#include "widgets/canvas.h"
#include "widgets/chart-page.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/time-bar.h"

#define RANGE_CHIP G_MAXUINT32
#define DRAWER_KEY "drawer-open"

struct _EmDocumentView {
  AdwBin parent_instance;
  GtkBox *top, *chips;
  GtkWidget *notice;
  GtkSpinner *spinner;
  GtkLabel *notice_text;
  GtkStack *pages;
  AdwBin *nodes;
  gboolean has_chosen_page; /* Until then, the most useful one is shown. */
  gboolean is_info_behind;
  EmDocument *document;
  char *path;
};

G_DEFINE_FINAL_TYPE(EmDocumentView, em_document_view, ADW_TYPE_BIN)

EmDocument *em_document_view_document(EmDocumentView *self) {
  return self->document;
}

const char *em_document_view_path(EmDocumentView *self) {
  return self->path;
}

GtkStack *em_document_view_pages(EmDocumentView *self) {
  return self->pages;
}

GtkWidget *em_document_view_picture(EmDocumentView *self) {
  GtkWidget *compare = em_find_mapped(GTK_WIDGET(self->pages), EM_TYPE_COMPARE_PAGE);
  return em_find_mapped(compare ? em_compare_page_results(EM_COMPARE_PAGE(compare)) : GTK_WIDGET(self->pages),
                        EM_TYPE_CANVAS);
}

GtkWidget *em_document_view_table(EmDocumentView *self) {
  GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(self)));
  GtkWidget *focused =
      focus && gtk_widget_get_mapped(focus) ? gtk_widget_get_ancestor(focus, EM_TYPE_TABLE_VIEW) : NULL;
  return focused ? focused : em_find_mapped(GTK_WIDGET(self->pages), EM_TYPE_TABLE_VIEW);
}

/* A snapshot with one look at each thread. */
static gboolean is_one_moment(const EmCatalog *catalog) {
  return em_catalog_is_snapshot(catalog) &&
         em_catalog_count_rows(catalog, EM_TRACK_SAMPLE) < em_catalog_count(catalog, EM_THREADS);
}

/* Without a time bar, only chips are worth the room. A query is about the whole recording, whatever is
 * selected. */
static void show_top(EmDocumentView *self) {
  const EmDigest *digest = em_document_digest(self->document);
  const gboolean has_bar = em_recording_has_time(digest->recording) && !is_one_moment(digest->catalog);
  gtk_widget_set_visible(gtk_widget_get_first_child(GTK_WIDGET(self->top)), has_bar);
  const gboolean has_chips = GTK_IS_BUTTON(gtk_widget_get_first_child(GTK_WIDGET(self->chips)));
  gtk_widget_set_visible(GTK_WIDGET(self->top),
                         (has_bar || has_chips) &&
                             g_strcmp0(gtk_stack_get_visible_child_name(self->pages), "query") != 0);
}

static void show_selection(EmDocumentView *self) {
  const EmSelection *selection = em_document_selection(self->document);
  const EmDigest *digest = em_document_digest(self->document);
  const EmRange span = em_recording_span(digest->recording),
                range = em_selection_span(selection, digest->recording);
  const gint64 step = (range.to - range.from) / 100;
  const EmLabel length = em_format_duration((double)(range.to - range.from));
  em_box_clear(self->chips);
  if (em_selection_has_range(selection)) {
    g_autofree char *text = g_strdup_printf("%s – %s (%s)", em_format_time(range.from - span.from, step).text,
                                            em_format_time(range.to - span.from, step).text, length.text);
    gtk_box_append(self->chips, em_chip_new(text, "document.remove", RANGE_CHIP));
  }
  for (guint i = 0; i < selection->picks->len; i++) {
    g_autofree char *text = em_pick_label(digest->catalog, g_array_index(selection->picks, EmPick, i));
    gtk_box_append(self->chips, em_chip_new(text, "document.remove", i));
  }
  g_autofree char *hint =
      g_strdup_printf(_("All %s. Drag on the time bar to narrow every page."), length.text);
  if (!gtk_widget_get_first_child(GTK_WIDGET(self->chips)))
    gtk_box_append(self->chips, em_label_new(hint, "dim-label"));
  show_top(self);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "document.back", em_document_can_go(self->document, -1));
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "document.forward", em_document_can_go(self->document, 1));
}

/* Whether the warning is the obstacle of a part. If so, `*is_here` tells whether that part is on the page.
 * The parts without a page explain themselves in Overview. */
static gboolean is_obstacle(const EmCatalog *catalog, const char *kind, const char *page, gboolean *is_here) {
  static const char *const pages[][2] = {
      {"samples", "profile"}, {"off-cpu", "profile"}, {"sched", "timeline"}};
  gboolean found = FALSE;
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_PROPERTIES); id++) {
    const EmProperty *property = em_catalog_property(catalog, id);
    const char *key = em_catalog_text(catalog, property->key);
    if (!key || !g_str_has_prefix(key, EM_KEY_OBSTACLE_PREFIX) ||
        g_strcmp0(em_catalog_text(catalog, property->value), kind) != 0)
      continue;
    const char *part = key + strlen(EM_KEY_OBSTACLE_PREFIX);
    found = TRUE;
    *is_here |= g_strcmp0(part, page) == 0;
    for (guint i = 0; i < G_N_ELEMENTS(pages); i++)
      *is_here |= g_str_equal(part, pages[i][0]) && g_strcmp0(page, pages[i][1]) == 0;
  }
  return found;
}

/* A warning is announced above the pages that it distorts: those of its part, those named here, or else all.
 */
static gboolean distorts(const EmCatalog *catalog, const char *kind, const char *page) {
  static const struct {
    const char *kind, *pages[4];
  } scopes[] = {
      {"ignored_event"},
      {"unmatched_begin"},
      {"unmatched_end"},
      {"last_line"},
      {"exited_children"},
      {"no_iodelay", {"io"}},
      {"io_denied", {"io"}},
      {"counted_exits", {"io", "switches"}},
      {"not_unwound", {"profile"}},
      {"group_counts", {"profile"}},
      {"no_symbol_file", {"profile"}},
      {"other_build", {"profile"}},
      {"hidden_kernel", {"profile"}},
      {"unverified_symbols", {"profile"}},
      {"throttled", {"profile"}},
      {"no_node_file", {"profile"}},
      {"truncated_stack_copy", {"profile"}},
      {"truncated_no_unwind_info", {"profile"}},
      {"truncated_no_file", {"profile"}},
      {"truncated_depth", {"profile"}},
      {"off_cpu_estimated", {"profile"}},
      {"missing_switch", {"overview", "timeline"}},
      {"lost_events", {"overview", "timeline", "profile"}},
      {"out_of_order", {"overview", "timeline", "profile"}},
  };
  gboolean is_here = FALSE;
  if (is_obstacle(catalog, kind, page, &is_here))
    return is_here;
  for (guint i = 0; page && i < G_N_ELEMENTS(scopes); i++)
    if (g_strcmp0(kind, scopes[i].kind) == 0)
      return g_strv_contains(scopes[i].pages, page);
  return g_strcmp0(page, "info") != 0;
}

static void show_status(EmDocumentView *self) {
  const EmDigest *digest = em_document_digest(self->document);
  g_autoptr(GError) damage = NULL;
  g_autofree char *text = em_recording_check(digest->recording, &damage) ? NULL : g_strdup(damage->message);
  for (guint32 id = 1; !text && id < em_catalog_count(digest->catalog, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(digest->catalog, id);
    if (distorts(digest->catalog, em_catalog_text(digest->catalog, warning->kind),
                 gtk_stack_get_visible_child_name(self->pages)))
      text = em_catalog_count_warning(digest->catalog, warning);
  }
  g_autofree char *printable = em_text_printable(text ? text : "");
  gtk_label_set_text(self->notice_text, printable);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->notice_text), printable);
  gtk_widget_set_visible(self->notice, text != NULL);
  gtk_spinner_set_spinning(self->spinner, em_document_is_busy(self->document) && !digest->is_growing);
}

static void focus_page(EmDocumentView *self) {
  GtkWidget *picture = em_document_view_picture(self),
            *query = em_find_mapped(GTK_WIDGET(self->pages), EM_TYPE_QUERY_PAGE);
  if (picture || query)
    gtk_widget_grab_focus(picture ? picture : query);
}

static void focus_page_again(EmDocumentView *self, GdkFrameClock *clock) {
  g_signal_handlers_disconnect_by_func(clock, focus_page_again, self);
  focus_page(self);
}

static void on_page_changed(EmDocumentView *self) {
  GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(self));
  show_top(self);
  focus_page(self);
  /* If the last page had the focus, GTK 4.8 moves it on by one widget after the next frame. */
  if (clock)
    g_signal_connect_object(clock, "after-paint", G_CALLBACK(focus_page_again), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  show_status(self);
}

static void remove_chip(GtkWidget *widget, const char *action, GVariant *target) {
  EmDocument *document = EM_DOCUMENT_VIEW(widget)->document;
  if (g_variant_get_uint32(target) == RANGE_CHIP) {
    em_document_select_range(document, EM_ALL_TIME, TRUE);
    return;
  }
  EmSelection *selection = em_selection_copy(em_document_selection(document));
  g_array_remove_index(selection->picks, g_variant_get_uint32(target));
  em_document_select(document, selection);
}

static void clear_selection(GtkWidget *widget, const char *action, GVariant *unused) {
  EmDocument *document = EM_DOCUMENT_VIEW(widget)->document;
  EmSelection *selection = em_selection_new();
  selection->event = em_document_selection(document)->event;
  em_document_select(document, selection);
  em_document_set_view(document, em_recording_span(em_document_digest(document)->recording));
}

static void go(GtkWidget *widget, const char *action, GVariant *unused) {
  em_document_go(EM_DOCUMENT_VIEW(widget)->document, g_str_equal(action, "document.back") ? -1 : 1);
}

static void pick(GtkWidget *widget, const char *action, GVariant *target) {
  guint32 kind = 0, id = 0;
  g_variant_get(target, "(uu)", &kind, &id);
  em_document_pick(EM_DOCUMENT_VIEW(widget)->document, (EmPick){kind, id});
}

static void show_info(GtkWidget *widget, const char *action, GVariant *unused) {
  gtk_stack_set_visible_child_name(EM_DOCUMENT_VIEW(widget)->pages, "info");
}

static void renew_info(EmDocumentView *self) {
  adw_bin_set_child(ADW_BIN(gtk_stack_get_child_by_name(self->pages, "info")),
                    em_info_page_new(self->document));
  self->is_info_behind = FALSE;
}

static void on_info_shown(EmDocumentView *self) {
  if (self->is_info_behind)
    renew_info(self);
}

/* A stack cannot insert, so every page has its place from the start, hidden and empty until it has data. */
static GtkWidget *add_place(EmDocumentView *self, const char *name, const char *title) {
  GtkWidget *place = adw_bin_new();
  gtk_stack_page_set_visible(gtk_stack_add_titled(self->pages, place, name, title), FALSE);
  return place;
}

static void add_places(EmDocumentView *self) {
  const char *const chart_titles[EM_N_CHARTS] = {_("CPU"), _("Memory"), _("Storage IO"), _("Switches")};
  add_place(self, "overview", _("Overview"));
  for (int i = 0; i < EM_N_CHARTS; i++)
    add_place(self, em_chart_specs[i].table->name, chart_titles[i]);
  add_place(self, "threads", _("Threads"));
  add_place(self, "timeline", _("Timeline"));
  add_place(self, "profile", _("Profile"));
  add_place(self, "compare", _("Compare"));
  add_place(self, "query", _("Query"));
  g_signal_connect_object(add_place(self, "info", _("Task Info")), "map", G_CALLBACK(on_info_shown), self,
                          G_CONNECT_SWAPPED);
}

static GtkWidget *page_named(EmDocumentView *self, const char *name) {
  return adw_bin_get_child(ADW_BIN(gtk_stack_get_child_by_name(self->pages, name)));
}

static void offer(EmDocumentView *self, const char *name, GtkWidget *page) {
  GtkWidget *place = gtk_stack_get_child_by_name(self->pages, name);
  adw_bin_set_child(ADW_BIN(place), page);
  gtk_stack_page_set_visible(gtk_stack_get_page(self->pages, place), TRUE);
}

static void remember_drawer(GtkToggleButton *button) {
  em_state_set(DRAWER_KEY, gtk_toggle_button_get_active(button));
}

static void recall_drawer(GtkToggleButton *button) {
  gtk_toggle_button_set_active(button, em_state_get(DRAWER_KEY, FALSE));
}

/* The drawers of all chart pages open and close together. */
static GtkToggleButton *make_drawer_button(void) {
  GtkToggleButton *button = GTK_TOGGLE_BUTTON(gtk_toggle_button_new());
  recall_drawer(button);
  g_signal_connect(button, "toggled", G_CALLBACK(remember_drawer), NULL);
  g_signal_connect(button, "map", G_CALLBACK(recall_drawer), NULL);
  return button;
}

static void offer_new_pages(EmDocumentView *self) {
  const EmDigest *digest = em_document_digest(self->document);
  gboolean has_tables = adw_bin_get_child(self->nodes) != NULL;
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    has_tables |= em_table_spec_is_available(*spec, digest->recording);
  if (!page_named(self, "overview") && has_tables)
    offer(self, "overview", em_overview_page_new(self->document, GTK_WIDGET(self->nodes)));
  for (const EmChartSpec *spec = em_chart_specs; spec < em_chart_specs + EM_N_CHARTS; spec++)
    if (!page_named(self, spec->table->name) && em_digest_offers(digest, spec->table))
      offer(self, spec->table->name, em_chart_page_new(self->document, spec, make_drawer_button()));
  if (!page_named(self, "threads") && em_catalog_is_snapshot(digest->catalog))
    offer(self, "threads", em_threads_page_new(self->document));
  if (!page_named(self, "timeline") && !is_one_moment(digest->catalog) &&
      em_lanes_are_available(digest->recording))
    offer(self, "timeline", em_timeline_page_new(self->document));
  if (!page_named(self, "profile") && em_catalog_count_rows(digest->catalog, EM_TRACK_SAMPLE) > 0)
    offer(self, "profile", em_profile_page_new(self->document));
  if (!page_named(self, "compare") && has_tables && !is_one_moment(digest->catalog))
    offer(self, "compare", em_compare_page_new(self->document));
  if (!page_named(self, "query"))
    offer(self, "query", em_query_page_new(self->document));
  if (!page_named(self, "info"))
    offer(self, "info", em_info_page_new(self->document));
}

/* NULL while the recording has no rows. */
static const char *find_most_useful_page(EmDocumentView *self) {
  const EmDigest *digest = em_document_digest(self->document);
  const gboolean is_trace =
      em_catalog_count_rows(digest->catalog, EM_TRACK_SCHED) > 0 &&
      em_event_is_tracepoint(em_catalog_text(digest->catalog, em_events_choose(digest->catalog, NULL)));
  for (const EmChartSpec *spec = em_chart_specs; spec < em_chart_specs + EM_N_CHARTS; spec++)
    if (page_named(self, spec->table->name))
      return digest->is_growing ? spec->table->name : "overview";
  if (is_one_moment(digest->catalog))
    return "threads";
  if (page_named(self, "profile") && !is_trace)
    return "profile";
  return page_named(self, "timeline") ? "timeline" : page_named(self, "overview") ? "overview" : NULL;
}

static void follow_digest(EmDocumentView *self) {
  const EmDigest *digest = em_document_digest(self->document);
  const gboolean has_chosen_page = self->has_chosen_page;
  offer_new_pages(self);
  const char *best = has_chosen_page ? NULL : find_most_useful_page(self);
  if (best)
    gtk_stack_set_visible_child_name(self->pages, best);
  /* Samples may come before the first readings. */
  self->has_chosen_page =
      has_chosen_page || !digest->is_growing || em_catalog_count_rows(digest->catalog, EM_TRACK_METRIC) > 0;
  show_top(self);
  /* Chips stay as they are, in case one is being clicked. */
  if (!GTK_IS_BUTTON(gtk_widget_get_first_child(GTK_WIDGET(self->chips))))
    show_selection(self);
  show_status(self);
}

/* Task Info is not replaced under its reader, except once at the end. */
static void on_digest_changed(EmDocumentView *self) {
  follow_digest(self);
  self->is_info_behind = TRUE;
  if (!em_document_digest(self->document)->is_growing)
    renew_info(self);
}

void em_document_view_set_nodes(EmDocumentView *self, GtkWidget *section) {
  adw_bin_set_child(self->nodes, section);
  gtk_widget_set_visible(GTK_WIDGET(self->nodes), section != NULL);
  offer_new_pages(self);
}

static void show_function(GtkWidget *widget, const char *action, GVariant *name) {
  EmDocumentView *self = EM_DOCUMENT_VIEW(widget);
  em_profile_page_search(EM_PROFILE_PAGE(page_named(self, "profile")), g_variant_get_string(name, NULL));
  gtk_stack_set_visible_child_name(self->pages, "profile");
}

static void on_page_chosen(EmDocumentView *self) {
  self->has_chosen_page = TRUE;
  on_page_changed(self);
}

GtkWidget *em_document_view_new(EmDocument *document, const char *path) {
  EmDocumentView *self = g_object_new(EM_TYPE_DOCUMENT_VIEW, NULL);
  self->document = g_object_ref(document);
  self->path = g_strdup(path);
  gtk_box_prepend(self->top, em_time_bar_new(document));
  add_places(self);
  follow_digest(self);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(on_digest_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(show_selection), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "status-changed", G_CALLBACK(show_status), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->pages, "notify::visible-child", G_CALLBACK(on_page_chosen), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect(self, "map", G_CALLBACK(on_page_changed), NULL);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  g_object_unref(EM_DOCUMENT_VIEW(object)->document);
  g_object_unref(EM_DOCUMENT_VIEW(object)->nodes);
  g_free(EM_DOCUMENT_VIEW(object)->path);
  G_OBJECT_CLASS(em_document_view_parent_class)->finalize(object);
}

static void em_document_view_class_init(EmDocumentViewClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/document-view.ui");
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, top);
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, chips);
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, spinner);
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, notice);
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, notice_text);
  gtk_widget_class_bind_template_child(widget_class, EmDocumentView, pages);
  gtk_widget_class_install_action(widget_class, "document.remove", "u", remove_chip);
  gtk_widget_class_install_action(widget_class, "document.clear", NULL, clear_selection);
  gtk_widget_class_install_action(widget_class, "document.back", NULL, go);
  gtk_widget_class_install_action(widget_class, "document.forward", NULL, go);
  gtk_widget_class_install_action(widget_class, "document.pick", "(uu)", pick);
  gtk_widget_class_install_action(widget_class, "document.show-function", "s", show_function);
  gtk_widget_class_install_action(widget_class, "document.show-info", NULL, show_info);
}

static void em_document_view_init(EmDocumentView *self) {
  gtk_widget_init_template(GTK_WIDGET(self));

  self->nodes = g_object_ref_sink(g_object_new(ADW_TYPE_BIN, "visible", FALSE, NULL));
}
