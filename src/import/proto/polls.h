/* Turns readings of processes and threads into rows of metrics, where sources are polled apart, each at its
 * own pace, and may leave out what has not changed.
 *
 * A task's rows go from one reading of its totals to the next, or of its sizes while it has had no totals. A
 * row has the latest sizes. */
#pragma once

#include "ingest/ingest.h"

typedef struct EmPolls EmPolls;

/* What only ever grows: nanoseconds and bytes. EM_TOTAL_CPU is for a source that does not split it. */
typedef enum {
  EM_TOTAL_USER,
  EM_TOTAL_SYSTEM,
  EM_TOTAL_CPU,
  EM_TOTAL_READ,
  EM_TOTAL_WRITE,
  EM_N_TOTALS
} EmTotal;

/* NaN where the reading does not say. */
typedef struct {
  double totals[EM_N_TOTALS];
  double virtual_kb, resident_kb;
} EmPollReading;

EmPolls *em_polls_new(EmIngest *ingest);
void em_polls_free(EmPolls *polls);

EmPollReading em_poll_reading_empty(void);
/* For a process, or with `upid` 0 for a thread. A task that was last read before `steady_until` had not
 * changed by then; 0 where absence does not say that. */
void em_polls_add(EmPolls *polls, EmUpid upid, EmUtid utid, gint64 ts, const EmPollReading *reading,
                  gint64 steady_until);
/* After the processes of one poll: notes the sum of their %CPU. */
void em_polls_end(EmPolls *polls);

/* A process from a list of them, with its main thread. `parent` is 0 if unknown. The first parent counts. */
EmUpid em_add_process(EmIngest *ingest, gint32 pid, gint32 parent);
/* `names` are by upid. Call last: while events come, a process has the name of its main thread. */
void em_name_processes(EmIngest *ingest, const EmIdMap *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmPolls, em_polls_free)
