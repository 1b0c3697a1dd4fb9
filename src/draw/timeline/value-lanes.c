/* Lanes of counters and metrics. A column is as high as the greatest value in it, so no spike disappears. */
#include "draw/timeline/columns.h"

#include <math.h>

double em_lane_level(const EmLane *lane, double value) {
  const double level = (value - lane->low) / MAX(lane->high - lane->low, G_MINDOUBLE);
  return isnan(level) ? 0 : CLAMP(level, 0, 1);
}

static void raise_columns(EmLanePainter *self, EmRange range, double at_first, double level) {
  int first = 0, after = 0;
  if (!em_columns_find(self, range.from, range.to, &first, &after))
    return;
  for (int column = first; column < after; column++)
    self->values[column] = fmax(self->values[column], column == first ? at_first : level);
}

static void paint_levels(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const EmTheme *theme = self->painter->theme;
  em_columns_paint_heights(self, top, height,
                           em_color_mix(em_lane_color(theme, self->digest, lane), theme->background, 0.5));
}

void em_paint_counter_lane(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const EmSummary *buckets = em_columns_load(self, lane->track);
  for (guint i = 0; i < self->buckets->len; i++)
    raise_columns(
        self, (EmRange){buckets[i].ts, i + 1 < self->buckets->len ? buckets[i + 1].ts : G_MAXINT64},
        em_lane_level(lane, buckets[i].ts < self->axis.view.from ? buckets[i].last : buckets[i].max),
        em_lane_level(lane, buckets[i].last));
  paint_levels(self, lane, top, height);
}

void em_paint_metric_lane(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const GArray *readings = em_lane_readings(lane, self->digest->recording);
  for (guint i = 0; i < readings->len; i++) {
    const EmReading *reading = &g_array_index(readings, EmReading, i);
    const double level = em_lane_level(lane, reading->value);
    raise_columns(self, (EmRange){reading->from, reading->to}, level, level);
  }
  paint_levels(self, lane, top, height);
}
