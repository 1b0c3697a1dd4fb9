/* Each rule on a real recording in which its fault of faults.c runs beside the healthy twin. */
#include "agent/perf/recordings.h"
#include "analysis/findings/checks.h"

#include <glib/gstdio.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define FAULTS "tests/analysis/findings/faults"
#define BARE_FAULTS "tests/analysis/findings/bare-faults"
#define METRICS "cpu,memory,io,switches"
/* A warning takes a second. */
#define USUAL_SECONDS "1.25"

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

static gboolean is_of(const EmFindings *findings, const EmFinding *finding, const char *id, gint64 pid) {
  const EmCatalog *catalog = em_recording_catalog(findings->recording);
  const EmUpid upid = finding->owner.kind == EM_PICK_THREAD
                          ? em_catalog_thread(catalog, finding->owner.id)->upid
                          : finding->owner.id;
  return g_str_equal(finding->id, id) && em_catalog_process(catalog, upid)->pid == pid;
}

const EmFinding *finding_of(const EmFindings *findings, const char *id, gint64 pid) {
  for (guint i = 0; i < findings->list->len; i++)
    if (is_of(findings, em_findings_at(findings, i), id, pid))
      return em_findings_at(findings, i);
  return NULL;
}

/* A line for each of the rule's findings about the process. */
static char *describe(const EmFindings *findings, const char *id, gint64 pid) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    g_autofree char *proof = em_proof_describe(&finding->proof);
    if (is_of(findings, finding, id, pid))
      g_string_append_printf(text, "%s: %s %s %s %s\n", em_severity_name(finding->severity), finding->title,
                             finding->evidence, finding->advice, proof ? proof : "");
  }
  return g_string_free(text, FALSE);
}

typedef enum {
  IN_BACKGROUND = 1 << 0, /* It mostly sleeps, so it is recorded beside the other tests. */
  UNPRIVILEGED = 1 << 1,
  ON_STORAGE = 1 << 2,
  BY_DWARF = 1 << 3,
  STRIPPED = 1 << 4,
  STRIPPED_TWIN = 1 << 5,
} Traits;

typedef struct {
  const char *name, *id, *mode, *collect;
  const char *pattern; /* Of describe(). */
  const char *seconds;
  Traits traits;
  const char *forbidden; /* The same for the twin; NULL forbids all. */
  GSubprocess *recorder;
} Case;

static Case cases[] = {
    {"saturation", "cpu-saturation", "crowd", METRICS ",sched", "^warning.* ran instead: .*hog \\d+"},
    {"saturation-by-metrics", "cpu-saturation", "crowd", METRICS,
     "^warning.* processes were .*hog \\d+.*“sched”"},
    {"single-thread", "single-thread-bound", "serial", METRICS, "^info.* together ran \\d%", "0.8"},
    {"system-time", "high-system-time", "kernel", METRICS, "^warning.* kernel takes (\\d\\d|100)%"},
    {"lock", "lock-contention", "contend", "off-cpu,sched",
     "^warning.* 4 threads waited .* ← update_ledger.* woken most often by the thread faults \\d+", "0.7",
     BY_DWARF},
    {"lock-without-symbols", "lock-contention", "contend", "off-cpu,sched",
     "^info.* take turns.* woken most often", "0.5", STRIPPED | STRIPPED_TWIN},
    {"lock-by-metrics", "lock-contention", "contend", METRICS, "^info.* 4 working threads.*“off-cpu,sched”"},
    {"switches", "switch-storm", "ping-pong", METRICS, "^warning.*\\d{5} times a second"},
    {"latency", "sched-latency", "late", "sched", "^warning.* waits up to .* ran instead: hog \\d+", "0.7"},
    {"latency-by-metrics", "sched-latency", "late", METRICS, "^info.* on average"},
    {"inversion", "sched-latency", "invert", "sched", "^warning: Priority inversion.* meanwhile hog \\d+",
     "0.7", .forbidden = "inversion"},
    {"hot-function", "hot-function", "hot", "samples", "^info.* knead alone .* knead ← hot ← main", "0.5"},
    {"poor-data", "poor-data", "hot", "samples",
     "(?s)^(?=.*without symbols.* is in bare-faults\\.).*cut short.*--call-graph dwarf", "0.5", STRIPPED},
    {"major-faults", "memory-pressure", "fault", METRICS, "major page faults", "1.5",
     IN_BACKGROUND | ON_STORAGE},
    {"storage", "io-bound", "save", METRICS ",off-cpu", "for storage .*fdatasync", "1.5",
     IN_BACKGROUND | ON_STORAGE},
    {"cheap-calls", "syscall-heavy", "dribble", "syscalls", "cheap write calls", "0.5"},
    {"failing-calls", "failing-syscalls", "look-up", "syscalls", "^warning: 100% of the faccessat", "2",
     IN_BACKGROUND},
    {"growth", "memory-growth", "leak", METRICS, "^warning.* by (3\\.[6-9]|4\\.[0-3])\\d MB a second", "13",
     IN_BACKGROUND | UNPRIVILEGED},
};

static gboolean has_priority(void) {
  static int is_possible = -1;
  if (is_possible < 0)
    is_possible =
        geteuid() == 0 && g_get_num_processors() > 1 &&
        succeeds(WORDS("chrt", "-f", "1", "perf", "stat", "-a", "-e", "sched:sched_switch", "true"));
  return is_possible;
}

/* Why the case cannot run here, or NULL. */
static const char *find_obstacle(Traits traits) {
  struct statfs system;
  g_assert_no_errno(statfs(g_get_home_dir(), &system));
  if (traits & ON_STORAGE && system.f_type == TMPFS_MAGIC)
    return "needs a temporary folder on storage";
  return traits & UNPRIVILEGED || has_priority()
             ? NULL
             : "needs root, perf, tracepoints, real-time priorities and two CPUs";
}

static char *path_of(const Case *test, const char *suffix) {
  return g_strconcat(g_get_home_dir(), "/", test->name, suffix, NULL);
}

/* The twin's file has a "+" after the name. */
static void start_case(Case *test, const char *file) {
  g_autofree char *emberline = em_test_build_path("emberline"), *out = path_of(test, ".emberline"),
                  *data = path_of(test, ".data"),
                  *fault = em_test_build_path(test->traits & STRIPPED ? BARE_FAULTS : FAULTS),
                  *twin = em_test_build_path(test->traits & STRIPPED_TWIN ? BARE_FAULTS : FAULTS);
  test->recorder = g_subprocess_new(
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, NULL, emberline, "record", "-o", out,
      "--interval=0.1", "--collect", test->collect, "--call-graph", test->traits & BY_DWARF ? "dwarf" : "fp",
      "--", "sh", "-c", "\"$1\" +$2 $3 \"$4+\" & \"$0\" $2 $3 \"$4\"; wait", fault, twin, test->mode,
      test->seconds ? test->seconds : USUAL_SECONDS, file ? file : data, NULL);
  g_assert_nonnull(test->recorder);
}

/* Returns what `record` printed. */
static char *finish_case(Case *test) {
  g_autoptr(GSubprocess) recorder = g_steal_pointer(&test->recorder);
  char *out = NULL;
  g_assert_true(g_subprocess_communicate_utf8(recorder, NULL, NULL, &out, NULL, NULL));
  if (!g_subprocess_get_successful(recorder))
    g_error("record failed: %s", out);
  return out;
}

static gint64 read_pid(const char *out, const char *key) {
  em_assert_contains(out, key);
  return g_ascii_strtoll(strstr(out, key) + strlen(key), NULL, 10);
}

static void assert_match(const char *pattern, const char *text, gboolean is_wanted) {
  if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0) != is_wanted)
    g_error("“%s” should %s “%s”", text, is_wanted ? "match" : "not match", pattern);
}

/* The twin is also judged alone, where nothing worse can hide it. Returns the findings of both. */
static EmFindings *check(const Case *test, const char *out) {
  const gint64 twin = read_pid(out, "twin=");
  g_autofree char *path = path_of(test, ".emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autoptr(EmSelection) selection = em_selection_new();
  const double upid =
      em_test_sql_number(recording, em_label("SELECT max(upid) FROM process WHERE pid = %d", (int)twin).text);
  em_selection_add(selection, (EmPick){EM_PICK_PROCESS, (EmUpid)upid});
  g_autoptr(EmFindings) both = find_in(recording, NULL), alone = find_in(recording, selection);
  g_autofree char *raised = describe(both, test->id, read_pid(out, "fault=")),
                  *beside = describe(both, test->id, twin), *apart = describe(alone, test->id, twin);
  assert_match(test->pattern, raised, TRUE);
  assert_match(test->forbidden ? test->forbidden : ".", beside, FALSE);
  assert_match(test->forbidden ? test->forbidden : ".", apart, FALSE);
  em_assert_contains(out, em_label("] %s: ", test->id).text);
  return g_steal_pointer(&both);
}

static gboolean is_skipped(Traits traits) {
  const char *obstacle = find_obstacle(traits);
  if (obstacle)
    g_test_skip(obstacle);
  return obstacle != NULL;
}

static void test_case(gconstpointer data) {
  Case *test = (Case *)data;
  if (is_skipped(test->traits))
    return;
  if (!test->recorder)
    start_case(test, NULL);
  g_autofree char *out = finish_case(test);
  em_findings_unref(check(test, out));
}

static void test_merely_busy(void) {
  if (is_skipped(0))
    return;
  g_autofree char *program = em_test_build_path(FAULTS);
  g_autoptr(EmRecording) recording =
      record("--interval=0.25", "--collect=cpu,memory,io,switches,samples,off-cpu,sched,syscalls", "--",
             program, "busy", USUAL_SECONDS);
  g_autoptr(EmFindings) findings = find_in(recording, NULL);
  /* What is about nobody, such as swapping or lost events, may be true of the machine that runs the test. */
  for (guint i = 0; i < findings->list->len; i++)
    if (em_findings_at(findings, i)->owner.id)
      g_assert_cmpint(em_findings_at(findings, i)->severity, ==, EM_SEVERITY_INFO);
  /* One CPU at least was busy, in user space. */
  const double cpus = (double)em_catalog_get_int(em_recording_catalog(recording), EM_KEY_CPUS);
  g_assert_cmpfloat(
      em_test_sql_number(recording,
                         "SELECT max(b.value - ifnull(k.value, 0)) FROM counter b LEFT JOIN counter k"
                         " ON k.ts = b.ts AND k.name = 'system_kernel_pct' WHERE b.name = 'system_busy_pct'"),
      >, 40 / cpus);
}

static gboolean set_in(const char *folder, const char *name, const char *value) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  FILE *file = fopen(path, "r+e");
  return file && fputs(value, file) >= 0 && fclose(file) == 0;
}

/* The quota is on the group above the process's own. Its weight keeps other load from mattering. */
static gboolean make_group(const char *group, const char *microseconds) {
  g_autofree char *inner = g_build_filename(group, "inner", NULL);
  return g_mkdir(group, 0755) == 0 &&
         (set_in(group, "cpu.shares", "262144") || set_in(group, "cpu.weight", "10000")) &&
         (set_in(group, "cpu.cfs_quota_us", microseconds) || set_in(group, "cpu.max", microseconds)) &&
         g_mkdir(inner, 0755) == 0;
}

static void remove_group(const char *group) {
  g_autofree char *inner = g_build_filename(group, "inner", NULL);
  g_rmdir(inner);
  g_rmdir(group);
}

static void test_throttled(void) {
  Case test = {"throttled", "cpu-throttled", "limited", METRICS, NULL, "1.6"};
  const gboolean is_v1 = g_file_test("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", G_FILE_TEST_EXISTS);
  g_autofree char *group =
                      g_strdup_printf("/sys/fs/cgroup%s/emberline-test-%d", is_v1 ? "/cpu" : "", getpid()),
                  *roomy = g_strconcat(group, "+", NULL), *out = NULL,
                  *pattern = g_strdup_printf("^warning.* quota of 0.05 CPUs.* in %s/cpu", group);
  if (make_group(group, "5000") && make_group(roomy, "200000")) {
    start_case(&test, group);
    out = finish_case(&test);
  }
  remove_group(group);
  remove_group(roomy);
  if (!out) {
    g_test_skip("needs to make a cgroup with the CPU controller");
    return;
  }
  test.pattern = pattern;
  g_autoptr(EmFindings) findings = check(&test, out);
  g_assert_null(finding_of(findings, "cpu-saturation", read_pid(out, "fault=")));
}

/* A machine has its CPU controller in one version only, so the files of version 2 are mocked. */
static void test_throttled_v2(void) {
  static const char script[] =
      "umount -a -l -t cgroup,cgroup2 && mkdir -p $0/tree && mount -t cgroup2 none $0/tree"
      " && mount --bind $0 $0/tree && exec \"$@\"";
  g_autofree char *quota = em_test_write("cpu.max", "150000 100000\n", -1),
                  *folder = g_path_get_dirname(quota), *stat = em_test_write("cpu.stat", "", 0),
                  *program = em_test_build_path(FAULTS), *out = NULL;
  if (is_skipped(0))
    return;
  if (!succeeds(WORDS("unshare", "-mC", "sh", "-c", script, folder, "true"))) {
    g_test_skip("needs mount and cgroup namespaces");
    return;
  }
  g_autoptr(EmRecording) recording =
      record_under(WORDS("unshare", "-mC", "sh", "-c", script, folder),
                   WORDS("--interval=0.1", "--", program, "mock", "1", stat), &out);
  g_autoptr(EmFindings) findings = find_in(recording, NULL);
  g_autofree char *raised = describe(findings, "cpu-throttled", read_pid(out, "fault="));
  assert_match("quota of 1.50 CPUs in 75%", raised, TRUE);
}

int main(int argc, char **argv) {
  const gboolean runs_all =
      !g_strv_contains((const char *const *)argv, "-p") && !g_strv_contains((const char *const *)argv, "-l");
  em_test_init(&argc, &argv);
  add_made_up_tests();
  g_test_add_func("/findings/merely-busy", test_merely_busy);
  g_test_add_func("/findings/throttled", test_throttled);
  g_test_add_func("/findings/throttled-v2", test_throttled_v2);
  for (Case *test = cases; test < cases + G_N_ELEMENTS(cases); test++) {
    g_test_add_data_func(em_label("/findings/%s", test->name).text, test, test_case);
    if (runs_all && test->traits & IN_BACKGROUND && !find_obstacle(test->traits))
      start_case(test, NULL);
  }
  return g_test_run();
}
