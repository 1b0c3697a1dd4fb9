/* What the agent says that it cannot collect, on machines that the tests cut down in their own namespaces. */
#include "scene.h"

#define HIDING "mount -t proc -o hidepid=2 proc /proc\n"

static void test_hidden_processes(void) {
  g_auto(Scene) probe = {0}, task = {0}, chosen = {0};
  if (!scene_is_root() || !scene_play(&probe, "unshare -mpf", HIDING "$nobody ./record --probe; :"))
    return;
  em_assert_contains(probe.verdicts->str, "memory 1 hidden_processes\n");
  scene_play(&task, "unshare -mpf", HIDING "$nobody ./record --duration=1; :");
  em_assert_rows(task.recording, "SELECT count FROM warning WHERE kind = 'hidden_processes'", "1\n");
  scene_play(&chosen, "unshare -mpf", HIDING "! $nobody ./record --pids=1");
  em_assert_contains(chosen.error->message, "may not see the process with the pid 1. Record as");
}

static void test_ordinary_user(void) {
  g_auto(Scene) scene = {0};
  if (!scene_is_root())
    return;
  scene_play(&scene, "", "$nobody ./record --probe");
  em_assert_contains(scene.verdicts->str,
                     "cpu 1 no_exit_records\nmemory 0 -\nio 1 io_denied\nswitches 0 -\n");
}

/* The first process of the namespace keeps a capability that the agent loses. */
static void test_limited_root(void) {
  g_auto(Scene) root = {0}, user = {0};
  const char *advice = "SELECT message LIKE '%as root%' FROM warning WHERE kind = 'io_denied'";
  if (!scene_is_root() ||
      !scene_play(&root, "unshare -pf --mount-proc",
                  "setpriv --bounding-set -sys_ptrace ./record " ALL_METRICS " --duration=1 --pids=1; :"))
    return;
  em_assert_rows(root.recording, advice, "0\n");
  scene_play(&user, "unshare -pf --mount-proc", "$nobody ./record " ALL_METRICS " --duration=1 --pids=1; :");
  em_assert_rows(user.recording, advice, "1\n");
}

/* A /proc of plain files, with none for a process's scheduling or IO. */
static void test_bare_kernel(void) {
  g_auto(Scene) scene = {0};
  if (scene_play(
          &scene, "unshare -rm",
          "mkdir -p proc/1 proc/self; cat /proc/meminfo >proc/meminfo; cat /proc/self/stat >proc/1/stat\n"
          "mount --bind proc /proc; ./record --probe"))
    em_assert_contains(scene.verdicts->str, "cpu 1 no_schedstat\nmemory 0 -\nio 2 no_io_accounting\n");
}

static void test_delay_accounting(gconstpointer setting) {
  g_auto(Scene) scene = {0};
  g_autofree char *script = g_strdup_printf(
      "mkdir kernel; echo %s >kernel/task_delayacct; mount --bind kernel /proc/sys/kernel; ./record --probe",
      (const char *)setting);
  if (scene_play(&scene, "unshare -rm", script))
    em_assert_contains(scene.verdicts->str, g_str_equal(setting, "1") ? "io 0 -\n" : "io 1 no_iodelay\n");
}

static void test_no_metrics(void) {
  g_autofree char *path = em_test_path("out.emberline");
  g_auto(EmTestRun) run = em_test_run("record", "-o", path, "--collect=samples", "--interval=0.1", "--", "sh",
                                      "-c", "sleep 0.5; true");
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpuint(em_catalog_count_rows(em_recording_catalog(recording), EM_TRACK_METRIC), ==, 0);
  em_assert_rows(recording, "SELECT DISTINCT name FROM process WHERE name IN ('sh', 'exited children')",
                 "sh\n");
}

/* Without metrics, a thread is read once and not at every sweep. */
static void test_cheap_sweeps(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "",
             "./workload doze 100 & pid=$!; await grep -q 'Threads:.101' /proc/$pid/status\n"
             "./record --parts=0 --pids=$pid & sweeps; sed 's/^/first./' /proc/$!/io; sweeps; sweeps\n"
             "cat /proc/$!/io; kill $! $pid; wait");
  const double reads = scene_reported(&scene, "syscr:") - scene_reported(&scene, "first.syscr:");
  const double sweeps = scene_reported(&scene, "syscw:") - scene_reported(&scene, "first.syscw:");
  g_assert_cmpfloat(reads, <=, 2 * sweeps);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/verdicts/hidden-processes", test_hidden_processes);
  g_test_add_func("/verdicts/ordinary-user", test_ordinary_user);
  g_test_add_func("/verdicts/limited-root", test_limited_root);
  g_test_add_func("/verdicts/bare-kernel", test_bare_kernel);
  g_test_add_data_func("/verdicts/delays-off", "0", test_delay_accounting);
  g_test_add_data_func("/verdicts/delays-on", "1", test_delay_accounting);
  g_test_add_func("/verdicts/no-metrics", test_no_metrics);
  g_test_add_func("/verdicts/cheap-sweeps", test_cheap_sweeps);
  return g_test_run();
}
