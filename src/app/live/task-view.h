/* A live table of processes or threads. A selected row stays with its process as the rows change places. */
#pragma once

#include "live/tables.h"
#include "widgets/table-view.h"

/* An EmTableView of em_table_live. */
GtkWidget *em_task_view_new(void);
/* Sorts as the heads say, whatever `view` does. */
void em_task_view_show(EmTableView *self, EmLiveReading *reading, const EmLiveView *view);
/* It lasts until the next reading is shown. */
const EmLiveTask *em_task_view_task(EmTableView *self, guint32 row);
