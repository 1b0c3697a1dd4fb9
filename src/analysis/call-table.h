/* A call tree as tables. */
#pragma once

#include "analysis/call-tree.h"
#include "analysis/views/function-list.h"

extern const EmTableSpec em_table_call_tree;
enum { EM_CALL_LIBRARY = 6 }; /* Its last column. */

/* The tree itself, without its root: row N is node N + 1. Cells are read from the tree as they are needed. */
EmTable *em_call_table_new(EmCallTree *tree);
/* One stack: a row for each of the nodes (guint32) in `path`. */
extern const EmTableSpec em_table_stack;
EmTable *em_stack_table_new(const EmCallTree *tree, const GArray *path);

EmCell em_call_table_cell(const EmCallTree *tree, guint32 row, guint column);
