/* The stacks of both sides in one trie, matched by name, under the names of their processes.
 * It costs one step a sample and one a distinct node. Nothing recurses. */
#pragma once

#include "analysis/compare/comparison.h"
#include "base/id-map.h"

/* Node 0 is the root, and a parent comes before its children. */
typedef struct {
  guint32 parent, function;
  EmAmount own[EM_N_SIDES];
} EmMergedNode;

typedef struct {
  GArray *nodes; /* EmMergedNode */
  EmIdMap children;
} EmMergedTrie;

typedef struct {
  EmMergedTrie trie;
  GArray *functions; /* EmFunction; the first is the root's. Those that are not code are processes. */
  EmStrings *names;
  EmIdMap by_name;
} EmMergedStacks;

/* What a side's samples came to. */
typedef struct {
  EmWeighing weighing;
  EmAmount total;
  double samples;
} EmSideTotal;

EmMergedStacks em_merged_stacks_new(const EmStackOptions *options);
EmSideTotal em_merged_stacks_add(EmMergedStacks *merged, EmSideId id, EmSide side,
                                 const EmStackOptions *options);
void em_merged_stacks_clear(EmMergedStacks *merged);
/* The same stacks without their processes, or callees first, or both. */
EmMergedTrie em_merged_stacks_reshape(const EmMergedStacks *merged, gboolean keeps_processes,
                                      gboolean invert);
void em_merged_trie_clear(EmMergedTrie *trie);

static inline EmMergedNode *em_merged_node(const EmMergedTrie *trie, guint32 id) {
  return &g_array_index(trie->nodes, EmMergedNode, id);
}

static inline const EmFunction *em_merged_function(const EmMergedStacks *merged, guint32 id) {
  return &g_array_index(merged->functions, EmFunction, id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmMergedStacks, em_merged_stacks_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmMergedTrie, em_merged_trie_clear)
