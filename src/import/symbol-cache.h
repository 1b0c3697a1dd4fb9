/* The ELF files that nodes have sent, kept by build id in $XDG_CACHE_HOME/emberline/symbols for the owner
 * only. The least recently used go first. */
#pragma once

#include "base/output.h"

#define EM_SYMBOL_CACHE_BYTES (G_GINT64_CONSTANT(2) << 30)

/* A descriptor of the file of that build, or of one with its full symbol table, or -1. This machine's own
 * file at `path`, or its own debug file, serves if it is that build. `build_id` is hexadecimal. */
int em_symbol_cache_open(const char *path, const char *build_id, gboolean wants_symbols);
/* Where such a file is written as it arrives; somewhere passing if there is no cache folder. May be NULL. */
EmOutput *em_symbol_cache_begin(const char *build_id, gboolean has_symbols);
/* Keeps what was written, and returns a descriptor of it; or -1 unless it is whole and of that build. */
int em_symbol_cache_commit(EmOutput *output, const char *build_id, gboolean has_symbols);
