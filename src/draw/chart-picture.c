#include "draw/chart-picture.h"

#include "analysis/metric-tables.h"
#include "base/error.h"

#define LEFT 76
#define RIGHT 20
#define LEGEND_COLUMNS 5
#define LEGEND_ROW 22
#define LEGEND_HEIGHT (2 * LEGEND_ROW + 10)
#define RULER_HEIGHT 26
#define TITLE_HEIGHT 30

EmAxis em_chart_axis(const EmChartPicture *picture) {
  return (EmAxis){picture->view, em_recording_span(picture->digest->recording).from, LEFT,
                  MAX(picture->width - LEFT - RIGHT, 1)};
}

double em_chart_least_height(const EmChartSpec *spec) {
  return LEGEND_HEIGHT + RULER_HEIGHT + spec->metric_count * (double)EM_CHART_PANEL_HEIGHT;
}

EmBox em_chart_plot(const EmChartPicture *picture) {
  return (EmBox){LEFT, LEGEND_HEIGHT, em_chart_axis(picture).width,
                 picture->height - LEGEND_HEIGHT - RULER_HEIGHT};
}

static EmBox panel_box(const EmChartPicture *picture, guint panel) {
  const EmBox plot = em_chart_plot(picture);
  const double height = floor(plot.height / picture->chart->spec->metric_count);
  return (EmBox){plot.x, plot.y + panel * height + TITLE_HEIGHT, plot.width, height - TITLE_HEIGHT};
}

static EmBox legend_box(const EmChartPicture *picture, guint line) {
  const double width = MIN((picture->width - 2 * RIGHT) / LEGEND_COLUMNS, 240);
  const guint row = line / LEGEND_COLUMNS;
  return (EmBox){RIGHT + line % LEGEND_COLUMNS * width, 10 + row * LEGEND_ROW, width - 8, LEGEND_ROW};
}

int em_chart_legend_at(const EmChartPicture *picture, double x, double y) {
  for (guint line = 0; line < picture->chart->count; line++)
    if (em_box_contains(legend_box(picture, line), x, y))
      return (int)line;
  return -1;
}

static gboolean is_shown(const EmChartPicture *picture, guint line) {
  return !(picture->hidden >> line & 1);
}

/* Threads would all have their process's colour, so they take the first ones that no process here has. */
static EmColor color_of(const EmTheme *theme, const EmChartPicture *picture, guint line) {
  const EmSeries *lines = picture->chart->lines;
  guint32 taken = 0, rank = 0;
  if (lines[line].owner.kind == EM_PICK_PROCESS)
    return em_color_of_owner(theme, picture->digest, lines[line].owner);
  for (guint i = 0; i < picture->chart->count; i++)
    if (lines[i].owner.kind == EM_PICK_PROCESS)
      taken |= 1U << MIN(picture->digest->process_rank[lines[i].owner.id], 31);
  for (guint i = 0; i <= line; i++)
    if (lines[i].owner.kind == EM_PICK_THREAD)
      taken |= 1U << (rank = __builtin_ctz(~taken));
  return em_color_of_rank(theme, rank);
}

static gboolean look_alike(EmColor a, EmColor b) {
  int distance = 0;
  for (int shift = 0; shift <= 16; shift += 8)
    distance += abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff));
  return distance < 75;
}

/* A process keeps its colour on every page, so lines that would be confused are told apart by dashes. */
static void stroke_line(EmPainter *painter, const EmChartPicture *picture, guint line, double width) {
  static const double dashes[][2] = {{0, 0}, {6, 3}, {2, 2}};
  const EmColor color = color_of(painter->theme, picture, line);
  guint alike = 0;
  for (guint earlier = 0; earlier < line; earlier++)
    alike += look_alike(color, color_of(painter->theme, picture, earlier));
  em_paint_color(painter, is_shown(picture, line) ? color : painter->theme->grid, 1);
  cairo_set_line_width(painter->cr, width);
  cairo_set_line_join(painter->cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_dash(painter->cr, dashes[MIN(alike, 2)], alike ? 2 : 0, 0);
  cairo_stroke(painter->cr);
  cairo_set_dash(painter->cr, NULL, 0, 0);
}

static const EmPoint *point_at(const EmSeries *series, guint index) {
  return index < series->points->len ? &g_array_index(series->points, EmPoint, index) : NULL;
}

/* The highest visible value; NaN if there is none. */
static double find_peak(const EmChartPicture *picture, guint panel) {
  double peak = NAN;
  for (guint line = 0; line < picture->chart->count; line++) {
    const EmSeries *series = &picture->chart->lines[line];
    const EmPoint *point = NULL;
    for (guint i = em_series_find(series, picture->view.from);
         is_shown(picture, line) && (point = point_at(series, i)) && point->from < picture->view.to; i++)
      peak = fmax(peak, point->values[panel]);
  }
  return peak;
}

/* Two steps reach the peak. */
static double find_step(EmColumnType type, double peak) {
  const double unit = type == EM_COLUMN_KILOBYTES && peak >= 1024 ? pow(1024, floor(log2(peak) / 10)) : 1;
  const double least = MAX(peak / unit / 2, type == EM_COLUMN_DECIMAL ? peak > 0 ? 0.005 : 0.5
                                            : unit > 1                ? 0.5
                                                                      : 1),
               step = em_round_step(least);
  for (int fifths = 3; fifths < 5 && step >= 5; fifths++)
    if (step * fifths / 5 >= least)
      return step * fifths / 5 * unit;
  return step * unit;
}

static double y_of(EmBox box, double top, double value) {
  return box.y + box.height * (1 - value / top);
}

/* A line runs through the middle of each reading's interval. Readings that share a pixel column become
 * their lowest and highest, so no spike is lost. */
static void trace_line(EmPainter *painter, const EmAxis *axis, const EmSeries *series, guint panel, EmBox box,
                       double top, gboolean stepped) {
  cairo_t *cr = painter->cr;
  const guint first = em_series_find(series, axis->view.from);
  const EmPoint *point = NULL;
  gboolean is_joined = FALSE;
  for (guint i = first - (first > 0); (point = point_at(series, i)); i++) {
    const double x = em_axis_x(axis, point->from / 2 + point->to / 2);
    double low = point->values[panel], high = low;
    const EmPoint *last = point, *next = NULL;
    for (; (next = point_at(series, i + 1)) && em_axis_x(axis, next->to) < x + 1; i++, last = next) {
      low = fmin(low, next->values[panel]);
      high = fmax(high, next->values[panel]);
    }
    const gboolean ends =
        stepped || !next || next->from > last->to + (last->to - last->from) || isnan(next->values[panel]);
    if (!isnan(high)) {
      if (!is_joined)
        cairo_move_to(cr, MAX(em_axis_x(axis, point->from), -1e5), y_of(box, top, high));
      cairo_line_to(cr, CLAMP(x, -1e5, 1e5), y_of(box, top, high));
      if (low < high)
        cairo_line_to(cr, x, y_of(box, top, low));
      if (ends)
        cairo_line_to(cr, MIN(em_axis_x(axis, last->to), 1e5), y_of(box, top, low));
    }
    is_joined = !isnan(high) && !ends;
    if (point->from > axis->view.to)
      break;
  }
}

static void paint_panel(EmPainter *painter, const EmChartPicture *picture, guint panel) {
  const EmTheme *theme = painter->theme;
  const EmColumn *column = em_metric_column(picture->chart->spec->metrics[panel]);
  const EmAxis axis = em_chart_axis(picture);
  const EmBox box = panel_box(picture, panel);
  const double peak = find_peak(picture, panel),
               title_width = em_text_measure(painter, _(column->title), EM_TEXT_BOLD);
  em_paint_text(painter, (EmBox){box.x, box.y - 22, title_width, 20}, _(column->title), EM_TEXT_BOLD,
                theme->text);
  em_paint_text(painter, (EmBox){box.x + title_width + 10, box.y - 22, box.width - title_width - 10, 20},
                _(column->help), EM_TEXT_SMALL, theme->dim_text);
  if (isnan(peak)) {
    em_paint_rounded(painter, box, 6, theme->shade, 1);
    em_paint_text(painter, box, _("Not available"), EM_TEXT_CENTER, theme->dim_text);
    return;
  }
  const double step = find_step(column->type, peak);
  em_paint_ruler(painter, &axis, (EmBox){0}, box.y, box.y + box.height);
  for (int tick = 0; tick <= 2; tick++) {
    const double y = round(y_of(box, 2 * step, tick * step));
    const EmLabel label = column->type == EM_COLUMN_KILOBYTES && tick ? em_format_kilobytes(tick * step)
                                                                      : em_label("%'.12g", tick * step);
    em_paint_box(painter, (EmBox){box.x, y, box.width, 1}, theme->grid, 1);
    em_paint_text(painter, (EmBox){2, y - 8, LEFT - 10, 16}, label.text, EM_TEXT_RIGHT | EM_TEXT_SMALL,
                  theme->dim_text);
  }
  em_paint_clip(painter, (EmBox){box.x, box.y - 2, box.width, box.height + 4});
  for (guint line = picture->chart->count; line-- > 0;) {
    if (!is_shown(picture, line))
      continue;
    trace_line(painter, &axis, &picture->chart->lines[line], panel, box, 2 * step,
               column->type == EM_COLUMN_ID);
    stroke_line(painter, picture, line, 1.75);
  }
  cairo_restore(painter->cr);
}

void em_chart_paint(EmPainter *painter, const EmChartPicture *picture) {
  const EmTheme *theme = painter->theme;
  const EmAxis axis = em_chart_axis(picture);
  em_paint_box(painter, (EmBox){0, 0, picture->width, picture->height}, theme->background, 1);
  for (guint line = 0; line < picture->chart->count; line++) {
    const EmBox box = legend_box(picture, line);
    cairo_move_to(painter->cr, round(box.x), box.y + LEGEND_ROW / 2.0);
    cairo_rel_line_to(painter->cr, 15, 0);
    stroke_line(painter, picture, line, 4);
    em_paint_text(painter, (EmBox){box.x + 21, box.y, box.width - 21, box.height},
                  picture->chart->lines[line].label, 0,
                  is_shown(picture, line) ? theme->text : theme->dim_text);
  }
  for (guint panel = 0; panel < picture->chart->spec->metric_count; panel++)
    paint_panel(painter, picture, panel);
  em_paint_ruler(painter, &axis, (EmBox){0, picture->height - RULER_HEIGHT, picture->width, RULER_HEIGHT - 4},
                 picture->height - RULER_HEIGHT, picture->height - 8);
}

void em_chart_paint_hover(EmPainter *painter, const EmChartPicture *picture, double x, double y) {
  const EmAxis axis = em_chart_axis(picture);
  const EmBox plot = em_chart_plot(picture);
  const int entry = em_chart_legend_at(picture, x, y);
  if (entry >= 0)
    em_paint_card(painter, (EmBox){0, 0, picture->width, picture->height}, x, y,
                  picture->chart->lines[entry].label,
                  &(EmCardLine){.name = _("Click to hide or show it"), .value = ""}, 1);
  if (!em_box_contains(plot, x, y))
    return;
  const guint panel = (guint)((y - plot.y) / plot.height * picture->chart->spec->metric_count);
  const EmColumn *column = em_metric_column(picture->chart->spec->metrics[panel]);
  const gint64 ts = em_axis_time(&axis, x);
  EmCardLine lines[EM_CHART_LINES];
  EmLabel values[EM_CHART_LINES];
  guint count = 0;
  for (guint line = 0; line < picture->chart->count; line++) {
    const EmSeries *series = &picture->chart->lines[line];
    const EmPoint *point = point_at(series, em_series_find(series, ts));
    if (!is_shown(picture, line) || !point || point->from > ts)
      continue;
    values[count] = em_format_cell(column->type, point->values[panel]);
    lines[count] =
        (EmCardLine){series->label, values[count].text, TRUE, color_of(painter->theme, picture, line)};
    count++;
  }
  g_autofree char *title = g_strdup_printf(_("%s at %s"), _(column->title),
                                           em_format_time(ts - axis.origin, 10 * EM_MILLISECOND).text);
  em_paint_box(painter, (EmBox){floor(x), plot.y + TITLE_HEIGHT, 1, plot.height - TITLE_HEIGHT},
               painter->theme->dim_text, 0.7);
  em_paint_card(painter, (EmBox){0, 0, picture->width, picture->height}, x, y, title, lines, count);
}
