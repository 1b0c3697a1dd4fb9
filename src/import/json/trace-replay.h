/* Hands the events of a JSON trace, once they are in order, to the trackers. */
#pragma once

#include "import/json/owners.h"
#include "import/json/trace-order.h"

/* Whether events of that phase are shown. */
gboolean em_trace_replay_knows(char phase);
/* Takes all events. Returns what was added to their times. */
gint64 em_trace_replay(EmIngest *ingest, EmOwners *owners, EmTraceOrder *order);
