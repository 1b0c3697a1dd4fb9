#include "draw/chart-looks.h"

#define NO_RANK G_MAXUINT32
#define MARGIN 20
#define COLUMNS 5
#define ROW_HEIGHT 22
#define SAMPLE_WIDTH 22

static const struct {
  int count;
  double lengths[4];
} dashes[] = {{0}, {2, {7, 3}}, {2, {2, 2}}, {4, {8, 2, 2, 2}}};

static EmLineLook *look_at(const GArray *looks, guint line) {
  return &g_array_index(looks, EmLineLook, line);
}

static gboolean look_alike(guint32 first, guint32 second) {
  const EmColor a = em_color_of_rank(&em_theme_light, first), b = em_color_of_rank(&em_theme_light, second);
  int distance = 0;
  for (int shift = 0; shift <= 16; shift += 8)
    distance += abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff));
  return distance < 100;
}

/* Gives `look` that colour unless it is taken, and the dash that is rarest among colours like it. */
static gboolean try_color(const GArray *looks, EmLineLook *look, guint32 rank) {
  guint uses[G_N_ELEMENTS(dashes)] = {0};
  for (guint line = 0; line < looks->len; line++)
    if (look_at(looks, line)->rank == rank)
      return FALSE;
  for (guint line = 0; line < looks->len; line++)
    if (look_at(looks, line)->rank != NO_RANK && look_alike(look_at(looks, line)->rank, rank))
      uses[look_at(looks, line)->dash]++;
  look->rank = rank;
  for (guint dash = 1; dash < G_N_ELEMENTS(dashes); dash++)
    if (uses[dash] < uses[look->dash])
      look->dash = dash;
  return TRUE;
}

GArray *em_looks_choose(const EmDigest *digest, const EmChart *chart, const GArray *earlier) {
  GArray *looks = g_array_new(FALSE, FALSE, sizeof(EmLineLook));
  for (guint line = 0; line < chart->count; line++) {
    EmLineLook look = {chart->lines[line].owner, NO_RANK};
    for (guint i = 0; earlier && i < earlier->len; i++)
      if (em_pick_equal(look_at(earlier, i)->owner, look.owner))
        look = (EmLineLook){look.owner, look_at(earlier, i)->rank, look_at(earlier, i)->dash};
    g_array_append_val(looks, look);
  }
  for (guint line = 0; line < looks->len; line++) {
    EmLineLook *look = look_at(looks, line);
    if (look->rank == NO_RANK && look->owner.kind == EM_PICK_PROCESS)
      try_color(looks, look, digest->process_rank[look->owner.id]);
  }
  for (guint line = 0, rank = 0; line < looks->len; line++)
    while (look_at(looks, line)->rank == NO_RANK)
      try_color(looks, look_at(looks, line), rank++);
  return looks;
}

void em_look_stroke(EmPainter *painter, const EmLineLook *look, double width, double alpha) {
  em_paint_color(painter, em_color_of_rank(painter->theme, look->rank), alpha);
  cairo_set_line_width(painter->cr, width);
  cairo_set_line_join(painter->cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_dash(painter->cr, dashes[look->dash].lengths, dashes[look->dash].count, 0);
  cairo_stroke(painter->cr);
  cairo_set_dash(painter->cr, NULL, 0, 0);
}

void em_look_paint_sample(EmPainter *painter, const EmLineLook *look, EmBox box) {
  cairo_move_to(painter->cr, round(box.x), round(box.y + box.height / 2));
  cairo_rel_line_to(painter->cr, box.width, 0);
  em_look_stroke(painter, look, 4, look->is_hidden ? 0.25 : 1);
}

double em_legend_height(const GArray *looks) {
  guint shown = 0;
  for (guint line = 0; line < looks->len; line++)
    shown += !look_at(looks, line)->is_hidden;
  return MARGIN / 2.0 + ceil((double)shown / COLUMNS) * ROW_HEIGHT;
}

void em_legend_paint(EmPainter *painter, const EmChart *chart, const GArray *looks, double width) {
  const double step = (width - 2 * MARGIN) / COLUMNS;
  for (guint line = 0, shown = 0; line < looks->len; line++) {
    if (look_at(looks, line)->is_hidden)
      continue;
    const guint row = shown / COLUMNS, column = shown % COLUMNS;
    const EmBox box = {MARGIN + column * step, MARGIN / 2.0 + row * ROW_HEIGHT, SAMPLE_WIDTH, ROW_HEIGHT};
    em_look_paint_sample(painter, look_at(looks, line), box);
    em_paint_text(painter, (EmBox){box.x + SAMPLE_WIDTH + 6, box.y, step - SAMPLE_WIDTH - 14, ROW_HEIGHT},
                  chart->lines[line].label, 0, painter->theme->text);
    shown++;
  }
}
