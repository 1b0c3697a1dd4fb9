/* The views of a comparison: the flame graph over the functions, the processes, the charts and the slices.
 * Only those that have data are offered. */
#pragma once

#include "analysis/compare/comparison.h"
#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_COMPARE_RESULTS (em_compare_results_get_type())
G_DECLARE_FINAL_TYPE(EmCompareResults, em_compare_results, EM, COMPARE_RESULTS, AdwBin)

GtkWidget *em_compare_results_new(EmDocument *document);
GtkStack *em_compare_results_views(EmCompareResults *self);
/* `digest` is that of the earlier side. */
void em_compare_results_show(EmCompareResults *self, const EmComparison *comparison, EmDigest *digest);
/* Filters the tables, and marks the frames that match. */
void em_compare_results_search(EmCompareResults *self, const char *text);
