#include "analysis/views/costs.h"

#include "base/id-map.h"

typedef struct {
  EmCosts *costs;
  EmStackFilter *filter;
  guint32 *node_of;  /* By node of the stack trie. */
  GArray *merged;    /* guint32: a function's id by the filter's. */
  EmStrings *names;  /* And libraries. */
  EmIdMap functions; /* By the pair of these. */
  GArray *path;
} Builder;

static EmCostNode *node_at(const EmCosts *costs, guint32 id) {
  return &g_array_index(costs->nodes, EmCostNode, id);
}

static guint32 function_of(Builder *builder, guint32 frame) {
  const guint32 given = em_stack_filter_function_id(builder->filter, frame);
  if (given >= builder->merged->len)
    g_array_set_size(builder->merged, given + 1);
  guint32 *id = &g_array_index(builder->merged, guint32, given);
  if (*id)
    return *id;
  EmFunction function = em_stack_filter_function(builder->filter, given);
  const guint64 key = em_pair(em_strings_intern(builder->names, em_span(function.name)),
                              (guint32)builder->costs->stacks->frames[frame].library);
  if (!(*id = em_id_map_get(&builder->functions, key))) {
    function.name = g_string_chunk_insert(builder->costs->texts, function.name);
    *id = g_array_append_val(builder->costs->functions, function)->len - 1;
    em_id_map_set(&builder->functions, key, *id);
  }
  return *id;
}

static guint32 place(Builder *builder, EmStackId stack) {
  EmCosts *costs = builder->costs;
  g_array_set_size(builder->path, 0);
  for (; stack && !builder->node_of[stack]; stack = em_stack_filter_caller(builder->filter, stack))
    g_array_append_val(builder->path, stack);
  guint32 id = builder->node_of[stack];
  for (guint i = builder->path->len; i-- > 0;) {
    stack = g_array_index(builder->path, EmStackId, i);
    const guint32 frame = costs->stacks->nodes[stack].frame;
    const EmCostNode node = {.parent = id,
                             .next_sibling = node_at(costs, id)->first_child,
                             .frame = frame,
                             .function = function_of(builder, frame)};
    id = builder->node_of[stack] = g_array_append_val(costs->nodes, node)->len - 1;
    node_at(costs, node.parent)->first_child = id;
  }
  return id;
}

static EmCost *sum_functions(const EmCosts *costs) {
  g_autofree guint32 *keys = g_new0(guint32, costs->nodes->len);
  for (guint32 id = 0; id < costs->nodes->len; id++)
    keys[id] = node_at(costs, id)->function;
  return em_costs_sum(costs, keys, costs->functions->len);
}

EmCosts *em_costs_build(EmRecording *recording, const EmSelection *selection, const EmStackOptions *options) {
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(recording, selection, options);
  EmCosts *costs = g_atomic_rc_box_new(EmCosts);
  *costs = (EmCosts){em_recording_ref(recording),
                     em_recording_stacks(recording),
                     em_sample_walk_weighing(walk).unit,
                     em_sample_walk_weighing(walk).is_summed,
                     options->min_samples,
                     options->max_samples,
                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmCostNode)), 1),
                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmFunction)), 1),
                     NULL,
                     g_string_chunk_new(4096)};
  g_autofree guint32 *node_of = g_new0(guint32, costs->stacks->node_count + 1);
  g_autoptr(GArray) merged = g_array_new(FALSE, TRUE, sizeof(guint32)),
                    path = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  g_autoptr(EmStrings) names = em_strings_new();
  Builder builder = {costs, em_sample_walk_filter(walk), node_of, merged, names, {0}, path};
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    EmCost *cost =
        &node_at(costs, place(&builder, em_stack_filter_innermost(builder.filter, sample->stack)))->cost;
    cost->own += sample->weight;
    cost->total += sample->weight;
    cost->samples++;
  }
  for (guint32 id = costs->nodes->len; --id > 0;) {
    const EmCostNode *node = node_at(costs, id);
    node_at(costs, node->parent)->cost.total += node->cost.total;
    node_at(costs, node->parent)->cost.samples += node->cost.samples;
  }
  em_id_map_clear(&builder.functions);
  costs->by_function = sum_functions(costs);
  return costs;
}

static void clear(gpointer data) {
  EmCosts *costs = data;
  g_free(costs->by_function);
  g_array_unref(costs->nodes);
  g_array_unref(costs->functions);
  g_string_chunk_free(costs->texts);
  em_recording_unref(costs->recording);
}

EmCosts *em_costs_ref(EmCosts *costs) {
  return g_atomic_rc_box_acquire(costs);
}

void em_costs_unref(EmCosts *costs) {
  g_atomic_rc_box_release_full(costs, clear);
}

/* Depth first, counting how often each key is on the present path. */
EmCost *em_costs_sum(const EmCosts *costs, const guint32 *keys, guint32 key_count) {
  EmCost *sums = g_new0(EmCost, key_count);
  g_autofree guint32 *on_path = g_new0(guint32, key_count);
  for (guint32 id = node_at(costs, 0)->first_child; id;) {
    const EmCostNode *node = node_at(costs, id);
    EmCost *sum = &sums[keys[id]];
    sum->own += node->cost.own;
    if (on_path[keys[id]]++ == 0) {
      sum->total += node->cost.total;
      sum->samples += node->cost.samples;
    }
    guint32 next = node->first_child;
    for (; id && !next; id = node_at(costs, id)->parent) {
      on_path[keys[id]]--;
      next = node_at(costs, id)->next_sibling;
    }
    id = next;
  }
  return sums;
}

guint32 em_costs_find(const EmCosts *costs, const char *name, const char *library) {
  const EmStackRule by_name = {EM_FOCUS, (char *)name}, by_library = {EM_HIDE_LIBRARY, (char *)library};
  const EmCost *sums = costs->by_function;
  guint32 found = 0;
  gboolean is_exact = FALSE;
  for (guint32 id = 1; id < costs->functions->len; id++) {
    const EmFunction *function = em_costs_function(costs, id);
    if (em_stack_rule_matches(&by_name, function->name, function->library) &&
        (!library || !*library || em_stack_rule_matches(&by_library, function->name, function->library)) &&
        (!found ||
         (g_str_equal(function->name, name) == is_exact ? sums[id].total > sums[found].total : !is_exact))) {
      found = id;
      is_exact = g_str_equal(function->name, name);
    }
  }
  return found;
}

EmTable *em_costs_table_new(const EmCosts *costs, const EmTableSpec *spec) {
  EmTable *table = em_table_new(spec, costs->recording);
  table->unit = costs->unit;
  return table;
}
