/* A flame graph, with its root at the bottom, or as an icicle at the top. Only frames wide enough to see are
 * visited, so the work depends on the size of the picture and not on that of the tree. */
#pragma once

#include "draw/painter.h"

#define EM_FLAME_ROW 20

typedef struct {
  const EmCallTree *tree;
  double from, to;       /* The weight at the left and right edges. */
  const guint8 *matches; /* By function, or NULL; see em_call_tree_search(). */
  EmBox area;
  double scroll; /* Pixels of the graph that lie outside the area on the root's side. */
  gboolean is_icicle;
} EmFlamePicture;

/* The whole tree, unscrolled. */
EmFlamePicture em_flame_picture(const EmCallTree *tree, EmBox area);
/* Cut to the area's width. */
EmBox em_flame_box(const EmFlamePicture *picture, guint32 id);
/* The nodes (guint32) in view that are at least `least` pixels wide, level by level. */
GArray *em_flame_visible(const EmFlamePicture *picture, double least);
/* How high the part is that can be seen at this zoom. */
double em_flame_height(const EmFlamePicture *picture);
gboolean em_flame_node_at(const EmFlamePicture *picture, double x, double y, guint32 *found);

EmColor em_flame_color(const EmTheme *theme, const EmFunction *function);
/* The same, or in a comparison's tree the colour of the node's change. */
EmColor em_flame_node_color(const EmTheme *theme, const EmCallTree *tree, guint32 id);
/* How to read a comparison's tree, translated; NULL for any other. */
const char *em_flame_key(const EmCallTree *tree);
/* A node's weight and its share, or its change; to be freed. */
char *em_flame_figures(const EmCallTree *tree, guint32 id);
void em_flame_paint(EmPainter *painter, const EmFlamePicture *picture);
/* A node's name, library, address and weights. It has a share of a thread or process if it is of one alone.
 */
GArray *em_flame_facts(const EmCallTree *tree, guint32 id);
