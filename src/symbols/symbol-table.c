#include "symbols/symbol-table.h"

typedef struct {
  guint64 offset, size, address;
} Segment;

struct EmSymbolTable {
  GStringChunk *names;
  GArray *symbols;
  GArray *segments;
  Elf *file;
};

EmSymbolTable *em_symbol_table_new(void) {
  EmSymbolTable *table = g_new(EmSymbolTable, 1);
  *table = (EmSymbolTable){g_string_chunk_new(1 << 16), g_array_new(FALSE, FALSE, sizeof(EmSymbol)),
                           g_array_new(FALSE, FALSE, sizeof(Segment))};
  return table;
}

void em_symbol_table_free(EmSymbolTable *table) {
  g_string_chunk_free(table->names);
  g_array_unref(table->symbols);
  g_array_unref(table->segments);
  elf_end(table->file);
  g_free(table);
}

const char *em_symbol_table_keep(EmSymbolTable *table, EmSpan text) {
  return g_string_chunk_insert_len(table->names, text.start, (gssize)em_span_length(text));
}

void em_symbol_table_add(EmSymbolTable *table, const EmSymbol *symbol) {
  g_array_append_vals(table->symbols, symbol, 1);
}

void em_symbol_table_add_segment(EmSymbolTable *table, guint64 offset, guint64 size, guint64 address) {
  const Segment segment = {offset, size, address};
  g_array_append_val(table->segments, segment);
}

void em_symbol_table_hold_file(EmSymbolTable *table, Elf *file) {
  table->file = file;
}

Elf *em_symbol_table_steal_file(EmSymbolTable *table) {
  return g_steal_pointer(&table->file);
}

static gint compare_starts(gconstpointer a, gconstpointer b) {
  const EmSymbol *first = a, *second = b;
  return (first->start > second->start) - (first->start < second->start);
}

static gboolean is_better(const EmSymbol *symbol, const EmSymbol *other) {
  const gsize underscores = strspn(symbol->name, "_"), other_underscores = strspn(other->name, "_");
  if (symbol->has_size != other->has_size)
    return symbol->has_size;
  if (symbol->binding != other->binding)
    return symbol->binding > other->binding;
  if (underscores != other_underscores)
    return underscores < other_underscores;
  return strlen(symbol->name) > strlen(other->name);
}

void em_symbol_table_seal(EmSymbolTable *table) {
  EmSymbol *symbols = (void *)table->symbols->data;
  guint sorted = 1;
  while (sorted < table->symbols->len && symbols[sorted - 1].start <= symbols[sorted].start)
    sorted++;
  if (sorted < table->symbols->len)
    g_array_sort(table->symbols, compare_starts);
  guint kept = 0;
  for (guint i = 0; i < table->symbols->len; i++) {
    EmSymbol *last = kept ? &symbols[kept - 1] : NULL;
    if (last && last->start == symbols[i].start) {
      if (is_better(&symbols[i], last))
        *last = symbols[i];
    } else if (!last || symbols[i].has_size || !last->has_size || symbols[i].start >= last->end) {
      symbols[kept++] = symbols[i]; /* All but labels inside a function. */
    }
  }
  g_array_set_size(table->symbols, kept);
}

guint64 em_symbol_table_address(const EmSymbolTable *table, guint64 offset) {
  for (guint i = 0; i < table->segments->len; i++) {
    const Segment *segment = &g_array_index(table->segments, Segment, i);
    if (offset - segment->offset < segment->size)
      return offset - segment->offset + segment->address;
  }
  return offset;
}

const EmSymbol *em_symbol_table_find(const EmSymbolTable *table, guint64 address) {
  const EmSymbol *symbols = (const void *)table->symbols->data;
  guint low = 0, high = table->symbols->len;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (symbols[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low && address < symbols[low - 1].end ? &symbols[low - 1] : NULL;
}

char *em_build_id_to_text(const guint8 *bytes, gsize size) {
  GString *text = g_string_new(NULL);
  for (gsize i = 0; i < size; i++)
    g_string_append_printf(text, "%02x", bytes[i]);
  return g_string_free(text, FALSE);
}

gboolean em_is_build_id(const char *text) {
  enum { SHORTEST = 4, LONGEST = 128 };
  const gsize length = text ? strlen(text) : 0;
  return length >= SHORTEST && length <= LONGEST && strspn(text, "0123456789abcdef") == length;
}

gboolean em_build_id_matches(const char *recorded, const char *actual) {
  if (!actual || !*actual || !g_str_has_prefix(recorded, actual))
    return FALSE;
  const char *padding = recorded + strlen(actual);
  return padding[strspn(padding, "0")] == '\0';
}
