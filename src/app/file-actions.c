#include "app/actions.h"
#include "app/prompts.h"
#include "base/error.h"
#include "base/paths.h"

static void close_file(EmWindow *self, const char *path) {
  GListModel *files = G_LIST_MODEL(em_window_files(self));
  for (guint i = 0; i < g_list_model_get_n_items(files); i++) {
    g_autoptr(EmSource) source = g_list_model_get_item(files, i);
    if (g_str_equal(source->path, path) || em_path_is_same_file(source->path, path)) {
      em_source_cancel(source);
      g_list_store_remove(em_window_files(self), i);
      return;
    }
  }
}

/* A file that is opened again may have changed, so it is read anew. */
void em_window_open_file(EmWindow *self, const char *path) {
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && em_is_task_archive(path)) {
    gtk_widget_activate_action(GTK_WIDGET(self), "task.import", "(x^ay)", (gint64)0, path);
    return;
  }
  g_autoptr(EmSource) source = em_source_new_for_file(path);
  close_file(self, path);
  g_list_store_append(em_window_files(self), source);
  em_window_choose(self, G_OBJECT(source));
}

static gboolean on_drop(EmWindow *self, const GValue *value) {
  for (const GSList *files = g_value_get_boxed(value); files; files = files->next) {
    if (g_file_peek_path(files->data))
      em_window_open_file(self, g_file_peek_path(files->data));
    else
      em_say(GTK_WIDGET(self), _("Only files on this machine can be opened."));
  }
  return TRUE;
}

static void ask_for_files(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_inputs(widget, _("Open"), "win.open-file");
}

static void open_file(GtkWidget *widget, const char *action, GVariant *answer) {
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  em_window_open_file(EM_WINDOW(widget), path);
}

/* Without a path, the file that is chosen. */
static void close_named_file(GtkWidget *widget, const char *action, GVariant *path) {
  const EmSource *chosen = em_window_source(EM_WINDOW(widget));
  if (path || chosen)
    close_file(EM_WINDOW(widget), path ? g_variant_get_bytestring(path) : chosen->path);
}

void em_accept_dropped_files(EmWindow *window) {
  GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), window);
  gtk_widget_add_controller(GTK_WIDGET(window), GTK_EVENT_CONTROLLER(drop));
}

void em_file_actions_install(GtkWidgetClass *window_class) {
  gtk_widget_class_install_action(window_class, "win.open", NULL, ask_for_files);
  gtk_widget_class_install_action(window_class, "win.open-file", "(xay)", open_file);
  gtk_widget_class_install_action(window_class, "win.close-file", "ay", close_named_file);
  gtk_widget_class_install_action(window_class, "win.cancel", NULL, close_named_file);
  gtk_widget_class_add_binding_action(window_class, GDK_KEY_o, GDK_CONTROL_MASK, "win.open", NULL);
}
