/* A row for each node of a task: its state or progress, and what it comes to. A click opens that node. */
#pragma once

#include "app/task-item.h"

#include <gtk/gtk.h>

/* `current`, which may be NULL, is the run that is being shown. */
GtkWidget *em_node_summary_new(EmTaskItem *item, const EmSource *current);
