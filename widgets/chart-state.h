/* What the chart, legend and drawer of one page share: the ranking, the ticks, and how each line looks.
 *
 * Ticks follow the top of the ranking until the user changes one, and again once other processes are picked.
 * While a recording grows, lines keep their looks and their places in the legend.
 * Signals: "changed", and "highlight-changed". */
#pragma once

#include "draw/chart-looks.h"
#include "widgets/updater.h"

#define EM_TYPE_CHART_STATE (em_chart_state_get_type())
G_DECLARE_FINAL_TYPE(EmChartState, em_chart_state, EM, CHART_STATE, GObject)

/* The fields may be read. */
struct _EmChartState {
  GObject parent_instance;
  EmDocument *document;
  EmChartSpec spec;
  EmChart *chart;               /* NULL until there is one. It may lag behind `spec` and `ticks`. */
  GArray *looks;                /* EmLineLook by line. */
  GArray *ticks;                /* EmPick; NULL while they follow the top. */
  GArray *hidden;               /* EmPick */
  EmPick isolated, highlighted; /* With the id 0 for none. */

  EmUpdater *updater;
  const EmChartSpec *defaults;
  EmSelection *selection; /* The one that the ticks were made in. */
  gboolean is_ranked;     /* The chart's ranking is for that selection and for `spec`. */
  gboolean was_growing;
};

/* It belongs to `page`, and is up to date while that is on the screen. */
EmChartState *em_chart_state_attach(GtkWidget *page, EmDocument *document, const EmChartSpec *spec);

/* `key` is that of a column that can rank. The ticks go back to the top. */
void em_chart_state_rank_by(EmChartState *self, const char *key);
gboolean em_chart_state_is_ticked(EmChartState *self, EmPick owner);
void em_chart_state_tick(EmChartState *self, EmPick owner, gboolean is_ticked);
void em_chart_state_untick_all(EmChartState *self);
gboolean em_chart_state_is_default(EmChartState *self);
/* Back to the page's own column and its top, with no line hidden. */
void em_chart_state_reset(EmChartState *self);

void em_chart_state_toggle_hidden(EmChartState *self, EmPick owner);
/* Shows this line alone or, if it is alone, those that were shown before. */
void em_chart_state_toggle_isolated(EmChartState *self, EmPick owner);
void em_chart_state_highlight(EmChartState *self, EmPick owner);
