#include "import/perf-embedded.h"

#include "base/text.h"
#include "ingest/symbolise.h"

typedef struct {
  guint64 address;
  guint32 size;
  const char *name;
} Symbol;

struct EmEmbedded {
  EmIngest *ingest;
  GHashTable *files; /* By name_of() their paths. */
  GStringChunk *names;
};

static void free_file(gpointer file) {
  g_array_unref(((EmEmbeddedFile *)file)->symbols);
  g_free(file);
}

EmEmbedded *em_embedded_new(EmIngest *ingest) {
  EmEmbedded *embedded = g_new(EmEmbedded, 1);
  *embedded = (EmEmbedded){ingest, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
                           g_string_chunk_new(1 << 16)};
  return embedded;
}

void em_embedded_free(EmEmbedded *embedded) {
  g_hash_table_unref(embedded->files);
  g_string_chunk_free(embedded->names);
  g_free(embedded);
}

/* hiperf lists a kernel module by its path, and maps it by its name. */
static char *name_of(EmSpan path) {
  if (em_span_is(path, EM_VDSO_32_PATH))
    return g_strdup(EM_VDSO_PATH);
  const char *slash = em_span_take_suffix(&path, ".ko") ? em_span_find_last_char(path, '/') : NULL;
  path.start = slash ? slash + 1 : path.start;
  return em_span_is_empty(path) ? g_strdup("") : em_span_dup(path);
}

EmEmbeddedFile *em_embedded_add_file(EmEmbedded *embedded, EmSpan path) {
  EmEmbeddedFile *file = g_new0(EmEmbeddedFile, 1);
  file->symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
  g_hash_table_replace(embedded->files, name_of(path), file);
  return file;
}

void em_embedded_add_symbol(EmEmbedded *embedded, EmEmbeddedFile *file, guint64 address, guint32 size,
                            EmSpan name) {
  if (em_span_is_empty(name))
    return;
  const Symbol symbol = {
      address & ~(guint64)file->has_thumb, size,
      g_string_chunk_insert_len(embedded->names, name.start, (gssize)em_span_length(name))};
  g_array_append_val(file->symbols, symbol);
}

/* Of the symbols from `first` to `last`, for locations that lie `shift` below them. NULL if there are none.
 */
static EmSymbolTable *make_table(const EmEmbeddedFile *file, guint64 shift, guint64 first, guint64 last) {
  EmSymbolTable *table = NULL;
  for (guint i = 0; file && i < file->symbols->len; i++) {
    const Symbol *symbol = &g_array_index(file->symbols, Symbol, i);
    if (symbol->address < first || symbol->address > last)
      continue;
    if (!table)
      em_symbol_table_add_segment(table = em_symbol_table_new(), 0, G_MAXUINT64, shift);
    em_symbol_table_add(table, &(EmSymbol){.start = symbol->address,
                                           .end = symbol->size ? symbol->address + symbol->size : G_MAXUINT64,
                                           .name = em_symbol_table_keep(table, em_span(symbol->name)),
                                           .has_size = symbol->size != 0});
  }
  if (table)
    em_symbol_table_seal(table);
  return table;
}

static EmSymbolTable *table_of(const EmEmbedded *embedded, const EmModule *module,
                               const EmPerfPlacement *place) {
  const char *path = em_catalog_text(embedded->ingest->catalog, module->path);
  g_autofree char *name = name_of(em_span(path ? path : ""));
  const EmEmbeddedFile *file = g_hash_table_lookup(embedded->files, name);
  const gboolean in_kernel = (module->flags & EM_FRAME_KERNEL) != 0;
  if (g_str_equal(name, EM_KERNEL_PATH))
    return make_table(file, 0, 0, G_MAXUINT64);
  if (in_kernel && (!file || !file->symbols->len))
    return make_table(g_hash_table_lookup(embedded->files, EM_KERNEL_PATH), 0, place->start,
                      place->start + place->size - 1);
  if (!file)
    return NULL;
  const guint64 mapped = in_kernel ? 0 : place->offset;
  guint64 shift = module->flags ? mapped - place->start : 0; /* Such locations are addresses, not offsets. */
  if (file->address != EM_EMBEDDED_UNKNOWN)
    shift += file->address - (file->offset == EM_EMBEDDED_UNKNOWN ? mapped : file->offset);
  return make_table(file, shift, 0, G_MAXUINT64);
}

void em_embedded_apply(const EmEmbedded *embedded, const EmPerfMaps *maps) {
  EmIngest *ingest = embedded->ingest;
  for (EmModuleId id = 1; id < em_catalog_count(ingest->catalog, EM_MODULES); id++) {
    EmSymbolTable *table =
        em_samples_count_locations(ingest->samples, id)
            ? table_of(embedded, em_catalog_module(ingest->catalog, id), em_perf_maps_placement(maps, id))
            : NULL;
    if (table)
      em_samples_set_symbols(ingest->samples, id, table);
  }
}
