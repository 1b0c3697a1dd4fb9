#include "support/proto-text.h"

#include "base/cursor.h"

enum { WIRE_VARINT, WIRE_FIXED, WIRE_BYTES };

static void put_varint(GString *out, guint64 value) {
  guint8 bytes[EM_VARINT_MAX];
  g_string_append_len(out, (const char *)bytes, em_put_varint(bytes, value) - bytes);
}

void em_test_proto_bytes(GString *out, guint number, const void *data, gsize size) {
  put_varint(out, number << 3 | WIRE_BYTES);
  put_varint(out, size);
  g_string_append_len(out, data, (gssize)size);
}

/* `at` follows the mark that opens the value. Returns the place after the one that closes it. */
static char *read_bytes(GString *value, char mark, char *at) {
  const char *end = strchr(at, mark == '[' ? ']' : mark == '<' ? '>' : '\'');
  g_assert_nonnull(end);
  while (at < end) {
    if (mark == '[') {
      put_varint(value, g_ascii_strtoull(at, &at, 0));
    } else if (mark == '<') {
      g_string_append_c(value, (char)(g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1])));
      at += 2;
    } else {
      g_string_append_c(value, *at++);
    }
  }
  return at + 1;
}

static char *put_field(GString *out, guint number, char mark, char *at) {
  if (mark == ':') {
    put_varint(out, number << 3 | WIRE_VARINT);
    put_varint(out, g_ascii_strtoull(at, &at, 0));
  } else if (mark == '#' || mark == '~') {
    const double real = mark == '~' ? g_ascii_strtod(at, &at) : 0;
    const guint64 whole = mark == '#' ? g_ascii_strtoull(at, &at, 0) : 0;
    put_varint(out, number << 3 | WIRE_FIXED);
    g_string_append_len(out, mark == '#' ? (const char *)&whole : (const char *)&real, sizeof whole);
  } else {
    g_autoptr(GString) value = g_string_new(NULL);
    at = read_bytes(value, mark, at);
    em_test_proto_bytes(out, number, value->str, value->len);
  }
  return at;
}

GString *em_test_proto(GString *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  struct {
    guint number;
    gsize start;
  } open[16] = {0};
  guint depth = 0;
  for (char *at = text; *(at += strspn(at, " "));) {
    if (*at == '}') {
      g_assert_cmpuint(depth, >, 0);
      const gsize start = open[--depth].start, size = out->len - start;
      g_autofree char *message = g_memdup2(out->str + start, size);
      em_test_proto_bytes(g_string_truncate(out, start), open[depth].number, message, size);
      at++;
      continue;
    }
    const guint number = g_ascii_strtoull(at + strcspn(at, ".") + 1, &at, 10);
    const char mark = *at++;
    if (mark == '{') {
      open[depth].number = number;
      open[depth++].start = out->len;
    } else {
      at = put_field(out, number, mark, at);
    }
  }
  g_assert_cmpuint(depth, ==, 0);
  return out;
}
