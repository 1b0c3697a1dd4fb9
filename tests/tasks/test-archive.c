/* Exporting a task, and importing files that are whole, damaged or made to mislead. */
#include "tasks.h"

#include "store/database.h"

#define ROWS "SELECT ts, upid, utid, name, value FROM metric"

/* Exports a task with a finished and a failed run, and leaves the library empty. `rows` may be NULL. */
static char *export_task(char **rows) {
  char *path = em_test_path("task");
  g_autoptr(EmTask) task = add_task(words("sh", "-c", "sleep 0.2", "\xff'\n"), words("local", "absent"));
  g_assert_false(em_library_run(task, NULL, NULL));
  g_assert_true(em_library_rename(task->id, "名字 'q'", NULL) && em_library_export(task->id, path, NULL));
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  if (rows)
    *rows = em_test_sql(recording, ROWS);
  empty_library();
  return path;
}

static void assert_nothing_is_left(void) {
  g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "emberline", "recordings", NULL);
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  g_assert_cmpstr(g_dir_read_name(files), ==, NULL);
  g_assert_null(newest());
}

static void assert_refused(const char *path, const char *message) {
  g_autoptr(GError) error = NULL;
  g_assert_null(em_library_import(path, &error));
  em_assert_contains(error->message, message);
  assert_nothing_is_left();
}

static void test_round_trip(void) {
  g_autofree char *rows = NULL;
  g_autofree char *path = export_task(&rows);
  assert_nothing_is_left();
  g_assert_true(em_is_task_archive(path));
  g_autofree char *left =
      g_build_filename(g_get_user_data_dir(), "emberline/recordings/transfer.part-killed", NULL);
  must_run("touch", "-d", "2 days ago", left);
  g_autoptr(EmTask) task = em_library_import(path, NULL);
  g_assert_true(task->is_imported);
  g_assert_cmpstr(task->name, ==, "名字 'q'");
  g_assert_cmpstr(task->settings->command[3], ==, "\xff'\n");
  g_assert_cmpint(run_of(task, 0)->state, ==, EM_TASK_FINISHED);
  g_assert_cmpint(run_of(task, 1)->state, ==, EM_TASK_FAILED);
  em_assert_contains(run_of(task, 1)->failure, "absent");
  g_autoptr(EmRecording) recording = em_test_open(run_of(task, 0)->path);
  g_assert_cmpstr(rows, !=, "");
  em_assert_rows(recording, ROWS, rows);
  g_assert_false(em_is_task_archive(run_of(task, 0)->path));
  empty_library();
  assert_nothing_is_left();
}

static void test_misleading(void) {
  static const char pack[] = "tar cf ../changed \"$@\" emberline-task 1.emberline";
  static const struct {
    const char *change, *message;
  } cases[] = {
      {"true", NULL},
      {"set -- -P --transform=s,^1,../1,", "damaged"},
      {"rm 1.emberline; ln -s ../task 1.emberline", "damaged"},
      {"truncate -s 100G 1.emberline; set -- --sparse", "damaged"},
      {"truncate -s 6000 1.emberline", "damaged"},
      {"echo text >1.emberline", "damaged"},
      {"printf '\\177' | dd of=1.emberline bs=1 seek=63 conv=notrunc", "newer Emberline"},
      {"tar cf ../changed emberline-task; exit", "damaged"},
      {"tar cf ../changed emberline-task 1.emberline ../task; exit", "damaged"},
      {"tar czf ../changed emberline-task 1.emberline; exit", "not a file that"},
      {"sed -i 's/<uint32 1>/<uint32 2>/' emberline-task", "newer version"},
      {"sed -i \"s/'target': <uint32 3>/'target': <uint32 9>/\" emberline-task", "damaged"},
      {"sed -i \"s/b'absent'/b'absent', b'third'/\" emberline-task", "damaged"},
      {"head -c 9000000 /dev/zero | tr '\\0' ' ' >>emberline-task", "damaged"},
  };
  g_free(export_task(NULL));
  g_autofree char *changed = em_test_path("changed"), *folder = em_test_path("members");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *script = g_strdup_printf(
        "set -e; rm -rf \"$0\"; mkdir \"$0\"; cd \"$0\"; tar xf ../task; %s; %s", cases[i].change, pack);
    g_test_message("%s", cases[i].change);
    must_run("sh", "-c", script, folder);
    if (cases[i].message) {
      assert_refused(changed, cases[i].message);
    } else {
      g_autoptr(EmTask) task = em_library_import(changed, NULL);
      g_assert_nonnull(task);
      empty_library();
    }
  }
  assert_refused(folder, "not a file that");
  assert_refused("/no/such/file", "No such file");
}

static void test_damaged_rows(void) {
  g_autofree char *path = export_task(NULL), *folder = g_path_get_dirname(path),
                  *member = em_test_path("1.emberline");
  must_run("tar", "-C", folder, "-xf", path);
  sqlite3 *db = em_database_open(member, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_database_run(db, "UPDATE block SET data = x'00'", NULL));
  g_assert_cmpint(sqlite3_changes(db), >, 0);
  sqlite3_close(db);
  must_run("tar", "-C", folder, "-cf", path, "emberline-task", "1.emberline");
  assert_refused(path, "damaged");
}

static void test_mutations(void) {
  g_autofree char *path = export_task(NULL);
  gsize size;
  g_autofree char *whole = em_test_read(path, &size);
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (int i = 0; i < 60; i++) {
    g_autofree char *bytes = g_memdup2(whole, size);
    const gboolean is_cut = i % 3 == 0;
    bytes[g_rand_int_range(random, 0, i % 3 == 1 ? 1500 : (int)size)] = (char)g_rand_int(random);
    /* The last two blocks of a tar archive hold nothing. */
    g_autofree char *changed = em_test_write(
        "changed", bytes, is_cut ? g_rand_int_range(random, 0, (int)size - 1024) : (gssize)size);
    g_autoptr(GError) error = NULL;
    g_autoptr(EmTask) task = em_library_import(changed, &error);
    g_assert_true(task ? !is_cut && !error : error != NULL);
    if (task)
      empty_library();
    assert_nothing_is_left();
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/archive/round-trip", test_round_trip);
  g_test_add_func("/archive/misleading", test_misleading);
  g_test_add_func("/archive/damaged-rows", test_damaged_rows);
  g_test_add_func("/archive/mutations", test_mutations);
  return g_test_run();
}
