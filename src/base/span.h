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

/* Moves behind the first `text`, if there is one. */
static inline gboolean em_span_skip_past(EmSpan *span, const char *text) {
  const char *found = em_span_find(*span, text);
  if (found)
    span->start = found + strlen(text);
  return found != NULL;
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

#define EM_EACH_BYTE(byte) (G_GUINT64_CONSTANT(0x0101010101010101) * (byte))

/* The first of the eight is the lowest byte. */
static inline guint64 em_eight_bytes(const char *at) {
  guint64 word = 0;
  memcpy(&word, at, sizeof word);
  return GUINT64_FROM_LE(word);
}

/* Appends the digits from `at` on to `sum`, which may wrap, and returns their end. It takes eight bytes a
 * step, since a loop over single digits ends where the processor does not expect it. */
static inline const char *em_scan_digits(const char *at, const char *end, guint64 *sum) {
  static const guint32 powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  for (int count = 8; end - at >= 8; at += 8) {
    guint64 digits = em_eight_bytes(at) ^ EM_EACH_BYTE('0');
    const guint64 others = (digits | (digits + EM_EACH_BYTE(0x76))) & EM_EACH_BYTE(0x80);
    if (others && !(count = __builtin_ctzll(others) / 8))
      return at;
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & G_GUINT64_CONSTANT(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & G_GUINT64_CONSTANT(0x0000ffff0000ffff);
    *sum = *sum * powers[count] + (guint32)(digits * 10000 + (digits >> 32));
    if (others)
      return at + count;
  }
  for (; at < end && em_is_digit(*at); at++)
    *sum = *sum * 10 + (*at - '0');
  return at;
}

/* A decimal integer with an optional minus sign. Fails on overflow. */
static inline gboolean em_span_take_int(EmSpan *span, gint64 *value) {
  const gboolean negative = span->start < span->end && *span->start == '-';
  guint64 sum = 0;
  const char *digits = span->start + negative, *at = em_scan_digits(digits, span->end, &sum);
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
