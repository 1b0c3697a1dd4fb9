/* The tables of a trace, against a simulated machine whose every nanosecond is counted one by one. */
#include "analysis/trace-tables.h"
#include "support/support.h"

enum { CPUS = 2, THREADS = 4, NAMES = 3, DEEPEST = 4, START = 1000, LENGTH = 3000 };

static const char *const states[] = {"Running", "R", "S", "D"};
enum { RUNNING, RUNNABLE, SLEEPING, BLOCKED };
static const char *const names[NAMES] = {"mix", "bake", "cool"};

/* A stay of a thread in a state, or a call. */
typedef struct {
  int tid, what, depth, from, to; /* `to` is 0 while it lasts. */
} Stay;

typedef struct {
  GString *text;
  int now, on_cpu[CPUS];
  Stay stays[LENGTH * 2], calls[LENGTH];
  int stay_count, call_count;
  Stay *stay[THREADS + 1], *stack[THREADS + 1][DEEPEST];
  int depth[THREADS + 1];
  int depth_at[THREADS + 1][START + LENGTH];
} Machine;

static void enter_state(Machine *machine, int tid, int state) {
  if (machine->stay[tid])
    machine->stay[tid]->to = machine->now;
  if (tid)
    *(machine->stay[tid] = &machine->stays[machine->stay_count++]) = (Stay){tid, state, 0, machine->now, 0};
}

static GString *start_line(Machine *machine, int cpu) {
  const int tid = machine->on_cpu[cpu];
  g_string_append_printf(machine->text, "t%d-%d [%03d] d..2. 0.%09d: ", tid, tid, cpu, machine->now);
  return machine->text;
}

static void switch_to(Machine *machine, int cpu, int next, int state) {
  const int tid = machine->on_cpu[cpu];
  g_string_append_printf(
      start_line(machine, cpu),
      "sched_switch: prev_comm=t%d prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=t%d next_pid=%d next_prio=120\n",
      tid, tid, states[state], next, next);
  enter_state(machine, tid, state);
  enter_state(machine, next, RUNNING);
  machine->on_cpu[cpu] = next;
}

static void call_or_return(Machine *machine, int cpu, GRand *random) {
  const int tid = machine->on_cpu[cpu], name = g_rand_int_range(random, 0, NAMES);
  int *depth = &machine->depth[tid];
  if (*depth == DEEPEST || (*depth && g_rand_boolean(random))) {
    g_string_append_printf(start_line(machine, cpu), "tracing_mark_write: E|%d\n", tid);
    machine->stack[tid][--*depth]->to = machine->now;
    return;
  }
  g_string_append_printf(start_line(machine, cpu), "tracing_mark_write: B|%d|%s\n", tid, names[name]);
  Stay *call = machine->stack[tid][(*depth)++] = &machine->calls[machine->call_count++];
  *call = (Stay){tid, name, *depth, machine->now, 0};
}

static void step(Machine *machine, GRand *random) {
  const int cpu = g_rand_int_range(random, 0, CPUS), tid = g_rand_int_range(random, 0, THREADS + 1);
  const int state = machine->stay[tid] ? machine->stay[tid]->what : RUNNABLE;
  if (machine->on_cpu[cpu] && g_rand_boolean(random)) {
    call_or_return(machine, cpu, random);
  } else if (state == RUNNABLE && tid != machine->on_cpu[cpu]) {
    switch_to(machine, cpu, tid, g_rand_int_range(random, RUNNABLE, BLOCKED + 1));
  } else if (state > RUNNABLE) {
    g_string_append_printf(start_line(machine, cpu),
                           "sched_waking: comm=t%d pid=%d prio=120 target_cpu=000\n", tid, tid);
    enter_state(machine, tid, RUNNABLE);
  }
}

static EmRecording *simulate(Machine *machine, GRand *random) {
  g_autoptr(GString) text = machine->text = g_string_new(NULL);
  for (machine->now = START; machine->now < START + LENGTH; machine->now++) {
    if (machine->now == START)
      switch_to(machine, 0, 1, RUNNABLE);
    else if (g_rand_int_range(random, 0, 4) == 0)
      step(machine, random);
    for (int tid = 1; tid <= THREADS; tid++)
      machine->depth_at[tid][machine->now] = machine->depth[tid];
  }
  g_string_append(start_line(machine, 0), "cpu_frequency: state=1000 cpu_id=0\n"); /* It marks the end. */
  return em_test_open_text(text->str);
}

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
      sums.own += is_in && stay->to && machine->depth_at[stay->tid][now] == stay->depth;
    }
    *(stay->to ? &sums.total : &sums.unfinished) += time;
    sums.count += stay->to && time;
    sums.longest = MAX(sums.longest, stay->to ? time : 0);
  }
  return sums;
}

static EmCell cell(const EmTable *table, guint32 row, const char *key) {
  for (guint column = 0; column < table->spec->column_count; column++)
    if (g_str_equal(table->spec->columns[column].key, key))
      return em_table_cell(table, row, column);
  g_assert_not_reached();
}

/* Checks the row whose `key` is `text`, or that there is rightly none. Returns it if it has a count. */
static guint32 check_row(const EmTable *table, int tid, const char *key, const char *text, Sums sums) {
  guint32 found = EM_NO_ROW;
  for (guint32 row = 0; row < table->links->len; row++) {
    if ((tid && cell(table, row, "tid").number != tid) || !g_str_equal(cell(table, row, key).text, text))
      continue;
    g_assert_cmpuint(found, ==, EM_NO_ROW);
    found = row;
  }
  g_assert_cmpint(found != EM_NO_ROW, ==, sums.count || sums.unfinished);
  if (found == EM_NO_ROW)
    return found;
  g_assert_cmpfloat(cell(table, found, "total_ns").number, ==, sums.total);
  g_assert_cmpfloat(cell(table, found, "count").number, ==, sums.count);
  g_assert_cmpfloat(cell(table, found, "unfinished_ns").number, ==, sums.unfinished);
  if (!sums.count)
    return EM_NO_ROW;
  g_assert_cmpfloat(cell(table, found, "average_ns").number, ==, (double)sums.total / sums.count);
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
        g_assert_cmpfloat(cell(stays, row, "max_ns").number, ==, sums.longest);
      if (state == RUNNING &&
          (row = check_row(runs, tid, "name", em_label("t%d", tid).text, sums)) != EM_NO_ROW)
        g_assert_cmpfloat_with_epsilon(cell(runs, row, "cpu_pct").number,
                                       100.0 * sums.total / (double)selected, 1e-9);
    }
  }
  for (int name = 0; name < NAMES; name++) {
    const Sums sums = add_up(machine, machine->calls, machine->call_count, 0, name, selection->range);
    if ((row = check_row(slices, 0, "name", names[name], sums)) == EM_NO_ROW)
      continue;
    g_assert_cmpfloat(cell(slices, row, "self_ns").number, ==, sums.own);
    g_assert_cmpfloat(cell(slices, row, "max_ns").number, ==, sums.longest);
  }
}

static void test_ranges(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int file = 0; file < 10; file++) {
    g_autofree Machine *machine = g_new0(Machine, 1);
    g_autoptr(EmRecording) recording = simulate(machine, random);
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
