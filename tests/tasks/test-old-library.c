/* A library and an exported task of each released version open whole. All hold `record --name "A nap"
 * --interval 0.2 --collect cpu,memory -- sleep 0.5`; from version 2 on with `--node local --node broken`, the
 * second of which fails, and beside a template "Naps" with those settings. */
#include "tasks.h"

#include "base/units.h"
#include "tasks/templates.h"

static void use_library(const char *name) {
  g_autofree char *fixture = em_test_source_path(name),
                  *folder = g_build_filename(g_get_user_data_dir(), "emberline", NULL);
  g_assert_no_errno(g_mkdir_with_parents(g_get_user_data_dir(), 0700));
  must_run("rm", "-rf", folder);
  must_run("cp", "-rT", "--no-preserve=mode", fixture, folder);
}

static void assert_nap(const EmTask *task, guint runs) {
  g_assert_cmpstr(task->name, ==, "A nap");
  g_assert_cmpint(task->state, ==, runs == 1 ? EM_TASK_FINISHED : EM_TASK_FAILED);
  g_assert_cmpint(task->settings->target, ==, EM_TARGET_COMMAND);
  g_assert_cmpstrv(task->settings->command, ((const char *const[]){"sleep", "0.5", NULL}));
  g_assert_cmpint(task->settings->interval, ==, 200 * EM_MILLISECOND);
  g_assert_cmpint(task->settings->collect, ==, EM_COLLECT_CPU | EM_COLLECT_MEMORY);
  g_assert_cmpuint(task->runs->len, ==, runs);
  g_assert_cmpstr(run_of(task, 0)->node, ==, EM_LOCAL_NODE);
  g_assert_cmpstr(run_of(task, runs - 1)->node, ==, runs == 1 ? EM_LOCAL_NODE : "broken");
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  em_assert_rows(
      recording,
      "SELECT cmdline, count(*) FROM metric JOIN process USING (upid) WHERE metric.name = 'cpu_pct' AND utid IS NULL",
      "sleep 0.5|3\n");
}

static void test_version_1(void) {
  use_library("tests/fixtures/library-1");
  g_autoptr(EmTask) task = newest();
  assert_nap(task, 1);
  g_assert_false(task->is_imported);

  g_autoptr(EmTask) again = add_again(task);
  g_assert_cmpint(again->id, ==, 2);
  g_assert_true(em_library_run(again, NULL, NULL) && em_templates_save("Naps", task->settings, NULL));
  g_assert_true(em_library_delete(task->id, NULL) && em_library_restore(task->id, NULL));
  g_autoptr(EmTask) restored = em_library_find(task->id, NULL);
  assert_nap(restored, 1);
}

static void test_version_2(void) {
  use_library("tests/tasks/fixtures/library-2");
  g_autoptr(EmTask) task = newest();
  assert_nap(task, 2);
  g_autoptr(EmTemplate) template = em_templates_find("Naps", NULL);
  g_assert_cmpstrv(template->settings->command, task->settings->command);
}

static void test_archive_1(void) {
  g_autofree char *path = em_test_source_path("tests/tasks/fixtures/archive-1.emberline-task");
  g_autoptr(EmTask) task = em_library_import(path, NULL);
  assert_nap(task, 2);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/old-library/version-1", test_version_1);
  g_test_add_func("/old-library/version-2", test_version_2);
  g_test_add_func("/old-library/archive-1", test_archive_1);
  return g_test_run();
}
