#include "ingest/merge/overlay.h"

#include <math.h>

typedef struct {
  const EmMetricRow *row, *end;
} Series;

static gint64 end_of(const EmMetricRow *row) {
  return row->ts + MAX(row->dur, 0);
}

static Series series_of(const GArray *rows) {
  const EmMetricRow *first = (const void *)rows->data;
  return (Series){first, rows->len ? first + rows->len : first};
}

/* Where what is left of its next reading starts. */
static gint64 next_start(const Series *series, gint64 now) {
  return series->row == series->end ? G_MAXINT64 : MAX(series->row->ts, now);
}

GArray *em_metrics_overlay(const GArray *upper, const GArray *lower, gint64 *hidden) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(EmMetricRow));
  Series both[] = {series_of(upper), series_of(lower)};
  for (gint64 now = G_MININT64;
       (now = MIN(next_start(&both[0], now), next_start(&both[1], now))) < G_MAXINT64;) {
    gint64 until = G_MAXINT64;
    for (const Series *series = both; series < both + 2; series++)
      until = MIN(until,
                  next_start(series, now) == now ? MAX(end_of(series->row), now) : next_start(series, now));
    EmMetricRow piece = {now, until - now};
    gboolean is_doubled = FALSE;
    for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
      piece.values[metric] = NAN;
    for (Series *series = both; series < both + 2; series++) {
      if (next_start(series, now) != now)
        continue;
      for (EmMetric metric = 0; metric < EM_N_METRICS; metric++) {
        if (isnan(piece.values[metric]))
          piece.values[metric] = series->row->values[metric];
        else
          is_doubled |= !isnan(series->row->values[metric]);
      }
      series->row += end_of(series->row) <= until;
    }
    *hidden += is_doubled;
    g_array_append_val(rows, piece);
    now = until;
  }
  return rows;
}
