/* The set of processes that a task follows, and the sweep over them. */
#pragma once

#include "agent/metrics/process.h"
#include "agent/options.h"

typedef enum { EM_FOLLOW_SYSTEM, EM_FOLLOW_PIDS, EM_FOLLOW_NAME, EM_FOLLOW_DESCENDANTS } EmFollow;

typedef struct {
  EmFollow follow;
  const char *pids; /* Separated by commas. */
  const char *name;
  char *const *command; /* What the agent's child is about to run, until the first sweep. */
  EmAgentCollect collect;

  /* Oldest first. A child is thus read after its parent, and no sweep holds a child both by itself and in
   * its parent's counters of reaped children. */
  EmAgentProcess **processes;
  size_t count, capacity;
  uint8_t *followed; /* A bit for each pid. */
  uint8_t *has_gone; /* The same, for those that the present sweep has lost. */
  bool has_drm;
} EmTargets;

static inline bool em_pid_set_has(const uint8_t *set, uint64_t pid) {
  return pid < EM_AGENT_PID_MAX && set[pid / 8] >> pid % 8 & 1;
}

static inline void em_pid_set_put(uint8_t *set, uint64_t pid, bool is_in) {
  if (pid < EM_AGENT_PID_MAX && em_pid_set_has(set, pid) != is_in)
    set[pid / 8] ^= 1 << pid % 8;
}

/* Finds the targets and opens their files, so that the first sweep takes no longer than the others. Fails
 * the stream if none of the pids exists, or not the name. */
void em_targets_prime(EmTargets *targets, const EmAgentOptions *options);
/* Reads and sends all targets, new ones included. Returns whether any of them still runs. */
bool em_targets_sweep(EmTargets *targets);
/* Sends the name and arguments of every process that runs. */
void em_targets_list(void);
