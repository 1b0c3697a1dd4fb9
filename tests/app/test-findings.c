/* Findings in the real window: cards, markers, Show Me, and recording the proof. */
#include "app/findings/view.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"
#include "widgets/timeline.h"

static GtkWidget *find_marked(GtkWidget *root) {
  if (gtk_widget_get_mapped(root) && gtk_widget_has_css_class(root, "marked"))
    return root;
  GtkWidget *found = NULL;
  for (GtkWidget *child = gtk_widget_get_first_child(root); child && !found;
       child = gtk_widget_get_next_sibling(child))
    found = find_marked(child);
  return found;
}

static EmDocument *document_of(EmWindow *window) {
  return em_document_view_document(em_window_view(window));
}

static const char *page_of(EmWindow *window) {
  return gtk_stack_get_visible_child_name(em_document_view_pages(em_window_view(window)));
}

/* "oven" is hot in its second second; "mixer" never is. */
static char *write_samples(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 200; i++)
    g_string_append_printf(
        text, "%s %d.%02d0000: 1000000 cpu-clock:\n\t10 %s (/opt/oven)\n\t20 main (/opt/oven)\n\n",
        i < 100 ? "mixer 20/20" : "oven 10/10", 5 + i / 100, i % 100,
        i < 100 ? em_label("stir%d", i % 5).text : "<b>knead");
  return em_test_write("samples.txt", text->str, -1);
}

static void test_show_me(void) {
  if (!em_driver_is_possible())
    return;
  static const char title[] = "The function <b>knead alone takes 100% of oven 10.";
  g_autofree char *path = write_samples();
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, path);
  em_driver_click_label(root, "Overview", 1);
  em_wait_for(em_driver_find_label(root, title) && find_marked(root));
  em_assert_contains(gtk_widget_get_tooltip_text(find_marked(root)), "Make it cheaper");
  g_assert_cmpstr(gtk_label_get_text(GTK_LABEL(find_marked(root))), ==, "100 ms");
  g_assert_null(em_driver_find_label(root, "Record Proof"));

  em_document_select_range(document_of(window), (EmRange){5 * EM_SECOND, 6 * EM_SECOND}, FALSE);
  em_wait_for(em_driver_find_label(root, "Nothing stands out.") && !em_driver_find_label(root, title) &&
              !find_marked(root));
  em_document_go(document_of(window), -1);
  em_driver_click_label(root, "Show Me", 1);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  g_assert_cmpstr(page_of(window), ==, "profile");
  g_assert_cmpint(em_document_selection(document_of(window))->range.from, ==, 6 * EM_SECOND);
  em_wait_for(em_driver_find_label(root, "oven 10"));
  em_driver_close_window(window);
}

/* The calls that fail take the least time, so they are not among the top rows. */
static void test_show_row(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(GString) text =
      g_string_new("% time     seconds  usecs/call     calls    errors syscall\n"
                   "------ ----------- ----------- --------- --------- ----------------\n");
  for (int i = 0; i < 20; i++)
    g_string_append_printf(text, "  5.00    1.000000     1000000         1           slow%d\n", i);
  g_string_append(text, "  0.00    0.000900           1       900       800 openat\n");
  g_autofree char *path = em_test_write("calls.txt", text->str, -1);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, path);
  em_wait_for(em_driver_find_label(root, "89% of the openat calls of the traced program fail.") &&
              em_driver_find_label(root, "slow0"));
  em_driver_click_label(root, "Show All 21", 1);
  em_wait_for(!find_marked(root));
  em_driver_click_label(root, "Show Me", 1);
  em_wait_for(find_marked(root));
  g_assert_cmpstr(gtk_label_get_text(GTK_LABEL(find_marked(root))), ==, "800");
  em_driver_close_window(window);
}

/* Each second "oven" is woken, and "hog" keeps its CPU for 100 ms; but in the third for 300 ms. */
static void test_show_wait(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(GString) text = g_string_new(NULL);
  for (int second = 1; second <= 4; second++)
    g_string_append_printf(
        text,
        "oven-10 [000] d..2. %1$d.000000: sched_switch: prev_comm=oven prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=hog next_pid=20 next_prio=120\n"
        "hog-20 [000] d..2. %1$d.500000: sched_wakeup: comm=oven pid=10 prio=120 target_cpu=000\n"
        "hog-20 [000] d..2. %1$d.%2$d00000: sched_switch: prev_comm=hog prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=oven next_pid=10 next_prio=120\n",
        second, second == 3 ? 8 : 6);
  g_autofree char *path = em_test_write("trace.txt", text->str, -1);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_window_open_file(window, path);
  em_driver_click_label(root, "Overview", 1);
  em_wait_for(
      em_driver_find_label(root, "The thread oven 10 waits up to 300 ms for a CPU after it is woken."));
  em_driver_click_label(root, "Show Me", 1);
  const EmItem *item = em_timeline_item(EM_TIMELINE(em_driver_find(window, EM_TYPE_TIMELINE)));
  g_assert_cmpint(item->ts, ==, 3500 * EM_MILLISECOND);
  g_assert_cmpint(item->dur, ==, 300 * EM_MILLISECOND);
  em_driver_close_window(window);
}

static void test_record_proof(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *program = em_test_build_path("tests/analysis/findings/faults");
  g_auto(EmTestRun) run =
      em_test_run("record", "--interval=0.25", "--", "sh", "-c", "exec \"$0\" crowd 1 >/dev/null", program);
  g_assert_cmpint(run.status, ==, 0);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  EmTaskList *tasks = em_window_tasks(window);
  em_wait_for(em_task_list_at(tasks, 0));
  em_window_choose(window, G_OBJECT(em_task_list_at(tasks, 0)));
  em_wait_for(em_driver_find_label(root, "Record Proof"));

  em_driver_click_label(root, "Task Info", 1);
  em_wait_for(g_str_equal(page_of(window), "info") && find_marked(root));
  g_assert_cmpstr(gtk_label_get_text(GTK_LABEL(find_marked(root))), ==, "cpu,memory,io,switches");
  em_assert_contains(gtk_widget_get_tooltip_text(find_marked(root)), "“sched”");

  em_driver_click_label(root, "Overview", 1);
  em_driver_click_label(root, "Record Proof", 1);
  em_wait_for(em_task_list_at(tasks, 1) && em_task_list_at(tasks, 0)->task->state == EM_TASK_FINISHED);
  g_assert_cmphex(em_task_list_at(tasks, 0)->task->settings->collect, ==,
                  EM_COLLECT_DEFAULT | EM_COLLECT_SCHED);
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/findings-window/show-me", test_show_me);
  g_test_add_func("/findings-window/show-row", test_show_row);
  g_test_add_func("/findings-window/show-wait", test_show_wait);
  g_test_add_func("/findings-window/record-proof", test_record_proof);
  return g_test_run();
}
