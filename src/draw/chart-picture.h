/* A line chart for each metric, on one time axis. Panels that do not fit scroll behind the ruler. */
#pragma once

#include "draw/chart-looks.h"

typedef struct {
  const EmDigest *digest;
  const EmChart *chart;
  const GArray *looks; /* EmLineLook by line. */
  EmRange view;
  EmPick highlighted; /* Whose line stands out, if it has one. */
  double width, height, scroll;
} EmChartPicture;

EmAxis em_chart_axis(const EmChartPicture *picture);
/* The least height at which all panels fit. */
double em_chart_least_height(const EmChartSpec *spec);
/* The area of the panels. */
EmBox em_chart_plot(const EmChartPicture *picture);
void em_chart_paint(EmPainter *painter, const EmChartPicture *picture);
/* The values under the pointer. */
void em_chart_paint_hover(EmPainter *painter, const EmChartPicture *picture, double x, double y);
/* The shown line that passes there, or -1. */
int em_chart_line_at(const EmChartPicture *picture, double x, double y);
