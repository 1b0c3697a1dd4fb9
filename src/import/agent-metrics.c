#include "import/agent-decoder.h"

const EmObstacle *em_agent_metrics_obstacle(guint64 number) {
  return NULL;
}
