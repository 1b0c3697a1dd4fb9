/* A task's settings as commands to copy, for a device where the agent cannot run. */
#pragma once

#include "tasks/settings.h"

#include <adwaita.h>

#define EM_TYPE_COMMAND_DIALOG (em_command_dialog_get_type())
G_DECLARE_FINAL_TYPE(EmCommandDialog, em_command_dialog, EM, COMMAND_DIALOG, AdwWindow)

GtkWindow *em_command_dialog_new(GtkWindow *parent, const EmTaskSettings *settings);
