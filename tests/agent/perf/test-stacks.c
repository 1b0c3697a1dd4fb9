/* Stack samples, off-CPU time and scheduling of a workload that measures itself. Samples of cpu-clock also
 * fall into time that a hypervisor takes, so their bounds are wide. */
#include "agent/perf/recordings.h"

#include "base/units.h"

#include <sys/stat.h>

#define assert_near(actual, expected, share)                                                                 \
  g_assert_cmpfloat_with_epsilon(actual, expected, (expected) * (share))
#define PART (150.0 * EM_MILLISECOND)
#define OTHER_WARNINGS                                                                                       \
  "SELECT kind FROM warning WHERE kind NOT IN ('missing_switch', 'no_node_file') ORDER BY 1"
#define WITHOUT_CAPABILITIES WORDS("setpriv", "--bounding-set=-all", "--inh-caps=-all")

static char *workload;

static double reported(const char *output, const char *name) {
  const char *line = strstr(output, name);
  g_assert_nonnull(line);
  return g_ascii_strtod(line + strlen(name), NULL);
}

static void assert_split(EmRecording *recording) {
  const double three = weigh(recording, "cpu-clock", "stacks-workload", "*main;three_parts;burn*"),
               one = weigh(recording, "cpu-clock", "stacks-workload", "*main;one_part;burn*");
  g_test_message("three parts %.0f ns, one part %.0f ns", three, one);
  assert_near(three, 3 * PART, 0.3);
  assert_near(three / (three + one), 0.75, 0.1);
}

static void test_command(void) {
  if (!needs_root())
    return;
  g_autofree char *output = NULL;
  g_autoptr(EmRecording) recording =
      record_under(NO_WORDS,
                   WORDS("--collect=cpu,samples,off-cpu", "--event=cpu-clock", "--interval=0.1",
                         "--buffer-size=1", "--", workload, "split", "naps", "children"),
                   &output);
  assert_split(recording);
  assert_near(weigh(recording, "cpu-clock", "*", "*main;have_children;one_part*"), 4 * PART, 0.3);
  const double long_nap = weigh(recording, "off-cpu", "*", "*;long_nap;nap;*"),
               short_nap = weigh(recording, "off-cpu", "*", "*;short_nap;nap;*");
  g_test_message("off-CPU %.0f and %.0f ns; %s", long_nap, short_nap, output);
  assert_near(long_nap, reported(output, "long_nap "), 0.05);
  assert_near(short_nap, reported(output, "short_nap "), 0.1);
  g_assert_cmpfloat(weigh(recording, "off-cpu", "*", "*;long_nap;*;do_nanosleep;*"), >, 0);
  assert_property(recording, EM_KEY_BUFFER_SIZE, "1048576");
  em_assert_rows(recording, OTHER_WARNINGS, "");
  /* Five processes, each with one upid and one utid for both its readings and its stacks. */
  em_assert_rows(recording,
                 "SELECT count(*), count(DISTINCT pid) FROM process WHERE name = 'stacks-workload'", "5|5\n");
  em_assert_rows(recording, "SELECT count(DISTINCT utid) FROM sample WHERE utid IN (SELECT utid FROM metric)",
                 "5\n");
  em_assert_rows(recording,
                 "SELECT count(*) FROM sample WHERE ts > (SELECT max(ts) FROM metric) + 50000000"
                 " OR ts < (SELECT min(ts - dur) FROM metric) - 1000000",
                 "0\n");
}

static void test_system(void) {
  if (!needs_root())
    return;
  g_autofree char *path = em_test_path("system.emberline");
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--collect=cpu,samples,off-cpu,sched", "--event=cpu-clock",
            "--frequency=499", "--interval=0.2");
  wait_for(has_rows(path));
  g_autofree char *link = em_test_path("only-here");
  g_assert_cmpint(symlink(workload, link), ==, 0);
  g_assert_true(succeeds(WORDS(link, "split")));
  g_assert_cmpint(end_with(recorder, SIGINT), ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_near(weigh(recording, "cpu-clock", "only-here", "*main;three_parts;burn*"), 3 * PART, 0.3);
  em_assert_rows(recording,
                 "SELECT count(DISTINCT utid), count(DISTINCT upid) FROM thread WHERE name = 'only-here'",
                 "1|1\n");
  em_assert_rows(recording, "SELECT DISTINCT event FROM sample ORDER BY 1", "cpu-clock\noff-cpu\n");
  em_assert_rows(recording,
                 "SELECT count(*) FROM sample JOIN thread USING (utid) WHERE tid = 0 AND event = 'off-cpu'",
                 "0\n");
  /* Having exited, it waits no longer. */
  em_assert_rows(
      recording,
      WITH_PATHS
      "SELECT count(*) FROM sample JOIN path ON id = stack_id WHERE event = 'off-cpu' AND text GLOB '*do_task_dead*'",
      "0\n");
}

static void test_scheduling(void) {
  if (!needs_root())
    return;
  g_autofree char *output = NULL;
  g_autoptr(EmRecording) recording =
      record_under(NO_WORDS, WORDS("--collect=cpu,samples,sched", "--", workload, "wake"), &output);
  const double running = em_test_sql_number(
      recording, "SELECT total(dur) FROM sched JOIN thread USING (utid) WHERE name = 'waker' AND dur > 0");
  /* Some kernels omit a switch, which leaves the whole run before it unknown. */
  const double unknown =
      em_test_sql_number(recording, "SELECT total(dur) FROM thread_state JOIN thread USING (utid)"
                                    " WHERE name = 'waker' AND state IS NULL AND dur > 0");
  g_test_message("ran %.0f ns, and %.0f ns are unknown; %s", running, unknown, output);
  g_assert_cmpfloat(running, <, 1.3 * reported(output, "cpu "));
  g_assert_cmpfloat(running + unknown, >, 0.7 * reported(output, "cpu "));
  if (unknown > 0)
    em_assert_rows(recording, "SELECT kind FROM warning WHERE kind = 'missing_switch'", "missing_switch\n");
  /* Twenty bytes and the end of the pipe. A sleeper that was kept from its CPU takes several at once. */
  const double wakeups = em_test_sql_number(
      recording,
      "SELECT count(*) FROM thread_state s JOIN thread t USING (utid) JOIN thread w ON w.utid = waker_utid"
      " WHERE t.name = 'sleeper' AND w.name = 'waker' AND state = 'R'");
  g_assert_cmpfloat(wakeups, >=, 10);
  g_assert_cmpfloat(wakeups, <=, 24);
  em_assert_rows(recording,
                 "SELECT count(*), count(DISTINCT upid) FROM thread WHERE name IN ('waker', 'sleeper')",
                 "2|1\n");
  em_assert_rows(recording,
                 "SELECT count(DISTINCT utid) FROM sched JOIN thread USING (utid) WHERE name = 'waker'"
                 " AND utid IN (SELECT utid FROM metric) AND utid IN (SELECT utid FROM sample)",
                 "1\n");
  em_assert_rows(recording, "SELECT count(DISTINCT event) FROM sample", "1\n");
  const char *event = em_catalog_get(em_recording_catalog(recording), EM_KEY_SAMPLED_EVENT);
  g_assert_cmpstr(event, ==,
                  succeeds(WORDS("sh", "-c", "perf stat -e cycles true 2>&1 | grep -q '[0-9] *cycles'"))
                      ? "cycles"
                      : "cpu-clock");
}

/* With `by_name`, another process of that name comes later. */
static void test_running(gconstpointer by_name) {
  if (!needs_root())
    return;
  g_autofree char *path = em_test_path("running.emberline"), *gate = em_test_path("gate");
  g_autofree char *name = g_strdup_printf("named-%d", getpid()), *link = em_test_path(name);
  g_assert_cmpint(symlink(workload, link), ==, 0);
  g_setenv("GATE", gate, TRUE);
  g_autoptr(GSubprocess) target = start(link, "serve", "children", "stay");
  g_autofree char *threads =
      g_strdup_printf("grep -q early /proc/%s/task/*/comm", g_subprocess_get_identifier(target));
  wait_for(succeeds(WORDS("sh", "-c", threads)));
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--collect=cpu,samples,off-cpu", "--event=cpu-clock",
            "--interval=0.1", by_name ? "--process" : "--pid",
            by_name ? name : g_subprocess_get_identifier(target));
  wait_for(has_rows(path));
  g_free(em_test_write("gate", "", 0));
  if (by_name)
    g_assert_true(succeeds(WORDS(link, "naps", "split")));
  g_autofree char *settled =
      g_strdup_printf("grep -q later /proc/%s/task/*/comm && sleep 0.6", g_subprocess_get_identifier(target));
  wait_for(succeeds(WORDS("sh", "-c", settled)));
  g_assert_cmpint(end_with(recorder, SIGINT), ==, 0);
  end_with(target, SIGKILL);

  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_near(weigh(recording, "cpu-clock", "early", "*work_when_told;work_as;one_part*"), PART, 0.4);
  assert_near(weigh(recording, "cpu-clock", "late", "*work_as;one_part*"), PART, 0.4);
  if (by_name)
    assert_near(weigh(recording, "cpu-clock", name, "*main;one_part*"), PART, 0.4);
  /* One thread waited throughout, and one still does. */
  const EmRange span = em_recording_span(recording);
  assert_near(weigh(recording, "off-cpu", "stuck", "?waiting since before*"), (double)(span.to - span.from),
              0.1);
  g_assert_cmpfloat(weigh(recording, "off-cpu", "stuck-later", "*pipe_read*"), >, 0.5 * EM_SECOND);
  em_assert_rows(recording, "SELECT count(*) - count(DISTINCT tid) FROM thread", "0\n");
}

static void test_unprivileged(void) {
  g_autofree char *level = NULL;
  if (!g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL) ||
      !g_str_equal(level, "2\n")) {
    g_test_skip("needs kernel.perf_event_paranoid=2");
    return;
  }
  g_autofree char *output = NULL;
  g_autoptr(EmRecording) recording = record_under(
      geteuid() ? NO_WORDS : WITHOUT_CAPABILITIES,
      WORDS("--collect=samples,off-cpu,sched", "--event=cpu-clock", "--", workload, "split", "naps"),
      &output);
  assert_split(recording);
  assert_property(recording, EM_KEY_OBSTACLE_PREFIX "samples", "perf_user_only");
  assert_property(recording, EM_KEY_OBSTACLE_PREFIX "off-cpu", "no_off_cpu_stacks");
  assert_property(recording, EM_KEY_OBSTACLE_PREFIX "sched", "sched_denied");
  em_assert_contains(output, "kernel.perf_event_paranoid=1");
  g_assert_cmpfloat(weigh(recording, "off-cpu", "*", "?no stack?"), >,
                    0.95 * (reported(output, "long_nap ") + reported(output, "short_nap ")));
}

static void test_events(void) {
  if (!needs_root())
    return;
  /* perf counts the same calls. */
  g_auto(EmTestRun) perf = em_test_spawn(
      NULL, WORDS("perf", "stat", "-x,", "-e", "syscalls:sys_enter_clock_nanosleep", workload, "naps"));
  g_autoptr(EmRecording) calls =
      record("--collect=samples", "--event=syscalls:sys_enter_clock_nanosleep", "--", workload, "naps");
  g_assert_cmpfloat(weigh(calls, "syscalls:sys_enter_clock_nanosleep", "*", "*_nap;nap;*"), ==,
                    g_ascii_strtod(perf.err, NULL));
  em_assert_rows(calls, "SELECT count(*) FROM sample", "10\n");

  g_autoptr(EmRecording) unknown =
      record("--collect=cpu,samples", "--event=sched:none", "--", workload, "clock");
  assert_property(unknown, EM_KEY_OBSTACLE_PREFIX "samples", "unknown_event");
  g_assert_cmpfloat(em_test_sql_number(unknown, "SELECT count(*) FROM metric"), >, 0);

  g_autoptr(EmRecording) dwarf =
      record("--collect=samples", "--event=task-clock", "--call-graph=dwarf", "--", workload, "clock");
  /* The C library has no frame pointers, and the leaf is in the vDSO or the kernel. */
  const double in_clock = weigh(dwarf, "task-clock", "*", "*clock_gettime*");
  g_assert_cmpfloat(in_clock, >, 0);
  g_assert_cmpfloat(weigh(dwarf, "task-clock", "*", "_start;*;main;burn;*now;*clock_gettime*"), >=,
                    0.95 * in_clock);
}

/* The workload stops the agent while it runs, so the rings fill, and nothing is written to them afterwards.
 */
static void test_lost(void) {
  if (!needs_root())
    return;
  g_autoptr(EmRecording) recording =
      record("--collect=samples", "--event=cpu-clock", "--frequency=4000", "--buffer-size=0.0625", "--", "sh",
             "-c", "kill -STOP $PPID; \"$0\" split; exec kill -CONT $PPID", workload);
  const double kept = em_test_sql_number(recording, "SELECT count(*) FROM sample");
  const double lost =
      em_test_sql_number(recording, "SELECT total(count) FROM warning WHERE kind = 'lost_events'");
  g_assert_cmpfloat(lost, >, 0);
  assert_near(kept + lost, 0.6 * 4000, 0.3);
}

/* The recorder is stopped for several rings' worth of samples, so the agent cannot write. */
static void test_blocked_output(void) {
  if (!needs_root())
    return;
  g_autoptr(EmRecording) recording = record(
      "--collect=samples", "--event=cpu-clock", "--frequency=8000", "--buffer-size=0.5", "--", "sh", "-c",
      "read -r _ _ _ recorder _ < /proc/$PPID/stat; kill -STOP $recorder; \"$0\" split split split split; kill -CONT $recorder",
      workload);
  assert_near(weigh(recording, "cpu-clock", "*", "*;three_parts;*"), 12 * PART, 0.3);
  em_assert_rows(recording, "SELECT count FROM warning WHERE kind = 'lost_events'", "");
}

static void test_limits(void) {
  if (!needs_root())
    return;
  if (!succeeds(WORDS("unshare", "-pf", "--mount-proc", "true"))) {
    g_test_skip("needs PID namespaces");
    return;
  }
  g_autoptr(EmRecording) inside =
      record_under(WORDS("unshare", "-pf", "--mount-proc"),
                   WORDS("--collect=cpu,samples,sched", "--event=cpu-clock", "--", workload, "split"), NULL);
  assert_split(inside);
  assert_property(inside, EM_KEY_OBSTACLE_PREFIX "sched", "sched_in_namespace");
  em_assert_rows(inside, "SELECT count(DISTINCT utid) FROM sample WHERE utid IN (SELECT utid FROM metric)",
                 "1\n");

  g_autoptr(EmRecording) few =
      record_under(WORDS("prlimit", "--nofile=24:24"),
                   WORDS("--collect=cpu,samples,off-cpu", "--", workload, "clock"), NULL);
  assert_property(few, EM_KEY_OBSTACLE_PREFIX "samples", "perf_descriptors");
  g_assert_cmpfloat(em_test_sql_number(few, "SELECT count(*) FROM metric"), >, 0);

  g_autoptr(EmRecording) cramped =
      record_under(WORDS("prlimit", "--memlock=0:0", "setpriv", "--bounding-set=-ipc_lock"),
                   WORDS("--collect=cpu,samples", "--buffer-size=512", "--", workload, "clock"), NULL);
  const char *obstacle = em_catalog_get(em_recording_catalog(cramped), EM_KEY_OBSTACLE_PREFIX "samples");
  /* The allowance is the user's, so other profilers may have taken all of it. */
  g_assert_true(g_strv_contains(WORDS("perf_small_buffer", "perf_no_buffer"), obstacle));
}

/* The list of online CPUs is a file of the test's own, to which the command adds one. */
static void test_new_cpu(void) {
  if (!needs_root())
    return;
  if (g_get_num_processors() < 2 || !succeeds(WORDS("unshare", "-m", "true"))) {
    g_test_skip("needs two CPUs and mount namespaces");
    return;
  }
  g_autofree char *list = em_test_write("online", "0\n", -1);
  g_autoptr(EmRecording) recording = record_under(
      WORDS("unshare", "-m", "sh", "-c", "mount --bind \"$0\" /sys/devices/system/cpu/online && exec \"$@\"",
            list),
      WORDS("--collect=samples", "--interval=0.1", "--", "sh", "-c", "echo 0-1 >\"$0\"; sleep 0.3", list),
      NULL);
  assert_property(recording, EM_KEY_OBSTACLE_PREFIX "samples", "perf_new_cpu");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  workload = em_test_build_path(WORKLOAD);
  g_test_add_func("/stacks/command", test_command);
  g_test_add_func("/stacks/system", test_system);
  g_test_add_func("/stacks/scheduling", test_scheduling);
  g_test_add_data_func("/stacks/pid", NULL, test_running);
  g_test_add_data_func("/stacks/name", "", test_running);
  g_test_add_func("/stacks/unprivileged", test_unprivileged);
  g_test_add_func("/stacks/events", test_events);
  g_test_add_func("/stacks/lost", test_lost);
  g_test_add_func("/stacks/blocked-output", test_blocked_output);
  g_test_add_func("/stacks/limits", test_limits);
  g_test_add_func("/stacks/new-cpu", test_new_cpu);
  return g_test_run();
}
