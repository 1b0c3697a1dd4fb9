/* The symbols of a program or library. */
#pragma once

#include "symbols/finder.h"

typedef enum { EM_ELF_OTHER, EM_ELF_STRIPPED, EM_ELF_WITH_SYMBOLS } EmElfKind;

/* From the fullest symbol table that the two files have, MiniDebugInfo included. One may be NULL. */
EmSymbolTable *em_elf_symbols_from(Elf *binary, Elf *debug);
/* The address of any symbol in the full table, or 0. */
guint64 em_elf_symbol_address(Elf *elf, const char *name);

/* EM_ELF_OTHER unless `fd` is an ELF file of that build, or of any with `build_id` NULL. It may be -1. */
EmElfKind em_elf_inspect(int fd, const char *build_id);
/* For files that the caller has inspected, and keeps. `debug_fd` may be -1. NULL if `fd` is no ELF file. The
 * table holds a file that has lines but no build id. */
EmSymbolTable *em_elf_symbols_read(int fd, int debug_fd);
