#include "app/profile-page.h"

#include "analysis/library-table.h"
#include "app/profile/event-chooser.h"
#include "app/profile/libraries-view.h"
#include "app/profile/options-button.h"
#include "app/profile/rule-list.h"
#include "app/profile/tree-search.h"
#include "base/error.h"
#include "base/text.h"
#include "profile-resources.h"
#include "widgets/parts.h"
#include "widgets/views/views.h"

/* Any narrower, and the call tree's columns do not fit beside the heaviest stack. */
#define WIDE_PAGE 1000

enum { FUNCTIONS, BREAKDOWN, SAMPLES, SOURCE, N_VIEWS };

struct _EmProfilePage {
  AdwBin parent_instance;
  GtkStackSwitcher *switcher;
  AdwBin *events, *options_slot, *rules_slot, *search_slot, *content;
  GtkWidget *tools, *prune, *chip_scroller, *scope_bar;
  GtkToggleButton *icicle, *shows_stack;
  gboolean stack_gave_way; /* To the call tree, until another view is shown. */
  gboolean keeps_stack;    /* The user has asked for it back. */
  GtkEntry *filter;
  GtkBox *chips;
  GtkLabel *scope_title, *notes;
  GtkPopover *frame_menu;

  EmTreeViews *trees;
  GtkStack *stack;
  GtkWidget *views[N_VIEWS];
  EmStackOptions *options;
  /* The breakdown's: the same without the scope, since it is where a scope comes from. */
  EmStackOptions *unscoped;
};

G_DEFINE_FINAL_TYPE(EmProfilePage, em_profile_page, ADW_TYPE_BIN)

static gboolean shows(EmProfilePage *self, const char *view) {
  return g_strcmp0(gtk_stack_get_visible_child_name(self->stack), view) == 0;
}

static gboolean shows_tree(EmProfilePage *self) {
  return shows(self, "flame") || shows(self, "tree");
}

/* What the view on show does not follow, or NULL. */
static const char *find_exception(EmProfilePage *self) {
  const gboolean has_scope = *gtk_label_get_text(self->scope_title) != '\0';
  if (shows(self, "libraries") && (has_scope || em_stack_options_filter(self->options)))
    return _("Libraries follows the selection alone, and no option or filter.");
  if (shows(self, "breakdown") && has_scope)
    return _("The breakdown is of the whole selection; the other views are narrowed to a row.");
  const gboolean has_range = self->options->min_samples || self->options->max_samples;
  return has_range && !shows_tree(self) && !shows(self, "functions")
             ? _("The sample count filter does not apply to this view.")
             : NULL;
}

static void show_notes(EmProfilePage *self) {
  const EmCallTree *tree = em_tree_views_tree(self->trees);
  const EmShownAs shown = shows(self, "tree") ? EM_SHOWN_AS_TABLE : EM_SHOWN_BESIDE_TABLE;
  g_autofree char *figures =
      tree && !shows(self, "libraries") ? em_call_tree_describe(tree, shown) : g_strdup("");
  g_autofree char *notes = g_strstrip(g_strjoin(" ", figures, find_exception(self), NULL));
  gtk_label_set_text(self->notes, g_strdelimit(notes, "\n", ' '));
  gtk_widget_set_visible(GTK_WIDGET(self->notes), *notes != '\0');
}

static void fit_controls(EmProfilePage *self) {
  GtkWidget *const for_trees[] = {self->prune, adw_bin_get_child(self->search_slot),
                                  GTK_WIDGET(self->shows_stack)};
  for (guint i = 0; i < G_N_ELEMENTS(for_trees); i++)
    gtk_widget_set_visible(for_trees[i], shows_tree(self));
  gtk_widget_set_visible(self->tools, !shows(self, "libraries"));
  gtk_widget_set_visible(self->chip_scroller, self->options->rules->len > 0 && !shows(self, "libraries"));
  gtk_widget_set_visible(GTK_WIDGET(self->icicle), shows(self, "flame"));
  gtk_widget_set_visible(em_tree_views_heaviest(self->trees),
                         shows_tree(self) && gtk_toggle_button_get_active(self->shows_stack));
  gtk_widget_set_visible(self->scope_bar, *gtk_label_get_text(self->scope_title) &&
                                              !shows(self, "breakdown") && !shows(self, "libraries"));
  em_flame_graph_set_icicle(em_tree_views_flame(self->trees), gtk_toggle_button_get_active(self->icicle));
  show_notes(self);
}

static void on_stack_toggled(EmProfilePage *self) {
  if (gtk_toggle_button_get_active(self->shows_stack)) {
    self->keeps_stack |= self->stack_gave_way && shows(self, "tree");
    self->stack_gave_way = FALSE;
  }
  fit_controls(self);
}

static void on_view_changed(EmProfilePage *self) {
  const gboolean gives_way =
      shows(self, "tree") && !self->keeps_stack && gtk_toggle_button_get_active(self->shows_stack) &&
      gtk_widget_get_mapped(GTK_WIDGET(self)) && gtk_widget_get_width(GTK_WIDGET(self)) < WIDE_PAGE;
  if (gives_way || self->stack_gave_way)
    gtk_toggle_button_set_active(self->shows_stack, !gives_way);
  self->stack_gave_way = gives_way;
  fit_controls(self);
}

static void invalidate_scoped(EmProfilePage *self) {
  em_tree_views_invalidate(self->trees);
  for (int view = 0; view < N_VIEWS; view++)
    if (view != BREAKDOWN)
      em_profile_view_invalidate(self->views[view]);
}

static void apply_options(EmProfilePage *self) {
  em_stack_options_assign(self->unscoped, self->options);
  em_stack_options_set_scope(self->unscoped, NULL);
  em_profile_view_invalidate(self->views[BREAKDOWN]);
  invalidate_scoped(self);
}

static void apply_rules(EmProfilePage *self) {
  const GArray *rules = self->options->rules;
  em_box_clear(self->chips);
  for (guint i = 0; i < rules->len; i++) {
    g_autofree char *text = em_rule_describe(&g_array_index(rules, EmStackRule, i));
    gtk_box_append(self->chips, em_chip_new(text, "profile.remove-rule", i));
  }
  fit_controls(self);
  em_rule_list_update(EM_RULE_LIST(adw_bin_get_child(self->rules_slot)));
  apply_options(self);
}

static void on_filter_changed(EmProfilePage *self) {
  const char *text = gtk_editable_get_text(GTK_EDITABLE(self->filter));
  g_free(self->options->filter);
  self->options->filter = g_strdup(text);
  gtk_entry_set_icon_from_icon_name(self->filter, GTK_ENTRY_ICON_SECONDARY,
                                    *text ? "edit-clear-symbolic" : NULL);
  apply_options(self);
}

static void clear_filter(EmProfilePage *self) {
  gtk_editable_set_text(GTK_EDITABLE(self->filter), "");
}

static const EmFunction *chosen_function(EmProfilePage *self) {
  static const EmFunction none = {0};
  const EmCallTree *tree = em_tree_views_tree(self->trees);
  return tree ? em_call_tree_function(tree, em_tree_views_chosen(self->trees)) : &none;
}

static void enable_frame_actions(EmProfilePage *self) {
  const EmFunction *function = chosen_function(self);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "profile.symbol-rule", function->is_code);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "profile.frame-source", function->is_code);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "profile.library-rule", function->library != NULL);
}

static void add_rule(GtkWidget *widget, const char *action, GVariant *verb) {
  EmProfilePage *self = EM_PROFILE_PAGE(widget);
  const EmFunction *function = chosen_function(self);
  const gboolean by_library = g_str_equal(action, "profile.library-rule");
  const char *name = g_variant_get_string(verb, NULL);
  const EmRuleKind kind = g_str_equal(name, "focus")   ? EM_FOCUS
                          : g_str_equal(name, "prune") ? (by_library ? EM_PRUNE_LIBRARY : EM_PRUNE_SYMBOL)
                                                       : (by_library ? EM_HIDE_LIBRARY : EM_HIDE_SYMBOL);
  em_stack_options_add(self->options, kind, by_library ? function->library : function->name);
  apply_rules(self);
}

static void remove_rule(GtkWidget *widget, const char *action, GVariant *index) {
  g_array_remove_index(EM_PROFILE_PAGE(widget)->options->rules, g_variant_get_uint32(index));
  apply_rules(EM_PROFILE_PAGE(widget));
}

static void set_scope(EmProfilePage *self, const char *title, const EmStackScope *scope) {
  g_autofree char *printable = em_text_printable(title);
  gtk_label_set_text(self->scope_title, printable);
  em_stack_options_set_scope(self->options, scope);
  em_tree_views_go_to(self->trees, 0);
  invalidate_scoped(self);
  fit_controls(self);
}

static void show_flame(GtkWidget *widget, const char *action, GVariant *parameter) {
  EmProfilePage *self = EM_PROFILE_PAGE(widget);
  const char *title = NULL;
  EmStackScope scope = {0};
  g_variant_get(parameter, "(&suum&sm&sb)", &title, &scope.upid, &scope.utid, &scope.library, &scope.function,
                &scope.is_own);
  set_scope(self, title, &scope);
  gtk_stack_set_visible_child_name(self->stack, "flame");
}

static void close_scope(GtkWidget *widget, const char *action, GVariant *unused) {
  set_scope(EM_PROFILE_PAGE(widget), "", NULL);
}

/* Without a parameter, of the chosen frame. */
static void show_source(GtkWidget *widget, const char *action, GVariant *parameter) {
  EmProfilePage *self = EM_PROFILE_PAGE(widget);
  const char *symbol = chosen_function(self)->name, *library = chosen_function(self)->library;
  if (parameter)
    g_variant_get(parameter, "(&s&s)", &symbol, &library);
  em_source_view_show(self->views[SOURCE], symbol, library);
  gtk_stack_set_visible_child(self->stack, self->views[SOURCE]);
}

static void on_menu_requested(EmProfilePage *self, double x, double y) {
  gtk_widget_translate_coordinates(GTK_WIDGET(self->trees),
                                   gtk_widget_get_parent(GTK_WIDGET(self->frame_menu)), x, y, &x, &y);
  gtk_popover_set_pointing_to(self->frame_menu, &(GdkRectangle){(int)x, (int)y, 1, 1});
  gtk_popover_popup(self->frame_menu);
}

void em_profile_page_search(EmProfilePage *self, const char *text) {
  if (!shows_tree(self))
    gtk_stack_set_visible_child_name(self->stack, "flame");
  em_tree_search_set_text(EM_TREE_SEARCH(adw_bin_get_child(self->search_slot)), text);
}

static void follow(EmProfilePage *self, gpointer source, const char *signal, GCallback handler) {
  g_signal_connect_object(source, signal, handler, self, G_CONNECT_SWAPPED);
}

static void add_control(EmProfilePage *self, AdwBin *slot, GtkWidget *control, GCallback on_changed) {
  adw_bin_set_child(slot, control);
  g_object_bind_property(control, "visible", slot, "visible", G_BINDING_SYNC_CREATE);
  follow(self, control, "changed", on_changed);
}

static void add_views(EmProfilePage *self, EmDocument *document) {
  const struct {
    const char *name, *title;
    GtkWidget *(*make)(EmDocument *document, const EmStackOptions *options);
  } views[N_VIEWS] = {[FUNCTIONS] = {"functions", _("Functions"), em_functions_view_new},
                      [BREAKDOWN] = {"breakdown", _("Breakdown"), em_breakdown_view_new},
                      [SAMPLES] = {"samples", _("Sample List"), em_samples_view_new},
                      [SOURCE] = {"source", _("Source"), em_source_view_new}};
  for (int view = 0; view < N_VIEWS; view++) {
    self->views[view] = views[view].make(document, view == BREAKDOWN ? self->unscoped : self->options);
    gtk_stack_add_titled(self->stack, self->views[view], views[view].name, views[view].title);
  }
  if (em_table_spec_is_available(&em_table_libraries, em_document_digest(document)->recording))
    gtk_stack_add_titled(self->stack, em_libraries_view_new(document), "libraries", _("Libraries"));
}

GtkWidget *em_profile_page_new(EmDocument *document) {
  EmProfilePage *self = g_object_new(EM_TYPE_PROFILE_PAGE, NULL);
  self->trees = EM_TREE_VIEWS(em_tree_views_new(document, self->options));
  self->stack = em_tree_views_stack(self->trees);
  add_views(self, document);
  adw_bin_set_child(self->content, GTK_WIDGET(self->trees));
  adw_bin_set_child(self->search_slot, em_tree_search_new(self->trees));
  gtk_stack_switcher_set_stack(self->switcher, self->stack);
  add_control(self, self->events, em_event_chooser_new(document, self->options), G_CALLBACK(apply_options));
  add_control(self, self->options_slot, em_options_button_new(document, self->options),
              G_CALLBACK(apply_options));
  add_control(self, self->rules_slot, em_rule_list_new(self->options), G_CALLBACK(apply_rules));
  follow(self, self->trees, "tree-changed", G_CALLBACK(show_notes));
  follow(self, self->trees, "node-chosen", G_CALLBACK(enable_frame_actions));
  follow(self, self->trees, "menu-requested", G_CALLBACK(on_menu_requested));
  follow(self, self->stack, "notify::visible-child", G_CALLBACK(on_view_changed));
  follow(self, self->icicle, "toggled", G_CALLBACK(fit_controls));
  follow(self, self->shows_stack, "toggled", G_CALLBACK(on_stack_toggled));
  enable_frame_actions(self);
  apply_options(self);
  return GTK_WIDGET(self);
}

static void dispose(GObject *object) {
  EmProfilePage *self = EM_PROFILE_PAGE(object);
  if (self->stack)
    g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->stack), self);
  G_OBJECT_CLASS(em_profile_page_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  em_stack_options_free(EM_PROFILE_PAGE(object)->options);
  em_stack_options_free(EM_PROFILE_PAGE(object)->unscoped);
  G_OBJECT_CLASS(em_profile_page_parent_class)->finalize(object);
}

static void install_style(void) {
  g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
  g_resources_register(em_profile_get_resource());
  gtk_css_provider_load_from_resource(style, "/io/github/emberline/Emberline/profile/profile.css");
  gtk_style_context_add_provider_for_display(gdk_display_get_default(), GTK_STYLE_PROVIDER(style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void em_profile_page_class_init(EmProfilePageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  install_style();
  gtk_widget_class_set_css_name(widget_class, "profile");
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/profile-page.ui");
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, switcher);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, events);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, options_slot);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, rules_slot);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, search_slot);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, content);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, prune);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, tools);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, chip_scroller);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, scope_bar);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, icicle);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, shows_stack);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, filter);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, chips);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, scope_title);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, notes);
  gtk_widget_class_bind_template_child(widget_class, EmProfilePage, frame_menu);
  gtk_widget_class_bind_template_callback(widget_class, on_filter_changed);
  gtk_widget_class_bind_template_callback(widget_class, clear_filter);
  gtk_widget_class_install_action(widget_class, "profile.symbol-rule", "s", add_rule);
  gtk_widget_class_install_action(widget_class, "profile.library-rule", "s", add_rule);
  gtk_widget_class_install_action(widget_class, "profile.remove-rule", "u", remove_rule);
  gtk_widget_class_install_action(widget_class, "profile.show-flame", EM_SCOPE_VARIANT, show_flame);
  gtk_widget_class_install_action(widget_class, "profile.close-scope", NULL, close_scope);
  gtk_widget_class_install_action(widget_class, "profile.show-source", "(ss)", show_source);
  gtk_widget_class_install_action(widget_class, "profile.frame-source", NULL, show_source);
}

static void em_profile_page_init(EmProfilePage *self) {
  self->options = em_stack_options_new();
  self->unscoped = em_stack_options_new();
  gtk_widget_init_template(GTK_WIDGET(self));
}
