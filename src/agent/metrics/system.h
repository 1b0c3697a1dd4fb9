/* The load of the whole machine, and the CPU quotas that hold the targets. */
#pragma once

#include "agent/metrics/targets.h"

/* Sends EM_AGENT_QUOTA for the targets that have run lately, and then EM_AGENT_SYSTEM. */
void em_system_send(const EmTargets *targets);
