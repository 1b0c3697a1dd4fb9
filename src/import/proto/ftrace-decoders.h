/* What each tracepoint means: the table that ftrace-events.c goes by. */
#pragma once

#include "import/proto/ftrace-events.h"
#include "import/trace-events.h"
#include "ingest/sched.h"

/* The highest field number of any event, and one more. */
#define EM_FTRACE_FIELDS 8

typedef struct {
  gint64 latest;       /* The time of its last event. */
  gint64 lost;         /* By the last counts of its buffer. */
  EmSchedTask running; /* Without a name. Its tid is negative while it is unknown. */
  EmStamp last_queued;
} EmFtraceCpu;

struct EmFtraceEvents {
  EmIngest *ingest;
  EmQueue *queue;
  EmDialect dialect;
  EmIdMap decoders; /* From an event's number to its row, and one more. */
  EmIdMap hints;    /* From a tid to its pid. */
  EmIdMap memories; /* From the kernel's id of an address space to its upid. */
  GArray *cpus;     /* EmFtraceCpu */
  GString *text;
  gboolean has_old_states, has_frequency;
};

typedef struct {
  EmFtraceEvents *events;
  EmIngest *ingest;
  EmTraceEvent trace; /* Without a text. */
  EmStringId symbol;
  EmProtoField fields[EM_FTRACE_FIELDS]; /* In the order of the decoder's `layout`, or else by number. */
} EmFtraceEvent;

typedef struct {
  const char *name;
  guint16 numbers[EM_N_DIALECTS];             /* 0 where a format lacks the event. */
  void (*decode)(const EmFtraceEvent *event); /* NULL for common events that are only named in a warning. */
  guint8 symbol;                              /* The field that names a kernel function, or 0. */
  guint8 layout[5]; /* The fields that `decode` expects at 0, 1, …; none if it goes by their numbers. */
} EmFtraceDecoder;

/* Ends with a row without a name. */
extern const EmFtraceDecoder em_ftrace_decoders[];

static inline EmFtraceCpu *em_ftrace_cpu(const EmFtraceEvents *events, gint64 cpu) {
  return &g_array_index(events->cpus, EmFtraceCpu, cpu);
}

void em_ftrace_switch(EmFtraceEvents *events, const EmTraceEvent *trace, EmSwitch change, guint64 state);
