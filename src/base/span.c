#include "base/span.h"

#include <math.h>

gboolean em_span_take_hex(EmSpan *span, guint64 *value) {
  const char *at = span->start;
  guint64 sum = 0;
  for (; at < span->end && (((guint8)(*at - '0') < 10) | ((guint8)((*at | ' ') - 'a') < 6)); at++)
    sum = sum << 4 | ((*at & 15) + (*at >> 6) * 9);
  if (at == span->start || at - span->start > 16)
    return FALSE;
  *value = sum;
  span->start = at;
  return TRUE;
}

gboolean em_span_take_fixed(EmSpan *span, int digits, gint64 *value) {
  EmSpan rest = *span;
  gint64 sum = 0;
  if (em_span_has_prefix(rest, "-") || !em_span_take_int(&rest, &sum))
    return FALSE;
  const gboolean has_fraction =
      em_span_length(rest) > 1 && (*rest.start == '.' || *rest.start == ',') && em_is_digit(rest.start[1]);
  rest.start += has_fraction;
  for (int i = 0; i < digits; i++) {
    if (sum >= G_MAXINT64 / 10)
      return FALSE;
    const gboolean more = has_fraction && rest.start < rest.end && em_is_digit(*rest.start);
    sum = sum * 10 + (more ? *rest.start++ - '0' : 0);
  }
  while (has_fraction && rest.start < rest.end && em_is_digit(*rest.start))
    rest.start++;
  *value = sum;
  *span = rest;
  return TRUE;
}

gboolean em_span_to_double(EmSpan span, double *value) {
  char text[64], *end = NULL;
  const gsize length = em_span_length(span);
  if (length == 0 || length >= sizeof text)
    return FALSE;
  memcpy(text, span.start, length);
  text[length] = '\0';
  if (strspn(text, "0123456789.eE+-") != length)
    return FALSE;
  *value = g_ascii_strtod(text, &end);
  return end == text + length && isfinite(*value);
}
