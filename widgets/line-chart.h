/* The line charts of a chart page. A click on a line picks its process or thread. */
#pragma once

#include "widgets/chart-state.h"
#include "widgets/time-canvas.h"

#define EM_TYPE_LINE_CHART (em_line_chart_get_type())
G_DECLARE_FINAL_TYPE(EmLineChart, em_line_chart, EM, LINE_CHART, EmTimeCanvas)

GtkWidget *em_line_chart_new(EmChartState *state);
/* What it shows now. Its chart is NULL until there is one. */
EmChartPicture em_line_chart_picture(EmLineChart *self);
