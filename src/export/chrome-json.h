/* A recording in Chrome's trace event format, which Perfetto, chrome://tracing and DevTools open. */
#pragma once

#include "analysis/selection.h"

#include <stdio.h>

/* Writes the slices that overlap the selection, whole, with its flows, counters, processes' metrics and
 * names, and the scheduling of its CPUs. Fails for a recording that has no time, or that turns out to be
 * damaged. A failed write shows in ferror(). */
gboolean em_write_chrome_json(FILE *stream, EmRecording *recording, const EmSelection *selection,
                              GError **error);
/* A translated sentence on what of this recording the format cannot hold; NULL if there is nothing to say. */
const char *em_chrome_json_caveat(const EmCatalog *catalog);
