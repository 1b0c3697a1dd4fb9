/* The way from this program to a started agent: through ssh or a prefix, then through sudo or pkexec. */
#pragma once

#include "base/progress.h"
#include "tasks/nodes/channel.h"
#include "tasks/nodes/node.h"

/* The channel of an agent that waits for its arguments or, on QNX, of a shell. Blocks, until `progress` is
 * cancelled at the most. */
EmChannel *em_log_in(const EmNode *node, const EmProgress *progress, GError **error);
