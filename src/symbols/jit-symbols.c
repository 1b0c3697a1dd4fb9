#include "symbols/jit-symbols.h"

#include "base/id-map.h"

static gboolean take_number(EmSpan *line, guint64 *value) {
  EmSpan word = em_span_take_word(line);
  em_span_take(&word, "0x");
  return em_span_take_hex(&word, value) && em_span_is_empty(word);
}

EmSymbolTable *em_jit_symbols_parse(EmSpan text) {
  EmSymbolTable *table = em_symbol_table_new();
  g_auto(EmIdMap) seen = {0};
  /* From the last whole line backwards. */
  const char *end = em_span_is_empty(text) ? NULL : memrchr(text.start, '\n', em_span_length(text));
  for (const char *before; end; end = before) {
    before = memrchr(text.start, '\n', end - text.start);
    EmSpan line = {before ? before + 1 : text.start, end};
    guint64 start = 0, size = 0;
    if (!take_number(&line, &start) || !take_number(&line, &size) || em_span_is_empty(em_span_trim(line)) ||
        em_id_map_get(&seen, start))
      continue;
    em_id_map_set(&seen, start, TRUE);
    em_symbol_table_add(table, &(EmSymbol){.start = start,
                                           .end = start + MIN(size, G_MAXUINT64 - start),
                                           .name = em_symbol_table_keep(table, em_span_trim(line)),
                                           .has_size = TRUE});
  }
  em_symbol_table_seal(table);
  return table;
}

EmSymbolTable *em_jit_symbols_read(int fd) {
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
  const char *text = file ? g_mapped_file_get_contents(file) : NULL;
  return text ? em_jit_symbols_parse((EmSpan){text, text + g_mapped_file_get_length(file)}) : NULL;
}
