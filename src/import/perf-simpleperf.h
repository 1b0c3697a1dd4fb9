/* The features and records that Android's simpleperf adds to perf.data. */
#pragma once

#include "import/perf-records.h"

/* Such a record has the high half of its size in `misc`. */
static inline gboolean em_simpleperf_owns_record(guint32 type) {
  return type > 0x8000 && type <= 0xffff;
}

/* Others are ignored. Both return FALSE for damage; what came before it is kept. */
gboolean em_simpleperf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data);
/* `pieces` gathers a record that comes in several; it starts empty. */
gboolean em_simpleperf_read_record(EmPerfRecords *records, GByteArray *pieces, EmCursor record);
