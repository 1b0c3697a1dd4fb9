/* Names for the stubs through which a program calls into libraries. No symbol table has them, and a short
 * function that is called often spends much of its time there. */
#pragma once

#include "symbols/symbol-table.h"

#include <gelf.h>

/* Adds "NAME@plt" to a sealed table, which is sealed again afterwards. Knows x86-64, arm64 and ARM. `elf` may
 * be NULL. */
void em_plt_add_symbols(EmSymbolTable *table, Elf *elf);
