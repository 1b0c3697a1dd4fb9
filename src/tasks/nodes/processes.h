/* The processes that run on a node, for choosing a target. */
#pragma once

#include "base/progress.h"
#include "base/span.h"
#include "tasks/nodes/node.h"

typedef struct {
  gint32 pid;
  char *name;    /* Valid UTF-8, like the next. */
  char *cmdline; /* Empty for kernel threads. */
} EmRunningProcess;

GPtrArray *em_running_processes_new(void);
void em_running_processes_add(GPtrArray *processes, gint32 pid, EmSpan name, EmSpan cmdline);

/* EmRunningProcess, by pid. Blocks, until `progress` is cancelled at the most. */
GPtrArray *em_list_running_processes(const EmNode *node, EmProgress *progress, GError **error);
