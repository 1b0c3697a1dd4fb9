#include "draw/views/pie-picture.h"

#include "base/error.h"
#include "base/text.h"

/* As many as there are colours that everybody tells apart. */
#define MOST_SLICES 10
#define MARGIN 12
#define GREATEST_RADIUS 210
#define HOLE 0.52
#define LINE_HEIGHT 20
#define LEGEND_LINE 30
#define LEGEND_NUMBER 90

typedef struct {
  double x, y, radius;
} Circle;

/* Angles are in turns from the top. */
typedef struct {
  double from, to, weight;
  gint64 samples;
} Slice;

static Circle circle_of(const EmPiePicture *picture) {
  const EmBox area = picture->area;
  return (Circle){area.x + area.width / 2, area.y + area.height / 2,
                  CLAMP(MIN(area.width, area.height) / 2 - MARGIN, 1, GREATEST_RADIUS)};
}

guint em_pie_own_slices(const EmBreakdown *breakdown) {
  return MIN(breakdown->parts->len, MOST_SLICES);
}

static guint count_slices(const EmBreakdown *breakdown) {
  return MIN(breakdown->parts->len, MOST_SLICES + 1);
}

static Slice slice_of(const EmBreakdown *breakdown, guint index) {
  Slice slice = {0};
  for (guint i = 0; i < (index < MOST_SLICES ? index + 1 : breakdown->parts->len); i++) {
    const EmPart *part = em_breakdown_part(breakdown, i);
    if (i < index) {
      slice.from += em_breakdown_percent(breakdown, part->weight) / 100;
    } else {
      slice.weight += part->weight;
      slice.samples += part->samples;
    }
  }
  slice.to = slice.from + em_breakdown_percent(breakdown, slice.weight) / 100;
  return slice;
}

static char *name_slice(const EmBreakdown *breakdown, guint index) {
  const guint others = breakdown->parts->len - index;
  return index < MOST_SLICES || others == 1
             ? g_strdup(em_breakdown_part(breakdown, index)->label)
             : g_strdup_printf(ngettext("%u other", "%u others", others), others);
}

EmColor em_pie_color(const EmTheme *theme, const EmBreakdown *breakdown, guint part) {
  if (part >= MOST_SLICES)
    return em_color_mix(theme->background, theme->text, 0.25);
  const EmPick owner = em_breakdown_part(breakdown, part)->owner;
  return breakdown->level == EM_BY_PROCESS && owner.id ? em_color_of_owner(theme, breakdown->digest, owner)
                                                       : em_color_of_rank(theme, part);
}

gboolean em_pie_slice_at(const EmPiePicture *picture, double x, double y, guint *slice) {
  const Circle circle = circle_of(picture);
  const double distance = hypot(x - circle.x, y - circle.y),
               turn = fmod(atan2(x - circle.x, circle.y - y) / (2 * G_PI) + 1, 1);
  if (distance > circle.radius || distance < HOLE * circle.radius)
    return FALSE;
  for (*slice = 0; *slice < count_slices(picture->breakdown); ++*slice)
    if (turn < slice_of(picture->breakdown, *slice).to)
      return TRUE;
  return FALSE;
}

static double radians(double turn) {
  return (turn - 0.25) * 2 * G_PI;
}

static void trace_band(cairo_t *cr, Circle circle, Slice slice, double inner, double outer) {
  cairo_new_path(cr);
  cairo_arc(cr, circle.x, circle.y, outer, radians(slice.from), radians(slice.to));
  cairo_arc_negative(cr, circle.x, circle.y, inner, radians(slice.to), radians(slice.from));
  cairo_close_path(cr);
}

static EmLabel format_share(Slice slice) {
  return em_format_cell(EM_COLUMN_PERCENT, 100 * (slice.to - slice.from));
}

static void paint_slice(EmPainter *painter, const EmBreakdown *breakdown, Circle circle, guint index) {
  const Slice slice = slice_of(breakdown, index);
  const EmColor color = em_pie_color(painter->theme, breakdown, index);
  trace_band(painter->cr, circle, slice, HOLE * circle.radius, circle.radius);
  em_paint_color(painter, color, 1);
  cairo_fill_preserve(painter->cr);
  em_paint_color(painter, painter->theme->background, slice.samples < breakdown->samples);
  cairo_set_line_width(painter->cr, MIN(1.5, (slice.to - slice.from) * circle.radius));
  cairo_stroke(painter->cr);

  const double middle = (1 + HOLE) / 2 * circle.radius, angle = radians((slice.from + slice.to) / 2),
               width = em_text_measure(painter, format_share(slice).text, EM_TEXT_SMALL) + 4,
               across = width * fabs(sin(angle)) + 0.8 * LINE_HEIGHT * fabs(cos(angle));
  if (width < (1 - HOLE) * circle.radius && across < (slice.to - slice.from) * 2 * G_PI * middle)
    em_paint_text(painter,
                  (EmBox){circle.x + middle * cos(angle) - width / 2,
                          circle.y + middle * sin(angle) - LINE_HEIGHT / 2.0, width, LINE_HEIGHT},
                  format_share(slice).text, EM_TEXT_CENTER | EM_TEXT_SMALL, em_color_ink(color));
}

void em_pie_paint(EmPainter *painter, const EmPiePicture *picture) {
  const EmBreakdown *breakdown = picture->breakdown;
  const Circle circle = circle_of(picture);
  const double hole = HOLE * circle.radius;
  for (guint i = 0; i < count_slices(breakdown); i++)
    paint_slice(painter, breakdown, circle, i);
  g_autofree char *samples = g_strdup_printf(ngettext("%s sample", "%s samples", breakdown->samples),
                                             em_format_count((double)breakdown->samples).text);
  EmBox line = {circle.x - hole, circle.y - LINE_HEIGHT, 2 * hole, LINE_HEIGHT};
  em_paint_text(painter, line, em_breakdown_format(breakdown, breakdown->weight).text,
                EM_TEXT_CENTER | EM_TEXT_BOLD, painter->theme->text);
  line.y += LINE_HEIGHT;
  if (em_text_measure(painter, samples, EM_TEXT_SMALL) < line.width - 6)
    em_paint_text(painter, line, samples, EM_TEXT_CENTER | EM_TEXT_SMALL, painter->theme->dim_text);
}

void em_pie_paint_mark(EmPainter *painter, const EmPiePicture *picture, guint part) {
  const Circle circle = circle_of(picture);
  trace_band(painter->cr, circle, slice_of(picture->breakdown, MIN(part, MOST_SLICES)), circle.radius + 2,
             circle.radius + 7);
  em_paint_color(painter, em_pie_color(painter->theme, picture->breakdown, part), 1);
  cairo_fill(painter->cr);
}

void em_pie_paint_legend(EmPainter *painter, const EmBreakdown *breakdown, EmBox area) {
  const EmTheme *theme = painter->theme;
  const double right = area.x + area.width;
  for (guint i = 0; i < count_slices(breakdown); i++) {
    const Slice slice = slice_of(breakdown, i);
    const double y = area.y + area.height / 2 + (i - count_slices(breakdown) / 2.0) * LEGEND_LINE;
    g_autofree char *name = name_slice(breakdown, i);
    em_paint_rounded(painter, (EmBox){area.x, y + 9, 12, 12}, 6, em_pie_color(theme, breakdown, i), 1);
    em_paint_text(painter, (EmBox){area.x + 22, y, area.width - 22 - 2.5 * LEGEND_NUMBER, LEGEND_LINE}, name,
                  0, theme->text);
    em_paint_text(painter, (EmBox){right - 2.5 * LEGEND_NUMBER, y, 1.5 * LEGEND_NUMBER, LEGEND_LINE},
                  em_breakdown_format(breakdown, slice.weight).text, EM_TEXT_RIGHT, theme->dim_text);
    em_paint_text(painter, (EmBox){right - LEGEND_NUMBER, y, LEGEND_NUMBER, LEGEND_LINE},
                  format_share(slice).text, EM_TEXT_RIGHT, theme->text);
  }
}

GArray *em_pie_facts(const EmBreakdown *breakdown, guint index) {
  const Slice slice = slice_of(breakdown, index);
  g_autofree char *name = name_slice(breakdown, index);
  GArray *facts = em_facts_new();
  em_facts_add(facts, "", name);
  em_facts_add(facts, _("Share"), format_share(slice).text);
  em_facts_add(facts, _("Weight"), em_breakdown_format(breakdown, slice.weight).text);
  em_facts_add(facts, _("Samples"), em_format_count((double)slice.samples).text);
  return facts;
}
