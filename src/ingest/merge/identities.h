/* What the ids of one recording become in a merged one. A process or thread that two recordings of one
 * machine know by the same number is one, and so is a module. */
#pragma once

#include "ingest/frame-table.h"
#include "ingest/ingest.h"

/* Each array goes from an old id to the new one, and 0 stays 0. */
typedef struct {
  const EmCatalog *from;
  EmCatalog *into;
  EmStringId *strings; /* Filled on demand. */
  EmUpid *processes;
  EmUtid *threads;
  EmModuleId *modules;
} EmIdentities;

/* Adds to `into` the processes, threads, modules, warnings and properties that it lacks. */
EmIdentities em_identities_take(EmCatalog *into, const EmCatalog *from);
void em_identities_clear(EmIdentities *identities);

static inline EmStringId em_identities_string(EmIdentities *identities, gint64 id) {
  const char *text = id == (EmStringId)id ? em_catalog_text(identities->from, id) : NULL;
  if (text && !identities->strings[id])
    identities->strings[id] = em_strings_intern(identities->into->strings, em_span(text));
  return text ? identities->strings[id] : 0;
}
