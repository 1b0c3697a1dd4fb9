#include "app/actions.h"
#include "app/node-dialog.h"
#include "app/node-item.h"
#include "app/prompts.h"
#include "base/error.h"

static EmNodeItem *find_node(GtkWidget *window, const char *name) {
  return em_node_items_find(em_window_load_nodes(EM_WINDOW(window)), name);
}

static void on_saved(GtkWidget *window, const char *name) {
  EmNodeItem *item = find_node(window, name);
  if (item && !item->probe)
    em_node_item_test(item);
  em_window_choose(EM_WINDOW(window), G_OBJECT(item));
}

static void edit(GtkWidget *window, const char *action, GVariant *name) {
  const EmNodeItem *item = name ? find_node(window, g_variant_get_string(name, NULL)) : NULL;
  GtkWindow *dialog = em_node_dialog_new(GTK_WINDOW(window), item ? item->node : NULL);
  g_signal_connect_object(dialog, "saved", G_CALLBACK(on_saved), window, G_CONNECT_SWAPPED);
  gtk_window_present(dialog);
}

static void test(GtkWidget *window, const char *action, GVariant *name) {
  const gboolean starts = g_str_equal(action, "node.test");
  EmNodeItem *item = find_node(window, g_variant_get_string(name, NULL));
  if (item)
    (starts ? em_node_item_test : em_node_item_cancel)(item);
}

static void new_task(GtkWidget *window, const char *action, GVariant *name) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->nodes = g_new0(char *, 2);
  settings->nodes[0] = g_variant_dup_string(name, NULL);
  em_ask_for_task(EM_WINDOW(window), settings);
}

static void on_removal_confirmed(GtkWindow *dialog) {
  GtkWindow *window = gtk_window_get_transient_for(dialog);
  g_autoptr(GError) error = NULL;
  if (!em_nodes_remove(g_object_get_data(G_OBJECT(dialog), "name"), &error))
    em_say(GTK_WIDGET(window), error->message);
  em_window_load_nodes(EM_WINDOW(window));
}

static void ask_removal(GtkWidget *window, const char *action, GVariant *name) {
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
      adw_message_dialog_new(GTK_WINDOW(window), NULL, _("What was recorded on it is kept.")));
  adw_message_dialog_format_heading(dialog, _("Remove “%s”?"), g_variant_get_string(name, NULL));
  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "remove", _("_Remove"), NULL);
  adw_message_dialog_set_response_appearance(dialog, "remove", ADW_RESPONSE_DESTRUCTIVE);
  g_object_set_data_full(G_OBJECT(dialog), "name", g_variant_dup_string(name, NULL), g_free);
  g_signal_connect(dialog, "response::remove", G_CALLBACK(on_removal_confirmed), NULL);
  gtk_window_present(GTK_WINDOW(dialog));
}

void em_node_actions_install(GtkWidgetClass *window_class) {
  gtk_widget_class_install_action(window_class, "node.add", NULL, edit);
  gtk_widget_class_install_action(window_class, "node.edit", "s", edit);
  gtk_widget_class_install_action(window_class, "node.test", "s", test);
  gtk_widget_class_install_action(window_class, "node.cancel-test", "s", test);
  gtk_widget_class_install_action(window_class, "node.new-task", "s", new_task);
  gtk_widget_class_install_action(window_class, "node.ask-removal", "s", ask_removal);
}
