/* Running a task in a terminal, and showing its nodes; for `record` and `task`. */
#pragma once

#include "tasks/task.h"

/* Runs a task from em_library_add(), or one whose runs have been given paths, and prints its overview. */
gboolean em_cli_run_task(EmTask *task, GError **error);
/* Prints a row for each node. */
gboolean em_cli_print_nodes(const EmTask *task, GError **error);
