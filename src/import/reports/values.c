#include "import/reports/values.h"

#define MOST_DIGITS 40

/* `step` is what the last digit stands for. */
static double take_decimal(EmSpan *span, double *step) {
  const gboolean is_negative = em_span_take(span, "-");
  const char *start = span->start;
  double digits = 0, scale = 1;
  for (gboolean has_mark = FALSE; span->start < span->end; span->start++) {
    const char c = *span->start;
    if (em_is_digit(c)) {
      digits = digits * 10 + (c - '0');
      scale *= has_mark ? 10 : 1;
    } else if ((c == '.' || c == ',') && !has_mark && span->start > start) {
      has_mark = TRUE;
    } else {
      break;
    }
  }
  *step = 1 / scale;
  return span->start == start || span->start - start > MOST_DIGITS ? NAN
                                                                   : (is_negative ? -digits : digits) / scale;
}

double em_value_number(EmSpan cell) {
  double step = 0;
  const double number = take_decimal(&cell, &step);
  em_span_take(&cell, "%");
  return em_span_is_empty(cell) ? number : NAN;
}

double em_value_kilobytes(EmSpan cell, double bare) {
  static const char units[] = "bkmgtpe";
  double step = 0;
  const double number = take_decimal(&cell, &step);
  em_span_skip_blanks(&cell);
  if (em_span_is_empty(cell))
    return number * bare;
  const char *unit = em_span_find_char(em_span(units), g_ascii_tolower(*cell.start++));
  const gboolean ends = em_span_is_empty(cell) || em_span_is(cell, "b") || em_span_is(cell, "B");
  return unit && ends ? ldexp(number, 10 * (int)(unit - units - 1)) : NAN;
}

double em_value_seconds(EmSpan cell, double *step) {
  static const char letters[] = "smhdw-";
  static const double units[] = {1, 60, 3600, 86400, 604800, 86400};
  double sum = em_span_is_empty(cell) ? NAN : 0, clock = 0, last = 1;
  while (!em_span_is_empty(cell) && !isnan(sum + clock)) {
    const double number = em_is_digit(*cell.start) ? take_decimal(&cell, &last) : NAN;
    const char *letter = em_span_is_empty(cell) ? letters : em_span_find_char(em_span(letters), *cell.start);
    if (em_span_take(&cell, ":")) {
      clock = (clock + number) * 60;
    } else {
      sum += letter ? number * units[letter - letters] : NAN;
      last *= letter ? units[letter - letters] : 1;
      cell.start += !em_span_is_empty(cell);
    }
  }
  if (step)
    *step = last;
  return sum + clock;
}

static const char *skip_digits_back(const char *start, const char *at) {
  while (at > start && em_is_digit(at[-1]))
    at--;
  return at;
}

double em_value_before(EmSpan line, const char *label) {
  const char *found = em_span_find(line, label);
  if (!found)
    return NAN;
  EmSpan before = em_span_trim((EmSpan){line.start, found});
  em_span_take_suffix(&before, "%");
  const char *start = skip_digits_back(before.start, before.end);
  if (start - before.start > 1 && (start[-1] == '.' || start[-1] == ',') && em_is_digit(start[-2]))
    start = skip_digits_back(before.start, start - 1);
  return em_value_number((EmSpan){start, before.end});
}
