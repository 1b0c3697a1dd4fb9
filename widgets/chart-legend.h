/* A chart's legend: two rows of entries, in pages where they do not fit. An entry's name hides or shows its
 * line, and its colour isolates it. Pointing at it highlights the line and gives its details, which a
 * secondary click or the menu key opens too, with a button that picks it. */
#pragma once

#include "widgets/chart-state.h"

#define EM_TYPE_CHART_LEGEND (em_chart_legend_get_type())
G_DECLARE_FINAL_TYPE(EmChartLegend, em_chart_legend, EM, CHART_LEGEND, GtkWidget)

GtkWidget *em_chart_legend_new(EmChartState *state);
