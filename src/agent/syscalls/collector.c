#include "agent/collector.h"

const EmCollector em_syscall_collector = {0};
