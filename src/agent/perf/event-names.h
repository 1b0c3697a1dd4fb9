/* The generic hardware and software events, under the names that perf gives them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

/* Sets the type and config. Also takes cache events, such as "LLC-load-misses", and raw ones, such as "r1a8".
 */
bool em_event_from_name(const char *name, struct perf_event_attr *attributes);
