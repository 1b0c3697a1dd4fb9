/* The events of QNX's instrumented kernel, whether they come from a .kev file or from traceprinter's text.
 * They arrive in the order of the file, and are put in time order before they are followed. */
#pragma once

#include "ingest/ingest.h"

/* An event's header has six bits for its CPU. */
#define EM_QNX_CPUS 64

typedef enum {
  EM_QNX_STATE,            /* `pid` and `tid` enter the state `name`. `value` is the priority, or -1. */
  EM_QNX_THREAD_NAME,      /* `pid`, `tid`, `name` */
  EM_QNX_PROCESS,          /* `pid`, the parent in `value`, and perhaps `name`. */
  EM_QNX_PROCESS_END,      /* `pid` */
  EM_QNX_CALL,             /* `name` */
  EM_QNX_CALL_EXIT,        /* `name`. `value` is the errno, or -1 for success. */
  EM_QNX_CALL_INTERRUPTED, /* It will be entered again. */
  EM_QNX_INTERRUPT,        /* `value` is the vector, for these three. */
  EM_QNX_INTERRUPT_EXIT,
  EM_QNX_INTERRUPT_DELIVER, /* QNX 8 has no more than this. */
  EM_QNX_HANDLER,           /* Of the process `pid`. */
  EM_QNX_HANDLER_EXIT,
  EM_QNX_SEND,    /* To the process `pid`; `value` is the receive id. */
  EM_QNX_RECEIVE, /* The same. */
  EM_QNX_REPLY,   /* To `pid` and `tid`. */
  EM_QNX_PULSE,   /* Sent to the process `pid` or received by it, as `name` says. */
  EM_QNX_USER,    /* `value` is its number. It has a text in `name`, or words in `pid` and `tid`. */
  EM_QNX_LOSS,    /* `value` counts what is missing before it, or is 0. */
} EmQnxKind;

typedef struct {
  gint64 ts; /* Is set on the way. */
  gint64 value;
  guint32 pid, tid, cpu;
  EmStringId name;
  EmQnxKind kind;
  gboolean is_inventory; /* Part of the list of what there was when tracing began. Is also inferred. */
} EmQnxEvent;

typedef struct EmQnxEvents EmQnxEvents;

EmQnxEvents *em_qnx_events_new(EmIngest *ingest);
void em_qnx_events_free(EmQnxEvents *events);

/* `key` is without its "TRACE_". The header comes before all events. */
void em_qnx_events_set_header(EmQnxEvents *events, EmSpan key, EmSpan value);
/* Such as 8; 0 if the header does not say. */
gint64 em_qnx_events_release(const EmQnxEvents *events);

/* Moves on to the next event, even one that is left out, by the low 32 bits of the cycle counter. */
void em_qnx_events_tick(EmQnxEvents *events, guint32 cpu, guint32 stamp);
/* The same by the whole counter. */
void em_qnx_events_set_time(EmQnxEvents *events, guint32 cpu, guint64 cycles);
/* The present time, on a scale that serves only em_qnx_events_add(). */
gint64 em_qnx_events_now(const EmQnxEvents *events);
void em_qnx_events_add(EmQnxEvents *events, gint64 time, EmQnxEvent event);
/* For the event that starts a buffer. A number that was skipped is a loss. */
void em_qnx_events_begin_buffer(EmQnxEvents *events, guint32 cpu, guint32 sequence);
/* Feeds the trackers. The error gives the bare cause. */
gboolean em_qnx_events_finish(EmQnxEvents *events, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmQnxEvents, em_qnx_events_free)
