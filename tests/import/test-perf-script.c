/* The text of `perf script`. */
#include "import/queries.h"
#include "support/support.h"

#define SAMPLES                                                                                              \
  "SELECT thread.name, pid, tid, cpu, ts, weight, event FROM sample JOIN thread USING (utid) LEFT JOIN process USING (upid) ORDER BY tid"

static void test_headers(void) {
  static const char *const cases[][2] = {
      {"oven 10/11 [002] 5.000001: 250 cycles:u:", "oven|10|11|2|5000001000|250|cycles:u\n"},
      {"[ET_NET 0] 11 5.000000001: cpu-clock:", "[ET_NET 0]|NULL|11|NULL|5000000001|1|cpu-clock\n"},
      {"pool 2 worker 7 11 [000] 5,5: 3 cycles:", "pool 2 worker 7|NULL|11|0|5500000000|3|cycles\n"},
      {"oven 11 cycles:", "oven|NULL|11|NULL|NULL|1|cycles\n"},
      {"oven 11        250 cycles:", "oven|NULL|11|NULL|NULL|250|cycles\n"},
      {"oven 11", "oven|NULL|11|NULL|NULL|1|samples\n"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = g_strconcat(cases[i][0], "\n\t4005d0 main (/opt/oven)\n", NULL);
    g_autoptr(EmRecording) recording = em_test_open_text(text);
    em_assert_rows(recording, SAMPLES, cases[i][1]);
  }
}

static void test_frames(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("# hostname : bakery\n"
                        "oven 11 1.0: 2 cycles:\n"
                        "\t      20 std::map<int, int>::at(int const&)+0x1f (inlined)\n"
                        "\t      20 _ZN4oven4bakeEl+0x1f (/opt/my oven (deleted))\n"
                        "  oven.cc:12\n"
                        "\t      30 Outer.run->Inner.step ([JIT app cache])\n"
                        "\t      40 [unknown] ([unknown])");
  em_assert_rows(recording, FOLDED,
                 "?;Outer.run;Inner.step;oven::bake(long);std::map<int, int>::at(int const&)|2\n");
  em_assert_rows(recording, "SELECT library, address, file, line FROM frame",
                 "NULL|64|NULL|NULL\n[JIT app cache]|48|NULL|NULL\n[JIT app cache]|48|NULL|NULL\n"
                 "/opt/my oven (deleted)|32|oven.cc|12\n/opt/my oven (deleted)|32|NULL|NULL\n");
  em_assert_rows(recording, WARNINGS, "");
  g_assert_cmpstr(em_catalog_get(em_recording_catalog(recording), EM_KEY_HOST), ==, "bakery");
}

static void test_without_call_graphs(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("    oven 11 1.0: 2 cycles:  4005d0 bake+0x1 (/opt/oven)\n"
                        "    oven 11 1.1: 3 cycles:  ffffffff81000000 schedule+0x2 ([kernel.kallsyms])\n"
                        "    oven 11 1.2: 4 instructions:  4005d0 bake+0x1 (/opt/oven)\n");
  em_assert_rows(recording,
                 WITH_PATHS "SELECT event, text, weight FROM sample JOIN path ON id = stack_id ORDER BY ts",
                 "cycles|bake|2\ncycles|schedule|3\ninstructions|bake|4\n");
}

static void test_scheduling(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      " swapper 0 [001] 1.0: sched:sched_switch: swapper/1:0 [120] R ==> oven:11 [110]\n"
      "    oven 11 [001] 1.5: sched:sched_switch: prev_comm=oven prev_pid=11 prev_prio=110 prev_state=D ==> next_comm=swapper/1 next_pid=0 next_prio=120\n");
  em_assert_rows(recording,
                 "SELECT dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY ts",
                 "500000000|1|11|D|110\n-1|1|0|NULL|120\n");
}

static void test_cut(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("oven 11 1.0: 2 cycles:\n\t10 bake (/opt/oven)\n\t20 mai");
  em_assert_rows(recording, FOLDED, "bake|2\n");
  em_assert_rows(recording, WARNINGS, "cut_off|1\n");
}

static void test_optional_fields(void) {
  g_autoptr(EmRecording) untimed =
      em_test_open_text("Worker 3 30776 \n\t10 a (/x)\n\n#hash 30777          5 cycles: \n\t10 a (/x)\n");
  em_assert_rows(untimed, "SELECT tid, name, weight FROM sample JOIN thread USING (utid)",
                 "30776|Worker 3|1\n30777|#hash|5\n");
  g_autoptr(EmRecording) nameless = em_test_open_text("w 5 \n\t10 a (/x)\n\n 6 \n\t10 a (/x)\n");
  em_assert_rows(nameless, "SELECT tid, name FROM sample JOIN thread USING (utid)", "5|w\n6|NULL\n");
  g_autoptr(EmRecording) extras = em_test_open_text(
      "oven 11 [000] U     1.0: 2 page-faults:           601040           403458 bake+0x4 (/opt/oven)\n");
  em_assert_rows(extras, FOLDED, "bake|2\n");
}

static void test_lost_switches(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text(" swapper 0 [001] 1.0: sched:sched_switch: swapper/1:0 [120] R ==> oven:11 [110]\n"
                        "    oven 11 [001] 3.0: PERF_RECORD_LOST lost 4\n"
                        "    oven 11 [001] 3.0: sched:sched_switch: oven:11 [110] S ==> swapper/1:0 [120]\n");
  em_assert_rows(recording, "SELECT * FROM gap", "1000000000|2000000000|1|4\n");
  em_assert_rows(recording, "SELECT dur, state FROM thread_state ORDER BY ts", "2000000000|NULL\n-1|S\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/perf-script/headers", test_headers);
  g_test_add_func("/perf-script/frames", test_frames);
  g_test_add_func("/perf-script/without-call-graphs", test_without_call_graphs);
  g_test_add_func("/perf-script/scheduling", test_scheduling);
  g_test_add_func("/perf-script/cut", test_cut);
  g_test_add_func("/perf-script/optional-fields", test_optional_fields);
  g_test_add_func("/perf-script/lost-switches", test_lost_switches);
  return g_test_run();
}
