/* Decodes the frames of protocol-snapshot.h. Threads are kept until the files to unwind them are here. */
#pragma once

#include "import/perf-records.h"

typedef struct EmAgentSnapshot EmAgentSnapshot;

/* `records` has the mappings, and outlasts it. */
EmAgentSnapshot *em_agent_snapshot_new(EmPerfRecords *records);
void em_agent_snapshot_free(EmAgentSnapshot *snapshot);

/* Returns whether the frame made sense. */
gboolean em_agent_snapshot_read(EmAgentSnapshot *snapshot, guint32 type, EmCursor *payload);
/* After the last frame: adds threads until one needs an awaited file, and returns that file's module; or 0.
 */
EmModuleId em_agent_snapshot_apply(EmAgentSnapshot *snapshot);
