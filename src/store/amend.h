/* Gives a finished recording new symbols.
 *
 * The new frames are one more track, and the catalog keeps all its ids. An interruption leaves the old
 * recording or the new one, and whoever has it open goes on seeing the old. */
#pragma once

#include "store/recording.h"

/* A copy with the same ids, to be changed. */
EmCatalog *em_catalog_copy(const EmCatalog *catalog);

/* `recording` is the present state of `path`, and `catalog` grew from a copy of its own. `frames` are the
 * EmFrameRow of all locations, or NULL to change only the catalog. The caller sees to it that nobody else
 * amends the file meanwhile. Errors give the bare cause. */
gboolean em_recording_amend(EmRecording *recording, const char *path, EmCatalog *catalog,
                            const GArray *frames, GError **error);
