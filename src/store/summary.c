#include "store/summary.h"

#include <math.h>

static gboolean is_point(EmTrackKind kind) {
  return kind == EM_TRACK_COUNTER || kind == EM_TRACK_SAMPLE;
}

gboolean em_kind_has_summaries(EmTrackKind kind) {
  return kind >= EM_TRACK_SCHED && kind <= EM_TRACK_SAMPLE;
}

EmLayout em_summary_layout(EmTrackKind kind) {
  return (EmLayout){is_point(kind)           ? "tnfff"
                    : kind == EM_TRACK_SCHED ? "tnlun"
                                             : "tnlsn",
                    sizeof(EmSummary) / sizeof(gint64)};
}

static inline void merge(EmSummary *into, const EmSummary *other, gboolean points) {
  em_add_up(&into->count, other->count);
  if (points) {
    into->min = MIN(into->min, other->min);
    into->max = MAX(into->max, other->max);
    if (other->ts >= into->ts) {
      into->ts = other->ts;
      into->last = other->last;
    }
    return;
  }
  em_add_up(&into->busy, other->busy);
  if ((guint64)other->dur > (guint64)into->dur || (other->dur == into->dur && other->ts < into->ts)) {
    into->ts = other->ts;
    into->dur = other->dur;
    into->key = other->key;
  }
}

static inline void add(GArray *buckets, gboolean points, int shift, const EmSummary *summary) {
  EmSummary *last = buckets->len ? &g_array_index(buckets, EmSummary, buckets->len - 1) : NULL;
  if (last && last->ts >> shift == summary->ts >> shift)
    merge(last, summary, points);
  else
    g_array_append_vals(buckets, summary, 1);
}

void em_summaries_add(GArray *buckets, EmTrackKind kind, int shift, const EmSummary *summary) {
  add(buckets, is_point(kind), shift, summary);
}

void em_summaries_add_rows(GArray *buckets, EmTrackKind kind, gint64 blank, int shift, const gint64 *rows,
                           guint count) {
  const guint width = em_layout_of(kind).width;
  const guint value_cell =
      (kind == EM_TRACK_SAMPLE ? offsetof(EmSampleRow, weight) : offsetof(EmCounterRow, value)) /
      sizeof *rows;
  const gboolean points = is_point(kind);
  EmSummary bucket = {0};
  for (guint i = 0; i < count; i++, rows += width) {
    EmSummary own = {.ts = rows[0], .count = 1};
    if (points) {
      memcpy(&own.last, &rows[value_cell], sizeof own.last);
      own.min = own.max = own.last;
    } else if (blank && rows[2] == blank) {
      continue;
    } else {
      own.dur = rows[1];
      own.key = rows[2];
      own.busy = MAX(rows[1], 0);
    }
    if (bucket.count && bucket.ts >> shift == own.ts >> shift) {
      merge(&bucket, &own, points);
      continue;
    }
    if (bucket.count)
      em_summaries_add(buckets, kind, shift, (EmSummary[]){bucket});
    bucket = own;
  }
  if (bucket.count)
    em_summaries_add(buckets, kind, shift, (EmSummary[]){bucket});
}

EmSplits em_summary_count_splits(EmLayout layout, const gint64 *rows, guint count) {
  EmSplits splits = {0};
  for (gsize i = 1; i < count; i++) {
    const guint64 difference = rows[i * layout.width] ^ rows[(i - 1) * layout.width];
    splits.at[63 - __builtin_clzll(difference | 1)] += difference != 0;
  }
  return splits;
}

int em_summary_shift_for(const EmSplits *splits, guint most) {
  int shift = EM_MAX_SHIFT;
  for (guint buckets = 1 + splits->at[63] + splits->at[62];
       shift > 0 && buckets + splits->at[shift - 1] <= most;)
    buckets += splits->at[--shift];
  return shift;
}

static inline void add_metric(EmRollup *rollup, int metric, double sum, double known, double peak,
                              double last) {
  if (rollup->known.values[metric] == 0 || peak > rollup->peak.values[metric])
    rollup->peak.values[metric] = peak;
  rollup->sum.values[metric] += sum;
  rollup->known.values[metric] += known;
  rollup->last.values[metric] = last;
}

void em_rollup_add_row(EmRollup *rollup, const EmMetricRow *row, gint64 nanoseconds) {
  for (int metric = 0; metric < EM_N_METRICS && nanoseconds > 0; metric++) {
    const double value = row->values[metric];
    if (!isnan(value))
      add_metric(rollup, metric, value * (double)nanoseconds, (double)nanoseconds, value, value);
  }
}

void em_rollup_add(EmRollup *rollup, const EmRollup *other) {
  for (int metric = 0; metric < EM_N_METRICS; metric++)
    if (other->known.values[metric] > 0)
      add_metric(rollup, metric, other->sum.values[metric], other->known.values[metric],
                 other->peak.values[metric], other->last.values[metric]);
}
