#include "tasks/nodes/connection.h"

#include "base/error.h"
#include "base/paths.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The longest that a caller goes without looking at its own affairs, such as a wish to stop. */
#define WAIT_MS 100
/* More than the agent needs to end a command that ignores SIGTERM. */
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

struct EmConnection {
  GPid pid;
  int input, output; /* The agent's. */
  gboolean is_stopping;
  gint64 last_heard;
  guint8 block[64 << 10];
};

EmConnection *em_connection_open(const EmNode *node, const char *const *arguments, EmProgress *progress,
                                 GError **error) {
  g_autofree char *program = em_path_of_helper("emberline-agent");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, program);
  g_strv_builder_addv(builder, (const char **)arguments);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_autofree EmConnection *connection = g_new0(EmConnection, 1);
  g_autoptr(GError) cause = NULL;
  if (g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL,
                               NULL, &connection->pid, &connection->input, &connection->output, NULL, &cause))
    return g_steal_pointer(&connection);
  em_fail(error, EM_ERROR_TASK, _("Cannot start the agent: %s."), cause->message);
  return NULL;
}

void em_connection_send(EmConnection *connection, guint32 type, const void *payload, gsize size) {
  const guint32 header[] = {GUINT32_TO_LE(type), GUINT32_TO_LE(size)};
  signal(SIGPIPE, SIG_IGN);
  if (write(connection->input, header, sizeof header) > 0 && write(connection->input, payload, size) < 0)
    return;
}

void em_connection_stop(EmConnection *connection) {
  if (connection->is_stopping)
    return;
  connection->is_stopping = TRUE;
  em_connection_send(connection, EM_REQUEST_STOP, "", 0);
  connection->last_heard = g_get_monotonic_time();
}

static gboolean is_overdue(const EmConnection *connection) {
  return connection->is_stopping && g_get_monotonic_time() - connection->last_heard > PATIENCE;
}

void em_connection_free(EmConnection *connection) {
  em_connection_stop(connection);
  close(connection->input);
  close(connection->output);
  while (waitpid(connection->pid, NULL, WNOHANG) == 0) {
    if (is_overdue(connection))
      kill(connection->pid, SIGKILL);
    g_usleep(G_TIME_SPAN_MILLISECOND);
  }
  g_free(connection);
}

gboolean em_connection_receive(EmConnection *connection, EmAgentStream *stream, GError **error) {
  if (poll(&(struct pollfd){connection->output, POLLIN}, 1, WAIT_MS) <= 0)
    return !is_overdue(connection) || em_fail(error, EM_ERROR_TASK, _("The agent does not answer."));
  const gssize size = read(connection->output, connection->block, sizeof connection->block);
  if (size <= 0)
    return (size < 0 && errno == EINTR) || em_fail(error, EM_ERROR_TASK, _("The agent ended unexpectedly."));
  const gboolean ok = em_agent_stream_feed(stream, connection->block, size, error);
  connection->last_heard = g_get_monotonic_time();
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
      return em_fail(error, EM_ERROR_CANCELLED, _("Cancelled."));
    if (!em_connection_receive(connection, stream, error))
      return FALSE;
  }
  return TRUE;
}
