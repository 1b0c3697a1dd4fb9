/* Questions about a finished call tree. */
#include "analysis/call-tree.h"

#include "base/error.h"
#include "base/text.h"

static void clear(gpointer data) {
  EmCallTree *tree = data;
  g_free(tree->nodes);
  g_free(tree->changes);
  g_free(tree->thread_totals);
  g_free(tree->process_totals);
  g_array_unref(tree->functions);
  g_string_chunk_free(tree->texts);
  em_recording_unref(tree->recording);
}

EmCallTree *em_call_tree_ref(EmCallTree *tree) {
  return g_atomic_rc_box_acquire(tree);
}

void em_call_tree_unref(EmCallTree *tree) {
  g_atomic_rc_box_release_full(tree, clear);
}

EmLabel em_call_tree_format(const EmCallTree *tree, double weight) {
  return em_format_weight(tree->unit, weight);
}

char *em_call_tree_describe(const EmCallTree *tree, EmShownAs shown) {
  GString *text = g_string_new(NULL);
  if (tree->blank_samples)
    g_string_append_printf(text,
                           ngettext("%s sample has neither a function nor an address, and is left out.",
                                    "%s samples have neither a function nor an address, and are left out.",
                                    (gulong)tree->blank_samples),
                           em_format_count((double)tree->blank_samples).text);
  if (tree->period > 0 && (tree->is_wall_time || shown == EM_SHOWN_AS_TABLE))
    g_string_append_printf(g_string_append(text, text->len ? "\n" : ""),
                           _("Time on a CPU is estimated: the sample count times the sampling period of %s."),
                           em_format_duration(tree->period).text);
  else if (tree->period > 0 && shown == EM_SHOWN_BESIDE_TABLE)
    g_string_append_printf(g_string_append(text, text->len ? "\n" : ""),
                           _("Weights are counts of %s. The call tree estimates their time."), tree->event);
  return g_string_free(text, FALSE);
}

guint32 em_call_tree_next(const EmCallTree *tree, guint32 node) {
  if (tree->nodes[node].child_count)
    return tree->nodes[node].first_child;
  while (node && (node + 1 == tree->node_count || tree->nodes[node + 1].parent != tree->nodes[node].parent))
    node = tree->nodes[node].parent;
  return node ? node + 1 : 0;
}

static GArray *path_to(const EmCallTree *tree, guint32 node) {
  GArray *path = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(guint32)), tree->nodes[node].depth);
  for (; node; node = tree->nodes[node].parent)
    g_array_index(path, guint32, tree->nodes[node].depth - 1) = node;
  return path;
}

GArray *em_call_tree_heaviest(const EmCallTree *tree, guint32 node) {
  GArray *path = path_to(tree, node);
  while (tree->nodes[node].child_count) {
    node = tree->nodes[node].first_child;
    g_array_append_val(path, node);
  }
  return path;
}

guint32 em_call_tree_find_like(const EmCallTree *tree, const EmCallTree *other, guint32 node) {
  g_autoptr(GArray) path = path_to(other, node);
  guint32 found = 0;
  for (guint depth = 0; depth < path->len; depth++) {
    const EmFunction *wanted = em_call_tree_function(other, g_array_index(path, guint32, depth));
    const guint32 end = tree->nodes[found].first_child + tree->nodes[found].child_count;
    guint32 child = tree->nodes[found].first_child;
    while (child < end && !(g_str_equal(em_call_tree_function(tree, child)->name, wanted->name) &&
                            g_strcmp0(em_call_tree_function(tree, child)->library, wanted->library) == 0))
      child++;
    if (child == end)
      break;
    found = child;
  }
  return found;
}

guint8 *em_call_tree_search(const EmCallTree *tree, const char *text, double *weight) {
  guint8 *matches = g_new0(guint8, tree->functions->len);
  g_autofree guint8 *covered = g_new0(guint8, tree->node_count);
  for (guint i = 1; i < tree->functions->len; i++)
    matches[i] = em_text_contains(g_array_index(tree->functions, EmFunction, i).name, text);
  *weight = 0;
  for (guint32 i = 1; i < tree->node_count; i++) {
    const EmCallNode *node = &tree->nodes[i];
    covered[i] = covered[node->parent] || matches[node->function];
    if (covered[i] && !covered[node->parent])
      *weight += node->total;
  }
  return matches;
}
