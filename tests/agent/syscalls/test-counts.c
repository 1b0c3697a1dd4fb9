/* Both methods count what strace counts, and what the workload is known to do. */
#include "run.h"

#define GETPPID_BY_THREAD                                                                                    \
  "SELECT thread.name, calls, errors, exact FROM syscall JOIN thread USING (utid) WHERE syscall.name = 'getppid'"

/* Whether a thread has to wait for another differs from run to run. */
static char *ask_strace(const char *program, const char *mode) {
  g_autofree char *path = em_test_path("strace.txt");
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *[]){"strace", "-c", "-f", "-U", "name,calls,errors", "-S", "name",
                                           "-o", path, program, mode, NULL});
  if (run.status != 0)
    return NULL;
  g_autofree char *text = em_test_read(path, NULL);
  g_autoptr(GRegex) line = g_regex_new("^(?!total|futex)(\\w+) +(\\d+) *(\\d*)$", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  GString *rows = g_string_new(NULL);
  for (g_regex_match(line, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_auto(GStrv) cells = g_match_info_fetch_all(match);
    g_string_append_printf(rows, "%s|%s|%s\n", cells[1], cells[2], cells[3] && *cells[3] ? cells[3] : "0");
  }
  return g_string_free(rows, FALSE);
}

static void test_strace(gconstpointer data) {
  g_autofree char *workload = workload_path(), *strace = g_find_program_in_path("strace");
  g_autofree char *expected = strace ? ask_strace(workload, "mix") : NULL;
  if (!expected)
    g_test_skip("strace is missing, or may not trace");
  if (!expected || !method_works(GPOINTER_TO_INT(data)))
    return;
  em_assert_contains(expected, "rt_sigsuspend|1|1\n");
  Run run = run_start(GPOINTER_TO_INT(data), workload, "mix");
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(
      recording,
      "SELECT name, sum(calls), sum(errors) FROM syscall WHERE name != 'futex' GROUP BY 1 ORDER BY 1",
      expected);
}

static void test_threads(gconstpointer data) {
  const EmSyscallMethod method = GPOINTER_TO_INT(data);
  g_autofree char *workload = workload_path();
  if (!method_works(method))
    return;
  Run run = run_start(method, workload, "mix");
  g_autoptr(EmRecording) recording = run_finish(&run);
  assert_property(recording, EM_KEY_SYSCALL_METHOD, method == EM_SYSCALLS_PTRACE ? "ptrace" : "tracepoints");
  assert_property(recording, EM_KEY_EXIT_STATUS, "0");
  em_assert_rows(
      recording,
      "SELECT thread.name, syscall.name, calls, errors, clock, exact, seconds > 0 FROM syscall JOIN thread"
      " USING (utid) WHERE syscall.name = 'sched_setaffinity' OR errors >= 300 ORDER BY 1",
      "closer|close|300|300|wall|1|1\nhopper|sched_setaffinity|50|0|wall|1|1\n");
  em_assert_rows(recording, "SELECT seconds BETWEEN 0.2 AND 60 FROM syscall WHERE name LIKE '%nanosleep'",
                 "1\n");
  /* Each child has a row, however briefly it lived; nothing has two, and the counter has none. */
  em_assert_rows(recording,
                 "SELECT calls, parent_upid FROM process LEFT JOIN syscall ON syscall.upid = process.upid AND"
                 " syscall.name = 'getppid' WHERE pid IS NOT NULL ORDER BY 1",
                 "7|NULL\n100|1\n100|1\n100|1\n");
  em_assert_rows(recording, "SELECT count(*), count(DISTINCT tid) FROM thread", "7|7\n");
}

static void test_running(gconstpointer data) {
  if (!method_works(GPOINTER_TO_INT(data)))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve"), other = start_workload(NULL, "serve");
  ask(target);
  Run run = run_start(GPOINTER_TO_INT(data), "--pids", g_subprocess_get_identifier(target));
  run_await_report(&run);
  ask(target);
  ask(other);
  run_await_report(&run);
  ask(target);
  run_stop(&run);
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, GETPPID_BY_THREAD, "server|2000|0|1\n");
  em_assert_rows(recording, "SELECT count(*) FROM thread", "2\n");
  end_with(target, SIGKILL);
  end_with(other, SIGKILL);
}

static void test_name(gconstpointer data) {
  g_autofree char *workload = workload_path(), *link = em_test_path(em_label("named%d", getpid()).text);
  if (!method_works(GPOINTER_TO_INT(data)))
    return;
  g_assert_cmpint(symlink(workload, link), ==, 0);
  g_autoptr(GSubprocess) early = start_workload(link, "serve");
  Run run = run_start(GPOINTER_TO_INT(data), "--name", strrchr(link, '/') + 1);
  run_await_report(&run);
  g_autoptr(GSubprocess) late = start_workload(link, "serve");
  run_await_report(&run);
  ask(early);
  ask(late);
  end_with(early, SIGKILL);
  end_with(late, SIGKILL);
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, GETPPID_BY_THREAD, "server|1000|0|1\nserver|1000|0|1\n");
  em_assert_rows(recording, "SELECT count(*) FROM process", "2\n");
}

/* 20 is getpid for a 32-bit program, and writev for a 64-bit one. */
static void test_32_bits(gconstpointer data) {
  g_autofree char *source = em_test_write("narrow.s",
                                          ".globl _start\n_start: mov $20, %eax\nint $0x80\n"
                                          "mov $6, %eax\nmov $-1, %ebx\nint $0x80\n"
                                          "mov $1, %eax\nmov $0, %ebx\nint $0x80\n",
                                          -1);
  g_autofree char *program = em_test_path("narrow");
  g_auto(EmTestRun) built =
      em_test_spawn(NULL, (const char *[]){"sh", "-c", "cc -m32 -nostdlib -static -o \"$1\" \"$0\" && \"$1\"",
                                           source, program, NULL});
  if (built.status != 0)
    g_test_skip("32-bit x86 programs cannot be built or run here");
  if (built.status != 0 || !method_works(GPOINTER_TO_INT(data)))
    return;
  Run run = run_start(GPOINTER_TO_INT(data), program);
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, "SELECT name, calls, errors FROM syscall ORDER BY 1",
                 "close|1|1\nexecve|1|0\ngetpid|1|0\n");
}

static void test_whole_system(void) {
  if (!method_works(EM_SYSCALLS_TRACEPOINTS))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve");
  Run run = run_start(EM_SYSCALLS_AUTO, "--duration=0");
  run_await_report(&run);
  ask(target);
  g_autofree char *query = g_strdup_printf(
      "SELECT sum(pid = %d), sum(pid = %d AND syscall.name = 'getppid' AND calls = 1000) OR NOT min(exact)"
      " FROM syscall JOIN process USING (upid)",
      pid_of(run.agent), pid_of(target));
  run_stop(&run);
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, query, "0|1\n");
  end_with(target, SIGKILL);
}

/* With the counter stopped, 1000 calls overflow the smallest ring; and no later event tells of it. */
static void test_loss(void) {
  if (!method_works(EM_SYSCALLS_TRACEPOINTS))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve");
  for (int has_later_event = FALSE; has_later_event <= TRUE; has_later_event++) {
    Run run =
        run_start(EM_SYSCALLS_TRACEPOINTS, "--buffer=4096", "--pids", g_subprocess_get_identifier(target));
    run_await_report(&run);
    const int counter = find_counter(&run);
    kill(counter, SIGSTOP);
    wait_for(has_state(counter, "T"));
    ask(target);
    kill(counter, SIGCONT);
    run_await_report(&run);
    if (has_later_event)
      ask(target);
    run_stop(&run);
    g_autoptr(EmRecording) recording = run_finish(&run);
    g_autofree char *query =
        g_strdup_printf("SELECT calls < %d, calls + count >= %d, exact FROM syscall, warning"
                        " WHERE name = 'getppid' AND kind = 'syscalls_lost'",
                        1000 << has_later_event, 1000 << has_later_event);
    em_assert_rows(recording, query, "1|1|0\n");
  }
  end_with(target, SIGKILL);
}

static void test_changed_privileges(void) {
  g_auto(EmTestRun) check = em_test_spawn(
      NULL, (const char *[]){"sh", "-c", "setpriv --euid=65534 true && grep -qv 1 /proc/sys/fs/suid_dumpable",
                             NULL});
  if (check.status != 0)
    g_test_skip("This user cannot take another's id, or the kernel goes on reporting then");
  if (check.status != 0 || !method_works(EM_SYSCALLS_TRACEPOINTS))
    return;
  Run run = run_start(EM_SYSCALLS_TRACEPOINTS, "setpriv", "--euid=65534", "true");
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, "SELECT calls - errors, exact FROM syscall WHERE name = 'execve'", "1|0\n");
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    GTestDataFunc func;
  } tests[] = {{"strace", test_strace},
               {"threads", test_threads},
               {"running", test_running},
               {"name", test_name},
               {"32-bits", test_32_bits}};
  em_test_init(&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS(tests); i++) {
    g_test_add_data_func(em_label("/tracepoints/%s", tests[i].name).text,
                         GINT_TO_POINTER(EM_SYSCALLS_TRACEPOINTS), tests[i].func);
    g_test_add_data_func(em_label("/ptrace/%s", tests[i].name).text, GINT_TO_POINTER(EM_SYSCALLS_PTRACE),
                         tests[i].func);
  }
  g_test_add_func("/tracepoints/whole-system", test_whole_system);
  g_test_add_func("/tracepoints/loss", test_loss);
  g_test_add_func("/tracepoints/changed-privileges", test_changed_privileges);
  return g_test_run();
}
