/* Turns sweeps of raw counters, as /proc has them, into rows of rates for each process and thread.
 *
 * A sweep is a begin, the threads that have exited, each living process followed by its threads, and an end.
 * What a sweep lacks has gone.
 * Rows are written at the end, so a sweep that is cut off leaves none. */
#pragma once

#include "ingest/ingest.h"

typedef struct EmMetrics EmMetrics;

/* What only ever grows. Times are nanoseconds. */
typedef enum {
  EM_COUNT_USER, /* With guest time. */
  EM_COUNT_SYSTEM,
  EM_COUNT_MINOR_FAULTS,
  EM_COUNT_MAJOR_FAULTS,
  EM_COUNT_READ, /* Bytes, like the next. A process's include those of the children that it has reaped. */
  EM_COUNT_WRITE,
  EM_N_INHERITED_COUNTS, /* Those above pass to the parent that reaps a process. */
  EM_COUNT_GUEST = EM_N_INHERITED_COUNTS,
  EM_COUNT_WAIT,     /* This and the rest are read for threads only. */
  EM_COUNT_IO_DELAY, /* Ticks. */
  EM_COUNT_VOLUNTARY,
  EM_COUNT_INVOLUNTARY,
  EM_N_COUNTS
} EmCount;

/* Unknown values are NaN. */
typedef struct {
  gint32 id, parent;
  gint64 start; /* On the boot-time clock. With the id, it names one life. */
  double counts[EM_N_COUNTS];
  double reaped[EM_COUNT_READ]; /* The counts of the children that a process has reaped. */
  double cpu, virtual_kb, resident_kb;
  double gpu_pct, gpu_kb;
  gboolean is_io_denied;
  gboolean is_counted; /* Its CPU time is all given as user time, by a clock that can drift from /proc's. */
  gboolean is_last;    /* Its process ends with it. */
  gboolean is_reaper;  /* Not a target, but the parent of a launched command and its orphans. */
} EmReading;

typedef struct {
  guint32 wanted;         /* A bit for each EmMetric. The others are NaN. */
  gboolean sees_children; /* Whether the children of a target are targets. */
  gint64 tick;            /* The resolution of start times. */
  gint64 cpus, memory_kb;
  gboolean is_root; /* Whether it is root who reads. */
} EmMetricsSetup;

EmMetrics *em_metrics_new(EmIngest *ingest, const EmMetricsSetup *setup);
void em_metrics_free(EmMetrics *metrics);

/* Each returns FALSE, and does nothing, if the call makes no sense at this point. */
gboolean em_metrics_begin(EmMetrics *metrics, gint64 ts, gint64 boottime);
/* The last reading of a thread of `pid`. Its start may be a little late, and its memory is the peak. */
gboolean em_metrics_exit(EmMetrics *metrics, gint32 pid, const EmReading *reading, EmSpan name);
gboolean em_metrics_process(EmMetrics *metrics, const EmReading *reading, EmSpan name);
gboolean em_metrics_cmdline(EmMetrics *metrics, EmSpan cmdline);
gboolean em_metrics_thread(EmMetrics *metrics, const EmReading *reading, EmSpan name);
/* A thread whose reading is the same as its last. */
gboolean em_metrics_idle_thread(EmMetrics *metrics, gint32 tid);
gboolean em_metrics_end(EmMetrics *metrics);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmMetrics, em_metrics_free)
