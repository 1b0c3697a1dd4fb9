/* A task of the library in the window, with a source for each of its nodes. Signal: "changed". */
#pragma once

#include "app/source.h"

#include <gio/gio.h>

#define EM_TYPE_TASK_ITEM (em_task_item_get_type())
G_DECLARE_FINAL_TYPE(EmTaskItem, em_task_item, EM, TASK_ITEM, GObject)

/* Read the fields on the main thread, and change them only through the functions. */
struct _EmTaskItem {
  GObject parent_instance;
  EmTask *task;        /* As it was last listed. */
  GListStore *sources; /* EmSource, in the order of the runs. */
  EmTask *running;     /* While this window runs it. Only its runs' progress may be read. */
  gboolean is_summing;
};

/* Both take `task`. */
EmTaskItem *em_task_item_new(EmTask *task);
void em_task_item_update(EmTaskItem *self, EmTask *task);

/* Takes the task as em_library_add() gave it, and runs it. */
void em_task_item_run(EmTaskItem *self, EmTask *task);
/* Ends it early on every node, keeping what was collected. */
void em_task_item_stop(EmTaskItem *self);

/* Borrowed; NULL past the last. */
EmSource *em_task_item_source(const EmTaskItem *self, guint position);
/* A word or two on what a node is doing or how it ended. `fraction` gets how far it is, or -1. */
const char *em_task_item_describe_run(const EmTaskItem *self, const EmSource *source, double *fraction);
/* Brings the sources' totals up to date, on a thread. */
void em_task_item_sum(EmTaskItem *self);
