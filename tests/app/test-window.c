/* The main jobs, done in the real window as a user does them. */
#include "app/task-dialog.h"
#include "base/units.h"
#include "draw/flame-picture.h"
#include "draw/timeline-picture.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/flame-graph.h"
#include "widgets/line-chart.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/time-bar.h"
#include "widgets/timeline.h"

#include <sys/stat.h>

/* Ten samples in "early" from 0 to 0.9 s, and thirty in "late" from 2 to 3.45 s. */
static char *write_profile(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 40; i++) {
    const int ms = 100000 + (i < 10 ? i * 100 : 2000 + (i - 10) * 50);
    g_string_append_printf(
        text, "shop 7/7 [000] %d.%03d: 1 cycles:\n\t10 %s (/opt/libwork.so)\n\t20 main (/opt/shop)\n\n",
        ms / 1000, ms % 1000, i < 10 ? "early" : "late");
  }
  return em_test_write("profile.txt", text->str, -1);
}

static EmDocument *document_of(EmWindow *window) {
  return em_document_view_document(EM_DOCUMENT_VIEW(em_driver_find(window, EM_TYPE_DOCUMENT_VIEW)));
}

static char *export_as(const char *name) {
  g_autofree char *path = em_test_path(name);
  em_xdotool("key ctrl+e");
  em_driver_choose_file(path);
  em_wait_for(g_file_test(path, G_FILE_TEST_EXISTS));
  return em_test_read(path, NULL);
}

static void test_open_select_export(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = write_profile();
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_xdotool("key ctrl+o");
  em_driver_choose_file(path);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_wait_for(em_driver_find_label(root, "late") && em_driver_find_label(root, "75.0%"));

  GtkWidget *bar = em_driver_find(window, EM_TYPE_TIME_BAR);
  em_driver_drag(bar, 10, gtk_widget_get_width(bar) * 0.4, 30);
  em_wait_for(em_driver_find_label(root, "early") && !em_driver_find_label(root, "late"));
  g_autofree char *svg = export_as("range.svg");
  em_assert_contains(svg, "<title>early (10, 100.00%)");
  g_assert_null(strstr(svg, "\"late\""));

  em_driver_click_label(root, "Overview", 1);
  em_driver_find(window, EM_TYPE_TABLE_VIEW);
  g_autofree char *csv = export_as("range.csv");
  g_assert_cmpstr(
      csv, ==,
      "symbol,total_pct,total,self,samples,library\nearly,100,10,10,10,libwork.so\nmain,100,10,0,10,shop\n");

  em_xdotool("key Escape");
  em_wait_for(em_driver_find_label(root, "late"));
  em_xdotool("key alt+Left");
  em_wait_for(!em_driver_find_label(root, "late"));
  em_driver_close_window(window);
}

/* A portal grants the typed name alone, and would throw a file of another name away. */
static void test_export_without_extension(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = write_profile(), *plain = em_test_path("plain"),
                  *folder = g_build_filename(g_get_user_runtime_dir(), "doc/5eed", NULL),
                  *lent = g_build_filename(folder, "lent", NULL);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, path);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_xdotool("key ctrl+e");
  em_driver_choose_file(plain);
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "Exported “plain.svg”"));
  em_xdotool("key ctrl+e");
  em_driver_choose_file(lent);
  em_driver_wait_for_text(GTK_WIDGET(window), "lent” has to end in .svg");

  gtk_widget_activate_action(GTK_WIDGET(window), "win.save-file", "(x^ay)", (gint64)0, "/nonexistent/copy");
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "Cannot Save the File"));
  em_driver_close_window(window);
}

static void test_export_trace(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = em_test_write("calls.json",
                                        "[{\"ph\":\"X\",\"ts\":1,\"dur\":2,\"name\":\"early\"},"
                                        "{\"ph\":\"X\",\"ts\":7,\"dur\":2,\"name\":\"late\"}]",
                                        -1),
                  *output = em_test_path("part.json");
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, path);
  em_document_select_range(document_of(window), (EmRange){5000, 8000}, FALSE);
  gtk_widget_activate_action(GTK_WIDGET(window), "win.export-trace", NULL);
  em_driver_choose_file(output);
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "Exported “part.json”"));
  g_autoptr(EmRecording) part = em_test_open(output);
  em_assert_rows(part, "SELECT ts, dur, name FROM slice", "7000|2000|late\n");
  em_driver_close_window(window);
}

static void test_search_and_prune(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = write_profile();
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, path);
  GtkWidget *flame = em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_xdotool("key ctrl+f type EARL");
  em_wait_for(em_driver_find_label(root, "25.00% matched"));

  /* From the bottom: all, the process, the thread, main, and then late before early. */
  em_driver_point(flame, gtk_widget_get_width(flame) * 0.9,
                  gtk_widget_get_height(flame) - 8 - 4.5 * EM_FLAME_ROW);
  em_xdotool("click 1");
  em_wait_for(em_driver_find_label(root, "early"));
  em_driver_point(flame, gtk_widget_get_width(flame) * 0.1,
                  gtk_widget_get_height(flame) - 8 - 4.5 * EM_FLAME_ROW);
  em_xdotool("click 3"); /* Zoomed in, it is here too. */
  em_driver_click_label(root, "Prune Symbol", 1);
  em_wait_for(em_driver_find_label(root, "Pruned: early") && em_driver_find_label(root, "0.00% matched"));
  em_driver_click_label(root, "Pruned: early", 1);
  em_wait_for(em_driver_find_label(root, "25.00% matched"));

  em_driver_click_label(root, "Call Tree", 1);
  em_driver_click_label(em_driver_find(window, EM_TYPE_TABLE_VIEW), "late", 1);
  em_driver_click_label(root, "Prune", 1);
  em_driver_click_label(root, "Prune Library", 1);
  em_wait_for(em_driver_find_label(root, "Pruned: libwork.so") && !em_driver_find_label(root, "late"));
  em_driver_close_window(window);
}

static gint64 view_length(EmDocument *document) {
  return em_document_view(document).to - em_document_view(document).from;
}

static void test_timeline(void) {
  static const char trace[] = "<idle>-0 [000] 10.0: sched_switch: swapper:0 [120] R ==> brief:11 [120]\n"
                              "brief-11 [000] 11.0: sched_switch: brief:11 [120] S ==> lasting:12 [99]\n"
                              "lasting-12 [000] 14.0: sched_switch: lasting:12 [99] D ==> swapper:0 [120]\n";
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = em_test_write("trace.txt", trace, -1);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, path);
  GtkWidget *timeline = em_driver_find(window, EM_TYPE_TIMELINE);
  EmDocument *document = document_of(window);
  const double middle = (EM_TIMELINE_NAMES + gtk_widget_get_width(timeline)) / 2.0;
  em_driver_point(timeline, middle, EM_TIMELINE_RULER + 12);
  em_xdotool("click 1");
  em_wait_for(em_driver_find_label(root, "lasting 12") && em_driver_find_label(root, "3.00 s") &&
              em_driver_find_label(root, "Uninterruptible sleep"));

  em_xdotool("key w w w");
  em_wait_for(view_length(document) < 2100 * EM_MILLISECOND);
  const gint64 from = em_document_view(document).from;
  g_assert_cmpfloat_with_epsilon(from + view_length(document) / 2.0, 12e9, 2e7);
  em_xdotool("key d");
  em_wait_for(em_document_view(document).from > from);
  em_xdotool("key a a");
  em_wait_for(em_document_view(document).from < from);
  em_xdotool("keydown ctrl click --repeat 6 5 keyup ctrl");
  em_wait_for(view_length(document) == 4 * EM_SECOND);

  em_driver_drag(timeline, middle, gtk_widget_get_width(timeline) + 4, EM_TIMELINE_RULER + 12);
  em_driver_click_label(root, "CPU by Thread", 1);
  const EmTable *table = em_table_view_table(EM_TABLE_VIEW(em_driver_find(window, EM_TYPE_TABLE_VIEW)));
  g_assert_cmpuint(table->links->len, ==, 1);
  g_assert_cmpfloat_with_epsilon(em_table_cell(table, 0, table->spec->sort_column).number, 2e9, 2e7);
  em_driver_click_label(em_driver_find(window, EM_TYPE_TABLE_VIEW), "lasting", 2);
  em_wait_for(em_selection_has_kind(em_document_selection(document), EM_PICK_THREAD));
  g_autofree char *pdf = export_as("lanes.pdf");
  g_assert_true(g_str_has_prefix(pdf, "%PDF"));
  em_driver_close_window(window);
}

static void test_task_survives_restart(void) {
  if (!em_driver_is_possible())
    return;
  EmWindow *window = em_driver_open_window();
  em_driver_click_label(GTK_WIDGET(window), "Record a Program…", 1);
  em_driver_focus(EM_TYPE_TASK_DIALOG);
  em_xdotool("type 'sleep 1.5'");
  em_xdotool("key Return");
  em_driver_focus(EM_TYPE_WINDOW);
  em_wait_for(!em_driver_find_label(GTK_WIDGET(window), "Stop"));
  em_driver_click_label(GTK_WIDGET(window), "Overview", 1);
  em_wait_for(em_driver_find_label(em_driver_find(window, EM_TYPE_TABLE_VIEW), "sleep"));
  em_driver_close_window(window);

  window = em_driver_open_window();
  em_driver_click_label(GTK_WIDGET(window), "sleep", 1);
  em_driver_click_label(GTK_WIDGET(window), "Switches", 1);
  GtkWidget *chart = em_driver_find(window, EM_TYPE_LINE_CHART);
  em_driver_drag(chart, 300, 500, 200);
  em_wait_for(em_selection_has_range(em_document_selection(document_of(window))));
  g_assert_cmpint(view_length(document_of(window)), <, EM_SECOND / 2);
  g_autofree char *png = export_as("switches.png");
  g_assert_true(g_str_has_prefix(png, "\x89PNG"));
  em_driver_close_window(window);
}

static void test_chosen_process(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(GSubprocess) nap = g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, "sleep", "177", NULL);
  g_autofree char *entry = g_strconcat("sleep ", g_subprocess_get_identifier(nap), NULL);
  EmWindow *window = em_driver_open_window();
  em_xdotool("key ctrl+n");
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG));
  em_driver_click_label(dialog, "Whole system", 1);
  em_driver_click_label(dialog, "Running processes", 1);
  em_wait_for(em_find_mapped(dialog, GTK_TYPE_SEARCH_ENTRY));
  gtk_editable_set_text(GTK_EDITABLE(em_find_mapped(dialog, GTK_TYPE_SEARCH_ENTRY)), entry);
  em_xdotool("sleep 0.5");
  em_driver_click_label(dialog, entry, 1);
  em_driver_click_label(dialog, "Start", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  em_xdotool("sleep 1");
  em_driver_click_label(GTK_WIDGET(window), "Stop", 1);
  em_wait_for(!em_driver_find_label(GTK_WIDGET(window), "Stop"));
  em_driver_click_label(GTK_WIDGET(window), "Overview", 1);
  const EmTable *table = em_table_view_table(EM_TABLE_VIEW(em_driver_find(window, EM_TYPE_TABLE_VIEW)));
  em_assert_rows(table->recording, "SELECT DISTINCT cmdline FROM metric JOIN process USING (upid)",
                 "sleep 177\n");
  g_subprocess_force_exit(nap);
  em_driver_close_window(window);
}

static void test_bad_and_endless_files(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *empty = em_test_write("<b>&.data", "", 0), *pipe = em_test_path("pipe");
  g_autofree char *message = g_strdup_printf("Cannot open “%s”: it is empty.", empty);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, empty);
  em_wait_for(em_driver_find_label(root, message));

  g_assert_no_errno(mkfifo(pipe, 0600));
  em_window_open_file(window, pipe);
  em_driver_click_label(root, "Cancel", 1);
  em_wait_for(em_driver_find_label(root, "Why Is It Slow?") && !em_driver_find_label(root, "pipe"));
  em_driver_close_window(window);
}

static void test_drop(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = write_profile(), *uri = g_filename_to_uri(path, NULL, NULL),
                  *list = g_strconcat(uri, "\r\n", NULL);
  g_autoptr(GBytes) bytes = g_bytes_new(list, strlen(list));
  g_autoptr(GdkContentProvider) content = gdk_content_provider_new_for_bytes("text/uri-list", bytes);
  EmWindow *window = em_driver_open_window();
  GtkWidget *label = gtk_label_new("profile");
  GtkWindow *other =
      g_object_new(ADW_TYPE_WINDOW, "content", label, "default-width", 120, "default-height", 80, NULL);
  gtk_widget_add_controller(label, g_object_new(GTK_TYPE_DRAG_SOURCE, "content", content, NULL));
  gtk_window_present(other);
  em_driver_focus(ADW_TYPE_WINDOW);
  em_driver_point(label, 20, 20);
  em_xdotool("mousedown 1 sleep 0.3");
  em_driver_point(label, 60, 50);
  for (int step = 0; step < 4; step++)
    em_driver_point(GTK_WIDGET(window), 600 + 30 * step, 200);
  em_xdotool("sleep 0.3 mouseup 1");
  em_wait_for(em_driver_find_label(GTK_WIDGET(window), "late"));
  gtk_window_destroy(other);
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/window/open-select-export", test_open_select_export);
  g_test_add_func("/window/export-without-extension", test_export_without_extension);
  g_test_add_func("/window/export-trace", test_export_trace);
  g_test_add_func("/window/search-and-prune", test_search_and_prune);
  g_test_add_func("/window/timeline", test_timeline);
  g_test_add_func("/window/task-survives-restart", test_task_survives_restart);
  g_test_add_func("/window/bad-and-endless-files", test_bad_and_endless_files);
  g_test_add_func("/window/chosen-process", test_chosen_process);
  g_test_add_func("/window/drop", test_drop);
  return g_test_run();
}
