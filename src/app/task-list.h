/* The library's tasks, kept up to date whoever changes them.
 * Signals: "failed" (message), and "task-changed" (EmTaskItem) for any item's "changed". */
#pragma once

#include "app/task-item.h"

#define EM_TYPE_TASK_LIST (em_task_list_get_type())
G_DECLARE_FINAL_TYPE(EmTaskList, em_task_list, EM, TASK_LIST, GObject)

/* Empty until it is loaded. */
EmTaskList *em_task_list_new(void);
/* Reads the library at once; for the start, and after a change of the caller's own. */
void em_task_list_load(EmTaskList *self);

/* EmTaskItem, newest first. Borrowed, like the items that the other functions return. */
GListModel *em_task_list_model(EmTaskList *self);
/* NULL past the last. */
EmTaskItem *em_task_list_at(EmTaskList *self, guint position);
/* NULL if there is none. */
EmTaskItem *em_task_list_find(EmTaskList *self, gint64 id);
/* Adds a task and runs it. NULL, after "failed", if it cannot be added. */
EmTaskItem *em_task_list_start(EmTaskList *self, const EmTaskSettings *settings);
