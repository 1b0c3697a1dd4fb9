/* The text of kernel tracepoints, as ftrace, trace-cmd and perf script print it. */
#pragma once

#include "ingest/ingest.h"

typedef struct {
  gint64 ts;
  gint64 cpu;
  EmUtid utid; /* The thread that was on the CPU. */
  EmSpan name; /* Without its subsystem: "sched_switch". */
  EmSpan text;
  gboolean in_interrupt; /* As far as the source tells. */
} EmTraceEvent;

typedef enum { EM_EVENT_USED, EM_EVENT_UNKNOWN, EM_EVENT_MALFORMED } EmEventResult;

/* Feeds scheduling, Binder, frequency and idle events to the trackers. */
EmEventResult em_trace_event_decode(EmIngest *ingest, const EmTraceEvent *event);

/* What task_newtask says: `parent` has made a thread of its own process, or a process. */
EmUtid em_trace_new_task(EmIngest *ingest, EmUtid parent, gint64 tid, gboolean is_thread);

/* The word after `key`, such as "cpu_id=", where that starts a word of `text`; empty if it is absent. */
EmSpan em_trace_field(EmSpan text, const char *key);
