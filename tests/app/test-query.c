/* The Query page and Export Report, in the real window. */
#include "analysis/sql-result.h"
#include "app/query/query-page.h"
#include "support/support.h"
#include "tests/app/driver.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/timeline.h"

#define MARK(time, text) "t-7 (7) [000] .... " #time ": tracing_mark_write: " text "\n"
#define TRACE                                                                                                \
  MARK(1700000000.000000001, "B|7|short")                                                                    \
  MARK(1700000000.000000010, "E|7") MARK(1700000001.000000003, "B|7|long") MARK(1700000001.100000003, "E|7")

static EmWindow *open_page(void) {
  g_autofree char *trace = em_test_write("trace", TRACE, -1);
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, trace);
  em_driver_find(window, EM_TYPE_TIMELINE);
  em_driver_click_label(GTK_WIDGET(window), "Query", 1);
  em_driver_find(window, EM_TYPE_QUERY_PAGE);
  return window;
}

static void type_query(const char *sql) {
  g_autofree char *quoted = g_shell_quote(sql);
  em_xdotool("key ctrl+a");
  em_xdotool("type --delay 3 %s", quoted);
  em_xdotool("key ctrl+Return");
}

static void test_page(void) {
  if (!em_driver_is_possible())
    return;
  EmWindow *window = open_page();
  GtkWidget *root = GTK_WIDGET(window);
  type_query("select nothin from slice");
  em_wait_for(em_driver_find_label(root, "The query failed: no such column: nothin. Line 1, column 8."));
  int cursor = 0;
  g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(em_find_mapped(root, GTK_TYPE_TEXT_VIEW))),
               "cursor-position", &cursor, NULL);
  g_assert_cmpint(cursor, ==, 7);

  type_query("with n(i) as (select 1 union all select i from n) select count(*) from n");
  em_driver_click_label(root, "Stop", 1);
  em_wait_for(em_driver_find_label(root, "The query was cancelled."));

  type_query("select name, ts, dur from slice order by ts");
  EmTableView *view = EM_TABLE_VIEW(em_driver_find(window, EM_TYPE_TABLE_VIEW));
  em_driver_click_label(GTK_WIDGET(view), "dur", 1);
  em_wait_for(em_table_view_order(view)->column == 2);
  g_autofree char *path = em_test_path("result.csv");
  em_xdotool("key ctrl+e");
  em_driver_choose_file(path);
  em_wait_for(g_file_test(path, G_FILE_TEST_EXISTS));
  g_autofree char *csv = em_test_read(path, NULL);
  g_assert_cmpstr(csv, ==, "name,ts,dur\nshort,1700000000000000001,9\nlong,1700000001000000003,100000000\n");

  em_driver_focus(EM_TYPE_WINDOW);
  em_driver_click_label(root, "1700000001000000003", 2);
  EmTimeline *timeline = EM_TIMELINE(em_driver_find(window, EM_TYPE_TIMELINE));
  em_wait_for(em_timeline_item(timeline)->ts == 1700000001000000003);
  em_driver_close_window(window);

  window = open_page();
  em_driver_click_label(GTK_WIDGET(window), "History", 1);
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "select name, ts, dur from slice order by ts"));
  em_xdotool("key Return");
  g_assert_cmpuint(em_table_view_table(EM_TABLE_VIEW(em_driver_find(window, EM_TYPE_TABLE_VIEW)))->links->len,
                   ==, 2);
  em_driver_close_window(window);
}

static void test_report(void) {
  if (!em_driver_is_possible())
    return;
  EmWindow *window = open_page();
  g_autofree char *path = em_test_path("report.html");
  gtk_widget_activate_action(GTK_WIDGET(window), "win.export-report", NULL);
  em_driver_click_label(GTK_WIDGET(em_driver_focus(GTK_TYPE_FILE_CHOOSER_DIALOG)),
                        "Leave out command lines and host names", 1);
  em_xdotool("key alt+n");
  em_driver_choose_file(path);
  em_wait_for(g_file_test(path, G_FILE_TEST_EXISTS));
  g_autofree char *page = em_test_read(path, NULL);
  em_assert_contains(page, "Command lines and host names are left out.");
  em_assert_contains(page, "<td class=\"text\">long</td>");
  em_driver_close_window(window);
}

/* Each example runs, and has rows for one of the stored recordings or for the trace. */
static void test_examples(void) {
  g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)em_recording_unref);
  g_ptr_array_add(recordings, em_test_open_text(TRACE));
  for (int version = 1; version <= 3; version++) {
    g_autofree char *path = em_test_fixture(em_label("format-%d.emberline", version).text);
    g_ptr_array_add(recordings, em_test_open(path));
  }
  for (const EmSqlExample *example = em_sql_examples; example->title; example++) {
    guint rows = 0;
    for (guint i = 0; i < recordings->len; i++) {
      g_autoptr(GError) error = NULL;
      g_autoptr(EmTable) result =
          em_sql_result_build(recordings->pdata[i], example->sql, NULL, &(int){0}, &error);
      g_assert_no_error(error);
      rows += result->links->len;
    }
    g_assert_cmpuint(rows, >, 0);
  }
  g_assert_null(
      em_sql_result_build(recordings->pdata[0], "SELECT 1; DROP TABLE slice", NULL, &(int){0}, NULL));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/query/page", test_page);
  g_test_add_func("/query/report", test_report);
  g_test_add_func("/query/examples", test_examples);
  return g_test_run();
}
