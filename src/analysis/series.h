/* The lines of a chart page: some metrics of chosen processes or threads, over the whole recording.
 * A chart does not change once it is built, so any thread may read it. */
#pragma once

#include "analysis/facts.h"
#include "analysis/ranking.h"

#define EM_CHART_LINES 10

#define EM_N_CHARTS 4
extern const EmChartSpec em_chart_specs[EM_N_CHARTS];

/* A reading holds for the interval that it measured. */
typedef struct {
  gint64 from, to;
  double values[EM_CHART_METRICS];
} EmPoint;

typedef struct {
  EmPick owner;
  const char *label;
  GArray *points;  /* EmPoint, in time order. */
  EmRollup rollup; /* Of the selection. */
} EmSeries;

typedef struct {
  EmChartSpec spec;
  EmTable *ranking;
  guint count;
  EmSeries *lines;
} EmChart;

/* A line for each of `owners` (EmPick) that is in the ranking, in their order; for NULL, the spec's top.
 * `range` is the one that was ranked. */
EmChart *em_chart_new(const EmChartSpec *spec, EmTable *ranking, EmRange range, const GArray *owners);
/* Without lines, but with room for `most`, which the caller adds before anyone reads it. */
EmChart *em_chart_new_blank(const EmChartSpec *spec, EmTable *ranking, guint most);
/* Ranks the selection and takes its top. */
EmChart *em_chart_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection);
EmChart *em_chart_ref(EmChart *chart);
void em_chart_unref(EmChart *chart);

/* The line of that process or thread, or -1. */
int em_chart_find(const EmChart *chart, EmPick owner);
/* The index of the first point that ends after `ts`. */
guint em_series_find(const EmSeries *series, gint64 ts);
/* EmFact: a line's ids and command line, and the average and peak of each metric while it lived. */
GArray *em_facts_of_line(const EmChart *chart, guint line);
/* Why readings lack this metric; to be freed. */
char *em_chart_explain_gap(const EmChart *chart, EmMetric metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmChart, em_chart_unref)
