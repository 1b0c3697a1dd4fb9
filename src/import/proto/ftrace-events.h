/* The kernel's tracepoints as protobuf messages. Perfetto and htrace number the events differently, but lay
 * nearly all of them out alike, so one table serves both. */
#pragma once

#include "import/proto/queue.h"
#include "import/proto/wire.h"

typedef enum { EM_DIALECT_PERFETTO, EM_DIALECT_HTRACE, EM_N_DIALECTS } EmDialect;

typedef struct EmFtraceEvents EmFtraceEvents;

/* What all events have. */
typedef struct {
  EmStamp stamp;
  guint32 cpu;
  gint32 tid, pid; /* Of the thread that was on the CPU; -1 where the source does not say. */
  guint32 flags;   /* The kernel's common_flags. */
  EmStringId thread_name;
} EmFtraceOrigin;

EmFtraceEvents *em_ftrace_events_new(EmIngest *ingest, EmQueue *queue, EmDialect dialect);
void em_ftrace_events_free(EmFtraceEvents *events);

/* Takes a release such as "4.9.112", which decides what the bits of a thread's state mean. */
void em_ftrace_events_set_kernel(EmFtraceEvents *events, EmSpan release);
/* Says what process a thread was in when it was first listed, for events before that. */
void em_ftrace_events_hint_process(EmFtraceEvents *events, gint32 tid, gint32 pid);

/* Queues the event, or counts it as ignored. `symbols` leads from the numbers that events give for kernel
 * functions to their names. */
void em_ftrace_events_push(EmFtraceEvents *events, const EmFtraceOrigin *origin, const EmProtoField *event,
                           const EmIdMap *symbols);

/* A switch without the thread that leaves, or a waking without the waker, as Perfetto packs them. */
typedef struct {
  gint64 tid, priority, state;
  EmStringId name;
  gboolean is_waking;
} EmCompactEvent;

void em_ftrace_events_push_compact(EmFtraceEvents *events, const EmFtraceOrigin *origin,
                                   const EmCompactEvent *event);
/* Says that events of the origin's CPU are missing before its time. */
void em_ftrace_events_push_loss(EmFtraceEvents *events, const EmFtraceOrigin *origin);
/* Says that a part of the file is missing here, and with it what each CPU did until its next event. */
void em_ftrace_events_interrupt(EmFtraceEvents *events);
/* Takes the counts of a CPU's buffer, which both formats give at the start and at the end. */
void em_ftrace_events_read_stats(EmFtraceEvents *events, EmCursor stats, gboolean is_end);

/* Whether any frequency of a CPU was queued. */
gboolean em_ftrace_events_has_frequency(const EmFtraceEvents *events);

/* For an item of the kind EM_ITEM_FTRACE. */
void em_ftrace_events_apply(EmFtraceEvents *events, EmItem *item);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmFtraceEvents, em_ftrace_events_free)
