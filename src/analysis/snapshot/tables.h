/* The tables of a snapshot. */
#pragma once

#include "analysis/snapshot/looks.h"
#include "analysis/table.h"

/* A row for each stack, with its threads under it; and a row for each thread, with all that is known of it.
 */
extern const EmTableSpec em_table_thread_groups, em_table_threads;

/* That of em_table_thread_groups. `rows` gets, for each row, the EmLookGroup of the looks that it stands for.
 */
EmTable *em_looks_tabulate(const EmLooks *looks, GArray *rows);
/* The distinct names of its threads, as "worker-1, worker-2, …"; to be freed. */
char *em_looks_name_group(const EmLooks *looks, EmLookGroup group);
