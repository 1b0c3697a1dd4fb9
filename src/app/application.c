#include "app/application.h"

#include "app-resources.h"
#include "app/accessible-names.h"
#include "app/ask-dialog.h"
#include "app/preferences-window.h"
#include "app/window.h"
#include "base/error.h"
#include "config.h"

static void show_about(GSimpleAction *action, GVariant *unused, gpointer application) {
  adw_show_about_window(gtk_application_get_active_window(application), "application-name", "Emberline",
                        "application-icon", EM_APP_ID, "version", EM_VERSION, "comments",
                        _("Find out why it is slow: which process, when, and in which function."),
                        "license-type", GTK_LICENSE_GPL_3_0, NULL);
}

static void show_preferences(GSimpleAction *action, GVariant *unused, gpointer application) {
  gtk_window_present(g_object_new(EM_TYPE_PREFERENCES_WINDOW, "transient-for",
                                  gtk_application_get_active_window(application), NULL));
}

/* There is one window, which later launches share. */
static EmWindow *present_window(GtkApplication *application, gboolean has_files) {
  const GList *link = gtk_application_get_windows(application);
  while (link && !EM_IS_WINDOW(link->data))
    link = link->next;
  EmWindow *window = link ? link->data : em_window_new(application);
  if (!link)
    em_window_keep_recent_files(window);
  if (!link && !has_files)
    em_window_restore_task(window);
  gtk_window_present(GTK_WINDOW(window));
  return window;
}

static int on_command_line(GtkApplication *application, GApplicationCommandLine *line) {
  g_auto(GStrv) words = g_application_command_line_get_arguments(line, NULL);
  EmWindow *window = present_window(application, words[1] != NULL);
  for (char **word = words + 1; *word; word++) {
    g_autofree char *path = g_application_command_line_get_is_remote(line)
                                ? g_canonicalize_filename(*word, g_application_command_line_get_cwd(line))
                                : g_strdup(*word);
    em_window_open_file(window, path);
  }
  return 0;
}

/* A click on a notification. */
static void on_activate(GtkApplication *application) {
  present_window(application, FALSE);
}

AdwApplication *em_application_new(gboolean is_shared) {
  static const GActionEntry actions[] = {{"about", show_about}, {"preferences", show_preferences}};
  g_resources_register(em_app_get_resource());
  AdwApplication *application = adw_application_new(
      EM_APP_ID, G_APPLICATION_HANDLES_COMMAND_LINE | (is_shared ? 0 : G_APPLICATION_NON_UNIQUE));
  g_signal_connect(application, "startup", G_CALLBACK(em_accessible_names_start), NULL);
  g_signal_connect(application, "command-line", G_CALLBACK(on_command_line), NULL);
  g_signal_connect(application, "activate", G_CALLBACK(on_activate), NULL);
  gtk_application_set_accels_for_action(GTK_APPLICATION(application), "app.preferences",
                                        (const char *const[]){"<Control>comma", NULL});
  g_set_application_name("Emberline");
  em_asking_set_handler(em_ask_in_dialog);
  gtk_window_set_default_icon_name(EM_APP_ID);
  g_action_map_add_action_entries(G_ACTION_MAP(application), actions, G_N_ELEMENTS(actions), application);

  return application;
}
