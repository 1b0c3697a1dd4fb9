/* The chart of a comparison, with its legend. */
#pragma once

#include "analysis/compare/comparison.h"
#include "widgets/canvas.h"

#define EM_TYPE_OVERLAY_CHART (em_overlay_chart_get_type())
G_DECLARE_FINAL_TYPE(EmOverlayChart, em_overlay_chart, EM, OVERLAY_CHART, EmCanvas)

/* `digest` is that of the earlier side. Keeps references to it and to the chart, which has to be there. */
void em_overlay_chart_show(EmOverlayChart *self, const EmComparison *comparison, EmDigest *digest);
