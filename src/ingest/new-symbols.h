/* What another search for symbols makes of a finished recording. */
#pragma once

#include "ingest/symbolise.h"

typedef struct {
  EmRecording *recording; /* As it was. */
  EmCatalog *catalog;
  EmFrameTable *table;
  GHashTable *met; /* See EmSymboliseOptions. */
  guint libraries; /* How many have gained something. */
} EmNewSymbols;

/* Errors give the bare cause. */
EmNewSymbols *em_new_symbols_find(const char *path, const EmFinder *finder, EmProgress *progress,
                                  GError **error);
/* Writes nothing if nothing was gained. See store/amend.h. */
gboolean em_new_symbols_save(EmNewSymbols *symbols, const char *path, GError **error);
void em_new_symbols_free(EmNewSymbols *symbols);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmNewSymbols, em_new_symbols_free)
