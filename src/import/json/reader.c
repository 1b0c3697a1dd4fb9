/* A value is scanned, with its key, in the bytes that wait. If they end first, more are read and the scan
 * starts over, so the scanner itself never has to pause. */
#include "import/json/reader.h"

#include "import/json/plain.h"

#define PIECE_BYTES (4 << 20)
#define LONGEST_ESCAPE 12 /* A pair of surrogates. */
#define REPLACEMENT_CHARACTER 0xfffd

typedef enum { SCAN_VALUE, SCAN_CLOSE, SCAN_SHORT, SCAN_BAD } Scan;

EmJson em_json_of(EmSpan text) {
  return (EmJson){.whole = text,
                  .outer = g_byte_array_new(),
                  .plain_key = g_string_new(NULL),
                  .plain_text = g_string_new(NULL)};
}

EmJson em_json(EmInput *input) {
  EmJson json = em_json_of(em_span(""));
  json.input = input;
  return json;
}

void em_json_restart(EmJson *json, EmSpan text) {
  *json = (EmJson){
      .whole = text, .outer = json->outer, .plain_key = json->plain_key, .plain_text = json->plain_text};
}

void em_json_clear(EmJson *json) {
  g_byte_array_unref(json->outer);
  g_string_free(json->plain_key, TRUE);
  g_string_free(json->plain_text, TRUE);
}

static inline EmSpan *waiting(EmJson *json) {
  return json->input ? &json->input->waiting : &json->whole;
}

static void copy_taken(EmJson *json) {
  if (json->copy && json->copy->len <= EM_INPUT_ITEM_MAX)
    g_string_append_len(json->copy, json->copied, waiting(json)->start - json->copied);
}

static gboolean read_more(EmJson *json) {
  const gsize had = em_span_length(*waiting(json));
  copy_taken(json);
  const gboolean has_more =
      json->input && em_span_length(em_input_fill(json->input, had + had / 2 + 1)) > had;
  json->copied = waiting(json)->start;
  return has_more;
}

static inline const char *skip_space(const char *at, const char *end, char separator) {
  while (at < end && (*at == separator || (guint8)*at <= ' '))
    at++;
  return at;
}

static gboolean take_code_unit(EmSpan *rest, guint64 *unit) {
  if (em_span_length(*rest) < 6 || !em_span_has_prefix(*rest, "\\u"))
    return FALSE;
  EmSpan digits = {rest->start + 2, rest->start + 6};
  if (!em_span_take_hex(&digits, unit) || !em_span_is_empty(digits))
    return FALSE;
  rest->start = digits.end;
  return TRUE;
}

/* A backslash that escapes nothing, as in a careless Windows path, stands for itself. */
static const char *take_escape(EmSpan rest, GString *plain) {
  static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
  guint64 unit = 0, low = 0;
  if (take_code_unit(&rest, &unit)) {
    EmSpan after = rest;
    if (unit >> 10 == 0x36 && take_code_unit(&after, &low) && low >> 10 == 0x37) {
      unit = 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
      rest = after;
    }
    g_string_append_unichar(plain, unit && g_unichar_validate(unit) ? unit : REPLACEMENT_CHARACTER);
    return rest.start;
  }
  const char *known = em_span_length(rest) > 1 ? em_span_find_char(em_span(written), rest.start[1]) : NULL;
  g_string_append_c(plain, known ? meant[known - written] : '\\');
  return rest.start + (known ? 2 : 1);
}

/* Takes text up to the closing quote. Without one, it stops short of an escape that may be incomplete. */
static const char *take_escaped(EmSpan rest, GString *plain, EmSpan *text) {
  g_string_truncate(plain, 0);
  for (;;) {
    const char *stop = em_json_find_quote_or_escape(rest.start, rest.end);
    g_string_append_len(plain, rest.start, stop - rest.start);
    rest.start = stop;
    if (stop == rest.end || *stop == '"' ||
        (em_span_length(rest) < LONGEST_ESCAPE && !em_span_find_char(rest, '"')))
      break;
    rest.start = take_escape(rest, plain);
  }
  *text = (EmSpan){plain->str, plain->str + plain->len};
  return rest.start;
}

/* Moves `at` past the closing quote if there is one, and otherwise past what is in `text`. */
static inline gboolean take_string(const char **at, const char *end, GString *plain, EmSpan *text) {
  const char *stop = em_json_find_quote_or_escape(*at, end);
  if (G_LIKELY(stop < end && *stop == '"'))
    *text = (EmSpan){*at, stop};
  else
    stop = take_escaped((EmSpan){*at, end}, plain, text);
  const gboolean is_closed = stop < end && *stop == '"';
  *at = stop + is_closed;
  return is_closed;
}

static EmJsonKind kind_of_word(EmSpan word) {
  if (em_span_is(word, "true") || em_span_is(word, "false"))
    return EM_JSON_BOOLEAN;
  if (em_span_is(word, "NaN") || em_span_is(word, "Infinity") || em_span_is(word, "nan") ||
      em_span_is(word, "inf"))
    return EM_JSON_NUMBER;
  return em_span_is(word, "null") ? EM_JSON_NULL : EM_JSON_NONE;
}

static inline gboolean is_in_word(char c) {
  return (c >= '-' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '+';
}

static inline Scan scan(EmJson *json, EmSpan *rest) {
  const char *const end = rest->end, *at = rest->start = skip_space(rest->start, end, ',');
  if (at == end)
    return SCAN_SHORT;
  if (*at == (json->in_object ? '}' : ']') && json->depth) {
    rest->start++;
    return SCAN_CLOSE;
  }
  json->key = (EmSpan){at, at};
  if (json->in_object) {
    if (*at++ != '"')
      return SCAN_BAD;
    if (!take_string(&at, end, json->plain_key, &json->key) || (at = skip_space(at, end, ' ')) == end)
      return SCAN_SHORT;
    if (*at != ':')
      return SCAN_BAD;
    if ((at = skip_space(at + 1, end, ' ')) == end)
      return SCAN_SHORT;
  }
  const char *const first = at++;
  if (*first == '"') {
    const gboolean is_closed = take_string(&at, end, json->plain_text, &json->text);
    if (!is_closed && at - first < PIECE_BYTES)
      return SCAN_SHORT;
    json->kind = EM_JSON_STRING;
    json->is_partial = !is_closed;
  } else if (*first == '{' || *first == '[') {
    json->kind = *first == '{' ? EM_JSON_OBJECT : EM_JSON_ARRAY;
    json->text = (EmSpan){at, at};
  } else {
    while (at < end && is_in_word(*at))
      at++;
    if (at == end && is_in_word(*first))
      return SCAN_SHORT;
    json->text = (EmSpan){first, at};
    json->kind = em_is_digit(*first) || *first == '-' ? EM_JSON_NUMBER : kind_of_word(json->text);
    if (!json->kind)
      return SCAN_BAD;
  }
  rest->start = at;
  return SCAN_VALUE;
}

/* The next value or closing bracket, wherever that is. */
static gboolean step(EmJson *json) {
  json->kind = EM_JSON_NONE;
  while (json->status == EM_JSON_GOOD) {
    const Scan found = scan(json, waiting(json));
    if (G_LIKELY(found == SCAN_VALUE))
      return TRUE;
    if (found == SCAN_CLOSE) {
      json->in_object = json->outer->data[--json->depth];
      break;
    }
    if (found == SCAN_BAD) {
      json->status = EM_JSON_DAMAGED;
    } else if (!read_more(json)) {
      json->status = json->depth || !em_span_is_empty(*waiting(json)) ? EM_JSON_CUT : EM_JSON_GOOD;
      break;
    }
  }
  json->key = json->text = em_span("");
  return FALSE;
}

gboolean em_json_more_text(EmJson *json) {
  if (!json->is_partial)
    return FALSE;
  json->key = json->text = em_span("");
  if (!read_more(json)) {
    json->status = EM_JSON_CUT;
    return json->is_partial = FALSE;
  }
  EmSpan *rest = waiting(json);
  json->is_partial = !take_string(&rest->start, rest->end, json->plain_text, &json->text);
  return TRUE;
}

gboolean em_json_enter(EmJson *json, EmJsonKind kind) {
  if (json->kind != kind)
    return FALSE;
  if (json->depth == json->outer->len)
    g_byte_array_set_size(json->outer, json->depth + 1);
  json->outer->data[json->depth++] = json->in_object;
  json->in_object = kind == EM_JSON_OBJECT;
  json->kind = EM_JSON_NONE;
  return TRUE;
}

static inline gboolean is_unread(const EmJson *json) {
  return json->kind == EM_JSON_OBJECT || json->kind == EM_JSON_ARRAY;
}

void em_json_leave(EmJson *json) {
  for (const guint depth = json->depth; depth && json->depth >= depth && !json->status; step(json)) {
    while (em_json_more_text(json)) {
    }
    if (is_unread(json))
      em_json_enter(json, json->kind);
  }
}

gboolean em_json_next(EmJson *json) {
  while (G_UNLIKELY(json->is_partial))
    em_json_more_text(json);
  if (is_unread(json) && em_json_enter(json, json->kind))
    em_json_leave(json);
  return step(json);
}

gboolean em_json_copy(EmJson *json, GString *out) {
  if (!is_unread(json))
    return FALSE;
  json->copy = out;
  json->copied = waiting(json)->start - 1;
  em_json_enter(json, json->kind);
  em_json_leave(json);
  copy_taken(json);
  json->copy = NULL;
  return !json->status && out->len <= EM_INPUT_ITEM_MAX;
}

gboolean em_json_find(EmJson *json, const char *key) {
  while (em_json_next(json))
    if (em_json_has_key(json, key))
      return TRUE;
  return FALSE;
}

gboolean em_json_resume(EmJson *json, guint depth) {
  if (json->status != EM_JSON_DAMAGED || depth > json->depth)
    return FALSE;
  gboolean starts_line = FALSE;
  for (EmSpan *rest = waiting(json); !em_span_is_empty(*rest) || read_more(json); rest->start++) {
    if (starts_line && *rest->start == '{') {
      json->status = EM_JSON_GOOD;
      json->depth = depth;
      json->in_object = FALSE;
      return TRUE;
    }
    starts_line = *rest->start == '\n' || (starts_line && (em_is_blank(*rest->start) || *rest->start == ','));
  }
  return FALSE;
}

static inline gboolean may_be_number(const EmJson *json) {
  return json->kind == EM_JSON_NUMBER || json->kind == EM_JSON_STRING;
}

gboolean em_json_double(const EmJson *json, double *value) {
  double number = 0;
  if (!may_be_number(json) || !em_span_to_double(json->text, &number))
    return FALSE;
  *value = number;
  return TRUE;
}

static inline gboolean append_digit(guint64 *sum, int digit) {
  const gboolean fits = *sum <= G_MAXINT64 / 10;
  *sum = *sum * 10 + digit;
  return fits;
}

gboolean em_json_fixed(const EmJson *json, int digits, gint64 *value) {
  EmSpan rest = json->text;
  const gboolean is_negative = em_span_take(&rest, "-");
  if (!may_be_number(json) || em_span_is_empty(rest) || !em_is_digit(*rest.start))
    return FALSE;
  guint64 sum = 0;
  gint64 scale = digits, exponent = 0;
  gboolean in_fraction = FALSE;
  int dropped = -1; /* The first digit for which `sum` had no room. */
  for (; rest.start < rest.end; rest.start++) {
    if (!em_is_digit(*rest.start)) {
      if (*rest.start != '.' || in_fraction)
        break;
      in_fraction = TRUE;
    } else if (G_LIKELY(sum <= G_MAXINT64 / 10)) {
      sum = sum * 10 + (*rest.start - '0');
      scale -= in_fraction;
    } else {
      dropped = dropped < 0 ? *rest.start - '0' : dropped;
      scale += !in_fraction;
    }
  }
  if (em_span_take(&rest, "e") || em_span_take(&rest, "E")) {
    em_span_take(&rest, "+");
    if (!em_span_take_int(&rest, &exponent) || ABS(exponent) > G_MAXINT16)
      return FALSE;
  }
  for (scale += exponent; scale > 0; scale--)
    if (!append_digit(&sum, 0))
      return FALSE;
  for (; scale < 0; scale++, sum /= 10)
    dropped = (int)(sum % 10);
  sum += dropped >= 5;
  if (!em_span_is_empty(rest) || sum > G_MAXINT64)
    return FALSE;
  *value = is_negative ? -(gint64)sum : (gint64)sum;
  return TRUE;
}
