#include "analysis/trace-tables.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "store/query.h"

typedef struct {
  guint32 key;
  gint64 count, total, max, unfinished;
  gint64 nested; /* Of slices: the time of the calls inside them. */
} Tally;

typedef struct {
  EmIdMap index;
  GArray *list;  /* Tally */
  EmRange range; /* Within the recording. */
} Tallies;

static Tallies tallies_new(const EmTable *table, const EmSelection *selection) {
  return (Tallies){
      .list = g_array_new(FALSE, FALSE, sizeof(Tally)),
      .range = {selection->range.from, MIN(selection->range.to, em_recording_span(table->recording).to)}};
}

static void tallies_clear(Tallies *tallies) {
  em_id_map_clear(&tallies->index);
  g_array_unref(tallies->list);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tallies, tallies_clear)

static Tally *tally_of(Tallies *tallies, guint32 key) {
  guint32 number = em_id_map_get(&tallies->index, key);
  if (!number) {
    const Tally tally = {.key = key};
    em_id_map_set(&tallies->index, key, number = g_array_append_val(tallies->list, tally)->len);
  }
  return &g_array_index(tallies->list, Tally, number - 1);
}

static gint64 clip(const Tallies *tallies, gint64 ts, gint64 dur) {
  return MAX(em_range_overlap(tallies->range, ts, em_interval_end(ts, dur)), 0);
}

static void count(Tallies *tallies, guint32 key, gint64 ts, gint64 dur) {
  Tally *tally = tally_of(tallies, key);
  const gint64 time = clip(tallies, ts, dur);
  if (dur < 0) {
    tally->unfinished += time;
    return;
  }
  tally->count++;
  tally->total += time;
  tally->max = MAX(tally->max, time);
}

static EmCell number(gint64 value) {
  return (EmCell){(double)value};
}

static EmCell if_counted(const Tally *tally, gint64 value) {
  return (EmCell){tally->count ? (double)value : NAN};
}

static EmCell mean(const Tally *tally) {
  return (EmCell){tally->count ? (double)tally->total / (double)tally->count : NAN};
}

#define THREAD                                                                                               \
  {"name", EM_COLUMN_TEXT, N_("Thread"), N_("The name of the thread")}, {                                    \
    "tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")                                                          \
  }
#define PID                                                                                                  \
  { "pid", EM_COLUMN_ID, N_("PID"), N_("Process id") }
#define TOTAL                                                                                                \
  { "total_ns", EM_COLUMN_NANOSECONDS, N_("Total"), N_("All durations together, clipped to the selection") }
#define AVERAGE                                                                                              \
  { "average_ns", EM_COLUMN_NANOSECONDS, N_("Average"), N_("The total divided by the count") }
#define LONGEST                                                                                              \
  { "max_ns", EM_COLUMN_NANOSECONDS, N_("Longest"), N_("The longest single duration") }
#define COUNT                                                                                                \
  { "count", EM_COLUMN_COUNT, N_("Count"), N_("How many times it occurred") }
#define UNFINISHED                                                                                           \
  {                                                                                                          \
    "unfinished_ns", EM_COLUMN_NANOSECONDS, N_("Unfinished"),                                                \
        N_("Time with no recorded end, up to the end of the recording. It is not in the other columns.")     \
  }
#define SHARE                                                                                                \
  { "cpu_pct", EM_COLUMN_PERCENT, N_("Of One CPU"), N_("The total as a share of the selected time") }

/* Keys are utids. By process, a process's key is the first of its threads; a thread without one stands alone.
 */
static void fill_runs(EmTable *table, const EmSelection *selection, gboolean by_process) {
  const EmCatalog *catalog = table->catalog;
  g_auto(Tallies) tallies = tallies_new(table, selection);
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
    if (track->kind != EM_TRACK_SCHED || !em_selection_has_cpu(selection, track->cpu))
      continue;
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmSchedRow *row; (row = em_scan_next(&scan));)
      if (keys[row->utid])
        count(&tallies, keys[row->utid], row->ts, row->dur);
  }
  const EmRange span = em_selection_span(selection, table->recording);
  for (guint i = 0; i < tallies.list->len; i++) {
    const Tally *tally = &g_array_index(tallies.list, Tally, i);
    const EmThread *thread = em_catalog_thread(catalog, tally->key);
    const gboolean is_process = by_process && thread->upid;
    const char *process = is_process ? em_process_name(catalog, thread->upid) : NULL;
    const EmCell cells[] = {{.text = process ? process : em_thread_name(catalog, tally->key)},
                            em_id_cell(is_process ? EM_UNKNOWN : thread->tid),
                            em_id_cell(em_catalog_process(catalog, thread->upid)->pid),
                            number(tally->total),
                            {100.0 * (double)tally->total / (double)(span.to - span.from)},
                            mean(tally),
                            number(tally->count),
                            number(tally->unfinished)};
    em_table_add(table, (EmRowLink){EM_NO_ROW, thread->upid, is_process ? 0 : tally->key, NULL}, cells);
  }
}

static void fill_by_process(EmTable *table, const EmSelection *selection) {
  fill_runs(table, selection, TRUE);
}

static void fill_by_thread(EmTable *table, const EmSelection *selection) {
  fill_runs(table, selection, FALSE);
}

static void fill_states(EmTable *table, const EmSelection *selection) {
  const EmCatalog *catalog = table->catalog;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_STATE || !em_selection_has_track(selection, catalog, track))
      continue;
    g_auto(Tallies) tallies = tallies_new(table, selection);
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan));)
      if (row->cpu < 0 || em_selection_has_cpu(selection, row->cpu))
        count(&tallies, row->state, row->ts, row->dur);
    const EmThread *thread = em_catalog_thread(catalog, track->utid);
    for (guint i = 0; i < tallies.list->len; i++) {
      const Tally *tally = &g_array_index(tallies.list, Tally, i);
      const EmCell cells[] = {{.text = em_thread_name(catalog, track->utid)},
                              em_id_cell(thread->tid),
                              {.text = em_catalog_text(catalog, tally->key)},
                              number(tally->total),
                              mean(tally),
                              if_counted(tally, tally->max),
                              number(tally->count),
                              number(tally->unfinished)};
      em_table_add(table, (EmRowLink){EM_NO_ROW, thread->upid, track->utid, NULL}, cells);
    }
  }
}

/* A nest's tracks were made in order of depth, so when one is read, `open_since` already says from when on
 * the depth above it is unfinished, and has no total from which to take a call's time. */
static void count_slices(Tallies *tallies, EmIdMap *nests, GArray *open_since, EmTable *table, EmTrackId id,
                         EmRange range) {
  const EmTrack *track = em_catalog_track(table->catalog, id);
  const guint64 nest = em_pair(track->utid, track->name) ^ (guint64)(track->cpu + 1) << 48;
  const gint64 caller_open = track->kind == EM_TRACK_SPAN && track->depth
                                 ? g_array_index(open_since, gint64, em_id_map_get(nests, nest))
                                 : G_MININT64;
  gint64 own_open = G_MAXINT64;
  g_auto(EmScan) scan = em_scan(table->recording, id, range);
  for (const EmSliceRow *row; (row = em_scan_next(&scan));) {
    count(tallies, row->name, row->ts, row->dur);
    if (row->dur < 0)
      own_open = row->ts;
    else if (row->ts < caller_open)
      tally_of(tallies, row->caller)->nested += clip(tallies, row->ts, row->dur);
  }
  if (track->kind == EM_TRACK_SPAN)
    em_id_map_set(nests, nest, g_array_append_val(open_since, own_open)->len - 1);
}

static void fill_slices(EmTable *table, const EmSelection *selection) {
  g_auto(Tallies) tallies = tallies_new(table, selection);
  g_auto(EmIdMap) nests = {0};
  g_autoptr(GArray) open_since = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(gint64)), 1);
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (table->spec->kinds & 1U << track->kind && em_selection_has_track(selection, table->catalog, track))
      count_slices(&tallies, &nests, open_since, table, id, selection->range);
  }
  for (guint i = 0; i < tallies.list->len; i++) {
    const Tally *tally = &g_array_index(tallies.list, Tally, i);
    const EmCell cells[] = {{.text = em_catalog_text(table->catalog, tally->key)},
                            number(tally->total),
                            number(MAX(tally->total - tally->nested, 0)),
                            mean(tally),
                            if_counted(tally, tally->max),
                            number(tally->count),
                            number(tally->unfinished)};
    if (tally->count || tally->unfinished)
      em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
}

static const EmColumn process_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Process"), N_("The name of the process")},
    {"tid", EM_COLUMN_ID, N_("TID"), N_("Set for a thread whose process the trace does not name")},
    PID,
    TOTAL,
    SHARE,
    AVERAGE,
    COUNT,
    UNFINISHED};
static const EmColumn thread_columns[] = {THREAD, PID, TOTAL, SHARE, AVERAGE, COUNT, UNFINISHED};
static const EmColumn state_columns[] = {
    THREAD,
    {"state", EM_COLUMN_STATE, N_("State"),
     N_("Runnable is waiting for a CPU; uninterruptible sleep is mostly waiting for IO")},
    TOTAL,
    AVERAGE,
    LONGEST,
    COUNT,
    UNFINISHED};
static const EmColumn slice_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Name"), N_("The name of the call or marker")},
    TOTAL,
    {"self_ns", EM_COLUMN_NANOSECONDS, N_("Own"), N_("The total, less the calls nested in it")},
    AVERAGE,
    LONGEST,
    COUNT,
    UNFINISHED};

const EmTableSpec em_table_cpu_by_process = {"cpu-by-process",
                                             N_("CPU by Process"),
                                             process_columns,
                                             G_N_ELEMENTS(process_columns),
                                             3,
                                             1 << EM_TRACK_SCHED,
                                             NULL,
                                             fill_by_process};
const EmTableSpec em_table_cpu_by_thread = {"cpu-by-thread",
                                            N_("CPU by Thread"),
                                            thread_columns,
                                            G_N_ELEMENTS(thread_columns),
                                            3,
                                            1 << EM_TRACK_SCHED,
                                            NULL,
                                            fill_by_thread};
const EmTableSpec em_table_thread_states = {"thread-states",
                                            N_("Thread States"),
                                            state_columns,
                                            G_N_ELEMENTS(state_columns),
                                            3,
                                            1 << EM_TRACK_STATE,
                                            NULL,
                                            fill_states};
const EmTableSpec em_table_slices = {"slices",
                                     N_("Slices"),
                                     slice_columns,
                                     G_N_ELEMENTS(slice_columns),
                                     1,
                                     1 << EM_TRACK_SPAN | 1 << EM_TRACK_ASYNC | 1 << EM_TRACK_INSTANT,
                                     NULL,
                                     fill_slices};
