#include "app/profile/rule-list.h"

#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"

struct _EmRuleList {
  AdwBin parent_instance;
  EmStackOptions *options;
  GtkMenuButton *button;
  GtkBox *ticks; /* A check button for each rule. */
  GtkWidget *reset;
};

G_DEFINE_FINAL_TYPE(EmRuleList, em_rule_list, ADW_TYPE_BIN)

char *em_rule_describe(const EmStackRule *rule) {
  const char *const verbs[] = {[EM_PRUNE_SYMBOL] = _("Pruned"),
                               [EM_PRUNE_LIBRARY] = _("Pruned"),
                               [EM_HIDE_SYMBOL] = _("Hidden"),
                               [EM_HIDE_LIBRARY] = _("Hidden"),
                               [EM_FOCUS] = _("Focus")};
  const gboolean is_library = rule->kind == EM_PRUNE_LIBRARY || rule->kind == EM_HIDE_LIBRARY;
  return g_strdup_printf(_("%s: %s"), verbs[rule->kind],
                         is_library ? em_text_basename(rule->name) : rule->name);
}

static void on_ticked(EmRuleList *self) {
  GtkWidget *tick = gtk_widget_get_first_child(GTK_WIDGET(self->ticks));
  while (tick && !gtk_check_button_get_active(GTK_CHECK_BUTTON(tick)))
    tick = gtk_widget_get_next_sibling(tick);
  gtk_widget_set_sensitive(self->reset, tick != NULL);
}

static void tick_all(EmRuleList *self) {
  for (GtkWidget *tick = gtk_widget_get_first_child(GTK_WIDGET(self->ticks)); tick;
       tick = gtk_widget_get_next_sibling(tick))
    gtk_check_button_set_active(GTK_CHECK_BUTTON(tick), TRUE);
}

static void reset_ticked(EmRuleList *self) {
  GtkWidget *tick = gtk_widget_get_last_child(GTK_WIDGET(self->ticks));
  for (guint index = self->options->rules->len; index-- > 0; tick = gtk_widget_get_prev_sibling(tick))
    if (gtk_check_button_get_active(GTK_CHECK_BUTTON(tick)))
      g_array_remove_index(self->options->rules, index);
  gtk_menu_button_popdown(self->button);
  g_signal_emit_by_name(self, "changed");
}

void em_rule_list_update(EmRuleList *self) {
  const GArray *rules = self->options->rules;
  em_box_clear(self->ticks);
  for (guint i = 0; i < rules->len; i++) {
    g_autofree char *text = em_rule_describe(&g_array_index(rules, EmStackRule, i));
    GtkWidget *label = em_label_new(text, NULL),
              *tick = g_object_new(GTK_TYPE_CHECK_BUTTON, "child", label, NULL);
    gtk_label_set_max_width_chars(GTK_LABEL(label), 50);
    gtk_widget_set_margin_start(label, 4);
    gtk_accessible_update_relation(GTK_ACCESSIBLE(tick), GTK_ACCESSIBLE_RELATION_LABELLED_BY, label, NULL,
                                   -1);
    g_signal_connect_swapped(tick, "toggled", G_CALLBACK(on_ticked), self);
    gtk_box_append(self->ticks, tick);
  }
  g_autofree char *title = g_strdup_printf(_("Restore (%u)"), rules->len);
  gtk_menu_button_set_label(self->button, title);
  gtk_widget_set_visible(GTK_WIDGET(self), rules->len > 0);
  on_ticked(self);
}

GtkWidget *em_rule_list_new(EmStackOptions *options) {
  EmRuleList *self = g_object_new(EM_TYPE_RULE_LIST, NULL);
  self->options = options;
  em_rule_list_update(self);
  return GTK_WIDGET(self);
}

static void em_rule_list_class_init(EmRuleListClass *class) {
  g_signal_new("changed", EM_TYPE_RULE_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_rule_list_init(EmRuleList *self) {
  GtkWidget *form = gtk_box_new(GTK_ORIENTATION_VERTICAL, 8),
            *buttons = g_object_new(GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL),
            *all = gtk_button_new_with_mnemonic(_("Select _All"));
  self->ticks = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 2));
  self->reset = gtk_button_new_with_mnemonic(_("_Reset"));
  gtk_widget_add_css_class(self->reset, "suggested-action");
  gtk_widget_add_css_class(form, "form");
  gtk_box_append(GTK_BOX(buttons), all);
  gtk_box_append(GTK_BOX(buttons), self->reset);
  gtk_box_append(GTK_BOX(form),
                 g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->ticks, "hscrollbar-policy",
                              GTK_POLICY_NEVER, "propagate-natural-height", TRUE, "propagate-natural-width",
                              TRUE, "max-content-height", 240, NULL));
  gtk_box_append(GTK_BOX(form), buttons);
  self->button =
      g_object_new(GTK_TYPE_MENU_BUTTON, "popover", g_object_new(GTK_TYPE_POPOVER, "child", form, NULL),
                   "tooltip-text", _("What was pruned, hidden or focused on"), NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->button));
  g_signal_connect_swapped(all, "clicked", G_CALLBACK(tick_all), self);
  g_signal_connect_swapped(self->reset, "clicked", G_CALLBACK(reset_ticked), self);
}
