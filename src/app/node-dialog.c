#include "app/node-dialog.h"

#include "app/form.h"
#include "app/node-item.h"
#include "app/prompts.h"
#include "base/error.h"
#include "base/units.h"

/* The menu has the kinds in their order, from this one on. */
#define FIRST_KIND EM_NODE_SSH

struct _EmNodeDialog {
  AdwWindow parent_instance;
  GtkEditable *name, *destination, *port, *identity, *ssh_config, *command, *target;
  AdwComboRow *kind, *elevation;
  GtkWidget *general_group, *ssh_group, *command_group, *hdc_group, *qnx_group, *elevation_group;
  char *replaced; /* The name of the node that is edited, or NULL. */
};

G_DEFINE_FINAL_TYPE(EmNodeDialog, em_node_dialog, ADW_TYPE_WINDOW)

static EmNodeKind get_kind(const EmNodeDialog *self) {
  if (g_strcmp0(self->replaced, EM_LOCAL_NODE) == 0)
    return EM_NODE_LOCAL;
  return FIRST_KIND + adw_combo_row_get_selected(self->kind);
}

/* A path as it is typed: the dialog has no shell to expand "~". */
static char *read_path(GtkEditable *entry) {
  g_autofree char *text = em_form_text(entry);
  return text && g_str_has_prefix(text, "~/") ? g_build_filename(g_get_home_dir(), text + 2, NULL)
                                              : g_steal_pointer(&text);
}

static gboolean read_node(const EmNodeDialog *self, EmNode *node, GError **error) {
  g_autofree char *port = em_form_text(self->port);
  guint64 number = 0;
  *node = (EmNode){.name = em_form_text(self->name), .kind = get_kind(self)};
  if (!em_node_is_device(node))
    node->elevation = adw_combo_row_get_selected(self->elevation);
  if (node->kind == EM_NODE_OPENHARMONY)
    node->target = em_form_text(self->target);
  if (node->kind == EM_NODE_COMMAND)
    node->command = em_form_text(self->command);
  if (!em_node_uses_ssh(node))
    return TRUE;
  node->destination = em_form_text(self->destination);
  node->identity = read_path(self->identity);
  node->ssh_config = read_path(self->ssh_config);
  if (!node->name)
    node->name = g_strdup(node->destination);
  if (port && !g_ascii_string_to_unsigned(port, 10, 1, G_MAXUINT16, &number, NULL))
    return em_fail(error, EM_ERROR_USAGE, _("The port must be a number from 1 to 65535."));
  node->port = number;
  return TRUE;
}

static void save(GtkWidget *widget, const char *action, GVariant *unused) {
  EmNodeDialog *self = EM_NODE_DIALOG(widget);
  g_autoptr(EmNode) node = g_new0(EmNode, 1);
  g_autoptr(GError) error = NULL;
  if (!read_node(self, node, &error) || !em_nodes_save(node, self->replaced, &error)) {
    em_say(widget, error->message);
    return;
  }
  g_signal_emit_by_name(self, "saved", node->name);
  gtk_window_destroy(GTK_WINDOW(self));
}

static void on_kind_changed(EmNodeDialog *self) {
  const EmNode node = {.kind = get_kind(self)};
  gtk_widget_set_visible(self->general_group, node.kind != EM_NODE_LOCAL);
  gtk_widget_set_visible(self->ssh_group, em_node_uses_ssh(&node));
  gtk_widget_set_visible(self->command_group, node.kind == EM_NODE_COMMAND);
  gtk_widget_set_visible(self->hdc_group, node.kind == EM_NODE_OPENHARMONY);
  gtk_widget_set_visible(self->qnx_group, node.kind == EM_NODE_QNX);
  gtk_widget_set_visible(self->elevation_group, !em_node_is_device(&node));
}

static void finalize(GObject *object) {
  g_free(EM_NODE_DIALOG(object)->replaced);
  G_OBJECT_CLASS(em_node_dialog_parent_class)->finalize(object);
}

static void em_node_dialog_class_init(EmNodeDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("saved", EM_TYPE_NODE_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_STRING);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/node-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, name);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, destination);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, port);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, identity);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, ssh_config);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, command);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, kind);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, elevation);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, general_group);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, ssh_group);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, command_group);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, target);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, hdc_group);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, qnx_group);
  gtk_widget_class_bind_template_child(widget_class, EmNodeDialog, elevation_group);
  gtk_widget_class_bind_template_callback(widget_class, on_kind_changed);
  gtk_widget_class_bind_template_callback(widget_class, em_form_accept);
  gtk_widget_class_install_action(widget_class, "dialog.accept", NULL, save);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void em_node_dialog_init(EmNodeDialog *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *em_node_dialog_new(GtkWindow *parent, const EmNode *node) {
  EmNodeDialog *self = g_object_new(EM_TYPE_NODE_DIALOG, "transient-for", parent, NULL);
  if (node) {
    g_autofree char *title = em_node_title(node->name);
    gtk_window_set_title(GTK_WINDOW(self), title);
    self->replaced = g_strdup(node->name);
    em_form_set_text(self->name, node->name);
    em_form_set_text(self->destination, node->destination);
    em_form_set_text(self->port, node->port ? em_label("%u", node->port).text : NULL);
    em_form_set_text(self->identity, node->identity);
    em_form_set_text(self->ssh_config, node->ssh_config);
    em_form_set_text(self->command, node->command);
    em_form_set_text(self->target, node->target);
    adw_combo_row_set_selected(self->kind, MAX(node->kind, FIRST_KIND) - FIRST_KIND);
    adw_combo_row_set_selected(self->elevation, node->elevation);
  }
  on_kind_changed(self);
  gtk_widget_grab_focus(GTK_WIDGET(self->name));
  return GTK_WINDOW(self);
}
