/* What the steps of building a call tree share. For call-tree-*.c only. */
#pragma once

#include "analysis/call-tree.h"
#include "base/id-map.h"
#include "base/vector.h"

/* A thread in one state, and the functions that stand between the root and its stacks. */
typedef struct {
  EmUpid upid;
  EmUtid utid;
  guint32 functions[3], function_count;
} EmOwner;

/* Samples of one owner and one stack. */
typedef struct {
  EmStackId stack; /* The innermost node that the options leave. */
  guint32 owner;
  gint64 samples;
  double weight;
} EmLeaf;

typedef struct {
  EmCallTree *tree;
  const EmStacks *stacks;
  const EmStackOptions *options;
  EmSampleWalk *walk;
  EmStackFilter *filter;
  EM_VECTOR(EmLeaf) leaves;
  EM_VECTOR(EmOwner) owners;

  /* Private. */
  EmStrings *names;
  EmIdMap by_key; /* The tree's functions. */
  guint32 *function_of_frame;
} EmLeaves;

/* A tree without nodes. */
EmCallTree *em_call_tree_new(EmRecording *recording, EmWeighing weighing);

/* Makes `tree`, which is the caller's, with all but its nodes. */
EmLeaves em_leaves_gather(EmRecording *recording, const EmSelection *selection,
                          const EmStackOptions *options);
void em_leaves_clear(EmLeaves *self);
guint32 em_leaves_add_function(EmLeaves *self, guint32 frame);

/* A frame's function among those of the tree. */
static inline guint32 em_leaves_function(EmLeaves *leaves, guint32 frame) {
  return leaves->function_of_frame[frame] ? leaves->function_of_frame[frame]
                                          : em_leaves_add_function(leaves, frame);
}

/* For sorting siblings. */
int em_call_nodes_compare(const EmCallNode *first, const EmCallNode *second, const GArray *functions);
/* Applies the range of sample counts to the tree's nodes. */
void em_call_tree_limit(EmCallTree *tree, const EmStackOptions *options, gboolean is_summed);
