/* Makes a sample's stack from its call chain, from its copy of the user stack, or from hiperf's table.
 * A stack that is known to be cut short gets the root EM_TRUNCATED_FRAME, and is counted by its cause. */
#pragma once

#include "import/perf-events.h"
#include "import/perf-tables.h"

#define EM_TRUNCATED_FRAME "[truncated]"

typedef struct EmPerfStacks EmPerfStacks;

/* All four outlast it. */
EmPerfStacks *em_perf_stacks_new(EmIngest *ingest, const EmPerfEvents *events, EmPerfMaps *maps,
                                 EmPerfTables *tables);
void em_perf_stacks_free(EmPerfStacks *stacks);

/* One entry of a call chain that samples name by the index of its first. `caller` is 0 for its last. */
void em_perf_stacks_add_node(EmPerfStacks *stacks, guint32 pid, guint32 index, guint64 address,
                             guint32 caller);

/* Returns 0; or, with `may_wait`, a module whose awaited file is needed, and then does nothing. */
EmModuleId em_perf_stacks_intern(EmPerfStacks *stacks, const EmPerfSample *sample, guint16 misc,
                                 gboolean may_wait, EmStackId *stack);
/* Adds the stacks that were cut short since the last call to the warnings. */
void em_perf_stacks_warn(EmPerfStacks *stacks);
