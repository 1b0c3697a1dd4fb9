/* ftrace and systrace text, and through it the trackers of scheduling and slices. */
#include "import/queries.h"
#include "support/support.h"

#define SWITCH(cpu, time, from, state, to)                                                                   \
  "t" from "-" from " [00" cpu "] d..2. 0.000000" time ": sched_switch: prev_comm=t" from " prev_pid=" from  \
  " prev_prio=120 prev_state=" state " ==> next_comm=t" to " next_pid=" to " next_prio=120\n"
#define WAKE(event, time, waker, tid)                                                                        \
  "t" waker "-" waker " [001] d..2. 0.000000" time ": " event ": comm=t" tid " pid=" tid                     \
  " prio=120 target_cpu=000\n"
#define MARK(time, text) "oven-11 (10) [000] ...1 0.000000" time ": tracing_mark_write: " text "\n"

#define RUNS "SELECT cpu, ts, dur, tid, end_state FROM sched JOIN thread USING (utid) ORDER BY 1, 2"
#define STATES                                                                                               \
  "SELECT ts, dur, state, (SELECT tid FROM thread WHERE utid = waker_utid) FROM thread_state JOIN thread USING (utid) WHERE tid = 1 ORDER BY 1"
#define SLICES "SELECT ts, dur, name, kind, depth FROM slice ORDER BY ts, depth"

static EmRecording *open_lines(const char *const *lines) {
  g_autofree char *text = g_strjoinv("", (char **)lines);
  return em_test_open_text(text);
}

#define OPEN(...) open_lines((const char *const[]){__VA_ARGS__, NULL})

static void test_scheduling(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SWITCH("0", "100", "0", "R", "1"), SWITCH("0", "150", "1", "D", "0"),
           WAKE("sched_waking", "200", "2", "1"), WAKE("sched_wakeup", "205", "3", "1"),
           SWITCH("0", "230", "0", "R", "1"), SWITCH("0", "300", "1", "R+", "2"),
           SWITCH("1", "310", "0", "R", "1"));
  em_assert_rows(recording, RUNS,
                 "0|100|50|1|D\n0|150|80|0|R\n0|230|70|1|R+\n0|300|-1|2|NULL\n1|310|-1|1|NULL\n");
  em_assert_rows(
      recording, STATES,
      "100|50|Running|NULL\n150|50|D|NULL\n200|30|R|2\n230|70|Running|NULL\n300|10|R+|NULL\n310|-1|Running|NULL\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_woken_before_asleep(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SWITCH("0", "100", "0", "R", "1"), WAKE("sched_waking", "140", "2", "1"),
           SWITCH("0", "150", "1", "S", "0"), SWITCH("0", "160", "0", "R", "1"));
  em_assert_rows(recording, STATES, "100|50|Running|NULL\n150|10|R|2\n160|-1|Running|NULL\n");
  g_autoptr(EmRecording) completed =
      OPEN(SWITCH("0", "100", "0", "R", "1"), WAKE("sched_waking", "140", "2", "1"),
           SWITCH("0", "150", "1", "S", "0"), WAKE("sched_wakeup", "155", "0", "1"));
  em_assert_rows(completed, STATES, "100|50|Running|NULL\n150|5|S|NULL\n155|-1|R|2\n");
}

static void test_losses(void) {
  g_autoptr(EmRecording) recording =
      OPEN("# entries-in-buffer/entries-written: 10/25   #P:2\n", SWITCH("0", "100", "0", "R", "1"),
           "CPU:0 [LOST 12 EVENTS]\n", SWITCH("0", "200", "2", "S", "0"),
           "t2-2 [000] 0.000000300: sched_switch: prev_comm=t2 prev_p");
  em_assert_rows(recording, RUNS, "0|100|-1|1|NULL\n0|200|-1|0|NULL\n");
  em_assert_rows(recording, WARNINGS, "cut_off|1\nlost_events|12\noverwritten|15\n");
}

/* Thread 1 runs on the CPU that loses events, 2 sleeps, and 3 runs on another CPU. */
static void test_gap_is_unknown(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SWITCH("0", "100", "2", "S", "1"), SWITCH("1", "110", "0", "R", "3"), MARK("130", "I|10|alive"),
           "CPU:0 [LOST 12 EVENTS]\n", MARK("300", "I|10|back"), "CPU:0 [3 EVENTS DROPPED]\n",
           SWITCH("0", "400", "2", "S", "1"), SWITCH("1", "500", "3", "S", "0"));
  em_assert_rows(
      recording, "SELECT tid, ts, dur, state FROM thread_state JOIN thread USING (utid) ORDER BY 1, 2",
      "1|100|30|Running\n1|130|270|NULL\n1|400|-1|Running\n2|100|30|S\n2|130|270|NULL\n2|400|-1|S\n3|110|390|Running\n3|500|-1|S\n");
  em_assert_rows(recording, RUNS, "0|100|30|1|NULL\n0|400|-1|1|NULL\n1|110|390|3|S\n1|500|-1|0|NULL\n");
  em_assert_rows(recording, "SELECT * FROM gap", "130|270|0|15\n");
}

static void test_overwritten_start(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SWITCH("0", "100", "1", "S", "0"), "##### CPU 1 buffer started ####\n",
           SWITCH("1", "300", "0", "R", "1"));
  em_assert_rows(recording, STATES, "100|200|NULL|NULL\n300|-1|Running|NULL\n");
  em_assert_rows(recording, "SELECT * FROM gap", "100|200|1|NULL\n");
}

static void test_out_of_order(void) {
  g_autoptr(EmRecording) recording = OPEN(MARK("200", "B|10|bake"), MARK("100", "E"));
  em_assert_rows(recording, SLICES, "200|0|bake|span|0\n");
  em_assert_rows(recording, WARNINGS, "out_of_order|1\n");
}

static void test_interrupts(void) {
  static const struct {
    const char *header, *is_interrupt;
  } cases[] = {{"a-2 [001] d..2. 1.0", "0\n"}, {"a-2 [001] dNh2 1.0", "1\n"},
               {"a-2 [001] ..s1. 1.0", "1\n"}, {"a-2 [001] d..H3.. 1.0", "1\n"},
               {"a-2 [001] 1.0", "0\n"},       {"<idle>-0 [001] 1.0", "1\n"},
               {"a-2 1d.h2 7us ", "1\n"},      {"sh-2 1d..2 7us ", "0\n"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(EmRecording) recording =
        OPEN(cases[i].header, ": sched_waking: comm=b pid=1 prio=120 target_cpu=000\n");
    em_assert_rows(recording, "SELECT irq_context FROM thread_state", cases[i].is_interrupt);
  }
}

#define REASON(time, is_io, caller)                                                                          \
  "t2-2 [001] d..2. 0.000000" time ": sched_blocked_reason: pid=1 iowait=" is_io " caller=" caller           \
  "+0x18/0x24\n"

/* Kernels tell it between sched_waking and the run, before sched_wakeup, or before the sleep. */
static void test_blocked_reason(void) {
  g_autoptr(EmRecording) recording = OPEN(
      SWITCH("0", "100", "1", "D", "0"), WAKE("sched_waking", "200", "2", "1"),
      REASON("201", "1", "read_page"), SWITCH("0", "230", "0", "R", "1"), SWITCH("0", "300", "1", "D", "0"),
      REASON("399", "0", "msleep"), WAKE("sched_wakeup", "400", "2", "1"), SWITCH("0", "430", "0", "R", "1"),
      REASON("499", "1", "sync_file"), SWITCH("0", "500", "1", "D", "0"), SWITCH("0", "600", "0", "R", "1"),
      SWITCH("0", "700", "1", "D", "0"));
  em_assert_rows(recording,
                 "SELECT ts, io_wait, blocked_function FROM thread_state WHERE state = 'D' ORDER BY 1",
                 "100|1|read_page\n300|0|msleep\n500|1|sync_file\n700|NULL|NULL\n");
}

static void test_arguments(void) {
  g_autoptr(EmRecording) recording = OPEN(
      MARK("100", "B|10|H:bake|M62|user=root,trays=2"), MARK("110", "S|10|H:order|428|M62|shop|size=3"),
      MARK("120", "S|10|H:pay|1|M62||sum=a=b"), MARK("130", "B|10|heat|degrees=200;fan=on|oven"),
      MARK("140", "S|10|cool|7|minutes=5"), MARK("150", "B|10|log[pid=1|tid=2]"), MARK("160", "B|10|a|b"));
  em_assert_rows(
      recording, "SELECT name, replace(arguments, char(10), '/') FROM slice ORDER BY ts",
      "bake|user=root/trays=2\norder|size=3/category=shop\npay|sum=a=b\nheat|degrees=200/fan=on/category=oven\ncool|minutes=5\nlog[pid=1|tid=2]|NULL\na|b|NULL\n");
}

#define SEND(time, tid, id, reply, flags)                                                                    \
  "t-" tid " [000] ...1 0.000000" time ": binder_transaction: transaction=" id                               \
  " dest_node=4 dest_proc=9 dest_thread=0 reply=" reply " flags=" flags " code=0x1f\n"
#define RECEIVE(time, tid, id)                                                                               \
  "t-" tid " [001] ...1 0.000000" time ": binder_transaction_received: transaction=" id "\n"

/* A call with its reply, a one-way message, and a call that fails. */
static void test_binder(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SEND("100", "1", "50", "0", "0x10"), RECEIVE("120", "2", "50"), SEND("180", "2", "51", "1", "0x0"),
           RECEIVE("200", "1", "51"), SEND("250", "1", "52", "0", "0x10"),
           SEND("300", "1", "53", "0", "0x11"), RECEIVE("340", "2", "53"));
  em_assert_rows(
      recording, SLICES,
      "100|100|binder transaction|span|0\n120|60|binder reply|span|0\n250|0|binder transaction|span|0\n300|0|binder transaction async|instant|0\n340|0|binder async rcv|instant|0\n");
  em_assert_rows(
      recording,
      "SELECT ts, dur, a.tid, b.tid FROM flow JOIN thread a ON a.utid = from_utid JOIN thread b ON b.utid = to_utid ORDER BY 1",
      "100|20|1|2\n180|20|2|1\n300|40|1|2\n");
  em_assert_rows(recording, "SELECT arguments FROM slice WHERE ts = 100",
                 "destination process=9\ndestination node=4\ncode=31\nflags=16\n");
  em_assert_rows(recording, WARNINGS, "unmatched_begin|1\n");
}

static void test_tid_reused(void) {
  g_autoptr(EmRecording) recording =
      OPEN(SWITCH("0", "100", "0", "R", "1"), SWITCH("0", "150", "1", "X", "0"),
           WAKE("sched_wakeup_new", "200", "2", "1"), SWITCH("0", "230", "0", "R", "1"));
  em_assert_rows(recording, "SELECT count(DISTINCT utid) FROM sched JOIN thread USING (utid) WHERE tid = 1",
                 "2\n");
}

static void test_spellings(void) {
  static const char *const lines[] = {
      "  <idle>-0     [003] d..2  7.000001: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=a-1 [b]:c next_pid=11 next_prio=98\n",
      "x [1]-5 (-----) [003] 7.000001000: sched_switch: x [1]:5 [120] S ==> a-1 [b]:c:11 [98]\n",
      "<...>-5 (    4) [003] dNh2.... 7.000001: sched_switch:    prev_comm=x prev_pid=5 prev_prio=120 prev_state=1 next_comm=a-1 [b]:c next_pid=11 next_prio=98\n",
  };
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(EmRecording) recording = em_test_open_text(lines[i]);
    em_assert_rows(recording, "SELECT ts, cpu, tid, name, priority FROM sched JOIN thread USING (utid)",
                   "7000001000|3|11|a-1 [b]:c|98\n");
  }
}

static void test_markers(void) {
  g_autoptr(EmRecording) recording = OPEN(
      MARK("090", "E"), MARK("100", "B|10|bake"), MARK("110", "B|10|H:heat|I62"), MARK("120", "S|10|order|1"),
      MARK("125", "S|10|order|2"), MARK("130", "E|10|"), MARK("140", "F|10|order|1"), MARK("150", "E|10"),
      MARK("160", "C|10|trays|4"), MARK("170", "x-1 [000] 1.0: cpu_idle: state=1 cpu_id=0"));
  em_assert_rows(
      recording, SLICES,
      "100|50|bake|span|0\n110|20|heat|span|1\n120|20|order|async|0\n125|-1|order|async|0\n170|0|x-1 [000] 1.0: cpu_idle: state=1 cpu_id=0|instant|0\n");
  em_assert_rows(recording, "SELECT ts, counter.name, value, pid FROM counter LEFT JOIN process USING (upid)",
                 "160|trays|4|10\n");
  em_assert_rows(recording, WARNINGS, "unmatched_begin|1\nunmatched_end|1\n");
}

static void test_power(void) {
  g_autoptr(EmRecording) recording =
      OPEN("a-1 [000] 1.0: cpu_frequency: state=1800000 cpu_id=2\n",
           "a-1 [000] 2.0: cpu_idle: state=4294967295 cpu_id=0\n", "a-1 [000] 3.0: kmalloc: bytes=3\n");
  em_assert_rows(recording, "SELECT name, value, cpu FROM counter ORDER BY ts",
                 "cpu_frequency|1800000|2\ncpu_idle|-1|0\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");
}

static void test_function_graph(void) {
  g_autoptr(EmRecording) tracer = OPEN("# tracer: function_graph\n", " 0)               |  vfs_read() {\n",
                                       " 0)   0.500 us    |    lock();\n", " 0)   1.000 us    |    copy();\n",
                                       " 0) + 12.000 us   |  }\n");
  em_assert_rows(tracer, SLICES, "0|12000|vfs_read|span|0\n0|500|lock|span|1\n500|1000|copy|span|1\n");
  em_assert_rows(tracer, WARNINGS, "no_time_stamps|1\n");
  g_autoptr(EmRecording) report = OPEN("cat-5 [001] 0.000010: funcgraph_entry:            |  vfs_read() {\n",
                                       "cat-5 [001] 0.000011: funcgraph_entry:  0.500 us  |    lock();\n",
                                       "cat-5 [001] 0.000022: funcgraph_exit: + 12.250 us |  }\n");
  em_assert_rows(report, SLICES, "10000|12250|vfs_read|span|0\n11000|500|lock|span|1\n");
}

static void test_web_page(void) {
  g_autoptr(EmRecording) recording =
      OPEN("<!DOCTYPE html>\n<script>\nvar linuxPerfData = \"\\\n# tracer: nop\\n\\\n",
           "a-1 [000] 1.0: 0: B|1|bake\\n\\\n", "a-1 [000] 2.0: 0: E\\n\";\n</script>");
  em_assert_rows(recording, SLICES, "1000000000|1000000000|bake|span|0\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_header_only(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("# tracer: nop\n#\n");
  em_assert_rows(recording, WARNINGS, "no_rows|1\n");
}

static void test_latency_format(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      "  <idle>-0       1d..2.   10us+: sched_switch: swapper:0 [120] R ==> my oven:7 [120]\n"
      " my oven-7       1d..2.   45us : sched_switch: my oven:7 [120] S ==> swapper:0 [120]\n");
  em_assert_rows(recording, "SELECT ts, dur, cpu, tid FROM sched JOIN thread USING (utid)",
                 "10000|35000|1|7\n45000|-1|1|0\n");
}

/* A trace of one process has its switches out, but not those in. */
static void test_unseen_runs_are_not_sleep(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("oven-7 [000] 1.0: sched_switch: oven:7 [120] S ==> swapper:0 [120]\n"
                        "oven-7 [000] 3.0: sched_switch: oven:7 [120] S ==> swapper:0 [120]\n");
  em_assert_rows(recording, "SELECT ts, dur, state FROM thread_state",
                 "1000000000|2000000000|NULL\n3000000000|-1|S\n");
  em_assert_rows(recording, "SELECT * FROM gap", "1000000000|2000000000|0|NULL\n");
  em_assert_rows(recording, "SELECT kind FROM warning", "missing_switch\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/ftrace/scheduling", test_scheduling);
  g_test_add_func("/ftrace/woken-before-asleep", test_woken_before_asleep);
  g_test_add_func("/ftrace/losses", test_losses);
  g_test_add_func("/ftrace/gap-is-unknown", test_gap_is_unknown);
  g_test_add_func("/ftrace/overwritten-start", test_overwritten_start);
  g_test_add_func("/ftrace/out-of-order", test_out_of_order);
  g_test_add_func("/ftrace/interrupts", test_interrupts);
  g_test_add_func("/ftrace/blocked-reason", test_blocked_reason);
  g_test_add_func("/ftrace/arguments", test_arguments);
  g_test_add_func("/ftrace/binder", test_binder);
  g_test_add_func("/ftrace/tid-reused", test_tid_reused);
  g_test_add_func("/ftrace/spellings", test_spellings);
  g_test_add_func("/ftrace/markers", test_markers);
  g_test_add_func("/ftrace/power", test_power);
  g_test_add_func("/ftrace/function-graph", test_function_graph);
  g_test_add_func("/ftrace/web-page", test_web_page);
  g_test_add_func("/ftrace/header-only", test_header_only);
  g_test_add_func("/ftrace/latency-format", test_latency_format);
  g_test_add_func("/ftrace/unseen-runs-are-not-sleep", test_unseen_runs_are_not_sleep);
  return g_test_run();
}
