/* What stands in for many rows when a track is seen from afar.
 *
 * Time is cut into buckets of 2^shift nanoseconds, and a row belongs to the bucket where it starts. Merging
 * summaries is exact and order does not matter, so a bucket gives the same result whether it is made from
 * rows or from any finer level, in one chunk or across several. No spike disappears, and since buckets do
 * not move with the view, panning does not shimmer. */
#pragma once

#include "store/codec.h"

typedef struct {
  gint64 ts;    /* The start of the longest interval, or the time of the last point. */
  gint64 count; /* Rows in the bucket. */
  union {
    struct {
      gint64 dur, key; /* Of the longest. An unfinished one is longer than any other. */
      gint64 busy;     /* All finished durations together. */
    };
    struct {
      double last, min, max; /* Of counter values or sample weights. */
    };
  };
} EmSummary;

#define EM_MAX_SHIFT 62

/* Whether tracks of this kind are summarised in buckets. Metrics have an EmRollup instead. */
gboolean em_kind_has_summaries(EmTrackKind kind);
/* For passing summaries through the codec. */
EmLayout em_summary_layout(EmTrackKind kind);

/* Adds to `buckets` (EmSummary) and merges with its last entry if that is the same bucket. */
void em_summaries_add(GArray *buckets, EmTrackKind kind, int shift, const EmSummary *summary);
/* The same for sorted rows. Intervals whose key is `blank`, such as the idle thread, are left out. */
void em_summaries_add_rows(GArray *buckets, EmTrackKind kind, gint64 blank, int shift, const gint64 *rows,
                           guint count);

/* By bit: how many sorted rows differ from the one before first in that bit of their time. They lie in
 * different buckets at every shift up to it. */
typedef struct {
  guint at[64];
} EmSplits;

EmSplits em_summary_count_splits(EmLayout layout, const gint64 *rows, guint count);
/* The smallest shift at which those rows fall into at most `most` buckets (2 or more). */
int em_summary_shift_for(const EmSplits *splits, guint most);

/* Metric readings added up. For each metric: */
typedef struct {
  EmMetricRow sum;   /* value × nanoseconds, */
  EmMetricRow known; /* the nanoseconds for which it had a value, */
  EmMetricRow peak;  /* its highest value */
  EmMetricRow last;  /* and its last one; these two mean nothing while `known` is 0. */
} EmRollup;

#define EM_ROLLUP_ROWS (sizeof(EmRollup) / sizeof(EmMetricRow))

/* Adds `nanoseconds` of a reading. Add readings and rollups in time order to a zeroed rollup. */
void em_rollup_add_row(EmRollup *rollup, const EmMetricRow *row, gint64 nanoseconds);
void em_rollup_add(EmRollup *rollup, const EmRollup *other);
