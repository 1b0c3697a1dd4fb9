/* One call tree as a flame graph and as a table, with the heaviest stack through its chosen node beside them.
 * They are the pages "flame" and "tree" of a stack, to which other views may be added.
 * Signals: "tree-changed"; "node-chosen", also for a new tree; and "menu-requested" (double x, double y) for
 * the chosen node. Activating a function's row activates "profile.frame-source". */
#pragma once

#include "widgets/document.h"
#include "widgets/flame-graph.h"

#include <adwaita.h>

#define EM_TYPE_TREE_VIEWS (em_tree_views_get_type())
G_DECLARE_FINAL_TYPE(EmTreeViews, em_tree_views, EM, TREE_VIEWS, AdwBin)

/* `options` are read at each update, and have to outlast it. */
GtkWidget *em_tree_views_new(EmDocument *document, const EmStackOptions *options);
void em_tree_views_invalidate(EmTreeViews *self);

GtkStack *em_tree_views_stack(EmTreeViews *self);
EmFlameGraph *em_tree_views_flame(EmTreeViews *self);
GtkWidget *em_tree_views_heaviest(EmTreeViews *self);
/* NULL until there is one. */
const EmCallTree *em_tree_views_tree(EmTreeViews *self);
/* 0 for none. */
guint32 em_tree_views_chosen(EmTreeViews *self);
/* Chooses the node, and shows it in every view. */
void em_tree_views_go_to(EmTreeViews *self, guint32 node);
