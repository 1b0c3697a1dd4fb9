/* Several files as one recording: clocks, identities, overlaps, offsets and archives. */
#include "base/units.h"
#include "import/merge.h"
#include "import/queries.h"
#include "ingest/merge/overlay.h"
#include "support/support.h"

#include <math.h>

#define SWITCH(time, from, to)                                                                               \
  "t" #from "-" #from " (7) [000] .... " #time ": sched_switch: prev_comm=t" #from " prev_pid=" #from        \
  " prev_prio=120 prev_state=S ==> next_comm=t" #to " next_pid=" #to " next_prio=120\n"
#define MARK(time, text) "t7-7 (7) [000] .... " #time ": tracing_mark_write: " text "\n"
#define SAMPLE(time, leaf) "t7 7/7 " #time ": 5 cpu-clock:\n\t1 " leaf " (/a)\n\t2 main (/a)\n\n"

#define TRACE                                                                                                \
  SWITCH(100.0, 8, 7) MARK(100.5, "B|7|load") MARK(101.5, "E|7") SWITCH(102.0, 7, 8) SWITCH(103.0, 8, 7)
#define PROFILE SAMPLE(101.0, "parse") SAMPLE(101.2, "hash")
#define RUNS                                                                                                 \
  "SELECT ts / 1000000, dur / 1000000, tid FROM sched JOIN thread USING (utid) WHERE dur > 0 ORDER BY ts"

static EmTestRun run_merge(const char *first, const char *second, const char *option) {
  g_autofree char *a = em_test_write("a", first, -1), *b = em_test_write("b", second, -1);
  g_autofree char *output = em_test_path("out");
  return em_test_run("import", a, b, "-o", output, option);
}

static EmRecording *merge(const char *first, const char *second, const char *option) {
  g_auto(EmTestRun) run = run_merge(first, second, option);
  g_assert_cmpint(run.status, ==, 0);
  g_autofree char *output = em_test_path("out");
  return em_test_open(output);
}

static void test_trace_and_profile(void) {
  g_autoptr(EmRecording) recording = merge(PROFILE, TRACE, NULL);
  em_assert_rows(recording, RUNS, "100000|2000|7\n102000|1000|8\n");
  em_assert_rows(recording, FOLDED, "main;hash|5\nmain;parse|5\n");
  em_assert_rows(recording, "SELECT tid, pid FROM thread JOIN process USING (upid) WHERE tid ORDER BY 1",
                 "7|7\n8|7\n");
  em_assert_rows(recording,
                 "SELECT name, count(*) FROM slice JOIN sample USING (utid) WHERE sample.ts - slice.ts < dur",
                 "load|2\n");
  em_assert_rows(recording, WARNINGS, "clocks_assumed|1\n");
}

static void test_nothing_counts_twice(void) {
  g_autoptr(EmRecording) runs = merge(TRACE, TRACE, NULL);
  em_assert_rows(runs, RUNS, "100000|2000|7\n102000|1000|8\n");
  em_assert_rows(runs, "SELECT depth, dur / 1000000 FROM slice ORDER BY 1", "0|1000\n1|1000\n");
  em_assert_rows(runs, "SELECT kind FROM warning", "merged_overlap\n");
  g_autoptr(EmRecording) samples = merge(PROFILE, SAMPLE(101.1, "early") SAMPLE(101.3, "late"), NULL);
  em_assert_rows(samples, FOLDED, "main;hash|5\nmain;late|5\nmain;parse|5\n");
}

static void test_one_after_another(void) {
  g_autoptr(EmRecording) recording = merge(SWITCH(200.0, 8, 7) SWITCH(201.0, 7, 8), TRACE, NULL);
  em_assert_rows(recording, RUNS, "100000|2000|7\n102000|1000|8\n200000|1000|7\n");
  em_assert_rows(recording, "SELECT ts / 1000000, dur / 1000000, cpu FROM gap", "103000|97000|0\n");
}

static void test_offset(void) {
  const char *const far = SAMPLE(90000.25, "parse");
  g_auto(EmTestRun) refused = run_merge(TRACE, far, NULL);
  g_assert_cmpint(refused.status, ==, 1);
  em_assert_contains(refused.err, "cannot be related");
  em_assert_contains(refused.err, "--offset 2=-89900.25s");
  g_autoptr(EmRecording) recording = merge(TRACE, far, "--offset=2=-89900.25s");
  em_assert_rows(recording, "SELECT ts FROM sample", "100000000000\n");
  g_auto(EmTestRun) wrong = run_merge(TRACE, far, "--offset=3=1s");
  g_assert_cmpint(wrong.status, ==, 2);
  g_auto(EmTestRun) negative = run_merge(TRACE, far, "--offset=2=-90001s");
  em_assert_contains(negative.err, "out of the range");
}

/* Two boots: the same readings of the trace clock, a minute apart on the wall clock. */
static void test_wall_clock(void) {
  g_autoptr(EmRecording) recording =
      merge(MARK(5.0, "trace_event_clock_sync: realtime_ts=1700000000000") MARK(6.0, "I|7|first"),
            MARK(5.0, "trace_event_clock_sync: realtime_ts=1700000060000") MARK(6.0, "I|7|second"), NULL);
  em_assert_rows(recording, "SELECT name, ts / 1000000 FROM slice ORDER BY ts", "first|6000\nsecond|66000\n");
}

#define CALL(time) "7 " time " close(3) = 0 <0.000005>\n"
#define TOP_ROWS "  PID %CPU     TIME+ COMMAND\n    7  5.0   0:00.10 web\n"
#define TOP(time) "top - " time " up 1 min\n" TOP_ROWS
#define CALL_AFTER_READING "SELECT ((SELECT ts FROM slice) - min(ts)) / 1000000 FROM metric"

/* 1798156800 is a midnight of UTC, and 08:00 in China. */
static void test_time_of_day(void) {
  const char *const zone = g_intern_string(g_getenv("TZ"));
  g_setenv("TZ", "CST-8", TRUE);
  g_autoptr(EmRecording) printed = merge(TOP("23:59:59") TOP("00:00:02"), CALL("00:00:00.250000"), NULL);
  em_assert_rows(printed, CALL_AFTER_READING, "1250\n");
  em_assert_rows(printed, WARNINGS, "clocks_assumed|1\n");
  g_autoptr(EmRecording) dated = merge(CALL("1798156800.500000"), TOP("08:00:00") TOP("08:00:03"), NULL);
  em_assert_rows(dated, CALL_AFTER_READING, "500\n");
  g_auto(EmTestRun) other_zone = run_merge(CALL("1798156800.500000"), TOP("08:30:00") TOP("08:30:03"), NULL);
  em_assert_contains(other_zone.err, "cannot be related");
  g_setenv("TZ", zone ? zone : "UTC", TRUE);
}

static void test_own_starts(void) {
  g_auto(EmTestRun) run = run_merge(TOP_ROWS, TOP_ROWS, NULL);
  em_assert_contains(run.err, "cannot be related");
  g_autoptr(EmRecording) recording = merge(TOP_ROWS, TOP_ROWS, "--offset=2=3s");
  g_autofree char *output = em_test_path("out");
  g_auto(EmTestRun) info = em_test_run("info", "--json", output);
  em_assert_contains(info.out, "\"merged_from\": \"a, b (+3s)\"");
}

static void test_without_time(void) {
  g_autoptr(EmRecording) recording = merge("a;b 1\n", "c 4\na;b 2\n", NULL);
  em_assert_rows(recording, FOLDED, "a;b|3\nc|4\n");
  g_auto(EmTestRun) run = run_merge(TRACE, "a;b 1\n", NULL);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "has no times");
}

/* Runs a shell command in the test's folder, which makes the file "all". */
static char *pack(const char *command) {
  g_autofree char *folder = em_test_path("."), *script = g_strconcat("cd \"$0\" && ", command, NULL);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const[]){"sh", "-c", script, folder, NULL});
  g_assert_cmpint(run.status, ==, 0);
  return em_test_path("all");
}

static void test_archive(void) {
  g_free(em_test_write("README", "Here is the trace.\n", -1));
  g_free(em_test_write("trace", TRACE, -1));
  g_free(em_test_write("profile", PROFILE, -1));
  g_free(em_test_write("stranger", SAMPLE(90000.0, "far"), -1));
  g_autofree char *path = pack("gzip trace && tar -cJf all README trace.gz stranger profile");
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, RUNS, "100000|2000|7\n102000|1000|8\n");
  em_assert_rows(recording, FOLDED, "main;hash|5\nmain;parse|5\n");
  em_assert_rows(recording, WARNINGS, "clocks_assumed|1\nother_members|2\n");
}

/* Only its name gives the pid of a child of strace -ff. */
static void test_names_of_members(void) {
  g_free(em_test_write("calls.5", "10:00:00.100000 set_tid_address(0x1) = 5 <0.000005>\n", -1));
  g_free(em_test_write("calls.6", "10:00:00.200000 set_robust_list(0x1, 24) = 0 <0.000005>\n", -1));
  g_autofree char *path = pack("tar -czf all calls.5 calls.6");
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT tid, slice.name FROM slice JOIN thread USING (utid) ORDER BY 1",
                 "5|set_tid_address\n6|set_robust_list\n");
}

static void test_refused_archives(void) {
  static const char *const cases[][2] = {
      {"mkdir folder && tar -cf all folder", "it is empty"},
      {"xz </dev/null >all", "it is empty"},
      {"xz <trace | head -c 40 >all", "cut off"},
      {"zstd --long=31 <trace | cat >all", "packed in a way that cannot be read"},
      {"python3 -m zipfile -c all trace && printf '\\1' | dd of=all bs=1 seek=6 conv=notrunc", "encrypted"}};
  g_free(em_test_write("trace", TRACE, -1));
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = pack(cases[i][0]);
    g_auto(EmTestRun) run = em_test_run("info", path);
    g_assert_cmpint(run.status, ==, 1);
    em_assert_contains(run.err, cases[i][1]);
  }
}

/* Every table of a stored recording, in terms that do not depend on its ids. */
static void test_keeps_everything(gconstpointer name) {
  static const char *const queries[] = {
      "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY 1, 3",
      "SELECT ts, dur, state, tid, (SELECT tid FROM thread WHERE utid = waker_utid) FROM thread_state JOIN thread USING (utid) ORDER BY 1, 4, 2",
      "SELECT ts, dur, name, kind, depth, arguments FROM slice ORDER BY 1, 2, 3",
      "SELECT ts, flow.name, tid FROM flow LEFT JOIN thread ON utid = to_utid ORDER BY 1",
      "SELECT ts, name, value, cpu FROM counter ORDER BY 1, 2, 4",
      "SELECT ts, dur, metric.name, value, pid FROM metric JOIN process USING (upid) ORDER BY 1, 3, 5, 4",
      "SELECT name, calls, errors, seconds FROM syscall ORDER BY 1, 2",
      WITH_PATHS
      "SELECT ts, text, event, weight FROM sample JOIN path ON id = stack_id WHERE text NOT LIKE 'main;filler' ORDER BY 1, 2"};
  g_autofree char *fixture = em_test_fixture(name), *output = em_test_path("out");
  g_autofree char *other =
      em_test_write("other", "other 99999/99999 1.0: 5 other-event:\n\t1 filler (/b)\n\t2 main (/b)\n", -1);
  g_assert_true(em_merge((const EmMergePart[]){{other}, {fixture, TRUE, 0}}, 2, output, NULL, NULL));
  g_autoptr(EmRecording) original = em_test_open(fixture), merged = em_test_open(output);
  gsize compared = 0;
  for (guint i = 0; i < G_N_ELEMENTS(queries); i++) {
    g_autofree char *expected = em_test_sql(original, queries[i]);
    em_assert_rows(merged, queries[i], expected);
    compared += strlen(expected);
  }
  g_assert_cmpuint(compared, >, 0);
}

static GArray *random_readings(GRand *random) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(EmMetricRow));
  for (gint64 ts = 0; (ts += g_rand_int_range(random, 0, 4)) < 60;) {
    EmMetricRow row = {ts, g_rand_int_range(random, 1, 9)};
    for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
      row.values[metric] = g_rand_boolean(random) ? NAN : g_rand_double(random);
    g_array_append_val(rows, row);
    ts += row.dur;
  }
  return rows;
}

static double value_at(const GArray *rows, gint64 ts, EmMetric metric) {
  const EmMetricRow *found = NULL;
  for (guint i = 0; i < rows->len; i++) {
    const EmMetricRow *row = &g_array_index(rows, EmMetricRow, i);
    if (row->ts <= ts && ts < row->ts + row->dur) {
      g_assert_null(found);
      found = row;
    }
  }
  return found && !isnan(found->values[metric]) ? found->values[metric] : -1;
}

static void test_overlay(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (int round = 0; round < 200; round++) {
    g_autoptr(GArray) upper = random_readings(random), lower = random_readings(random);
    g_autoptr(GArray) both = em_metrics_overlay(upper, lower, &(gint64){0});
    const EmMetric metric = round % EM_N_METRICS;
    for (gint64 ts = 0; ts < 70; ts++)
      g_assert_cmpfloat(value_at(both, ts, metric), ==,
                        value_at(value_at(upper, ts, metric) >= 0 ? upper : lower, ts, metric));
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/merge/trace-and-profile", test_trace_and_profile);
  g_test_add_func("/merge/nothing-counts-twice", test_nothing_counts_twice);
  g_test_add_func("/merge/one-after-another", test_one_after_another);
  g_test_add_func("/merge/offset", test_offset);
  g_test_add_func("/merge/wall-clock", test_wall_clock);
  g_test_add_func("/merge/without-time", test_without_time);
  g_test_add_func("/merge/time-of-day", test_time_of_day);
  g_test_add_func("/merge/own-starts", test_own_starts);
  g_test_add_func("/merge/archive", test_archive);
  g_test_add_func("/merge/names-of-members", test_names_of_members);
  g_test_add_func("/merge/refused-archives", test_refused_archives);
  g_test_add_data_func("/merge/keeps-everything/1", "format-1.emberline", test_keeps_everything);
  g_test_add_data_func("/merge/keeps-everything/2", "format-2.emberline", test_keeps_everything);
  g_test_add_data_func("/merge/keeps-everything/3", "format-3.emberline", test_keeps_everything);
  g_test_add_func("/merge/overlay", test_overlay);
  return g_test_run();
}
