/* A task where there is no document to show: as a whole, or on a node that recorded nothing. */
#pragma once

#include "app/task-item.h"

#include <gtk/gtk.h>

/* `failed` is such a node's source, or NULL for all nodes. */
GtkWidget *em_task_page_new(EmTaskItem *item, const EmSource *failed);
