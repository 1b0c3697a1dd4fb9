/* The table that strace prints with -c or -C. Its columns may be any of those of -U, in any order. */
#pragma once

#include "ingest/ingest.h"

typedef struct EmStraceSummary EmStraceSummary;

gboolean em_strace_summary_is_header(EmSpan text);

EmStraceSummary *em_strace_summary_new(EmIngest *ingest);
void em_strace_summary_free(EmStraceSummary *summary);
/* Whether the line belongs to a table. */
gboolean em_strace_summary_read(EmStraceSummary *summary, EmSpan text);
/* Whether a table has begun and lacks its total. */
gboolean em_strace_summary_is_open(const EmStraceSummary *summary);
/* Writes the rows; without `counts`, which a log has given, only their seconds. */
void em_strace_summary_write(EmStraceSummary *summary, gboolean counts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStraceSummary, em_strace_summary_free)
