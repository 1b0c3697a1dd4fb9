#include "ingest/symbolise.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf-symbols.h"
#include "symbols/kernel-symbols.h"

EmStringId em_ingest_symbol(EmIngest *ingest, EmSpan name) {
  g_autofree char *plain = em_demangle(name);
  return em_ingest_text(ingest, plain ? em_span(plain) : name);
}

static void close_module(EmSymboliser *symboliser) {
  g_clear_pointer(&symboliser->file, em_symbol_table_free);
  g_clear_pointer(&symboliser->kernel_module, g_free);
  em_id_map_clear(&symboliser->names);
}

void em_symboliser_clear(EmSymboliser *symboliser) {
  close_module(symboliser);
  g_clear_pointer(&symboliser->kernel, em_symbol_table_free);
}

static EmSymbolStatus open_kernel(EmSymboliser *symboliser, const EmModule *module) {
  const EmCatalog *catalog = symboliser->ingest->catalog;
  EmSymbolStatus status = EM_SYMBOLS_FOUND;
  guint64 base = 0;
  g_clear_pointer(&symboliser->kernel, em_symbol_table_free);
  symboliser->kernel =
      em_kernel_symbols_load(symboliser->provider, em_catalog_text(catalog, module->build_id),
                             em_catalog_text(catalog, module->base_symbol), &base, &status);
  symboliser->kernel_shift = base && module->base ? base - module->base : 0;
  return status;
}

/* Modules land anywhere, so their addresses mean something only in the boot that was recorded.
 * kallsyms calls "/lib/modules/…/snd-pcm.ko.xz" and "[snd_pcm]" both "snd_pcm". */
static EmSymbolStatus open_kernel_module(EmSymboliser *symboliser, const char *path) {
  const char *name = em_text_basename(path) + (path[0] == '[');
  symboliser->kernel_module = g_strdelimit(g_strndup(name, strcspn(name, ".]")), "-", '_');
  return symboliser->kernel && symboliser->kernel_shift == 0 ? EM_SYMBOLS_FOUND : EM_SYMBOLS_OTHER_BUILD;
}

/* perf lists build ids only for files that a sample hit, so callers' files lack them in any recording. */
static gboolean has_build_ids(const EmCatalog *catalog) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_MODULES); id++)
    if (em_catalog_module(catalog, id)->build_id)
      return TRUE;
  return FALSE;
}

gboolean em_symboliser_open(EmSymboliser *symboliser, guint32 id, gboolean is_vouched_for) {
  EmIngest *ingest = symboliser->ingest;
  const EmModule *module = em_catalog_module(ingest->catalog, id);
  const char *path = em_catalog_text(ingest->catalog, module->path);
  const gboolean in_kernel = (module->flags & EM_FRAME_KERNEL) != 0;
  close_module(symboliser);
  const gboolean is_known_vdso = g_strcmp0(path, EM_VDSO_PATH) == 0 && (module->build_id || is_vouched_for);
  if (!path || module->flags & EM_FRAME_JIT || (!in_kernel && path[0] != '/' && !is_known_vdso))
    return FALSE;

  EmSymbolStatus status =
      in_kernel || g_file_test(path, G_FILE_TEST_EXISTS) ? EM_SYMBOLS_OTHER_BUILD : EM_SYMBOLS_NO_FILE;
  if (in_kernel && !g_str_equal(path, EM_KERNEL_PATH))
    status = open_kernel_module(symboliser, path);
  else if (in_kernel && (module->build_id || is_vouched_for))
    status = open_kernel(symboliser, module);
  else if (module->build_id || is_vouched_for)
    symboliser->file = em_elf_symbols_load(symboliser->provider, path,
                                           em_catalog_text(ingest->catalog, module->build_id), &status);

  static const EmWarningKind warnings[] = {
      [EM_SYMBOLS_FOUND] = EM_WARN_UNVERIFIED_SYMBOLS,
      [EM_SYMBOLS_NO_FILE] = EM_WARN_NO_SYMBOL_FILE,
      [EM_SYMBOLS_OTHER_BUILD] = EM_WARN_OTHER_BUILD,
      [EM_SYMBOLS_HIDDEN] = EM_WARN_HIDDEN_KERNEL,
  };
  if (status != EM_SYMBOLS_FOUND || (!symboliser->kernel_module && !has_build_ids(ingest->catalog)))
    em_warn_about(&ingest->warnings, warnings[status], 1, em_span(em_text_basename(path)));
  return status == EM_SYMBOLS_FOUND;
}

void em_symboliser_name(EmSymboliser *symboliser, const EmLocationRow *location, EmFrameRow *frame) {
  const EmSymbolTable *table = symboliser->file ? symboliser->file : symboliser->kernel;
  const guint64 address = symboliser->file ? em_symbol_table_address(table, location->offset)
                                           : location->offset + symboliser->kernel_shift;
  /* After a call that never returns, the return address already lies in the next function. */
  const EmSymbol *symbol = em_symbol_table_find(table, address - (location->is_return != 0));
  if (symboliser->file)
    frame->address = (gint64)address;
  if (!symbol || (symboliser->kernel_module && g_strcmp0(symbol->module, symboliser->kernel_module) != 0) ||
      (symbol->module && symboliser->kernel_shift))
    return;
  frame->symbol = em_id_map_get(&symboliser->names, symbol->start);
  if (!frame->symbol && (frame->symbol = em_ingest_symbol(symboliser->ingest, em_span(symbol->name))))
    em_id_map_set(&symboliser->names, symbol->start, frame->symbol);
}
