/* The selected samples as one tree, which the flame graph, the call tree and the exports all show.
 *
 * Weights are first summed for each distinct stack of a thread, and each node of the stack trie is then
 * transformed once, so the cost is one step a sample and one a distinct node. Nothing recurses. */
#pragma once

#include "analysis/selection.h"
#include "analysis/stack-filter.h"
#include "base/units.h"

/* Node 0 is the root. A node's children stand side by side after it, the heaviest first. */
typedef struct {
  guint32 parent, function, depth;
  guint32 first_child, child_count;
  double start; /* The weight to its left in a flame graph. */
  double total, self;
  gint64 samples, self_samples;
} EmCallNode;

typedef struct EmCallTree {
  EmRecording *recording;
  const char *event; /* NULL without samples. */
  gboolean weight_is_time;
  EmCallNode *nodes;
  guint32 node_count, max_depth;
  GArray *functions; /* EmFunction */
  GStringChunk *texts;
} EmCallTree;

EmCallTree *em_call_tree_build(EmRecording *recording, const EmSelection *selection,
                               const EmStackOptions *options);
EmCallTree *em_call_tree_ref(EmCallTree *tree);
void em_call_tree_unref(EmCallTree *tree);

static inline const EmFunction *em_call_tree_function(const EmCallTree *tree, guint32 node) {
  return &g_array_index(tree->functions, EmFunction, tree->nodes[node].function);
}

static inline double em_call_tree_percent(const EmCallTree *tree, double weight) {
  return tree->nodes[0].total > 0 ? 100 * weight / tree->nodes[0].total : 0;
}

EmLabel em_call_tree_format(const EmCallTree *tree, double weight);
/* The nodes (guint32) from below the root down to `node`, and on along the heaviest children. */
GArray *em_call_tree_heaviest(const EmCallTree *tree, guint32 node);
/* The node with the same path as `node` has in `other`, or its nearest ancestor that is there. */
guint32 em_call_tree_find_like(const EmCallTree *tree, const EmCallTree *other, guint32 node);
/* A flag for each function whose name contains `text`, to be freed, and the weight under any of them. */
guint8 *em_call_tree_search(const EmCallTree *tree, const char *text, double *weight);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmCallTree, em_call_tree_unref)
