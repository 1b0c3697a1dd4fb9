/* The files and folders that have given a foreign file symbols. They are the user's work, so they are kept in
 * $XDG_DATA_HOME/emberline/symbol-paths, by the file's real path, and outlast the cache. */
#pragma once

#include "symbols/finder.h"

/* Adds them to `finder`, the latest first. */
void em_symbol_paths_apply(const char *path, EmFinder *finder, EmProgress *progress);
gboolean em_symbol_paths_keep(const char *path, const char *const *files_or_folders, GError **error);
