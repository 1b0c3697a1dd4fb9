/* Who woke a thread, and who woke that one. A thread that was preempted is followed back to its last wakeup.
 */
#pragma once

#include "analysis/items.h"
#include "analysis/table.h"

#define EM_LONGEST_CHAIN 20

typedef struct {
  EmUtid utid;
  EmItem run; /* The stay in Running in which it woke the link before; its track is 0 if that is not known. */
  EmItem wait;         /* The wait for a CPU that its own wakeup began; likewise. */
  gboolean is_longest; /* One run of the chain is; among equals, that of the lowest priority. */
} EmWakeup;

/* EmWakeup, from the item's thread backwards. The item is a run on a CPU or a stay; a wait leads to the run
 * that ends it. The chain ends at an interrupt, where the recording does not tell, or at its greatest length.
 */
GArray *em_wakeups_find(EmRecording *recording, const EmItem *item);
/* A row for each link. */
EmTable *em_wakeups_tabulate(EmRecording *recording, const GArray *chain);

/* The chain of the picked threads' first run in the range. */
extern const EmTableSpec em_table_wakeups;
