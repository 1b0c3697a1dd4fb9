/* A library of each released version, made by `record --name "A nap" --interval 0.2 --collect cpu,memory --
 * sleep 0.5`, opens whole. */
#include "tasks.h"

#include "base/units.h"

static void test_version_1(void) {
  g_autofree char *fixture = em_test_fixture("library-1"),
                  *folder = g_build_filename(g_get_user_data_dir(), "emberline", NULL);
  g_assert_no_errno(g_mkdir_with_parents(g_get_user_data_dir(), 0700));
  g_auto(EmTestRun) copy = em_test_spawn(NULL, (const char *const[]){"cp", "-rT", fixture, folder, NULL});
  g_assert_cmpint(copy.status, ==, 0);

  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  g_assert_cmpuint(tasks->len, ==, 1);
  const EmTask *task = g_ptr_array_index(tasks, 0);
  g_assert_cmpstr(task->name, ==, "A nap");
  g_assert_cmpint(task->state, ==, EM_TASK_FINISHED);
  g_assert_cmpint(task->settings->target, ==, EM_TARGET_COMMAND);
  g_assert_cmpstrv(task->settings->command, ((const char *const[]){"sleep", "0.5", NULL}));
  g_assert_cmpint(task->settings->interval, ==, 200 * EM_MILLISECOND);
  g_assert_cmpint(task->settings->collect, ==, EM_COLLECT_CPU | EM_COLLECT_MEMORY);
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  em_assert_rows(
      recording,
      "SELECT cmdline, count(*) FROM metric JOIN process USING (upid) WHERE metric.name = 'cpu_pct' AND utid IS NULL",
      "sleep 0.5|3\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/old-library/version-1", test_version_1);
  return g_test_run();
}
