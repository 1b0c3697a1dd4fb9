/* The processes that run on this machine, for choosing a target. */
#pragma once

#include <glib.h>

typedef struct {
  gint32 pid;
  char *name;    /* Valid UTF-8, like the next. */
  char *cmdline; /* Empty for kernel threads. */
} EmRunningProcess;

/* EmRunningProcess, by pid. Blocks briefly. */
GPtrArray *em_list_running_processes(GError **error);
