/* The symbols of a program or library. */
#pragma once

#include "symbols/provider.h"
#include "symbols/symbol-table.h"

/* Reads the file at `path`, or its copy in perf's build-id cache, and its separate debug file.
 * A file with another build id is never used. With `build_id` NULL the caller vouches for the file. */
EmSymbolTable *em_elf_symbols_load(const EmFileProvider *provider, const char *path, const char *build_id,
                                   EmSymbolStatus *status);
