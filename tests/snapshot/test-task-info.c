/* Snapshots of programs whose stacks are known, and what they do to those programs. */
#include "agent/protocol.h"
#include "analysis/snapshot/tables.h"
#include "subject.h"
#include "support/sshd.h"
#include "tasks/library.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#define UNTRACED "TracerPid:\t0\n"
#define NAMESPACE "unshare -pf --mount-proc --kill-child"

static char *tgid_option(int pid) {
  return g_strdup_printf("--tgid=%d", pid);
}

static char *find_latest(void) {
  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  const EmTask *task = g_ptr_array_index(tasks, 0);
  return g_strdup(((const EmRun *)g_ptr_array_index(task->runs, 0))->path);
}

static EmLooks *open_looks(const char *path) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  return em_looks_new(recording, NULL);
}

static EmLooks *take_with(const char *option, const char *node) {
  g_auto(EmTestRun) run = em_test_run("task-info", option, "--node", node);
  if (run.status != 0)
    g_error("%s", run.err);
  g_autofree char *path = find_latest();
  return open_looks(path);
}

static EmLooks *take(int pid) {
  g_autofree char *option = tgid_option(pid);
  return take_with(option, EM_LOCAL_NODE);
}

static const EmThreadLook *find_thread(const EmLooks *looks, const char *name) {
  for (guint32 i = 0; i < looks->looks->len; i++)
    if (g_strcmp0(em_looks_get(looks, i)->name, name) == 0)
      return em_looks_get(looks, i);
  g_error("No thread is named %s", name);
}

/* As ";inner;outer;". */
static char *join(const EmThreadLook *look, EmStepKind kind) {
  GString *text = g_string_new(";");
  for (guint i = 0; i < look->steps->len; i++)
    if (em_look_step(look, i)->kind == kind)
      g_string_append_c(g_string_append(text, em_look_step(look, i)->name), ';');
  return g_string_free(text, FALSE);
}

static void assert_in(const EmLooks *looks, const char *thread, EmStepKind kind, const char *part) {
  g_autofree char *steps = join(find_thread(looks, thread), kind);
  em_assert_contains(steps, part);
}

static gboolean sees_kernel(void) {
  g_autofree char *stack = NULL;
  return g_file_get_contents("/proc/self/stack", &stack, NULL, NULL);
}

static gboolean has_namespaces(void) {
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const[]){"sh", "-c", NAMESPACE " true", NULL});
  if (run.status != 0)
    g_test_skip("This user may not make namespaces");
  return run.status == 0;
}

static void check_deadlock(const char *node) {
  g_auto(Subject) subject = subject_start("", "deadlock");
  await(is_at_rest(subject.pid));
  g_autofree char *option = tgid_option(subject.pid);
  const gint64 before = g_get_real_time() * EM_MICROSECOND;
  g_autoptr(EmLooks) looks = take_with(option, node);
  assert_in(looks, "teller", EM_STEP_USER, ";lock_accounts_then_ledger;play;");
  assert_in(looks, "auditor", EM_STEP_USER, ";lock_ledger_then_accounts;play;");
  assert_in(looks, "teller", EM_STEP_PROCESS, "snapshot-workload deadlock;");
  assert_in(looks, "teller", EM_STEP_PROCESS, "/test-task-info");
  if (sees_kernel())
    assert_in(looks, "teller", EM_STEP_KERNEL, "futex");
  g_assert_cmpuint(looks->looks->len, ==, 6);
  g_assert_cmpuint(looks->groups->len, ==, 4);
  g_assert_cmpuint(em_looks_group(looks, 0).count, ==, 3);
  g_assert_cmpstr(em_looks_get(looks, 0)->name, ==, "idle worker");

  const EmThreadLook *teller = find_thread(looks, "teller");
  g_autofree char *name = em_test_read(em_label("/proc/%d/task/%d/comm", subject.pid, (int)teller->tid).text,
                                       NULL),
                  *cgroups = em_test_read("/proc/self/cgroup", NULL),
                  *cgroup = g_strconcat(":", teller->cgroup, "\n", NULL);
  g_assert_cmpstr(name, ==, "teller\n");
  em_assert_contains(cgroups, cgroup);
  g_assert_cmpint(teller->pid, ==, subject.pid);
  g_assert_cmpint(teller->inner_tid, ==, EM_UNKNOWN);
  g_assert_cmpstr(teller->state, ==, "S");
  g_assert_cmpint(teller->realtime, >=, before);
  g_assert_cmpint(teller->realtime, <=, g_get_real_time() * EM_MICROSECOND);
  g_assert_cmpuint(teller->gaps >> EM_GAP_USER_DENIED, ==, 0);

  g_assert_true(are_all_threads(subject.pid, UNTRACED));
  await(count_threads(subject.pid, "State:\tS") == 6);
  g_autoptr(EmLooks) one = take_with(em_label("--pid=%d", (int)teller->tid).text, node);
  g_assert_cmpuint(one->looks->len, ==, 1);
  g_assert_cmpint(em_looks_get(one, 0)->pid, ==, subject.pid);
  assert_in(one, "teller", EM_STEP_USER, ";lock_accounts_then_ledger;play;");
}

static void test_local(void) {
  check_deadlock(EM_LOCAL_NODE);
}

static void test_ssh(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "far");
  g_assert_true(em_nodes_save(node, NULL, NULL));
  check_deadlock("far");
}

static char *print_of(const char *command, const char *path, const char *option, const char *value) {
  g_auto(EmTestRun) run = em_test_run(command, path, option, value);
  g_assert_cmpint(run.status, ==, 0);
  return g_steal_pointer(&run.out);
}

static int find_child(int pid) {
  g_autofree char *children = em_test_read(em_label("/proc/%d/task/%d/children", pid, pid).text, NULL);
  return (int)g_ascii_strtoll(children, NULL, 10);
}

/* A shell whose command has many lines, and is longer than what is kept of it. */
static char *make_long_winded_parent(void) {
  GString *prefix = g_string_new("sh -c '\"$0\" \"$1\"\nexit\n");
  for (int i = 0; i < 500; i++)
    g_string_append(prefix, "#\t汉字; ##\n");
  return g_string_free(g_string_append_c(prefix, '\''), FALSE);
}

static void test_report(void) {
  g_autofree char *prefix = make_long_winded_parent();
  g_auto(Subject) subject = subject_start(prefix, "deadlock");
  const int pid = find_child(subject.pid);
  await(is_at_rest(pid));
  g_autofree char *option = tgid_option(pid);
  g_auto(EmTestRun) grouped = em_test_run("task-info", option), latest = em_test_run("task-info", "--report"),
                    list = em_test_run("task", "list");
  em_assert_contains(grouped.out, "\n3 threads\n");
  em_assert_contains(grouped.out, "    lock_ledger_then_accounts  ");
  em_assert_contains(list.out, em_label("Snapshot of %d", pid).text);
  em_assert_contains(latest.out, em_label("]  %d      [001]  采样命中\n", pid).text);

  g_autofree char *kept = find_latest(), *log = em_test_write("task.log", latest.out, -1),
                  *svg = em_test_path("task.svg");
  g_autofree char *before = print_of("export", kept, "--format", "folded"),
                  *after = print_of("export", log, "--format", "folded");
  em_assert_contains(before, ";idle worker;");
  g_assert_cmpstr(after, ==, before);
  g_autofree char *table = print_of("report", kept, "--table=threads", "--csv"),
                  *again = print_of("report", log, "--table=threads", "--csv");
  em_assert_contains(table, "lock_accounts_then_ledger ← play");
  g_assert_cmpstr(again, ==, table);
  g_auto(EmTestRun) flame = em_test_run("flame", "--input", log, "--output", svg);
  g_autofree char *picture = em_test_read(svg, NULL);
  em_assert_contains(picture, "lock_ledger_then_accounts");
}

static void test_library(void) {
  g_auto(Subject) subject = subject_start("", "deadlock");
  g_autoptr(EmLooks) first = take(subject.pid);
  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  const EmLabel id = em_label("%d", (int)((const EmTask *)tasks->pdata[0])->id);
  g_autofree char *archive = em_test_path("kept.emberline-task"), *before = find_latest();
  g_auto(EmTestRun) shown = em_test_run("task", "show", id.text),
                    again = em_test_run("task", "rerun", id.text);
  em_assert_contains(shown.out, em_label("emberline task-info --tgid=%d", subject.pid).text);
  em_assert_contains(again.out, "Threads by Stack");
  g_auto(EmTestRun) exported = em_test_run("task", "export", id.text, "-o", archive),
                    deleted = em_test_run("task", "delete", id.text),
                    imported = em_test_run("task", "import", archive);
  g_assert_cmpint(exported.status + deleted.status + imported.status, ==, 0);
  g_autofree char *path = find_latest();
  g_autoptr(EmLooks) looks = open_looks(path);
  g_assert_cmpstr(path, !=, before);
  g_assert_cmpint(find_thread(looks, "teller")->realtime, ==, find_thread(first, "teller")->realtime);
}

static void test_container(void) {
  if (!has_namespaces())
    return;
  g_auto(Subject) subject = subject_start(NAMESPACE, "deadlock");
  const int pid = find_child(subject.pid);
  g_autoptr(EmLooks) looks = take(pid);
  const EmThreadLook *teller = find_thread(looks, "teller");
  g_assert_cmpint(teller->pid, ==, pid);
  g_assert_cmpint(teller->inner_pid, ==, 1);
  g_assert_cmpint(teller->inner_tid, ==, 2);
}

/* The workload says so if one of its calls returns. */
static void test_calls(void) {
  g_auto(Subject) subject = subject_start("", "calls");
  await(is_at_rest(subject.pid));
  g_autoptr(EmLooks) looks = take(subject.pid);
  assert_in(looks, "endless", EM_STEP_USER, ";poll_for_ever;");
  assert_in(looks, "timed", EM_STEP_USER, ";poll_for_an_hour;");
  assert_in(looks, "signal", EM_STEP_USER, ";wait_for_signal;");
  assert_in(looks, "writer", EM_STEP_USER, ";write_too_much;");
  assert_in(looks, "receiver", EM_STEP_USER, ";receive_with_timeout;");
  await(count_threads(subject.pid, "State:\tS") == 6);
}

static void test_stopped(void) {
  const Subject subject = subject_start("", "deadlock");
  await(is_at_rest(subject.pid));
  kill(subject.pid, SIGSTOP);
  await(are_all_threads(subject.pid, "State:\tT"));
  kill(subject.pid, SIGUSR1);
  g_autoptr(EmLooks) looks = take(subject.pid);
  assert_in(looks, "teller", EM_STEP_USER, ";lock_accounts_then_ledger;");
  g_assert_cmpstr(find_thread(looks, "teller")->state, ==, "T");
  await(is_at_rest(subject.pid));
  g_assert_cmpint(count_threads(subject.pid, "State:\tT"), ==, 6);
  g_assert_cmpint(count_threads(subject.pid, "ShdPnd:\t0000000000000200"), ==, 6);
  kill(subject.pid, SIGCONT);
  g_subprocess_wait(subject.process, NULL, NULL);
  g_assert_cmpint(g_subprocess_get_term_sig(subject.process), ==, SIGUSR1);
  g_object_unref(subject.output);
  g_object_unref(subject.process);
}

static void test_uninterruptible(void) {
  g_auto(Subject) subject = subject_start("", "stuck");
  await(count_threads(subject.pid, "State:\tD") == 1 && is_at_rest(subject.pid));
  g_autoptr(EmLooks) looks = take(subject.pid);
  g_assert_cmpstr(find_thread(looks, "parent")->state, ==, "D");
  assert_in(looks, "parent", EM_STEP_USER, "vfork");
  assert_in(looks, "snapshot-worklo", EM_STEP_USER, ";main;");
  g_assert_true(are_all_threads(subject.pid, UNTRACED));
}

static void test_traced(void) {
  g_auto(Subject) subject = subject_start("", "deadlock");
  await(is_at_rest(subject.pid));
  g_assert_no_errno((int)ptrace(PTRACE_SEIZE, subject.pid, NULL, NULL));
  g_autoptr(EmLooks) looks = take(subject.pid);
  assert_in(looks, "snapshot-worklo", EM_STEP_USER, ";main;");
  g_assert_cmpint(count_threads(subject.pid, UNTRACED), ==, 5);
}

/* The agent alone. It ends when its input is closed. */
static GSubprocess *start_agent(int pid, const char *option) {
  g_autofree char *agent = em_test_build_path("emberline-agent");
  return g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDIN_PIPE, NULL, agent,
                          option, em_label("%d", pid).text, NULL);
}

/* The thread is on its way into a handler much of the time, so many pauses meet a signal. */
static void test_signals(void) {
  g_auto(Subject) subject = subject_start("", "signals");
  g_autoptr(EmLooks) looks = take(subject.pid);
  for (int i = 0; i < 100; i++) {
    g_autoptr(GSubprocess) agent = start_agent((int)find_thread(looks, "sender")->tid, "--thread");
    g_output_stream_close(g_subprocess_get_stdin_pipe(agent), NULL, NULL);
    g_assert_true(g_subprocess_wait_check(agent, NULL, NULL));
  }
}

static void test_killed(void) {
  g_auto(Subject) subject = subject_start("", "crowd");
  await(is_at_rest(subject.pid));
  for (int i = 0; i < 10; i++) {
    g_autoptr(GSubprocess) agent = start_agent(subject.pid, "--threads");
    g_usleep(g_test_rand_int_range(2000, 30000));
    g_subprocess_force_exit(agent);
    g_subprocess_wait(agent, NULL, NULL);
    await(are_all_threads(subject.pid, UNTRACED) && count_threads(subject.pid, "State:\tS") == 201);
  }
}

/* It ends before, during or after the snapshot, and each has its message. */
static void test_exit_meanwhile(void) {
  for (int i = 0; i < 3; i++) {
    const Subject subject = subject_start("", "crowd");
    await(is_at_rest(subject.pid));
    g_autofree char *option = tgid_option(subject.pid), *program = em_test_build_path("emberline"),
                    *out = NULL, *err = NULL;
    g_autoptr(GSubprocess) taker =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, program,
                         "task-info", option, NULL);
    g_usleep(g_test_rand_int_range(0, 200000));
    g_subprocess_force_exit(subject.process);
    g_subprocess_wait(subject.process, NULL, NULL);
    g_assert_true(g_subprocess_communicate_utf8(taker, NULL, NULL, &out, &err, NULL));
    if (!g_subprocess_get_successful(taker))
      em_assert_contains(err, "No process has the pid");
    else if (!strstr(out, "\n200 threads\n"))
      em_assert_contains(err, "exited before");
    g_object_unref(subject.output);
    g_object_unref(subject.process);
  }
}

/* Two hundred threads that sleep in one place are not a hot function, and a parent is no function at all. */
static void test_tables(void) {
  g_auto(Subject) subject = subject_start("", "crowd");
  g_autoptr(EmLooks) looks = take(subject.pid);
  g_autofree char *path = find_latest(), *findings = print_of("report", path, "--table=findings", "--json"),
                  *functions = print_of("report", path, "--table=functions", "--csv"),
                  *overview = print_of("report", path, NULL, NULL);
  g_assert_null(strstr(findings, "hot-function"));
  g_assert_null(strstr(overview, "Findings"));
  em_assert_contains(functions, "\nwait_for_work,");
  g_assert_null(strstr(functions, "[process]"));
}

static void test_churn(void) {
  g_auto(Subject) subject = subject_start("", "churn");
  for (int i = 0; i < 3; i++) {
    g_autoptr(EmLooks) looks = take(subject.pid);
    g_assert_cmpint(find_thread(looks, "snapshot-worklo")->tid, ==, subject.pid);
  }
}

static void test_exited(void) {
  g_autofree char *path = g_find_program_in_path("true");
  GPid pid = 0;
  g_spawn_async(NULL, (char *[]){path, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, NULL);
  g_assert_no_errno(waitid(P_PID, pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
  g_autofree char *option = tgid_option(pid);
  g_auto(EmTestRun) zombie = em_test_run("task-info", option);
  em_assert_contains(zombie.err, "The process exited before the snapshot was done");
  em_assert_contains(zombie.out, "Exited");
  waitpid(pid, NULL, 0);
}

/* No process can have that id. */
static void test_mistakes(void) {
  g_autofree char *option = tgid_option(EM_AGENT_PID_MAX);
  g_auto(EmTestRun) none = em_test_run("task-info", "--report"), missing = em_test_run("task-info", option),
                    bare = em_test_run("task-info"), both = em_test_run("task-info", "--pid=x", "--tgid=x"),
                    word = em_test_run("task-info", "--pid=x");
  g_autoptr(GPtrArray) tasks = em_library_list(NULL);
  em_assert_contains(none.err, "There is no snapshot yet");
  em_assert_contains(missing.err, "No process has the pid 4194304.");
  g_assert_true(none.status == 1 && missing.status == 1 && bare.status == 2 && both.status == 2 &&
                word.status == 2);
  g_assert_cmpuint(tasks->len, ==, 0);
}

/* The agent loses the capabilities that its target keeps. */
static void test_privileges(void) {
  if (!has_namespaces())
    return;
  g_auto(Subject) subject = subject_start("", "deadlock");
  const EmNode node = {(char *)"weak", EM_NODE_COMMAND,
                       .command = (char *)"setpriv --bounding-set=-all --inh-caps=-all"};
  g_assert_true(em_nodes_save(&node, NULL, NULL));
  g_autofree char *option = tgid_option(subject.pid);
  g_auto(EmTestRun) run = em_test_run("task-info", option, "--node=weak");
  g_assert_cmpint(run.status, ==, 0);
  em_assert_contains(run.out, "auditor");
  em_assert_contains(run.out, "snapshot-workload deadlock");
  em_assert_contains(run.out, "Only root may read a kernel stack");
  em_assert_contains(run.out, "This user may not trace the process");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/task-info/mistakes", test_mistakes);
  g_test_add_func("/task-info/local", test_local);
  g_test_add_func("/task-info/ssh", test_ssh);
  g_test_add_func("/task-info/report", test_report);
  g_test_add_func("/task-info/library", test_library);
  g_test_add_func("/task-info/container", test_container);
  g_test_add_func("/task-info/calls", test_calls);
  g_test_add_func("/task-info/stopped", test_stopped);
  g_test_add_func("/task-info/uninterruptible", test_uninterruptible);
  g_test_add_func("/task-info/traced", test_traced);
  g_test_add_func("/task-info/signals", test_signals);
  g_test_add_func("/task-info/killed", test_killed);
  g_test_add_func("/task-info/exit-meanwhile", test_exit_meanwhile);
  g_test_add_func("/task-info/tables", test_tables);
  g_test_add_func("/task-info/churn", test_churn);
  g_test_add_func("/task-info/exited", test_exited);
  g_test_add_func("/task-info/privileges", test_privileges);
  return g_test_run();
}
