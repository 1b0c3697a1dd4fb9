/* The last readings of threads that exit between sweeps, from the best source that the kernel allows:
 * taskstats for root, and otherwise perf counters that a launched command passes on to its descendants. */
#pragma once

#include "agent/metrics/targets.h"

typedef struct {
  pid_t pid;
  uint64_t fields[EM_N_FIELDS]; /* As EM_AGENT_EXITED_THREAD has them. */
  char name[EM_NAME_SIZE];
} EmExit;

/* Adds the descriptors of its source to the epoll set `events`. `launched` may be 0. */
void em_exits_start(int events, pid_t launched);
/* Takes in what the source has. */
void em_exits_gather(void);
/* Sends the exits of targets. Call it after a sweep has read all of them. `has_gone` has a bit for each pid
 * that the sweep has dropped. */
void em_exits_send(const EmTargets *targets, uint8_t *has_gone);
void em_exits_finish(void);

/* For the sources. */
void em_exits_add(const EmExit *exit);

/* Needs CAP_NET_ADMIN, the first PID namespace and Linux 5.19. Returns the socket, or -1. */
int em_taskstats_open(void);
void em_taskstats_read(void);
void em_taskstats_close(void);

/* Needs no privilege where kernel.perf_event_paranoid is at most 2. */
bool em_exit_counters_open(int events, pid_t launched);
void em_exit_counters_read(void);
