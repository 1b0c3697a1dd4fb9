/* Turns the rates that a report prints into metric rows. An iteration's figures are given in any order, from
 * any number of tables, and closing it gives them their time. */
#pragma once

#include "import/reports/subjects.h"
#include "import/reports/wall-clock.h"

#define EM_METRIC_BIT(metric) (1U << (metric))
#define EM_STORAGE_METRICS (EM_METRIC_BIT(EM_METRIC_READ) | EM_METRIC_BIT(EM_METRIC_WRITE))

typedef struct {
  gint64 to;  /* When it ended, on `clock`; EM_UNKNOWN if the report does not say. */
  gint64 dur; /* 0 for since the iteration before. */
  /* The metrics of the tables that leave out idle tasks. There, a missing task has a rate of 0 and the memory
   * that it had before. */
  guint32 omits_idle;
  gboolean sums_threads; /* Processes have no rows, and get the sum of their threads' %CPU. */
} EmIteration;

typedef struct {
  EmSubjects subjects;
  EmWallClock clock;
  gint64 assumed; /* The interval where nothing tells it; using it gives a warning. Decoders may change it. */
  struct EmReadingsState *state;
} EmReadings;

void em_readings_init(EmReadings *readings, EmIngest *ingest, gint64 assumed);
/* The last iteration has to be closed before. Frees everything. */
void em_readings_finish(EmReadings *readings);

/* NaN, or a negative value, says that it could not be read. */
void em_readings_set(EmReadings *readings, EmSubject *subject, EmMetric metric, double value);
/* Its id has gone to another task in this iteration. With `has_false_rates`, only its memory is kept. */
void em_readings_set_reborn(EmReadings *readings, EmSubject *subject, gboolean has_false_rates);
/* A counter of a CPU or, for EM_NO_CPU, of the machine. NaN is ignored. */
void em_readings_count(EmReadings *readings, const char *name, gint32 cpu, double value);
void em_readings_close(EmReadings *readings, EmIteration iteration);
/* Between two runs of a tool: nothing is known of the time until the next iteration. */
void em_readings_pause(EmReadings *readings);

/* Whether this iteration has that metric of it. */
static inline gboolean em_subject_has(const EmSubject *subject, EmMetric metric) {
  return subject->is_read && subject->given & EM_METRIC_BIT(metric);
}

/* `assumed`, with its warning. */
gint64 em_readings_assume(EmReadings *readings);
/* Says that %CPU is as printed, a share of all cores, since their number is unknown. */
void em_readings_warn_of_share(EmReadings *readings);
/* Says that tasks are missing which need not be idle. */
void em_readings_warn_of_part(EmReadings *readings);
