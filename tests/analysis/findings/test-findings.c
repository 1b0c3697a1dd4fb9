/* Each rule on a real recording of its fault in faults.c, and of the healthy twin. */
#include "agent/perf/recordings.h"
#include "analysis/findings/checks.h"
#include "analysis/names.h"

#include <glib/gstdio.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define FAULTS "tests/analysis/findings/faults"
#define METRICS "cpu,memory,io,switches"

EmFindings *find_in(EmRecording *recording, const EmSelection *selection) {
  g_autoptr(EmSelection) all = em_selection_new();
  EmFindings *findings = em_findings_new(recording, selection ? selection : all, EM_WORDING_FOR_PROGRAMS);
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    g_test_message("%s %s: %s %s", em_severity_name(finding->severity), finding->id, finding->title,
                   finding->evidence);
  }
  return findings;
}

const EmFinding *finding_of(const EmFindings *findings, const char *id, gint64 pid) {
  const EmCatalog *catalog = em_recording_catalog(findings->recording);
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    const EmUpid upid = finding->owner.kind == EM_PICK_THREAD
                            ? em_catalog_thread(catalog, finding->owner.id)->upid
                            : finding->owner.id;
    if (g_str_equal(finding->id, id) && em_catalog_process(catalog, upid)->pid == pid)
      return finding;
  }
  return NULL;
}

typedef struct {
  const char *name, *id, *mode, *collect;
  EmSeverity severity; /* At least. */
  const char *pattern; /* Of its title and evidence. */
  const char *seconds, *program;
} Case;

typedef struct {
  EmFindings *findings;
  gint64 pid;
} Outcome;

static void clear_outcome(Outcome *outcome) {
  em_findings_unref(outcome->findings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, clear_outcome)

static Outcome outcome_of(EmRecording *recording, const char *out) {
  em_assert_contains(out, "pid=");
  return (Outcome){find_in(recording, NULL), g_ascii_strtoll(strstr(out, "pid=") + 4, NULL, 10)};
}

static Outcome run_case(const Case *test, gboolean is_healthy, const char *const *prefix, const char *file) {
  g_autofree char *program = em_test_build_path(test->program ? test->program : FAULTS), *out = NULL;
  const EmLabel mode = em_label("%s%s", is_healthy ? "+" : "", test->mode);
  /* A twin is no longer than it takes to raise a finding of the lowest severity. */
  const char *seconds = test->seconds ? test->seconds : is_healthy && test->severity ? "0.7" : "1.3";
  g_autoptr(EmRecording) recording = record_under(
      prefix,
      WORDS("--interval=0.25", "--collect", test->collect, "--call-graph",
            strstr(test->name, "dwarf") ? "dwarf" : "fp", "--", program, mode.text, seconds, file),
      &out);
  return outcome_of(recording, out);
}

static const EmFinding *assert_raised(const Case *test, const Outcome *outcome) {
  const EmFinding *finding = finding_of(outcome->findings, test->id, outcome->pid);
  g_assert_nonnull(finding);
  g_assert_cmpint(finding->severity, >=, test->severity);
  g_autofree char *text = g_strconcat(finding->title, " ", finding->evidence, NULL);
  if (!g_regex_match_simple(test->pattern, text, 0, 0))
    g_error("“%s” does not match “%s”", text, test->pattern);
  return finding;
}

static void check_pair(const Case *test, const char *const *prefix, const char *file) {
  g_auto(Outcome) faulty = run_case(test, FALSE, prefix, file), healthy = run_case(test, TRUE, prefix, file);
  assert_raised(test, &faulty);
  g_assert_null(finding_of(healthy.findings, test->id, healthy.pid));
}

static gboolean needs_priority(void) {
  static int is_possible = -1;
  if (is_possible < 0)
    is_possible = needs_root() && succeeds(WORDS("chrt", "-f", "1", "true"));
  if (!is_possible)
    g_test_skip("needs root, perf and real-time priorities");
  return is_possible;
}

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autofree char *file = em_test_write("data", "", 0);
  struct statfs system;
  g_assert_no_errno(statfs(file, &system));
  if (system.f_type == TMPFS_MAGIC && (g_str_equal(test->mode, "fault") || g_str_equal(test->mode, "save")))
    g_test_skip("needs a temporary folder on storage");
  else if (needs_priority())
    check_pair(test, NO_WORDS, file);
}

static const Case cases[] = {
    {"saturation", "cpu-saturation", "crowd", METRICS ",sched", EM_SEVERITY_WARNING,
     "ran instead: .*hog \\d+"},
    {"saturation-by-metrics", "cpu-saturation", "crowd", METRICS, EM_SEVERITY_WARNING,
     "processes were hog \\d+"},
    {"single-thread", "single-thread-bound", "serial", METRICS, EM_SEVERITY_INFO, "together ran \\d%", "0.8"},
    {"system-time", "high-system-time", "kernel", METRICS, EM_SEVERITY_WARNING, "kernel takes (\\d\\d|100)%"},
    {"lock-dwarf", "lock-contention", "contend", "off-cpu,sched", EM_SEVERITY_WARNING,
     "4 threads waited .* ← update_ledger.* woken most often by the thread faults \\d+"},
    {"lock-without-symbols", "lock-contention", "contend", "off-cpu,sched", EM_SEVERITY_INFO,
     "take turns.* woken most often", "0.6", "tests/analysis/findings/bare-faults"},
    {"lock-by-metrics", "lock-contention", "contend", METRICS, EM_SEVERITY_INFO, "4 working threads"},
    {"switches", "switch-storm", "ping-pong", METRICS, EM_SEVERITY_WARNING, "\\d{5} times a second"},
    {"latency", "sched-latency", "late", "sched", EM_SEVERITY_WARNING,
     "waits up to .* ran instead: hog \\d+"},
    {"latency-by-metrics", "sched-latency", "late", METRICS, EM_SEVERITY_INFO, "on average"},
    {"major-faults", "memory-pressure", "fault", METRICS, EM_SEVERITY_INFO, "major page faults", "1"},
    {"storage", "io-bound", "save", METRICS ",off-cpu", EM_SEVERITY_INFO, "for storage .*fdatasync", "0.7"},
    {"cheap-calls", "syscall-heavy", "dribble", "syscalls", EM_SEVERITY_INFO, "cheap write calls", "0.5"},
    {"failing-calls", "failing-syscalls", "look-up", "syscalls", EM_SEVERITY_WARNING,
     "100% of the faccessat"},
    {"hot-function", "hot-function", "hot", "samples", EM_SEVERITY_INFO, "knead alone .* knead ← hot ← main",
     "0.3"},
};

static void test_inversion(void) {
  static const Case test = {"",      "sched-latency",     "invert",
                            "sched", EM_SEVERITY_WARNING, "Priority inversion.* meanwhile hog \\d+",
                            "1"};
  if (!needs_priority())
    return;
  g_auto(Outcome) faulty = run_case(&test, FALSE, NO_WORDS, NULL),
                  healthy = run_case(&test, TRUE, NO_WORDS, NULL);
  gboolean is_inverted[2] = {FALSE, FALSE};
  for (int i = 0; i < 2; i++) {
    const Outcome *outcome = i ? &healthy : &faulty;
    for (guint j = 0; j < outcome->findings->list->len; j++) {
      const EmFinding *finding = em_findings_at(outcome->findings, j);
      is_inverted[i] |= g_regex_match_simple(em_label("^Priority inversion.* %d ", (int)outcome->pid).text,
                                             finding->title, 0, 0) &&
                        strstr(finding->evidence, "meanwhile hog") && finding->severity == test.severity;
    }
  }
  g_assert_true(is_inverted[0]);
  g_assert_false(is_inverted[1]);
}

static void test_poor_data(void) {
  static const Case bare = {"",
                            "poor-data",
                            "hot",
                            "samples",
                            EM_SEVERITY_INFO,
                            "Many",
                            "0.3",
                            "tests/analysis/findings/bare-faults"},
                    whole = {"", "poor-data", "hot", "samples", .seconds = "0.3"};
  if (!needs_priority())
    return;
  g_auto(Outcome) faulty = run_case(&bare, TRUE, NO_WORDS, NULL),
                  healthy = run_case(&whole, TRUE, NO_WORDS, NULL);
  guint unnamed = 0, cut = 0;
  assert_raised(&bare, &faulty);
  for (guint i = 0; i < faulty.findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(faulty.findings, i);
    unnamed += strstr(finding->title, "without symbols") && strstr(finding->evidence, "is in bare-faults.");
    cut += strstr(finding->title, "cut short") && finding->proof.dwarf;
  }
  g_assert_cmpuint(unnamed, ==, 1);
  g_assert_cmpuint(cut, ==, 1);
  g_assert_null(finding_of(healthy.findings, "poor-data", healthy.pid));
}

static void test_merely_busy(void) {
  static const Case test = {"", NULL, "crowd", METRICS ",samples,off-cpu,sched,syscalls", .seconds = "1.3"};
  if (!needs_priority())
    return;
  g_auto(Outcome) busy = run_case(&test, TRUE, NO_WORDS, NULL);
  for (guint i = 0; i < busy.findings->list->len; i++)
    if (em_findings_at(busy.findings, i)->owner.id)
      g_assert_cmpint(em_findings_at(busy.findings, i)->severity, ==, EM_SEVERITY_INFO);
  /* One CPU at least was busy, in user space. */
  const double cpus = (double)em_catalog_get_int(em_recording_catalog(busy.findings->recording), EM_KEY_CPUS);
  g_assert_cmpfloat(
      em_test_sql_number(busy.findings->recording,
                         "SELECT max(b.value - ifnull(k.value, 0)) FROM counter b LEFT JOIN counter k"
                         " ON k.ts = b.ts AND k.name = 'system_kernel_pct' WHERE b.name = 'system_busy_pct'"),
      >, 40 / cpus);
}

static gboolean set_in(const char *folder, const char *name, const char *value) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  FILE *file = fopen(path, "r+e");
  return file && fputs(value, file) >= 0 && fclose(file) == 0;
}

static void set_quota(const char *group, const char *microseconds) {
  g_assert_true(set_in(group, "cpu.cfs_quota_us", microseconds) || set_in(group, "cpu.max", microseconds));
}

/* The quota is on the group above the process's own. */
static void test_throttled(void) {
  static const Case test = {
      "", "cpu-throttled", "limited", METRICS, EM_SEVERITY_WARNING, "quota of 0.05 CPUs", "1.8"};
  const gboolean is_v1 = g_file_test("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", G_FILE_TEST_EXISTS);
  g_autofree char *group =
                      g_strdup_printf("/sys/fs/cgroup%s/emberline-test-%d", is_v1 ? "/cpu" : "", getpid()),
                  *inner = g_build_filename(group, "inner", NULL),
                  *list = g_build_filename(inner, "cgroup.procs", NULL);
  if (g_mkdir(group, 0755) != 0 ||
      !(set_in(group, "cpu.shares", "262144") || set_in(group, "cpu.weight", "10000"))) {
    g_rmdir(group);
    g_test_skip("needs to make a cgroup with the CPU controller");
    return;
  }
  g_assert_no_errno(g_mkdir(inner, 0755));
  set_quota(group, "5000");
  g_auto(Outcome) faulty = run_case(&test, FALSE, NO_WORDS, list);
  set_quota(group, "200000");
  g_auto(Outcome) healthy =
      run_case(&(Case){"", NULL, "limited", METRICS, .seconds = "1"}, TRUE, NO_WORDS, list);
  g_assert_no_errno(g_rmdir(inner));
  g_assert_no_errno(g_rmdir(group));
  em_assert_contains(assert_raised(&test, &faulty)->advice, group);
  g_assert_null(finding_of(faulty.findings, "cpu-saturation", faulty.pid));
  g_assert_null(finding_of(healthy.findings, test.id, healthy.pid));
}

/* A machine has its CPU controller in one version only, so the files of version 2 are mocked. */
static void test_throttled_v2(void) {
  static const Case test = {
      "", "cpu-throttled", "mock", METRICS, EM_SEVERITY_INFO, "quota of 1.50 CPUs in 75%", "1"};
  static const char script[] =
      "umount -a -l -t cgroup,cgroup2 && mkdir -p $0/tree && mount -t cgroup2 none $0/tree"
      " && mount --bind $0 $0/tree && exec \"$@\"";
  g_autofree char *quota = em_test_write("cpu.max", "150000 100000\n", -1),
                  *folder = g_path_get_dirname(quota), *stat = em_test_write("cpu.stat", "", 0);
  if (!succeeds(WORDS("unshare", "-mC", "sh", "-c", script, folder, "true")))
    g_test_skip("needs mount and cgroup namespaces");
  else if (needs_priority())
    check_pair(&test, WORDS("unshare", "-mC", "sh", "-c", script, folder), stat);
}

/* These two take long and sleep, so they run beside all the others. */
static GSubprocess *leaks[2];
static char *leak_paths[2];

static void start_leaks(void) {
  g_autofree char *emberline = em_test_build_path("emberline"), *program = em_test_build_path(FAULTS);
  for (int i = 0; i < 2; i++) {
    leak_paths[i] = g_build_filename(g_get_home_dir(), em_label("leak-%d.emberline", i).text, NULL);
    leaks[i] = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL,
                                emberline, "record", "-o", leak_paths[i], "--interval=0.5", "--", program,
                                i ? "+leak" : "leak", "13", NULL);
  }
}

static Outcome finish_leak(int index, char **out) {
  g_autoptr(GSubprocess) process = leaks[index];
  g_autofree char *path = leak_paths[index];
  g_assert_true(g_subprocess_communicate_utf8(process, NULL, NULL, out, NULL, NULL));
  g_autoptr(EmRecording) recording = em_test_open(path);
  return outcome_of(recording, *out);
}

static void test_growth(void) {
  static const Case test = {"", "memory-growth", .severity = EM_SEVERITY_WARNING,
                            "by (3\\.[6-9]|4\\.[0-3])\\d MB a second"};
  if (!leaks[0])
    start_leaks();
  g_autofree char *out = NULL, *healthy_out = NULL;
  g_auto(Outcome) faulty = finish_leak(0, &out), healthy = finish_leak(1, &healthy_out);
  assert_raised(&test, &faulty);
  em_assert_contains(out, "\n[Warning] memory-growth: The memory of faults ");
  g_assert_null(finding_of(healthy.findings, test.id, healthy.pid));
}

int main(int argc, char **argv) {
  const gboolean runs_all = !g_strv_contains((const char *const *)argv, "-p");
  em_test_init(&argc, &argv);
  if (runs_all)
    start_leaks();
  add_made_up_tests();
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    g_test_add_data_func(em_label("/findings/%s", cases[i].name).text, &cases[i], test_case);
  g_test_add_func("/findings/inversion", test_inversion);
  g_test_add_func("/findings/poor-data", test_poor_data);
  g_test_add_func("/findings/merely-busy", test_merely_busy);
  g_test_add_func("/findings/throttled", test_throttled);
  g_test_add_func("/findings/throttled-v2", test_throttled_v2);
  g_test_add_func("/findings/growth", test_growth);
  return g_test_run();
}
