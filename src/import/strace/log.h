/* Follows the threads of strace's log, and turns their calls into rows of system calls and slices. */
#pragma once

#include "import/strace/lines.h"
#include "ingest/ingest.h"

typedef struct EmStraceLog EmStraceLog;

/* `path` may end in the pid of a child that -ff followed. */
EmStraceLog *em_strace_log_new(EmIngest *ingest, const char *path);
void em_strace_log_free(EmStraceLog *log);

/* Whether the line belongs to the log. */
gboolean em_strace_log_read(EmStraceLog *log, const EmStraceLine *line);
gboolean em_strace_log_has_calls(const EmStraceLog *log);
gboolean em_strace_log_has_durations(const EmStraceLog *log);
/* Writes the calls that have not returned. */
void em_strace_log_finish(EmStraceLog *log);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStraceLog, em_strace_log_free)
