/* Brings the agent to a node whose shell reads our lines, and starts it there.
 *
 * Each connection has a copy of its own, in a new folder that only its user can enter. The agent removes both
 * as it starts, and the shell does if it never gets that far. */
#pragma once

#include "tasks/nodes/dialogue.h"

/* `system` is what `uname -sm` printed. */
gboolean em_deliver_agent(EmDialogue *dialogue, const char *system, GError **error);
