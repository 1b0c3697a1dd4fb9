/* A decoder for one range of the agent's frames. It is the first member of the decoder's own state. */
#pragma once

#include "import/agent-stream.h"

typedef struct EmAgentDecoder EmAgentDecoder;

struct EmAgentDecoder {
  /* Returns whether the frame made sense. */
  gboolean (*read)(EmAgentDecoder *decoder, guint32 type, EmCursor *payload);
  /* As em_agent_stream_flush(). */
  gboolean (*flush)(EmAgentDecoder *decoder, gboolean is_last, GError **error);
  void (*free)(EmAgentDecoder *decoder);
};

/* Each is made when the first frame of its range comes, after the hello. `setup` outlasts it. */
EmAgentDecoder *em_agent_perf_new(EmIngest *ingest, const EmAgentStreamSetup *setup);
EmAgentDecoder *em_agent_syscalls_new(EmIngest *ingest, const EmAgentStreamSetup *setup);

/* NULL for a number that this version does not know. */
const EmObstacle *em_agent_metrics_obstacle(guint64 number);
const EmObstacle *em_agent_perf_obstacle(guint64 number);
const EmObstacle *em_agent_syscalls_obstacle(guint64 number);
