/* perf.data as a part of another file. */
#pragma once

#include "import/formats.h"
#include "import/perf-events.h"

/* As em_format_perf_data decodes it, but on the other file's clock. */
gboolean em_perf_data_decode_part(EmInput *input, EmIngest *ingest, EmPerfContainer *container,
                                  GError **error);
