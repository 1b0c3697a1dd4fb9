/* A task's settings as commands to copy, for a device where the agent cannot run. */
#pragma once

#include "tasks/settings.h"

#include <gtk/gtk.h>

GtkWindow *em_command_dialog_new(GtkWindow *parent, const EmTaskSettings *settings);
