/* One item of a timeline: finding it, and the facts about it. */
#pragma once

#include "analysis/facts.h"

/* One row of a track. */
typedef struct {
  EmTrackId track; /* 0 for none. */
  gint64 ts, dur;
  union {
    EmSchedRow sched;
    EmStateRow state;
    EmSliceRow slice;
    EmCounterRow counter;
    EmSampleRow sample;
  };
} EmItem;

/* What a lane shows between the two times, which are about a pixel apart: the longest interval, a counter's
 * present reading, or a sample. */
EmItem em_item_find(EmRecording *recording, EmTrackId track, EmRange range);
/* The first fact is its title. */
GArray *em_facts_of_item(EmRecording *recording, const EmItem *item);
