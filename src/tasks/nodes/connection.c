#include "tasks/nodes/connection.h"

#include "agent/protocol-start.h"
#include "base/error.h"
#include "base/memory.h"
#include "tasks/nodes/faults.h"
#include "tasks/nodes/login.h"

/* More than the agent needs to end a command that ignores SIGTERM. */
#define PATIENCE (10 * G_TIME_SPAN_SECOND)
#define WATCH_STEP (256 << 10)

struct EmConnection {
  EmNode *node;
  EmChannel *channel;
  gboolean is_stopping;
  EmMemoryWatch memory;
  gsize unwatched; /* Bytes since the memory was looked at. */
  gint64 last_heard;
  gint64 silence, longest_silence; /* Microseconds; the second is 0 for no limit. */
};

EmConnection *em_connection_open(const EmNode *node, const char *const *arguments, EmProgress *progress,
                                 GError **error) {
  if (em_node_is_device(node)) {
    em_fail(error, EM_ERROR_TASK,
            _("This needs the agent, which “%s” cannot run. Record a task on it instead."), node->name);
    return NULL;
  }
  EmChannel *channel = em_log_in(node, progress, error);
  if (!channel)
    return NULL;
  EmConnection *connection = g_new(EmConnection, 1);
  *connection = (EmConnection){em_node_copy(node), channel, .memory = em_memory_watch_start()};
  g_autoptr(GString) words = g_string_new(NULL);
  for (; *arguments; arguments++)
    g_string_append_c(g_string_append(words, *arguments), '\0');
  em_connection_send(connection, EM_REQUEST_ARGUMENTS, words->str, words->len);
  return connection;
}

void em_connection_send(EmConnection *connection, guint32 type, const void *payload, gsize size) {
  const guint32 header[] = {GUINT32_TO_LE(type), GUINT32_TO_LE(size)};
  g_byte_array_append(connection->channel->unsent, (const guint8 *)header, sizeof header);
  em_channel_send(connection->channel, payload, size);
}

void em_connection_stop(EmConnection *connection) {
  if (connection->is_stopping)
    return;
  connection->is_stopping = TRUE;
  em_connection_send(connection, EM_REQUEST_STOP, "", 0);
  connection->last_heard = g_get_monotonic_time();
}

/* ssh watches its link by itself, and a node that is merely overloaded is worth waiting for. */
void em_connection_expect(EmConnection *connection, gint64 period) {
  if (connection->node->kind == EM_NODE_COMMAND)
    connection->longest_silence = period + 2 * G_TIME_SPAN_SECOND * em_dialogue_timeout();
}

static gboolean has_stalled(const EmConnection *connection) {
  return connection->longest_silence && connection->silence > connection->longest_silence;
}

/* A long wait means that this program was suspended, which is not the node's silence. */
static void wait_a_moment(EmConnection *connection) {
  const gint64 start = g_get_monotonic_time();
  em_channel_pump(connection->channel, -1);
  connection->silence += MIN(g_get_monotonic_time() - start, G_TIME_SPAN_SECOND);
}

static gint64 patience_left(const EmConnection *connection) {
  return PATIENCE - (connection->is_stopping ? g_get_monotonic_time() - connection->last_heard : 0);
}

void em_connection_free(EmConnection *connection) {
  em_channel_close(connection->channel, has_stalled(connection) ? 0 : patience_left(connection));
  em_node_free(connection->node);
  g_free(connection);
}

static gboolean check_memory(EmConnection *connection, gsize received, GError **error) {
  g_autoptr(GError) cause = NULL;
  if ((connection->unwatched += received) < WATCH_STEP)
    return TRUE;
  connection->unwatched = 0;
  return em_memory_watch_check(&connection->memory, &cause) ||
         em_fail(error, EM_ERROR_TASK, _("“%s” sends too much: %s."), connection->node->name, cause->message);
}

gboolean em_connection_receive(EmConnection *connection, EmAgentStream *stream, GError **error) {
  EmChannel *channel = connection->channel;
  GString *received = channel->received;
  if (received->len == 0 && channel->output >= 0)
    wait_a_moment(connection);
  if (received->len == 0 && channel->output < 0)
    return em_fault_lost(connection->node, channel, error);
  if (received->len == 0 && has_stalled(connection))
    return em_fault_stalled(connection->node, channel, connection->silence / G_TIME_SPAN_SECOND, error);
  if (received->len == 0)
    return patience_left(connection) > 0 || em_fail(error, EM_ERROR_TASK, _("The agent does not answer."));
  const gboolean ok = em_agent_stream_feed(stream, received->str, received->len, error) &&
                      check_memory(connection, received->len, error);
  g_string_truncate(received, 0);
  connection->last_heard = g_get_monotonic_time();
  connection->silence = 0;
  return ok;
}

gboolean em_connection_query(const EmNode *node, const char *option, const EmAgentStreamSetup *setup,
                             EmProgress *progress, GError **error) {
  g_autoptr(EmAgentStream) stream = em_agent_stream_new(NULL, setup);
  g_autoptr(EmConnection) connection =
      em_connection_open(node, (const char *const[]){option, NULL}, progress, error);
  if (!connection)
    return FALSE;
  em_connection_stop(connection);
  while (!em_agent_stream_has_ended(stream, NULL)) {
    if (em_progress_is_cancelled(progress))
      return em_fault_cancelled(node, error);
    if (!em_connection_receive(connection, stream, error))
      return FALSE;
  }
  return TRUE;
}
