/* The filter drawer: the ranked processes, which open to their threads, each with a tick for its line. Space
 * ticks the focused row, + and - open and close it, and activating it picks it. While the pointer is over the
 * list, a growing recording changes the figures but not the order. */
#pragma once

#include "widgets/chart-state.h"

#include <adwaita.h>

#define EM_TYPE_CHART_DRAWER (em_chart_drawer_get_type())
G_DECLARE_FINAL_TYPE(EmChartDrawer, em_chart_drawer, EM, CHART_DRAWER, AdwBin)

GtkWidget *em_chart_drawer_new(EmChartState *state);
