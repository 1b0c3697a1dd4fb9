#include "analysis/timeline/waits.h"

#include "analysis/timeline/stays.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

/* Keys of wakers, beside utids. */
#define NO_WAKER 0
#define INTERRUPT G_MAXUINT64

/* `classes` remembers each state's class, and one more. */
static EmWait classify(const EmCatalog *catalog, EmIdMap *classes, const EmStateRow *row) {
  if (!row->state)
    return EM_WAIT_UNKNOWN;
  if (!em_id_map_get(classes, row->state))
    em_id_map_set(classes, row->state, em_stay_class(catalog, row) + 1);
  switch (em_id_map_get(classes, row->state) - 1) {
  case EM_STATE_CLASS_RUNNING:
    return EM_WAIT_RUNNING;
  case EM_STATE_CLASS_RUNNABLE:
    return EM_WAIT_CPU;
  case EM_STATE_CLASS_BLOCKED:
    return row->flags & EM_STAY_NO_IO_WAIT ? EM_WAIT_SLEEP : EM_WAIT_IO;
  default:
    return EM_WAIT_SLEEP;
  }
}

static gboolean is_wanted(const EmTable *table, const EmSelection *selection, EmTrackId id) {
  const EmTrack *track = em_catalog_track(table->catalog, id);
  return track->kind == EM_TRACK_STATE && em_selection_has_track(selection, table->catalog, track);
}

static void fill_parts(EmTable *table, const EmSelection *selection) {
  const EmRange span = em_selection_span(selection, table->recording);
  g_auto(EmIdMap) classes = {0};
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    if (!is_wanted(table, selection, id))
      continue;
    gint64 parts[EM_N_WAITS] = {[EM_WAIT_UNKNOWN] = span.to - span.from};
    g_auto(EmScan) scan = em_scan(table->recording, id, span);
    for (const EmStateRow *row; (row = em_scan_next(&scan));) {
      const gint64 time = em_range_overlap(span, row->ts, em_interval_end(row->ts, row->dur));
      em_add_up(&parts[classify(table->catalog, &classes, row)], time);
      em_add_up(&parts[EM_WAIT_UNKNOWN], -time);
    }
    const EmUtid utid = em_catalog_track(table->catalog, id)->utid;
    EmCell cells[EM_N_WAITS + 3] = {{.text = em_thread_name(table->catalog, utid)},
                                    [EM_N_WAITS + 1] = em_tid_cell(table, utid),
                                    em_pid_cell(table, utid)};
    for (EmWait part = 0; part < EM_N_WAITS; part++)
      cells[1 + part] = em_number_cell(MAX(parts[part], 0));
    em_table_add(table, em_thread_link(table, utid), cells);
  }
}

static void count_sleep(EmTallies *tallies, const EmCatalog *catalog, const EmStateRow *sleep,
                        const EmStateRow *next) {
  em_tallies_count(tallies, em_stay_is_from_interrupt(catalog, next) ? INTERRUPT : (guint64)next->waker,
                   sleep->ts, sleep->dur < 0 ? MAX(tallies->range.to - sleep->ts, 0) : sleep->dur);
}

static void fill_wakers(EmTable *table, const EmSelection *selection) {
  const EmRange span = em_selection_span(selection, table->recording);
  g_auto(EmTallies) tallies = em_tallies_new(table->recording, span);
  g_auto(EmIdMap) classes = {0};
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    if (!is_wanted(table, selection, id))
      continue;
    EmItem sleep = {0};
    g_auto(EmScan) scan = em_scan(table->recording, id, span);
    for (const EmStateRow *row; (row = em_scan_next(&scan));) {
      if (sleep.track)
        count_sleep(&tallies, table->catalog, &sleep.state, row);
      const EmWait wait = classify(table->catalog, &classes, row);
      sleep = em_stay_item(wait == EM_WAIT_IO || wait == EM_WAIT_SLEEP ? id : 0, row);
    }
    const EmItem next = em_stay_neighbour(table->recording, &sleep, 1);
    if (sleep.track)
      count_sleep(&tallies, table->catalog, &sleep.state, &next.state);
  }
  for (guint i = 0; i < tallies.list->len; i++) {
    const EmTally *tally = em_tallies_at(&tallies, i);
    const EmUtid utid = tally->key == INTERRUPT ? 0 : tally->key;
    const EmCell cells[] = {utid ? em_owner_cell(table, (EmPick){EM_PICK_THREAD, utid})
                                 : (EmCell){.text = tally->key == NO_WAKER ? N_("Unknown") : N_("Interrupt")},
                            em_number_cell(tally->total),
                            em_number_cell(tally->max),
                            em_number_cell(tally->count),
                            em_pid_cell(table, utid),
                            em_tid_cell(table, utid),
                            em_process_cell(table, utid)};
    em_table_add(table, em_thread_link(table, utid), cells);
  }
}

static const EmColumn part_columns[] = {
    EM_THREAD_COLUMN,
    {"running_ns", EM_COLUMN_NANOSECONDS, N_("Running"), N_("Time on a CPU")},
    {"runnable_ns", EM_COLUMN_NANOSECONDS, N_("Waiting for a CPU"), N_("Ready to run, but not running")},
    {"io_wait_ns", EM_COLUMN_NANOSECONDS, N_("IO Wait"),
     N_("Uninterruptible sleep, unless the kernel said that it was not for IO")},
    {"sleeping_ns", EM_COLUMN_NANOSECONDS, N_("Sleeping"),
     N_("Waiting for another thread, a timer or an event")},
    {"unknown_ns", EM_COLUMN_NANOSECONDS, N_("Unknown"), N_("Time for which the recording has no events")},
    EM_TID_COLUMN,
    EM_PID_COLUMN};
static const EmColumn waker_columns[] = {
    {"name", EM_COLUMN_WORD, N_("Waited For"), N_("The thread or interrupt that ended the wait")},
    EM_TOTAL_COLUMN,
    EM_LONGEST_COLUMN,
    EM_COUNT_COLUMN,
    EM_PID_COLUMN,
    EM_TID_COLUMN,
    EM_PROCESS_COLUMN};

const EmTableSpec em_table_why_slow = {
    "why-slow", N_("Why Slow"), EM_SPEC_COLUMNS(part_columns), 1, 1 << EM_TRACK_STATE, NULL, fill_parts};
const EmTableSpec em_table_waited_for = {
    "waited-for", N_("Waited For"), EM_SPEC_COLUMNS(waker_columns), 1, 1 << EM_TRACK_STATE,
    NULL,         fill_wakers};
