/* The window among the desktop's other programs: later launches, notifications and preferences. */
#include "app/preferences-window.h"
#include "base/preferences.h"
#include "import/cache.h"
#include "support/support.h"
#include "tests/app/driver.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"

static void test_second_launch(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = em_test_write("stacks.txt", "main;knead 1\n", -1), *folder = em_test_path(""),
                  *program = em_test_build_path("emberline");
  EmWindow *window = em_driver_open_window();
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
  g_subprocess_launcher_set_cwd(launcher, folder);
  g_autoptr(GSubprocess) launch = g_subprocess_launcher_spawn(launcher, NULL, program, "stacks.txt", NULL);
  em_wait_for(!g_subprocess_get_identifier(launch));
  g_assert_true(g_subprocess_get_successful(launch));
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  g_assert_cmpstr(em_window_source(window)->path, ==, path);
  em_driver_close_window(window);
}

static guint count_tasks(EmTaskState state) {
  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  guint count = 0;
  for (guint i = 0; i < tasks->len; i++)
    count += ((const EmTask *)tasks->pdata[i])->state == state;
  return count;
}

/* The other window is a process on a bus of its own, which records until it is killed. */
static void test_shared_library(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *program = em_test_build_path("emberline");
  g_autoptr(GSubprocess) other = g_subprocess_new(G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, "env",
                                                  "DBUS_SESSION_BUS_ADDRESS=disabled:", program, NULL);
  em_xdotool("search --sync --onlyvisible --name ^Emberline$ windowfocus --sync key --window 0 ctrl+n");
  em_xdotool("search --sync --onlyvisible --name '^New Task$' windowfocus --sync key --window 0 a Return");
  em_wait_for(count_tasks(EM_TASK_RUNNING) == 1);

  EmWindow *window = em_driver_open_window();
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->duration = 2 * EM_SECOND;
  const EmTaskItem *own = em_task_list_start(em_window_tasks(window), settings);
  g_auto(EmTestRun) run = em_test_run("record", "--name=from a terminal", "sleep", "0.2");
  g_assert_cmpint(run.status, ==, 0);
  em_wait_for(!own->running && em_driver_find_label(GTK_WIDGET(window), "from a terminal"));
  g_assert_cmpuint(count_tasks(EM_TASK_FINISHED), ==, 2);

  g_subprocess_force_exit(other);
  em_driver_click_label(GTK_WIDGET(window), "Interrupted", 1);
  g_assert_cmpuint(count_tasks(EM_TASK_RUNNING), ==, 0);
  em_driver_click_label(GTK_WIDGET(window), "Task Info", 1);
  em_driver_wait_for_text(GTK_WIDGET(window), "The recorder was interrupted");
  em_driver_close_window(window);
}

static void take_notification(GDBusConnection *bus, const char *sender, const char *path,
                              const char *interface, const char *method, GVariant *arguments,
                              GDBusMethodInvocation *call, gpointer title) {
  g_variant_get_child(arguments, 3, "s", title);
  g_dbus_method_invocation_return_value(call, g_variant_new("(u)", 1));
}

static void test_notification(void) {
  static const char interface[] =
      "<node><interface name='org.freedesktop.Notifications'><method name='Notify'><arg type='s'/><arg type='u'/>"
      "<arg type='s'/><arg type='s'/><arg type='s'/><arg type='as'/><arg type='a{sv}'/><arg type='i'/>"
      "<arg type='u' direction='out'/></method></interface></node>";
  static char *title;
  if (!em_driver_is_possible())
    return;
  EmWindow *window = em_driver_open_window();
  GDBusConnection *bus = g_application_get_dbus_connection(G_APPLICATION(em_driver_application()));
  g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(interface, NULL);
  g_dbus_connection_register_object(bus, "/org/freedesktop/Notifications", node->interfaces[0],
                                    &(GDBusInterfaceVTable){take_notification}, &title, NULL, NULL);
  g_bus_own_name_on_connection(bus, "org.freedesktop.Notifications", 0, NULL, NULL, NULL, NULL);
  gtk_window_present(g_object_new(ADW_TYPE_ABOUT_WINDOW, NULL));
  GtkWindow *other = em_driver_focus(ADW_TYPE_ABOUT_WINDOW);
  em_wait_for(!gtk_window_is_active(GTK_WINDOW(window)));

  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  for (int is_long = FALSE; is_long <= TRUE; is_long++) {
    settings->duration = is_long ? 10 * EM_SECOND : EM_SECOND / 5;
    g_free(settings->name);
    settings->name = g_strdup(is_long ? "long" : "short");
    const EmTaskItem *item = em_task_list_start(em_window_tasks(window), settings);
    em_wait_for(!item->running);
    if (!is_long)
      em_xdotool("sleep 0.2");
    g_assert_true(is_long || !title);
  }
  em_wait_for(title);
  g_assert_cmpstr(title, ==, "The task “long” has ended");
  gtk_window_destroy(other);
  em_driver_close_window(window);
}

static void test_preferences(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = em_test_write("stacks.txt", "main;knead 1\n", -1),
                  *folder = em_test_path("symbols"), *entry = em_cache_entry_for(path);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  em_recording_unref(em_test_open(path));
  g_assert_true(g_file_test(entry, G_FILE_TEST_EXISTS));
  EmWindow *window = em_driver_open_window();
  em_xdotool("key ctrl+comma");
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_PREFERENCES_WINDOW));
  em_driver_click_label(dialog, "Download Missing Symbols", 1);
  em_driver_click_label(dialog, "Size Limit (GB)", 1);
  em_xdotool("key ctrl+a 7 Return");
  em_driver_click_label(dialog, "Clear Cache", 1);
  em_wait_for(em_driver_find_label(dialog, "Empty"));
  g_assert_false(g_file_test(entry, G_FILE_TEST_EXISTS));
  gtk_widget_activate_action(dialog, "preferences.add-folder", "(x^ay)", (gint64)0, folder);
  em_wait_for(em_driver_find_label(dialog, folder));

  g_auto(EmPreferences) preferences = em_preferences_load();
  g_assert_cmpstrv(preferences.symbol_folders, ((const char *[]){folder, NULL}));
  g_assert_false(preferences.uses_debuginfod);
  g_assert_cmpint(em_cache_limit(), ==, G_GINT64_CONSTANT(7) << 30);
  g_autofree char *new_entry = em_cache_entry_for(path);
  g_assert_cmpstr(new_entry, !=, entry);
  gtk_window_close(GTK_WINDOW(dialog));
  em_driver_close_window(window);
}

static void test_accessible_names(void) {
  if (!em_driver_is_possible())
    return;
  EmWindow *window = em_driver_open_window();
  GtkWidget *menu = em_driver_find(window, GTK_TYPE_MENU_BUTTON);
  gtk_test_accessible_assert_property(menu, GTK_ACCESSIBLE_PROPERTY_LABEL, "Main Menu");
  gtk_test_accessible_assert_property(em_find_mapped(menu, GTK_TYPE_BUTTON), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      "Main Menu");
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/desktop/shared-library", test_shared_library);
  g_test_add_func("/desktop/second-launch", test_second_launch);
  g_test_add_func("/desktop/notification", test_notification);
  g_test_add_func("/desktop/preferences", test_preferences);
  g_test_add_func("/desktop/accessible-names", test_accessible_names);
  return g_test_run();
}
