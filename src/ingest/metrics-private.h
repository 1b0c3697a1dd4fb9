/* The state that the two halves of the metrics tracker share. */
#pragma once

#include "ingest/metrics.h"

/* One life of a thread or process. */
typedef struct {
  EmReading now;
  double last[EM_N_COUNTS];   /* Its counts when the interval began. */
  double growth[EM_N_COUNTS]; /* Set at the end of a sweep. */
  guint64 sweep;              /* The last that held it, or 0. */
  gboolean has_interval;      /* Whether `last` is known. */
  EmReading exit;             /* Its last reading. Of a process: its earliest start, and its peak memory. */
  guint64 exit_sweep;         /* The one that brought its exit, or 0. */
  EmStringId name;
  gboolean is_name_fresh; /* It has been read since the catalog last got it. */
  EmUtid utid;
  EmTrackId track;
} EmLife;

typedef struct EmProcessLife {
  EmLife life;
  EmUpid upid;
  EmStringId cmdline;
  GHashTable *threads; /* EmLife by tid. */
  GPtrArray *exited;   /* The EmLife of threads that have left the table in this sweep. */
  guint most_threads;  /* In this interval. */
  gboolean has_warned;
  struct EmProcessLife *parent; /* As of its last reading; may be NULL. */

  double exited_cpu; /* All that its exited threads have used. */
  double last_reaped[EM_COUNT_READ];
  /* What its reaped children used that no row holds yet. Negative while rows hold more than it has reaped. */
  double unseen[EM_N_INHERITED_COUNTS];
  double old_debt[EM_N_INHERITED_COUNTS]; /* The negative part of `unseen` after the sweep before. */
  double io_ahead[EM_N_INHERITED_COUNTS]; /* IO that its rows hold and its own counters do not yet. */
  EmTrackId children_track;
} EmProcessLife;

struct EmMetrics {
  EmIngest *ingest;
  EmMetricsSetup setup;
  GHashTable *by_pid;   /* The latest EmProcessLife of each pid. */
  GPtrArray *processes; /* Owns them, with those that have gone in this sweep. */
  struct EmSystemLoad *load;
  EmProcessLife *current;
  EmUpid first_target;
  guint64 sweep;
  gboolean is_in_sweep;
  gint64 ts, last_ts, boottime, last_boottime, earlier_boottime;
};

/* It has no reading yet. */
EmProcessLife *em_metrics_add_process(EmMetrics *metrics, gint32 pid);

/* Makes the exit of a thread that has gone its present reading. Returns FALSE if there is none. */
gboolean em_exits_end_thread(EmMetrics *metrics, EmProcessLife *process, EmLife *thread);
/* Sets the growth of a process that has gone from that of its `threads`. Returns FALSE if they have none. */
gboolean em_exits_end_process(const EmMetrics *metrics, EmProcessLife *process, const double *threads);
/* A process that exits within its first interval shows its peak; after a later exit, memory is unknown. */
void em_exits_set_memory(EmProcessLife *process, gboolean has_gone);

/* Takes what reaped children used out of the process's growth. `threads` is the growth of its threads. */
void em_children_separate(EmProcessLife *process, const double *threads);
/* Notes that rows already hold what `gone` will bring to whoever reaps it. */
void em_children_discount(const EmProcessLife *gone, guint64 sweep);
/* Moves what exited children used unseen into `growth`. Returns whether there was anything. */
gboolean em_children_take_unseen(EmProcessLife *process, gint64 tick, double *growth);
