/* A running agent, and the two pipes that join it to this program. */
#pragma once

#include "import/agent-stream.h"

typedef struct EmConnection EmConnection;

EmConnection *em_connection_open(const char *const *arguments, GError **error);
/* Waits for the agent to exit. One that does not is killed. */
void em_connection_free(EmConnection *connection);

/* Waits a moment, and feeds what has arrived to `stream`. Fails if the stream does, or if the agent goes away
 * or outstays a stop without ending it. */
gboolean em_connection_receive(EmConnection *connection, EmAgentStream *stream, GError **error);
/* Asks the agent to take a last reading and end. */
void em_connection_stop(EmConnection *connection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmConnection, em_connection_free)
