/* The processes and threads of a live reading.
 *
 * Each task's stat is read every time, through a descriptor that stays open. All else is read only if it is
 * wanted, and again only once the task has run, which one call of its process's CPU clock tells. */
#pragma once

#include "agent/protocol-live.h"

/* `begin` is the reading's monotonic time. */
void em_live_sweep(const EmLiveRequest *request, int64_t begin);
