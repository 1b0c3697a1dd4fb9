/* A borrowed run of text, and the scanning that text decoders need. Nothing here allocates, and nothing
 * depends on the locale. The `take` functions advance the span only when they succeed. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
  const char *start;
  const char *end;
} EmSpan;

static inline EmSpan em_span(const char *text) {
  return (EmSpan){text, text + strlen(text)};
}

static inline gsize em_span_length(EmSpan span) {
  return span.end - span.start;
}

static inline gboolean em_span_is_empty(EmSpan span) {
  return span.start == span.end;
}

static inline gboolean em_span_has_prefix(EmSpan span, const char *text) {
  return em_span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static inline gboolean em_span_has_suffix(EmSpan span, const char *text) {
  return em_span_length(span) >= strlen(text) && memcmp(span.end - strlen(text), text, strlen(text)) == 0;
}

static inline gboolean em_span_is(EmSpan span, const char *text) {
  return em_span_length(span) == strlen(text) && em_span_has_prefix(span, text);
}

static inline gboolean em_is_blank(char c) {
  return c == ' ' || c == '\t';
}

static inline gboolean em_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline void em_span_skip_blanks(EmSpan *span) {
  while (span->start < span->end && em_is_blank(*span->start))
    span->start++;
}

static inline EmSpan em_span_trim(EmSpan span) {
  em_span_skip_blanks(&span);
  while (span.start < span.end && em_is_blank(span.end[-1]))
    span.end--;
  return span;
}

static inline gboolean em_span_take(EmSpan *span, const char *text) {
  if (!em_span_has_prefix(*span, text))
    return FALSE;
  span->start += strlen(text);
  return TRUE;
}

static inline gboolean em_span_take_suffix(EmSpan *span, const char *text) {
  if (!em_span_has_suffix(*span, text))
    return FALSE;
  span->end -= strlen(text);
  return TRUE;
}

static inline const char *em_span_find_char(EmSpan span, char c) {
  return em_span_is_empty(span) ? NULL : memchr(span.start, c, em_span_length(span));
}

static inline const char *em_span_find_last_char(EmSpan span, char c) {
  return em_span_is_empty(span) ? NULL : memrchr(span.start, c, em_span_length(span));
}

/* Where `text` first stands, or NULL. Tuned for lines, where memmem's set-up costs more than the search. */
static inline const char *em_span_find(EmSpan span, const char *text) {
  for (; (span.start = em_span_find_char(span, text[0])); span.start++)
    if (em_span_has_prefix(span, text))
      return span.start;
  return NULL;
}

/* Takes what stands before `separator`, and the separator; all that is left if there is none. */
static inline EmSpan em_span_take_until(EmSpan *span, char separator) {
  const char *found = em_span_find_char(*span, separator);
  const EmSpan taken = {span->start, found ? found : span->end};
  span->start = found ? found + 1 : span->end;
  return taken;
}

/* Skips blanks and takes the next run of other characters; empty at the end. */
static inline EmSpan em_span_take_word(EmSpan *span) {
  em_span_skip_blanks(span);
  const char *start = span->start;
  while (span->start < span->end && !em_is_blank(*span->start))
    span->start++;
  return (EmSpan){start, span->start};
}

/* A decimal integer with an optional minus sign. Fails on overflow. */
static inline gboolean em_span_take_int(EmSpan *span, gint64 *value) {
  const gboolean negative = span->start < span->end && *span->start == '-';
  const char *digits = span->start + negative, *at = digits;
  guint64 sum = 0;
  for (; at < span->end && em_is_digit(*at); at++)
    sum = sum * 10 + (*at - '0');
  if (at == digits || at - digits > 19 || sum > G_MAXINT64)
    return FALSE;
  *value = negative ? -(gint64)sum : (gint64)sum;
  span->start = at;
  return TRUE;
}

/* The whole span as a decimal integer. */
static inline gboolean em_span_to_int(EmSpan span, gint64 *value) {
  return em_span_take_int(&span, value) && em_span_is_empty(span);
}

/* Up to 16 hexadecimal digits, without a prefix. */
gboolean em_span_take_hex(EmSpan *span, guint64 *value);

/* A non-negative decimal such as "12.000345", exactly, in units of 10^-`digits`: 9 turns seconds into
 * nanoseconds. The fraction is optional, and its mark is a point or a comma. */
gboolean em_span_take_fixed(EmSpan *span, int digits, gint64 *value);

/* The whole span as a finite number in C's notation. */
gboolean em_span_to_double(EmSpan span, double *value);

/* A NUL-terminated copy, to be freed. */
static inline char *em_span_dup(EmSpan span) {
  return g_strndup(span.start, em_span_length(span));
}
