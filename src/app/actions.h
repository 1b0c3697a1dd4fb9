/* The window's actions on tasks ("task.…") and on nodes ("node.…"). */
#pragma once

#include "app/window.h"

void em_task_actions_install(GtkWidgetClass *window_class);
void em_node_actions_install(GtkWidgetClass *window_class);

/* Opens New Task on these settings. */
void em_ask_for_task(EmWindow *window, const EmTaskSettings *settings);
