#include "draw/timeline/arrows.h"

#include <math.h>

#define HEAD 7
/* cairo's coordinates are limited, so ends far out of view come this near. */
#define FAR 20000

/* The height of the middle of each track's lane, by track; NaN where there is none. To be freed. */
static double *find_tracks(const EmTimelinePicture *picture) {
  const guint count = em_catalog_count(picture->digest->catalog, EM_TRACKS);
  const double top = em_timeline_area(picture, FALSE).y;
  double *heights = g_new(double, count);
  for (guint track = 0; track < count; track++)
    heights[track] = NAN;
  for (guint index = picture->places->len; index-- > 0;) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    const EmLane *lane = em_timeline_lane(picture, place);
    const EmBox box = em_timeline_box_of(picture, place), pinned = em_timeline_area(picture, TRUE);
    double y = box.y + box.height / 2;
    /* A lane that has scrolled under the pinned ones must not be taken for one of them. */
    y = place->is_pinned ? MIN(y, pinned.y + pinned.height) : y < top && picture->pinned_count ? top : y;
    const guint folded =
        picture->is_open[place->lane] ? 0 : lane->levels + (place->is_pinned ? 0 : lane->members);
    for (guint i = 0; i <= folded; i++)
      if (lane[i].track && !(i && lane[i].is_hidden))
        heights[lane[i].track] = y;
  }
  return heights;
}

static void paint_arrow(EmPainter *painter, const EmAxis *axis, const double *heights, const EmArrow *arrow,
                        double width, EmColor color) {
  cairo_t *cr = painter->cr;
  const double x0 = fmin(fmax(em_axis_x(axis, arrow->from_ts), -FAR), FAR),
               x1 = fmin(fmax(em_axis_x(axis, arrow->to_ts), -FAR), FAR);
  if (isnan(heights[arrow->from_track]) || isnan(heights[arrow->to_track]))
    return;
  const double y0 = CLAMP(heights[arrow->from_track], -FAR, FAR),
               y1 = CLAMP(heights[arrow->to_track], -FAR, FAR), angle = atan2(y1 - y0, x1 - x0);
  if (hypot(x1 - x0, y1 - y0) < HEAD)
    return;
  cairo_move_to(cr, x0, y0);
  cairo_line_to(cr, x1 - HEAD * 0.8 * cos(angle), y1 - HEAD * 0.8 * sin(angle));
  /* A rim sets a bold one off from the lanes. */
  cairo_set_line_width(cr, width + 2);
  em_paint_color(painter, painter->theme->background, 0.7);
  if (width > 1)
    cairo_stroke_preserve(cr);
  cairo_set_line_width(cr, width);
  em_paint_color(painter, color, width > 1 ? 1 : 0.75);
  cairo_stroke(cr);
  cairo_arc(cr, x0, y0, width + 0.8, 0, 2 * G_PI);
  cairo_move_to(cr, x1, y1);
  for (int side = -1; side <= 1; side += 2)
    cairo_line_to(cr, x1 - (HEAD + width) * cos(angle + side * 0.42),
                  y1 - (HEAD + width) * sin(angle + side * 0.42));
  cairo_fill(cr);
}

static void paint_all(EmPainter *painter, const EmTimelinePicture *picture, const GArray *arrows,
                      double width) {
  if (!arrows->len)
    return;
  const EmAxis axis = em_timeline_axis(picture);
  const guint tracks = em_catalog_count(picture->digest->catalog, EM_TRACKS);
  g_autofree double *heights = find_tracks(picture);
  em_paint_clip(painter, (EmBox){axis.x, EM_TIMELINE_RULER, axis.width, picture->height - EM_TIMELINE_RULER});
  for (guint i = 0; i < arrows->len; i++) {
    const EmArrow *arrow = &g_array_index(arrows, EmArrow, i);
    if (arrow->from_track < tracks && arrow->to_track < tracks)
      paint_arrow(painter, &axis, heights, arrow, width,
                  arrow->is_red ? em_color_of_alarm(painter->theme) : painter->theme->text);
  }
  cairo_restore(painter->cr);
}

void em_timeline_paint_arrows(EmPainter *painter, const EmTimelinePicture *picture, const GArray *arrows) {
  paint_all(painter, picture, arrows, 2);
}

void em_timeline_paint_flows(EmPainter *painter, const EmTimelinePicture *picture, const GArray *flows,
                             gboolean is_bold) {
  g_autoptr(GArray) arrows = g_array_new(FALSE, FALSE, sizeof(EmArrow));
  for (guint i = 0; i < flows->len; i++) {
    const EmFlowRow *flow = &g_array_index(flows, EmFlowRow, i);
    g_array_append_vals(
        arrows, &(EmArrow){flow->from_track, flow->ts, flow->to_track, flow->ts + MAX(flow->dur, 0), FALSE},
        1);
  }
  paint_all(painter, picture, arrows, is_bold ? 2 : 1);
}
