/* Pairs the two ends of flows, which lead from one slice to another, and turns Binder's transactions into
 * slices and flows. A flow is written when it arrives; one that never does is left out. */
#pragma once

#include "ingest/slices.h"

typedef struct EmFlows EmFlows;

EmFlows *em_flows_new(EmIngest *ingest);
void em_flows_free(EmFlows *flows);

/* `track` is that of the slice which the flow leaves or reaches; see em_slices_innermost(). */
void em_flows_begin(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts, EmStringId name);
/* The name that the flow began with; 0 if its beginning was not seen. */
EmStringId em_flows_name(const EmFlows *flows, gint64 id);
/* Like em_flows_end(), but the flow may reach further slices. */
void em_flows_branch(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts);
void em_flows_end(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts);

/* From the tracepoint binder_transaction. */
typedef struct {
  gint64 id, node, process, is_reply, flags, code;
} EmTransaction;

void em_binder_send(EmIngest *ingest, EmUtid utid, gint64 ts, const EmTransaction *transaction);
void em_binder_receive(EmIngest *ingest, EmUtid utid, gint64 ts, gint64 id);
