/* What survives a kill, a full disk, a read-only medium, and damage to the cache or the library. */
#include "base/units.h"
#include "import/cache.h"
#include "import/import.h"
#include "store/database.h"
#include "tests/cli/checks.h"
#include "tests/tasks/tasks.h"

#include <fcntl.h>
#include <sys/stat.h>

#define LOST_AT_MOST (2 * EM_SECOND)

/* In a mount namespace, with a small file system at $1 and the program as $0. NULL after skipping the test.
 */
static char *run_on_own_disk(const char *script) {
  g_autofree char *disk = em_test_path(""), *program = em_test_build_path("emberline"),
                  *whole =
                      g_strconcat("mount -t tmpfs -o size=800k small \"$1\" || exit 77; cd \"$1\"; set -e; ",
                                  script, NULL);
  g_auto(EmTestRun) probe = em_test_spawn(NULL, (const char *const[]){"unshare", "-m", "true", NULL}),
                    run = em_test_spawn(
                        NULL, (const char *const[]){"unshare", "-m", "sh", "-c", whole, program, disk, NULL});
  if (probe.status != 0 || run.status == 77) {
    g_test_skip("This user may not mount file systems");
    return NULL;
  }
  if (run.status != 0)
    g_error("%s%s", run.out, run.err);
  return g_steal_pointer(&run.out);
}

static gint64 find_last(EmRecording *recording, const char *table) {
  return (gint64)em_test_sql_number(recording, em_label("SELECT max(ts) FROM %s", table).text);
}

static void test_kill(void) {
  g_autofree char *path = em_test_path("killed.emberline"), *log = g_strconcat(path, "-wal", NULL);
  g_autoptr(GSubprocess) recorder = start("emberline", "record", "--collect=cpu,samples", "-o", path, "--",
                                          "sh", "-c", "while :; do :; done");
  wait_for(has_rows(path));
  g_autoptr(EmRecording) growing = em_test_open(path);
  assert_property(growing, EM_KEY_END_REASON, NULL);
  g_clear_pointer(&growing, em_recording_unref);
  g_usleep(g_test_rand_int_range(2200, 3200) * G_TIME_SPAN_MILLISECOND);
  const gint64 killed = g_get_monotonic_time() * EM_MICROSECOND;
  end_with(recorder, SIGKILL);

  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, EM_END_INTERRUPTED);
  g_assert_false(g_file_test(log, G_FILE_TEST_EXISTS));
  g_assert_cmpint(find_last(recording, "metric"), >, killed - LOST_AT_MOST);
  if (!em_catalog_get(em_recording_catalog(recording), EM_KEY_OBSTACLE_PREFIX "samples"))
    g_assert_cmpint(find_last(recording, "sample"), >, killed - LOST_AT_MOST);
  g_autofree char *facts = OUTPUT("info", path);
  em_assert_contains(facts, "The recorder was interrupted");
}

static void test_full_disk(void) {
  g_autofree char *out = run_on_own_disk(
      "export XDG_DATA_HOME=$1; head -c 250k /dev/zero >other; timeout 60 $0 record --duration=0 --interval=0.1 2>&1 || echo status $?;"
      "$0 task list; $0 info --json emberline/recordings/1.emberline; $0 report emberline/recordings/1.emberline --table cpu");
  if (!out)
    return;
  em_assert_contains(out, "disk is full");
  em_assert_contains(out, "status 1");
  em_assert_contains(out, " failed ");
  em_assert_contains(out, "\"end_reason\": \"" EM_END_UNWRITTEN "\"");
  em_assert_contains(out, "\"failure\": \"Cannot write");
  em_assert_contains(out, "%CPU");
}

/* A finished recording, one that a kill left with its log, and one that was left in that mode without. */
static void test_read_only(void) {
  g_autofree char *out = run_on_own_disk(
      "$0 record -o whole --interval=0.1 sleep 0.3 >/dev/null;"
      "$0 record -o killed --interval=0.1 sleep 30 & until $0 sql killed 'select * from metric' 2>&1 | grep -q cpu; do sleep 0.1; done;"
      "kill -9 $!; wait; rm killed-shm; cp whole bare; printf '\\2\\2' | dd of=bare bs=1 seek=18 conv=notrunc 2>/dev/null;"
      "mount -o remount,ro \"$1\";"
      "for file in whole killed bare; do $0 sql $file 'select count(*) > 0 as n from metric'; done");
  if (out)
    g_assert_cmpstr(out, ==, "n\n1\nn\n1\nn\n1\n");
}

static void overwrite(const char *path, off_t offset, gsize size) {
  g_autofree char *bytes = g_strnfill(size, 'x');
  const int fd = open(path, O_WRONLY | O_CLOEXEC);
  g_assert_cmpint(pwrite(fd, bytes, size, offset), ==, size);
  close(fd);
}

static void test_cache(void) {
  g_autofree char *input = write_trace(), *entry = em_cache_entry_for(input);
  g_autoptr(EmRecording) first = em_test_open(input);
  const char *const query = "SELECT * FROM sched JOIN thread USING (utid) ORDER BY ts";
  g_autofree char *expected = em_test_sql(first, query);
  const gint64 size = em_recording_size(first);
  for (gint64 end = 4096; end <= size; end += 4096) {
    overwrite(entry, end - g_test_rand_int_range(1, 40), 1);
    g_autoptr(EmRecording) again = em_test_open(input);
    em_assert_rows(again, query, expected);
    g_autoptr(EmRecording) rebuilt = em_cache_open(entry);
    g_assert_nonnull(rebuilt);
  }
}

static void test_unchecked_cache(void) {
  g_autofree char *input = write_trace(), *entry = em_cache_entry_for(input),
                  *before = OUTPUT("report", input, "--csv");
  g_autoptr(sqlite3) db = em_database_open(entry, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_database_run(db, "UPDATE block SET data = x'00'", NULL));
  g_assert_no_errno(truncate(entry, 200 << 20));
  g_auto(EmTestRun) run = em_test_run("report", input, "--csv");
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "Open the file again");
  assert_prints(before, "report", input, "--csv");
}

#define TASKS                                                                                                \
  "SELECT value ->> 'name', value ->> 'state', value ->> 'target', json_array_length(value, '$.nodes') FROM json_each(?1)"

static void test_library(void) {
  add_node("other", "env");
  g_free(OUTPUT("record", "--name=first", "--interval=0.1", "sleep", "0.2"));
  g_free(OUTPUT("record", "--name=two nodes", "--node=local", "--node=other", "--duration=0.2",
                "--interval=0.1"));
  g_autofree char *path = em_library_path(), *folder = g_path_get_dirname(path),
                  *before = query_json(TASKS, (const char *const[]){"task", "list", "--json", NULL});
  em_assert_contains(before, "two nodes|finished|system|2\nfirst|finished|sleep 0.2|1");
  const off_t places[] = {0, 4096, 3L * 4096};
  for (guint i = 0; i < G_N_ELEMENTS(places); i++) {
    gsize size = 0, kept_size = 0;
    overwrite(path, places[i], 200);
    g_autofree char *damaged = em_test_read(path, &size),
                    *aside = g_strdup_printf("%s/library-damaged-%u.db", folder, i + 1);
    g_auto(EmTestRun) run = em_test_run("task", "list");
    em_assert_contains(run.err, aside);
    g_autofree char *kept = em_test_read(aside, &kept_size);
    g_assert_cmpmem(kept, kept_size, damaged, size);
    assert_json(TASKS, before, "task", "list", "--json");
  }

  /* A library that is gone must not give a new task the file of an old one. */
  g_assert_no_errno(unlink(path));
  g_free(OUTPUT("record", "--name=last", "true"));
  g_autofree char *after = g_strconcat("last|finished|true|1\n", before, NULL);
  assert_json(TASKS, after, "task", "list", "--json");
  g_autoptr(EmTask) task = newest();
  g_assert_cmpint(run_of(task, 0)->id, ==, 4);
  assert_fails(2, "is the input", "task", "export", "last", "-o", run_of(task, 0)->path);
  assert_fails(2, "is the input", "task", "export", "last", "-o", path);

  g_auto(EmTestRun) shared =
      em_test_spawn(NULL, (const char *const[]){"find", folder, "-perm", "/077", NULL});
  g_assert_cmpstr(shared.out, ==, "");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  umask(0);
  g_test_add_func("/damage/kill", test_kill);
  g_test_add_func("/damage/full-disk", test_full_disk);
  g_test_add_func("/damage/read-only", test_read_only);
  g_test_add_func("/damage/cache", test_cache);
  g_test_add_func("/damage/unchecked-cache", test_unchecked_cache);
  g_test_add_func("/damage/library", test_library);
  return g_test_run();
}
