/* A running agent, and the two pipes that join it to this program. */
#pragma once

#include "base/progress.h"
#include "import/agent-stream.h"
#include "tasks/nodes/node.h"

typedef struct EmConnection EmConnection;

/* Reaches the node, gives it the agent and starts that. Blocks, until `progress` is cancelled at the most. */
EmConnection *em_connection_open(const EmNode *node, const char *const *arguments, EmProgress *progress,
                                 GError **error);
/* Waits for the agent to exit. One that does not is killed. */
void em_connection_free(EmConnection *connection);

/* Says that the agent sends something every `period` microseconds, so that a stall can be told. */
void em_connection_expect(EmConnection *connection, gint64 period);
/* Waits a moment, and feeds what has arrived to `stream`. Fails if the stream does, or if the agent goes
 * away, stalls, or outstays a stop without ending it. */
gboolean em_connection_receive(EmConnection *connection, EmAgentStream *stream, GError **error);
/* Sends a request of agent/protocol.h. It never blocks, and a failure shows when receiving. */
void em_connection_send(EmConnection *connection, guint32 type, const void *payload, gsize size);
/* Asks the agent to take a last reading and end. Requests may still follow. */
void em_connection_stop(EmConnection *connection);

/* Runs the agent with one option that makes it answer and end, and decodes the answer. */
gboolean em_connection_query(const EmNode *node, const char *option, const EmAgentStreamSetup *setup,
                             EmProgress *progress, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmConnection, em_connection_free)
