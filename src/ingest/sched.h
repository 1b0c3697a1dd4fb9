/* Turns context switches and wakeups into what ran on each CPU, and the states of each thread.
 * Events come in time order. A row is written when its end is seen. */
#pragma once

#include "ingest/ingest.h"

typedef struct EmSched EmSched;

typedef struct {
  gint64 tid;
  gint64 priority;
  EmSpan name;
} EmSchedTask;

typedef struct {
  EmSchedTask previous, next;
  EmSpan state; /* What `previous` goes into, as the kernel spells it: "R", "R+", "S", "D", … */
} EmSwitch;

typedef struct {
  EmUtid utid;            /* The thread that was on the CPU. */
  gboolean in_interrupt;  /* Hard or soft. */
  gboolean is_completion; /* It is sched_wakeup, which may follow sched_waking on another CPU. */
} EmWaker;

EmSched *em_sched_new(EmIngest *ingest);
void em_sched_free(EmSched *sched);

/* `number` is the CPU's. */
void em_sched_switch(EmSched *sched, gint64 ts, gint64 number, const EmSwitch *change);
/* For sched_waking and sched_wakeup alike; the first of a pair counts. */
void em_sched_wake(EmSched *sched, gint64 ts, const EmSchedTask *task, EmWaker waker);
/* For sched_blocked_reason, which comes just before an uninterruptible sleep or with its wakeup. */
void em_sched_explain_block(EmSched *sched, gint64 tid, gboolean is_io, EmSpan function);
/* Says that `lost` events of a CPU (0 if uncounted) are missing after `since`, or after its last switch if
 * that is later. What ran there, and what all threads off a CPU did, is unknown until their next events. */
void em_sched_lose(EmSched *sched, gint64 number, gint64 since, gint64 lost);
/* Says that `tid` was just created. If a thread of that id has run before, this is a new one. */
void em_sched_create(EmSched *sched, gint64 tid);
/* Writes what has no end, as unfinished. */
void em_sched_finish(EmSched *sched);
