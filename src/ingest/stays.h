/* The states of each thread, for the scheduling tracker. A stay is written when its end is seen. Where events
 * turn out to be missing, it becomes one of the state 0, rather than last until the next event. */
#pragma once

#include "ingest/sched.h"

typedef struct EmStays EmStays;

EmStays *em_stays_new(EmIngest *ingest);
void em_stays_free(EmStays *stays);

/* `run` is the thread's time on the CPU `cpu`, of which the start is known. */
void em_stays_come(EmStays *stays, const EmSchedRow *run, gint64 cpu);
/* A `state` of 0 says that the thread has died. */
void em_stays_leave(EmStays *stays, EmUtid utid, gint64 ts, EmStringId state, gint64 priority);
void em_stays_wake(EmStays *stays, EmUtid utid, gint64 ts, gint64 priority, EmWaker waker);
void em_stays_explain(EmStays *stays, EmUtid utid, gboolean is_io, EmStringId function);
/* Says that the end of a run was missed. */
void em_stays_miss_end(EmStays *stays, const EmSchedRow *run);
/* From `since` on, nothing is known of any thread but those that run on another CPU. */
void em_stays_forget(EmStays *stays, gint64 cpu, gint64 since);
gboolean em_stays_has_run(EmStays *stays, EmUtid utid);
void em_stays_finish(EmStays *stays);
