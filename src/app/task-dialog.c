#include "app/task-dialog.h"

#include "app/collect-form.h"
#include "app/command-dialog.h"
#include "app/form.h"
#include "app/node-item.h"
#include "app/prompts.h"
#include "app/target-form.h"
#include "base/error.h"
#include "base/text.h"
#include "tasks/templates.h"

struct _EmTaskDialog {
  AdwWindow parent_instance;
  GtkEditable *name;
  AdwComboRow *template; /* "None", and then `templates`. */
  GtkLabel *purpose;
  EmTargetForm *target;
  EmCollectForm *collect;
  GtkLabel *problem;
  GPtrArray *templates;
  gboolean is_ready; /* False while the widgets are being filled. */
};

G_DEFINE_FINAL_TYPE(EmTaskDialog, em_task_dialog, ADW_TYPE_WINDOW)

static EmTaskSettings *read_settings(EmTaskDialog *self, GError **error) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->name = em_form_text(self->name);
  em_collect_form_read(self->collect, settings);
  return em_target_form_read(self->target, settings, error) && em_task_settings_check(settings, error)
             ? g_steal_pointer(&settings)
             : NULL;
}

static EmTaskSettings *commit_settings(GtkWidget *dialog) {
  gtk_window_set_focus(GTK_WINDOW(dialog), NULL); /* Commits a number that is still being typed. */
  return read_settings(EM_TASK_DIALOG(dialog), NULL);
}

static void on_changed(EmTaskDialog *self) {
  if (!self->is_ready)
    return;
  static const char *const actions[] = {"dialog.accept", "dialog.show-command", "dialog.ask-template-name"};
  g_autoptr(GError) error = NULL;
  g_autoptr(EmTaskSettings) settings = read_settings(self, &error);
  g_autoptr(GPtrArray) nodes = em_target_form_nodes(self->target);
  em_collect_form_mark(self->collect, nodes);
  gtk_label_set_text(self->problem, settings ? "" : error->message);
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
    gtk_widget_action_set_enabled(GTK_WIDGET(self), actions[i], settings != NULL);
}

/* NULL for none. */
static const EmTemplate *get_template(const EmTaskDialog *self) {
  const guint position = adw_combo_row_get_selected(self->template) - 1;
  return self->templates && position < self->templates->len ? self->templates->pdata[position] : NULL;
}

static void on_template_chosen(EmTaskDialog *self) {
  const EmTemplate *template = get_template(self);
  gtk_label_set_text(self->purpose, template ? template->description : NULL);
  gtk_widget_set_visible(GTK_WIDGET(self->purpose), template && template->description);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "dialog.delete-template",
                                template && !template->is_built_in);
  if (!template || !self->is_ready)
    return;
  em_collect_form_show(self->collect, template->settings);
  if (!template->is_built_in)
    em_target_form_show(self->target, template->settings);
}

/* Selects the user's template named `chosen`, which may be NULL, without applying it. */
static void load_templates(EmTaskDialog *self, const char *chosen) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GtkStringList) names = gtk_string_list_new((const char *const[]){_("None"), NULL});
  guint position = 0;
  self->is_ready = FALSE;
  g_clear_pointer(&self->templates, g_ptr_array_unref);
  if (!(self->templates = em_templates_list(&error)))
    em_say(GTK_WIDGET(self), error->message);
  for (guint i = 0; self->templates && i < self->templates->len; i++) {
    const EmTemplate *template = self->templates->pdata[i];
    gtk_string_list_take(names, em_text_printable(template->name));
    if (!template->is_built_in && g_strcmp0(template->name, chosen) == 0)
      position = i + 1;
  }
  adw_combo_row_set_model(self->template, G_LIST_MODEL(names));
  adw_combo_row_set_selected(self->template, position);
  on_template_chosen(self);
  self->is_ready = TRUE;
}

static void ask_template_name(GtkWidget *widget, const char *action, GVariant *unused) {
  const EmTemplate *template = get_template(EM_TASK_DIALOG(widget));
  em_prompt_for_name(widget, _("Save as Template"), _("_Save"),
                     template && !template->is_built_in ? template->name : "", "dialog.save-template", 0);
}

static void save_template(GtkWidget *widget, const char *action, GVariant *answer) {
  const char *name = NULL;
  g_autoptr(GError) error = NULL;
  g_autoptr(EmTaskSettings) settings = commit_settings(widget);
  g_variant_get(answer, "(x^&ay)", NULL, &name);
  if (settings && !em_templates_save(name, settings, &error))
    em_say(widget, error->message);
  else
    load_templates(EM_TASK_DIALOG(widget), name);
}

static void delete_template(GtkWidget *widget, const char *action, GVariant *unused) {
  g_autoptr(GError) error = NULL;
  if (em_templates_remove(get_template(EM_TASK_DIALOG(widget))->name, &error))
    load_templates(EM_TASK_DIALOG(widget), NULL);
  else
    em_say(widget, error->message);
}

static void show_command(GtkWidget *widget, const char *action, GVariant *unused) {
  g_autoptr(EmTaskSettings) settings = commit_settings(widget);
  if (settings)
    gtk_window_present(em_command_dialog_new(GTK_WINDOW(widget), settings));
}

static void start(GtkWidget *widget, const char *action, GVariant *unused) {
  g_autoptr(EmTaskSettings) settings = commit_settings(widget);
  if (!settings)
    return;
  g_signal_emit_by_name(widget, "start", settings);
  gtk_window_destroy(GTK_WINDOW(widget));
}

static void dispose(GObject *object) {
  EM_TASK_DIALOG(object)->is_ready = FALSE;
  g_clear_pointer(&EM_TASK_DIALOG(object)->templates, g_ptr_array_unref);
  G_OBJECT_CLASS(em_task_dialog_parent_class)->dispose(object);
}

static void em_task_dialog_class_init(EmTaskDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  g_type_ensure(EM_TYPE_TARGET_FORM);
  g_type_ensure(EM_TYPE_COLLECT_FORM);
  g_signal_new("start", EM_TYPE_TASK_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_POINTER);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/task-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, name);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, template);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, purpose);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, target);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, collect);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, problem);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_template_chosen);
  gtk_widget_class_bind_template_callback(widget_class, em_form_accept);
  gtk_widget_class_install_action(widget_class, "dialog.accept", NULL, start);
  gtk_widget_class_install_action(widget_class, "dialog.show-command", NULL, show_command);
  gtk_widget_class_install_action(widget_class, "dialog.ask-template-name", NULL, ask_template_name);
  gtk_widget_class_install_action(widget_class, "dialog.save-template", "(xay)", save_template);
  gtk_widget_class_install_action(widget_class, "dialog.delete-template", NULL, delete_template);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void em_task_dialog_init(EmTaskDialog *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *em_task_dialog_new(GtkWindow *parent, GListModel *nodes, const EmTaskSettings *settings) {
  EmTaskDialog *self = g_object_new(EM_TYPE_TASK_DIALOG, "transient-for", parent, NULL);
  em_form_set_text(self->name, settings->name);
  em_target_form_set_nodes(self->target, nodes, settings->nodes);
  em_target_form_show(self->target, settings);
  em_collect_form_show(self->collect, settings);
  load_templates(self, NULL);
  on_changed(self);
  /* This machine can be tested unasked, unless that would need a password. */
  EmNodeItem *local = em_node_items_find(nodes, EM_LOCAL_NODE);
  if (local && local->node->elevation == EM_ELEVATION_NONE) {
    g_signal_connect_object(local, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    em_node_item_test(local);
  }
  if (settings->target == EM_TARGET_COMMAND)
    em_target_form_focus_command(self->target);
  else
    gtk_widget_grab_focus(GTK_WIDGET(self->name));
  return GTK_WINDOW(self);
}
