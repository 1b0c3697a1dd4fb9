/* Gets the symbols and unwind tables of the modules that have samples: from this machine where the build id
 * is equal, or else from the node, one file at a time. Only what was asked for is taken, and only so much of
 * it. */
#pragma once

#include "import/agent-stream.h"
#include "import/perf-tables.h"

typedef struct EmNodeFiles EmNodeFiles;

/* All of them outlast it. */
EmNodeFiles *em_node_files_new(EmIngest *ingest, const EmPerfMaps *maps, EmPerfTables *tables,
                               const EmAgentStreamSetup *setup);
void em_node_files_free(EmNodeFiles *files);

/* Says that all records up to `time` have come, and which module's file one of them waits for, if any. After
 * the last has been applied, the agent is let go when all is here. */
void em_node_files_update(EmNodeFiles *files, gint64 time, EmModuleId awaited, gboolean is_last);
/* The frames EM_PERF_FILE_DATA and EM_PERF_FILE_STATE. They return whether one was due.
 * The next file is asked for at the next update. */
gboolean em_node_files_take_data(EmNodeFiles *files, EmCursor data);
gboolean em_node_files_take_state(EmNodeFiles *files, guint64 state);
/* Makes do with what is here, since nothing more will come. */
void em_node_files_finish(EmNodeFiles *files);
