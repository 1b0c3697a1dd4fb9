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
} EmTargets;

/* Finds the targets and opens their files, so that the first sweep takes no longer than the others. Fails
 * the stream if a pid or the name does not exist. */
void em_targets_prime(EmTargets *targets, const EmAgentOptions *options);
/* Reads and sends all targets, new ones included. Returns whether any of them still runs. */
bool em_targets_sweep(EmTargets *targets);
/* Sends the name and arguments of every process that runs. */
void em_targets_list(void);
