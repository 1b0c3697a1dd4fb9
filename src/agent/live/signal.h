/* Sends a signal to one life of a pid. */
#pragma once

#include "agent/protocol-live.h"

#include <stdbool.h>

EmSignalOutcome em_signal_send(const EmSignalRequest *request);
/* Whether the pids in /proc are those of system calls. They are not if it is another namespace's. */
bool em_pids_are_own(void);
