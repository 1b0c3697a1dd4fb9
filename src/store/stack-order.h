/* The stack trie laid out depth first, so that a walk from the root reads memory in order. A node's place is
 * its rank, and the stacks that pass through it have the ranks from its own up to `end`. Made at first use,
 * in linear time. */
#pragma once

#include "store/stacks.h"

typedef struct {
  guint32 end, parent; /* Ranks. */
  guint32 frame;
  EmStackId id;
} EmRankedNode;

typedef struct EmStackOrder {
  guint32 *ranks;      /* By id. */
  EmRankedNode *nodes; /* By rank. */
} EmStackOrder;

/* Lives as long as the recording. */
const EmStackOrder *em_recording_stack_order(EmRecording *recording);
