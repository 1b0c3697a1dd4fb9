/* `emberline record`: its targets, the ways in which it ends, and its refusals. */
#include "background.h"

#include "base/units.h"
#include "tasks/nodes/processes.h"

#include <sys/stat.h>
#include <unistd.h>

#define WORKLOAD "tests/tasks/metrics-workload"

static void test_system(void) {
  g_autofree char *path = em_test_write("out.emberline", "an older file", -1);
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--duration", "0.5", "--interval=0.25");
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_TARGET, "system");
  assert_property(recording, EM_KEY_END_REASON, "duration");
  assert_property(recording, EM_KEY_COLLECT, "cpu,memory,io,switches");
  assert_property(recording, EM_KEY_INTERVAL, "250000000");
  assert_property(recording, EM_KEY_HOST, g_get_host_name());
  g_assert_cmpint(em_recording_span(recording).to - em_recording_span(recording).from, >=,
                  450 * EM_MILLISECOND);
  g_autofree char *query = g_strdup_printf(
      "SELECT c.name FROM process c JOIN process p ON c.parent_upid = p.upid WHERE p.pid = %d AND c.pid",
      getpid());
  em_assert_rows(recording, query, "emberline\n");
  g_assert_cmpfloat_with_epsilon(
      em_test_sql_number(recording, "SELECT max(value) / 1e3 FROM clock WHERE name = 'realtime'"),
      (double)g_get_real_time(), WAIT_LIMIT);
  struct stat status;
  g_assert_no_errno(stat(path, &status));
  g_assert_cmpint(status.st_mode & 0777, ==, 0600);
}

static void test_output_and_status(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--", "sh", "-c",
                                      "echo \"$@\"; echo oops >&2; exit 7", "sh", "--", "-o");
  g_assert_cmpint(run.status, ==, 0);
  g_assert_true(g_str_has_prefix(run.out, "-- -o\n"));
  g_assert_true(g_str_has_prefix(run.err, "oops\n"));
  em_assert_contains(run.err, "exited with status 7");
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_EXIT_STATUS, "7");
  assert_property(recording, EM_KEY_END_REASON, "exited");
  assert_property(recording, EM_KEY_TARGET, "sh -c 'echo \"$@\"; echo oops >&2; exit 7' sh -- -o");
}

static void test_much_output(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) direct = em_test_spawn(NULL, (const char *const[]){"seq", "300000", NULL});
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "seq", "300000");
  g_assert_true(g_str_has_prefix(run.out, direct.out));
}

static void test_command_inherits_nothing(void) {
  /* Signals from 32 up are the C library's own. */
  static const char probe[] =
      "grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -c 17-; ulimit -n; ls /proc/self/fd";
  g_autofree char *path = em_test_path("out.emberline");
  g_autofree char *program = em_test_build_path("emberline");
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, (const char *const[]){"env", "--default-signal", "sh", "-c", "ulimit -S -n 100 && exec \"$@\"",
                                  "sh", program, "record", "-o", path, "sh", "-c", probe, NULL});
  g_autofree char *start = g_strndup(run.out, strlen("00000000\n00000000\n100\n0\n1\n2\n3\n"));
  start[0] = start[9] = '0';
  g_assert_cmpstr(start, ==, "00000000\n00000000\n100\n0\n1\n2\n3\n");
  g_assert_false(g_ascii_isdigit(run.out[strlen(start)]));
}

static void test_duration_ends_group(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--duration=0.5", "sh", "-c",
                                      "trap '' TERM; sleep 100 & echo $!; wait");
  g_assert_cmpint(run.status, ==, 0);
  g_assert_cmpint(atoi(run.out), >, 0);
  g_assert_true(is_gone(atoi(run.out)));
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_EXIT_SIGNAL, "9");
  assert_property(recording, EM_KEY_END_REASON, "duration");
}

static void test_stop(gconstpointer signal) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--interval=0.1", "sleep", "100");
  wait_for(has_rows(path));
  g_assert_cmpint(end_with(recorder, GPOINTER_TO_INT(signal)), ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "stopped");
  assert_property(recording, EM_KEY_EXIT_SIGNAL, "15");
}

static void test_lost_agent(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autofree char *note = em_test_path("agent");
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--interval=0.1", "sh", "-c",
            "echo $PPID >\"$0.new\"; mv \"$0.new\" \"$0\"; exec sleep 100", note);
  wait_for(has_rows(path) && g_file_test(note, G_FILE_TEST_EXISTS));
  g_autofree char *agent = em_test_read(note, NULL);
  g_assert_cmpint(atoi(agent), >, 1);
  g_assert_no_errno(kill(atoi(agent), SIGKILL));
  g_assert_true(g_subprocess_wait(recorder, NULL, NULL));
  g_assert_cmpint(g_subprocess_get_exit_status(recorder), ==, 1);
  g_assert_true(has_rows(path));
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "lost");
}

static void test_size_limit(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--interval=0.1", "--max-size=0.01");
  em_assert_contains(run.err, "size limit");
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "size");
}

static void test_pids(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autoptr(GSubprocess) first = start(WORKLOAD, "idle", "100000");
  g_autoptr(GSubprocess) second = start(WORKLOAD, "idle", "100001");
  g_autofree char *pids =
      g_strjoin(",", g_subprocess_get_identifier(first), g_subprocess_get_identifier(second), NULL);
  g_autoptr(GSubprocess) recorder = start("emberline", "record", "-o", path, "--interval=0.1", "--pid", pids);
  wait_for(has_rows(path));
  end_with(first, SIGTERM);
  end_with(second, SIGTERM);
  g_assert_true(g_subprocess_wait_check(recorder, NULL, NULL));
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autofree char *target = g_strconcat("pid ", pids, NULL);
  assert_property(recording, EM_KEY_TARGET, target);
  assert_property(recording, EM_KEY_END_REASON, "exited");
  em_assert_rows(recording, "SELECT substr(cmdline, -11) FROM process ORDER BY 1",
                 "idle 100000\nidle 100001\n");
}

static void test_name(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_autofree char *name = g_strdup_printf("longer-than-the-kernel-keeps-%d", getpid());
  g_autofree char *link = em_test_path(name);
  g_autofree char *workload = em_test_build_path(WORKLOAD);
  g_assert_no_errno(symlink(workload, link));
  g_autoptr(GSubprocess) early = start(link, "idle", "100000");
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--interval=0.1", "--process", name);
  wait_for(has_rows(path));
  end_with(early, SIGTERM);
  g_usleep(250 * G_TIME_SPAN_MILLISECOND);
  g_autoptr(GSubprocess) late = start(link, "idle", "800");
  g_assert_true(g_subprocess_wait_check(late, NULL, NULL));
  g_assert_cmpint(end_with(recorder, SIGTERM), ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(
      recording,
      "SELECT substr(cmdline, instr(cmdline, ' idle')) FROM process WHERE upid IN (SELECT upid FROM metric)",
      " idle 100000\n idle 800\n");
}

static void test_one_pid_missing(void) {
  g_autofree char *path = em_test_path("rest.emberline"), *pids = g_strdup_printf("%d,2000000000", getpid());
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--duration=0.2", "--pid", pids);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "2000000000");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpint((int)em_test_sql_number(recording, "SELECT pid FROM metric JOIN process USING (upid)"), ==,
                  getpid());
}

static void test_refusals(void) {
  static const struct {
    const char *arguments[2], *message;
    int status;
  } cases[] = {
      {{"--", "no-such-program"}, "Cannot run “no-such-program”: No such file or directory.", 1},
      {{"--", "/dev/null"}, "Cannot run “/dev/null”: Permission denied.", 1},
      {{"--pid", "2000000000"}, "No process has the pid 2000000000.", 1},
      {{"--process", "no-such-name"}, "No running process is named “no-such-name”.", 1},
      {{"--collect=samples", "--event=no-such-event"}, "Nothing could be collected.", 1},
      {{"--pid", "1,x"}, "--pid takes", 2},
      {{"--pid=1", "true"}, "only one of", 2},
      {{"--interval", "0.01"}, "at least 0.1 s", 2},
      {{"--duration", "soon"}, "--duration takes", 2},
      {{"--max-size", "-1"}, "--max-size takes", 2},
      {{"--collect", "stamps"}, "“stamps” is not something to collect", 2},
      {{"--collect", ""}, "Choose something to collect", 2},
  };
  g_autofree char *old = em_test_write("old.emberline", "precious", -1);
  g_autofree char *new = em_test_path("new.emberline");
  for (guint i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
    g_auto(EmTestRun) run =
        em_test_run("record", "-o", i % 2 ? old : new, cases[i / 2].arguments[0], cases[i / 2].arguments[1]);
    em_assert_contains(run.err, cases[i / 2].message);
    g_assert_cmpint(run.status, ==, cases[i / 2].status);
  }
  g_autofree char *content = em_test_read(old, NULL);
  g_assert_cmpstr(content, ==, "precious");
  g_autofree char *folder = g_path_get_dirname(old);
  g_autoptr(GDir) left = g_dir_open(folder, 0, NULL);
  g_assert_cmpstr(g_dir_read_name(left), ==, "old.emberline");
  g_assert_null(g_dir_read_name(left));
}

static void test_running_processes(void) {
  g_autoptr(GSubprocess) child = start(WORKLOAD, "idle", "100000");
  const int pid = atoi(g_subprocess_get_identifier(child));
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) processes = em_list_running_processes(&(EmNode){0}, NULL, &error);
  end_with(child, SIGTERM);
  g_assert_no_error(error);
  const EmRunningProcess *found = NULL;
  for (guint i = 0; i < processes->len; i++)
    if (((EmRunningProcess *)processes->pdata[i])->pid == pid)
      found = processes->pdata[i];
  g_assert_nonnull(found);
  g_assert_cmpstr(found->name, ==, "metrics-workloa");
  g_assert_true(g_str_has_suffix(found->cmdline, "metrics-workload idle 100000"));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/record/system", test_system);
  g_test_add_func("/record/output-and-status", test_output_and_status);
  g_test_add_func("/record/much-output", test_much_output);
  g_test_add_func("/record/command-inherits-nothing", test_command_inherits_nothing);
  g_test_add_func("/record/duration-ends-group", test_duration_ends_group);
  g_test_add_data_func("/record/interrupt", GINT_TO_POINTER(SIGINT), test_stop);
  g_test_add_data_func("/record/terminate", GINT_TO_POINTER(SIGTERM), test_stop);
  g_test_add_func("/record/lost-agent", test_lost_agent);
  g_test_add_func("/record/size-limit", test_size_limit);
  g_test_add_func("/record/pids", test_pids);
  g_test_add_func("/record/name", test_name);
  g_test_add_func("/record/one-pid-missing", test_one_pid_missing);
  g_test_add_func("/record/refusals", test_refusals);
  g_test_add_func("/record/running-processes", test_running_processes);
  return g_test_run();
}
