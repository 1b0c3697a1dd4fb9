/* Two series of readings of one process or thread, as one. */
#pragma once

#include "store/rows.h"

/* Both hold EmMetricRow, in time order and without overlaps, and so does the new array. A reading is cut
 * where one of the other series starts or ends. Where both have a metric, `upper` counts, and `hidden` grows.
 */
GArray *em_metrics_overlay(const GArray *upper, const GArray *lower, gint64 *hidden);
