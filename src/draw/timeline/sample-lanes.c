/* Lanes of samples: bars from afar, a marker for each sample from near, and the flame chart. The work depends
 * on the columns, not on the samples. */
#include "draw/timeline/columns.h"

#include <math.h>

#define MARKER 15
/* Samples get markers once they are this many pixels apart. */
#define MARKER_SPACING 12
#define BAR_WIDTH 3
/* Fewer would make a comb rather than a load. */
#define SAMPLES_IN_BAR 5
#define PALE 0.72

static double pixel_of(const EmAxis *axis) {
  return (double)(axis->view.to - axis->view.from) / axis->width;
}

gboolean em_lane_has_markers(const EmLane *lane, const EmAxis *axis) {
  const gboolean is_parent = !em_lane_has_owner(lane) && g_hash_table_size(lane->series->index->series) > 1;
  return !is_parent && (double)lane->series->index->gap >= MARKER_SPACING * pixel_of(axis);
}

/* Bars are whole numbers of periods, so that a steady load is level. */
EmRange em_lane_bar_at(const EmLane *lane, const EmAxis *axis, gint64 ts) {
  const EmSampleIndex *index = lane->series->index;
  const EmRange span = em_recording_span(index->recording);
  const double gap = (double)index->gap, least = MAX(BAR_WIDTH * pixel_of(axis), 1);
  const gint64 length = (gint64)MIN(index->has_usage ? gap * em_round_step(MAX(least / gap, SAMPLES_IN_BAR))
                                                     : em_round_step(least),
                                    1e18),
               from = span.from + (MAX(ts, span.from) - span.from) / length * length;
  return (EmRange){from, from < span.to ? MIN(from + length, span.to + 1) : from + length};
}

static double measure(const EmLane *lane, EmRange bar, double weight, double time) {
  return lane->shows_usage ? em_sample_series_usage(lane->series, time, bar) : weight;
}

/* Usage fills the lane at one CPU or at the most in view, and a count at the most in view. The blank part of
 * a bar is its pale top. */
void em_paint_sample_bars(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const EmTheme *theme = self->painter->theme;
  g_autofree double *named = g_memdup2(self->values, self->width * sizeof *named);
  double most = lane->shows_usage ? 1 : G_MINDOUBLE;
  gboolean has_blank = FALSE;
  for (guint next =
           em_sample_series_find(lane->series, em_lane_bar_at(lane, &self->axis, self->axis.view.from).from);
       next < lane->series->order->len;) {
    const EmRange bar = em_lane_bar_at(lane, &self->axis, em_sample_series_at(lane->series, next)->ts);
    const EmSampleTotal total = em_sample_series_total(lane->series, bar);
    const double all = measure(lane, bar, total.weight, total.time);
    int first = 0, after = 0;
    if (!em_columns_find(self, bar.from, bar.to, &first, &after))
      break;
    for (int column = first; column < after && all > 0; column++) {
      self->values[column] = all;
      named[column] = total.blank_count == total.count
                          ? NAN
                          : all * (lane->shows_usage ? 1 - total.blank_time / total.time
                                                     : 1 - total.blank_weight / total.weight);
    }
    /* The last bar may be too short to judge the others by. */
    most =
        bar.to <= em_recording_span(self->digest->recording).to || !lane->shows_usage ? MAX(most, all) : most;
    has_blank |= total.blank_count > 0;
    next += MAX((guint)total.count, 1);
  }
  const EmColor color = em_lane_color(theme, self->digest, lane);
  for (int column = 0; has_blank && column < self->width; column++)
    self->values[column] /= most;
  if (has_blank)
    em_columns_paint_heights(self, top, height, em_color_mix(color, theme->background, PALE));
  for (int column = 0; column < self->width; column++)
    self->values[column] = named[column] / most;
  em_columns_paint_heights(self, top, height, em_color_mix(color, theme->background, 0.15));
}

/* Of samples whose markers would overlap, the first has one, and each of the others a tick beneath. */
void em_paint_sample_markers(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const EmTheme *theme = self->painter->theme;
  const EmSampleSeries *series = lane->series;
  double free_from = -MARKER;
  em_paint_clip(self->painter, (EmBox){self->axis.x, top, self->width, height});
  for (guint next = em_sample_series_find(series, self->axis.view.from); next < series->order->len;) {
    const EmLaneSample *sample = em_sample_series_at(series, next);
    if (sample->ts > self->axis.view.to)
      break;
    const double x = floor(em_axis_x(&self->axis, sample->ts));
    const EmColor own = em_color_of_owner(
                      theme, self->digest,
                      em_track_owner(em_catalog_track(self->digest->catalog, sample->track))),
                  color = sample->is_blank ? em_color_mix(own, theme->background, PALE) : own;
    const EmBox box = {x - (MARKER - 1) / 2.0, top + 5, MARKER, MARKER};
    self->colors[(int)CLAMP(x - self->axis.x, 0, self->width - 1)] = EM_OPAQUE | color;
    if (x >= free_from) {
      em_paint_rounded(self->painter, box, 4, color, 1);
      em_paint_text(self->painter, box, "P", EM_TEXT_SMALL | EM_TEXT_BOLD | EM_TEXT_CENTER,
                    sample->is_blank ? theme->dim_text : em_color_ink(color));
      free_from = x + MARKER_SPACING - 2;
    }
    next = MAX(next + 1, em_sample_series_find(series, em_axis_time(&self->axis, x + 1)));
  }
  em_columns_paint_colors(self, top + 5 + MARKER, height - MARKER - 8);
  cairo_restore(self->painter->cr);
}

const EmLaneSample *em_lane_sample_at(const EmLane *lane, const EmAxis *axis, double x) {
  const EmSampleSeries *series = lane->series;
  const gint64 ts = em_axis_time(axis, x);
  if (lane->form == EM_FORM_CHART)
    return em_sample_series_during(
        series, (EmRange){em_axis_time(axis, floor(x)), em_axis_time(axis, floor(x) + 1) + 1});
  const EmLaneSample *best = NULL;
  double nearest = MARKER / 2.0 + 1;
  const guint after = em_sample_series_find(series, ts);
  for (guint i = after - (after > 0); em_lane_has_markers(lane, axis) && i <= after && i < series->order->len;
       i++) {
    const double distance = fabs(em_axis_x(axis, em_sample_series_at(series, i)->ts) - x);
    best = distance < nearest ? em_sample_series_at(series, i) : best;
    nearest = MIN(nearest, distance);
  }
  return best;
}

static EmStackId node_at(const EmStacks *stacks, const EmLaneSample *sample, guint level) {
  EmStackId node = level < sample->depth ? sample->stack : 0;
  for (guint depth = sample->depth; node && depth > level + 1; depth--)
    node = stacks->nodes[node].parent;
  return node;
}

const EmFrameRow *em_lane_frame_at(const EmLane *lane, const EmLaneSample *sample, guint level) {
  const EmStacks *stacks = lane->series->index->stacks;
  const EmStackId node = node_at(stacks, sample, level);
  return node ? &stacks->frames[stacks->nodes[node].frame] : NULL;
}

static gboolean is_same_function(const EmFrameRow *a, const EmFrameRow *b) {
  return a == b || (a && b && a->symbol == b->symbol && a->library == b->library &&
                    (a->symbol || a->address == b->address));
}

static EmColor color_of_frame(const EmLanePainter *self, const EmFrameRow *frame, gboolean is_blank) {
  const EmCatalog *catalog = self->digest->catalog;
  const EmFunction function = {em_catalog_text(catalog, frame->symbol),
                               em_catalog_text(catalog, frame->library), frame->flags, TRUE};
  return is_blank ? self->painter->theme->grid : em_color_of_function(self->painter->theme, &function);
}

typedef struct {
  const EmLaneSample *sample;
  guint shared; /* The levels that it continues from the column before. */
  const EmFrameRow *frames[EM_CHART_DEPTH];
} Column;

static void paint_chart_level(EmLanePainter *self, const Column *columns, guint level, double top) {
  for (gboolean is_label = FALSE; is_label <= TRUE; is_label++) {
    for (int first = 0, after = 1; first < self->width; first = after++) {
      const EmFrameRow *frame = columns[first].frames[level];
      while (after < self->width && columns[after].shared > level)
        after++;
      if (frame && !is_label) {
        const guint32 color = EM_OPAQUE | color_of_frame(self, frame, columns[first].sample->is_blank);
        for (int column = first; column < after - (after - first > 4); column++)
          self->colors[column] = color;
      } else if (frame && after - first >= EM_LABEL_WIDTH) {
        g_autofree char *name = em_sample_frame_name(self->digest->catalog, frame);
        em_paint_text(self->painter,
                      (EmBox){self->axis.x + first + 3, top, after - first - 6, EM_CHART_ROW - 1}, name,
                      EM_TEXT_SMALL, em_color_ink(self->colors[first] & ~EM_OPAQUE));
      }
    }
    if (!is_label)
      em_columns_paint_colors(self, top, EM_CHART_ROW - 1);
  }
}

/* Each column shows one sample. Neighbours of one thread join as far down as their functions agree. */
void em_paint_flame_chart(EmLanePainter *self, const EmLane *lane, double top) {
  const EmStacks *stacks = lane->series->index->stacks;
  g_autofree Column *columns = g_new0(Column, self->width);
  for (int x = 0; x < self->width; x++) {
    Column *column = &columns[x];
    if (!(column->sample = em_lane_sample_at(lane, &self->axis, self->axis.x + x)))
      continue;
    const guint depth = MIN(column->sample->depth, EM_CHART_DEPTH);
    EmStackId node = depth ? node_at(stacks, column->sample, depth - 1) : 0;
    for (guint level = depth; level-- > 0; node = stacks->nodes[node].parent)
      column->frames[level] = &stacks->frames[stacks->nodes[node].frame];
    while (x > 0 && column[-1].sample && column[-1].sample->track == column->sample->track &&
           column->shared < depth &&
           is_same_function(column->frames[column->shared], column[-1].frames[column->shared]))
      column->shared++;
  }
  for (guint level = 0; level < lane->series->depth; level++) {
    const double y = top + level * EM_CHART_ROW;
    if (y + EM_CHART_ROW < 0 || y > self->picture->height)
      continue;
    em_columns_clear(self);
    paint_chart_level(self, columns, level, y);
  }
}
