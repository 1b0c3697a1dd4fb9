/* Tasks on several nodes, and running a task again. */
#include "tasks.h"

#include "analysis/totals.h"
#include "base/units.h"

#include <math.h>
#include <unistd.h>

static gpointer run_task(gpointer task) {
  GError *error = NULL;
  em_library_run(task, NULL, &error);
  return error;
}

static EmTaskState stored_state(guint index) {
  g_autoptr(EmTask) task = newest();
  return run_of(task, index)->state;
}

static EmRecordStage stage_of(const EmTask *task, guint index) {
  return g_atomic_int_get(&run_of(task, index)->progress.stage);
}

static void test_side_by_side(void) {
  add_node("one", "env");
  add_node("broken", "false");
  add_node("two", "env");
  g_autoptr(EmTask) task = add_task(words("sleep", "100"), words("one", "broken", "two", "removed", "local"));
  GThread *thread = g_thread_new("task", run_task, task);
  wait_for(has_rows(run_of(task, 0)->path) && has_rows(run_of(task, 2)->path) &&
           has_rows(run_of(task, 4)->path));
  wait_for(stored_state(1) == EM_TASK_FAILED && stored_state(3) == EM_TASK_FAILED);
  em_progress_cancel(&run_of(task, 0)->progress);
  wait_for(stage_of(task, 0) == EM_STAGE_ENDED);
  g_autoptr(EmTask) midway = newest();
  g_assert_cmpint(midway->state, ==, EM_TASK_RUNNING);
  g_assert_cmpint(run_of(midway, 0)->state, ==, EM_TASK_FINISHED);
  g_assert_cmpint(run_of(midway, 2)->state, ==, EM_TASK_RUNNING);
  g_assert_cmpint(stage_of(task, 2), ==, EM_STAGE_RECORDING);
  g_assert_cmpfloat(em_progress_get(&run_of(task, 2)->progress), <, 1);
  g_assert_false(em_library_export(task->id, "/dev/null", NULL));

  em_task_stop(task);
  g_autoptr(GError) error = g_thread_join(thread);
  g_assert_cmpstr(error->message, ==, "The task failed on 2 of 5 nodes.");
  g_autoptr(EmTask) after = newest();
  g_assert_cmpint(after->state, ==, EM_TASK_FAILED);
  g_assert_cmpint(run_of(after, 4)->state, ==, EM_TASK_FINISHED);
  em_assert_contains(run_of(after, 3)->failure, "“removed”");
  g_assert_false(em_run_has_recording(run_of(after, 1)));
  g_autoptr(EmRecording) recording = em_test_open(run_of(after, 2)->path);
  assert_property(recording, EM_KEY_NODE, "two");
  assert_property(recording, EM_KEY_NODE_ROUTE, "env");
  assert_property(recording, EM_KEY_END_REASON, "stopped");
  empty_library();
}

static void test_stop_while_connecting(void) {
  g_autofree char *note = em_test_path("started");
  g_autofree char *prefix = g_strdup_printf("sh -c 'touch \"$0\"; exec sleep 100' '%s'", note);
  add_node("silent", prefix);
  g_autoptr(EmTask) task = add_task(words("true"), words("silent"));
  GThread *thread = g_thread_new("task", run_task, task);
  wait_for(g_file_test(note, G_FILE_TEST_EXISTS));
  g_assert_cmpint(stage_of(task, 0), ==, EM_STAGE_CONNECTING);
  g_assert_cmpfloat(em_progress_get(&run_of(task, 0)->progress), <, 0);
  em_task_stop(task);
  g_autoptr(GError) error = g_thread_join(thread);
  em_assert_contains(error->message, "stopped before the node was reached");
  g_assert_cmpint(stored_state(0), ==, EM_TASK_INTERRUPTED);
  g_assert_false(em_run_has_recording(run_of(task, 0)));
  empty_library();
}

static void test_lost_node(void) {
  /* On that node alone, the command kills its own agent once it is told to. */
  static const char script[] = "until [ -e \"$0\" ]; do sleep 0.1; done; [ -z \"$DOOMED\" ] || kill -9 $PPID";
  g_autofree char *signal = em_test_path("now");
  add_node("doomed", "env DOOMED=1");
  g_autoptr(EmTask) task = add_task(words("sh", "-c", script, signal), words("doomed", "local"));
  GThread *thread = g_thread_new("task", run_task, task);
  wait_for(has_rows(run_of(task, 0)->path));
  g_free(em_test_write("now", "", 0));
  g_autoptr(GError) error = g_thread_join(thread);
  g_assert_nonnull(error);
  g_assert_cmpint(stored_state(0), ==, EM_TASK_FAILED);
  g_assert_cmpint(stored_state(1), ==, EM_TASK_FINISHED);
  g_assert_true(has_rows(run_of(task, 0)->path));
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  assert_property(recording, EM_KEY_END_REASON, "lost");
  g_assert_true(g_str_has_prefix(run_of(task, 0)->failure,
                                 em_catalog_get(em_recording_catalog(recording), EM_KEY_FAILURE)));
  empty_library();
}

static void test_again(void) {
  add_node("leaving", "env");
  g_autoptr(EmTask) first = add_task(words("true"), words("leaving", "local"));
  g_assert_true(em_library_run(first, NULL, NULL));
  g_assert_true(em_library_rename(first->id, " Renamed ", NULL) && em_nodes_remove("leaving", NULL));
  g_autoptr(EmTask) stored = newest();
  g_autoptr(EmTask) second = add_again(stored);
  g_assert_false(em_library_run(second, NULL, NULL));
  g_assert_cmpstr(second->name, ==, "Renamed");
  em_assert_contains(run_of(second, 0)->failure, "“leaving”");
  g_assert_cmpint(run_of(second, 1)->state, ==, EM_TASK_FINISHED);
  g_assert_cmpstr(run_of(second, 1)->path, !=, run_of(first, 1)->path);
  empty_library();
}

static gboolean is_named(const char *pid, const char *name) {
  g_autofree char *path = g_strdup_printf("/proc/%s/comm", pid), *text = NULL;
  return g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(g_strchomp(text), name);
}

/* To a recorder, a process that runs another program is like a pid that was given to one. */
static void test_earlier_pids(void) {
  g_autofree char *signal = em_test_path("now");
  g_autoptr(GSubprocess) child =
      start("/bin/sh", "-c", "until [ -e \"$0\" ]; do sleep 0.1; done; exec sleep 100", signal);
  const char *pid = g_subprocess_get_identifier(child);
  g_auto(EmTestRun) first = em_test_run("record", "--name=pids", "--duration=0.2", "--pid", pid);
  g_assert_cmpint(first.status, ==, 0);
  g_assert_null(strstr(first.err, "earlier task"));
  g_auto(EmTestRun) same = em_test_run("task", "rerun", "pids");
  g_assert_cmpint(same.status, ==, 0);
  em_assert_contains(same.err, "earlier task");
  g_free(em_test_write("now", "", 0));
  wait_for(is_named(pid, "sleep"));
  for (int i = 0; i < 2; i++) {
    g_autoptr(EmTask) last = newest();
    g_autoptr(EmTask) other = add_again(last);
    g_assert_false(em_library_run(other, NULL, NULL));
    em_assert_contains(run_of(other, 0)->failure, "was “sh” and is now “sleep”");
  }
  end_with(child, SIGTERM);
  empty_library();
}

static void test_pids_of_each_node(void) {
  add_node("a:b", "env");
  g_autofree char *folder = em_test_path("out");
  g_autofree char *path = g_build_filename(folder, "a_b.emberline", NULL);
  const EmLabel here = em_label("--pid=local:%d", getppid()), there = em_label("--pid=a:b:%d", getpid());
  g_auto(EmTestRun) run = em_test_run("record", "-o", folder, "--duration=0.2", here.text, there.text);
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT DISTINCT pid FROM metric JOIN process USING (upid)",
                 em_label("%d\n", getpid()).text);
}

static void test_events_before_the_first_reading(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autoptr(GSubprocess) recorder = start("emberline", "record", "-o", path, "--interval=1h",
                                          "--collect=syscalls", "--max-size=0.001", "sleep", "1000");
  /* The size is looked at only when rows are committed. */
  g_assert_true(g_subprocess_wait_check(recorder, NULL, NULL));
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "size");
}

static void assert_total(EmRecording *recording, const char *metric, double total, gint64 duration) {
  g_autofree char *query =
      g_strdup_printf("SELECT total(value * dur) FROM metric WHERE name = '%s' AND utid IS NULL", metric);
  const double expected = em_test_sql_number(recording, query) / (double)duration;
  g_assert_cmpfloat(expected, >, 0);
  g_assert_cmpfloat_with_epsilon(total, expected, expected * 1e-6);
}

static void test_totals(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) run =
      em_test_run("record", "-o", path, "--interval=0.1", "--duration=1", "--collect=cpu,memory", "sh", "-c",
                  "sleep 100 & exec md5sum /dev/zero");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autoptr(EmTotals) totals = em_totals_new(recording);
  assert_total(recording, "cpu_pct", totals->cpu_pct, totals->duration);
  assert_total(recording, "rss_kb", totals->rss_kb, totals->duration);
  g_assert_true(isnan(totals->write_kb_s) && isnan(totals->cswch_s));
  g_assert_true(g_str_has_prefix(totals->busiest, "md5sum "));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/runs/side-by-side", test_side_by_side);
  g_test_add_func("/runs/stop-while-connecting", test_stop_while_connecting);
  g_test_add_func("/runs/lost-node", test_lost_node);
  g_test_add_func("/runs/again", test_again);
  g_test_add_func("/runs/earlier-pids", test_earlier_pids);
  g_test_add_func("/runs/pids-of-each-node", test_pids_of_each_node);
  g_test_add_func("/runs/events-before-the-first-reading", test_events_before_the_first_reading);
  g_test_add_func("/runs/totals", test_totals);
  return g_test_run();
}
