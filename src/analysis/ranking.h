/* Processes and threads in the order of one column of a table of metrics.
 *
 * A column of averages is ranked by its average over the whole selection, in which the time outside a life
 * counts as zero. That is the order of the totals, so a momentary process does not outrank steady work. */
#pragma once

#include "analysis/table-order.h"

#define EM_CHART_METRICS 5

typedef struct {
  const EmTableSpec *table; /* Gives the page its name and says when it is available. */
  const char *rank;         /* The key of the table's column that ranks. */
  guint top;                /* How many lines there are unless others are chosen. */
  guint metric_count;
  EmMetric metrics[EM_CHART_METRICS];
} EmChartSpec;

/* The columns of a ranking. Its label is text, and its figure has the type of the ranking column. */
enum { EM_RANKING_LABEL, EM_RANKING_FIGURE, EM_RANKING_PLACE, EM_RANKING_TRACK, EM_N_RANKING_COLUMNS };

gboolean em_column_can_rank(const EmColumn *column);
/* Whether its figure is the average that is described above, rather than the table's own value. */
gboolean em_column_is_average(const EmColumn *column);
/* NULL unless `spec->rank` names a column that can rank. */
const EmColumn *em_ranking_column(const EmChartSpec *spec);

/* A row for each process of the selection that has one of the spec's metrics, with its threads beneath it.
 * Siblings are in order, the greatest figure first and unknown ones last. */
EmTable *em_ranking_build(const EmChartSpec *spec, EmRecording *recording, const EmSelection *selection);
EmPick em_ranking_owner(const EmTable *ranking, guint32 row);
/* EmPick: the first `count` of processes and threads together. A thread that only repeats its process's
 * figure, as its only thread or by sharing its memory, is left out unless it is picked itself. */
GArray *em_ranking_top(const EmTable *ranking, guint count);
/* EmShownRow: the processes, and the threads of those in `open` (EmPick). A search keeps the processes whose
 * name or id contains it, and the threads that do, with their processes. */
GArray *em_ranking_list(const EmTable *ranking, const GArray *open, const char *search);
