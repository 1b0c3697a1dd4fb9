#include "analysis/trace-tables.h"

#include "analysis/names.h"
#include "analysis/timeline/stays.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

#define SHARE                                                                                                \
  { "cpu_pct", EM_COLUMN_PERCENT, N_("Of One CPU"), N_("The total as a share of the selected time") }

/* Keys are utids. By process, a process's key is the first of its threads; a thread without one stands alone.
 */
static void fill_runs(EmTable *table, const EmSelection *selection, gboolean by_process) {
  const EmCatalog *catalog = table->catalog;
  g_auto(EmTallies) tallies = em_tallies_new(table->recording, selection->range);
  g_autoptr(EmSelection) cpus = em_selection_for_kind(selection, EM_LANE_CPU);
  g_autofree EmUtid *keys = g_new0(EmUtid, em_catalog_count(catalog, EM_THREADS));
  g_autofree EmUtid *firsts = g_new0(EmUtid, em_catalog_count(catalog, EM_PROCESSES));
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmUpid upid = by_process ? em_catalog_thread(catalog, utid)->upid : 0;
    if (upid && !firsts[upid])
      firsts[upid] = utid;
    if (!em_catalog_is_idle(catalog, utid) && em_selection_has_thread(selection, catalog, utid))
      keys[utid] = upid ? firsts[upid] : utid;
  }
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_SCHED || !em_selection_covers_track(cpus, catalog, track))
      continue;
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmSchedRow *row; (row = em_scan_next(&scan));)
      if (keys[row->utid] && !em_run_is_lost(row))
        em_tallies_count(&tallies, keys[row->utid], row->ts, row->dur);
  }
  const EmRange span = em_selection_span(selection, table->recording);
  for (guint i = 0; i < tallies.list->len; i++) {
    const EmTally *tally = em_tallies_at(&tallies, i);
    const EmThread *thread = em_catalog_thread(catalog, tally->key);
    const gboolean is_process = by_process && thread->upid;
    const char *process = is_process ? em_process_name(catalog, thread->upid) : NULL;
    const EmCell cells[] = {{.text = process ? process : em_thread_name(catalog, tally->key)},
                            em_id_cell(is_process ? EM_UNKNOWN : thread->tid),
                            em_id_cell(em_catalog_process(catalog, thread->upid)->pid),
                            em_number_cell(tally->total),
                            em_share_cell(tally->total, span),
                            em_tally_mean(tally),
                            em_number_cell(tally->count),
                            em_number_cell(tally->unfinished),
                            em_process_cell(table, tally->key)};
    em_table_add(table, (EmRowLink){EM_NO_ROW, thread->upid, is_process ? 0 : tally->key, NULL}, cells);
  }
}

static void fill_by_process(EmTable *table, const EmSelection *selection) {
  fill_runs(table, selection, TRUE);
}

static void fill_by_thread(EmTable *table, const EmSelection *selection) {
  fill_runs(table, selection, FALSE);
}

/* A nest's tracks were made in order of depth, so when one is read, `open_since` already says from when on
 * the depth above it is unfinished, and has no total from which to take a call's time. */
static void count_slices(EmTallies *tallies, EmIdMap *nests, GArray *open_since, EmTable *table, EmTrackId id,
                         EmRange range) {
  const EmTrack *track = em_catalog_track(table->catalog, id);
  const guint64 nest = em_pair(track->utid, track->name) ^ (guint64)(track->cpu + 1) << 48;
  const gint64 caller_open = track->kind == EM_TRACK_SPAN && track->depth
                                 ? g_array_index(open_since, gint64, em_id_map_get(nests, nest))
                                 : G_MININT64;
  gint64 own_open = G_MAXINT64;
  g_auto(EmScan) scan = em_scan(table->recording, id, range);
  for (const EmSliceRow *row; (row = em_scan_next(&scan));) {
    em_tallies_count(tallies, row->name, row->ts, row->dur);
    if (row->dur < 0)
      own_open = row->ts;
    else if (row->ts < caller_open)
      em_add_up(&em_tally_of(tallies, row->caller)->nested, em_tallies_clip(tallies, row->ts, row->dur));
  }
  if (track->kind == EM_TRACK_SPAN)
    em_id_map_set(nests, nest, g_array_append_val(open_since, own_open)->len - 1);
}

static void fill_slices(EmTable *table, const EmSelection *selection) {
  g_auto(EmTallies) tallies = em_tallies_new(table->recording, selection->range);
  g_autoptr(EmSelection) calls = em_selection_for_kind(selection, EM_LANE_CALL);
  g_auto(EmIdMap) nests = {0};
  g_autoptr(GArray) open_since = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(gint64)), 1);
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (table->spec->kinds & 1U << track->kind && em_selection_covers_track(calls, table->catalog, track))
      count_slices(&tallies, &nests, open_since, table, id, selection->range);
  }
  for (guint i = 0; i < tallies.list->len; i++) {
    const EmTally *tally = em_tallies_at(&tallies, i);
    const EmCell cells[] = {{.text = em_catalog_text(table->catalog, tally->key)},
                            em_number_cell(tally->total),
                            em_number_cell(MAX(tally->total - tally->nested, 0)),
                            em_tally_mean(tally),
                            em_tally_cell(tally, tally->max),
                            em_number_cell(tally->count),
                            em_number_cell(tally->unfinished)};
    if (tally->count || tally->unfinished)
      em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
}

static const EmColumn process_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Process"), N_("The name of the process")},
    {"tid", EM_COLUMN_ID, N_("TID"), N_("Set for a thread whose process the trace does not name")},
    EM_PID_COLUMN,
    EM_TOTAL_COLUMN,
    SHARE,
    EM_AVERAGE_COLUMN,
    EM_COUNT_COLUMN,
    EM_UNFINISHED_COLUMN};
static const EmColumn thread_columns[] = {
    EM_THREAD_COLUMN,  EM_TID_COLUMN,   EM_PID_COLUMN,        EM_TOTAL_COLUMN,  SHARE,
    EM_AVERAGE_COLUMN, EM_COUNT_COLUMN, EM_UNFINISHED_COLUMN, EM_PROCESS_COLUMN};
static const EmColumn slice_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Name"), N_("The name of the call or marker")},
    EM_TOTAL_COLUMN,
    {"self_ns", EM_COLUMN_NANOSECONDS, N_("Own"), N_("The total, less the calls nested in it")},
    EM_AVERAGE_COLUMN,
    EM_LONGEST_COLUMN,
    EM_COUNT_COLUMN,
    EM_UNFINISHED_COLUMN};

const EmTableSpec em_table_cpu_by_process = {
    "cpu-by-process", N_("CPU by Process"), EM_SPEC_COLUMNS(process_columns), 3, 1 << EM_TRACK_SCHED, NULL,
    fill_by_process};
const EmTableSpec em_table_cpu_by_thread = {
    "cpu-by-thread", N_("CPU by Thread"), EM_SPEC_COLUMNS(thread_columns), 3, 1 << EM_TRACK_SCHED, NULL,
    fill_by_thread};
const EmTableSpec em_table_slices = {"slices",
                                     N_("Slices"),
                                     EM_SPEC_COLUMNS(slice_columns),
                                     1,
                                     1 << EM_TRACK_SPAN | 1 << EM_TRACK_ASYNC | 1 << EM_TRACK_INSTANT,
                                     NULL,
                                     fill_slices};
