#include "analysis/series.h"

#include "analysis/metric-tables.h"
#include "analysis/names.h"
#include "base/error.h"
#include "store/query.h"

const EmChartSpec em_chart_specs[EM_N_CHARTS] = {
    {&em_table_cpu,
     "cpu_pct",
     EM_CHART_LINES,
     5,
     {EM_METRIC_CPU, EM_METRIC_USER, EM_METRIC_SYSTEM, EM_METRIC_WAIT, EM_METRIC_CPU_ID}},
    {&em_table_memory,
     "mem_pct",
     EM_CHART_LINES,
     5,
     {EM_METRIC_MEMORY, EM_METRIC_RSS, EM_METRIC_VSZ, EM_METRIC_MINOR_FAULTS, EM_METRIC_MAJOR_FAULTS}},
    {&em_table_io, "write_kb_s", EM_CHART_LINES, 3, {EM_METRIC_WRITE, EM_METRIC_READ, EM_METRIC_IO_DELAY}},
    {&em_table_switches, "cswch_s", EM_CHART_LINES, 2, {EM_METRIC_VOLUNTARY, EM_METRIC_INVOLUNTARY}},
};

static void load_series(EmSeries *series, const EmChart *chart, guint32 row, EmRange range) {
  EmRecording *recording = chart->ranking->recording;
  const EmTrackId track = (EmTrackId)em_table_cell(chart->ranking, row, EM_RANKING_TRACK).number;
  series->owner = em_ranking_owner(chart->ranking, row);
  series->label = em_table_cell(chart->ranking, row, EM_RANKING_LABEL).text;
  series->points = g_array_new(FALSE, FALSE, sizeof(EmPoint));
  em_query_rollup(recording, track, range, &series->rollup);
  g_auto(EmScan) scan = em_scan(recording, track, EM_ALL_TIME);
  for (const EmMetricRow *reading; (reading = em_scan_next(&scan));) {
    EmPoint point = {reading->ts, reading->ts + reading->dur, {0}};
    for (guint i = 0; i < chart->spec.metric_count; i++)
      point.values[i] = reading->values[chart->spec.metrics[i]];
    g_array_append_val(series->points, point);
  }
}

EmChart *em_chart_new_blank(const EmChartSpec *spec, EmTable *ranking, guint most) {
  EmChart *chart = g_atomic_rc_box_new(EmChart);
  *chart = (EmChart){*spec, em_table_ref(ranking), 0, g_new(EmSeries, most)};
  return chart;
}

EmChart *em_chart_new(const EmChartSpec *spec, EmTable *ranking, EmRange range, const GArray *owners) {
  g_autoptr(GArray) top = owners ? NULL : em_ranking_top(ranking, spec->top);
  const GArray *wanted = owners ? owners : top;
  EmChart *chart = em_chart_new_blank(spec, ranking, wanted->len);
  for (guint i = 0; i < wanted->len; i++) {
    guint32 row = 0;
    while (row < ranking->links->len &&
           !em_pick_equal(em_ranking_owner(ranking, row), g_array_index(wanted, EmPick, i)))
      row++;
    if (row < ranking->links->len)
      load_series(&chart->lines[chart->count++], chart, row, range);
  }
  return chart;
}

EmChart *em_chart_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection) {
  g_autoptr(EmTable) ranking = em_ranking_build(spec, recording, selection);
  return em_chart_new(spec, ranking, selection->range, NULL);
}

static void clear(gpointer data) {
  EmChart *chart = data;
  for (guint i = 0; i < chart->count; i++)
    g_array_unref(chart->lines[i].points);
  g_free(chart->lines);
  em_table_unref(chart->ranking);
}

EmChart *em_chart_ref(EmChart *chart) {
  return g_atomic_rc_box_acquire(chart);
}

void em_chart_unref(EmChart *chart) {
  g_atomic_rc_box_release_full(chart, clear);
}

int em_chart_find(const EmChart *chart, EmPick owner) {
  for (guint line = 0; line < chart->count; line++)
    if (em_pick_equal(chart->lines[line].owner, owner))
      return (int)line;
  return -1;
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

static char *describe_metric(const EmRollup *rollup, EmMetric metric) {
  const EmColumnType type = em_metric_column(metric)->type;
  if (rollup->known.values[metric] <= 0)
    return g_strdup(_("Not available"));
  if (type == EM_COLUMN_ID)
    return g_strdup(em_format_cell(type, rollup->last.values[metric]).text);
  return g_strdup_printf(_("average %s, peak %s"),
                         em_format_cell(type, rollup->sum.values[metric] / rollup->known.values[metric]).text,
                         em_format_cell(type, rollup->peak.values[metric]).text);
}

GArray *em_facts_of_line(const EmChart *chart, guint line) {
  const EmCatalog *catalog = chart->ranking->catalog;
  const EmSeries *series = &chart->lines[line];
  const EmThread *thread =
      series->owner.kind == EM_PICK_THREAD ? em_catalog_thread(catalog, series->owner.id) : NULL;
  const EmProcess *process = em_catalog_process(catalog, thread ? thread->upid : series->owner.id);
  GArray *facts = em_facts_new();
  em_facts_add(facts, thread ? _("Thread") : _("Process"), series->label);
  em_facts_add(facts, _("PID"),
               process->pid == EM_UNKNOWN ? NULL : em_label("%" G_GINT64_FORMAT, process->pid).text);
  em_facts_add(facts, _("TID"), thread ? em_label("%" G_GINT64_FORMAT, thread->tid).text : NULL);
  em_facts_add(facts, _("Command line"), em_catalog_text(catalog, process->cmdline));
  for (guint i = 0; i < chart->spec.metric_count; i++) {
    g_autofree char *text = describe_metric(&series->rollup, chart->spec.metrics[i]);
    em_facts_add(facts, _(em_metric_column(chart->spec.metrics[i])->title), text);
  }
  return facts;
}

char *em_chart_explain_gap(const EmChart *chart, EmMetric metric) {
  const EmCatalog *catalog = chart->ranking->catalog;
  g_autofree char *key = g_strconcat(EM_KEY_OBSTACLE_PREFIX, chart->spec.table->collect, NULL);
  const char *const kinds[] = {metric == EM_METRIC_IO_DELAY ? "no_iodelay" : NULL,
                               chart->spec.table == &em_table_io ? "io_denied" : NULL,
                               em_catalog_get(catalog, key)};
  for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
    for (guint32 id = 1; kinds[i] && id < em_catalog_count(catalog, EM_WARNINGS); id++)
      if (g_strcmp0(em_catalog_text(catalog, em_catalog_warning(catalog, id)->kind), kinds[i]) == 0)
        return em_catalog_describe_warning(catalog, em_catalog_warning(catalog, id), TRUE);
  return g_strdup(em_catalog_get(catalog, EM_KEY_COLLECT)
                      ? _("The kernel did not report it for these processes and threads")
                      : _("The file does not have it for these processes and threads"));
}
