/* The stack trie seen from its root. Ranks number the nodes depth first, so the stacks that pass through a
 * node have the ranks from its own up to that of its next sibling. Made at first use, in linear time. */
#pragma once

#include "store/stacks.h"

typedef struct EmStackOrder {
  guint32 *ranks;       /* By node. */
  guint32 *first_child; /* By node and one more: where its children start in `children`. */
  EmStackId *children;  /* Siblings are in the order of their ranks. */
} EmStackOrder;

/* Lives as long as the recording. */
const EmStackOrder *em_recording_stack_order(EmRecording *recording);
