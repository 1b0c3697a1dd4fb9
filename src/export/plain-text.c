#include "export/plain-text.h"

#include "base/output.h"
#include "base/text.h"
#include "base/units.h"

#define GAP 2

void em_write_aligned(FILE *stream, GStrvBuilder *cells, guint columns, guint right) {
  g_auto(GStrv) texts = g_strv_builder_end(cells);
  g_autofree guint *widths = g_new0(guint, columns);
  for (guint i = 0; texts[i]; i++) {
    g_autofree char *raw = texts[i];
    texts[i] = em_text_printable(raw);
    widths[i % columns] = MAX(widths[i % columns], em_text_width(texts[i]));
  }
  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; texts[i]; i++) {
    const int padding = (int)(widths[i % columns] - em_text_width(texts[i]));
    const int before = right >> i % columns & 1 ? padding : 0;
    g_string_append_printf(line, "%*s%s%*s", before, "", texts[i], padding - before + GAP, "");
    if ((i + 1) % columns == 0) {
      g_string_truncate(line, strlen(g_strchomp(line->str)));
      em_write_text(stream, g_string_append_c(line, '\n'));
    }
  }
}

void em_write_facts(FILE *stream, const GArray *facts) {
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  for (guint i = 0; i < facts->len; i++)
    g_strv_builder_add_many(cells, g_array_index(facts, EmFact, i).name,
                            g_array_index(facts, EmFact, i).value, NULL);
  em_write_aligned(stream, cells, 2, 0);
}

GString *em_json_key(const EmJson *json, const char *key) {
  GString *text = json->text;
  if (text->len && !strchr("{[ ", text->str[text->len - 1]))
    g_string_append(text, json->separator);
  if (key)
    g_string_append_printf(text, "\"%s\": ", key);
  return text;
}

void em_json_text(const EmJson *json, const char *key, const char *value) {
  em_text_append_json(em_json_key(json, key), value);
}

void em_json_number(const EmJson *json, const char *key, gint64 value) {
  g_string_append(em_json_key(json, key),
                  value == EM_UNKNOWN ? "null" : em_label("%" G_GINT64_FORMAT, value).text);
}
