/* Traces that are made up, read, exported and read again. */
#include "base/text.h"
#include "import/json/suites.h"
#include "import/queries.h"

#define THREADS 3
#define DEEPEST 4
#define CALLS                                                                                                \
  "SELECT tid, ts, dur, depth, slice.name FROM slice JOIN thread USING (utid) WHERE kind = 'span'"           \
  " ORDER BY tid, ts, depth"

static const char *const questions[] = {
    "SELECT ts, dur, slice.name, category, kind, depth, arguments, tid, thread.name, pid, process.name FROM slice"
    " LEFT JOIN thread USING (utid) LEFT JOIN process ON process.upid = slice.upid ORDER BY 1, 2, 3, 4, 5, 6, 7, 8",
    "SELECT ts, counter.name, value, cpu, pid FROM counter LEFT JOIN process USING (upid) ORDER BY 1, 2, 3, 4",
    "SELECT ts, dur, flow.name, a.tid, b.tid FROM flow JOIN thread a ON a.utid = from_utid"
    " JOIN thread b ON b.utid = to_utid ORDER BY 1, 2, 4, 5",
    "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY 1, 3",
    "SELECT ts, dur, a.tid, state, b.tid FROM thread_state JOIN thread a USING (utid)"
    " LEFT JOIN thread b ON b.utid = waker_utid ORDER BY 1, 3",
};

/* `option` may be NULL. */
static EmRecording *export_and_open(const char *path, const char *option) {
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=chrome-json", option);
  g_assert_cmpint(run.status, ==, 0);
  return em_test_open_text(run.out);
}

/* Emberline's own reader forgives too much to judge this. */
static void check_syntax(const char *path) {
  g_autofree char *written = em_test_path("written.json");
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=chrome-json", "-o", written);
  g_auto(EmTestRun) strict =
      em_test_spawn(written, (const char *const[]){"python3", "-Sm", "json.tool", NULL});
  g_assert_cmpint(run.status, ==, 0);
  g_assert_cmpstr(strict.err, ==, "");
}

static void check_round_trip(EmRecording *original, const char *path) {
  g_autoptr(EmRecording) copy = export_and_open(path, NULL);
  for (guint i = 0; i < G_N_ELEMENTS(questions); i++) {
    g_autofree char *rows = em_test_sql(original, questions[i]);
    em_assert_rows(copy, questions[i], rows);
  }
}

typedef struct {
  GPtrArray *events;
  GString *calls; /* The rows of CALLS. */
  int tid;
  gboolean in_pairs; /* Of begins and ends, rather than complete events. */
} Maker;

static const char *any_text(void) {
  static const char *const texts[] = {"a",   "say \"hi\"", "C:\\new", "\t</b>",          "é漢😀",
                                      "007", "-1.50",      "true",    "9007199254740993"};
  return texts[g_test_rand_int_range(0, G_N_ELEMENTS(texts))];
}

static void add_event(Maker *maker, char phase, int ns, const char *name, const char *more) {
  GString *event = g_string_new(NULL);
  g_string_printf(event, "{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%de-3,%s\"name\":", phase,
                  maker->tid % 2 + 100, maker->tid, ns, more);
  em_text_append_json(event, name);
  if (phase == 'C')
    g_string_append_printf(event, ",\"args\":{\"value\":%de-2", g_test_rand_int());
  else
    em_text_append_json(g_string_append(event, ",\"args\":{\"note\":"), any_text());
  g_ptr_array_add(maker->events, g_string_free(g_string_append(event, "}}"), FALSE));
}

/* Calls touch one another and their callers' edges often, but no callee is as long as its caller. */
static void add_calls(Maker *maker, int from, int to, int depth) { // NOLINT(misc-no-recursion)
  for (int ts = from + g_test_rand_int_range(0, 2); depth <= DEEPEST && ts < to - 1;) {
    const int dur = g_test_rand_int_range(1, to - ts);
    const char *name = any_text();
    g_autofree char *length = g_strdup_printf("\"dur\":%de-3,", dur + 1);
    if (ts == from && ts + dur + 1 == to)
      return;
    g_string_append_printf(maker->calls, "%d|%d|%d|%d|%s\n", maker->tid, ts, dur + 1, depth, name);
    add_event(maker, maker->in_pairs ? 'B' : 'X', ts, name, maker->in_pairs ? "" : length);
    add_calls(maker, ts, ts + dur + 1, depth + 1);
    if (maker->in_pairs)
      add_event(maker, 'E', ts + dur + 1, name, "");
    ts += dur + 1 + g_test_rand_int_range(0, 2);
  }
}

static void add_others(Maker *maker, int id) {
  g_autofree char *more = g_strdup_printf("\"cat\":\"c\",\"id\":%d,", id);
  const int ts = g_test_rand_int_range(0, 200) * 32 + id, end = ts + g_test_rand_int_range(1, 3000);
  const char *name = any_text();
  add_event(maker, 'b', ts, name, more);
  add_event(maker, 'e', end, name, more);
  add_event(maker, 'C', ts, name, "");
  add_event(maker, 'i', ts, name, "");
  add_event(maker, 's', ts, name, more);
  maker->tid = g_test_rand_int_range(1, THREADS + 1);
  add_event(maker, 'f', end, name, more);
}

static void test_random_traces(void) {
  for (int round = 0; round < 4; round++) {
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) calls = g_string_new(NULL);
    Maker maker = {events, calls, .in_pairs = round % 2};
    for (maker.tid = 1; maker.tid <= THREADS; maker.tid++)
      add_calls(&maker, 0, 9000, 0);
    for (int id = 0; id < 20; id++) {
      maker.tid = g_test_rand_int_range(1, THREADS + 1);
      add_others(&maker, id);
    }
    for (guint i = events->len; i > 1 && !maker.in_pairs; i--)
      g_ptr_array_add(events, g_ptr_array_steal_index(events, g_test_rand_int_range(0, (gint32)i)));
    g_ptr_array_add(events, NULL);
    g_autofree char *list = g_strjoinv(",\n", (char **)events->pdata),
                    *text = g_strconcat("[", list, "]", NULL), *name = g_strdup_printf("%d.json", round),
                    *path = em_test_write(name, text, -1);
    g_autoptr(EmRecording) recording = em_test_open(path);
    em_assert_rows(recording, CALLS, calls->str);
    em_assert_rows(recording, "SELECT count(*) FROM slice WHERE kind = 'async' AND dur > 0", "20\n");
    check_round_trip(recording, path);
    if (round == 0)
      check_syntax(path);
  }
}

#define SWITCH(from, from_tid, state, to, to_tid)                                                            \
  " sched_switch: prev_comm=" from " prev_pid=" from_tid " prev_prio=120 prev_state=" state                  \
  " ==> next_comm=" to " next_pid=" to_tid " next_prio=120\n"

static char *write_kernel_trace(void) {
  return em_test_write(
      "trace.txt",
      "<idle>-0 (-----) [000] d... 1.000000:" SWITCH(
          "swapper", "0", "R", "a \"b\"",
          "5") "a \"b\"-5 (    5) [000] d... 1.000001: tracing_mark_write: B|5|load\n"
               "a \"b\"-5 (    5) [000] d... 1.000002: cpu_frequency: state=800000 cpu_id=1\n"
               "a \"b\"-5 (    5) [000] d... 1.000003: sched_waking: comm=c pid=6 prio=120 target_cpu=000\n"
               "a \"b\"-5 (    5) [000] d... 1.000004: tracing_mark_write: E|5\n"
               "a \"b\"-5 (    5) [000] d... 1.000005:" SWITCH(
                   "a \"b\"", "5", "D", "c",
                   "6") "c-6 (    5) [000] d... 1.000007: tracing_mark_write: B|5|save\n"
                        "c-6 (    5) [000] d... 1.000009:" SWITCH("c", "6", "S", "swapper", "0"),
      -1);
}

static void test_scheduling(void) {
  g_autofree char *path = write_kernel_trace();
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, "SELECT count(*) FROM sched", "3\n");
  check_round_trip(recording, path);
  check_syntax(path);
}

static void test_selection(void) {
  g_autofree char *path = write_kernel_trace(), *folded = em_test_write("stacks.txt", "a;b 1\n", -1);
  g_autoptr(EmRecording) early = export_and_open(path, "--to=2us"), second = export_and_open(path, "--tid=6");
  em_assert_rows(early, CALLS, "5|1000001000|3000|0|load\n");
  em_assert_rows(second, CALLS, "6|1000007000|-1|0|save\n");
  g_auto(EmTestRun) timeless = em_test_run("export", folded, "--format=chrome-json");
  g_assert_cmpint(timeless.status, ==, 2);
  em_assert_contains(timeless.err, "has no time");
}

void add_round_trip_tests(void) {
  g_test_add_func("/round-trip/random-traces", test_random_traces);
  g_test_add_func("/round-trip/scheduling", test_scheduling);
  g_test_add_func("/round-trip/selection", test_selection);
}
