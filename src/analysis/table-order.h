/* Which rows of a table are shown, and in which order. Only open rows' children are sorted. */
#pragma once

#include "analysis/table.h"

typedef struct {
  guint column;
  gboolean ascending;
  guint top; /* How many rows at the top level; 0 for all. */
  const char
      *filter; /* Keeps top rows where it is in a text or id of theirs or their children's; may be NULL. */
  gboolean open_all;
  const guint8 *open; /* A flag for each row; may be NULL. */
} EmTableOrder;

typedef struct {
  guint32 row, depth;
} EmShownRow;

/* EmShownRow. Unknown values come last, and ties keep the table's own order. */
GArray *em_table_order(const EmTable *table, const EmTableOrder *order);
