#include "agent/collector.h"

const EmCollector em_perf_collector = {0};
