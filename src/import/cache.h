/* Imported files, kept in $XDG_CACHE_HOME/emberline so that each is imported once. An entry is keyed by the
 * file's path, size and times and by the importer's version and the symbol folders; the least recently used
 * go first. */
#pragma once

#include "base/output.h"
#include "store/recording.h"

/* Where the import of `path` belongs, to be freed; NULL for pipes, and if there is no cache folder. */
char *em_cache_entry_for(const char *path);
/* Ends a new or changed entry with a checksum. */
void em_cache_seal(const char *entry);
/* NULL if the entry is absent or damaged. Of a large one that may show only later, and it is then deleted. */
EmRecording *em_cache_open(const char *entry);
/* A place for an import that is not kept: it is never committed. */
EmOutput *em_cache_open_passing(GError **error);
/* Deletes entries beside `keep` until all of them fit, and what interrupted imports have left. */
void em_cache_trim(const char *keep, gint64 bytes);
/* Deletes entries, and files from nodes, until each kind fits in `bytes`. Returns the size of what stays. */
gint64 em_cache_shrink(gint64 bytes);
/* What the preferences allow for entries. */
gint64 em_cache_limit(void);
