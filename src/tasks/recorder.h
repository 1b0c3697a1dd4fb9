/* Runs the agent on a node, or a device's own tools, and makes a recording of what they give. */
#pragma once

#include "base/progress.h"
#include "tasks/nodes/node.h"
#include "tasks/settings.h"

/* The `stage` of a recording's progress. Only a task's runs get to the last, once their outcome is stored. */
typedef enum { EM_STAGE_CONNECTING, EM_STAGE_RECORDING, EM_STAGE_FINISHING, EM_STAGE_ENDED } EmRecordStage;

/* Gets what a launched command wrote to descriptor 1 or 2, on the recorder's thread. */
typedef void (*EmCommandOutputFunc)(int fd, const guint8 *data, gsize size);

/* Blocks until the task ends. `progress` gets the share of the duration that has passed, or -1 without one;
 * cancelling it stops the task, which keeps what was collected and is a success. Before the node is reached
 * that fails with EM_ERROR_CANCELLED. `progress` and `on_output` may be NULL. */
gboolean em_record(const EmTaskSettings *settings, const EmNode *node, const char *path, EmProgress *progress,
                   EmCommandOutputFunc on_output, GError **error);

gboolean em_record_has_rows(const char *path);
/* Deletes a recording, with any journal that it has. */
void em_record_remove(const char *path);
