#include "draw/timeline/columns.h"

#include "analysis/timeline/flows.h"
#include "base/error.h"
#include "store/query.h"

#include <math.h>

#define HATCH 6

EmLanePainter *em_lane_painter_new(EmPainter *painter, const EmTimelinePicture *picture) {
  EmLanePainter *self = g_new(EmLanePainter, 1);
  const EmAxis axis = em_timeline_axis(picture);
  const int width = (int)axis.width;
  *self = (EmLanePainter){painter,
                          picture,
                          picture->digest,
                          axis,
                          em_shift_for(axis.view, axis.width),
                          width,
                          g_array_new(FALSE, FALSE, sizeof(EmSummary)),
                          g_array_new(FALSE, FALSE, sizeof(EmGap)),
                          g_new(guint32, width),
                          g_new(double, width),
                          0,
                          0};
  em_gaps_find(picture->digest->recording, axis.view, G_GINT64_CONSTANT(1) << self->shift, self->gaps);
  return self;
}

void em_lane_painter_free(EmLanePainter *self) {
  g_array_unref(self->buckets);
  g_array_unref(self->gaps);
  g_free(self->colors);
  g_free(self->values);
  g_free(self);
}

void em_columns_clear(EmLanePainter *self) {
  self->last_key = -1;
  memset(self->colors, 0, self->width * sizeof *self->colors);
  memset(self->values, 0xff, self->width * sizeof *self->values); /* With all bits set, a double is NaN. */
}

const EmSummary *em_columns_load(EmLanePainter *self, EmTrackId track) {
  em_query_zoom(self->digest->recording, track, self->axis.view, self->shift, self->buckets);
  return (const EmSummary *)self->buckets->data;
}

gboolean em_columns_find(const EmLanePainter *self, gint64 start, gint64 end, int *first, int *after) {
  if (end < self->axis.view.from || start > self->axis.view.to)
    return FALSE;
  const double left = em_axis_x(&self->axis, start) - self->axis.x,
               right = em_axis_x(&self->axis, end) - self->axis.x;
  *first = (int)CLAMP(left, 0, self->width - 1);
  *after = (int)CLAMP(right, *first + 1, self->width);
  return TRUE;
}

/* On a screen, one stretched row of pixels; in a document, a rectangle for each run of one colour. */
void em_columns_paint_colors(EmLanePainter *self, double top, double height) {
  cairo_t *cr = self->painter->cr;
  int from = 0, to = self->width;
  while (from < to && !self->colors[from])
    from++;
  while (from < to && !self->colors[to - 1])
    to--;
  if (from < to && cairo_surface_get_type(cairo_get_target(cr)) == CAIRO_SURFACE_TYPE_IMAGE) {
    cairo_surface_t *row = cairo_image_surface_create_for_data(
        (guchar *)self->colors, CAIRO_FORMAT_ARGB32, self->width, 1, self->width * (int)sizeof *self->colors);
    em_paint_clip(self->painter, (EmBox){self->axis.x + from, top, to - from, height});
    cairo_set_source_surface(cr, row, self->axis.x, top);
    cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_REPEAT);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(row);
    return;
  }
  for (int first = from, after = from; first < to; first = after) {
    while (after < to && self->colors[after] == self->colors[first])
      after++;
    if (self->colors[first])
      em_paint_box(self->painter, (EmBox){self->axis.x + first, top, after - first, height},
                   self->colors[first] & ~EM_OPAQUE, 1);
  }
}

void em_columns_paint_heights(EmLanePainter *self, double top, double height, EmColor color) {
  for (int first = 0, after = 1; first < self->width; first = after++) {
    if (isnan(self->values[first]))
      continue;
    const double pixels = round(self->values[first] * height), bar = CLAMP(pixels, 1, height);
    while (after < self->width && round(self->values[after] * height) == pixels)
      after++;
    cairo_rectangle(self->painter->cr, self->axis.x + first, top + height - bar, after - first, bar);
  }
  em_paint_color(self->painter, color, 1);
  cairo_fill(self->painter->cr);
}

void em_columns_paint_unknown(EmLanePainter *self, EmRange range, double top, double height) {
  const EmTheme *theme = self->painter->theme;
  cairo_t *cr = self->painter->cr;
  int first = 0, after = 0;
  if (!em_columns_find(self, range.from, range.to, &first, &after))
    return;
  cairo_surface_t *tile = cairo_image_surface_create(CAIRO_FORMAT_RGB24, HATCH, HATCH);
  guint32 *pixels = (guint32 *)cairo_image_surface_get_data(tile);
  for (int y = 0; y < HATCH; y++)
    for (int x = 0; x < HATCH; x++)
      pixels[y * HATCH + x] =
          EM_OPAQUE |
          (x + y == HATCH - 1 ? em_color_mix(theme->background, theme->dim_text, 0.6) : theme->shade);
  cairo_surface_mark_dirty(tile);
  cairo_set_source_surface(cr, tile, 0, top);
  cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_REPEAT);
  cairo_rectangle(cr, self->axis.x + first, top, after - first, height);
  cairo_fill(cr);
  cairo_surface_destroy(tile);
  if (after - first < 4 * EM_LABEL_WIDTH)
    return;
  const EmBox label = {self->axis.x + first + 4, top + round(height / 2) - 7,
                       em_text_measure(self->painter, _("Unknown"), EM_TEXT_SMALL) + 8, 14};
  em_paint_box(self->painter, label, theme->shade, 1);
  em_paint_text(self->painter, label, _("Unknown"), EM_TEXT_SMALL | EM_TEXT_CENTER, theme->dim_text);
}
