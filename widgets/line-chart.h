/* A chart page's legend and line charts, for the top of the document's selection. */
#pragma once

#include "analysis/series.h"
#include "widgets/time-canvas.h"

#define EM_TYPE_LINE_CHART (em_line_chart_get_type())
G_DECLARE_FINAL_TYPE(EmLineChart, em_line_chart, EM, LINE_CHART, EmTimeCanvas)

GtkWidget *em_line_chart_new(EmDocument *document, const EmChartSpec *spec);
