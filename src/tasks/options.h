/* A task's settings as the options of `emberline record`; the reverse of em_task_command(). */
#pragma once

#include "tasks/settings.h"

/* Adds the options to `context`, which may have others, and parses `*argv`, whose first word is skipped.
 * The settings have yet to pass em_task_settings_check(). */
EmTaskSettings *em_task_options_parse(GOptionContext *context, char ***argv, GError **error);
