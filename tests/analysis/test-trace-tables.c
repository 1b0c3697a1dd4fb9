/* The tables of a trace, against a simulated machine whose every nanosecond is counted one by one. */
#include "analysis/timeline/machine.h"
#include "analysis/timeline/tables.h"
#include "analysis/trace-tables.h"

typedef struct {
  int total, own, longest, count, unfinished;
} Sums;

/* A `tid` of 0 means all threads. */
static Sums add_up(const Machine *machine, const Stay *stays, int count, int tid, int what, EmRange range) {
  Sums sums = {0};
  for (const Stay *stay = stays; stay < stays + count; stay++) {
    if (stay->what != what || (tid && stay->tid != tid))
      continue;
    int time = 0;
    for (int now = stay->from; now < (stay->to ? stay->to : START + LENGTH); now++) {
      const gboolean is_in = now >= range.from && now < range.to;
      time += is_in;
      sums.own += is_in && stay->to && machine->at[now].depth[stay->tid] == stay->depth;
    }
    *(stay->to ? &sums.total : &sums.unfinished) += time;
    sums.count += stay->to && time;
    sums.longest = MAX(sums.longest, stay->to ? time : 0);
  }
  return sums;
}

/* Checks the row whose `key` is `text`, or that there is rightly none. Returns it if it has a count. */
static guint32 check_row(const EmTable *table, int tid, const char *key, const char *text, Sums sums) {
  guint32 found = EM_NO_ROW;
  for (guint32 row = 0; row < table->links->len; row++) {
    if ((tid && em_table_cell_by_key(table, row, "tid").number != tid) ||
        !g_str_equal(em_table_cell_by_key(table, row, key).text, text))
      continue;
    g_assert_cmpuint(found, ==, EM_NO_ROW);
    found = row;
  }
  g_assert_cmpint(found != EM_NO_ROW, ==, sums.count || sums.unfinished);
  if (found == EM_NO_ROW)
    return found;
  g_assert_cmpfloat(em_table_cell_by_key(table, found, "total_ns").number, ==, sums.total);
  g_assert_cmpfloat(em_table_cell_by_key(table, found, "count").number, ==, sums.count);
  g_assert_cmpfloat(em_table_cell_by_key(table, found, "unfinished_ns").number, ==, sums.unfinished);
  if (!sums.count)
    return EM_NO_ROW;
  g_assert_cmpfloat(em_table_cell_by_key(table, found, "average_ns").number, ==,
                    (double)sums.total / sums.count);
  return found;
}

static void check_tables(const Machine *machine, EmRecording *recording, const EmSelection *selection) {
  g_autoptr(EmTable) runs = em_table_build(&em_table_cpu_by_thread, recording, selection);
  g_autoptr(EmTable) stays = em_table_build(&em_table_thread_states, recording, selection);
  g_autoptr(EmTable) slices = em_table_build(&em_table_slices, recording, selection);
  const gint64 selected = MIN(selection->range.to, START + LENGTH) - MAX(selection->range.from, START);
  guint32 row = 0;
  for (int tid = 1; tid <= THREADS; tid++) {
    for (int state = RUNNING; state <= BLOCKED; state++) {
      const Sums sums = add_up(machine, machine->stays, machine->stay_count, tid, state, selection->range);
      if ((row = check_row(stays, tid, "state", states[state], sums)) != EM_NO_ROW)
        g_assert_cmpfloat(em_table_cell_by_key(stays, row, "max_ns").number, ==, sums.longest);
      if (state == RUNNING &&
          (row = check_row(runs, tid, "name", em_label("t%d", tid).text, sums)) != EM_NO_ROW)
        g_assert_cmpfloat_with_epsilon(em_table_cell_by_key(runs, row, "cpu_pct").number,
                                       100.0 * sums.total / (double)selected, 1e-9);
    }
  }
  g_autoptr(EmTable) processes = em_table_build(&em_table_cpu_by_process, recording, selection);
  for (int leader = 1; leader <= THREADS; leader++) {
    Sums sums = {0};
    for (int tid = 1; tid <= THREADS; tid++) {
      const Sums more = add_up(machine, machine->stays, machine->stay_count, tid, RUNNING, selection->range);
      if (pids[tid] ? pids[tid] == leader : tid == leader)
        sums = (Sums){sums.total + more.total, .count = sums.count + more.count,
                      .unfinished = sums.unfinished + more.unfinished};
    }
    check_row(processes, 0, "name", em_label("t%d", leader).text, sums);
  }
  for (int name = 0; name < NAMES; name++) {
    const Sums sums = add_up(machine, machine->calls, machine->call_count, 0, name, selection->range);
    if ((row = check_row(slices, 0, "name", names[name], sums)) == EM_NO_ROW)
      continue;
    g_assert_cmpfloat(em_table_cell_by_key(slices, row, "self_ns").number, ==, sums.own);
    g_assert_cmpfloat(em_table_cell_by_key(slices, row, "max_ns").number, ==, sums.longest);
  }
}

static void test_ranges(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int file = 0; file < 10; file++) {
    g_autofree Machine *machine = g_new0(Machine, 1);
    g_autoptr(EmRecording) recording = em_simulate(machine, random);
    g_autoptr(EmSelection) selection = em_selection_new();
    for (int round = 0; round < 40; round++) {
      check_tables(machine, recording, selection);
      selection->range.from = g_rand_int_range(random, START, START + LENGTH);
      selection->range.to = selection->range.from + g_rand_int_range(random, 1, round % 2 ? 30 : LENGTH);
    }
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/trace-tables/ranges", test_ranges);
  return g_test_run();
}
