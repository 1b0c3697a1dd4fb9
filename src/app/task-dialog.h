/* New Task. Signal: "start" (const EmTaskSettings *), after which the dialog closes. */
#pragma once

#include "tasks/settings.h"

#include <adwaita.h>

#define EM_TYPE_TASK_DIALOG (em_task_dialog_get_type())
G_DECLARE_FINAL_TYPE(EmTaskDialog, em_task_dialog, EM, TASK_DIALOG, AdwWindow)

/* It starts from `settings`, and offers `nodes` (EmNodeItem). */
GtkWindow *em_task_dialog_new(GtkWindow *parent, GListModel *nodes, const EmTaskSettings *settings);
