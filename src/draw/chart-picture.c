#include "draw/chart-picture.h"

#include "analysis/metric-tables.h"
#include "base/error.h"

#define LEFT 68
#define RIGHT 16
#define RULER_HEIGHT 26
#define TITLE_HEIGHT 30
#define LEAST_PANEL_HEIGHT 104
#define HIT_PIXELS 6
#define CARD_LINES 12

EmAxis em_chart_axis(const EmChartPicture *picture) {
  return (EmAxis){picture->view, em_recording_span(picture->digest->recording).from, LEFT,
                  MAX(picture->width - LEFT - RIGHT, 1)};
}

double em_chart_least_height(const EmChartSpec *spec) {
  return RULER_HEIGHT + spec->metric_count * (double)LEAST_PANEL_HEIGHT;
}

EmBox em_chart_plot(const EmChartPicture *picture) {
  return (EmBox){LEFT, 0, em_chart_axis(picture).width, picture->height - RULER_HEIGHT};
}

static double panel_height(const EmChartPicture *picture) {
  return MAX(floor(em_chart_plot(picture).height / picture->chart->spec.metric_count), LEAST_PANEL_HEIGHT);
}

static const EmLineLook *look_of(const EmChartPicture *picture, guint line) {
  return &g_array_index(picture->looks, EmLineLook, line);
}

static gboolean is_shown(const EmChartPicture *picture, guint line) {
  return !look_of(picture, line)->is_hidden;
}

static const EmPoint *point_at(const EmSeries *series, guint index) {
  return index < series->points->len ? &g_array_index(series->points, EmPoint, index) : NULL;
}

/* The highest visible value; NaN if there is none. `*has_readings` tells whether any reading is in view. */
static double find_peak(const EmChartPicture *picture, guint panel, gboolean *has_readings) {
  double peak = NAN;
  for (guint line = 0; line < picture->chart->count; line++) {
    const EmSeries *series = &picture->chart->lines[line];
    const EmPoint *point = NULL;
    for (guint i = em_series_find(series, picture->view.from);
         is_shown(picture, line) && (point = point_at(series, i)) && point->from < picture->view.to; i++) {
      peak = fmax(peak, point->values[panel]);
      *has_readings = TRUE;
    }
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

typedef struct {
  guint index;
  const EmColumn *column;
  EmBox box;
  gboolean has_readings;
  gboolean is_stepped; /* Its values are ids: each has a band, in which the lines lie side by side. */
  double peak, step, low, high;
} Panel;

static Panel lay_out_panel(const EmChartPicture *picture, guint index) {
  const double height = panel_height(picture);
  Panel panel = {index,
                 em_metric_column(picture->chart->spec.metrics[index]),
                 {LEFT, index * height + TITLE_HEIGHT - round(picture->scroll), em_chart_plot(picture).width,
                  height - TITLE_HEIGHT - 4}};
  panel.peak = find_peak(picture, index, &panel.has_readings);
  panel.is_stepped = panel.column->type == EM_COLUMN_ID;
  if (isnan(panel.peak))
    return panel;
  panel.step = panel.is_stepped ? ceil((panel.peak + 1) / floor(panel.box.height / 16))
                                : find_step(panel.column->type, panel.peak);
  panel.low = panel.is_stepped ? -0.5 : 0;
  panel.high = panel.is_stepped ? panel.peak + 0.5 : 2 * panel.step;
  return panel;
}

static double y_of(const Panel *panel, double value) {
  return panel->box.y + panel->box.height * (panel->high - value) / (panel->high - panel->low);
}

static double offset_of(const EmChartPicture *picture, const Panel *panel, guint line) {
  return panel->is_stepped ? 0.2 - 0.4 * (line + 0.5) / picture->chart->count : 0;
}

/* A line runs through the middle of each reading's interval, and a step over all of it. Readings that share a
 * pixel column become their lowest and highest, so no spike is lost. */
static void trace_line(cairo_t *cr, const EmChartPicture *picture, const Panel *panel, guint line) {
  const EmAxis axis = em_chart_axis(picture);
  const EmSeries *series = &picture->chart->lines[line];
  const guint first = em_series_find(series, axis.view.from);
  const double offset = offset_of(picture, panel, line);
  const EmPoint *point = NULL;
  gboolean is_joined = FALSE;
  for (guint i = first - (first > 0); (point = point_at(series, i)); i++) {
    const double x = em_axis_x(&axis, point->from / 2 + point->to / 2);
    double low = point->values[panel->index], high = low;
    const EmPoint *last = point, *next = NULL;
    for (; (next = point_at(series, i + 1)) && em_axis_x(&axis, next->to) < x + 1; i++, last = next) {
      low = fmin(low, next->values[panel->index]);
      high = fmax(high, next->values[panel->index]);
    }
    const gboolean ends =
        !next || next->from > last->to + (last->to - last->from) || isnan(next->values[panel->index]);
    const double top = y_of(panel, high + offset), bottom = y_of(panel, low + offset);
    if (!isnan(high)) {
      if (!is_joined || panel->is_stepped)
        (is_joined ? cairo_line_to : cairo_move_to)(cr, CLAMP(em_axis_x(&axis, point->from), -1e5, 1e5), top);
      cairo_line_to(cr, CLAMP(x, -1e5, 1e5), top);
      if (low < high)
        cairo_line_to(cr, x, bottom);
      if (ends || panel->is_stepped)
        cairo_line_to(cr, CLAMP(em_axis_x(&axis, last->to), -1e5, 1e5), bottom);
    }
    is_joined = !isnan(high) && !ends;
    if (point->from > axis.view.to)
      break;
  }
}

/* Stroking a zigzag in every pixel column takes cairo a hundred times as long as filling the same columns. */
static void fill_columns(cairo_t *cr, const EmChartPicture *picture, const Panel *panel, guint line) {
  const EmAxis axis = em_chart_axis(picture);
  const EmSeries *series = &picture->chart->lines[line];
  const EmPoint *point = NULL, *last = NULL;
  for (guint i = em_series_find(series, axis.view.from);
       (point = point_at(series, i)) && point->from < axis.view.to;) {
    const double left = floor(MAX(em_axis_x(&axis, point->from), 0));
    const gint64 column_end = em_axis_time(&axis, left + 1);
    double low = last && last->to >= point->from ? last->values[panel->index] : NAN, high = low;
    do {
      low = fmin(low, point->values[panel->index]);
      high = fmax(high, point->values[panel->index]);
      last = point;
    } while ((point = point_at(series, ++i)) && point->from < column_end);
    const double top = round(y_of(panel, high)) - 1;
    if (!isnan(high))
      cairo_rectangle(cr, left, top, MAX(floor(MIN(em_axis_x(&axis, last->to), 1e5)) - left, 1),
                      round(y_of(panel, low)) + 1 - top);
  }
  cairo_fill(cr);
}

static void paint_line(EmPainter *painter, const EmChartPicture *picture, const Panel *panel, guint line,
                       double width, double opacity) {
  const EmSeries *series = &picture->chart->lines[line];
  if (em_series_find(series, picture->view.to) - em_series_find(series, picture->view.from) <
      2 * panel->box.width) {
    trace_line(painter->cr, picture, panel, line);
    em_look_stroke(painter, look_of(picture, line), width, opacity);
    return;
  }
  em_paint_color(painter, em_color_of_rank(painter->theme, look_of(picture, line)->rank), opacity);
  fill_columns(painter->cr, picture, panel, line);
}

static void paint_gap(EmPainter *painter, const EmChartPicture *picture, const Panel *panel) {
  const EmBox box = panel->box;
  const double middle = box.y + box.height / 2;
  g_autofree char *reason = em_chart_explain_gap(picture->chart, picture->chart->spec.metrics[panel->index]);
  const gboolean is_missing = panel->has_readings || picture->chart->ranking->links->len == 0;
  em_paint_rounded(painter, box, 6, painter->theme->shade, 1);
  if (!is_missing) {
    em_paint_text(painter, box, _("None of the chosen lines has a reading here"), EM_TEXT_CENTER,
                  painter->theme->dim_text);
    return;
  }
  em_paint_text(painter, (EmBox){box.x, middle - 20, box.width, 20}, _("Not available"),
                EM_TEXT_CENTER | EM_TEXT_BOLD, painter->theme->dim_text);
  em_paint_text(painter, (EmBox){box.x + 6, middle, box.width - 12, 20}, reason,
                EM_TEXT_CENTER | EM_TEXT_SMALL, painter->theme->dim_text);
}

static void paint_lines(EmPainter *painter, const EmChartPicture *picture, const Panel *panel) {
  const int highlighted = em_chart_find(picture->chart, picture->highlighted);
  const gboolean has_highlight = highlighted >= 0 && is_shown(picture, highlighted);
  em_paint_clip(painter, (EmBox){panel->box.x, panel->box.y - 2, panel->box.width, panel->box.height + 4});
  for (guint line = picture->chart->count; line-- > 0;)
    if (is_shown(picture, line))
      paint_line(painter, picture, panel, line, panel->is_stepped ? 1.25 : 1.75, has_highlight ? 0.2 : 1);
  if (has_highlight)
    paint_line(painter, picture, panel, highlighted, 2.5, 1);
  cairo_restore(painter->cr);
}

static void paint_panel(EmPainter *painter, const EmChartPicture *picture, const Panel *panel) {
  const EmTheme *theme = painter->theme;
  const EmColumn *column = panel->column;
  const EmAxis axis = em_chart_axis(picture);
  const EmBox box = panel->box;
  const double title_width = em_text_measure(painter, _(column->title), EM_TEXT_BOLD);
  em_paint_text(painter, (EmBox){box.x, box.y - 22, title_width, 20}, _(column->title), EM_TEXT_BOLD,
                theme->text);
  em_paint_text(painter, (EmBox){box.x + title_width + 10, box.y - 22, box.width - title_width - 10, 20},
                _(column->help), EM_TEXT_SMALL, theme->dim_text);
  if (isnan(panel->peak)) {
    paint_gap(painter, picture, panel);
    return;
  }
  em_paint_ruler(painter, &axis, (EmBox){0}, box.y, box.y + box.height);
  for (int tick = 0; tick * panel->step <= panel->high && tick < box.height; tick++) {
    const double value = tick * panel->step, y = round(y_of(panel, value));
    const EmLabel label =
        column->type == EM_COLUMN_KILOBYTES && tick ? em_format_kilobytes(value) : em_label("%'.12g", value);
    em_paint_box(painter, (EmBox){box.x, y, box.width, 1}, theme->grid, 1);
    em_paint_text(painter, (EmBox){2, y - 8, LEFT - 10, 16}, label.text, EM_TEXT_RIGHT | EM_TEXT_SMALL,
                  theme->dim_text);
  }
  paint_lines(painter, picture, panel);
}

void em_chart_paint(EmPainter *painter, const EmChartPicture *picture) {
  const EmAxis axis = em_chart_axis(picture);
  const double bottom = em_chart_plot(picture).height;
  em_paint_box(painter, (EmBox){0, 0, picture->width, picture->height}, painter->theme->background, 1);
  em_paint_clip(painter, (EmBox){0, 0, picture->width, bottom + 3});
  for (guint index = 0; index < picture->chart->spec.metric_count; index++) {
    const Panel panel = lay_out_panel(picture, index);
    paint_panel(painter, picture, &panel);
  }
  cairo_restore(painter->cr);
  em_paint_ruler(painter, &axis, (EmBox){0, bottom + 3, picture->width, RULER_HEIGHT - 6}, bottom,
                 picture->height - 8);
}

static Panel panel_at(const EmChartPicture *picture, double y) {
  return lay_out_panel(picture, MIN((guint)((y + round(picture->scroll)) / panel_height(picture)),
                                    picture->chart->spec.metric_count - 1));
}

static const EmPoint *find_shown_point(const EmChartPicture *picture, guint line, gint64 ts) {
  const EmSeries *series = &picture->chart->lines[line];
  const EmPoint *point = point_at(series, em_series_find(series, ts));
  return is_shown(picture, line) && point && point->from <= ts ? point : NULL;
}

/* Where the line is painted at `ts`, which lies in `point`: on the way to the neighbour on that side. */
static double value_at(const EmSeries *series, const Panel *panel, const EmPoint *point, gint64 ts) {
  const gint64 middle = point->from / 2 + point->to / 2;
  const guint index = (guint)(point - point_at(series, 0));
  const EmPoint *other = point_at(series, ts < middle ? index - 1 : index + 1);
  const gint64 distance = other ? other->from / 2 + other->to / 2 - middle : 0;
  const double value = point->values[panel->index];
  if (panel->is_stepped || !distance || isnan(other->values[panel->index]))
    return value;
  return value + (other->values[panel->index] - value) * (double)(ts - middle) / (double)distance;
}

static int find_line(const EmChartPicture *picture, const Panel *panel, gint64 ts, double y) {
  double nearest = HIT_PIXELS;
  int found = -1;
  for (guint line = 0; line < picture->chart->count && !isnan(panel->peak); line++) {
    const EmPoint *point = find_shown_point(picture, line, ts);
    const double value = point ? value_at(&picture->chart->lines[line], panel, point, ts) : NAN,
                 distance = fabs(y_of(panel, value + offset_of(picture, panel, line)) - y);
    if (distance < nearest) {
      nearest = distance;
      found = (int)line;
    }
  }
  return found;
}

int em_chart_line_at(const EmChartPicture *picture, double x, double y) {
  if (!em_box_contains(em_chart_plot(picture), x, y))
    return -1;
  const EmAxis axis = em_chart_axis(picture);
  const Panel panel = panel_at(picture, y);
  return find_line(picture, &panel, em_axis_time(&axis, x), y);
}

typedef struct {
  guint line;
  double value;
  EmLabel text;
} Reading;

static gint compare_readings(gconstpointer a, gconstpointer b) {
  const double first = ((const Reading *)a)->value, second = ((const Reading *)b)->value;
  return (first < second) - (first > second);
}

void em_chart_paint_hover(EmPainter *painter, const EmChartPicture *picture, double x, double y) {
  const EmAxis axis = em_chart_axis(picture);
  const EmBox plot = em_chart_plot(picture);
  if (!em_box_contains(plot, x, y))
    return;
  const Panel panel = panel_at(picture, y);
  const gint64 ts = em_axis_time(&axis, x);
  g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(Reading));
  for (guint line = 0; line < picture->chart->count; line++) {
    const EmPoint *point = find_shown_point(picture, line, ts);
    const double value = point ? point->values[panel.index] : NAN;
    if (!isnan(value))
      g_array_append_vals(readings, &(Reading){line, value, em_format_cell(panel.column->type, value)}, 1);
  }
  g_array_sort(readings, compare_readings);
  EmCardLine lines[CARD_LINES + 1];
  guint count = 0;
  for (; count < MIN(readings->len, CARD_LINES); count++) {
    const Reading *reading = &g_array_index(readings, Reading, count);
    lines[count] = (EmCardLine){picture->chart->lines[reading->line].label, reading->text.text, TRUE,
                                em_color_of_rank(painter->theme, look_of(picture, reading->line)->rank)};
  }
  const int hit = find_line(picture, &panel, ts, y);
  g_autofree char *hint = hit < 0 || picture->chart->lines[hit].owner.kind == EM_PICK_CPU
                              ? NULL
                              : g_strdup_printf(_("Click to select %s"), picture->chart->lines[hit].label);
  if (hint)
    lines[count++] = (EmCardLine){.name = hint, .value = ""};
  g_autofree char *title = g_strdup_printf(_("%s at %s"), _(panel.column->title),
                                           em_format_time(ts - axis.origin, 10 * EM_MILLISECOND).text);
  em_paint_box(painter, (EmBox){floor(x), 0, 1, plot.height}, painter->theme->dim_text, 0.7);
  em_paint_card(painter, (EmBox){0, 0, picture->width, picture->height}, x, y, title, lines, count);
}
