/* The symbols of a running kernel, from kallsyms. */
#pragma once

#include "symbols/provider.h"
#include "symbols/symbol-table.h"

/* A kernel with another build id is never used. With `build_id` NULL the caller vouches for the kernel.
 * `base` becomes the address of `base_symbol` in this boot, or 0, which tells how far the kernel has moved.
 */
EmSymbolTable *em_kernel_symbols_load(const EmFileProvider *provider, const char *build_id,
                                      const char *base_symbol, guint64 *base, EmSymbolStatus *status);
/* From a copy of kallsyms, which the caller keeps, at its position. NULL if it shows no addresses. */
EmSymbolTable *em_kernel_symbols_read(int fd);
/* The same for a descriptor that it takes, and which may be -1. */
EmSymbolTable *em_kernel_symbols_take(int fd, const char *base_symbol, guint64 *base);
