/* What the files of a comparison share. */
#pragma once

#include "analysis/compare/comparison.h"

/* The arguments of the command that the selection holds from its start to its end, to be freed; or NULL. */
char *em_side_arguments(const EmSide *side);
/* Finds an event that both have, and that neither selection rules out. */
gboolean em_sides_match_events(const EmSide *sides, EmStringId *events, GError **error);

/* Sets the tree, the sampled tables and their figures. The basis and the scale are set already, unless the
 * basis is the total. */
gboolean em_compare_samples(EmComparison *comparison, const EmSide *sides, const EmStackOptions *options,
                            double most_drift, GError **error);
/* Sets the tables that need no samples. */
void em_compare_measured(EmComparison *comparison, const EmSide *sides, double scale);
/* NULL unless both have metrics. */
EmChart *em_overlay_new(const EmSide *sides);

#define EM_DIFF_MOST_COLUMNS 12

/* Fills the first cells of a row, up to the verdict. */
void em_diff_cells(EmTable *table, EmCell *cells, const char *name, const EmChange *change);
EmTable *em_diff_summary_new(const EmComparison *comparison, EmRecording *recording);
