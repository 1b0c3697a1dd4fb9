/* The metrics of the selected processes added up, as one line for each side, both from the same start. */
#include "analysis/compare/parts.h"
#include "analysis/metric-tables.h"
#include "base/error.h"
#include "store/query.h"

#define MOST_POINTS 4000

static const EmChartSpec spec = {
    &em_table_cpu,
    "cpu_pct",
    EM_N_SIDES,
    5,
    {EM_METRIC_CPU, EM_METRIC_RSS, EM_METRIC_READ, EM_METRIC_WRITE, EM_METRIC_VOLUNTARY}};

/* A thread counts only where its process does not. */
static gboolean is_counted(const EmSide *side, const EmTrack *track) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  const gboolean has_process =
      em_selection_has_process(side->selection, em_catalog_track_process(catalog, track));
  return track->kind == EM_TRACK_METRIC &&
         (track->utid ? !has_process && em_selection_has_thread(side->selection, catalog, track->utid)
                      : has_process);
}

/* The time that the readings cover, and the longest of them. */
static EmRange survey(const EmSide *side, EmRange span, gint64 *interval) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  EmRange covered = {span.to, span.from};
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    if (!is_counted(side, em_catalog_track(catalog, id)))
      continue;
    g_auto(EmScan) scan = em_scan(side->recording, id, span);
    for (const EmMetricRow *row; (row = em_scan_next(&scan));) {
      covered = (EmRange){MIN(covered.from, row->ts), MAX(covered.to, row->ts + row->dur)};
      *interval = MAX(*interval, row->dur);
    }
  }
  return (EmRange){MAX(covered.from, span.from), MIN(covered.to, span.to)};
}

static void add_reading(GArray *points, const EmMetricRow *row, gint64 step) {
  const gint64 start = g_array_index(points, EmPoint, 0).from;
  for (gint64 i = MAX(row->ts - start, 0) / step; i < points->len && start + i * step < row->ts + row->dur;
       i++) {
    EmPoint *point = &g_array_index(points, EmPoint, i);
    const double share =
        (double)em_range_overlap((EmRange){point->from, point->to}, row->ts, row->ts + row->dur) /
        (double)(point->to - point->from);
    for (guint m = 0; m < spec.metric_count; m++)
      if (!isnan(row->values[spec.metrics[m]]))
        point->values[m] =
            (isnan(point->values[m]) ? 0 : point->values[m]) + share * row->values[spec.metrics[m]];
  }
}

static GArray *trace_side(const EmSide *side, gint64 origin) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  const EmRange span = em_selection_span(side->selection, side->recording);
  gint64 step = 1;
  const EmRange covered = survey(side, span, &step);
  GArray *points = g_array_new(FALSE, FALSE, sizeof(EmPoint));
  step = MAX(step, (span.to - span.from) / MOST_POINTS);
  for (gint64 from = covered.from; from < covered.to; from += step)
    g_array_append_vals(points, &(EmPoint){from, MIN(from + step, covered.to), {NAN, NAN, NAN, NAN, NAN}}, 1);
  for (EmTrackId id = 1; points->len && id < em_catalog_count(catalog, EM_TRACKS); id++) {
    if (!is_counted(side, em_catalog_track(catalog, id)))
      continue;
    g_auto(EmScan) scan = em_scan(side->recording, id, covered);
    for (const EmMetricRow *row; (row = em_scan_next(&scan));)
      add_reading(points, row, step);
  }
  for (guint i = 0; i < points->len; i++) {
    g_array_index(points, EmPoint, i).from += origin - span.from;
    g_array_index(points, EmPoint, i).to += origin - span.from;
  }
  return points;
}

static gboolean has_values(const EmChart *chart, guint metric) {
  for (guint line = 0; line < chart->count; line++)
    for (guint i = 0; i < chart->lines[line].points->len; i++)
      if (!isnan(g_array_index(chart->lines[line].points, EmPoint, i).values[metric]))
        return TRUE;
  return FALSE;
}

static void drop_empty_metrics(EmChart *chart) {
  chart->spec.metric_count = 0;
  for (guint metric = 0; metric < spec.metric_count; metric++) {
    if (!has_values(chart, metric))
      continue;
    for (guint line = 0; line < chart->count; line++) {
      for (guint i = 0; i < chart->lines[line].points->len; i++) {
        double *values = g_array_index(chart->lines[line].points, EmPoint, i).values;
        values[chart->spec.metric_count] = values[metric];
      }
    }
    chart->spec.metrics[chart->spec.metric_count++] = spec.metrics[metric];
  }
}

EmChart *em_overlay_new(const EmSide *sides) {
  g_autoptr(EmTable) ranking = em_table_new(&em_table_cpu, sides[EM_BEFORE].recording);
  em_table_seal(ranking);
  g_autoptr(EmChart) chart = em_chart_new_blank(&spec, ranking, EM_N_SIDES);
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    /* No process owns a sum. */
    chart->lines[chart->count++] =
        (EmSeries){{EM_PICK_CPU, id},
                   id == EM_BEFORE ? _("Before") : _("After"),
                   trace_side(&sides[id], em_recording_span(ranking->recording).from)};
    if (chart->lines[id].points->len == 0)
      return NULL;
  }
  drop_empty_metrics(chart);
  return chart->spec.metric_count ? g_steal_pointer(&chart) : NULL;
}
