/* A task's settings as a command for a POSIX shell, to run where the agent cannot be sent. */
#pragma once

#include "tasks/settings.h"

typedef enum { EM_TOOL_EMBERLINE, EM_TOOL_PERF, EM_TOOL_HIPERF, EM_TOOL_HIPROFILER, EM_N_TOOLS } EmTool;

/* The name of its program. */
const char *em_tool_name(EmTool tool);

/* To be freed, like `*caveat`; NULL if the tool can collect none of it. `caveat`, which may be NULL, gets
 * translated sentences on what the tool does differently, or NULL. `settings` pass em_task_settings_check().
 */
char *em_task_command(const EmTaskSettings *settings, EmTool tool, char **caveat);
