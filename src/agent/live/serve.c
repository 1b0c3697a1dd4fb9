#include "agent/live/serve.h"

#include "agent/node.h"

void em_live_serve(int signals) {
  em_node_send_hello();
}
