/* The lines of a chart page: some metrics of the top processes or threads, over the whole recording. */
#pragma once

#include "analysis/table.h"

#define EM_CHART_METRICS 5
#define EM_CHART_LINES 10

typedef struct {
  const EmTableSpec *table; /* Gives the page its name and says when it is available. */
  EmMetric rank;
  guint metric_count;
  EmMetric metrics[EM_CHART_METRICS];
} EmChartSpec;

#define EM_N_CHARTS 4
extern const EmChartSpec em_chart_specs[EM_N_CHARTS];

/* A reading holds for the interval that it measured. */
typedef struct {
  gint64 from, to;
  double values[EM_CHART_METRICS];
} EmPoint;

typedef struct {
  EmPick owner;
  char *label;
  GArray *points; /* EmPoint, in time order. */
} EmSeries;

typedef struct {
  const EmChartSpec *spec;
  guint count;
  EmSeries lines[EM_CHART_LINES];
} EmChart;

/* Ranks within the selection: processes or, once some are picked, those and their threads. */
EmChart *em_chart_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection);
void em_chart_free(EmChart *chart);
/* The index of the first point that ends after `ts`. */
guint em_series_find(const EmSeries *series, gint64 ts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmChart, em_chart_free)
