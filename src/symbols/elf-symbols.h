/* The symbols of a program or library. */
#pragma once

#include "symbols/provider.h"
#include "symbols/symbol-table.h"

#define EM_DEBUG_FOLDER "/usr/lib/debug"

typedef enum { EM_ELF_OTHER, EM_ELF_STRIPPED, EM_ELF_WITH_SYMBOLS } EmElfKind;

/* Reads the file at `path`, or its copy in perf's build-id cache, and its separate debug file.
 * A file with another build id is never used. With `build_id` NULL the caller vouches for the file. */
EmSymbolTable *em_elf_symbols_load(const EmFileProvider *provider, const char *path, const char *build_id,
                                   EmSymbolStatus *status);

/* EM_ELF_OTHER unless `fd` is an ELF file of that build, or of any with `build_id` NULL. It may be -1. */
EmElfKind em_elf_inspect(int fd, const char *build_id);
/* For files that the caller has inspected, and keeps. `debug_fd` may be -1. NULL if `fd` is no ELF file. */
EmSymbolTable *em_elf_symbols_read(int fd, int debug_fd);
