/* An interactive flame graph. A click zooms to a frame; W/S and Ctrl+wheel zoom, A/D and dragging pan.
 * The arrows and Home move between frames, Enter zooms to the marked one, and Esc zooms out.
 * Signals: "node-chosen" (guint node), and "menu-requested" (double x, double y) for that node, on a right
 * click or the Menu key. */
#pragma once

#include "widgets/canvas.h"

#define EM_TYPE_FLAME_GRAPH (em_flame_graph_get_type())
G_DECLARE_FINAL_TYPE(EmFlameGraph, em_flame_graph, EM, FLAME_GRAPH, EmCanvas)

/* `title` heads exported pictures. */
GtkWidget *em_flame_graph_new(const char *title);
/* Keeps a reference, and stays zoomed to the same frame where the new tree has it. */
void em_flame_graph_set_tree(EmFlameGraph *self, EmCallTree *tree);
/* Takes `matches`: a flag for each function of the present tree, or NULL. */
void em_flame_graph_set_matches(EmFlameGraph *self, guint8 *matches);
void em_flame_graph_set_icicle(EmFlameGraph *self, gboolean is_icicle);
/* Where a node is painted now. */
EmBox em_flame_graph_box(EmFlameGraph *self, guint32 node);
/* NULL until there is one. */
/* Paints a sketch of the next tree until that is set, unless the graph is zoomed in. It takes no clicks. */
void em_flame_graph_set_sketch(EmFlameGraph *self, EmCallTree *sketch);
/* The sketch, or else the tree. */
const EmCallTree *em_flame_graph_shown(EmFlameGraph *self);
const EmCallTree *em_flame_graph_tree(EmFlameGraph *self);
/* Outlines a node; 0 for none. */
void em_flame_graph_mark(EmFlameGraph *self, guint32 node);
/* Zooms and scrolls no more than it takes to show a node. */
void em_flame_graph_reveal(EmFlameGraph *self, guint32 node);
void em_flame_graph_zoom_to(EmFlameGraph *self, guint32 node);
