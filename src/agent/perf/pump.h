/* One ring for each CPU, and a thread that empties them into a queue. They thus keep their room while the
 * main thread sweeps or waits to write. Once the queue is full, the kernel drops records, and counts them. */
#pragma once

#include "agent/perf/plan.h"

#include <sys/types.h>

/* Makes rings of at most `size` bytes, all alike, and returns their size; 0 sets errno. */
size_t em_pump_open(size_t size, const EmPlan *plan);
/* Starts the thread. Returns a descriptor that is readable while records wait. */
int em_pump_start(void);
/* Ends the thread, once no event writes any more. */
void em_pump_stop(void);

size_t em_pump_count_rings(void);
int em_pump_cpu(size_t ring);
/* Directs an event of that ring's CPU into it. Returns the id of its records; 0 sets errno. */
uint64_t em_pump_connect(size_t ring, int fd, const EmPlannedEvent *event);

/* Empties the rings now. */
void em_pump_drain(void);
/* The records that wait, which are the caller's until the next call. `time` becomes that of the last drain.
 */
uint8_t *em_pump_take(size_t *size, int64_t *time);

/* Whether a living thread has events, its own or inherited ones, as of the last drain. */
bool em_pump_is_watched(pid_t tid);
void em_pump_note_watched(pid_t tid);
