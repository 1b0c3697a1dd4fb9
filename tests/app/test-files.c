/* Merging, long traces, Save As and recent files, in the real window. */
#include "analysis/timeline/lanes/flags.h"
#include "app/merge-dialog.h"
#include "base/units.h"
#include "support/htrace-file.h"
#include "support/support.h"
#include "tests/app/driver.h"

#define TRACE                                                                                                \
  "t-7 (7) [000] .... 100.0: tracing_mark_write: B|7|load\nt-7 (7) [000] .... 102.0: tracing_mark_write: E|7\n"
#define PROFILE "t 7/7 90000.5: 5 cpu-clock:\n\t1 parse (/a)\n\n"

static void wait_until_open(EmWindow *window, const char *path) {
  em_wait_for(em_window_view(window) && g_str_equal(em_window_source(window)->path, path));
}

static void test_merge(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *trace = em_test_write("trace", TRACE, -1),
                  *profile = em_test_write("profile", PROFILE, -1);
  g_autofree char *output = em_test_path("both.emberline");
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, trace);
  wait_until_open(window, trace);
  gtk_widget_activate_action(GTK_WIDGET(window), "win.merge", NULL);
  em_driver_click_label(GTK_WIDGET(em_driver_focus(EM_TYPE_MERGE_DIALOG)), "Add Files…", 1);
  em_driver_choose_file(profile);
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_MERGE_DIALOG));
  em_driver_click_label(dialog, "Start Together", 1);
  em_wait_for(em_driver_find_label(dialog, "Moved by the offset"));
  em_driver_click_label(dialog, "Merge…", 1);
  em_driver_choose_file(output);
  wait_until_open(window, output);
  em_assert_rows(em_document_digest(em_window_source(window)->document)->recording,
                 "SELECT name, sample.ts FROM slice JOIN sample USING (utid)", "load|100000000000\n");
  em_driver_close_window(window);
}

static void test_save_and_recent(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *trace = em_test_write("trace", TRACE, -1), *output = em_test_path("saved.emberline");
  g_autoptr(GArray) flags = em_flags_new();
  g_array_append_vals(flags, &(EmFlag){100500000000, 0, g_strdup("here"), g_strdup("")}, 1);
  g_assert_true(em_flags_save(flags, trace, FALSE, NULL));
  EmWindow *window = em_driver_open_window();
  em_window_keep_recent_files(window);
  em_window_open_file(window, trace);
  wait_until_open(window, trace);
  em_xdotool("key ctrl+s");
  em_driver_choose_file(output);
  wait_until_open(window, output);
  em_driver_close_window(window);
  g_autoptr(GArray) kept = em_flags_load(output, FALSE, NULL);
  g_assert_cmpuint(kept->len, ==, 1);
  g_assert_cmpstr(g_array_index(kept, EmFlag, 0).name, ==, "here");

  g_assert_cmpint(remove(trace), ==, 0);
  window = em_driver_open_window();
  em_window_keep_recent_files(window);
  g_assert_cmpuint(g_list_model_get_n_items(G_LIST_MODEL(em_window_files(window))), ==, 1);
  em_driver_click_label(GTK_WIDGET(window), "saved.emberline", 1);
  wait_until_open(window, output);
  em_assert_rows(em_document_digest(em_window_source(window)->document)->recording, "SELECT name FROM slice",
                 "load\n");
  em_driver_close_window(window);
}

static void test_long_trace(void) {
  if (!em_driver_is_possible())
    return;
  for (int number = 1; number <= 2; number++) {
    g_autoptr(GString) page = g_string_new(NULL), body = g_string_new(NULL);
    em_test_htrace_record(body, "memory-plugin", 1010 + number, "meminfo.2{key.1:2 value.2:1}");
    em_test_htrace_section(page, EM_TEST_RECORDS, "", body);
    g_free(em_test_write(em_label("trace_20240131_120000_%d.htrace", number).text, page->str,
                         (gssize)page->len));
  }
  g_autofree char *inside = em_test_path("page"), *folder = g_path_get_dirname(inside);
  EmWindow *window = em_driver_open_window();
  gtk_widget_activate_action(GTK_WIDGET(window), "win.open-folder", NULL);
  em_driver_choose_file(folder);
  wait_until_open(window, folder);
  em_assert_rows(em_document_digest(em_window_source(window)->document)->recording,
                 "SELECT ts FROM counter ORDER BY 1", "11000000000\n12000000000\n");
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/files/merge", test_merge);
  g_test_add_func("/files/save-and-recent", test_save_and_recent);
  g_test_add_func("/files/long-trace", test_long_trace);
  return g_test_run();
}
