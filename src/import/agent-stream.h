/* Decodes the agent's stream as it arrives. The stream is untrusted: it may come from another machine. */
#pragma once

#include "agent/protocol.h"
#include "base/cursor.h"
#include "ingest/ingest.h"

typedef struct EmAgentStream EmAgentStream;

typedef struct {
  guint32 wanted;         /* A bit for each EmMetric. */
  gboolean sees_children; /* Whether the children of a target are targets. */
  /* Either may be NULL. */
  void (*on_output)(int fd, const guint8 *data, gsize size);
  void (*on_listed)(gint32 pid, EmSpan name, EmSpan cmdline, gpointer user_data);
  gpointer user_data;
} EmAgentStreamSetup;

/* `ingest` is NULL for the answer to --list. */
EmAgentStream *em_agent_stream_new(EmIngest *ingest, const EmAgentStreamSetup *setup);
void em_agent_stream_free(EmAgentStream *stream);

/* Takes the next bytes, cut anywhere. Fails, with a whole sentence, if they are not a stream or report that
 * the agent failed; nothing more may be fed then. */
gboolean em_agent_stream_feed(EmAgentStream *stream, const void *data, gsize size, GError **error);

/* How many sweeps have arrived whole. Rows start with the second. */
guint64 em_agent_stream_count_sweeps(const EmAgentStream *stream);
/* Whether the agent has said that it is done, and why. `reason` may be NULL. */
gboolean em_agent_stream_has_ended(const EmAgentStream *stream, EmAgentEnd *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmAgentStream, em_agent_stream_free)
