/* Turns readings of the machine and of cgroups into the counters of store/system-counters.h. After the end of
 * a sweep come the quotas of its processes, and then the machine. */
#pragma once

#include "ingest/metrics.h"

/* What only ever grows; NaN where unknown. */
typedef enum {
  EM_LOAD_TICKS, /* Of all CPUs, like the next three. */
  EM_LOAD_BUSY,
  EM_LOAD_KERNEL,
  EM_LOAD_STEAL,
  EM_LOAD_CPU_STALL, /* Seconds, like the next two. */
  EM_LOAD_MEMORY_STALL,
  EM_LOAD_IO_STALL,
  EM_LOAD_SWAPPED_IN, /* Kilobytes, like the next two. */
  EM_LOAD_SWAPPED_OUT,
  EM_LOAD_STORAGE,
  EM_N_LOADS
} EmLoad;

typedef struct {
  gint32 pid;
  const char *file; /* That sets the quota. */
  double quota_pct, periods, throttled_periods;
} EmQuotaReading;

typedef struct EmSystemLoad EmSystemLoad;

EmSystemLoad *em_system_load_new(void);
void em_system_load_free(EmSystemLoad *load);

/* Both return FALSE, and do nothing, if the call makes no sense at this point. */
gboolean em_metrics_quota(EmMetrics *metrics, const EmQuotaReading *reading);
gboolean em_metrics_system(EmMetrics *metrics, const double loads[EM_N_LOADS]);
