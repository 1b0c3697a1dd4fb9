/* The window's actions on files, on the document that is shown, on tasks and on nodes. */
#pragma once

#include "app/window.h"

void em_file_actions_install(GtkWidgetClass *window_class);
void em_view_actions_install(GtkWidgetClass *window_class);
void em_task_actions_install(GtkWidgetClass *window_class);
void em_node_actions_install(GtkWidgetClass *window_class);

void em_accept_dropped_files(EmWindow *window);
/* Enables the exports that the visible page has something for. */
void em_enable_exports(EmWindow *self);
/* Opens New Task on these settings. */
void em_ask_for_task(EmWindow *window, const EmTaskSettings *settings);
/* Runs a task again with these settings. Another person's command, and pids that may have been reused, are
 * shown before they are used. */
void em_repeat_task(EmWindow *window, const EmTask *task, const EmTaskSettings *settings);
