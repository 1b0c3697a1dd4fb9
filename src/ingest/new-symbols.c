#include "ingest/new-symbols.h"

#include "store/amend.h"
#include "store/schema.h"

EmNewSymbols *em_new_symbols_find(const char *path, const EmFinder *finder, EmProgress *progress,
                                  GError **error) {
  EmRecording *recording = em_recording_open(path, error);
  if (!recording)
    return NULL;
  g_autoptr(EmNewSymbols) symbols = g_new(EmNewSymbols, 1);
  *symbols = (EmNewSymbols){recording, em_catalog_copy(em_recording_catalog(recording)),
                            em_frame_table_load(recording),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  if (!em_recording_check(recording, NULL)) {
    em_schema_fail_damaged(error);
    return NULL;
  }
  EmWarnings warnings = {symbols->catalog};
  em_warnings_reopen_symbols(&warnings);
  symbols->libraries =
      em_symbolise(symbols->table, &warnings, &(EmSymboliseOptions){finder, progress, .met = symbols->met});
  em_warnings_drop_settled(symbols->catalog);
  if (!em_progress_is_cancelled(progress))
    return g_steal_pointer(&symbols);
  em_fail(error, EM_ERROR_CANCELLED, _("it was cancelled"));
  return NULL;
}

gboolean em_new_symbols_save(EmNewSymbols *symbols, const char *path, GError **error) {
  g_autoptr(GArray) frames = symbols->libraries ? em_frame_table_list(symbols->table) : NULL;
  return !frames || em_recording_amend(symbols->recording, path, symbols->catalog, frames, error);
}

void em_new_symbols_free(EmNewSymbols *symbols) {
  em_frame_table_free(symbols->table);
  g_hash_table_unref(symbols->met);
  em_catalog_free(symbols->catalog);
  em_recording_unref(symbols->recording);
  g_free(symbols);
}
