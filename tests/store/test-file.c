/* The recording as a file: old ones open, live ones can be read along, and damage is reported. */
#include "store/database.h"
#include "store/query.h"
#include "store/writer.h"
#include "support/support.h"

#include <signal.h>
#include <sys/resource.h>

/* The expected rows follow from the formulas in tests/fixtures/make-recording.c. */
static void test_format_1(void) {
  g_autofree char *path = em_test_fixture("format-1.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpint(em_recording_span(recording).to, ==, 5000000);
  g_assert_cmpstr(em_catalog_get(em_recording_catalog(recording), EM_KEY_CLOCK), ==, "monotonic");
  em_assert_rows(recording, "SELECT * FROM process", "1|100|oven|oven --bake|NULL\n");
  em_assert_rows(recording, "SELECT * FROM thread", "1|100|1|oven\n2|101|1|fan\n3|102|1|timer\n");
  em_assert_rows(
      recording,
      "SELECT cpu, count(*), sum(dur), sum(utid), max(ts), end_state, priority FROM sched GROUP BY 1",
      "0|5000|2750000|9999|4999000|S|120\n1|5000|2750000|9999|4999000|S|120\n");
  em_assert_rows(recording,
                 "SELECT utid, count(*), sum(dur), state, cpu, waker_utid FROM thread_state GROUP BY 1",
                 "1|50|35000|Running|0|NULL\n2|50|35000|Running|1|1\n");
  em_assert_rows(
      recording, "SELECT ts, dur, name, category, kind, depth, utid, upid FROM slice WHERE arguments IS NULL",
      "1000|9000|bake|marker|span|0|1|1\n2000|-1|heat|marker|span|1|1|1\n3000|500|order|marker|async|0|NULL|1\n4000|0|ding|marker|instant|0|2|1\n");
  em_assert_rows(recording, "SELECT name, cpu, count(*), sum(value) FROM counter",
                 "cpu_frequency|1|50|1225000\n");
  em_assert_rows(
      recording,
      "SELECT symbol, event, utid, count(*), sum(weight) FROM sample JOIN stack ON stack.id = stack_id JOIN frame ON frame.id = frame_id GROUP BY 1",
      "main|cycles|1|25|62.5\nstir|cycles|1|25|62.5\n");
  em_assert_rows(recording, "SELECT * FROM stack", "1|NULL|1\n2|3|3\n3|1|2\n");
  em_assert_rows(
      recording, "SELECT * FROM frame",
      "1|main|/opt/oven|16|oven.c|10\n2|mix|/opt/oven|32|oven.c|20\n3|stir|/opt/oven|32|oven.c|30\n");
  em_assert_rows(recording,
                 "SELECT upid, utid, name, count(*), min(ts), sum(value) FROM metric GROUP BY 2, 3",
                 "1|NULL|cpu_pct|50|100000|1225\n1|2|cpu_pct|50|100000|1225\n");
  em_assert_rows(recording, "SELECT * FROM clock", "realtime|0|1000000000\n");
  em_assert_rows(recording, "SELECT * FROM warning", "lost_events|3|Events were lost (oven)\n");

  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  for (int shift = 4; shift <= 24; shift += 4) { /* The rows, and both levels of summary. */
    gint64 busy = 0;
    em_query_zoom(recording, 1, EM_ALL_TIME, shift, buckets);
    for (guint i = 0; i < buckets->len; i++)
      busy += g_array_index(buckets, EmSummary, i).busy;
    g_assert_cmpint(busy, ==, 2750000);
  }
}

static void test_format_2(void) {
  g_autofree char *path = em_test_fixture("format-2.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT * FROM syscall ORDER BY utid, name",
                 "1|1|read|100|0|0.001|wall|0\n1|2|read|200|50|0.002|wall|0\n1|2|write|50|0|0.001|wall|0\n");
  em_assert_rows(recording, "SELECT count(*), sum(dur) FROM sched", "10000|5500000\n");
}

static void test_format_3(void) {
  g_autofree char *path = em_test_fixture("format-3.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT * FROM thread_state WHERE utid = 3",
                 "100|200|3|D|NULL|NULL|110|NULL|1|read_page\n300|50|3|R|NULL|2|110|1|NULL|NULL\n");
  em_assert_rows(recording, "SELECT arguments FROM slice WHERE utid = 3", "trays=2\nheat=high\n");
  em_assert_rows(recording, "SELECT * FROM flow", "400|50|order|3|1\n");
  em_assert_rows(recording, "SELECT * FROM gap", "100|900|1|3\n");
}

static gint64 read_version(const char *path) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READONLY, NULL);
  gint64 version = 0;
  g_assert_true(em_database_get_int(db, "PRAGMA user_version", &version, NULL));
  return version;
}

/* Older programs go on opening every file that they can read whole, and refuse the rest. */
static void test_lowest_version(void) {
  g_autofree char *path = em_test_path("live.emberline");
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_LIVE, NULL);
  g_assert_true(em_writer_commit(writer, NULL));
  g_assert_cmpint(read_version(path), ==, 1);
  em_writer_append(writer, em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_SYSCALL}),
                   &(EmSyscallRow){.calls = 3}, sizeof(EmSyscallRow));
  g_assert_true(em_writer_commit(writer, NULL));
  g_assert_cmpint(read_version(path), ==, 2);
  em_writer_append(writer, em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_STATE}),
                   &(EmStateRow){.priority = 120}, sizeof(EmStateRow));
  g_assert_true(em_writer_commit(writer, NULL));
  g_assert_cmpint(read_version(path), ==, 3);
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  em_assert_rows(recording, "SELECT calls FROM syscall", "3\n");
}

static char *alter_fixture(const char *sql) {
  g_autofree char *original = em_test_fixture("format-1.emberline");
  gsize size = 0;
  g_autofree char *bytes = em_test_read(original, &size);
  char *path = em_test_write("altered.emberline", bytes, (gssize)size);
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_database_run(db, sql, NULL));
  return path;
}

static void test_refused(void) {
  static const char *const cases[][2] = {
      {"PRAGMA user_version = 99", "newer Emberline"},
      {"PRAGMA application_id = 0", "not an Emberline recording"},
      {"UPDATE track SET kind = 77", "damaged"},
      {"UPDATE track SET cpu = 2000000000 WHERE kind = 1", "damaged"},
      {"UPDATE thread SET upid = 9", "damaged"},
      {"UPDATE strings SET data = x'00'", "damaged"},
      {"DELETE FROM thread WHERE utid = 1", "damaged"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = alter_fixture(cases[i][0]);
    g_autoptr(GError) error = NULL;
    g_assert_null(em_recording_open(path, &error));
    em_assert_contains(error->message, cases[i][1]);
  }
}

static void test_damage_is_reported(void) {
  static const char *const cases[] = {"UPDATE block SET data = substr(data, 1, length(data) - 1)",
                                      "DELETE FROM block WHERE id = 2",
                                      "DELETE FROM chunk WHERE track = 1 AND rows = 4096"};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = alter_fixture(cases[i]);
    g_auto(EmTestRun) run = em_test_run("sql", path, "SELECT count(*) FROM sched");
    g_assert_cmpint(run.status, ==, 1);
    em_assert_contains(run.err, "damaged");
  }
}

static void append_counters(EmWriter *writer, gint64 first, gint64 end) {
  if (first == 0)
    em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_COUNTER});
  for (gint64 ts = first; ts < end; ts++)
    em_writer_append(writer, 1, &(EmCounterRow){ts, (double)(ts * ts % 1009)}, sizeof(EmCounterRow));
}

static void test_reading_along(void) {
  g_autofree char *path = em_test_path("live.emberline");
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_LIVE, NULL);
  g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func((GDestroyNotify)em_recording_unref);
  for (gint64 rows = 0; rows < 15000; rows += 1500) {
    append_counters(writer, rows, rows + 1500);
    g_assert_true(em_writer_commit(writer, NULL));
    g_ptr_array_add(views, em_recording_open(path, NULL));
  }
  g_assert_true(em_writer_finish(writer, NULL));
  for (guint i = 0; i < views->len; i++)
    g_assert_cmpfloat(em_test_sql_number(views->pdata[i], "SELECT count(*) FROM counter"), ==,
                      1500.0 * (i + 1));
}

static void copy_with_suffix(const char *path, const char *suffix, const char *name) {
  g_autofree char *source = g_strconcat(path, suffix, NULL);
  gsize size = 0;
  g_autofree char *bytes = em_test_read(source, &size);
  g_free(em_test_write(name, bytes, (gssize)size));
}

/* A copy of the files in mid-recording is what a crash leaves. */
static void test_recovery(void) {
  g_autofree char *path = em_test_path("live"), *left = em_test_path("left"),
                  *journal = em_test_path("left-wal");
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_LIVE, NULL);
  append_counters(writer, 0, 5000);
  g_assert_true(em_writer_commit(writer, NULL));
  append_counters(writer, 5000, 6000);
  copy_with_suffix(path, "", "left");
  copy_with_suffix(path, "-wal", "left-wal");
  em_recording_recover(left);
  g_assert_false(g_file_test(journal, G_FILE_TEST_EXISTS));
  g_autoptr(EmRecording) recording = em_test_open(left);
  em_assert_rows(recording, "SELECT count(*) FROM counter", "5000\n");
}

/* The portal's folder shows no file but the one that was chosen. */
static void test_lent_without_log(void) {
  g_autofree char *path = em_test_path("live"),
                  *folder = g_build_filename(g_get_user_runtime_dir(), "doc/5eed", NULL),
                  *lent = g_build_filename(folder, "live", NULL);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_LIVE, NULL);
  append_counters(writer, 0, 5000);
  g_assert_true(em_writer_commit(writer, NULL));
  g_assert_no_errno(link(path, lent));
  g_autoptr(GError) error = NULL;
  g_assert_null(em_recording_open(lent, &error));
  em_assert_contains(error->message, "“-wal” file beside it");

  g_assert_true(em_writer_finish(writer, NULL));
  g_autoptr(EmRecording) recording = em_test_open(lent);
  em_assert_rows(recording, "SELECT count(*) FROM counter", "5000\n");
}

/* The disk fills up after each number of pages in turn, until there is room. */
static void test_failing_writes(void) {
  struct rlimit unlimited;
  guint failures = 0;
  getrlimit(RLIMIT_FSIZE, &unlimited);
  signal(SIGXFSZ, SIG_IGN);
  for (gboolean is_written = FALSE; !is_written; failures += !is_written) {
    g_assert_cmpuint(failures, <, 1000);
    g_autofree char *path = em_test_write("full.emberline", "", 0);
    g_autoptr(GError) error = NULL;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)failures * 4096, unlimited.rlim_max});
    EmWriter *writer = em_writer_new(path, EM_WRITE_ONCE, &error);
    if (writer) {
      append_counters(writer, 0, 20000);
      is_written = em_writer_finish(writer, &error);
      em_writer_free(writer);
    }
    setrlimit(RLIMIT_FSIZE, &unlimited);
    g_assert_cmpint(is_written, ==, error == NULL);
    g_autoptr(EmRecording) recording = is_written ? em_test_open(path) : NULL;
    if (recording)
      em_assert_rows(recording, "SELECT count(*) FROM counter", "20000\n");
  }
  g_assert_cmpuint(failures, >, 10);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/file/format-1", test_format_1);
  g_test_add_func("/file/format-2", test_format_2);
  g_test_add_func("/file/format-3", test_format_3);
  g_test_add_func("/file/lowest-version", test_lowest_version);
  g_test_add_func("/file/refused", test_refused);
  g_test_add_func("/file/damage-is-reported", test_damage_is_reported);
  g_test_add_func("/file/reading-along", test_reading_along);
  g_test_add_func("/file/recovery", test_recovery);
  g_test_add_func("/file/lent-without-log", test_lent_without_log);
  g_test_add_func("/file/failing-writes", test_failing_writes);
  return g_test_run();
}
