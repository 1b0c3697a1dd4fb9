/* Wakeup chains, Why Slow and the links between items, against a simulated machine; flows and gaps. */
#include "analysis/timeline/cpu-tables.h"
#include "analysis/timeline/flows.h"
#include "analysis/timeline/machine.h"
#include "analysis/timeline/stays.h"
#include "analysis/timeline/story.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/waits.h"
#include "analysis/timeline/wakeups.h"
#include "analysis/trace-tables.h"

static EmUtid utid_of(EmRecording *recording, int tid) {
  return (EmUtid)em_test_sql_number(recording, em_label("SELECT utid FROM thread WHERE tid = %d", tid).text);
}

static EmItem item_at(EmRecording *recording, EmUtid utid, gint64 ts) {
  return em_item_find(recording, em_state_track(em_recording_catalog(recording), utid),
                      (EmRange){ts, ts + 1});
}

static const Stay *wakeup_before(const Stay *run) {
  const Stay *stay = run->before;
  while (stay && stay->what <= RUNNABLE && !stay->waker)
    stay = stay->before;
  return stay && stay->waker ? stay : NULL;
}

/* Returns its length. */
static guint check_chain(const Machine *machine, EmRecording *recording, const EmItem *item,
                         const Stay *run) {
  g_autoptr(GArray) chain = em_wakeups_find(recording, item);
  const Stay *longest = NULL;
  guint count = 0, red = G_MAXUINT;
  for (const Stay *wait; run && count < EM_LONGEST_CHAIN;
       run = wait && wait->waker != INTERRUPT ? machine->at[wait->from].stay[wait->waker] : NULL) {
    g_assert_cmpuint(count, <, chain->len);
    const EmWakeup *link = &g_array_index(chain, EmWakeup, count);
    wait = wakeup_before(run);
    g_assert_cmpint(em_catalog_thread(em_recording_catalog(recording), link->utid)->tid, ==, run->tid);
    g_assert_cmpint(link->run.ts, ==, run->from);
    g_assert_cmpint(link->wait.ts, ==, wait ? wait->from : 0);
    g_assert_cmpint(link->wait.dur, ==, wait ? wait->to - wait->from : 0);
    if (run->to && (!longest || (run->to - run->from) * 1000 + run->priority >
                                    (longest->to - longest->from) * 1000 + longest->priority)) {
      longest = run;
      red = count;
    }
    count++;
  }
  g_assert_cmpuint(chain->len, ==, count);
  for (guint i = 0; i < count; i++)
    g_assert_cmpint(g_array_index(chain, EmWakeup, i).is_longest, ==, i == red);
  return count;
}

static guint check_stay(const Machine *machine, EmRecording *recording, EmUtid utid, const Stay *stay) {
  const EmItem item = item_at(recording, utid, stay->from), on_cpu = em_item_counterpart(recording, &item);
  g_assert_cmpint(item.ts, ==, stay->from);
  g_assert_cmpint(em_stay_neighbour(recording, &item, -1).ts, ==, stay->before ? stay->before->from : 0);
  g_assert_cmpint(em_stay_neighbour(recording, &item, 1).ts, ==, stay->to);
  g_assert_cmpint(em_catalog_track(em_recording_catalog(recording), on_cpu.track)->cpu, ==, stay->cpu);
  if (on_cpu.track) {
    const EmItem back = em_item_counterpart(recording, &on_cpu);
    g_assert_true(on_cpu.ts == item.ts && on_cpu.sched.utid == utid && back.track == item.track &&
                  back.ts == item.ts);
    check_chain(machine, recording, &on_cpu, stay);
  }
  while (stay && stay->what != RUNNING)
    stay = stay->after;
  return stay ? check_chain(machine, recording, &item, stay) : 0;
}

static void check_why_slow(const Machine *machine, EmRecording *recording, int tid, EmRange range) {
  static const EmWait waits[] = {EM_WAIT_RUNNING, EM_WAIT_CPU, EM_WAIT_SLEEP, EM_WAIT_IO};
  int parts[EM_N_WAITS] = {0}, by_waker[THREADS + 2] = {0};
  for (gint64 now = range.from; now < range.to; now++) {
    const Stay *stay = machine->at[now].stay[tid];
    parts[stay ? waits[stay->what] : EM_WAIT_UNKNOWN]++;
    if (stay && stay->what > RUNNABLE)
      by_waker[1 + (stay->after ? stay->after->waker : NO_WAKER)]++;
  }
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range = range;
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, utid_of(recording, tid)});
  g_autoptr(EmTable) table = em_table_build(&em_table_why_slow, recording, selection);
  g_autoptr(EmTable) wakers = em_table_build(&em_table_waited_for, recording, selection);
  g_assert_cmpuint(table->links->len, ==, 1);
  for (EmWait wait = 0; wait < EM_N_WAITS; wait++)
    g_assert_cmpfloat(em_table_cell(table, 0, 1 + wait).number, ==, parts[wait]);
  for (guint32 row = 0; row < wakers->links->len; row++) {
    const char *name = em_table_cell(wakers, row, 0).text;
    const int waker = g_str_equal(name, "Interrupt") ? INTERRUPT
                      : g_str_equal(name, "Unknown") ? NO_WAKER
                                                     : (int)em_table_cell_by_key(wakers, row, "tid").number;
    by_waker[1 + waker] -= (int)em_table_cell_by_key(wakers, row, "total_ns").number;
  }
  for (guint i = 0; i < G_N_ELEMENTS(by_waker); i++)
    g_assert_cmpint(by_waker[i], ==, 0);
}

static void test_simulated(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  guint longest = 0;
  for (int file = 0; file < 8; file++) {
    g_autofree Machine *machine = g_new0(Machine, 1);
    g_autoptr(EmRecording) recording = em_simulate(machine, random);
    for (int tid = 1; tid <= THREADS; tid++) {
      const EmUtid utid = utid_of(recording, tid);
      for (const Stay *stay = machine->present.stay[tid]; stay; stay = stay->before) {
        const guint length = check_stay(machine, recording, utid, stay);
        longest = MAX(longest, length);
      }
      for (int round = 0; round < 10; round++) {
        const int from = round ? g_rand_int_range(random, START, END) : START;
        check_why_slow(machine, recording, tid,
                       (EmRange){from, round == 1 ? END : g_rand_int_range(random, from, END) + 1});
      }
    }
  }
  g_assert_cmpuint(longest, >, 5);
}

/* Two threads that wake each other for ever, after equally long runs, then take turns for two seconds. */
static void test_endless_chain(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int turn = 0; turn < 50; turn++) {
    const int now = 1 + turn % 2, next = 2 - turn % 2;
    if (turn < 30)
      g_string_append_printf(text, "t-%d [000] %d.05: sched_waking: t:%d [120]\n", now, turn, next);
    g_string_append_printf(text, "t-%d [000] %d.10: sched_switch: t:%d [120] %s ==> t:%d [%d]\n", now, turn,
                           now, turn < 29 ? "S" : "R", next, next == 1 ? 130 : 110);
  }
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  const EmItem item = item_at(recording, utid_of(recording, 2), 48500 * EM_MILLISECOND);
  g_autoptr(GArray) chain = em_wakeups_find(recording, &item);
  g_assert_cmpuint(chain->len, ==, EM_LONGEST_CHAIN);
  g_assert_cmpint(g_array_index(chain, EmWakeup, 0).wait.ts, ==, 28050 * EM_MILLISECOND);
  g_assert_true(g_array_index(chain, EmWakeup, 1).is_longest);
}

static void test_flows_and_gaps(void) {
  g_autofree char *path = em_test_fixture("format-3.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(EmFlowRow)),
                    gaps = g_array_new(FALSE, FALSE, sizeof(EmGap));
  g_assert_true(em_flows_find(recording, (EmRange){451, 900}, 5, flows) && flows->len == 0);
  g_assert_true(!em_flows_find(recording, EM_ALL_TIME, 0, flows) && flows->len == 0);
  g_assert_true(em_flows_find(recording, (EmRange){420, 430}, 1, flows) && flows->len == 1);

  const EmItem sent =
      em_item_find(recording, g_array_index(flows, EmFlowRow, 0).from_track, (EmRange){410, 411});
  g_autoptr(EmStory) story = em_story_new(recording, &sent);
  g_assert_cmpuint(story->arguments->len, ==, 4);
  g_assert_cmpstr(g_ptr_array_index(story->arguments, 3), ==, "high");
  g_assert_cmpstr(g_array_index(story->leads, EmLead, 0).label, ==, "oven 100");
  g_autoptr(EmStory) other = em_story_new(recording, &g_array_index(story->leads, EmLead, 0).item);
  g_assert_cmpint(g_array_index(other->leads, EmLead, 0).item.ts, ==, sent.ts);

  em_gaps_find(recording, (EmRange){500, 600}, 0, gaps);
  g_assert_cmpmem(gaps->data, gaps->len * sizeof(EmGap), (&(EmGap){1, {100, 1000}}), sizeof(EmGap));
  em_gaps_find(recording, (EmRange){1000, 2000}, 0, gaps);
  g_assert_cmpuint(gaps->len, ==, 0);
}

/* Nothing before the gap is taken to have woken the thread, and the gap is no sleep. */
static void test_gap_ends_chain(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      "b-2 [001] 1.0: sched_switch: b:2 [120] R ==> c:3 [120]\nc-3 [001] 2.0: sched_waking: a:1 [120]\n"
      "c-3 [001] 3.0: sched_waking: d:4 [120]\nCPU:1 [LOST 5 EVENTS]\n"
      "c-3 [001] 7.0: sched_switch: c:3 [120] S ==> a:1 [120]\na-1 [001] 8.0: sched_switch: a:1 [120] S ==> b:2 [120]\n");
  const EmItem run = item_at(recording, utid_of(recording, 1), 7 * EM_SECOND);
  g_autoptr(GArray) chain = em_wakeups_find(recording, &run);
  g_assert_true(chain->len == 1 && !g_array_index(chain, EmWakeup, 0).wait.track);
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range = (EmRange){2 * EM_SECOND, 8 * EM_SECOND};
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, utid_of(recording, 1)});
  g_autoptr(EmTable) table = em_table_build(&em_table_why_slow, recording, selection);
  g_assert_cmpfloat(em_table_cell_by_key(table, 0, "runnable_ns").number, ==, 1e9);
  g_assert_cmpfloat(em_table_cell_by_key(table, 0, "unknown_ns").number, ==, 4e9);
}

/* The switch away from `a` is missing, so nobody knows who ran from 2 s to 5 s, or how fast. */
static void test_missing_switch(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      "b-2 [001] 1.0: cpu_frequency: state=1000000 cpu_id=1\nb-2 [001] 1.0: cpu_frequency: state=2000000 cpu_id=0\n"
      "a-1 [001] 1.0: sched_switch: a:1 [120] S ==> b:2 [120]\nb-2 [001] 2.0: sched_switch: b:2 [120] S ==> a:1 [120]\n"
      "c-3 [001] 5.0: sched_switch: c:3 [120] S ==> a:1 [120]\na-1 [001] 7.0: sched_switch: a:1 [120] S ==> b:2 [120]\n");
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range = (EmRange){EM_SECOND, 7 * EM_SECOND};
  em_assert_rows(recording, "SELECT dur, end_state FROM sched WHERE ts = 2000000000", "-1|NULL\n");
  static const struct {
    const EmTableSpec *spec;
    guint32 row;
    const char *key;
    double value;
  } cells[] = {{&em_table_cpu_by_thread, 1, "tid", 1},      {&em_table_cpu_by_thread, 1, "total_ns", 2e9},
               {&em_table_cpu_by_thread, 1, "count", 1},    {&em_table_cpu_usage, 0, "load_pct", 50},
               {&em_table_cpu_usage, 0, "unknown_ns", 3e9}, {&em_table_cpu_usage, 0, "top1_pct", 50},
               {&em_table_frequencies, 0, "total_ns", 3e9}, {&em_table_frequencies, 1, "total_ns", 6e9}};
  for (guint i = 0; i < G_N_ELEMENTS(cells); i++) {
    g_autoptr(EmTable) table = em_table_build(cells[i].spec, recording, selection);
    g_assert_cmpfloat(em_table_cell_by_key(table, cells[i].row, cells[i].key).number, ==, cells[i].value);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/waits/simulated", test_simulated);
  g_test_add_func("/waits/endless-chain", test_endless_chain);
  g_test_add_func("/waits/flows-and-gaps", test_flows_and_gaps);
  g_test_add_func("/waits/gap-ends-chain", test_gap_ends_chain);
  g_test_add_func("/waits/missing-switch", test_missing_switch);
  return g_test_run();
}
