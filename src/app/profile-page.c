#include "app/profile-page.h"

#include "analysis/call-table.h"
#include "analysis/events.h"
#include "app/state.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/updater.h"

struct _EmProfilePage {
  AdwBin parent_instance;
  GtkStack *views;
  GtkPaned *paned;
  GtkEditable *search;
  GtkLabel *matched;
  GtkDropDown *events;
  GtkBox *rules;
  GtkPopover *frame_menu;

  EmDocument *document;
  EmFlameGraph *flame;
  EmTableView *calls, *heaviest;
  EmUpdater *updater;
  GSimpleActionGroup *actions;
  EmStackOptions *options;
  GArray *event_list; /* EmEventCount */
  EmCallTree *tree;
  guint32 chosen;
  GArray *path; /* The nodes in `heaviest`. */
};

G_DEFINE_FINAL_TYPE(EmProfilePage, em_profile_page, ADW_TYPE_BIN)

static void show_stack(EmProfilePage *self, guint node) {
  const EmFunction *function = em_call_tree_function(self->tree, node);
  self->chosen = node;
  g_clear_pointer(&self->path, g_array_unref);
  self->path = em_call_tree_heaviest(self->tree, node);
  g_autoptr(EmTable) stack = em_stack_table_new(self->tree, self->path);
  em_table_view_set_table(self->heaviest, stack);
  em_flame_graph_mark(self->flame, node);
  g_simple_action_set_enabled(
      G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), "symbol-rule")),
      function->is_code);
  g_simple_action_set_enabled(
      G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), "library-rule")),
      function->library != NULL);
}

static void choose(EmProfilePage *self, guint node) {
  show_stack(self, node);
  if (node)
    em_table_view_reveal(self->heaviest, self->tree->nodes[node].depth - 1, TRUE);
}

static void go_to(EmProfilePage *self, guint node) {
  if (node != self->chosen)
    choose(self, node);
  if (node && gtk_widget_get_mapped(GTK_WIDGET(self->calls)))
    em_table_view_reveal(self->calls, node - 1, TRUE);
}

static void on_call_selected(EmProfilePage *self, guint row) {
  if (row + 1 != self->chosen)
    choose(self, row + 1);
}

static void on_stack_selected(EmProfilePage *self, guint row) {
  go_to(self, g_array_index(self->path, guint32, row));
}

/* The tree opens along the heaviest stack, as far as that holds most of the weight. */
static void on_calls_shown(EmProfilePage *self) {
  if (!self->tree || self->path->len == 0)
    return;
  guint depth = 0;
  while (depth + 1 < self->path->len &&
         em_call_tree_percent(self->tree,
                              self->tree->nodes[g_array_index(self->path, guint32, depth)].total) > 10)
    depth++;
  em_table_view_reveal(self->calls, g_array_index(self->path, guint32, depth) - 1, FALSE);
  if (self->chosen)
    em_table_view_reveal(self->calls, self->chosen - 1, TRUE);
}

static void on_search_changed(EmProfilePage *self) {
  const char *text = gtk_editable_get_text(self->search);
  double weight = 0;
  if (!self->tree)
    return;
  em_flame_graph_set_matches(self->flame, *text ? em_call_tree_search(self->tree, text, &weight) : NULL);
  g_autofree char *summary =
      *text ? g_strdup_printf(_("%.2f%% matched"), em_call_tree_percent(self->tree, weight)) : NULL;
  gtk_label_set_text(self->matched, summary ? summary : "");
}

static void step_through_matches(EmProfilePage *self, gboolean backwards) {
  const char *text = gtk_editable_get_text(self->search);
  double weight = 0;
  if (!self->tree || !*text)
    return;
  g_autofree guint8 *matches = em_call_tree_search(self->tree, text, &weight);
  const guint32 count = self->tree->node_count;
  for (guint32 step = 1; step <= count; step++) {
    const guint32 node = (self->chosen + (backwards ? count - step : step)) % count;
    if (!matches[self->tree->nodes[node].function])
      continue;
    go_to(self, node);
    em_flame_graph_zoom_to(self->flame, node);
    return;
  }
}

static void on_next_match(EmProfilePage *self) {
  step_through_matches(self, FALSE);
}

static void on_previous_match(EmProfilePage *self) {
  step_through_matches(self, TRUE);
}

static gboolean on_shift_enter(GtkWidget *entry, GVariant *arguments, gpointer self) {
  on_previous_match(self);
  return TRUE;
}

static void on_stop_search(EmProfilePage *self) {
  gtk_editable_set_text(self->search, "");
  gtk_widget_grab_focus(GTK_WIDGET(self->flame));
}

void em_profile_page_search(EmProfilePage *self, const char *text) {
  gtk_editable_set_text(self->search, text);
}

static gpointer compute(const EmRequest *request) {
  g_autoptr(EmCallTree) tree =
      em_call_tree_build(request->digest->recording, request->selection, request->stacks);
  return em_call_table_new(tree);
}

static void show(GtkWidget *widget, gpointer result) {
  EmProfilePage *self = EM_PROFILE_PAGE(widget);
  g_autoptr(EmTable) table = result;
  g_autoptr(EmCallTree) old = self->tree;
  self->tree = em_call_tree_ref(table->tree);
  em_flame_graph_set_tree(self->flame, self->tree);
  em_table_view_set_table(self->calls, table);
  const guint32 chosen = old ? em_call_tree_find_like(self->tree, old, self->chosen) : 0;
  /* When only the recording has grown, nothing is opened or scrolled to. */
  if (old && old->recording != self->tree->recording) {
    show_stack(self, chosen);
  } else {
    choose(self, chosen);
    on_calls_shown(self);
  }
  on_search_changed(self);
}

static void apply_options(EmProfilePage *self) {
  const char *const verbs[] = {[EM_PRUNE_SYMBOL] = _("Pruned"),
                               [EM_PRUNE_LIBRARY] = _("Pruned"),
                               [EM_HIDE_SYMBOL] = _("Hidden"),
                               [EM_HIDE_LIBRARY] = _("Hidden"),
                               [EM_FOCUS] = _("Focus")};
  em_box_clear(self->rules);
  for (guint i = 0; i < self->options->rules->len; i++) {
    const EmStackRule *rule = &g_array_index(self->options->rules, EmStackRule, i);
    g_autofree char *text = g_strdup_printf(_("%s: %s"), verbs[rule->kind],
                                            rule->kind == EM_PRUNE_LIBRARY || rule->kind == EM_HIDE_LIBRARY
                                                ? em_text_basename(rule->name)
                                                : rule->name);
    gtk_box_append(self->rules, em_chip_new(text, "profile.remove-rule", i));
  }
  gtk_widget_set_visible(GTK_WIDGET(self->rules), self->options->rules->len > 0);
  em_updater_invalidate(self->updater);
}

static void add_rule(GSimpleAction *action, GVariant *verb, gpointer data) {
  EmProfilePage *self = data;
  const EmFunction *function = em_call_tree_function(self->tree, self->chosen);
  const gboolean by_library = g_str_equal(g_action_get_name(G_ACTION(action)), "library-rule");
  const char *name = g_variant_get_string(verb, NULL);
  const EmRuleKind kind = g_str_equal(name, "focus")   ? EM_FOCUS
                          : g_str_equal(name, "prune") ? (by_library ? EM_PRUNE_LIBRARY : EM_PRUNE_SYMBOL)
                                                       : (by_library ? EM_HIDE_LIBRARY : EM_HIDE_SYMBOL);
  em_stack_options_add(self->options, kind, by_library ? function->library : function->name);
  apply_options(self);
}

static void remove_rule(GSimpleAction *action, GVariant *index, gpointer data) {
  EmProfilePage *self = data;
  g_array_remove_index(self->options->rules, g_variant_get_uint32(index));
  apply_options(self);
}

static gboolean is_on(EmProfilePage *self, const char *name) {
  g_autoptr(GVariant) state = g_action_group_get_action_state(G_ACTION_GROUP(self->actions), name);
  return g_variant_get_boolean(state);
}

static void on_switches_changed(EmProfilePage *self) {
  self->options->invert = is_on(self, "invert");
  self->options->hide_system = is_on(self, "hide-system");
  self->options->only_kernel = is_on(self, "only-kernel");
  self->options->roots = is_on(self, "hide-threads") ? EM_ROOTS_PROCESSES : EM_ROOTS_THREADS;
  apply_options(self);
}

static void on_menu_requested(EmProfilePage *self, double x, double y) {
  gtk_widget_translate_coordinates(GTK_WIDGET(self->flame),
                                   gtk_widget_get_parent(GTK_WIDGET(self->frame_menu)), x, y, &x, &y);
  gtk_popover_set_pointing_to(self->frame_menu, &(GdkRectangle){(int)x, (int)y, 1, 1});
  gtk_popover_popup(self->frame_menu);
}

static void on_event_chosen(EmProfilePage *self) {
  const guint index = gtk_drop_down_get_selected(self->events);
  EmSelection *selection = em_selection_copy(em_document_selection(self->document));
  selection->event = index ? g_array_index(self->event_list, EmEventCount, index).name : 0;
  em_document_select(self->document, selection);
}

static void follow_event(EmProfilePage *self) {
  guint index = self->event_list->len - 1;
  while (index && g_array_index(self->event_list, EmEventCount, index).name !=
                      em_document_selection(self->document)->event)
    index--;
  gtk_drop_down_set_selected(self->events, index);
}

static void list_events(EmProfilePage *self) {
  const EmCatalog *catalog = em_document_digest(self->document)->catalog;
  g_autoptr(GArray) events = em_events_list(catalog);
  if (self->event_list && self->event_list->len == events->len && events->len &&
      g_array_index(self->event_list, EmEventCount, 0).name == g_array_index(events, EmEventCount, 0).name)
    return;
  g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);
  g_clear_pointer(&self->event_list, g_array_unref);
  self->event_list = g_steal_pointer(&events);
  for (guint i = 0; i < self->event_list->len; i++) {
    const char *name = em_catalog_text(catalog, g_array_index(self->event_list, EmEventCount, i).name);
    gtk_string_list_take(names, em_text_printable(name ? name : ""));
  }
  g_signal_handlers_block_by_func(self->events, on_event_chosen, self);
  gtk_drop_down_set_model(self->events, G_LIST_MODEL(names));
  follow_event(self);
  g_signal_handlers_unblock_by_func(self->events, on_event_chosen, self);
  gtk_widget_set_visible(GTK_WIDGET(self->events), self->event_list->len > 1);
}

static void set_up_events(EmProfilePage *self) {
  list_events(self);
  g_signal_connect_object(self->document, "digest-changed", G_CALLBACK(list_events), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->events, "notify::selected", G_CALLBACK(on_event_chosen), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->document, "selection-changed", G_CALLBACK(follow_event), self,
                          G_CONNECT_SWAPPED);
}

GtkWidget *em_profile_page_new(EmDocument *document) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_table_unref};
  EmProfilePage *self = g_object_new(EM_TYPE_PROFILE_PAGE, NULL);
  self->document = g_object_ref(document);
  self->flame = EM_FLAME_GRAPH(em_flame_graph_new(em_document_title(document)));
  self->calls = EM_TABLE_VIEW(em_table_view_new(document, &em_table_call_tree));
  self->heaviest = EM_TABLE_VIEW(em_table_view_new(document, &em_table_stack));
  gtk_stack_add_titled(self->views, em_canvas_with_scrollbar(EM_CANVAS(self->flame)), "flame",
                       _("Flame Graph"));
  gtk_stack_add_titled(self->views, GTK_WIDGET(self->calls), "tree", _("Call Tree"));
  gtk_paned_set_end_child(self->paned, GTK_WIDGET(self->heaviest));
  em_state_keep_end_pane(self->paned, "stack-width", 250);
  g_signal_connect_object(self->flame, "node-chosen", G_CALLBACK(choose), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->flame, "menu-requested", G_CALLBACK(on_menu_requested), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->calls, "row-selected", G_CALLBACK(on_call_selected), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->calls, "map", G_CALLBACK(on_calls_shown), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->heaviest, "row-activated", G_CALLBACK(on_stack_selected), self,
                          G_CONNECT_SWAPPED);
  set_up_events(self);
  self->updater = em_updater_attach(GTK_WIDGET(self), document, &updates, NULL, self->options);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  EmProfilePage *self = EM_PROFILE_PAGE(object);
  g_clear_pointer(&self->tree, em_call_tree_unref);
  g_clear_pointer(&self->path, g_array_unref);
  g_array_unref(self->event_list);
  em_stack_options_free(self->options);
  g_object_unref(self->actions);
  g_object_unref(self->document);
  G_OBJECT_CLASS(em_profile_page_parent_class)->finalize(object);
}

static void em_profile_page_class_init(EmProfilePageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/profile-page.ui");
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, views);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, paned);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, search);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, matched);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, events);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, rules);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, frame_menu);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_next_match);
  gtk_widget_class_bind_template_callback(widget_class, on_previous_match);
  gtk_widget_class_bind_template_callback(widget_class, on_stop_search);
}

static void em_profile_page_init(EmProfilePage *self) {
  static const GActionEntry entries[] = {
      {"symbol-rule", add_rule, "s"},    {"library-rule", add_rule, "s"},
      {"remove-rule", remove_rule, "u"}, {"invert", .state = "false"},
      {"hide-system", .state = "false"}, {"hide-threads", .state = "false"},
      {"only-kernel", .state = "false"},
  };
  GtkEventController *shortcuts = gtk_shortcut_controller_new();
  gtk_widget_init_template(GTK_WIDGET(self));
  self->options = em_stack_options_new();
  self->actions = g_simple_action_group_new();
  g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries), self);
  for (int i = 0; i < 2; i++)
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), entries[i].name)), FALSE);
  g_signal_connect_object(self->actions, "action-state-changed", G_CALLBACK(on_switches_changed), self,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "profile", G_ACTION_GROUP(self->actions));
  gtk_event_controller_set_propagation_phase(shortcuts, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut(
      GTK_SHORTCUT_CONTROLLER(shortcuts),
      gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Return, GDK_SHIFT_MASK),
                       gtk_callback_action_new(on_shift_enter, self, NULL)));
  gtk_widget_add_controller(GTK_WIDGET(self->search), shortcuts);
}
