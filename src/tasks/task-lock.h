/* Whoever runs a task of the library holds a lock on a file of its own, from before the runs are stored as
 * running until after their outcomes are. A running run whose lock is free has therefore lost its recorder.
 */
#pragma once

#include <glib.h>

typedef struct EmTaskLock EmTaskLock;

/* The error gives the bare cause. */
EmTaskLock *em_task_lock_take(gint64 task, GError **error);
void em_task_lock_release(EmTaskLock *lock);
/* Removes the file of a lock that nobody holds. */
gboolean em_task_lock_is_held(gint64 task);
