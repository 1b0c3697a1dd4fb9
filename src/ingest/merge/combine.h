/* Writes several recordings as one, row by row, in memory that depends on their tracks and stacks.
 *
 * Nothing counts twice: where two have the same track for the same time (a CPU's runs, a thread's states or
 * its samples of one event, a counter, a metric), the earlier in the list counts, with a warning. Calls are
 * all kept, those of a later recording on lines of their own where they would collide. */
#pragma once

#include "base/progress.h"
#include "ingest/ingest.h"
#include "store/recording.h"

typedef struct {
  EmRecording *recording;
  gint64 shift; /* Is added to its times, which it must leave valid. */
} EmCombinedPart;

/* `ingest` has been given no events, and is to be finished afterwards. The error gives the bare cause. */
gboolean em_combine(EmIngest *ingest, const EmCombinedPart *parts, guint count, EmProgress *progress,
                    GError **error);
