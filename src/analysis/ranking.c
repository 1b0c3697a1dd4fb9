#include "analysis/ranking.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"
#include "store/query.h"

static const EmColumn columns[EM_N_RANKING_COLUMNS] = {{"label", EM_COLUMN_TEXT},
                                                       {"figure", EM_COLUMN_DECIMAL},
                                                       {"place", EM_COLUMN_COUNT},
                                                       {"track", EM_COLUMN_COUNT}};
static const EmTableSpec ranking_spec = {
    .name = "ranking", .columns = columns, .column_count = EM_N_RANKING_COLUMNS};

/* EM_N_METRICS for a column that is worked out from a metric, or is none. */
static EmMetric metric_of(const EmColumn *column) {
  EmMetric metric = 0;
  while (metric < EM_N_METRICS && !g_str_equal(column->key, em_metric_name(metric)))
    metric++;
  return metric;
}

gboolean em_column_can_rank(const EmColumn *column) {
  return column->type > EM_COLUMN_ID || metric_of(column) < EM_N_METRICS;
}

gboolean em_column_is_average(const EmColumn *column) {
  return column->type > EM_COLUMN_ID && metric_of(column) < EM_N_METRICS;
}

const EmColumn *em_ranking_column(const EmChartSpec *spec) {
  for (guint i = 0; i < spec->table->column_count; i++)
    if (g_str_equal(spec->table->columns[i].key, spec->rank) && em_column_can_rank(&spec->table->columns[i]))
      return &spec->table->columns[i];
  return NULL;
}

static gboolean is_shared_by_threads(const EmColumn *column) {
  const EmMetric metric = metric_of(column);
  return metric == EM_METRIC_VSZ || metric == EM_METRIC_RSS || metric == EM_METRIC_MEMORY ||
         g_str_equal(column->key, "peak_rss_kb");
}

typedef struct {
  EmTrackId track;
  EmUpid upid;
  EmUtid utid;
  double figure;
  double rest; /* Breaks ties, so that a process that only reads is on the storage page. */
} Entry;

static gint compare_entries(gconstpointer a, gconstpointer b) {
  const Entry *first = a, *second = b;
  const double keys[][2] = {{!isnan(first->figure), !isnan(second->figure)},
                            {first->figure, second->figure},
                            {first->rest, second->rest},
                            {!first->utid, !second->utid}};
  for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
    if (islessgreater(keys[i][0], keys[i][1]))
      return keys[i][0] > keys[i][1] ? -1 : 1;
  return 0;
}

/* Processes come first, and then threads. */
static guint32 slot_of(const EmCatalog *catalog, EmUpid upid, EmUtid utid) {
  return utid ? em_catalog_count(catalog, EM_PROCESSES) + utid : upid;
}

/* The table's own values, by slot. */
static double *read_column(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection) {
  g_autoptr(EmTable) table = em_table_build(spec->table, recording, selection);
  const guint column = (guint)(em_ranking_column(spec) - spec->table->columns);
  double *values = g_new0(double, em_catalog_count(table->catalog, EM_PROCESSES) +
                                      em_catalog_count(table->catalog, EM_THREADS));
  for (guint32 row = 0; row < table->links->len; row++) {
    const EmRowLink *link = em_table_link(table, row);
    values[slot_of(table->catalog, link->upid, link->utid)] = em_table_cell(table, row, column).number;
  }
  return values;
}

static GArray *rank_tracks(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmColumn *column = em_ranking_column(spec);
  const EmMetric metric = metric_of(column);
  const EmRange span = em_selection_span(selection, recording);
  g_autofree double *values = em_column_is_average(column) ? NULL : read_column(spec, recording, selection);
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_METRIC || !em_selection_has_track(selection, catalog, track))
      continue;
    EmRollup rollup;
    em_query_rollup(recording, id, selection->range, &rollup);
    Entry entry = {id, em_catalog_track_process(catalog, track), track->utid, NAN, 0};
    gboolean is_known = FALSE;
    for (guint i = 0; i < spec->metric_count; i++) {
      is_known |= rollup.known.values[spec->metrics[i]] > 0;
      entry.rest += spec->metrics[i] == EM_METRIC_CPU_ID ? 0 : rollup.sum.values[spec->metrics[i]];
    }
    if (values)
      entry.figure = values[slot_of(catalog, entry.upid, entry.utid)];
    else if (rollup.known.values[metric] > 0)
      entry.figure = rollup.sum.values[metric] / (double)(span.to - span.from);
    if (is_known)
      g_array_append_val(entries, entry);
  }
  g_array_sort(entries, compare_entries);
  return entries;
}

/* A main thread has its process's name and id, so a thread's label says what it is. */
static char *make_label(const EmCatalog *catalog, EmPick owner) {
  if (owner.kind == EM_PICK_PROCESS)
    return em_pick_label(catalog, owner);
  const char *name = em_thread_name(catalog, owner.id);
  return g_strdup_printf(_("%s (TID %d)"), name ? name : _("Thread"),
                         (int)em_catalog_thread(catalog, owner.id)->tid);
}

EmTable *em_ranking_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection) {
  EmTable *table = em_table_new(&ranking_spec, recording);
  const gboolean is_shared = is_shared_by_threads(em_ranking_column(spec));
  g_autoptr(GArray) entries = rank_tracks(spec, recording, selection);
  g_autofree struct {
    guint32 row; /* One more than it, so that 0 leads to EM_NO_ROW. */
    guint32 threads;
  } *processes = g_malloc0_n(em_catalog_count(table->catalog, EM_PROCESSES), sizeof *processes);
  for (guint i = 0; i < entries->len; i++)
    processes[g_array_index(entries, Entry, i).upid].threads += g_array_index(entries, Entry, i).utid != 0;
  for (int threads = FALSE; threads <= TRUE; threads++) {
    for (guint place = 0; place < entries->len; place++) {
      const Entry *entry = &g_array_index(entries, Entry, place);
      if ((entry->utid != 0) != threads)
        continue;
      const EmPick owner = em_track_owner(em_catalog_track(table->catalog, entry->track));
      const guint32 parent = threads ? processes[entry->upid].row - 1 : EM_NO_ROW;
      const gboolean repeats = parent != EM_NO_ROW && (is_shared || processes[entry->upid].threads < 2) &&
                               !em_selection_has_pick(selection, owner);
      g_autofree char *label = make_label(table->catalog, owner);
      const EmCell cells[] = {{.text = em_table_keep(table, label)},
                              {entry->figure},
                              {repeats ? NAN : (double)place},
                              {entry->track}};
      const guint32 row = em_table_add(table, (EmRowLink){parent, entry->upid, entry->utid, NULL}, cells);
      if (!threads)
        processes[entry->upid].row = row + 1;
    }
  }
  em_table_seal(table);
  return table;
}

EmPick em_ranking_owner(const EmTable *ranking, guint32 row) {
  const EmRowLink *link = em_table_link(ranking, row);
  return link->utid ? (EmPick){EM_PICK_THREAD, link->utid} : (EmPick){EM_PICK_PROCESS, link->upid};
}

GArray *em_ranking_top(const EmTable *ranking, guint count) {
  const guint32 rows = ranking->links->len;
  g_autofree EmPick *by_place = g_new0(EmPick, rows);
  GArray *top = em_picks_new();
  for (guint32 row = 0; row < rows; row++)
    if (!isnan(em_table_cell(ranking, row, EM_RANKING_PLACE).number))
      by_place[(guint32)em_table_cell(ranking, row, EM_RANKING_PLACE).number] =
          em_ranking_owner(ranking, row);
  for (guint32 place = 0; place < rows && top->len < count; place++)
    if (by_place[place].id)
      g_array_append_val(top, by_place[place]);
  return top;
}

static gboolean matches(const EmTable *ranking, guint32 row, const char *search) {
  return !*search || em_text_contains(em_table_cell(ranking, row, EM_RANKING_LABEL).text, search);
}

GArray *em_ranking_list(const EmTable *ranking, const GArray *open, const char *search) {
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  guint count = 0, thread_count = 0;
  const guint32 *rows = em_table_children(ranking, EM_NO_ROW, &count);
  for (guint i = 0; i < count; i++) {
    const gboolean is_match = matches(ranking, rows[i], search),
                   is_open = em_picks_have(open, em_ranking_owner(ranking, rows[i]));
    const guint32 *threads = em_table_children(ranking, rows[i], &thread_count);
    const guint before = shown->len;
    g_array_append_vals(shown, &(EmShownRow){rows[i], 0}, 1);
    for (guint j = 0; j < thread_count; j++)
      if (is_match ? is_open : matches(ranking, threads[j], search))
        g_array_append_vals(shown, &(EmShownRow){threads[j], 1}, 1);
    if (!is_match && shown->len == before + 1)
      g_array_set_size(shown, before);
  }
  return shown;
}
