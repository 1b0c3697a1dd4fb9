#include "base/units.h"

#include "base/error.h"
#include "base/span.h"

#include <math.h>

EmLabel em_label(const char *format, ...) {
  EmLabel label;
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(label.text, sizeof label.text, format, arguments);
  va_end(arguments);
  const char *valid_end = NULL;
  g_utf8_validate(label.text, -1, &valid_end);
  label.text[valid_end - label.text] = '\0';
  return label;
}

static EmLabel with_unit(double value, const char *unit) {
  const double size = fabs(value);
  return em_label("%.*f %s", size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2, value, unit);
}

EmLabel em_format_duration(double nanoseconds) {
  const double size = fabs(nanoseconds);
  const gint64 seconds = llround(MIN(size, 9e18) / 1e9);
  if (size < 999.5)
    return em_label("%.0f ns", nanoseconds);
  if (size < 999.5e3)
    return with_unit(nanoseconds / 1e3, "µs");
  if (size < 999.5e6)
    return with_unit(nanoseconds / 1e6, "ms");
  if (seconds < 120 || nanoseconds < 0)
    return with_unit(nanoseconds / 1e9, "s");
  if (seconds < 3600)
    return em_label(_("%d min %02d s"), (int)(seconds / 60), (int)(seconds % 60));
  return em_label(_("%d h %02d min"), (int)(seconds / 3600), (int)(seconds / 60 % 60));
}

EmLabel em_format_time(gint64 nanoseconds, gint64 step) {
  const gboolean small = nanoseconds < EM_SECOND && step < EM_MILLISECOND;
  const gint64 unit = small ? EM_MILLISECOND : EM_SECOND;
  int digits = 0;
  for (gint64 place = unit; place > MAX(step, 1); place /= 10)
    digits++;
  return em_label("%.*f %s", digits, (double)nanoseconds / (double)unit, small ? "ms" : "s");
}

EmLabel em_format_kilobytes(double kilobytes) {
  static const char *const units[] = {"kB", "MB", "GB", "TB"};
  guint unit = 0;
  for (; fabs(kilobytes) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
    kilobytes /= 1024;
  return unit == 0 && kilobytes == floor(kilobytes) ? em_label("%.0f kB", kilobytes)
                                                    : with_unit(kilobytes, units[unit]);
}

EmLabel em_format_kilohertz(double kilohertz) {
  return kilohertz >= 1e6 ? with_unit(kilohertz / 1e6, "GHz") : with_unit(kilohertz / 1e3, "MHz");
}

EmLabel em_format_count(double count) {
  return em_label("%'.*f", count == floor(count) ? 0 : 2, count);
}

EmLabel em_format_exact(double value) {
  static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
  if (fabs(value) < 0x1p63 && value == floor(value))
    return em_label("%" G_GINT64_FORMAT, (gint64)value);
  EmLabel label;
  for (guint i = 0; i < G_N_ELEMENTS(formats); i++)
    if (g_ascii_strtod(g_ascii_formatd(label.text, sizeof label.text, formats[i], value), NULL) == value)
      break;
  return label;
}

static const struct {
  const char *name, *symbol;
  EmUnit unit;
  double factor;
} weight_units[] = {
    [EM_UNIT_COUNT] = {"count", "", EM_UNIT_COUNT, 1},
    [EM_UNIT_NANOSECONDS] = {"nanoseconds", "ns", EM_UNIT_NANOSECONDS, 1},
    [EM_UNIT_BYTES] = {"bytes", "B", EM_UNIT_BYTES, 1},
    {"microseconds", "us", EM_UNIT_NANOSECONDS, 1e3},
    {"milliseconds", "ms", EM_UNIT_NANOSECONDS, 1e6},
    {"seconds", "s", EM_UNIT_NANOSECONDS, 1e9},
    {"kilobytes", "kB", EM_UNIT_BYTES, 0x1p10},
    {"megabytes", "MB", EM_UNIT_BYTES, 0x1p20},
    {"gigabytes", "GB", EM_UNIT_BYTES, 0x1p30},
};

const char *em_unit_name(EmUnit unit) {
  return weight_units[unit].name;
}

EmUnit em_parse_unit(EmSpan name, double *factor) {
  const gsize length = em_span_length(name);
  guint i = length ? G_N_ELEMENTS(weight_units) - 1 : 0;
  for (; i > 0; i--) {
    const char *plural = weight_units[i].name, *symbol = weight_units[i].symbol;
    if ((length + 1 >= strlen(plural) && length <= strlen(plural) &&
         !g_ascii_strncasecmp(name.start, plural, length)) ||
        (length == strlen(symbol) && !g_ascii_strncasecmp(name.start, symbol, length)))
      break;
  }
  *factor = weight_units[i].factor;
  return weight_units[i].unit;
}

EmLabel em_format_weight(EmUnit unit, double weight) {
  if (unit == EM_UNIT_COUNT || weight == 0)
    return em_format_count(weight);
  if (unit == EM_UNIT_NANOSECONDS)
    return em_format_duration(weight);
  return fabs(weight) < 1024 ? em_label("%s B", em_format_count(weight).text)
                             : em_format_kilobytes(weight / 1024);
}

EmLabel em_format_change(EmUnit unit, double change) {
  return em_label("%s%s",
                  change > 0   ? "+"
                  : change < 0 ? "-"
                               : "",
                  em_format_weight(unit, fabs(change)).text);
}

gboolean em_parse_duration(const char *text, gint64 *nanoseconds) {
  static const struct {
    const char *name;
    int digits;
    int factor;
  } units[] = {{"ns", 0, 1}, {"us", 3, 1}, {"µs", 3, 1},   {"ms", 6, 1},  {"s", 9, 1},
               {"", 9, 1},   {"m", 9, 60}, {"min", 9, 60}, {"h", 9, 3600}};
  if (strchr(text, ','))
    return FALSE; /* "1,500" is 1.5 to some and 1500 to others. */
  for (guint i = 0; i < G_N_ELEMENTS(units); i++) {
    EmSpan rest = em_span_trim(em_span(text));
    gint64 value = 0;
    if (em_span_take_fixed(&rest, units[i].digits, &value) && em_span_is(em_span_trim(rest), units[i].name))
      return !__builtin_mul_overflow(value, units[i].factor, nanoseconds);
  }
  return FALSE;
}
