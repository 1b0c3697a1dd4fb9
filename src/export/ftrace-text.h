/* Scheduling as the kernel's ftrace prints it, which is how a JSON trace carries it. */
#pragma once

#include "analysis/selection.h"

/* A tid for each utid, to be freed. Scheduling knows a thread by its tid alone, so where there is any, a
 * thread that has none or shares one gets a new one. `has_renumbered` may be NULL. */
gint64 *em_ftrace_choose_tids(const EmCatalog *catalog, gboolean *has_renumbered);

typedef void (*EmLineFunc)(const char *line, gpointer data);

/* The switches and wakeups of the selected time and CPUs, in order, whichever threads they are about. */
void em_write_ftrace_scheduling(EmRecording *recording, const EmSelection *selection, const gint64 *tids,
                                EmLineFunc write_line, gpointer data);
