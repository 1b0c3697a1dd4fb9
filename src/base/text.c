#include "base/text.h"

#include <string.h>

#define CONTROL_PICTURES 0x2400
#define REPLACEMENT 0xfffd

char *em_text_printable(const char *text) {
  gsize plain = 0;
  while (text[plain] >= ' ' && text[plain] <= '~')
    plain++;
  if (!text[plain])
    return g_strndup(text, plain);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GString *out = g_string_sized_new(strlen(valid));
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    const gunichar c = g_utf8_get_char(at);
    const gboolean unfit = g_unichar_iscntrl(c) || c == 0xfffe || c == 0xffff;
    g_string_append_unichar(out, c < ' ' ? CONTROL_PICTURES + c : unfit ? REPLACEMENT : c);
  }
  return g_string_free(out, FALSE);
}

char *em_text_excerpt(const char *text) {
  if (strnlen(text, EM_EXCERPT_BYTES + 1) <= EM_EXCERPT_BYTES)
    return em_text_printable(text);
  const char *end = g_utf8_find_prev_char(text, text + EM_EXCERPT_BYTES + 1);
  g_autofree char *head = g_strdup_printf("%.*s…", end ? (int)(end - text) : 0, text);
  return em_text_printable(head);
}

guint em_text_width(const char *text) {
  guint width = 0;
  for (; *text; text = g_utf8_next_char(text)) {
    const gunichar c = g_utf8_get_char(text);
    width += c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
  }
  return width;
}

void em_text_append_csv(GString *out, const char *text) {
  if (!strpbrk(text, ",\"\r\n")) {
    g_string_append(out, text);
    return;
  }
  g_string_append_c(out, '"');
  for (; *text; text++) {
    if (*text == '"')
      g_string_append_c(out, '"');
    g_string_append_c(out, *text);
  }
  g_string_append_c(out, '"');
}

void em_text_append_json(GString *out, const char *text) {
  if (!text) {
    g_string_append(out, "null");
    return;
  }
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_string_append_c(out, '"');
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    const gunichar c = g_utf8_get_char(at);
    if (c == '"' || c == '\\')
      g_string_append_printf(out, "\\%c", (char)c);
    else if (g_unichar_iscntrl(c) || c == '<' || c == '>' || c == '&' || c == 0xfffe || c == 0xffff)
      g_string_append_printf(out, "\\u%04x", c);
    else
      g_string_append_unichar(out, c);
  }
  g_string_append_c(out, '"');
}

gboolean em_text_contains(const char *text, const char *part) {
  return text && strcasestr(text, part);
}

const char *em_text_basename(const char *path) {
  const char *slash = path ? strrchr(path, '/') : NULL;
  return slash && slash[1] ? slash + 1 : path;
}
