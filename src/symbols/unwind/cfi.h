/* Translates a row of .eh_frame or .debug_frame, which libdw finds and works out. */
#pragma once

#include "symbols/unwind/rule.h"

/* FALSE if `cfi`, which may be NULL, has no usable row for the link-time `address`. Expressions are appended
 * to `operations`, an array of Dwarf_Op. */
gboolean em_cfi_find_rule(Dwarf_CFI *cfi, const EmMachine *machine, guint64 address, GArray *operations,
                          EmRule *rule);
