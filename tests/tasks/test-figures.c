/* Records workloads of known behaviour, and compares the figures with what the kernel told the workload. */
#include "support/support.h"

#include "base/units.h"

#include <unistd.h>

/* Four ticks: user and system time are each rounded down, for a process and for its children. */
#define TICKS 0.045
#define WORKLOAD "p.name = 'metrics-workloa' AND utid IS NULL"
#define ALL_PROCESSES "utid IS NULL"

typedef struct {
  EmRecording *recording;
  EmTestRun run;
} Result;

static void clear_result(Result *result) {
  em_recording_unref(result->recording);
  em_test_run_clear(&result->run);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, clear_result)

static Result record_with(const char *option, const char *mode, const char *argument) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autofree char *workload = em_test_build_path("tests/tasks/metrics-workload");
  EmTestRun run = em_test_run("record", "-o", path, option, "--", workload, mode, argument);
  em_assert_contains(run.err, "exited with status 0");
  g_assert_cmpint(run.status, ==, 0);
  return (Result){em_test_open(path), run};
}

static Result record(const char *mode, const char *argument) {
  return record_with("--interval=0.1", mode, argument);
}

static double reported(const Result *result, const char *name) {
  g_autofree char *label = g_strconcat(name, " ", NULL);
  em_assert_contains(result->run.out, label);
  return g_ascii_strtod(strstr(result->run.out, label) + strlen(label), NULL);
}

static double ask(const Result *result, const char *what, const char *metric, const char *rows) {
  g_autofree char *query = g_strdup_printf("SELECT %s FROM metric m JOIN process p USING (upid)"
                                           " LEFT JOIN thread t USING (utid) WHERE m.name = '%s' AND %s",
                                           what, metric, rows);
  return em_test_sql_number(result->recording, query);
}

/* A rate, summed over time. */
static double total(const Result *result, const char *metric, const char *rows) {
  return ask(result, "sum(value * dur / 1e9)", metric, rows) / (g_str_has_suffix(metric, "_pct") ? 100 : 1);
}

/* In the build tree, since the temporary folder may be memory. */
static char *disk_path(void) {
  return em_test_build_path(em_label("tests/tasks/disk-%d", getpid()).text);
}

static void test_busy_core(void) {
  g_auto(Result) result = record("busy", NULL);
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", WORKLOAD), reported(&result, "self.cpu"), TICKS);
  g_assert_cmpfloat_with_epsilon(total(&result, "user_pct", WORKLOAD), reported(&result, "self.user"), TICKS);
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", "t.tid = p.pid"), reported(&result, "self.cpu"),
                                 TICKS);
  em_assert_rows(result.recording,
                 "SELECT count(*) FROM metric WHERE dur < 1000000 OR dur % 1000000 OR name LIKE 'gpu%'",
                 "0\n");
  /* The load stands at the start of each interval, and a metric at its end. */
  em_assert_rows(
      result.recording,
      "SELECT count(*) FROM metric m LEFT JOIN counter c ON c.ts = m.ts - m.dur AND c.value = m.value"
      " WHERE m.name = 'cpu_pct' AND utid IS NULL AND c.ts IS NULL",
      "0\n");
}

/* The only readings are the baseline and that of the zombie. */
static void test_shorter_than_interval(void) {
  g_auto(Result) result = record_with("--interval=60", "busy", NULL);
  g_assert_cmpfloat(ask(&result, "count(*)", "cpu_pct", WORKLOAD), ==, 1);
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", WORKLOAD), reported(&result, "self.cpu"), TICKS);
  /* The kernel sums its per-CPU counts of pages lazily, and printing touches more pages after the report. */
  const double resident = ask(&result, "value", "rss_kb", WORKLOAD), peak = reported(&result, "self.peak_kb");
  g_assert_cmpfloat(resident, >, peak / 2);
  g_assert_cmpfloat(resident, <, peak + 2048);
  em_assert_rows(result.recording, "SELECT cmdline LIKE '%/metrics-workload busy' FROM process", "1\n");
}

static void test_allocation(void) {
  g_auto(Result) result = record("allocate", "64");
  const double memory = (double)em_catalog_get_int(em_recording_catalog(result.recording), EM_KEY_MEMORY);
  const double peak = ask(&result, "max(value)", "rss_kb", WORKLOAD);
  g_assert_cmpfloat_with_epsilon(peak - ask(&result, "min(value)", "rss_kb", WORKLOAD), 65536, 2048);
  g_assert_cmpfloat_with_epsilon(ask(&result, "max(value) - min(value)", "vsz_kb", WORKLOAD), 65536, 2048);
  g_assert_cmpfloat_with_epsilon(ask(&result, "max(value)", "mem_pct", WORKLOAD), 100 * peak / memory, 1e-6);
  g_assert_cmpfloat(ask(&result, "max(value)", "rss_kb", "utid IS NOT NULL"), ==, peak);
  g_assert_cmpfloat_with_epsilon(total(&result, "minflt_s", WORKLOAD), reported(&result, "self.faults"), 100);
}

static void test_disk(void) {
  g_autofree char *path = disk_path();
  g_auto(Result) result = record("disk", path);
  if (reported(&result, "self.write_kb") < 16384) {
    g_test_skip("The build folder is not on a disk");
    return;
  }
  g_assert_cmpfloat_with_epsilon(total(&result, "write_kb_s", WORKLOAD), reported(&result, "self.write_kb"),
                                 64);
  g_assert_cmpfloat_with_epsilon(total(&result, "read_kb_s", WORKLOAD), reported(&result, "self.read_kb"),
                                 256);
}

static void test_switches_of_thread(void) {
  g_auto(Result) result = record("sleeper", NULL);
  const double switches = total(&result, "cswch_s", "t.name = 'a) (sleeper'");
  g_assert_cmpfloat(switches, >=, 199);
  g_assert_cmpfloat_with_epsilon(switches, reported(&result, "thread.voluntary"), 4);
  g_assert_cmpfloat(total(&result, "cswch_s", "t.tid = p.pid"), <, 50);
  g_assert_cmpfloat_with_epsilon(total(&result, "cswch_s", WORKLOAD),
                                 total(&result, "cswch_s", "utid IS NOT NULL"), 1e-3);
}

static void test_waiting_for_a_core(void) {
  g_auto(Result) result = record("contend", NULL);
  g_assert_cmpfloat(ask(&result, "count(DISTINCT utid)", "cpu_pct", "t.name = 'rival'"), ==, 2);
  g_assert_cmpfloat(ask(&result, "avg(value)", "cpu_id", "t.name = 'rival'"), ==, reported(&result, "core"));
  g_assert_cmpfloat_with_epsilon(total(&result, "nvcswch_s", WORKLOAD), reported(&result, "self.involuntary"),
                                 10);
  if (g_file_test("/proc/self/schedstat", G_FILE_TEST_EXISTS))
    g_assert_cmpfloat(total(&result, "wait_pct", WORKLOAD), >, 0.24);
}

static void test_children(void) {
  g_autofree char *path = disk_path();
  g_auto(Result) result = record("children", path);
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", ALL_PROCESSES),
                                 reported(&result, "self.cpu") + reported(&result, "children.cpu"),
                                 2 * TICKS);
  g_assert_cmpfloat_with_epsilon(total(&result, "minflt_s", ALL_PROCESSES),
                                 reported(&result, "self.faults") + reported(&result, "children.faults"),
                                 100);
  em_assert_rows(
      result.recording,
      "SELECT p.name FROM process c JOIN process p ON p.upid = c.parent_upid WHERE c.name = 'long-child'",
      "metrics-workloa\n");
  const double written = reported(&result, "children.write_kb");
  if (written < 12288) {
    g_test_skip("The build folder is not on a disk");
    return;
  }
  g_assert_cmpfloat_with_epsilon(total(&result, "write_kb_s", WORKLOAD " AND parent_upid IS NULL"),
                                 reported(&result, "self.write_kb"), 64);
  g_assert_cmpfloat(total(&result, "write_kb_s", "p.name = 'long-child' AND utid IS NULL"), >=, 8191);
  g_assert_cmpfloat_with_epsilon(total(&result, "write_kb_s", ALL_PROCESSES),
                                 written + reported(&result, "self.write_kb"), 64);
}

static void test_orphan(void) {
  g_auto(Result) result = record("orphan", NULL);
  const double used = reported(&result, "orphan.cpu");
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", "p.name = 'orphan' AND utid IS NULL"), used,
                                 TICKS);
  g_assert_cmpfloat_with_epsilon(total(&result, "cpu_pct", ALL_PROCESSES), used, 2 * TICKS);
}

static void test_only_what_was_asked(void) {
  g_auto(Result) result = record_with("--collect=switches", "idle", "10");
  em_assert_rows(result.recording, "SELECT DISTINCT name FROM metric ORDER BY 1", "cswch_s\nnvcswch_s\n");
  em_assert_rows(result.recording, "SELECT kind FROM warning UNION ALL SELECT name FROM counter", "");
}

static void test_delay_accounting(void) {
  g_autofree char *setting = NULL;
  if (!g_file_get_contents("/proc/sys/kernel/task_delayacct", &setting, NULL, NULL)) {
    g_test_skip("This kernel has no kernel.task_delayacct");
    return;
  }
  g_auto(Result) result = record("idle", "10");
  em_assert_rows(result.recording,
                 "SELECT count(*) > 0 FROM metric WHERE name = 'iodelay'"
                 " UNION ALL SELECT count(*) FROM warning WHERE kind = 'no_iodelay'",
                 *setting == '0' ? "0\n1\n" : "1\n0\n");
}

static void test_few_descriptors(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autofree char *program = em_test_build_path("emberline");
  g_autofree char *workload = em_test_build_path("tests/tasks/metrics-workload");
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, (const char *const[]){"sh", "-c", "ulimit -n 32 && exec \"$@\"", "sh", program, "record", "-o",
                                  path, "--interval=0.1", workload, "threads", "100", NULL});
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT count(DISTINCT utid) FROM metric WHERE name = 'cswch_s'", "101\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/figures/busy-core", test_busy_core);
  g_test_add_func("/figures/shorter-than-interval", test_shorter_than_interval);
  g_test_add_func("/figures/allocation", test_allocation);
  g_test_add_func("/figures/disk", test_disk);
  g_test_add_func("/figures/switches-of-thread", test_switches_of_thread);
  g_test_add_func("/figures/waiting-for-a-core", test_waiting_for_a_core);
  g_test_add_func("/figures/children", test_children);
  g_test_add_func("/figures/orphan", test_orphan);
  g_test_add_func("/figures/only-what-was-asked", test_only_what_was_asked);
  g_test_add_func("/figures/delay-accounting", test_delay_accounting);
  g_test_add_func("/figures/few-descriptors", test_few_descriptors);
  return g_test_run();
}
