/* Findings in made-up recordings: for what a test cannot do to its machine, and for exact figures. */
#include "analysis/findings/checks.h"
#include "analysis/metric-tables.h"
#include "ingest/ingest.h"
#include "ingest/threads.h"
#include "store/system-counters.h"

enum { SECONDS = 40, PID = 700, OTHER_PID = 800 };

/* A metric of a process, or else a counter of the machine, that has `value` from `from` to `to` seconds. */
typedef struct {
  gint64 pid;
  EmMetric metric;
  int from, to;
  double value;
  const char *counter;
} Plant;

static EmRecording *make(const Plant *plants, guint count) {
  g_autofree char *path = em_test_path(em_label("%u.emberline", g_test_rand_int()).text);
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  for (gint64 pid = PID; pid <= OTHER_PID; pid += OTHER_PID - PID) {
    const EmUtid utid = em_threads_get(ingest->threads, pid, pid);
    em_threads_set_name(ingest->threads, utid, em_span(pid == PID ? "<b>\033oven" : "mixer"));
    const EmTrackId track = em_writer_add_track(
        ingest->writer, &(EmTrack){.kind = EM_TRACK_METRIC,
                                   .cpu = EM_NO_CPU,
                                   .upid = em_catalog_thread(ingest->catalog, utid)->upid});
    for (int second = 0; second < SECONDS; second++) {
      EmMetricRow row = {second * EM_SECOND, EM_SECOND, {[EM_METRIC_VSZ] = 1e6, [EM_METRIC_RSS] = 1e5}};
      for (const Plant *plant = plants; plant < plants + count; plant++) {
        const double value = second >= plant->from && second < plant->to ? plant->value : 0;
        if (plant->counter && pid == PID)
          em_ingest_counter(ingest, em_ingest_text(ingest, em_span(plant->counter)), EM_NO_CPU, 0,
                            (EmCounterRow){row.ts, value});
        else if (plant->pid == pid && plant->metric == EM_METRIC_RSS)
          row.values[EM_METRIC_RSS] += plant->value * CLAMP(second - plant->from, 0, plant->to - plant->from);
        else if (plant->pid == pid)
          row.values[plant->metric] += value;
      }
      em_writer_append(ingest->writer, track, &row, sizeof row);
    }
  }
  em_ingest_note_time(ingest, 0);
  em_ingest_note_time(ingest, SECONDS * EM_SECOND);
  g_assert_true(em_ingest_finish(ingest, NULL));
  return em_test_open(path);
}

#define MAKE(...) make((const Plant[]){__VA_ARGS__}, sizeof((const Plant[]){__VA_ARGS__}) / sizeof(Plant))

/* Takes the recording. -1 if there is no such finding. */
static int severity_in(EmRecording *taken, const char *id, gint64 pid) {
  g_autoptr(EmRecording) recording = taken;
  g_autoptr(EmFindings) findings = find_in(recording, NULL);
  return finding_of(findings, id, pid) ? (int)finding_of(findings, id, pid)->severity : -1;
}

static void test_swapping(void) {
  const Plant swap = {.to = 20, 5000, EM_COUNTER_SWAP_IN},
              pressure = {.to = 20, 30, EM_COUNTER_MEMORY_PRESSURE},
              faults = {PID, EM_METRIC_MAJOR_FAULTS, 0, 20, 100};
  g_assert_cmpint(severity_in(MAKE(swap), "memory-pressure", EM_UNKNOWN), ==, EM_SEVERITY_INFO);
  g_assert_cmpint(severity_in(MAKE(swap, pressure), "memory-pressure", EM_UNKNOWN), ==, EM_SEVERITY_WARNING);
  g_assert_cmpint(severity_in(MAKE(swap, pressure, faults), "memory-pressure", PID), ==, EM_SEVERITY_WARNING);
  g_assert_cmpint(severity_in(MAKE({.to = 20, 10, EM_COUNTER_SWAP_IN}), "memory-pressure", EM_UNKNOWN), ==,
                  -1);
}

static void test_storage(void) {
  const Plant writes = {PID, EM_METRIC_WRITE, 0, 20, 4000}, blocks = {PID, EM_METRIC_VOLUNTARY, 0, 20, 1000},
              pressure = {.to = 20, 70, EM_COUNTER_IO_PRESSURE}, own = {.to = 20, 5000, EM_COUNTER_STORAGE},
              others = {.to = 20, 500000, EM_COUNTER_STORAGE};
  g_assert_cmpint(severity_in(MAKE(writes, blocks, pressure, own), "io-bound", PID), ==, EM_SEVERITY_WARNING);
  g_assert_cmpint(severity_in(MAKE(writes, blocks, pressure, others), "io-bound", PID), ==, -1);
  g_assert_cmpint(severity_in(MAKE(writes, blocks, own), "io-bound", PID), ==, -1);
  g_assert_cmpint(severity_in(MAKE({PID, EM_METRIC_IO_DELAY, 5, 15, 60}), "io-bound", PID), ==,
                  EM_SEVERITY_WARNING);
  g_assert_cmpint(severity_in(MAKE({PID, EM_METRIC_IO_DELAY, 5, 6, 60}), "io-bound", PID), ==,
                  EM_SEVERITY_INFO);
}

static void test_shapes_of_growth(void) {
  static const struct {
    Plant plant;
    int severity;
  } shapes[] = {{{PID, EM_METRIC_RSS, 20, SECONDS, 2000}, EM_SEVERITY_WARNING},
                {{PID, EM_METRIC_RSS, 0, 15, 2000}, EM_SEVERITY_INFO},
                {{PID, EM_METRIC_RSS, 34, SECONDS, 20000}, -1},
                {{PID, EM_METRIC_RSS, 20, 21, 500000}, -1},
                {{PID, EM_METRIC_RSS, 0, SECONDS, 10}, -1}};
  for (guint i = 0; i < G_N_ELEMENTS(shapes); i++)
    g_assert_cmpint(severity_in(MAKE(shapes[i].plant), "memory-growth", PID), ==, shapes[i].severity);
}

static void test_spike_is_no_alarm(void) {
  g_assert_cmpint(severity_in(MAKE({PID, EM_METRIC_VOLUNTARY, 5, 6, 500000}), "switch-storm", PID), ==,
                  EM_SEVERITY_INFO);
  g_assert_cmpint(severity_in(MAKE({PID, EM_METRIC_VOLUNTARY, 5, 11, 20000}), "switch-storm", PID), ==,
                  EM_SEVERITY_WARNING);
}

/* Cycles are sampled every 20 ms of "slow", but every 1 ms in the 60 ms that "brief" lives. */
static void test_burst_of_cycles(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int ms = 0; ms < 4000; ms++) {
    if (ms % 20 == 0)
      g_string_append_printf(text, "slow 10/10 %d.%03d000: 900 cycles:\n\t10 rise (/opt/slow)\n\n",
                             5 + ms / 1000, ms % 1000);
    if (ms < 60)
      g_string_append_printf(text, "brief 20/20 5.%03d000: 900 cycles:\n\t10 stir (/opt/brief)\n\n", ms);
  }
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  g_autoptr(EmFindings) findings = find_in(recording, NULL);
  g_assert_nonnull(finding_of(findings, "single-thread-bound", 10));
  g_assert_null(finding_of(findings, "single-thread-bound", 20));
}

static void test_lost_events(void) {
  static const char trace[] =
      "a-1 [000] d..2. 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120\n"
      "%sb-2 [000] d..2. 1.001000: sched_switch: prev_comm=b prev_pid=2 prev_prio=120 prev_state=S ==> next_comm=a next_pid=1 next_prio=120\n";
  for (int loses = FALSE; loses <= TRUE; loses++) {
    g_autofree char *text = g_strdup_printf(trace, loses ? "CPU:0 [LOST 500 EVENTS]\n" : "");
    g_assert_cmpint(severity_in(em_test_open_text(text), "poor-data", EM_UNKNOWN), ==,
                    loses ? EM_SEVERITY_WARNING : -1);
  }
}

/* Without -T, strace does not say whether a call was cheap, or what its failures cost. */
static void test_calls_without_durations(void) {
  for (int is_timed = FALSE; is_timed <= TRUE; is_timed++) {
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 20000; i++)
      g_string_append_printf(log, "7 10:00:%02d.%06d close(9) = -1 EBADF (Bad file descriptor)%s\n",
                             i / 10000, i % 10000 * 100, is_timed ? " <0.000002>" : "");
    g_autofree char *path = em_test_write(em_label("%d.log", is_timed).text, log->str, -1);
    g_auto(EmTestRun) json = em_test_run("report", path, "--table=findings", "--json");
    em_assert_contains(json.out, "failing-syscalls");
    em_assert_contains(json.out, is_timed ? "\"at_stake_ns\": 40000000," : "\"at_stake_ns\": null,");
    g_assert_cmpint(strstr(json.out, "syscall-heavy") != NULL, ==, is_timed);
  }
}

/* Two processes spend random stretches in the kernel. */
static void test_range_rank_and_selection(void) {
  for (int round = 0; round < 10; round++) {
    const int from = g_test_rand_int_range(0, 8), to = from + g_test_rand_int_range(6, 12),
              other_to = 21 + g_test_rand_int_range(13, 19);
    g_autoptr(EmRecording) recording =
        MAKE({PID, EM_METRIC_SYSTEM, from, to, 70}, {PID, EM_METRIC_CPU, from, to, 80},
             {OTHER_PID, EM_METRIC_SYSTEM, 21, other_to, 70}, {OTHER_PID, EM_METRIC_CPU, 21, other_to, 80});
    g_autoptr(EmSelection) selection = em_selection_new();
    g_autoptr(EmFindings) all = find_in(recording, selection);
    g_assert_cmpuint(all->list->len, ==, 2);
    const EmFinding *lesser = em_findings_at(all, 1);
    g_assert_true(lesser == finding_of(all, "high-system-time", PID));
    g_assert_cmpint(lesser->range.from, ==, from * EM_SECOND);
    g_assert_cmpint(lesser->range.to, ==, to * EM_SECOND);
    g_assert_cmpfloat_with_epsilon(lesser->nanoseconds, 0.7 * (to - from) * EM_SECOND, 2);
    g_assert_null(strchr(lesser->title, '\033'));

    g_autoptr(EmTable) table = em_table_build(&em_table_cpu, recording, selection);
    for (guint column = 0; column < table->spec->column_count; column++)
      g_assert_true(em_findings_of_cell(all, table, 0, column) ==
                    (g_str_equal(table->spec->columns[column].key, "system_pct") ? lesser : NULL));

    selection->range = (EmRange){0, 20 * EM_SECOND};
    g_autoptr(EmFindings) early = find_in(recording, selection);
    g_assert_true(early->list->len == 1 && finding_of(early, "high-system-time", PID));
    em_selection_add(selection, em_findings_at(all, 0)->owner);
    g_autoptr(EmFindings) none = find_in(recording, selection);
    g_assert_cmpuint(none->list->len, ==, 0);
  }
}

static void test_command_line(void) {
  g_autofree char *path = em_test_write("stacks.txt", "main;knead 900\nmain;bake 100\n", -1);
  g_auto(EmTestRun) json = em_test_run("report", path, "--table=findings", "--json"),
                    text = em_test_run("report", path);
  em_assert_contains(
      json.out,
      "{\"findings\": [\n  {\"id\": \"hot-function\", \"rank\": 1, \"severity\": \"info\", \"pid\": null,");
  em_assert_contains(
      json.out,
      "\"title\": \"The function knead alone takes 90% of the profile.\", \"evidence\": \"It was running in 900 of 1000");
  em_assert_contains(json.out, "\"advice\": \"Make it cheaper");
  em_assert_contains(text.out, "\nFindings\n[Info] hot-function: The function knead");
}

void add_made_up_tests(void) {
  g_test_add_func("/findings/swapping", test_swapping);
  g_test_add_func("/findings/storage-by-metrics", test_storage);
  g_test_add_func("/findings/shapes-of-growth", test_shapes_of_growth);
  g_test_add_func("/findings/spike-is-no-alarm", test_spike_is_no_alarm);
  g_test_add_func("/findings/burst-of-cycles", test_burst_of_cycles);
  g_test_add_func("/findings/lost-events", test_lost_events);
  g_test_add_func("/findings/calls-without-durations", test_calls_without_durations);
  g_test_add_func("/findings/range-rank-and-selection", test_range_rank_and_selection);
  g_test_add_func("/findings/command-line", test_command_line);
}
