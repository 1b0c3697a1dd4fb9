/* The tables of a timeline that are too detailed for an overview. Rows beneath others are part of them. */
#pragma once

#include "analysis/table.h"

/* Ends with NULL. */
extern const EmTableSpec *const em_timeline_table_specs[];
const EmTableSpec *em_timeline_table_find(const char *name);
/* Whether it is one of these, and its first order is by a rising id or time rather than a falling amount. */
gboolean em_timeline_table_ascends(const EmTableSpec *spec);
/* The cell of the column with that key, which must exist. */
EmCell em_table_cell_by_key(const EmTable *table, guint32 row, const char *key);
