/* What perf says about a recording besides its records: sections at the end of a file, records in a pipe. */
#pragma once

#include "import/perf-records.h"

typedef enum {
  EM_FEATURE_TRACING_DATA = 1,
  EM_FEATURE_BUILD_IDS = 2,
  EM_FEATURE_HOST = 3,
  EM_FEATURE_KERNEL = 4,
  EM_FEATURE_ARCHITECTURE = 6,
  EM_FEATURE_CPUS = 7,
  EM_FEATURE_MEMORY = 10,
  EM_FEATURE_COMMAND_LINE = 11,
  EM_FEATURE_EVENT_NAMES = 12,
  EM_FEATURE_DIRECTORY = 24,
  EM_FEATURE_CLOCK_DATA = 29,
} EmPerfFeature;

/* Other features are ignored. */
void em_perf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data);

/* For a file which says that its samples of sched_switch also stand for off-CPU time. Its events have their
 * names by now. */
void em_perf_track_off_cpu(EmPerfRecords *records);
/* perf's files do not say so, but those that have the samples' stacks and switch records are made for it.
 * Call before the first sample. */
void em_perf_detect_off_cpu(EmPerfRecords *records);
