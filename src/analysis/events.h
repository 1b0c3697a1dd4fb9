/* The sampled events of a recording. Different events are never added up. */
#pragma once

#include "analysis/selection.h"

typedef struct {
  EmStringId name;
  gint64 samples;
} EmEventCount;

/* EmEventCount, the main one first: the one that the file names, or else the most sampled, where waits come
 * after other events, and tracepoints last. */
GArray *em_events_list(const EmCatalog *catalog);
/* The selection's event, or else the main one; 0 without samples. */
EmStringId em_events_choose(const EmCatalog *catalog, const EmSelection *selection);

gboolean em_event_is_tracepoint(const char *name);
/* Whether its weights are nanoseconds. */
gboolean em_event_is_time(const char *name);
