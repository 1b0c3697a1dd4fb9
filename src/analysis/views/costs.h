/* The filtered stacks of a selection with their weights, kept frame by frame, which is what the function
 * list, callers, callees and source lines are sums of. A result never changes, and nothing recurses. */
#pragma once

#include "analysis/sample-walk.h"
#include "analysis/table.h"

typedef struct {
  double own, total;
  gint64 samples; /* Of the total. */
} EmCost;

/* Node 0 is the root, and a parent comes before its children. */
typedef struct {
  guint32 parent, first_child, next_sibling;
  guint32 frame, function;
  EmCost cost;
} EmCostNode;

typedef struct {
  EmRecording *recording;
  const EmStacks *stacks;
  EmUnit unit; /* Like `is_summed`, as in EmWeighing. */
  gboolean is_summed;
  gint64 min_samples, max_samples; /* The options' range. */
  GArray *nodes;                   /* EmCostNode */
  GArray *functions;   /* EmFunction from 1 on; one for a name and library, whether it was inlined or not. */
  EmCost *by_function; /* As em_costs_sum() gives them. */
  GStringChunk *texts;
} EmCosts;

EmCosts *em_costs_build(EmRecording *recording, const EmSelection *selection, const EmStackOptions *options);
EmCosts *em_costs_ref(EmCosts *costs);
void em_costs_unref(EmCosts *costs);

static inline const EmCostNode *em_costs_node(const EmCosts *costs, guint32 id) {
  return &g_array_index(costs->nodes, EmCostNode, id);
}

static inline const EmFunction *em_costs_function(const EmCosts *costs, guint32 id) {
  return &g_array_index(costs->functions, EmFunction, id);
}

static inline double em_share(double part, double whole) {
  return whole > 0 ? 100 * part / whole : 0;
}

/* `keys` has a number below `key_count` for each node. Returns a sum for each key, to be freed, in which a
 * stack counts once, however many of its nodes have that key. */
EmCost *em_costs_sum(const EmCosts *costs, const guint32 *keys, guint32 key_count);
/* The heaviest function of that whole name, or else of those that a rule would match; or 0. `library` is a
 * path or a file name; NULL or empty means any. */
guint32 em_costs_find(const EmCosts *costs, const char *name, const char *library);
/* An empty table that knows what the weights are. */
EmTable *em_costs_table_new(const EmCosts *costs, const EmTableSpec *spec);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmCosts, em_costs_unref)
