/* What pidstat's text and its JSON share: both are rows under the same titles. */
#pragma once

#include "import/input.h"
#include "import/reports/readings.h"

typedef struct {
  EmReadings readings;
  gint64 cpus;              /* 0 if unknown. */
  guint32 tables;           /* The metrics that the open iteration has a table for. */
  gint32 leader;            /* The pid of the threads that follow. */
  gboolean has_divided_cpu; /* By the number of CPUs, with -I. */
} EmPidstat;

extern const EmTitle em_pidstat_titles[];

/* A bit for each metric of its columns. */
guint32 em_pidstat_metrics(const EmHeader *header);
/* FALSE if the row names no task. A thread's row may have both ids, or follow its process's. */
gboolean em_pidstat_add(EmPidstat *pidstat, const EmRow *row);
void em_pidstat_close(EmPidstat *pidstat, gint64 to, gint64 dur);
/* Says that an iteration has the averages since the machine started. */
void em_pidstat_warn_of_boot(EmPidstat *pidstat);

gboolean em_pidstat_is_json(EmSpan head);
void em_pidstat_read_json(EmPidstat *pidstat, EmInput *input);
