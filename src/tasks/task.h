/* A task, and its run on each node. */
#pragma once

#include "tasks/recorder.h"

/* Stored as numbers, so new ones go at the end. */
typedef enum { EM_TASK_RUNNING, EM_TASK_FINISHED, EM_TASK_FAILED, EM_TASK_INTERRUPTED } EmTaskState;

typedef struct {
  gint64 id;
  char *node;
  EmTaskState state;
  char *failure;       /* Why it did not finish, or NULL. */
  char *path;          /* Its recording, which a run that did not finish may lack. */
  EmProgress progress; /* As em_record() has it. */
} EmRun;

typedef struct {
  gint64 id;
  char *name;
  gint64 created;       /* Seconds of the real-time clock. */
  EmTaskState state;    /* The first of running, failed and interrupted that any run is; or else finished. */
  gboolean is_imported; /* Its settings are someone else's: show them before running them. */
  EmTaskSettings *settings;
  GPtrArray *runs;         /* EmRun, in the order of the nodes. Never empty. */
  struct EmTaskLock *lock; /* Private. Held from em_library_add() until the task has run. */
} EmTask;

/* A task outside the library, with a running run for each node and no paths yet. Copies `settings`. */
EmTask *em_task_new(const EmTaskSettings *settings);
/* Takes `settings`. It has no runs yet. */
EmTask *em_task_new_empty(EmTaskSettings *settings);
/* Takes `failure`. */
EmRun *em_task_add_run(EmTask *task, const char *node, EmTaskState state, char *failure);
void em_task_update_state(EmTask *task);
void em_task_free(EmTask *task);
/* For running it again: a copy of its settings, with its present name. */
EmTaskSettings *em_task_repeat_settings(const EmTask *task);

/* Gives the runs their paths: `output` itself for one node, and otherwise files in that folder, which it
 * makes. */
gboolean em_task_set_output(EmTask *task, const char *output, GError **error);
/* NULL if it has none on that node. */
const EmRun *em_task_find_run(const EmTask *task, const char *node);
gboolean em_run_has_recording(const EmRun *run);
/* The task with that id, or else the only one of that name. */
const EmTask *em_tasks_find(const GPtrArray *tasks, const char *key, GError **error);

/* Called on each run's own thread. A failure of either is the run's. */
typedef gboolean (*EmRunFunc)(const EmTask *task, EmRun *run, GError **error);

typedef struct {
  EmCommandOutputFunc on_output;
  EmRunFunc before, after; /* `after` sees the outcome. Any of the three may be NULL. */
} EmTaskHooks;

/* Records on all nodes side by side, each into its run's path, and blocks until all have ended. Fails if any
 * did. Meanwhile other threads may only read and cancel the runs' progress, and call em_task_stop();
 * the rest of a run may be read once its stage is EM_STAGE_ENDED. */
gboolean em_task_record(EmTask *task, const EmTaskHooks *hooks, GError **error);
/* Stops every run, which keeps what it collected. Safe in a signal handler. */
void em_task_stop(EmTask *task);

/* Fails, saying so, for a task that is running. */
gboolean em_task_check_ended(const EmTask *task, GError **error);
/* One English word, marked with N_(). Public, through JSON. */
const char *em_task_state_name(EmTaskState state);
/* Whether every word of `text` is in its name, target, nodes or state, whatever the case. */
gboolean em_task_matches(const EmTask *task, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTask, em_task_free)
