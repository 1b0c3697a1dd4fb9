/* All that one program or library says about unwinding. Each address's rule is worked out once. */
#pragma once

#include "symbols/unwind/rule.h"

typedef struct EmUnwindTable EmUnwindTable;

/* `debug` is the separate debug file, or NULL. Both outlive the table. */
EmUnwindTable *em_unwind_table_new(Elf *binary, Elf *debug);
void em_unwind_table_free(EmUnwindTable *table);

/* The rule at an offset in the file, and the operations that its expressions index. Never NULL; both last
 * until the next call. */
const EmRule *em_unwind_table_find(EmUnwindTable *table, const EmMachine *machine, guint64 offset,
                                   gboolean is_return, const Dwarf_Op **operations);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmUnwindTable, em_unwind_table_free)
