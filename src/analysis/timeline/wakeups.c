#include "analysis/timeline/wakeups.h"

#include "analysis/timeline/stays.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

#define FIRST_LOOK EM_MILLISECOND
#define LOOK_GROWTH 16

static gboolean is_run(const EmStateRow *row) {
  return row->cpu >= 0;
}

static gboolean is_run_or_unknown(const EmCatalog *catalog, const EmStateRow *row) {
  return is_run(row) || !row->state;
}

/* Whether it is more than taking turns on a CPU. */
static gboolean is_wakeup_or_sleep(const EmCatalog *catalog, const EmStateRow *row) {
  return row->waker || (!is_run(row) && em_stay_class(catalog, row) != EM_STATE_CLASS_RUNNABLE);
}

/* The last wanted stay that starts by `ts`, and before `limit` if that is a stay. It looks ever further back.
 */
static EmItem find_last(EmRecording *recording, EmTrackId track, gint64 ts, const EmItem *limit,
                        gboolean (*is_wanted)(const EmCatalog *catalog, const EmStateRow *row)) {
  const gint64 reach = ts - em_recording_span(recording).from;
  EmItem found = {0};
  for (gint64 look = FIRST_LOOK; track; look = MIN(look, reach / LOOK_GROWTH + 1) * LOOK_GROWTH) {
    g_auto(EmScan) scan = em_scan(recording, track, (EmRange){ts - look, ts + 1});
    for (const EmStateRow *row;
         (row = em_scan_next(&scan)) && !(limit && memcmp(row, &limit->state, sizeof *row) == 0);)
      if (is_wanted(em_recording_catalog(recording), row))
        found = em_stay_item(track, row);
    if (found.track || look > reach)
      break;
  }
  return found;
}

static EmWakeup link_of_run(EmRecording *recording, EmUtid utid, EmItem run) {
  if (!run.track || !is_run(&run.state))
    return (EmWakeup){.utid = utid};
  const EmItem wait = find_last(recording, run.track, run.ts, &run, is_wakeup_or_sleep);
  return (EmWakeup){utid, run, wait.state.waker ? wait : (EmItem){0}};
}

static EmWakeup first_link(EmRecording *recording, const EmItem *item) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmUtid utid = em_item_thread(catalog, item);
  EmItem stay = em_catalog_track(catalog, item->track)->kind == EM_TRACK_STATE
                    ? *item
                    : em_item_counterpart(recording, item);
  EmItem wait = {0};
  for (; stay.track && !is_run_or_unknown(catalog, &stay.state);
       stay = em_stay_neighbour(recording, &stay, 1))
    wait = stay.state.waker ? stay : wait;
  EmWakeup link = link_of_run(recording, utid, stay);
  if (wait.track)
    link.wait = wait;
  return link;
}

static void mark_longest(const EmCatalog *catalog, GArray *chain) {
  const gboolean higher_runs_first = em_is_of_qnx(catalog);
  EmWakeup *longest = NULL;
  for (guint i = 0; i < chain->len; i++) {
    EmWakeup *link = &g_array_index(chain, EmWakeup, i);
    if (link->run.track && link->run.dur >= 0 &&
        (!longest || link->run.dur > longest->run.dur ||
         (link->run.dur == longest->run.dur &&
          (higher_runs_first ? link->run.state.priority < longest->run.state.priority
                             : link->run.state.priority > longest->run.state.priority))))
      longest = link;
  }
  if (longest)
    longest->is_longest = TRUE;
}

GArray *em_wakeups_find(EmRecording *recording, const EmItem *item) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  GArray *chain = g_array_new(FALSE, FALSE, sizeof(EmWakeup));
  EmWakeup link = first_link(recording, item);
  while (g_array_append_val(chain, link)->len < EM_LONGEST_CHAIN && link.wait.track &&
         !em_stay_is_from_interrupt(catalog, &link.wait.state)) {
    const EmUtid waker = link.wait.state.waker;
    link = link_of_run(
        recording, waker,
        find_last(recording, em_state_track(catalog, waker), link.wait.ts, NULL, is_run_or_unknown));
  }
  mark_longest(catalog, chain);
  return chain;
}

static EmCell length_cell(const EmItem *stay) {
  return (EmCell){stay->track && stay->dur >= 0 ? (double)stay->dur : NAN};
}

static void add_links(EmTable *table, const GArray *chain) {
  for (guint i = 0; i < chain->len; i++) {
    const EmWakeup *link = &g_array_index(chain, EmWakeup, i);
    const EmStateRow *run = &link->run.state, *wait = &link->wait.state;
    const EmUtid waker = em_stay_is_from_interrupt(table->catalog, wait) ? 0 : wait->waker;
    const EmCell cells[] = {{.text = em_thread_name(table->catalog, link->utid)},
                            em_tid_cell(table, link->utid),
                            em_process_cell(table, link->utid),
                            em_id_cell(link->run.track ? run->cpu : EM_UNKNOWN),
                            em_id_cell(run->flags & EM_STAY_HAS_PRIORITY ? run->priority : EM_UNKNOWN),
                            link->run.track ? em_time_cell(table, run->ts) : (EmCell){NAN},
                            length_cell(&link->run),
                            length_cell(&link->wait),
                            waker ? em_owner_cell(table, (EmPick){EM_PICK_THREAD, waker})
                                  : (EmCell){.text = wait->waker ? N_("Interrupt") : N_("Unknown")},
                            link->wait.track ? em_time_cell(table, wait->ts) : (EmCell){NAN},
                            em_tid_cell(table, waker),
                            em_pid_cell(table, link->utid),
                            em_number_cell(i + 1),
                            {.text = link->is_longest ? N_("Longest run") : NULL}};
    em_table_add(table, em_thread_link(table, link->utid), cells);
  }
}

EmTable *em_wakeups_tabulate(EmRecording *recording, const GArray *chain) {
  EmTable *table = em_table_new(&em_table_wakeups, recording);
  add_links(table, chain);
  em_table_seal(table);
  return table;
}

static void fill(EmTable *table, const EmSelection *selection) {
  EmItem first = {0};
  if (!em_selection_has_kind(selection, EM_PICK_THREAD) && !em_selection_has_kind(selection, EM_PICK_PROCESS))
    return;
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (track->kind != EM_TRACK_STATE || !em_selection_has_track(selection, table->catalog, track))
      continue;
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan)) && (!first.track || row->ts < first.ts);)
      if (is_run(row) && em_selection_has_cpu(selection, row->cpu))
        first = em_stay_item(id, row);
  }
  g_autoptr(GArray) chain = first.track ? em_wakeups_find(table->recording, &first) : NULL;
  if (chain)
    add_links(table, chain);
}

static char *describe(EmRecording *recording) {
  return g_strdup(
      _("The list starts at the first run of the thread given by --tid, from the time given by --from."));
}

static const EmColumn columns[] = {
    EM_THREAD_COLUMN,
    EM_TID_COLUMN,
    EM_PROCESS_COLUMN,
    EM_CPU_COLUMN,
    EM_PRIORITY_COLUMN,
    EM_START_COLUMN,
    {"run_ns", EM_COLUMN_NANOSECONDS, N_("Ran"),
     N_("The length of the run in which it woke the thread above")},
    {"latency_ns", EM_COLUMN_NANOSECONDS, N_("Latency"), N_("From its wakeup until it got a CPU")},
    {"waker", EM_COLUMN_WORD, N_("Woken by"), N_("The thread or interrupt that ended the wait")},
    {"woken_s", EM_COLUMN_SECONDS, N_("Woken (s)"), N_("Seconds from the start of the recording")},
    {"waker_tid", EM_COLUMN_ID, N_("Waker TID"), N_("Thread id")},
    EM_PID_COLUMN,
    {"step", EM_COLUMN_ID, N_("Step"), N_("The place in the chain")},
    {"note", EM_COLUMN_WORD, N_("Note"),
     N_("Marks the longest run; among equals, that of the lowest priority")}};

const EmTableSpec em_table_wakeups = {
    "wakeups", N_("Wakeup List"), EM_SPEC_COLUMNS(columns), 12, 1 << EM_TRACK_STATE, NULL, fill, describe};
