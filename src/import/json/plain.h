/* Shortcuts for members in their usual spelling, which are read straight from em_json_ahead(). Each fails for
 * anything else, and for a value that may go on beyond `rest`; that is then left to the reader. */
#pragma once

#include "base/span.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static inline const char *em_json_find_quote_or_escape(const char *at, const char *end) {
#ifdef __SSE2__
  for (; end - at >= (gssize)sizeof(__m128i); at += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128((const void *)at);
    const int found = _mm_movemask_epi8(
        _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
    if (found)
      return at + __builtin_ctz(found);
  }
#endif
  for (; end - at >= (gssize)sizeof(guint64); at += sizeof(guint64)) {
    const guint64 quotes = em_eight_bytes(at) ^ EM_EACH_BYTE('"'),
                  escapes = em_eight_bytes(at) ^ EM_EACH_BYTE('\\');
    const guint64 zeros =
        (((quotes - EM_EACH_BYTE(1)) & ~quotes) | ((escapes - EM_EACH_BYTE(1)) & ~escapes)) &
        EM_EACH_BYTE(0x80);
    if (zeros)
      return at + __builtin_ctzll(zeros) / 8;
  }
  while (at < end && *at != '"' && *at != '\\')
    at++;
  return at;
}

/* `key` has its quotes and its colon. */
static inline gboolean em_json_take_key(EmSpan *rest, const char *key) {
  if (!em_span_take(rest, key))
    return FALSE;
  em_span_take(rest, " ");
  return TRUE;
}

static inline gboolean em_json_take_text(EmSpan *rest, EmSpan *text) {
  if (!em_span_take(rest, "\""))
    return FALSE;
  *text = (EmSpan){rest->start, em_json_find_quote_or_escape(rest->start, rest->end)};
  rest->start = text->end;
  return em_span_take(rest, "\"");
}

/* A number of at most 18 digits without a sign, in units of 10^-`digits`. */
static inline gboolean em_json_take_fixed(EmSpan *rest, int digits, gint64 *value) {
  guint64 sum = 0;
  const char *at = em_scan_digits(rest->start, rest->end, &sum);
  if (at == rest->start || at == rest->end || at - rest->start > 18 - digits)
    return FALSE;
  at += digits && *at == '.';
  for (; digits > 0; digits--)
    sum = sum * 10 + (at < rest->end && em_is_digit(*at) ? *at++ - '0' : 0);
  if (at == rest->end || (*at != ',' && *at != '}'))
    return FALSE;
  rest->start = at;
  *value = (gint64)sum;
  return TRUE;
}
