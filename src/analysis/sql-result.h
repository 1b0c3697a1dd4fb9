/* The answer to a user's SQL, as a table. Its cells are text, so that 64-bit numbers stay exact. */
#pragma once

#include "analysis/items.h"
#include "analysis/table.h"
#include "base/progress.h"

/* Rows beyond these are left out, and the table's `is_lower_bound` says so. */
#define EM_SQL_RESULT_ROWS 1000000

/* The rows of the last statement that has columns. On failure `*place` is the byte of `sql` at fault, or
 * -1. */
EmTable *em_sql_result_build(EmRecording *recording, const char *sql, const EmProgress *progress, int *place,
                             GError **error);

/* The integer in the column of that name; EM_UNKNOWN without one. */
gint64 em_sql_result_number(const EmTable *result, guint32 row, const char *column);
/* The item that has the row's `ts`, and its `dur`, `utid` and `cpu` where it gives them; its `track` is 0 if
 * there is none. It may read every track. */
EmItem em_sql_result_item(const EmTable *result, guint32 row);

typedef struct {
  const char *title; /* Marked with N_(). */
  EmTrackKind needs;
  const char *sql;
} EmSqlExample;

/* Ends with a NULL title. */
extern const EmSqlExample em_sql_examples[];
