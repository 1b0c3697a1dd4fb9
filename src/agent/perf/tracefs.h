/* What tracefs says of the kernel's tracepoints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EM_TRACEPOINT_FORMAT_SIZE (16 << 10)

typedef struct {
  uint64_t id; /* The `config` of a perf event of PERF_TYPE_TRACEPOINT. */
  char format[EM_TRACEPOINT_FORMAT_SIZE];
} EmTracepoint;

/* `name` is like "sched:sched_switch". False sets errno: ENODEV if tracefs is not mounted, EACCES if this
 * user may not read it, and ENOENT if the kernel has no such tracepoint. */
bool em_tracepoint_find(const char *name, EmTracepoint *tracepoint);
/* Where the field called `name` lies in the tracepoint's raw data. */
bool em_tracepoint_field(const EmTracepoint *tracepoint, const char *name, size_t *offset, size_t *size);
