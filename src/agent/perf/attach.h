/* Opens the planned events on every CPU, for the whole system or for each thread of the targets. */
#pragma once

#include "agent/metrics/targets.h"
#include "agent/perf/plan.h"

/* `chosen` outlasts the task. `launched` is a command that has not been released yet, or 0. */
void em_attach_start(const EmPlan *chosen, const EmTargets *targets, pid_t launched);
/* Takes in the processes that have become targets and have not inherited events. */
void em_attach_follow(const EmTargets *targets);
/* Stops all events. */
void em_attach_finish(void);
