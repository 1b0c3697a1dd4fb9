#include "draw/timeline/marks.h"

#include "base/text.h"
#include "draw/lane-picture.h"
#include "draw/timeline/names.h"
#include "store/query.h"

#include <math.h>

#define PENNANT 14
#define PENNANT_LETTER 7
#define LONGEST_PENNANT 160

static void tint_lane(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                      gconstpointer unused) {
  const EmAxis axis = em_timeline_axis(picture);
  const EmBox box = em_timeline_box_of(picture, place);
  const EmLane *lane = em_timeline_lane(picture, place);
  if (em_lane_tick(picture->selection, lane) >= EM_TICK_MIXED)
    em_paint_range(painter, &axis, picture->selection->range, box.y, box.y + box.height);
}

void em_timeline_paint_selection(EmPainter *painter, const EmTimelinePicture *picture) {
  const EmAxis axis = em_timeline_axis(picture);
  const gboolean has_box = em_selection_has_box(picture->selection);
  em_paint_range(painter, &axis, picture->selection->range, 0, has_box ? EM_TIMELINE_RULER : picture->height);
  if (has_box)
    em_timeline_paint_places(painter, picture, axis.x, tint_lane, NULL);
}

/* A sample is on the lanes of its CPU, its process and its thread. */
static gboolean has_marker(const EmTimelinePicture *picture, const EmLane *lane, const EmItem *item) {
  const EmCatalog *catalog = picture->digest->catalog;
  const EmTrack *track = em_catalog_track(catalog, item->track);
  const EmAxis axis = em_timeline_axis(picture);
  const gint64 owners[] = {[EM_PICK_PROCESS] = em_catalog_track_process(catalog, track),
                           [EM_PICK_THREAD] = track->utid,
                           [EM_PICK_CPU] = item->sample.cpu};
  return lane->form == EM_FORM_SAMPLES && track->kind == EM_TRACK_SAMPLE &&
         track->name == lane->series->index->event && owners[lane->key.owner.kind] == lane->key.owner.id &&
         em_lane_has_markers(lane, &axis);
}

static void outline_item(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                         gconstpointer data) {
  const EmItem *item = data;
  const EmLane *lane = em_timeline_lane(picture, place);
  const EmAxis axis = em_timeline_axis(picture);
  const EmBox box = em_timeline_box_of(picture, place);
  const double left = fmax(floor(em_axis_x(&axis, item->ts)), axis.x - 12),
               right = fmin(em_axis_x(&axis, em_interval_end(item->ts, item->dur)), picture->width + 4);
  if (right < left)
    return;
  if (lane->track == item->track)
    em_paint_outline(painter, (EmBox){left, box.y + 1, right - left, box.height - 3}, painter->theme->text);
  else if (has_marker(picture, lane, item))
    em_paint_outline(painter, (EmBox){left - 8, box.y + 4, 17, 17}, painter->theme->text);
}

void em_timeline_paint_outline(EmPainter *painter, const EmTimelinePicture *picture, const EmItem *item) {
  if (item->track)
    em_timeline_paint_places(painter, picture, EM_TIMELINE_NAMES, outline_item, item);
}

typedef struct {
  EmTrackId track;
  double value;
} Value;

/* Parts that are less than a pixel apart are one. From afar, a column counts if its least, greatest or last
 * reading has the value. */
static void mark_value(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                       gconstpointer data) {
  const Value *wanted = data;
  const EmLane *lane = em_timeline_lane(picture, place);
  const EmAxis axis = em_timeline_axis(picture);
  const EmRange range = {MAX(axis.view.from, picture->selection->range.from),
                         MIN(axis.view.to, picture->selection->range.to)};
  if (lane->track != wanted->track || lane->form != EM_FORM_COUNTER || range.to <= range.from)
    return;
  const EmBox box = em_timeline_box_of(picture, place);
  const double y = box.y + box.height - 2 - round(em_lane_level(lane, wanted->value) * (box.height - 6));
  const EmColor color =
      em_color_mix(em_lane_color(painter->theme, picture->digest, lane), painter->theme->text, 0.25);
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  em_query_zoom(picture->digest->recording, lane->track, range, em_shift_for(axis.view, axis.width), buckets);
  double reached = -2;
  for (guint i = 0; i < buckets->len; i++) {
    const EmSummary *bucket = &g_array_index(buckets, EmSummary, i);
    const gint64 end = bucket->last != wanted->value ? bucket->ts
                       : i + 1 < buckets->len        ? bucket[1].ts
                                                     : G_MAXINT64;
    if ((bucket->last != wanted->value && bucket->min != wanted->value && bucket->max != wanted->value) ||
        end <= range.from || bucket->ts >= range.to)
      continue;
    const double left = floor(em_axis_x(&axis, MAX(bucket->ts, range.from))),
                 right = fmax(floor(em_axis_x(&axis, MIN(end, range.to))), left + 1);
    em_paint_box(painter, (EmBox){left, y - 2, right - left, 3}, color, 1);
    if (left > reached + 1)
      em_paint_rounded(painter, (EmBox){left - 3.5, y - 4, 7, 7}, 3.5, color, 1);
    reached = right;
  }
}

void em_timeline_paint_value(EmPainter *painter, const EmTimelinePicture *picture, EmTrackId track,
                             double value) {
  if (track)
    em_timeline_paint_places(painter, picture, EM_TIMELINE_NAMES, mark_value, &(Value){track, value});
}

void em_timeline_paint_measure(EmPainter *painter, const EmTimelinePicture *picture, EmRange range) {
  const EmTheme *theme = painter->theme;
  const EmAxis axis = em_timeline_axis(picture);
  if (range.to < axis.view.from || range.from > axis.view.to)
    return;
  const EmLabel length = em_format_duration((double)(range.to - range.from));
  const double left = floor(fmax(em_axis_x(&axis, range.from), axis.x - 2)),
               right = floor(fmin(em_axis_x(&axis, range.to), picture->width + 2)),
               width = em_text_measure(painter, length.text, EM_TEXT_SMALL | EM_TEXT_BOLD) + 14;
  const double x = right - left > width + 16            ? round((left + right - width) / 2)
                   : right + width + 6 < picture->width ? right + 6
                                                        : left - width - 6;
  const EmBox label = {x, 3, width, EM_TIMELINE_RULER - 7};
  em_paint_clip(painter, (EmBox){axis.x, 0, axis.width, picture->height});
  em_paint_box(painter,
               (EmBox){MIN(left, x) - 4, 0, MAX(right, x + width) - MIN(left, x) + 8, EM_TIMELINE_RULER - 1},
               theme->background, 1);
  em_paint_box(painter, (EmBox){left, 11, right - left, 2}, theme->text, 1);
  for (int side = 0; side < 2; side++) {
    em_paint_box(painter, (EmBox){side ? right - 1 : left, 4, 2, 16}, theme->text, 1);
    em_paint_box(painter, (EmBox){side ? right : left, 20, 1, picture->height}, theme->text, 0.55);
  }
  em_paint_rounded(painter, label, 5, theme->text, 1);
  em_paint_text(painter, label, length.text, EM_TEXT_SMALL | EM_TEXT_BOLD | EM_TEXT_CENTER,
                theme->background);
  cairo_restore(painter->cr);
}

/* As wide as its name, but it stops at the next flag. It is not measured, so that finding it needs no font.
 */
static EmBox box_of_flag(const EmAxis *axis, const GArray *flags, guint index) {
  const EmFlag *flag = &g_array_index(flags, EmFlag, index);
  const double x = floor(em_axis_x(axis, flag->ts)),
               room = index + 1 < flags->len ? em_axis_x(axis, flag[1].ts) - x - 2 : LONGEST_PENNANT,
               wanted = PENNANT + PENNANT_LETTER * (double)em_text_width(flag->name);
  return (EmBox){x, 3, fmax(floor(fmin(fmin(wanted, room), LONGEST_PENNANT)), PENNANT), 17};
}

static void paint_pennant(EmPainter *painter, EmBox box, double bottom, EmColor color, double alpha) {
  em_paint_box(painter, (EmBox){box.x, box.y + box.height, 1, bottom - box.y - box.height}, color, alpha);
  cairo_move_to(painter->cr, box.x, box.y);
  cairo_rel_line_to(painter->cr, box.width, 0);
  cairo_rel_line_to(painter->cr, -4, box.height / 2);
  cairo_rel_line_to(painter->cr, 4, box.height / 2);
  cairo_rel_line_to(painter->cr, -box.width, 0);
  cairo_fill(painter->cr);
}

void em_timeline_paint_flags(EmPainter *painter, const EmTimelinePicture *picture, const GArray *flags) {
  const EmAxis axis = em_timeline_axis(picture);
  for (guint i = 0; i < flags->len; i++) {
    const EmFlag *flag = &g_array_index(flags, EmFlag, i);
    if (flag->ts < axis.view.from || flag->ts > axis.view.to)
      continue;
    const EmBox box = box_of_flag(&axis, flags, i);
    const EmColor color = em_color_of_flag(flag->color);
    paint_pennant(painter, box, picture->height, color, 1);
    em_paint_text(painter, (EmBox){box.x + 4, box.y, box.width - 8, box.height}, flag->name, EM_TEXT_SMALL,
                  em_color_ink(color));
  }
}

void em_timeline_paint_new_flag(EmPainter *painter, double x) {
  paint_pennant(painter, (EmBox){floor(x), 3, PENNANT, 17}, EM_TIMELINE_RULER, painter->theme->dim_text, 0.5);
}

int em_timeline_flag_at(const EmTimelinePicture *picture, const GArray *flags, double x) {
  const EmAxis axis = em_timeline_axis(picture);
  for (guint i = flags->len; i-- > 0;) {
    const EmBox box = box_of_flag(&axis, flags, i);
    if (box.x >= axis.x && x >= box.x - 3 && x < box.x + box.width)
      return (int)i;
  }
  return -1;
}
