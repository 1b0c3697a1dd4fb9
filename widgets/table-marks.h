/* Which rows of a table are open and selected, and how that passes to the table that replaces it. */
#pragma once

#include "analysis/table.h"

typedef enum { EM_ROW_OPEN = 1 << 0, EM_ROW_SELECTED = 1 << 1, EM_ROW_SEEN = 1 << 2 } EmRowMarks;

/* `old_marks` has EmRowMarks for each row of `old`, which may be NULL. Returns those of the rows of `table`,
 * to be freed: a row has the marks of the old one with the same path, and is open if it has just become the
 * only one at the top. */
guint8 *em_table_carry_marks(const EmTable *old, const guint8 *old_marks, const EmTable *table);
