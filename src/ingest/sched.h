/* Turns context switches and wakeups into what ran on each CPU, and the states of each thread.
 * Events come in time order. A row is written when its end is seen. */
#pragma once

#include "ingest/ingest.h"

/* Higher CPU numbers are taken for damage. */
#define EM_MAX_CPUS 8192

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

EmSched *em_sched_new(EmIngest *ingest);
void em_sched_free(EmSched *sched);

/* `number` is the CPU's. */
void em_sched_switch(EmSched *sched, gint64 ts, gint64 number, const EmSwitch *change);
/* For sched_waking and sched_wakeup alike; the first of a pair counts. */
void em_sched_wake(EmSched *sched, gint64 ts, const EmSchedTask *task, EmUtid waker);
/* Says that `tid` was just created. If a thread of that id has run before, this is a new one. */
void em_sched_create(EmSched *sched, gint64 tid);
/* Writes what has no end, as unfinished. */
void em_sched_finish(EmSched *sched);
