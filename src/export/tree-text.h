/* A call tree as text. A failed write shows in ferror(). */
#pragma once

#include "analysis/call-tree.h"

#include <stdio.h>

/* "root;caller;leaf WEIGHT", with _[k], _[j] or _[i] on kernel, JIT and inlined frames. */
void em_write_folded(FILE *stream, const EmCallTree *tree);
/* For people: an indented line a node, or the heaviest stack alone. */
void em_write_tree_text(FILE *stream, const EmCallTree *tree, gboolean heaviest);
/* The root with nested `children`, or an object with the heaviest stack as `heaviest`. */
void em_write_tree_json(FILE *stream, const EmCallTree *tree, gboolean heaviest);
