/* Tasks on OpenHarmony and QNX devices, through the command line. Each bench checks at its end that no file
 * is left on the device. */
#include "base/units.h"
#include "devices/bench.h"
#include "tasks/nodes/asking.h"
#include "tasks/nodes/processes.h"
#include "tasks/tasks.h"

#define EXCEPTIONS                                                                                           \
  "SELECT kind FROM warning WHERE kind GLOB '*_failed' OR kind GLOB 'no_[dht]*' AND kind != 'no_time_stamps' ORDER BY 1"
#define HIPERF "hiperf record -o FILE.data "
#define SAMPLING "-f 999 -e hw-cpu-cycles --call-stack fp --cpu-limit 100 --clockid monotonic "
#define CPU_READINGS                                                                                         \
  "SELECT pid, process.name, value FROM metric JOIN process USING (upid) WHERE metric.name = 'cpu_pct'"
#define CPU_READING BENCH_PID "|" BENCH_PROCESS "|25\n"
/* Nothing of it may be expanded or run. */
#define AWKWARD "-a \"q\" 'r' $(id) `id` \\n *; é\nCONFIG"

static EmRecording *open_newest(void) {
  g_autoptr(EmTask) task = newest();
  return em_test_open(run_of(task, 0)->path);
}

static EmRecording *check_recorded(EmTestRun *run) {
  if (run->status != 0)
    g_error("status %d: %s", run->status, run->err);
  em_test_run_clear(run);
  return open_newest();
}

#define record(...) check_recorded((EmTestRun[]){em_test_run("record", __VA_ARGS__)})

#define assert_fails(message, ...)                                                                           \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) failed = em_test_run(__VA_ARGS__);                                                     \
    em_assert_contains(failed.err, message);                                                                 \
    g_assert_cmpint(failed.status, ==, 1);                                                                   \
  }                                                                                                          \
  G_STMT_END

static void assert_has(const Bench *bench, const char *file, const char *part) {
  g_autofree char *text = bench_read(bench, file);
  em_assert_contains(text, part);
}

static void assert_tested(const char *node, const char *const *parts) {
  g_auto(EmTestRun) run = em_test_run("node", "test", node, "--json");
  for (; *parts; parts++)
    em_assert_contains(run.out, *parts);
}

#define assert_test_says(node, ...) assert_tested(node, (const char *const[]){__VA_ARGS__, NULL})
#define VERDICT(part, verdict, obstacle)                                                                     \
  "\"" part "\", \"verdict\": \"" verdict "\", \"obstacle\": \"" obstacle

static void assert_processes(const char *name, const char *expected) {
  g_autoptr(EmNode) node = em_nodes_find(name, NULL);
  g_autoptr(GPtrArray) processes = em_list_running_processes(node, NULL, NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < processes->len; i++) {
    const EmRunningProcess *process = processes->pdata[i];
    g_string_append_printf(text, "%d|%s|%s\n", process->pid, process->name, process->cmdline);
  }
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_openharmony_node(void) {
  g_autoptr(Bench) bench = bench_new_openharmony();
  assert_test_says("phone",
                   "\"host\": \"bench\", \"architecture\": \"aarch64\", \"kernel\": \"Linux 5.10.184 "
                   "(OpenHarmony)\", \"cpus\": 2, \"memory_kb\": 2000000",
                   "\"samples\", \"verdict\": \"available\"",
                   VERDICT("syscalls", "unavailable", "no_device_tool"));
  assert_processes("phone", "1|init|/bin/init --second-stage\n2|kworker/0:1|\n" BENCH_PID "|" BENCH_PROCESS
                            "|/system/bin/" BENCH_PROCESS " -v\n");
  g_auto(EmTestRun) keyed = em_test_run("node", "edit", "phone", "--target=7001005458");
  bench_set_fault(bench, "user");
  bench_remove(bench, "bin/hiprofiler_cmd");
  assert_test_says("phone", VERDICT("off-cpu", "limited", "hiperf_without_root"),
                   VERDICT("sched", "unavailable", "no_hiprofiler_cmd"));
  g_autoptr(EmTaskSettings) snapshot = em_task_settings_new_snapshot("phone", 1, TRUE);
  g_autoptr(EmTask) task = em_library_add(snapshot, NULL);
  g_assert_false(em_library_run(task, NULL, NULL));
  em_assert_contains(run_of(task, 0)->failure, "needs the agent");
  bench_set_fault(bench, "no-device");
  assert_fails("hdc finds no device for “phone”", "node", "test", "phone");
  bench_set_fault(bench, "unauthorized");
  assert_fails("allow debugging on its screen", "record", "--node=phone");
  g_auto(EmTestRun) other = em_test_run("node", "edit", "phone", "--target=other");
  assert_fails("Its last words: “[Fail]Not match target", "node", "test", "phone");
  bench_remove(bench, "host/hdc");
  assert_fails("hdc, which cannot be run", "node", "test", "phone");
  assert_fails("Nothing could be collected. Neither hiperf", "record", "--node=phone", "--collect=gpu");
}

static void test_hiperf(void) {
  g_autoptr(Bench) bench = bench_new_openharmony();
  g_autoptr(EmRecording) recording =
      record("--node=phone", "--collect=samples,off-cpu,gpu", "--duration=0.2", "--frequency=500",
             "--event=cpu-clock", "--call-graph=dwarf", "--buffer-size=1", "--process", BENCH_PROCESS);
  assert_has(bench, "calls",
             HIPERF "-f 500 -e sw-cpu-clock --call-stack dwarf --cpu-limit 100 --clockid monotonic "
                    "--offcpu -m 256 -d 0.2 -p " BENCH_PID "\n");
  em_assert_rows(
      recording,
      "SELECT count(*), process.name FROM sample JOIN thread USING (utid) JOIN process USING (upid)",
      "3|" BENCH_PROCESS "\n");
  em_assert_rows(recording, EXCEPTIONS, "no_device_tool\n");
  assert_property(recording, "obstacle.gpu", "no_device_tool");
  assert_property(recording, EM_KEY_NODE_ROUTE, "hdc");
  assert_property(recording, EM_KEY_TARGET, "process " BENCH_PROCESS);
  assert_property(recording, EM_KEY_HOST, "bench");
  assert_property(recording, EM_KEY_END_REASON, "duration");

  g_autoptr(EmRecording) full = record("--node=phone", "--collect=samples", "--max-size=1");
  assert_has(bench, "calls", HIPERF SAMPLING "-d 60 --data-limit 1024K -a\n");
  assert_property(full, EM_KEY_END_REASON, "size");
}

/* The samples are on the monotonic clock, and the switches on the boot-time one. */
static void test_both_openharmony_tools(void) {
  g_autoptr(Bench) bench = bench_new_openharmony();
  g_autoptr(EmRecording) recording =
      record("--node=phone", "--collect=cpu,sched,samples", "--duration=0.2", "--interval=0.5");
  assert_has(bench, "calls", "hiprofiler_cmd -c - -o FILE.htrace -t 1 -s -k\n");
  assert_has(bench, "config", "plugin_name: \"cpu-plugin\"\n  sample_interval: 500\n");
  assert_has(bench, "config", "ftrace_events: \"sched/sched_switch\"");
  g_autofree char *config = bench_read(bench, "config");
  g_assert_null(strstr(config, "hiperf"));
  em_assert_rows(
      recording,
      "SELECT (sample.ts - sched.ts) / 1000000, dur / 1000000 FROM sample JOIN sched USING (utid) ORDER BY 1",
      "100|500\n200|500\n300|500\n");
}

static void test_rerun(void) {
  g_autoptr(Bench) bench = bench_new_openharmony();
  assert_fails("No process has the pid 77", "record", "--node=phone", "--collect=samples", "--pid=77");
  assert_fails("No running process is named", "record", "--node=phone", "--collect=samples", "--process",
               AWKWARD);
  assert_fails("Not all of the chosen", "record", "--node=phone", "--collect=samples", "--duration=0.1",
               "--pid=77,24590");
  g_autoptr(EmTask) task = newest();
  const EmLabel id = em_label("%" G_GINT64_FORMAT, task->id);
  assert_fails("Not all of the chosen", "task", "rerun", id.text);
  g_assert_cmpuint(bench_count_calls(bench), ==, 2);
  bench_write(bench, "processes", BENCH_PID " other\n");
  assert_fails("was “" BENCH_PROCESS "” and is now “other”", "task", "rerun", id.text);
}

static void check_launch(const Bench *bench, const char *node, const char *collect) {
  bench_write(bench, "it's $here/marker", "there\n");
  g_autofree char *folder = g_strconcat(bench->folder, "/it's $here", NULL);
  const char *const variable = "V=" AWKWARD;
  g_auto(EmTestRun) run = em_test_run("record", node, collect, "--folder", folder, "--env", variable, "--",
                                      "sh", "-c", "cat marker; print -r -- \"$V|$0\"; exit 3", AWKWARD);
  em_assert_contains(run.out, "there\n" AWKWARD "|" AWKWARD "\n");
  g_autoptr(EmRecording) recording = open_newest();
  assert_property(recording, EM_KEY_END_REASON, "exited");
  assert_property(recording, EM_KEY_EXIT_STATUS, bench->sshd ? "3" : NULL);
  assert_fails("name of a variable", "record", node, collect, "--env=a[$(id)]=1", "--", "sh");
}

static void test_launch(void) {
  g_autoptr(Bench) phone = bench_new_openharmony(), ecu = bench_new_qnx(0);
  check_launch(phone, "--node=phone", "--collect=samples");
  check_launch(ecu, "--node=ecu", "--collect=cpu");
}

static void test_openharmony_failures(void) {
  static const char *const cases[][2] = {
      {"hiperf", "hiperf recorded nothing. Its last words: “hiperf: not permitted"},
      {"lost", "The connection to “phone” was lost"},
      {"unplugged", "could not fetch the result from “phone”. Its last words: “[Fail]"},
      {"damaged", "hiperf.data”"},
      {"ps", "did not list its processes"}};
  g_autoptr(Bench) bench = bench_new_openharmony();
  g_autofree char *kept = em_test_path("");
  g_setenv("TMPDIR", kept, TRUE);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    bench_set_fault(bench, cases[i][0]);
    assert_fails(cases[i][1], "record", "--node=phone", "--collect=samples",
                 g_str_equal(cases[i][0], "lost") ? "--duration=600" : "--duration=0.1");
    g_autoptr(EmTask) task = newest();
    g_assert_false(em_run_has_recording(run_of(task, 0)));
  }
  g_unsetenv("TMPDIR");

  bench_set_fault(bench, "hiprofiler_cmd");
  g_autoptr(EmRecording) one_failed = record("--node=phone", "--collect=cpu,samples", "--duration=0.1");
  em_assert_rows(one_failed, EXCEPTIONS, "hiprofiler_cmd_failed\n");
  assert_property(one_failed, "obstacle.cpu", "hiprofiler_cmd_failed");
  bench_remove(bench, "bin/hiprofiler_cmd");
  g_autoptr(EmRecording) one_missing = record("--node=phone", "--collect=cpu,samples", "--duration=0.1");
  em_assert_rows(one_missing, EXCEPTIONS, "no_hiprofiler_cmd\n");
  assert_fails("Nothing could be collected. hiprofiler_cmd is not on the device", "record", "--node=phone",
               "--collect=cpu");
}

static char *trust(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress) {
  return g_strdup(kind == EM_ASK_CONFIRM ? "yes" : NULL);
}

static void test_qnx_node(void) {
  g_autoptr(Bench) bench = bench_new_qnx(EM_TEST_SSHD_NEW_HOST);
  em_asking_set_handler(trust);
  assert_processes("ecu", "1|procnto-smp-instr|procnto-smp-instr -v\n" BENCH_PID "|" BENCH_PROCESS
                          "|/usr/bin/" BENCH_PROCESS " -v\n");
  bench_set_fault(bench, "user");
  assert_test_says("ecu",
                   "\"host\": null, \"architecture\": \"AARCH64\", \"kernel\": \"7.1.0 (QNX)\", \"cpus\": 1, "
                   "\"memory_kb\": 2097152",
                   VERDICT("cpu", "limited", "hogs_totals"),
                   VERDICT("samples", "unavailable", "no_device_stacks"),
                   VERDICT("sched", "unavailable", "tracelogger_without_root"));
  bench_remove(bench, "bin/hogs");
  assert_fails("hogs is not on the device", "record", "--node=ecu", "--collect=memory");
  bench_remove(bench, "bin/pidin");
  assert_fails("does not answer as QNX does", "node", "test", "ecu");
}

static void test_qnx_tools(void) {
  g_autoptr(Bench) bench = bench_new_qnx(0);
  g_autoptr(EmRecording) recording = record("--node=ecu", "--collect=cpu,memory,io,sched", "--duration=1.5",
                                            "--interval=0.5", "--buffer-size=1");
  g_assert_cmpuint(bench_count_calls(bench), ==, 3);
  assert_has(bench, "calls", "hogs -n -i 1 -s 1\n");
  assert_has(bench, "calls", "tracelogger -w -n 10240 -s 2 -k 64 -f FILE.kev\n");
  em_assert_rows(recording, CPU_READINGS, CPU_READING CPU_READING);
  em_assert_rows(
      recording,
      "SELECT dur / 1000000 FROM sched JOIN thread USING (utid) JOIN process USING (upid) WHERE pid = " BENCH_PID,
      "250\n");
  em_assert_rows(recording, "SELECT count(*) FROM process WHERE pid = " BENCH_PID, "1\n");
  em_assert_rows(recording, "SELECT count FROM warning WHERE kind = 'aligned_by_start'", "1\n");
  assert_property(recording, EM_KEY_COLLECT, "cpu,memory,sched");
  assert_property(recording, "obstacle.io", "no_device_tool");
  assert_property(recording, EM_KEY_INTERVAL, "1000000000");
  assert_property(recording, EM_KEY_END_REASON, "duration");

  g_autoptr(EmRecording) full = record("--node=ecu", "--collect=syscalls", "--max-size=1");
  em_assert_rows(full, "SELECT name, calls, seconds FROM syscall", "MSG_REPLYV|1|0.001\n");
  assert_has(bench, "calls", "tracelogger -w -n 64 -s 60 -f FILE.kev\n");
  assert_property(full, EM_KEY_END_REASON, "size");
}

static void test_qnx_target_exits(void) {
  g_autoptr(Bench) bench = bench_new_qnx(0);
  g_autoptr(GSubprocess) target = start("/bin/sleep", "600");
  g_autofree char *pid = g_strdup(g_subprocess_get_identifier(target));
  bench_write(bench, "processes", em_label("%s sleep\n", pid).text);
  g_autoptr(GSubprocess) task =
      start("emberline", "record", "--node=ecu", "--collect=cpu", "--duration=0", "--pid", pid);
  wait_for(bench_count_calls(bench) > 0);
  end_with(target, SIGTERM);
  g_assert_true(g_subprocess_wait_check(task, NULL, NULL));
  assert_has(bench, "calls", em_label("hogs -n -i 1 -s 1 %s\n", pid).text);
  g_autoptr(EmRecording) recording = open_newest();
  assert_property(recording, EM_KEY_END_REASON, "exited");
}

static gboolean has_no_programs(const Bench *bench) {
  g_autoptr(GArray) pids = em_test_sshd_descendants(bench->sshd);
  return pids->len == 0;
}

static void test_qnx_failures(void) {
  g_autoptr(Bench) bench = bench_new_qnx(0);
  bench_set_fault(bench, "second-hogs");
  assert_fails("hogs ended with status 1. Its last words: “hogs: out of memory”. What was collected is in",
               "record", "--node=ecu");
  g_autoptr(EmRecording) failed = open_newest();
  em_assert_rows(failed, CPU_READINGS, CPU_READING);
  assert_property(failed, EM_KEY_END_REASON, "failed");

  bench_set_fault(bench, "none");
  g_autoptr(GSubprocess) task =
      start("emberline", "record", "--node=ecu", "--collect=cpu,sched", "--duration=0");
  wait_for(bench_count_calls(bench) >= 4);
  em_test_sshd_cut(bench->sshd);
  g_assert_false(g_subprocess_wait_check(task, NULL, NULL));
  wait_for(has_no_programs(bench));
  g_autoptr(EmRecording) lost = open_newest();
  em_assert_rows(lost, CPU_READINGS " LIMIT 1", CPU_READING);
  assert_property(lost, EM_KEY_END_REASON, "lost");
}

static void test_stop_mixed_nodes(void) {
  static const char *const rows[] = {"SELECT count(*) > 0 FROM metric",
                                     "SELECT count(*) = 3 AND (SELECT count(*) FROM sched) = 2 FROM sample",
                                     "SELECT count(*) > 0 AND (SELECT count(*) FROM sched) > 0 FROM metric"};
  g_autoptr(Bench) phone = bench_new_openharmony(), ecu = bench_new_qnx(0);
  g_autoptr(GSubprocess) program = start("emberline", "record", "--node=local", "--node=phone", "--node=ecu",
                                         "--collect=cpu,samples,sched", "--frequency=10", "--duration=0");
  wait_for(bench_count_calls(phone) >= 2 && bench_count_calls(ecu) >= 2);
  g_autoptr(EmTask) task = newest();
  wait_for(has_rows(run_of(task, 0)->path));
  g_assert_cmpint(end_with(program, SIGINT), ==, 0);
  assert_has(phone, "calls", "hiprofiler_cmd -k\n");
  for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(EmRecording) recording = em_test_open(run_of(task, i)->path);
    assert_property(recording, EM_KEY_END_REASON, "stopped");
    em_assert_rows(recording, rows[i], "1\n");
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/devices/openharmony/node", test_openharmony_node);
  g_test_add_func("/devices/openharmony/hiperf", test_hiperf);
  g_test_add_func("/devices/openharmony/rerun", test_rerun);
  g_test_add_func("/devices/openharmony/failures", test_openharmony_failures);
  g_test_add_func("/devices/openharmony/both-tools", test_both_openharmony_tools);
  g_test_add_func("/devices/qnx/node", test_qnx_node);
  g_test_add_func("/devices/qnx/tools", test_qnx_tools);
  g_test_add_func("/devices/qnx/target-exits", test_qnx_target_exits);
  g_test_add_func("/devices/qnx/failures", test_qnx_failures);
  g_test_add_func("/devices/launch", test_launch);
  g_test_add_func("/devices/stop-mixed-nodes", test_stop_mixed_nodes);
  return g_test_run();
}
