#include "draw/painter.h"

#include "base/text.h"

#include <math.h>

#define CACHED_LAYOUTS 8192
/* Or a growing recording would fill the cache with times that are never shown again. */
#define LAYOUT_LIFE G_TIME_SPAN_MINUTE
/* Ellipsised text is laid out in steps of this many pixels, so that it stays cached while zooming. */
#define WIDTH_STEP 8
#define LONGEST_TEXT 400
#define TICK_SPACING 96
#define CARD_LINE 19
#define CARD_PADDING 10
#define CARD_WIDTH 560

typedef struct {
  gint64 made;
  char key[];
} Cached;

EmPainter *em_painter_new(const EmTheme *theme, const char *family) {
  EmPainter *painter = g_new(EmPainter, 1);
  *painter = (EmPainter){NULL, theme, pango_font_map_create_context(pango_cairo_font_map_get_default()),
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_object_unref)};
  PangoFontDescription *font = pango_font_description_new();
  pango_font_description_set_family(font, family ? family : "Cantarell,Sans");
  pango_context_set_font_description(painter->context, font);
  pango_font_description_free(font);
  cairo_font_options_t *options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
  pango_cairo_context_set_font_options(painter->context, options);
  cairo_font_options_destroy(options);
  return painter;
}

void em_painter_free(EmPainter *painter) {
  g_hash_table_unref(painter->layouts);
  g_queue_clear_full(&painter->keys, g_free);
  g_object_unref(painter->context);
  g_free(painter);
}

void em_paint_color(EmPainter *painter, EmColor color, double alpha) {
  cairo_set_source_rgba(painter->cr, (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0,
                        (color & 0xff) / 255.0, alpha);
}

void em_paint_box(EmPainter *painter, EmBox box, EmColor color, double alpha) {
  em_paint_color(painter, color, alpha);
  cairo_rectangle(painter->cr, box.x, box.y, box.width, box.height);
  cairo_fill(painter->cr);
}

void em_paint_outline(EmPainter *painter, EmBox box, EmColor color) {
  em_paint_color(painter, color, 1);
  cairo_set_line_width(painter->cr, 2);
  cairo_rectangle(painter->cr, round(box.x), round(box.y), MAX(round(box.width), 2), round(box.height));
  cairo_stroke(painter->cr);
}

void em_paint_rounded(EmPainter *painter, EmBox box, double radius, EmColor color, double alpha) {
  em_paint_color(painter, color, alpha);
  cairo_new_sub_path(painter->cr);
  for (int corner = 0; corner < 4; corner++)
    cairo_arc(painter->cr, corner % 3 ? box.x + radius : box.x + box.width - radius,
              corner < 2 ? box.y + box.height - radius : box.y + radius, radius, corner * G_PI_2,
              (corner + 1) * G_PI_2);
  cairo_fill(painter->cr);
}

void em_paint_clip(EmPainter *painter, EmBox box) {
  cairo_save(painter->cr);
  cairo_rectangle(painter->cr, box.x, box.y, box.width, box.height);
  cairo_clip(painter->cr);
}

static void remember_layout(EmPainter *painter, const char *key, PangoLayout *layout) {
  const gsize size = strlen(key) + 1;
  Cached *newest = g_malloc(sizeof *newest + size);
  newest->made = g_get_monotonic_time();
  g_hash_table_insert(painter->layouts, memcpy(newest->key, key, size), layout);
  g_queue_push_tail(&painter->keys, newest);
  /* Two at a time shrink the cache, and hold up no frame. */
  for (int i = 0; i < 2; i++) {
    const Cached *oldest = g_queue_peek_head(&painter->keys);
    if (painter->keys.length <= CACHED_LAYOUTS && newest->made - oldest->made < LAYOUT_LIFE)
      break;
    g_hash_table_remove(painter->layouts, oldest->key);
    g_free(g_queue_pop_head(&painter->keys));
  }
}

/* `width` is -1 for no limit. */
static PangoLayout *get_layout(EmPainter *painter, const char *text, EmTextStyle style, int width) {
  char key[LONGEST_TEXT + 32];
  const int prefix = g_snprintf(key, sizeof key, "%d %d ", style & (EM_TEXT_BOLD | EM_TEXT_SMALL), width);
  g_strlcpy(key + prefix, text, LONGEST_TEXT);
  PangoLayout *layout = g_hash_table_lookup(painter->layouts, key);
  if (layout)
    return layout;
  g_autofree char *printable = em_text_printable(key + prefix);
  g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes,
                         pango_attr_size_new_absolute((style & EM_TEXT_SMALL ? 12 : 13) * PANGO_SCALE));
  pango_attr_list_insert(
      attributes, pango_attr_weight_new(style & EM_TEXT_BOLD ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL));
  pango_attr_list_insert(attributes, pango_attr_font_features_new("tnum"));
  layout = pango_layout_new(painter->context);
  pango_layout_set_attributes(layout, attributes);
  pango_layout_set_text(layout, printable, -1);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width(layout, width < 0 ? -1 : width * PANGO_SCALE);
  remember_layout(painter, key, layout);
  return layout;
}

double em_text_measure(EmPainter *painter, const char *text, EmTextStyle style) {
  int width = 0;
  pango_layout_get_pixel_size(get_layout(painter, text, style, -1), &width, NULL);
  return width;
}

void em_paint_text(EmPainter *painter, EmBox box, const char *text, EmTextStyle style, EmColor color) {
  if (!text || box.width < WIDTH_STEP)
    return;
  const gboolean fits = em_text_measure(painter, text, style) <= box.width;
  if (!fits && box.width < 3 * WIDTH_STEP)
    return;
  PangoLayout *layout =
      get_layout(painter, text, style, fits ? -1 : (int)box.width / WIDTH_STEP * WIDTH_STEP);
  int width = 0, height = 0;
  pango_layout_get_pixel_size(layout, &width, &height);
  const double slack = (box.width - width) * (style & EM_TEXT_RIGHT ? 1 : style & EM_TEXT_CENTER ? 0.5 : 0);
  em_paint_color(painter, color, 1);
  cairo_move_to(painter->cr, round(box.x + slack), round(box.y + (box.height - height) / 2));
  pango_cairo_show_layout(painter->cr, layout);
  cairo_new_path(painter->cr);
}

double em_round_step(double least) {
  const double power = pow(10, floor(log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

gint64 em_time_step(double least) {
  static const gint64 minutes[] = {1, 2, 5, 10, 15, 30, 60, 2 * 60, 3 * 60, 6 * 60, 12 * 60, 24 * 60};
  for (guint i = 0; least > 20.0 * EM_SECOND && i < G_N_ELEMENTS(minutes); i++)
    if (least <= (double)(minutes[i] * 60 * EM_SECOND))
      return least <= 30.0 * EM_SECOND ? 30 * EM_SECOND : minutes[i] * 60 * EM_SECOND;
  const double unit = least > 20.0 * EM_SECOND ? 86400.0 * EM_SECOND : 1;
  return (gint64)CLAMP(em_round_step(least / unit) * unit, 1, 1e18);
}

EmLabel em_format_tick(gint64 time, gint64 step) {
  const gint64 minutes = time / EM_SECOND / 60;
  if (step < 60 * EM_SECOND)
    return em_format_time(time, step);
  if (minutes < 60)
    return em_label("%d min", (int)minutes);
  return minutes % 60 ? em_label("%d h %d min", (int)(minutes / 60), (int)(minutes % 60))
                      : em_label("%d h", (int)(minutes / 60));
}

void em_paint_ruler(EmPainter *painter, const EmAxis *axis, EmBox labels, double top, double bottom) {
  const gint64 step =
      em_time_step((double)(axis->view.to - axis->view.from) * TICK_SPACING / MAX(axis->width, TICK_SPACING));
  for (gint64 time = (axis->view.from - axis->origin + step - 1) / step * step;
       time <= axis->view.to - axis->origin; time += step) {
    const double x = floor(em_axis_x(axis, axis->origin + time));
    const EmLabel label = em_format_tick(time, step);
    em_paint_box(painter, (EmBox){x, top, 1, bottom - top}, painter->theme->grid, 1);
    if (labels.height > 0 &&
        x + 4 + em_text_measure(painter, label.text, EM_TEXT_SMALL) <= labels.x + labels.width)
      em_paint_text(painter, (EmBox){x + 4, labels.y, 2 * TICK_SPACING, labels.height}, label.text,
                    EM_TEXT_SMALL, painter->theme->dim_text);
  }
}

void em_paint_range(EmPainter *painter, const EmAxis *axis, EmRange range, double top, double bottom) {
  if (range.to <= axis->view.from || range.from >= axis->view.to ||
      (range.from <= axis->view.from && range.to >= axis->view.to))
    return;
  const double left = round(em_axis_x(axis, MAX(range.from, axis->view.from))),
               right = round(em_axis_x(axis, MIN(range.to, axis->view.to)));
  em_paint_box(painter, (EmBox){left, top, right - left, bottom - top}, painter->theme->accent, 0.14);
  em_paint_box(painter, (EmBox){left, top, 1, bottom - top}, painter->theme->accent, 1);
  em_paint_box(painter, (EmBox){right - 1, top, 1, bottom - top}, painter->theme->accent, 1);
}

void em_paint_card(EmPainter *painter, EmBox area, double x, double y, const char *title,
                   const EmCardLine *lines, guint count) {
  const EmTheme *theme = painter->theme;
  double names = 0, values = 0;
  for (guint i = 0; i < count; i++) {
    names = MAX(names, em_text_measure(painter, lines[i].name, 0) + (lines[i].has_color ? 16 : 0));
    values = MAX(values, em_text_measure(painter, lines[i].value, 0));
  }
  const double inner = MIN(MAX(em_text_measure(painter, title, EM_TEXT_BOLD), names + 18 + values),
                           MIN(CARD_WIDTH, area.width - 4 * CARD_PADDING));
  EmBox card = {x + 16, y + 16, inner + 2 * CARD_PADDING, (count + 1) * CARD_LINE + 1.4 * CARD_PADDING};
  if (card.x + card.width > area.x + area.width - 4)
    card.x = MAX(x - 16 - card.width, area.x + 4);
  if (card.y + card.height > area.y + area.height - 4)
    card.y = MAX(y - 16 - card.height, area.y + 4);
  card = (EmBox){round(card.x), round(card.y), card.width, card.height};
  em_paint_rounded(painter, (EmBox){card.x - 2, card.y - 1, card.width + 4, card.height + 5}, 10, 0, 0.08);
  em_paint_rounded(painter, (EmBox){card.x - 1, card.y - 1, card.width + 2, card.height + 2}, 9, theme->text,
                   0.2);
  em_paint_rounded(painter, card, 8,
                   theme->is_dark ? em_color_mix(theme->background, theme->text, 0.1) : theme->background, 1);

  EmBox line = {card.x + CARD_PADDING, card.y + 0.7 * CARD_PADDING, inner, CARD_LINE};
  em_paint_text(painter, line, title, EM_TEXT_BOLD, theme->text);
  names = MIN(names, MAX(inner - values - 18, inner / 3));
  for (guint i = 0; i < count; i++) {
    const double indent = lines[i].has_color ? 16 : 0;
    line.y += CARD_LINE;
    if (lines[i].has_color)
      em_paint_rounded(painter, (EmBox){line.x, line.y + 5, 10, 10}, 5, lines[i].color, 1);
    em_paint_text(painter, (EmBox){line.x + indent, line.y, names - indent, CARD_LINE}, lines[i].name, 0,
                  lines[i].has_color ? theme->text : theme->dim_text);
    em_paint_text(painter, (EmBox){line.x + names + 18, line.y, inner - names - 18, CARD_LINE},
                  lines[i].value, EM_TEXT_RIGHT, theme->text);
  }
}

void em_paint_facts(EmPainter *painter, EmBox area, double x, double y, const GArray *facts, guint most) {
  const guint count = MIN(facts->len, most) - 1;
  g_autofree EmCardLine *lines = g_new0(EmCardLine, count + 1);
  for (guint i = 0; i < count; i++)
    lines[i] = (EmCardLine){.name = g_array_index(facts, EmFact, i + 1).name,
                            .value = g_array_index(facts, EmFact, i + 1).value};
  em_paint_card(painter, area, x, y, g_array_index(facts, EmFact, 0).value, lines, count);
}
