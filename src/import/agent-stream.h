/* Decodes the agent's stream as it arrives. The stream is untrusted: it may come from another machine. */
#pragma once

#include "agent/protocol.h"
#include "base/cursor.h"
#include "ingest/ingest.h"

typedef struct EmAgentStream EmAgentStream;

/* Why a part cannot be collected whole. Its message is marked with N_(). */
typedef struct {
  const char *kind;    /* Public, through the `warning` table and `node test --json`. */
  const char *message; /* The reason, then the fix, with no full stop: it is also a warning's message. */
} EmObstacle;

/* The spans last for one call. */
typedef struct {
  EmSpan host, kernel, architecture;
  gint64 cpus, memory_kb;
} EmAgentHello;

typedef struct {
  EmAgentPart part;
  EmAgentVerdict verdict;
  const EmObstacle *obstacle; /* NULL for none. */
  EmSpan detail;
} EmPartVerdict;

typedef struct {
  guint32 wanted;         /* A bit for each EmMetric. */
  gboolean sees_children; /* Whether the children of a target are targets. */
  gboolean is_local;      /* Whether the agent sees the same files as this program. */
  /* Any may be NULL. */
  void (*on_output)(int fd, const guint8 *data, gsize size);
  void (*on_listed)(gint32 pid, EmSpan name, EmSpan cmdline, gpointer user_data);
  void (*on_hello)(const EmAgentHello *hello, gpointer user_data);
  void (*on_verdict)(const EmPartVerdict *verdict, gpointer user_data);
  /* Gets the frames from EM_AGENT_LIVE_FRAMES on, which are not part of a recording. */
  void (*on_frame)(guint32 type, EmCursor *payload, gpointer user_data);
  /* Carries a request to the agent. */
  void (*send)(guint32 type, const void *payload, gsize size, gpointer user_data);
  gpointer user_data;
} EmAgentStreamSetup;

/* `ingest` is NULL for the answer to --list or --probe. */
EmAgentStream *em_agent_stream_new(EmIngest *ingest, const EmAgentStreamSetup *setup);
void em_agent_stream_free(EmAgentStream *stream);

/* Takes the next bytes, cut anywhere. Fails, with a whole sentence, if they are not a stream or report that
 * the agent failed; nothing more may be fed then. */
gboolean em_agent_stream_feed(EmAgentStream *stream, const void *data, gsize size, GError **error);

/* Turns what is held back into rows. Call it before each commit, and with `is_last` before the ingest is
 * finished, however the stream ended. The error gives the bare cause. */
gboolean em_agent_stream_flush(EmAgentStream *stream, gboolean is_last, GError **error);

/* How many sweeps have arrived whole. Rows start with the second. */
guint64 em_agent_stream_count_sweeps(const EmAgentStream *stream);
/* Whether the agent has said that it is done, and why. `reason` may be NULL. */
gboolean em_agent_stream_has_ended(const EmAgentStream *stream, EmAgentEnd *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmAgentStream, em_agent_stream_free)
