/* What programs write to trace_marker: Android's atrace and OpenHarmony's hitrace conventions. */
#pragma once

#include "import/trace-events.h"

/* Text that follows no convention becomes an instant of that name. */
void em_trace_marker_decode(EmIngest *ingest, const EmTraceEvent *event);
