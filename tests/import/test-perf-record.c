/* Recordings that perf makes of workload.c while the test runs. `perf script` is the reference. */
#include "import/queries.h"
#include "support/support.h"

#define SAMPLING "perf record -N -e cpu-clock:u -F 997 -g -o perf.data "
#define WAITS                                                                                                \
  "perf record -N -e cpu-clock:u -e sched:sched_switch --switch-events --call-graph dwarf -m 1024 "

/* Runs in the test case's folder. "$1" is the folder of the workloads. */
static EmTestRun shell(const char *command) {
  g_autofree char *folder = em_test_path("."), *workloads = em_test_build_path("tests/import");
  return em_test_spawn(
      NULL, (const char *const[]){"env", "-C", folder, "sh", "-c", command, "sh", workloads, NULL});
}

static gboolean record(const char *command) {
  g_auto(EmTestRun) copy = shell("cp \"$1/workload-first\" oven");
  g_assert_cmpint(copy.status, ==, 0);
  g_auto(EmTestRun) run = shell(command);
  if (run.status != 0)
    g_test_skip_printf("perf cannot record this here: %s", g_strdelimit(run.err, "\n", ' '));
  return run.status == 0;
}

static double count_lines(const char *fields, const char *pattern) {
  g_autofree char *command =
      g_strdup_printf("perf script -i perf.data -G -F %s | grep -c '%s'", fields, pattern);
  g_auto(EmTestRun) run = shell(command);
  g_assert_cmpint(run.status, ==, 0);
  return g_ascii_strtod(run.out, NULL);
}

static double count_stacks(EmRecording *recording, const char *end) {
  g_autofree char *query = g_strdup_printf(
      WITH_PATHS "SELECT count(*) FROM sample JOIN path ON id = stack_id WHERE text GLOB '*%s'", end);
  return em_test_sql_number(recording, query);
}

static void test_symbols(gconstpointer command) {
  if (!record(command))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(*) FROM sample"), ==,
                    count_lines("tid", "."));
  g_assert_cmpfloat(count_stacks(recording, "oven::bake(long)"), ==, count_lines("ip,sym", "oven::bake"));
  g_assert_cmpfloat(count_stacks(recording, "fan::cool"), ==, count_lines("ip,sym", "fan::cool"));
  g_assert_cmpfloat(count_stacks(recording, ";main;oven::bake(long)"), >, 20);
  em_assert_rows(recording, "SELECT DISTINCT name FROM sample JOIN thread USING (utid)", "oven\n");
}

static void test_dwarf(gconstpointer command) {
  if (!record(command))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  const double whole = em_test_sql_number(
      recording,
      WITH_PATHS "SELECT count(*) FROM sample JOIN path ON id = stack_id WHERE text GLOB '_start;*;main;*'");
  g_assert_cmpfloat(whole, >=, count_lines("ip,sym", "oven::bake\\|fan::cool"));
  g_assert_cmpfloat(whole, >, 20);
}

static void test_no_false_alarms(void) {
  if (!record(SAMPLING "./oven"))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT message FROM warning WHERE kind NOT IN ('throttled', 'lost_events')", "");
}

static void test_as_text(void) {
  if (!record(SAMPLING "./oven && perf script -i perf.data >text"))
    return;
  g_autofree char *data_path = em_test_path("perf.data"), *text_path = em_test_path("text");
  g_autoptr(EmRecording) data = em_test_open(data_path), text = em_test_open(text_path);
  static const char query[] =
      "SELECT ts / 1000, tid, event, weight FROM sample JOIN thread USING (utid) ORDER BY ts";
  g_autofree char *expected = em_test_sql(data, query);
  em_assert_rows(text, query, expected);
  g_assert_cmpfloat(count_stacks(text, "oven::bake"), ==, count_stacks(data, "oven::bake(long)"));
}

/* The later build has the same names at the same addresses, so using it would show. */
static void test_rebuilt(gconstpointer command) {
  if (!record(command))
    return;
  g_auto(EmTestRun) rebuild = shell("sleep 0.05; cp \"$1/workload-second\" oven");
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpfloat(count_stacks(recording, "oven::bake(long)"), ==, 0);
  em_assert_rows(recording, "SELECT message LIKE '%oven%' FROM warning WHERE kind = 'other_build'", "1\n");
}

static void test_scheduling(gconstpointer command) {
  if (!record(command))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(*) FROM sched"), ==,
                    count_lines("event", "sched_switch"));
  /* A recording can lack some switches, so the reference is what perf itself finds in the file, not what
   * the workload did: each thread's time from a switch in to its own switch out. */
  g_auto(EmTestRun) runs = shell(
      "perf script -i perf.data --ns -F trace:cpu,time,event,trace | awk '/sched_switch:/ {"
      " split($2, t, /[.:]/); if (!first) first = t[1]; now = (t[1] - first) * 1e9 + t[2];"
      " if (tid[$1] && index($0, \" prev_pid=\" tid[$1] \" \")) total[tid[$1]] += now - since[$1];"
      " match($0, / next_pid=[0-9]+/); tid[$1] = substr($0, RSTART + 10, RLENGTH - 10) + 0; since[$1] = now }"
      " END { for (id in total) printf \"%d|%.0f\\n\", id, total[id] }' | sort -n");
  g_assert_cmpstr(runs.out, !=, "");

  em_assert_rows(recording, "SELECT DISTINCT state FROM thread_state WHERE state = 'S'", "S\n");
  em_assert_rows(
      recording,
      "SELECT tid, sum(dur) FROM sched JOIN thread USING (utid) WHERE tid > 0 AND dur >= 0 GROUP BY tid",
      runs.out);
}

/* The reference is the time from each switch out to the next switch in, as perf prints them. */
static void test_off_cpu(gconstpointer command) {
  if (!record(command))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_auto(EmTestRun) waits = shell(
      "perf script -i perf.data --ns -G --show-switch-events -F time | awk '/RECORD_SWITCH/ {"
      " split($1, t, /[.:]/); if (!first) first = t[1]; now = (t[1] - first) * 1e9 + t[2];"
      " if (/OUT/) { since = now; is_off = 1 } else if (is_off) { total += now - since; count++; is_off = 0 } }"
      " END { print count, total }' OFMT=%.0f");
  char *rest = NULL;
  const double count = g_ascii_strtod(waits.out, &rest), total = g_ascii_strtod(rest, NULL);
  g_assert_cmpfloat(count, >=, 10);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(*) FROM sample WHERE event = 'off-cpu'"), ==,
                    count);
  g_assert_cmpfloat_with_epsilon(
      em_test_sql_number(recording, "SELECT sum(weight) FROM sample WHERE event = 'off-cpu'"), total,
      total / 10);
  g_assert_cmpfloat(
      em_test_sql_number(
          recording, WITH_PATHS
          "SELECT sum(weight) FROM sample JOIN path ON id = stack_id WHERE event = 'off-cpu' AND text GLOB '*;main;*usleep*'"),
      >, 45e6);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/perf-record/file", SAMPLING "./oven", test_symbols);
  g_test_add_data_func("/perf-record/compressed", SAMPLING "-z ./oven", test_symbols);
  g_test_add_data_func("/perf-record/pipe", SAMPLING "-o - ./oven >perf.data", test_symbols);
  g_test_add_data_func("/perf-record/build-ids-in-mappings", SAMPLING "--buildid-mmap ./oven", test_symbols);
  g_test_add_data_func("/perf-record/dwarf", SAMPLING "--call-graph dwarf ./oven", test_dwarf);
  g_test_add_data_func("/perf-record/dwarf-in-pipe", SAMPLING "--call-graph dwarf -z -o - ./oven >perf.data",
                       test_dwarf);
  g_test_add_func("/perf-record/no-false-alarms", test_no_false_alarms);
  g_test_add_func("/perf-record/as-text", test_as_text);
  g_test_add_data_func("/perf-record/rebuilt", SAMPLING "./oven", test_rebuilt);
  g_test_add_data_func("/perf-record/rebuilt-without-build-ids", SAMPLING "-o - ./oven >perf.data",
                       test_rebuilt);
  g_test_add_data_func(
      "/perf-record/scheduling",
      "perf record -o perf.data -N -a -m 1024 -e sched:sched_switch -e sched:sched_waking ./oven",
      test_scheduling);
  g_test_add_data_func("/perf-record/off-cpu", WAITS "-o perf.data ./oven", test_off_cpu);
  g_test_add_data_func("/perf-record/off-cpu-in-pipe", WAITS "-o - ./oven >perf.data", test_off_cpu);
  return g_test_run();
}
