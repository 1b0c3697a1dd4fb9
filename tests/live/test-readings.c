/* Rates, filters and trees of made-up readings, against arithmetic and brute force; and damaged frames. */
#include "live/tables.h"
#include "support/support.h"

#define TICK (10 * EM_MILLISECOND)
#define MEMORY 100000
#define PROCESSES 40

static void put(GByteArray *frame, guint64 number) {
  for (; number >= 0x80; number >>= 7)
    g_byte_array_append(frame, &(guint8){(guint8)number | 0x80}, 1);
  g_byte_array_append(frame, &(guint8){(guint8)number}, 1);
}

/* `lead` comes before the counted fields unless it is negative. Empty texts follow them. */
static void add(EmLiveReading *reading, EmLiveFrame type, int lead, const guint64 *fields, guint count) {
  g_autoptr(GByteArray) frame = g_byte_array_new();
  if (lead >= 0)
    put(frame, lead);
  put(frame, count);
  for (guint i = 0; i < count + 4; i++)
    put(frame, i < count ? fields[i] : 0);
  EmCursor cursor = em_cursor(frame->data, frame->len);
  g_assert_true(em_live_reading_take(reading, type, &cursor));
}

/* A node of two cores, of which the first works for 3 ticks in 4 and waits for IO in 1 of 10. */
static EmLiveReading *begin(guint64 second) {
  EmLiveReading *reading = em_live_reading_new(&(EmLiveRequest){0});
  const guint64 now = second * EM_SECOND, ticks = second * 100;
  add(reading, EM_LIVE_BEGIN, -1, (guint64[EM_N_LIVE_SYSTEM_FIELDS]){now, now, now, TICK, MEMORY},
      EM_N_LIVE_SYSTEM_FIELDS);
  add(reading, EM_LIVE_CPU, 0,
      (guint64[EM_N_LIVE_CPU_FIELDS]){ticks / 2, 0, ticks / 4, ticks * 3 / 20, ticks / 10},
      EM_N_LIVE_CPU_FIELDS);
  add(reading, EM_LIVE_CPU, 1, (guint64[EM_N_LIVE_CPU_FIELDS]){[EM_LIVE_CPU_IDLE] = ticks},
      EM_N_LIVE_CPU_FIELDS);
  return reading;
}

typedef struct {
  guint64 pid, start, run_ms, parent, resident;
} Process;

static void add_process(EmLiveReading *reading, Process process) {
  const guint64 fields[EM_N_LIVE_FIELDS] = {[EM_LIVE_ID] = process.pid,
                                            [EM_LIVE_START] = process.start,
                                            [EM_LIVE_RUN] = process.run_ms * EM_MILLISECOND,
                                            [EM_LIVE_PARENT] = process.parent,
                                            [EM_LIVE_RESIDENT] = process.resident};
  add(reading, EM_LIVE_PROCESS, -1, fields, EM_N_LIVE_FIELDS);
}

static double cell_of(const EmTable *table, gint32 pid, EmTopColumn column) {
  return em_table_cell(table, em_live_task_row(table, pid, 0), column).number;
}

static void test_rates(void) {
  g_autoptr(EmLiveReading) before = begin(100), after = begin(102);
  add_process(before, (Process){10, 5, 7000});
  add_process(before, (Process){11, 5, 100});
  em_live_reading_finish(before, NULL, FALSE);
  add_process(after, (Process){10, 5, 8200, .resident = 2500});
  add_process(after, (Process){11, 10100, 300}); /* The pid of another, which had run for less. */
  add_process(after, (Process){12, 5, 9000});    /* Old, but not seen before. */
  em_live_reading_finish(after, before, TRUE);
  g_autoptr(EmTable) table = em_live_task_table(after, &(EmLiveView){EM_TOP_ALL_COLUMNS});
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_RUN), ==, 1200);
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_CPU), ==, 60);
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_CPU_OF_ALL), ==, 30);
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_INTERVAL_SHARE), ==, 60);
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_RUN_SHARE), ==, 80);
  g_assert_cmpfloat(cell_of(table, 10, EM_TOP_MEMORY_SHARE), ==, 2.5);
  g_assert_cmpfloat(cell_of(table, 11, EM_TOP_RUN), ==, 300);
  g_assert_true(isnan(cell_of(table, 12, EM_TOP_CPU)));
  const EmLiveCpu *cpus = (const EmLiveCpu *)after->cpus->data;
  g_assert_cmpfloat(cpus[0].load, ==, 75);
  g_assert_cmpfloat(cpus[0].io_wait, ==, 10);
  g_assert_cmpfloat(cpus[1].idle, ==, 100);
  g_assert_cmpfloat(after->all_cpus.load, ==, 37.5);
}

static gboolean is_wanted(const Process *process, const EmLiveView *view) {
  return (double)process->run_ms / (view->is_of_all_cores ? 20 : 10) > view->least_cpu &&
         100.0 * (double)process->resident / MEMORY > view->least_memory;
}

/* A list has the top rows of those that pass, and a tree their ancestors too. */
static void check_view(const EmLiveReading *reading, const Process *processes, const EmLiveView *view) {
  gboolean is_shown[PROCESSES + 1] = {FALSE};
  for (guint pid = 1; pid <= PROCESSES; pid++) {
    guint ahead = 0;
    for (guint other = 1; other <= PROCESSES; other++)
      ahead += is_wanted(&processes[other], view) &&
               (processes[other].run_ms > processes[pid].run_ms ||
                (processes[other].run_ms == processes[pid].run_ms && other < pid));
    if (is_wanted(&processes[pid], view) && (!view->top || ahead < view->top))
      for (guint64 at = pid; at; at = view->is_tree ? processes[at].parent : 0)
        is_shown[at] = TRUE;
  }
  g_autoptr(EmTable) table = em_live_task_table(reading, view);
  for (int pid = 1; pid <= PROCESSES; pid++) {
    const guint32 row = em_live_task_row(table, pid, 0);
    g_assert_cmpint(row != EM_NO_ROW, ==, is_shown[pid]);
    if (row != EM_NO_ROW)
      g_assert_cmpuint(em_table_link(table, row)->parent, ==,
                       view->is_tree ? em_live_task_row(table, (gint32)processes[pid].parent, 0) : EM_NO_ROW);
  }
}

static void test_views(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  for (int round = 0; round < 200; round++) {
    g_autoptr(EmLiveReading) before = begin(1), after = begin(2);
    Process processes[PROCESSES + 1] = {0};
    for (guint pid = 1; pid <= PROCESSES; pid++)
      processes[pid] =
          (Process){pid, 100 + g_rand_int_range(random, 0, 100), g_rand_int_range(random, 1, 1000), 0,
                    g_rand_int_range(random, 1, MEMORY / 10)};
    for (guint pid = 1; pid <= PROCESSES; pid++) {
      Process sent = processes[pid];
      sent.parent = g_rand_int_range(random, 1, PROCESSES + 1);
      if (processes[sent.parent].start == sent.start)
        sent.parent = 0;
      processes[pid].parent = processes[sent.parent].start < sent.start ? sent.parent : 0;
      add_process(after, sent);
    }
    em_live_reading_finish(before, NULL, FALSE);
    em_live_reading_finish(after, before, TRUE);
    EmLiveView view = {.is_tree = round % 2, .is_of_all_cores = round % 3 == 0, .sort = EM_TOP_CPU};
    view.least_cpu = g_rand_double_range(random, 0, 40);
    view.least_memory = g_rand_double_range(random, 0, 5);
    view.top = g_rand_int_range(random, 0, 12);
    check_view(after, processes, &view);
  }
}

/* Whatever is taken can be shown, parents in a ring included. */
static void test_damage(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  guint taken = 0, refused = 0;
  for (int round = 0; round < 300; round++) {
    g_autoptr(EmLiveReading) before = begin(1), after = begin(2);
    add_process(after, (Process){1, .parent = 2});
    add_process(after, (Process){2, .parent = 1});
    for (gboolean is_whole = TRUE; is_whole; taken += is_whole, refused += !is_whole) {
      guint8 bytes[64] = {EM_N_LIVE_FIELDS};
      for (guint i = 1; i < sizeof bytes; i++)
        bytes[i] = i <= EM_N_LIVE_FIELDS || g_rand_int_range(random, 0, 8) == 0
                       ? g_rand_int_range(random, 0, 136)
                       : 1;
      EmCursor cursor = em_cursor(bytes, g_rand_int_range(random, 16, sizeof bytes));
      is_whole = em_live_reading_take(after, g_rand_int_range(random, EM_LIVE_BEGIN, EM_LIVE_END), &cursor);
    }
    em_live_reading_finish(before, NULL, FALSE);
    em_live_reading_finish(after, before, TRUE);
    g_autoptr(EmTable) table = em_live_task_table(after, &(EmLiveView){EM_TOP_ALL_COLUMNS, TRUE, TRUE});
    g_assert_cmpuint(table->links->len, ==, after->tasks->len);
    for (guint i = 0; i < table->links->len * EM_N_TOP_COLUMNS; i++) {
      g_autofree char *text = em_table_format(table, i / EM_N_TOP_COLUMNS, i % EM_N_TOP_COLUMNS);
      g_assert_true(g_utf8_validate(text, -1, NULL));
    }
  }
  g_assert_cmpuint(taken, >, refused / 2);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/readings/rates", test_rates);
  g_test_add_func("/readings/views", test_views);
  g_test_add_func("/readings/damage", test_damage);
  return g_test_run();
}
