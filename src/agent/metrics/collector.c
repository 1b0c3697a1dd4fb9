#include "agent/collector.h"

const EmCollector em_metrics_collector = {0};
