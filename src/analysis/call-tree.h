/* The selected samples as one tree, which the flame graph, the call tree and the exports all show.
 *
 * The samples are first added up by thread and stack. The tree then grows level by level: each node divides
 * its stacks by their next function. That needs no hashing, and can stop where frames get too narrow to see.
 * Nothing recurses. */
#pragma once

#include "analysis/sample-walk.h"
#include "base/units.h"

/* A sketch is the whole tree up to this many nodes. Beyond them, it leaves out nodes with less than the
 * options' share of the weight. The figures of all others are exact. */
#define EM_SKETCH_NODES 20000
#define EM_SKETCH_SHARE 5e-5 /* For an exported picture, which can be zoomed. */

/* Node 0 is the root, and each level follows the one before. Siblings stand side by side, the heaviest first.
 */
typedef struct {
  guint32 parent, function, depth;
  guint32 first_child, child_count;
  double start; /* The weight to its left in a flame graph. */
  double total, self;
  gint64 samples, self_samples;
  guint32 frame; /* Of its frames in the recording's EmStacks, the one with the lowest address; or 0. */
  EmUpid upid;   /* The process and the thread that all of its samples are of; otherwise 0. */
  EmUtid utid;
} EmCallNode;

typedef struct EmCallTree {
  EmRecording *recording;
  const char *event; /* NULL without samples. */
  EmUnit unit;       /* Of its weights. */
  gboolean is_wall_time;
  double period;                          /* As in EmWeighing. */
  gint64 duration;                        /* Of the selection; 0 where the recording has no time. */
  gint64 blank_samples;                   /* Left out for em_stack_is_blank(). */
  double *thread_totals, *process_totals; /* The weight in the tree, by utid and by upid. */
  EmCallNode *nodes;
  guint32 node_count, max_depth;
  gboolean lacks_nodes; /* It is a sketch, and has left some out. */
  GArray *functions;    /* EmFunction */
  GStringChunk *texts;
  struct EmChange *changes; /* By node, in a comparison's tree; otherwise NULL. */
} EmCallTree;

EmCallTree *em_call_tree_build(EmRecording *recording, const EmSelection *selection,
                               const EmStackOptions *options);
/* From nodes (EmCallNode) that were added up elsewhere, each after its parent, and their functions, which are
 * copied. Of the options, only the range of sample counts applies. */
EmCallTree *em_call_tree_assemble(EmRecording *recording, EmWeighing weighing, const GArray *functions,
                                  GArray *nodes, const EmStackOptions *options);
EmCallTree *em_call_tree_ref(EmCallTree *tree);
void em_call_tree_unref(EmCallTree *tree);

static inline const EmFunction *em_call_tree_function(const EmCallTree *tree, guint32 node) {
  return &g_array_index(tree->functions, EmFunction, tree->nodes[node].function);
}

static inline double em_call_tree_percent(const EmCallTree *tree, double weight) {
  return tree->nodes[0].total > 0 ? 100 * weight / tree->nodes[0].total : 0;
}

EmLabel em_call_tree_format(const EmCallTree *tree, double weight);

typedef enum {
  EM_SHOWN_AS_TEXT,
  EM_SHOWN_AS_TABLE,     /* Of em_call_table_new(), where cycles are time. */
  EM_SHOWN_BESIDE_TABLE, /* In another view of the same page, where they are not. */
} EmShownAs;

/* What a reader has to know of the figures, a sentence a line: translated, to be freed, and empty for
 * nothing. */
char *em_call_tree_describe(const EmCallTree *tree, EmShownAs shown);
/* The next node depth first; 0 after the last. */
guint32 em_call_tree_next(const EmCallTree *tree, guint32 node);
/* The nodes (guint32) from below the root down to `node`, and on along the heaviest children. */
GArray *em_call_tree_heaviest(const EmCallTree *tree, guint32 node);
/* The node with the same path as `node` has in `other`, or its nearest ancestor that is there. */
guint32 em_call_tree_find_like(const EmCallTree *tree, const EmCallTree *other, guint32 node);
/* A flag for each function whose name contains `text`, to be freed, and the weight under any of them. */
guint8 *em_call_tree_search(const EmCallTree *tree, const char *text, double *weight);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmCallTree, em_call_tree_unref)
