/* Turns the times at which threads leave and regain a CPU into samples of the event "off-cpu". Each has the
 * time and the stack of the leaving, and weighs the nanoseconds until the return. Events come in time order.
 */
#pragma once

#include "ingest/ingest.h"

#define EM_EVENT_OFF_CPU "off-cpu"

typedef struct EmOffCpu EmOffCpu;

EmOffCpu *em_off_cpu_new(EmIngest *ingest);
void em_off_cpu_free(EmOffCpu *tracker);

/* The stack with which a thread leaves. It comes just before em_off_cpu_leave(), if at all. */
void em_off_cpu_sample(EmOffCpu *tracker, EmUtid utid, EmSampleRow row);
/* `was_waiting` says that the thread had left earlier, and that `ts` is when recording began. */
void em_off_cpu_leave(EmOffCpu *tracker, EmUtid utid, gint64 ts, gint64 cpu, gboolean was_waiting);
void em_off_cpu_return(EmOffCpu *tracker, EmUtid utid, gint64 ts);
/* A thread that has exited leaves its CPU once more, but does not wait. */
void em_off_cpu_set_exited(EmOffCpu *tracker, EmUtid utid, gboolean has_exited);
/* Ends the waits that still last at `ts`. */
void em_off_cpu_finish(EmOffCpu *tracker, gint64 ts);
