/* The bar above a task's pages: how far it is, with Stop; or why the node that is shown failed. */
#pragma once

#include "app/task-item.h"

#include <adwaita.h>

/* It hides while it has nothing to say. `source` is NULL for the task as a whole. */
GtkWidget *em_run_bar_new(EmTaskItem *item, EmSource *source);

/* A negative fraction is unknown. */
void em_progress_bar_show(GtkProgressBar *bar, double fraction);
/* As "1:05". */
char *em_format_elapsed(gint64 seconds);
