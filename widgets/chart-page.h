/* A chart page: the legend above the line charts, and the filter drawer at their right. */
#pragma once

#include "analysis/ranking.h"
#include "widgets/document.h"

#include <gtk/gtk.h>

/* The drawer is open while `drawer_button` is active; the page takes that button. */
GtkWidget *em_chart_page_new(EmDocument *document, const EmChartSpec *spec, GtkToggleButton *drawer_button);
