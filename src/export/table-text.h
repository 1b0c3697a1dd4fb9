/* Rows of a table as text. `rows` is an array of EmShownRow. A failed write shows in ferror(). */
#pragma once

#include "analysis/views/sample-list.h"

#include <stdio.h>

/* For people: aligned, with units, in their language. */
void em_write_table_text(FILE *stream, const EmTable *table, const GArray *rows);
/* For programs: keys as headers, and plain numbers. Text that a spreadsheet would run as a formula gets an
 * apostrophe before it. */
void em_write_table_csv(FILE *stream, const EmTable *table, const GArray *rows);
/* The same of a whole list, of which only a slice is a table at any time. */
void em_write_samples_csv(FILE *stream, const EmSampleList *list);
/* An array of objects. */
void em_write_table_json(FILE *stream, const EmTable *table, const GArray *rows);
/* One row as shown, with tabs between the cells; to be freed. */
char *em_table_row_text(const EmTable *table, guint32 row);
