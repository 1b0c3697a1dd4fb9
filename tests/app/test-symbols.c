/* An open profile gains names in the real window. */
#include "tests/app/driver.h"
#include "tests/symbols/builds.h"
#include "widgets/flame-graph.h"

static EmWindow *open_stripped_profile(char **path) {
  shell("gcc" KITCHEN "&&" SPLIT "&& echo junk >junk.so");
  *path = record_subject(&(Subject){.file = "full.so", .path = "kitchen.so"});
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, *path);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_driver_click_label(GTK_WIDGET(window), "Overview", 1);
  return window;
}

static void import_file(EmWindow *window, const char *name) {
  g_autofree char *path = em_test_path(name);
  gtk_widget_activate_action(GTK_WIDGET(window), "win.import-symbols", NULL);
  em_driver_click_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), "Files…", 1);
  em_driver_choose_file(path);
}

static void test_import(void) {
  if (!em_driver_is_possible() || !needs("gcc objcopy strip nm addr2line"))
    return;
  g_autofree char *path = NULL;
  EmWindow *window = open_stripped_profile(&path);
  GtkWidget *root = GTK_WIDGET(window);
  import_file(window, "junk.so");
  GtkWidget *outcome = GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG));
  em_assert_contains(adw_message_dialog_get_body(ADW_MESSAGE_DIALOG(outcome)), "junk.so");
  em_driver_click_label(outcome, "Close", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  g_assert_null(em_driver_find_label(root, "grind"));

  import_file(window, "symbols/kitchen.debug");
  em_wait_for(em_driver_find_label(root, "1 library gained symbols") && em_driver_find_label(root, "grind"));
  em_driver_close_window(window);
  assert_as_addr2line(path, &(Subject){.file = "full.so", .path = "kitchen.so"});
}

static void test_download(void) {
  if (!em_driver_is_possible() || !needs("gcc objcopy strip nm addr2line"))
    return;
  g_autofree char *path = NULL, *folder = em_test_path("server"), *url = g_strconcat("file://", folder, NULL);
  em_driver_close_window(open_stripped_profile(&path));
  g_autofree char *id = build_id_of("full.so"),
                  *publish = g_strdup_printf(
                      "mkdir -p server/buildid/%s && mv symbols/kitchen.debug server/buildid/%s/debuginfo",
                      id, id);
  shell(publish);
  g_setenv("DEBUGINFOD_URLS", url, TRUE);
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, path);
  em_driver_click_label(GTK_WIDGET(window), "Overview", 1);
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "grind"));
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/symbols-window/import", test_import);
  g_test_add_func("/symbols-window/download", test_download);
  return g_test_run();
}
