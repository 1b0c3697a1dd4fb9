/* A program under ptrace behaves as it would without, and runs on however the task ends. */
#include "analysis/syscall-table.h"
#include "run.h"

#include <gio/gfiledescriptorbased.h>

#define OBSTACLE EM_KEY_OBSTACLE_PREFIX "syscalls"

typedef enum { STOP, KILL_AGENT, KILL_COUNTER, DROP_CONNECTION, N_ENDINGS } Ending;

static int tracer_of(GSubprocess *target) {
  return read_proc(pid_of(target), "status", "TracerPid:");
}

static Run trace(GSubprocess *target) {
  Run run = run_start(EM_SYSCALLS_PTRACE, "--pids", g_subprocess_get_identifier(target));
  run_await_report(&run);
  return run;
}

static void test_never_left_stopped(void) {
  if (!method_works(EM_SYSCALLS_PTRACE))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "busy");
  for (Ending ending = 0; ending < N_ENDINGS; ending++) {
    Run run = trace(target);
    const int counter = tracer_of(target);
    g_assert_cmpint(counter, ==, find_counter(&run));
    ask(target);
    if (ending == STOP) {
      run_stop(&run);
    } else if (ending == DROP_CONNECTION) {
      /* The agent's output breaks, and the test reads an end. */
      int ends[2];
      g_assert_cmpint(pipe(ends), ==, 0);
      dup2(ends[0], g_file_descriptor_based_get_fd((gpointer)g_subprocess_get_stdout_pipe(run.agent)));
      close(ends[0]);
      close(ends[1]);
    } else {
      kill(ending == KILL_AGENT ? pid_of(run.agent) : counter, SIGKILL);
    }
    wait_for(tracer_of(target) == 0 && is_gone(counter));
    ask(target);
    if (ending != STOP)
      run_stop(&run);
    g_autoptr(EmRecording) recording = run_finish(&run);
    assert_property(recording, OBSTACLE, ending == KILL_COUNTER ? "syscalls_counter_ended" : NULL);
    em_assert_rows(recording, "SELECT calls > 0, exact FROM syscall WHERE name = 'getppid'",
                   ending == KILL_COUNTER ? "1|0\n" : "1|1\n");
  }
  end_with(target, SIGKILL);
}

static void test_stalled_agent(void) {
  if (!method_works(EM_SYSCALLS_PTRACE))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve");
  Run run = trace(target);
  g_assert_cmpint(getpgid(tracer_of(target)), !=, getpgid(pid_of(run.agent)));
  kill(pid_of(run.agent), SIGSTOP);
  wait_for(has_state(pid_of(run.agent), "T"));
  ask(target);
  kill(pid_of(run.agent), SIGCONT);
  end_with(target, SIGKILL);
  g_autoptr(EmRecording) recording = run_finish(&run);
  em_assert_rows(recording, "SELECT calls FROM syscall WHERE name = 'getppid'", "1000\n");
}

static void test_job_control(void) {
  if (!method_works(EM_SYSCALLS_PTRACE))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "busy");
  const int pid = pid_of(target);
  kill(pid, SIGSTOP);
  wait_for(has_state(pid, "T"));
  Run run = trace(target);
  g_assert_cmpint(tracer_of(target), !=, 0);
  run_stop(&run);
  g_autoptr(EmRecording) stopped = run_finish(&run);
  em_assert_rows(stopped, "SELECT count(*) FROM syscall", "0\n");
  wait_for(has_state(pid, "T"));

  /* It is continued and stopped again while it is traced, and the stop outlasts the task. */
  run = trace(target);
  kill(pid, SIGCONT);
  ask(target);
  kill(pid, SIGSTOP);
  run_await_report(&run);
  run_stop(&run);
  em_recording_unref(run_finish(&run));
  wait_for(has_state(pid, "T"));
  kill(pid, SIGCONT);
  ask(target);
  end_with(target, SIGKILL);
}

static void test_deadly_signal(void) {
  if (!method_works(EM_SYSCALLS_PTRACE))
    return;
  Run run = run_start(EM_SYSCALLS_PTRACE, "sh", "-c", "kill -TERM $$; exit 3");
  g_autoptr(EmRecording) recording = run_finish(&run);
  assert_property(recording, EM_KEY_EXIT_SIGNAL, "15");
}

static void test_obstacles(void) {
  if (!method_works(EM_SYSCALLS_PTRACE))
    return;
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve");
  Run first = trace(target), second = trace(target);
  ask(target);
  end_with(target, SIGKILL);
  g_autoptr(EmRecording) counted = run_finish(&first), refused = run_finish(&second);
  em_assert_rows(counted, "SELECT calls FROM syscall WHERE name = 'getppid'", "1000\n");
  assert_property(refused, OBSTACLE, "syscalls_already_traced");
  assert_property(refused, EM_KEY_SYSCALL_METHOD, NULL);
  g_autofree char *description = em_table_syscalls.describe(refused);
  em_assert_contains(description, "another tracer is attached to it; detach that");
  em_assert_rows(refused, "SELECT count(*) > 0 FROM metric", "1\n");

  Run system = run_start(EM_SYSCALLS_PTRACE, "--duration=1");
  g_autoptr(EmRecording) untargeted = run_finish(&system);
  assert_property(untargeted, OBSTACLE, "syscalls_need_target");
}

static const char *unprivileged[] = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", NULL};

static EmRecording *run_unprivileged(EmSyscallMethod method, const char *first, const char *second) {
  Run run = run_start_with(unprivileged, method, (const char *[]){first, second, NULL});
  return run_finish(&run);
}

static void test_unprivileged(void) {
  g_autofree char *agent = em_test_build_path("emberline-agent");
  g_auto(EmTestRun) check = em_test_spawn(
      NULL, (const char *[]){
                "sh", "-c",
                "$1 $2 $3 $4 test -x \"$0\" -a ! -r /sys/kernel/tracing/events -a -d /sys/kernel/tracing"
                " && ! grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope",
                agent, unprivileged[0], unprivileged[1], unprivileged[2], unprivileged[3], NULL});
  if (check.status != 0)
    g_test_skip("There is no way to run the agent as a user who may use ptrace but not tracepoints");
  if (check.status != 0 || !method_works(EM_SYSCALLS_PTRACE))
    return;
  g_autoptr(EmRecording) probed = run_unprivileged(EM_SYSCALLS_AUTO, "--probe", NULL);
  assert_property(probed, OBSTACLE, "syscalls_by_ptrace");
  g_autoptr(EmRecording) counted = run_unprivileged(EM_SYSCALLS_AUTO, "/bin/true", NULL);
  assert_property(counted, OBSTACLE, "syscalls_by_ptrace");
  em_assert_rows(counted, "SELECT calls FROM syscall WHERE name = 'execve'", "1\n");
  g_autofree char *description = em_table_syscalls.describe(counted);
  em_assert_contains(description, "Counted with ptrace");
  g_autoptr(EmRecording) insisted = run_unprivileged(EM_SYSCALLS_TRACEPOINTS, "/bin/true", NULL);
  assert_property(insisted, EM_KEY_SYSCALL_METHOD, NULL);
  em_assert_rows(insisted, "SELECT count(*) FROM warning WHERE message LIKE '%as root, or choose ptrace'",
                 "1\n");
  g_autoptr(GSubprocess) target = start_workload(NULL, "serve");
  g_autoptr(EmRecording) foreign =
      run_unprivileged(EM_SYSCALLS_AUTO, "--duration=1", em_label("--pids=%d", pid_of(target)).text);
  assert_property(foreign, OBSTACLE, "syscalls_ptrace_denied");
  end_with(target, SIGKILL);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/ptrace/never-left-stopped", test_never_left_stopped);
  g_test_add_func("/ptrace/stalled-agent", test_stalled_agent);
  g_test_add_func("/ptrace/job-control", test_job_control);
  g_test_add_func("/ptrace/deadly-signal", test_deadly_signal);
  g_test_add_func("/ptrace/obstacles", test_obstacles);
  g_test_add_func("/ptrace/unprivileged", test_unprivileged);
  return g_test_run();
}
