#include "analysis/series.h"

#include "analysis/metric-tables.h"
#include "analysis/names.h"
#include "store/query.h"

const EmChartSpec em_chart_specs[EM_N_CHARTS] = {
    {&em_table_cpu,
     EM_METRIC_CPU,
     5,
     {EM_METRIC_CPU, EM_METRIC_USER, EM_METRIC_SYSTEM, EM_METRIC_WAIT, EM_METRIC_CPU_ID}},
    {&em_table_memory,
     EM_METRIC_RSS,
     5,
     {EM_METRIC_RSS, EM_METRIC_MEMORY, EM_METRIC_VSZ, EM_METRIC_MINOR_FAULTS, EM_METRIC_MAJOR_FAULTS}},
    {&em_table_io, EM_METRIC_WRITE, 3, {EM_METRIC_WRITE, EM_METRIC_READ, EM_METRIC_IO_DELAY}},
    {&em_table_switches, EM_METRIC_VOLUNTARY, 2, {EM_METRIC_VOLUNTARY, EM_METRIC_INVOLUNTARY}},
};

typedef struct {
  EmTrackId track;
  double score; /* Value × time, so that a short life does not outrank steady work. */
  double rest;  /* Breaks ties, so that a process that only reads is on the storage page. */
} Rank;

static gint compare_ranks(gconstpointer a, gconstpointer b) {
  const Rank *first = a, *second = b;
  const double difference =
      first->score != second->score ? second->score - first->score : second->rest - first->rest;
  return (difference > 0) - (difference < 0);
}

static void load_series(EmSeries *series, const EmChartSpec *spec, EmRecording *recording, EmTrackId track) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  series->owner = em_track_owner(em_catalog_track(catalog, track));
  series->label = em_pick_label(catalog, series->owner);
  series->points = g_array_new(FALSE, FALSE, sizeof(EmPoint));
  g_auto(EmScan) scan = em_scan(recording, track, EM_ALL_TIME);
  for (const EmMetricRow *row; (row = em_scan_next(&scan));) {
    EmPoint point = {row->ts, row->ts + row->dur, {0}};
    for (guint i = 0; i < spec->metric_count; i++)
      point.values[i] = row->values[spec->metrics[i]];
    g_array_append_val(series->points, point);
  }
}

EmChart *em_chart_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const gboolean has_picks = !em_selection_has_process(selection, 0);
  g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(Rank));
  g_autofree guint *thread_counts = g_new0(guint, em_catalog_count(catalog, EM_PROCESSES));
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++)
    thread_counts[em_catalog_thread(catalog, utid)->upid]++;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_METRIC || !em_selection_has_track(selection, catalog, track))
      continue;
    /* A thread gets a line only where it can differ from its process's. */
    if (track->utid && !em_selection_has_pick(selection, em_track_owner(track)) &&
        (!has_picks || spec->rank == EM_METRIC_RSS ||
         thread_counts[em_catalog_track_process(catalog, track)] < 2))
      continue;
    EmRollup rollup;
    em_query_rollup(recording, id, selection->range, &rollup);
    const double known = rollup.known.values[spec->rank];
    const Rank rank = {id, rollup.sum.values[spec->rank], rollup.sum.values[spec->metrics[1]]};
    if (known > 0)
      g_array_append_val(ranks, rank);
  }
  g_array_sort(ranks, compare_ranks);
  EmChart *chart = g_new0(EmChart, 1);
  chart->spec = spec;
  chart->count = MIN(ranks->len, EM_CHART_LINES);
  for (guint i = 0; i < chart->count; i++)
    load_series(&chart->lines[i], spec, recording, g_array_index(ranks, Rank, i).track);
  return chart;
}

void em_chart_free(EmChart *chart) {
  for (guint i = 0; i < chart->count; i++) {
    g_free(chart->lines[i].label);
    g_array_unref(chart->lines[i].points);
  }
  g_free(chart);
}

guint em_series_find(const EmSeries *series, gint64 ts) {
  guint low = 0, high = series->points->len;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (g_array_index(series->points, EmPoint, middle).to <= ts)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
