/* The tabs of a box, against a simulated machine whose every nanosecond is counted one by one. */
#include "analysis/timeline/machine.h"
#include "analysis/timeline/state-tables.h"
#include "analysis/timeline/tables.h"

#define ANY (-1)

typedef struct {
  const Machine *machine;
  EmRecording *recording;
  EmSelection *selection;
  int from, to;
  gboolean has_thread[THREADS + 1], has_cpu[CPUS];
} Case;

typedef struct {
  int count, total, min, max, unfinished;
} Sums;

static EmTable *build(const Case *c, const char *name) {
  return em_table_build(em_timeline_table_find(name), c->recording, c->selection);
}

static double number(const EmTable *table, guint32 row, const char *key) {
  return em_table_cell_by_key(table, row, key).number;
}

static int id_in(const EmTable *table, guint32 row, const char *key) {
  return isnan(number(table, row, key)) ? ANY : (int)number(table, row, key);
}

static int state_in(const EmTable *table, guint32 row) {
  const char *text = em_table_cell_by_key(table, row, "state").text;
  for (int state = RUNNING; text && state <= BLOCKED; state++)
    if (g_str_equal(text, states[state]))
      return state;
  g_assert_null(text);
  return ANY;
}

static int time_of(const Case *c, const Stay *stay) {
  int time = 0;
  for (int now = c->from; now < c->to; now++)
    time += c->machine->at[now].stay[stay->tid] == stay;
  return time;
}

static gboolean is_selected(const Case *c, const Stay *stay) {
  return c->has_thread[stay->tid] && (stay->cpu < 0 || c->has_cpu[stay->cpu]) && stay->from < c->to &&
         (!stay->to || stay->to > c->from);
}

/* With a priority, only waits that a selected run ends count. */
static Sums add_up(const Case *c, int pid, int tid, int state, int priority) {
  Sums sums = {.min = G_MAXINT};
  for (const Stay *stay = c->machine->stays; stay < c->machine->stays + c->machine->stay_count; stay++) {
    const Stay *run = stay->what == RUNNABLE ? stay->after : stay;
    if (!is_selected(c, stay) || (pid != ANY && pids[stay->tid] != pid) || (tid != ANY && stay->tid != tid) ||
        (state != ANY && stay->what != state) ||
        (priority != ANY && !(run && run->priority == priority && c->has_cpu[run->cpu])))
      continue;
    const int time = time_of(c, stay);
    if (stay->to)
      sums = (Sums){sums.count + 1, sums.total + time, MIN(sums.min, time), MAX(sums.max, time),
                    sums.unfinished};
    else
      sums.unfinished += time;
  }
  return sums;
}

static void check_sums(const EmTable *table, guint32 row, Sums sums) {
  g_assert_true(sums.count || sums.unfinished);
  g_assert_cmpfloat(number(table, row, "count"), ==, sums.count);
  g_assert_cmpfloat(number(table, row, "total_ns"), ==, sums.total);
  g_assert_cmpfloat(number(table, row, "unfinished_ns"), ==, sums.unfinished);
  g_assert_cmpint(id_in(table, row, "min_ns"), ==, sums.count ? sums.min : ANY);
  g_assert_cmpint(id_in(table, row, "max_ns"), ==, sums.count ? sums.max : ANY);
  g_assert_cmpint(id_in(table, row, "average_ns"), ==, sums.count ? sums.total / sums.count : ANY);
}

static double time_in(const EmTable *table, guint32 row) {
  return number(table, row, "total_ns") + number(table, row, "unfinished_ns");
}

/* The rows under a row, or those at the top, make up its time. */
static void check_children(const EmTable *table, guint32 row, double time) {
  guint count = 0;
  const guint32 *children = em_table_children(table, row, &count);
  for (guint i = 0; i < count; i++)
    time -= time_in(table, children[i]);
  g_assert_true(time == 0 || (count == 0 && row != EM_NO_ROW && id_in(table, row, "tid") != ANY &&
                              state_in(table, row) != ANY));
}

static void check_occurrences(const Case *c, const EmTable *table, guint32 row, guint most) {
  const int pid = id_in(table, row, "pid"), tid = id_in(table, row, "tid"), state = state_in(table, row);
  guint64 count = 0;
  g_autoptr(EmTable) list =
      em_state_list_build(c->recording, c->selection, em_stay_filter_of_row(table, row), most, &count);
  guint expected = 0, listed = 0;
  for (const Stay *stay = c->machine->stays; stay < c->machine->stays + c->machine->stay_count; stay++)
    expected += is_selected(c, stay) && (pid == ANY || pids[stay->tid] == pid) &&
                (tid == ANY || stay->tid == tid) && (state == ANY || stay->what == state);
  g_assert_cmpuint(count, ==, expected);
  g_assert_cmpuint(list->links->len, ==, MIN(expected, most));
  for (int earlier = 0; listed < list->links->len; listed++) {
    const int start = START + (int)lround(number(list, listed, "start_s") * 1e9);
    const Stay *stay = c->machine->at[start].stay[id_in(list, listed, "tid")];
    g_assert_cmpint(stay->from, ==, start);
    g_assert_cmpint(start, >=, earlier);
    g_assert_true(is_selected(c, stay) && (state == ANY || stay->what == state));
    g_assert_cmpint(state_in(list, listed), ==, stay->what);
    g_assert_cmpint(id_in(list, listed, "cpu"), ==, stay->cpu);
    g_assert_cmpint(id_in(list, listed, "priority"), ==, stay->priority);
    g_assert_cmpint(id_in(list, listed, "duration_ns"), ==, stay->to ? time_of(c, stay) : ANY);
    g_assert_cmpint(em_stay_of_row(list, listed).ts, ==, start);
    earlier = start;
  }
  g_autoptr(EmTable) whole =
      em_state_list_build(c->recording, c->selection, em_stay_filter_of_row(table, row), G_MAXUINT, &count);
  g_assert_cmpfloat(number(list, listed - 1, "start_s"), ==, number(whole, listed - 1, "start_s"));
}

static void check_states(const Case *c, const EmTableSpec *spec, GRand *random) {
  g_autoptr(EmTable) table = em_table_build(spec, c->recording, c->selection);
  const Sums all = add_up(c, ANY, ANY, ANY, ANY);
  check_children(table, EM_NO_ROW, all.total + all.unfinished);
  for (guint32 row = 0; row < table->links->len; row++) {
    check_sums(table, row,
               add_up(c, id_in(table, row, "pid"), id_in(table, row, "tid"), state_in(table, row), ANY));
    check_children(table, row, time_in(table, row));
    if (em_table_link(table, row)->parent == EM_NO_ROW)
      g_assert_cmpint(state_in(table, row) == ANY, ==, spec == &em_table_state_tree);
  }
  if (table->links->len)
    check_occurrences(c, table, g_rand_int_range(random, 0, (int)table->links->len),
                      g_rand_int_range(random, 1, 20));
}

static void check_priorities(const Case *c) {
  g_autoptr(EmTable) table = build(c, "sched-priority");
  guint rows = 0;
  for (int priority = 119; priority < 122; priority++) {
    for (int state = RUNNING; state <= RUNNABLE; state++) {
      const Sums sums = add_up(c, ANY, ANY, state, priority);
      rows += sums.count || sums.unfinished;
    }
  }
  g_assert_cmpuint(table->links->len, ==, rows);
  for (guint32 row = 0; row < rows; row++)
    check_sums(table, row, add_up(c, ANY, ANY, state_in(table, row), id_in(table, row, "priority")));
}

/* Of one reading of a counter: the time, and how often it began. */
static Sums hold_of(const Case *c, int counter, int cpu, int reading) {
  Sums sums = {0};
  for (int now = c->from; now < c->to; now++) {
    const gboolean holds = c->machine->at[now].reading[counter][cpu] == reading;
    sums.total += holds;
    sums.count += holds && (now == c->from || c->machine->at[now - 1].reading[counter][cpu] != reading);
  }
  return sums;
}

static void check_share(const Case *c, double share, int time) {
  g_assert_cmpfloat_with_epsilon(share, 100.0 * time / (c->to - c->from), 1e-9);
}

static void check_top_frequencies(const Case *c, const EmTable *table, guint32 row, int cpu) {
  gboolean is_listed[VALUES + 1] = {0};
  for (int rank = 1; rank <= 3; rank++) {
    int best = 0, time = 0;
    for (int reading = VALUES; reading > 0; reading--)
      if (!is_listed[reading] && hold_of(c, FREQUENCY, cpu, reading).total > time)
        time = hold_of(c, FREQUENCY, cpu, best = reading).total;
    is_listed[best] = TRUE;
    const double mhz = number(table, row, em_label("top%d_mhz", rank).text);
    g_assert_true(best ? mhz * 1000 == em_counter_value(FREQUENCY, best) : isnan(mhz));
    if (best)
      check_share(c, number(table, row, em_label("top%d_pct", rank).text), time);
  }
}

static void check_usage(const Case *c) {
  g_autoptr(EmTable) table = build(c, "cpu-usage");
  g_assert_cmpuint(table->links->len, ==, c->has_cpu[0] + c->has_cpu[1]);
  for (guint32 row = 0; row < table->links->len; row++) {
    const int cpu = id_in(table, row, "cpu");
    int busy = 0, unknown = 0;
    for (int now = c->from; now < c->to; now++) {
      busy += c->machine->at[now].on_cpu[cpu] > 0;
      unknown += c->machine->at[now].on_cpu[cpu] < 0;
    }
    g_assert_true(c->has_cpu[cpu]);
    check_share(c, number(table, row, "load_pct"), busy);
    g_assert_cmpint(id_in(table, row, "unknown_ns"), ==, unknown);
    check_top_frequencies(c, table, row, cpu);
  }
}

static void check_readings(const Case *c, int counter) {
  g_autoptr(EmTable) table = build(c, counter == FREQUENCY ? "cpu-frequency" : "cpu-state");
  guint rows = 0;
  for (int cpu = 0; cpu < CPUS; cpu++) {
    for (int reading = 1; c->has_cpu[cpu] && reading <= VALUES; reading++) {
      const Sums sums = hold_of(c, counter, cpu, reading);
      guint32 row = 0;
      if (!sums.total)
        continue;
      while (row < table->links->len &&
             (id_in(table, row, "cpu") != cpu ||
              (counter == FREQUENCY ? number(table, row, "mhz") * 1000 : number(table, row, "state")) !=
                  em_counter_value(counter, reading)))
        row++;
      g_assert_cmpuint(row, <, table->links->len);
      g_assert_cmpint(id_in(table, row, "total_ns"), ==, sums.total);
      g_assert_cmpint(id_in(table, row, "count"), ==, sums.count);
      check_share(c, number(table, row, "share_pct"), sums.total);
      rows++;
    }
  }
  g_assert_cmpuint(table->links->len, ==, rows);
}

static void check_counters(const Case *c) {
  g_autoptr(EmTable) table = build(c, "counters");
  double low = INFINITY, high = -INFINITY, sum = 0, last = 0;
  int time = 0;
  for (int now = c->from; now < c->to; now++) {
    if (!c->machine->at[now].reading[TRAYS][0])
      continue;
    sum += last = em_counter_value(TRAYS, c->machine->at[now].reading[TRAYS][0]);
    low = MIN(low, last);
    high = MAX(high, last);
    time++;
  }
  g_assert_cmpuint(table->links->len, ==, time > 0);
  if (time)
    g_assert_true(number(table, 0, "min") == low && number(table, 0, "max") == high &&
                  number(table, 0, "last") == last && number(table, 0, "average") == sum / time);
}

static void put_box(Case *c, EmLaneKind kind, GRand *random) {
  const EmCatalog *catalog = em_recording_catalog(c->recording);
  GArray *box = g_array_new(FALSE, FALSE, sizeof(EmBoxLane));
  gboolean *is_in = kind == EM_LANE_STATE ? c->has_thread + 1 : c->has_cpu;
  const int count = kind == EM_LANE_STATE ? THREADS : CPUS, sure = g_rand_int_range(random, 0, count);
  for (int i = 0; i < count; i++)
    is_in[i] = i == sure || g_rand_boolean(random);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (kind == EM_LANE_STATE ? track->kind == EM_TRACK_STATE : track->cpu >= 0)
      g_array_append_vals(
          box,
          &(EmBoxLane){
              em_lane_key_of_track(catalog, track),
              is_in[track->cpu >= 0 ? track->cpu : em_catalog_thread(catalog, track->utid)->tid - 1]},
          1);
  }
  em_selection_set_box(c->selection, box);
}

/* In turn without a box, with one on CPUs, and with one on threads. */
static void check_round(const Machine *machine, EmRecording *recording, int round, GRand *random) {
  g_autoptr(EmSelection) selection = em_selection_new();
  Case c = {machine, recording, selection, START, END, {0, TRUE, TRUE, TRUE, TRUE}, {TRUE, TRUE}};
  if (round > 0) {
    selection->range.from = c.from = g_rand_int_range(random, START, round % 5 ? END : START + 50);
    selection->range.to = c.from + g_rand_int_range(random, 1, round % 2 ? 30 : LENGTH / 2);
    c.to = (int)MIN(selection->range.to, END);
  }
  if (round % 3)
    put_box(&c, round % 3 == 1 ? EM_LANE_CPU : EM_LANE_STATE, random);
  else
    check_counters(&c);
  check_states(&c, &em_table_thread_states, random);
  check_states(&c, &em_table_thread_switches, random);
  check_states(&c, &em_table_state_tree, random);
  check_priorities(&c);
  if (round % 3 == 2)
    return;
  check_usage(&c);
  check_readings(&c, FREQUENCY);
  check_readings(&c, IDLE_STATE);
}

static void test_boxes(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  for (int file = 0; file < 8; file++) {
    g_autofree Machine *machine = g_new0(Machine, 1);
    g_autoptr(EmRecording) recording = em_simulate(machine, random);
    for (int round = 0; round < 45; round++)
      check_round(machine, recording, round, random);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tabs/boxes", test_boxes);
  return g_test_run();
}
