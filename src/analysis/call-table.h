/* A call tree as tables. */
#pragma once

#include "analysis/call-tree.h"
#include "analysis/table.h"

/* Each function once; a recursive one counts once a stack. */
extern const EmTableSpec em_table_functions;
extern const EmTableSpec em_table_call_tree;

/* The tree itself, without its root: row N is node N + 1. Cells are read from the tree as they are needed. */
EmTable *em_call_table_new(EmCallTree *tree);
/* One stack: a row for each of the nodes (guint32) in `path`. */
extern const EmTableSpec em_table_stack;
EmTable *em_stack_table_new(const EmCallTree *tree, const GArray *path);

EmCell em_call_table_cell(const EmCallTree *tree, guint32 row, guint column);
