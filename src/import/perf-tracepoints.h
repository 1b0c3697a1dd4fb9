/* The raw data of tracepoints, read by the layouts that the recording brings along. */
#pragma once

#include "import/perf-events.h"
#include "ingest/ingest.h"

typedef struct EmTracepoints EmTracepoints;

EmTracepoints *em_tracepoints_new(EmIngest *ingest);
void em_tracepoints_free(EmTracepoints *tracepoints);

/* Reads perf's "tracing data". */
void em_tracepoints_add_layouts(EmTracepoints *tracepoints, EmCursor data);
/* Reads one tracepoint's "format" file. */
void em_tracepoints_add_layout(EmTracepoints *tracepoints, const char *subsystem, EmSpan text);
/* "subsystem:name", to be freed; NULL if its layout is unknown. */
char *em_tracepoints_name(const EmTracepoints *tracepoints, guint64 id);
/* Feeds scheduling, frequency and idle events to the trackers. `utid` is the thread that was on the CPU. */
void em_tracepoints_decode(EmTracepoints *tracepoints, const EmPerfSample *sample, EmUtid utid);
