/* Nodes that cannot run the agent, and are recorded with their own tools. Each function is the counterpart of
 * one for other nodes, and is called by that. */
#pragma once

#include "tasks/nodes/probe.h"
#include "tasks/recorder.h"

/* What any device of that kind can collect at best. Only `parts` is filled in. */
EmProbe *em_device_assume(const EmNode *node);

EmProbe *em_device_probe(const EmNode *node, EmProgress *progress, GError **error);
/* EmRunningProcess, in no order. */
GPtrArray *em_device_list_processes(const EmNode *node, EmProgress *progress, GError **error);

/* `file` appears when the task has ended. After a failure it holds what was collected, or is absent. */
gboolean em_device_record(const EmTaskSettings *settings, const EmNode *node, const char *file,
                          EmProgress *progress, EmCommandOutputFunc on_output, GError **error);
