/* Lives that no sweep sees, against what the kernel told the workload of them. */
#include "scene.h"

#include "base/units.h"

#define PROCESS(name) "utid IS NULL AND p.name = '" name "'"
/* A counter's clock also runs while a virtual CPU is taken away, and through an exit. */
#define SLACK 0.02
#define LINEAGE                                                                                              \
  "SELECT c.name, p.name FROM process c JOIN process p ON p.upid = c.parent_upid"                            \
  " WHERE c.name LIKE '%child' AND c.pid > 0 AND p.name IN ('workload', 'child') ORDER BY 1"

static gboolean has_exit_records(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", "./record --probe");
  if (!strstr(scene.verdicts->str, "cpu 0 -"))
    g_test_skip("The kernel's exit records need root outside a container");
  return strstr(scene.verdicts->str, "cpu 0 -") != NULL;
}

static gboolean has_counters(void) {
  g_autofree char *level = NULL;
  const gboolean is_allowed =
      g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL) &&
      g_ascii_strtoll(level, NULL, 10) <= 2;
  if (!is_allowed)
    g_test_skip("Ordinary users may not open perf events here");
  return is_allowed;
}

static void assert_cpu(const Scene *scene, const char *rows, const char *name) {
  const double recorded = scene_total(scene, "cpu_pct", rows), reported = scene_reported(scene, name);
  g_assert_cmpfloat(recorded, >, reported - 0.011);
  g_assert_cmpfloat(recorded, <, reported * 1.3 + SLACK);
}

static void assert_lives(const Scene *scene) {
  em_assert_rows(scene->recording, LINEAGE, "child|workload\ngrandchild|child\n");
  assert_cpu(scene, PROCESS("child"), "child.cpu");
  assert_cpu(scene, PROCESS("grandchild"), "grandchild.cpu");
  assert_cpu(scene, "t.name = 'brief'", "brief.cpu");
  g_assert_cmpfloat_with_epsilon(scene_total(scene, "minflt_s", PROCESS("grandchild")),
                                 scene_reported(scene, "grandchild.faults"), 600);
}

static void assert_totals(const Scene *scene) {
  g_assert_cmpfloat_with_epsilon(scene_total(scene, "cpu_pct", "utid IS NULL"),
                                 scene_reported(scene, "self.cpu") + scene_reported(scene, "children.cpu"),
                                 TICKS + SLACK);
  g_assert_cmpfloat_with_epsilon(
      scene_total(scene, "minflt_s", "utid IS NULL"),
      scene_reported(scene, "self.faults") + scene_reported(scene, "children.faults"), 100);
}

static void test_records(void) {
  g_auto(Scene) scene = {0};
  if (!has_exit_records())
    return;
  scene_play(&scene, "", "./record " ALL_METRICS " --interval=60000000000 ./workload brief \"$disk\"");
  assert_lives(&scene);
  assert_totals(&scene);
  g_assert_cmpfloat_with_epsilon(scene_ask(&scene, "value", "rss_kb", PROCESS("grandchild")),
                                 scene_reported(&scene, "grandchild.peak_kb"), 1024);
  g_assert_cmpfloat_with_epsilon(scene_total(&scene, "write_kb_s", PROCESS("grandchild")),
                                 scene_reported(&scene, "grandchild.write_kb"), 64);
  g_assert_cmpfloat_with_epsilon(scene_total(&scene, "write_kb_s", "utid IS NULL"),
                                 scene_reported(&scene, "children.write_kb"), 64);
  g_assert_cmpfloat_with_epsilon(scene_total(&scene, "cswch_s", "t.name = 'brief'"),
                                 scene_reported(&scene, "brief.voluntary"), 3);
  g_assert_cmpfloat(scene_total(&scene, "cswch_s", PROCESS("workload")), >=, 20);
}

static void test_whole_system(void) {
  g_auto(Scene) scene = {0};
  if (!has_exit_records())
    return;
  scene_play(&scene, "",
             "./record " ALL_METRICS " & agent=$!; sweeps\n"
             "./workload brief file & echo pid $!; wait $!; sweeps; kill $agent; wait");
  const EmLabel rows = em_label("(SELECT upid FROM process WHERE pid = %.0f)", scene_reported(&scene, "pid"));
  g_autofree char *child =
      g_strconcat("utid IS NULL AND p.name = 'child' AND p.parent_upid IN ", rows.text, NULL);
  assert_cpu(&scene, child, "child.cpu");
}

/* The exits of other processes are not a command's. */
static void test_strangers(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "",
             "mkfifo gate; ./record cat gate & sweeps; ./workload brief file; sweeps; : >gate; wait");
  em_assert_rows(scene.recording, "SELECT name FROM process WHERE pid", "cat\n");
}

static void test_counters(void) {
  g_auto(Scene) scene = {0};
  if (!has_counters())
    return;
  scene_play(&scene, "", "$nobody ./record " ALL_METRICS " --interval=60000000000 ./workload brief file");
  assert_lives(&scene);
  assert_totals(&scene);
  em_assert_rows(scene.recording, "SELECT count(*) FROM warning WHERE kind = 'counted_exits'", "1\n");
  g_assert_cmpfloat(scene_ask(&scene, "count(*)", "user_pct", PROCESS("child")), ==, 0);
}

static void test_peak_of_command(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", "$nobody ./record --interval=60000000000 ./workload allocate 32");
  g_assert_cmpfloat_with_epsilon(scene_ask(&scene, "value", "rss_kb", "utid IS NULL"),
                                 scene_reported(&scene, "self.peak_kb"), 1024);
}

/* Nothing tells an ordinary user of the exits of processes that the agent did not launch. */
static void test_no_source(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "",
             "mkfifo -m 666 gate; $nobody sh -c 'read -r _ <gate; ./workload busy; read -r _ <gate' &\n"
             "shell=$!; $nobody ./record --pids=$shell & sweeps; echo >gate\n"
             "await grep -Eq '^([^ ]+ ){15}[1-9]' /proc/$shell/stat; sweeps; echo >gate; wait");
  g_assert_cmpfloat_with_epsilon(scene_total(&scene, "cpu_pct", PROCESS("exited children")),
                                 scene_reported(&scene, "self.cpu"), TICKS);
  em_assert_rows(scene.recording, "SELECT count(*) FROM warning WHERE kind = 'exited_children'", "1\n");
}

static void test_reused_pid(void) {
  g_auto(Scene) scene = {0};
  if (!has_counters() ||
      !scene_play(&scene, "unshare -rpf --mount-proc", "./record --interval=500000000 ./workload reuse 500"))
    return;
  em_assert_rows(
      scene.recording,
      "SELECT p.name, t.name FROM process p JOIN thread t USING (upid) WHERE pid = 500 ORDER BY upid",
      "life-0|life-0\nlife-1|life-1\nlife-2|life-2\nlife-3|life-3\n");
  for (int life = 0; life < 4; life++)
    assert_cpu(&scene, em_label(PROCESS("life-%d"), life).text, em_label("life-%d.cpu", life).text);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/exits/records", test_records);
  g_test_add_func("/exits/whole-system", test_whole_system);
  g_test_add_func("/exits/strangers", test_strangers);
  g_test_add_func("/exits/counters", test_counters);
  g_test_add_func("/exits/peak-of-command", test_peak_of_command);
  g_test_add_func("/exits/no-source", test_no_source);
  g_test_add_func("/exits/reused-pid", test_reused_pid);
  return g_test_run();
}
