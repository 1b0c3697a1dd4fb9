#include "app/target-form.h"

#include "app/form.h"
#include "app/process-picker.h"
#include "base/error.h"
#include "widgets/parts.h"

struct _EmTargetForm {
  GtkBox parent_instance;
  GtkFlowBox *nodes;
  AdwComboRow *target; /* Its entries are those of EmTarget. */
  GtkEditable *process_name, *command, *folder, *environment;
  EmProcessPicker *picker;
};

G_DEFINE_FINAL_TYPE(EmTargetForm, em_target_form, GTK_TYPE_BOX)

GPtrArray *em_target_form_nodes(EmTargetForm *self) {
  GPtrArray *items = g_ptr_array_new();
  GtkFlowBoxChild *child = NULL;
  for (int i = 0; (child = gtk_flow_box_get_child_at_index(self->nodes, i)); i++)
    if (gtk_check_button_get_active(GTK_CHECK_BUTTON(gtk_flow_box_child_get_child(child))))
      g_ptr_array_add(items, g_object_get_data(G_OBJECT(child), "item"));
  return items;
}

static void on_changed(EmTargetForm *self) {
  if (!self->picker)
    return;
  const EmTarget target = adw_combo_row_get_selected(self->target);
  gtk_widget_set_visible(GTK_WIDGET(self->picker), target == EM_TARGET_PIDS);
  gtk_widget_set_visible(GTK_WIDGET(self->process_name), target == EM_TARGET_NAME);
  gtk_widget_set_visible(GTK_WIDGET(self->command), target == EM_TARGET_COMMAND);
  gtk_widget_set_visible(GTK_WIDGET(self->folder), target == EM_TARGET_COMMAND);
  gtk_widget_set_visible(GTK_WIDGET(self->environment), target == EM_TARGET_COMMAND);
  g_autoptr(GPtrArray) nodes = em_target_form_nodes(self);
  if (target == EM_TARGET_PIDS)
    em_process_picker_set_nodes(self->picker, nodes);
  g_signal_emit_by_name(self, "changed");
}

void em_target_form_set_nodes(EmTargetForm *self, GListModel *nodes, char **ticked) {
  for (guint i = 0; i < g_list_model_get_n_items(nodes); i++) {
    EmNodeItem *item = g_list_model_get_item(nodes, i);
    g_autofree char *title = em_node_title(item->node->name);
    const gboolean is_ticked = ticked ? g_strv_contains((const char *const *)ticked, item->node->name)
                                      : item->node->kind == EM_NODE_LOCAL;
    GtkWidget *label = em_label_new(title, NULL);
    GtkWidget *check =
        g_object_new(GTK_TYPE_CHECK_BUTTON, "child", label, "active", is_ticked, "tooltip-text", title, NULL);
    GObject *child = g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "child", check, "focusable", FALSE, NULL);
    gtk_label_set_max_width_chars(GTK_LABEL(label), 12);
    g_object_set_data_full(child, "item", item, g_object_unref);
    g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_changed), self);
    gtk_flow_box_append(self->nodes, GTK_WIDGET(child));
  }
}

void em_target_form_show(EmTargetForm *self, const EmTaskSettings *settings) {
  em_form_set_text(self->process_name, settings->process_name);
  em_form_set_words(self->command, settings->command);
  em_form_set_text(self->folder, settings->folder);
  em_form_set_words(self->environment, settings->environment);
  if (settings->pids->len == 1 && !settings->pids_from)
    em_process_picker_preset(self->picker, g_array_index(settings->pids, gint32, 0));
  adw_combo_row_set_selected(self->target, settings->target);
  on_changed(self);
}

gboolean em_target_form_read(EmTargetForm *self, EmTaskSettings *settings, GError **error) {
  g_autoptr(GPtrArray) nodes = em_target_form_nodes(self);
  if (nodes->len == 0)
    return em_fail(error, EM_ERROR_USAGE, _("Choose at least one node."));
  settings->nodes = g_new0(char *, nodes->len + 1);
  for (guint i = 0; i < nodes->len; i++)
    settings->nodes[i] = g_strdup(((const EmNodeItem *)nodes->pdata[i])->node->name);
  if (nodes->len == 1 && g_str_equal(settings->nodes[0], EM_LOCAL_NODE))
    g_clear_pointer(&settings->nodes, g_strfreev);
  settings->target = adw_combo_row_get_selected(self->target);
  if (settings->target == EM_TARGET_PIDS)
    em_process_picker_read(self->picker, settings);
  if (settings->target == EM_TARGET_NAME)
    settings->process_name = em_form_text(self->process_name);
  if (settings->target != EM_TARGET_COMMAND)
    return TRUE;
  settings->folder = em_form_text(self->folder);
  return em_form_words(self->command, &settings->command, error) &&
         em_form_words(self->environment, &settings->environment, error);
}

void em_target_form_focus_command(EmTargetForm *self) {
  gtk_widget_grab_focus(GTK_WIDGET(self->command));
}

static void em_target_form_class_init(EmTargetFormClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_type_ensure(EM_TYPE_PROCESS_PICKER);
  g_signal_new("changed", EM_TYPE_TARGET_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/target-form.ui");
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, nodes);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, target);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, process_name);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, command);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, folder);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, environment);
  gtk_widget_class_bind_template_child(widget_class, EmTargetForm, picker);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
  gtk_widget_class_bind_template_callback(widget_class, em_form_accept);
}

static void em_target_form_init(EmTargetForm *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}
