/* A breakdown's pie. The arrow keys step through its parts.
 * Signals, each with a part's index (guint): "part-chosen" by those keys or a click on the grey slice,
 * "part-activated" by a click or Enter, and "part-menu" by a right click or the Menu key. */
#pragma once

#include "analysis/views/breakdown.h"
#include "widgets/canvas.h"

#define EM_TYPE_PIE_CHART (em_pie_chart_get_type())
G_DECLARE_FINAL_TYPE(EmPieChart, em_pie_chart, EM, PIE_CHART, EmCanvas)

GtkWidget *em_pie_chart_new(void);
/* `title` heads an exported picture. */
void em_pie_chart_set(EmPieChart *self, EmBreakdown *breakdown, const char *title);
/* EM_NO_ROW marks none. */
void em_pie_chart_mark(EmPieChart *self, guint part);
