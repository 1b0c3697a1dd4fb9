/* The user's tasks, in $XDG_DATA_HOME/emberline. Any thread or process may call these at any time. */
#pragma once

#include "tasks/task.h"

/* How long a deleted task can be restored. */
#define EM_LIBRARY_KEEP_DAYS 7

/* The file that changes when the library does, and only then; to be freed. */
char *em_library_path(void);

/* If this process has found the library damaged and rebuilt it: a sentence that says so, once; to be freed.
 */
char *em_library_take_notice(void);

/* EmTask, newest first. A run whose recorder died is EM_TASK_INTERRUPTED, with what it had collected. */
GPtrArray *em_library_list(GError **error);
/* Those that em_library_restore() can bring back. */
GPtrArray *em_library_list_deleted(GError **error);
EmTask *em_library_find(gint64 id, GError **error);

/* A new task in the state EM_TASK_RUNNING, which it keeps until em_library_run() returns or it is freed. */
EmTask *em_library_add(const EmTaskSettings *settings, GError **error);
/* em_task_record() for a task from em_library_add(). Each run's outcome is stored as soon as it ends. */
gboolean em_library_run(EmTask *task, EmCommandOutputFunc on_output, GError **error);

gboolean em_library_rename(gint64 id, const char *name, GError **error);
/* Hides the task until it is restored, or purged after EM_LIBRARY_KEEP_DAYS. A running task is refused. */
gboolean em_library_delete(gint64 id, GError **error);
gboolean em_library_restore(gint64 id, GError **error);
/* Removes a deleted task and its recordings for good. */
gboolean em_library_purge(gint64 id, GError **error);

/* Writes one file with the settings, the states and every node's recording. A running task is refused. */
gboolean em_library_export(gint64 id, const char *path, GError **error);
/* Adds such a file as a new task, whole or not at all. */
EmTask *em_library_import(const char *path, GError **error);
/* Reads only the first bytes, and only of a regular file. */
gboolean em_is_task_archive(const char *path);
