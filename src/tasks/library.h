/* The user's tasks, in $XDG_DATA_HOME/emberline. Any thread or process may call these at any time. */
#pragma once

#include "tasks/recorder.h"

typedef enum { EM_TASK_RUNNING, EM_TASK_FINISHED, EM_TASK_FAILED, EM_TASK_INTERRUPTED } EmTaskState;

typedef struct {
  gint64 id;
  char *name;
  gint64 created; /* Seconds of the real-time clock. */
  EmTaskState state;
  char *failure; /* Why it failed, or NULL. */
  char *path;    /* Its recording, which a failed task may lack. */
  EmTaskSettings *settings;
  struct EmTaskLock *lock; /* Private. Held from em_library_add() until the task has run. */
} EmTask;

void em_task_free(EmTask *task);

/* EmTask, newest first. A task whose recorder died is EM_TASK_INTERRUPTED, with what it had collected. */
GPtrArray *em_library_list(GError **error);
/* A new task in the state EM_TASK_RUNNING, which it keeps until em_library_run() returns or it is freed. */
EmTask *em_library_add(const EmTaskSettings *settings, GError **error);
/* em_record() for a task from em_library_add(); stores the outcome and updates `task`. */
gboolean em_library_run(EmTask *task, EmProgress *progress, EmCommandOutputFunc on_output, GError **error);
/* Deletes the task and its recording. A running task is refused. */
gboolean em_library_delete(gint64 id, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTask, em_task_free)
