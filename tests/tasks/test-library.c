/* The task library, through its functions and through `emberline task`. Each test leaves it empty. */
#include "tasks.h"

#include "base/error.h"
#include "base/units.h"
#include "store/database.h"
#include "tasks/templates.h"

#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static gboolean newest_has_rows(void) {
  g_autoptr(EmTask) task = newest();
  return task && has_rows(run_of(task, 0)->path);
}

static void assert_private(const char *name) {
  g_autofree char *path = g_build_filename(g_get_user_data_dir(), "emberline", name, NULL);
  struct stat status;
  g_assert_no_errno(stat(path, &status));
  g_assert_cmpint(status.st_mode & 0077, ==, 0);
}

static void test_run_and_restart(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_COMMAND;
  settings->command = g_strdupv((char **)(const char *[]){"true", "two words", "\xff'\n", "", NULL});
  settings->max_size = 1 << 30;
  settings->collect = EM_COLLECT_CPU | EM_COLLECT_IO;
  g_autoptr(EmTask) task = em_library_add(settings, NULL);
  g_autoptr(EmTask) before = newest();
  g_assert_cmpint(before->state, ==, EM_TASK_RUNNING);
  g_assert_false(em_library_delete(task->id, NULL));
  g_assert_true(em_library_run(task, NULL, NULL));
  g_assert_cmpint(task->state, ==, EM_TASK_FINISHED);
  g_autofree char *database = g_build_filename(g_get_user_data_dir(), "emberline", "library.db", NULL);
  struct stat status;
  g_assert_no_errno(stat(database, &status));
  g_assert_cmpint(status.st_mode & 0777, ==, 0600);

  g_autoptr(EmTask) after = newest();
  g_assert_cmpstrv(after->settings->command, settings->command);
  g_assert_cmpint(after->settings->max_size, ==, settings->max_size);
  g_auto(EmTestRun) run = em_test_run("task", "show", "true", "--json");
  em_assert_contains(run.out, "\"state\": \"finished\"");
  em_assert_contains(run.out, "\"collect\": \"cpu,io\"");
  em_assert_contains(run.out, "\"end_reason\": \"exited\", \"exit_status\": 0");
  em_assert_contains(run.out, run_of(task, 0)->path);
  assert_private(".");
  assert_private("library.db");
  assert_private("recordings");
  empty_library();
}

static void test_command_line(void) {
  g_auto(EmTestRun) none = em_test_run("task", "list", "--json");
  g_assert_cmpstr(none.out, ==, "[]\n");
  g_auto(EmTestRun) good = em_test_run("record", "--name", "tw\033in", "true");
  g_assert_cmpint(good.status, ==, 0);
  g_auto(EmTestRun) bad = em_test_run("record", "--name", "tw\033in", "no-such-program");
  g_assert_cmpint(bad.status, ==, 1);
  g_auto(EmTestRun) list = em_test_run("task", "list");
  g_assert_true(g_regex_match_simple("failed .* no-such-program\n.* finished .* true\n$", list.out, 0, 0));
  g_assert_null(strchr(list.out, '\033'));

  g_auto(EmTestRun) ambiguous = em_test_run("task", "delete", "tw\033in");
  em_assert_contains(ambiguous.err, "Several tasks");
  g_autoptr(EmTask) failed = newest();
  const EmLabel id = em_label("%" G_GINT64_FORMAT, failed->id);
  g_auto(EmTestRun) shown = em_test_run("task", "show", id.text);
  g_assert_cmpint(shown.status, ==, 0);
  em_assert_contains(shown.out, "Cannot run “no-such-program”");
  g_auto(EmTestRun) deleted = em_test_run("task", "delete", id.text);
  g_assert_cmpint(deleted.status, ==, 0);
  g_auto(EmTestRun) missing = em_test_run("task", "show", id.text);
  g_assert_cmpint(missing.status, ==, 1);
  g_auto(EmTestRun) unique = em_test_run("task", "show", "tw\033in");
  em_assert_contains(unique.out, ".emberline\n");
  empty_library();
}

static void test_again_elsewhere(void) {
  g_autofree char *program = em_test_build_path("emberline"), *folder = em_test_path("first/inner");
  g_autofree char *first = g_path_get_dirname(folder);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  must_run("env", "-C", first, program, "record", "--name=plain", "pwd");
  must_run("env", "-C", first, program, "record", "--name=relative", "--folder=inner", "pwd");
  g_auto(EmTestRun) plain = em_test_run("task", "rerun", "plain");
  em_assert_contains(plain.out, "/first\n");
  g_auto(EmTestRun) relative = em_test_run("task", "rerun", "relative");
  em_assert_contains(relative.out, "/first/inner\n");
  empty_library();
}

static void test_killed_recorder(void) {
  g_autoptr(GSubprocess) recorder = start("emberline", "record", "--interval=0.1", "sleep", "100");
  wait_for(newest_has_rows());
  g_autoptr(EmTask) running = newest();
  g_assert_cmpint(running->state, ==, EM_TASK_RUNNING);
  end_with(recorder, SIGKILL);

  g_autoptr(EmTask) task = newest();
  g_assert_cmpint(task->state, ==, EM_TASK_INTERRUPTED);
  g_autofree char *journal = g_strconcat(run_of(task, 0)->path, "-wal", NULL);
  g_assert_false(g_file_test(journal, G_FILE_TEST_EXISTS));
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  assert_property(recording, EM_KEY_END_REASON, EM_END_INTERRUPTED);
  wait_for(is_gone((int)em_test_sql_number(recording, "SELECT pid FROM process JOIN metric USING (upid)")));
  empty_library();
}

static void test_never_run(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  em_task_free(em_library_add(settings, NULL));
  g_autoptr(EmTask) task = newest();
  g_assert_cmpint(task->state, ==, EM_TASK_INTERRUPTED);
  g_assert_cmpstr(task->name, ==, "Whole system");
  empty_library();
}

static void test_side_by_side(void) {
  GSubprocess *recorders[6];
  for (guint i = 0; i < G_N_ELEMENTS(recorders); i++)
    recorders[i] = start("emberline", "record", "sleep", "0.2");
  for (guint i = 0; i < G_N_ELEMENTS(recorders); i++) {
    g_assert_true(g_subprocess_wait_check(recorders[i], NULL, NULL));
    g_object_unref(recorders[i]);
  }
  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  g_assert_cmpuint(tasks->len, ==, G_N_ELEMENTS(recorders));
  for (guint i = 0; i < tasks->len; i++)
    g_assert_true(has_rows(run_of(tasks->pdata[i], 0)->path));
  empty_library();
}

static void delete_days_ago(const EmTask *task, int days) {
  g_autofree char *path = em_library_path();
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_library_delete(task->id, NULL));
  g_assert_true(
      em_database_run(db, em_label("UPDATE task SET deleted = deleted - %d * 86400", days).text, NULL));
  g_assert_null(newest());
}

static void test_undo(void) {
  g_autoptr(EmTask) task = add_task(words("true"), NULL);
  g_assert_true(em_library_run(task, NULL, NULL));
  g_assert_true(em_library_purge(task->id, NULL));
  delete_days_ago(task, EM_LIBRARY_KEEP_DAYS - 1);
  g_assert_false(em_library_rename(task->id, "gone", NULL));
  g_assert_true(em_library_restore(task->id, NULL));
  g_assert_false(em_library_rename(task->id, " ", NULL));
  g_assert_true(has_rows(run_of(task, 0)->path));
  delete_days_ago(task, EM_LIBRARY_KEEP_DAYS + 1);
  g_assert_false(em_run_has_recording(run_of(task, 0)));
  g_assert_false(em_library_restore(task->id, NULL));
}

static void test_listing_changes_nothing(void) {
  g_autoptr(EmTask) task = add_task(words("true"), NULL);
  g_autofree char *path = em_library_path();
  struct stat status;
  g_assert_no_errno(utimes(path, (struct timeval[]){{1}, {1}}));
  em_task_free(newest());
  g_ptr_array_unref(em_templates_list(NULL));
  g_assert_no_errno(stat(path, &status));
  g_assert_cmpint(status.st_mtime, ==, 1);
  g_assert_true(em_library_run(task, NULL, NULL));
  g_assert_no_errno(stat(path, &status));
  g_assert_cmpint(status.st_mtime, >, 1);
  empty_library();
}

static void test_newer_library(void) {
  empty_library();
  g_autofree char *path = g_build_filename(g_get_user_data_dir(), "emberline", "library.db", NULL);
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_database_run(db, "PRAGMA user_version = 1000", NULL));
  g_autoptr(GError) error = NULL;
  g_assert_null(em_library_list(&error));
  em_assert_contains(error->message, "newer version");
  g_assert_no_errno(unlink(path));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/library/run-and-restart", test_run_and_restart);
  g_test_add_func("/library/command-line", test_command_line);
  g_test_add_func("/library/again-elsewhere", test_again_elsewhere);
  g_test_add_func("/library/killed-recorder", test_killed_recorder);
  g_test_add_func("/library/never-run", test_never_run);
  g_test_add_func("/library/side-by-side", test_side_by_side);
  g_test_add_func("/library/undo", test_undo);
  g_test_add_func("/library/listing-changes-nothing", test_listing_changes_nothing);
  g_test_add_func("/library/newer", test_newer_library);
  return g_test_run();
}
