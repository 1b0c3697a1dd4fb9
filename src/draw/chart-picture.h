/* A chart page: a legend, and a line chart for each metric on one time axis. */
#pragma once

#include "analysis/series.h"
#include "draw/painter.h"

#define EM_CHART_PANEL_HEIGHT 104

typedef struct {
  const EmDigest *digest;
  const EmChart *chart;
  EmRange view;
  guint hidden; /* A bit for each line. */
  double width, height;
} EmChartPicture;

EmAxis em_chart_axis(const EmChartPicture *picture);
/* The least height at which it is readable. */
double em_chart_least_height(const EmChartSpec *spec);
void em_chart_paint(EmPainter *painter, const EmChartPicture *picture);
/* The values under the pointer. */
void em_chart_paint_hover(EmPainter *painter, const EmChartPicture *picture, double x, double y);
/* The line whose legend entry is there, or -1. */
int em_chart_legend_at(const EmChartPicture *picture, double x, double y);
/* The area of all panels. */
EmBox em_chart_plot(const EmChartPicture *picture);
