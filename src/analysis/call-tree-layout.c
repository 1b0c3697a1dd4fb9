/* Makes a call tree of nodes that are already added up, each after its parent. */
#include "analysis/call-tree-parts.h"

EmCallTree *em_call_tree_new(EmRecording *recording, EmWeighing weighing) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  EmCallTree *tree = g_atomic_rc_box_new(EmCallTree);
  *tree = (EmCallTree){.recording = em_recording_ref(recording),
                       .event = em_catalog_text(catalog, weighing.event),
                       .unit = weighing.unit,
                       .is_wall_time = weighing.waits != 0,
                       .period = weighing.period,
                       .thread_totals = g_new0(double, em_catalog_count(catalog, EM_THREADS)),
                       .process_totals = g_new0(double, em_catalog_count(catalog, EM_PROCESSES)),
                       .functions = g_array_new(FALSE, FALSE, sizeof(EmFunction)),
                       .texts = g_string_chunk_new(4096)};
  if (weighing.waits) {
    g_autofree char *both = g_strjoin("+", tree->event, em_catalog_text(catalog, weighing.waits), NULL);
    tree->event = g_string_chunk_insert(tree->texts, both);
  }
  return tree;
}

int em_call_nodes_compare(const EmCallNode *first, const EmCallNode *second, const GArray *functions) {
  if (first->total != second->total)
    return first->total < second->total ? 1 : -1;
  return strcmp(g_array_index(functions, EmFunction, first->function).name,
                g_array_index(functions, EmFunction, second->function).name);
}

/* A node with too few samples goes, and so does a function with too many; what remains beneath it moves up,
 * but is not merged there, so that every node keeps its count. Returns how many remain. */
static guint32 limit_counts(const EmCallTree *tree, EmCallNode *nodes, guint32 count,
                            const EmStackOptions *options, gboolean is_summed) {
  g_autofree guint32 *moved = g_new0(guint32, count);
  guint32 kept = 1;
  for (guint32 id = 1; id < count; id++) {
    EmCallNode node = nodes[id];
    const double samples = is_summed ? node.total : (double)node.samples;
    moved[id] = node.parent = moved[node.parent];
    if ((options->min_samples && samples < (double)options->min_samples) ||
        (options->max_samples && samples > (double)options->max_samples &&
         g_array_index(tree->functions, EmFunction, node.function).is_code)) {
      nodes[node.parent].self += node.self;
      nodes[node.parent].self_samples += node.self_samples;
    } else {
      nodes[moved[id] = kept++] = node;
    }
  }
  return kept;
}

/* Until a node of `draft` is placed, its `first_child` heads a list of its children, which `child_count`
 * links. */
static void lay_out(EmCallTree *tree, EmCallNode *draft, guint32 count) {
  for (guint32 id = 0; id < count; id++)
    draft[id].first_child = 0;
  for (guint32 id = count; id-- > 1;) {
    draft[id].child_count = draft[draft[id].parent].first_child;
    draft[draft[id].parent].first_child = id;
  }
  tree->nodes = g_new(EmCallNode, count);
  tree->nodes[0] = draft[0];
  tree->node_count = 1;
  tree->max_depth = 0;
  for (guint32 id = 0; id < tree->node_count; id++) {
    EmCallNode *node = &tree->nodes[id];
    const guint32 first = tree->node_count;
    for (guint32 child = node->first_child; child; child = draft[child].child_count)
      tree->nodes[tree->node_count++] = draft[child];
    node->first_child = first;
    node->child_count = tree->node_count - first;
    g_qsort_with_data(tree->nodes + first, (gint)node->child_count, sizeof *node,
                      (GCompareDataFunc)em_call_nodes_compare, tree->functions);
    double start = node->start;
    for (EmCallNode *child = tree->nodes + first; child < tree->nodes + tree->node_count;
         start += child++->total) {
      child->parent = id;
      child->start = start;
      tree->max_depth = child->depth = node->depth + 1;
    }
  }
}

void em_call_tree_limit(EmCallTree *tree, const EmStackOptions *options, gboolean is_summed) {
  g_autofree EmCallNode *draft = tree->nodes;
  lay_out(tree, draft, limit_counts(tree, draft, tree->node_count, options, is_summed));
}

EmCallTree *em_call_tree_assemble(EmRecording *recording, EmWeighing weighing, const GArray *functions,
                                  GArray *nodes, const EmStackOptions *options) {
  EmCallTree *tree = em_call_tree_new(recording, weighing);
  EmCallNode *draft = (void *)nodes->data;
  for (guint i = 0; i < functions->len; i++) {
    EmFunction function = g_array_index(functions, EmFunction, i);
    function.name = g_string_chunk_insert(tree->texts, function.name);
    function.library = function.library ? g_string_chunk_insert_const(tree->texts, function.library) : NULL;
    g_array_append_val(tree->functions, function);
  }
  lay_out(tree, draft, limit_counts(tree, draft, nodes->len, options, FALSE));
  return tree;
}
