#include "import/agent-decoder.h"

const EmObstacle *em_agent_perf_obstacle(guint64 number) {
  return NULL;
}

EmAgentDecoder *em_agent_perf_new(EmIngest *ingest, const EmAgentStreamSetup *setup) {
  g_assert_not_reached();
}
