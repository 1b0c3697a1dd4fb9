/* The features that OpenHarmony's hiperf adds to perf.data. */
#pragma once

#include "import/perf-records.h"

/* Other features are ignored. FALSE if it is damaged; what came before the damage is kept. */
gboolean em_hiperf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data);
