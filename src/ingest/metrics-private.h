/* The state that the two halves of the metrics tracker share. */
#pragma once

#include "ingest/metrics.h"

/* One life of a thread or process. */
typedef struct {
  EmReading now;
  double last[EM_N_COUNTS];   /* Its counts when the interval began. */
  double growth[EM_N_COUNTS]; /* Set at the end of a sweep. */
  guint64 sweep;              /* The last that held it. */
  gboolean has_interval;      /* Whether `last` is known. */
  EmStringId name;
  EmUtid utid;
  EmTrackId track;
} EmLife;

typedef struct EmProcessLife {
  EmLife life;
  EmUpid upid;
  EmStringId cmdline;
  GHashTable *threads; /* EmLife by tid. */
  guint most_threads;  /* In this interval. */
  gboolean has_warned;
  struct EmProcessLife *parent; /* As of its last reading; may be NULL. */

  double last_reaped[EM_COUNT_READ];
  /* What its reaped children used that no row holds yet. Negative while rows hold more than it has reaped. */
  double unseen[EM_N_INHERITED_COUNTS];
  double old_debt[EM_N_INHERITED_COUNTS]; /* The negative part of `unseen` after the sweep before. */
  double io_ahead[EM_N_INHERITED_COUNTS]; /* IO that its rows hold and its own counters do not yet. */
  EmTrackId children_track;
} EmProcessLife;

/* Takes what reaped children used out of the process's growth. `threads` is the growth of its threads. */
void em_children_separate(EmProcessLife *process, const double *threads);
/* Notes that rows already hold what `gone` will bring to whoever reaps it. */
void em_children_discount(const EmProcessLife *gone, guint64 sweep);
/* Moves what exited children used unseen into `growth`. Returns whether there was anything. */
gboolean em_children_take_unseen(EmProcessLife *process, double *growth);
