/* From the merged stacks to the tables of functions and processes, and the differential call tree. */
#include "analysis/compare/merged-stacks.h"
#include "analysis/compare/parts.h"
#include "base/error.h"
#include "base/text.h"

/* Interrupts and switches that others cause are charged to whoever runs. */
#define KERNEL_NOISE_SHARE 0.02

typedef struct {
  EmComparison *comparison;
  const EmMergedStacks *merged;
  EmRecording *recording;
  EmUnit unit;
  EmNoise noise;
  EmChange *own, *totals; /* By function. */
  EmDrift *drifts;
} Study;

static double weight_of(const EmAmount *sides) {
  return sides[EM_BEFORE].weight + sides[EM_AFTER].weight;
}

static void test_change(const Study *study, EmChange *change, guint32 function, EmDrift drift) {
  em_change_test(change, &study->noise, drift);
  if (!isnan(change->chance) && em_merged_function(study->merged, function)->flags & EM_FRAME_KERNEL &&
      fabs(em_change_size(change)) < KERNEL_NOISE_SHARE * study->comparison->totals[EM_BEFORE])
    change->chance = 1;
}

/* The tested total of each node, to be freed. Its drift is that of the heaviest function in it. */
static EmChange *add_up(const Study *study, const EmMergedTrie *trie, gboolean is_inverted) {
  const guint32 count = trie->nodes->len;
  EmChange *changes = g_new0(EmChange, count);
  g_autofree guint32 *heaviest = g_new(guint32, count), *innermost = g_new0(guint32, count);
  for (guint32 id = 0; id < count; id++) {
    const EmMergedNode *node = em_merged_node(trie, id);
    heaviest[id] = id;
    innermost[id] = is_inverted && node->parent ? innermost[node->parent] : node->function;
  }
  for (guint32 id = count; id-- > 0;) {
    const EmMergedNode *node = em_merged_node(trie, id);
    em_amounts_add(changes[id].sides, node->own);
    test_change(study, &changes[id], node->function, study->drifts[innermost[heaviest[id]]]);
    if (id)
      em_amounts_add(changes[node->parent].sides, changes[id].sides);
    if (weight_of(em_merged_node(trie, heaviest[id])->own) >
        weight_of(em_merged_node(trie, heaviest[node->parent])->own))
      heaviest[node->parent] = heaviest[id];
  }
  return changes;
}

/* Depth first, so that a function counts once in a stack, however often it is there. */
static void sum_functions(const Study *study, const EmChange *by_node) {
  const EmMergedTrie *trie = &study->merged->trie;
  g_autofree guint32 *first_child = g_new0(guint32, trie->nodes->len),
                     *sibling = g_new0(guint32, trie->nodes->len),
                     *open = g_new0(guint32, study->merged->functions->len);
  for (guint32 id = trie->nodes->len; id-- > 1;) {
    sibling[id] = first_child[em_merged_node(trie, id)->parent];
    first_child[em_merged_node(trie, id)->parent] = id;
  }
  for (guint32 id = first_child[0]; id;) {
    const guint32 function = em_merged_node(trie, id)->function;
    if (open[function]++ == 0) {
      em_amounts_add(study->totals[function].sides, by_node[id].sides);
      study->totals[function].chance = by_node[id].chance;
    }
    guint32 next = first_child[id];
    for (; !next && id; id = em_merged_node(trie, id)->parent) {
      open[em_merged_node(trie, id)->function]--;
      next = sibling[id];
    }
    id = next;
  }
}

static void study_functions(Study *study) {
  const EmMergedStacks *merged = study->merged;
  const guint count = merged->functions->len;
  for (guint32 id = 1; id < merged->trie.nodes->len; id++) {
    const EmMergedNode *node = em_merged_node(&merged->trie, id);
    if (em_merged_function(merged, node->function)->is_code)
      em_amounts_add(study->own[node->function].sides, node->own);
  }
  study->drifts = em_drifts_estimate(&study->noise, study->own, count);
  study->comparison->drift = study->drifts[count].ratio;
  for (guint id = 0; id < count; id++)
    test_change(study, &study->own[id], id, study->drifts[id]);
  em_changes_judge(study->own, count);
  g_autofree EmChange *by_node = add_up(study, &merged->trie, FALSE);
  sum_functions(study, by_node);
  /* A process is one node, whose test stands; the totals of functions get no verdict. */
  for (guint id = 0; id < count; id++)
    if (id == 0 || em_merged_function(merged, id)->is_code)
      study->totals[id].chance = NAN;
  em_changes_judge(study->totals, count);
}

static EmTable *list_functions(const Study *study, EmDiffTable which) {
  EmTable *table = em_table_new(&em_diff_specs[which], study->recording);
  const gboolean lists_code = which == EM_DIFF_FUNCTIONS;
  table->unit = study->unit;
  for (guint32 id = 1; id < study->merged->functions->len; id++) {
    const EmFunction *function = em_merged_function(study->merged, id);
    const EmChange *total = &study->totals[id], *change = lists_code ? &study->own[id] : total;
    if (function->is_code != lists_code)
      continue;
    EmCell cells[EM_DIFF_MOST_COLUMNS] = {
        [EM_DIFF_OF_TOTAL] = {100 * em_change_size(change) / study->comparison->totals[EM_BEFORE]},
        {total->sides[EM_BEFORE].weight},
        {total->sides[EM_AFTER].weight},
        {em_change_size(total)},
        {.text = em_table_keep(table, em_text_basename(function->library))}};
    em_diff_cells(table, cells, function->name, change);
    em_table_add(table, (EmRowLink){EM_NO_ROW, .function = lists_code ? cells[EM_DIFF_NAME].text : NULL},
                 cells);
    study->comparison->changed += lists_code && em_verdict_is_change(change->verdict);
  }
  em_table_seal(table);
  if (table->links->len == 0)
    g_clear_pointer(&table, em_table_unref);
  return table;
}

static gboolean is_shared(const EmChange *change) {
  return change->sides[EM_BEFORE].weight > 0 && change->sides[EM_AFTER].weight > 0;
}

static gboolean shares_code(const Study *study) {
  for (guint32 id = 1; id < study->merged->functions->len; id++)
    if (em_merged_function(study->merged, id)->is_code && is_shared(&study->totals[id]))
      return TRUE;
  return FALSE;
}

/* Two builds often have two names, and their stacks would not meet under those. */
static gboolean shows_processes(const Study *study, const EmStackOptions *options) {
  double shared = 0, all = 0;
  guint count = 0;
  for (guint32 id = 1; id < study->merged->functions->len; id++) {
    if (em_merged_function(study->merged, id)->is_code)
      continue;
    count++;
    all += weight_of(study->totals[id].sides);
    shared += is_shared(&study->totals[id]) ? weight_of(study->totals[id].sides) : 0;
  }
  return count > 1 && shared >= all / 2 && options->roots != EM_ROOTS_NONE &&
         !em_stack_options_have_focus(options);
}

/* A stack is as wide as on its heavier side, so what vanished keeps its room. While the tree is laid out, a
 * node's frame is its place in the trie. */
static EmCallTree *make_tree(const Study *study, EmWeighing weighing, const EmStackOptions *options) {
  g_auto(EmMergedTrie) trie =
      em_merged_stacks_reshape(study->merged, shows_processes(study, options), options->invert);
  const guint32 count = trie.nodes->len;
  g_autofree EmChange *changes = add_up(study, &trie, options->invert);
  em_changes_judge(changes, count);
  g_autoptr(GArray) nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmCallNode)), count);
  for (guint32 id = count; id-- > 0;) {
    const EmMergedNode *merged = em_merged_node(&trie, id);
    EmCallNode *node = &g_array_index(nodes, EmCallNode, id);
    node->parent = merged->parent;
    node->function = merged->function;
    node->frame = id;
    node->self = MAX(merged->own[EM_BEFORE].weight, merged->own[EM_AFTER].weight);
    node->total += node->self;
    node->samples =
        (gint64)MIN(round(MAX(changes[id].sides[EM_BEFORE].weight / study->noise.grains[EM_BEFORE],
                              changes[id].sides[EM_AFTER].weight / study->noise.grains[EM_AFTER])),
                    0x1p62);
    if (id)
      g_array_index(nodes, EmCallNode, node->parent).total += node->total;
  }
  EmCallTree *tree =
      em_call_tree_assemble(study->recording, weighing, study->merged->functions, nodes, options);
  tree->changes = g_new(EmChange, tree->node_count);
  for (guint32 id = 0; id < tree->node_count; id++) {
    tree->changes[id] = changes[tree->nodes[id].frame];
    tree->nodes[id].frame = 0;
  }
  return tree;
}

static gboolean check_totals(const EmSideTotal *totals, GError **error) {
  static const char *const units[] = {N_("counts"), N_("time"), N_("bytes")};
  const EmUnit before = totals[EM_BEFORE].weighing.unit, after = totals[EM_AFTER].weighing.unit;
  if (totals[EM_BEFORE].samples == 0 || totals[EM_AFTER].samples == 0)
    return em_fail(error, EM_ERROR_INPUT, "%s",
                   totals[EM_BEFORE].samples == 0 ? _("The earlier selection has no samples.")
                                                  : _("The later selection has no samples."));
  if (before != after)
    return em_fail(error, EM_ERROR_INPUT, _("The samples are in different units: %s before, and %s after."),
                   _(units[before]), _(units[after]));
  return (isfinite(totals[EM_BEFORE].total.squares) && isfinite(totals[EM_AFTER].total.squares)) ||
         em_fail(error, EM_ERROR_INPUT, _("The weights of the samples are too large to compare."));
}

static void scale_later(const EmMergedTrie *trie, double scale) {
  for (guint32 id = 0; id < trie->nodes->len; id++) {
    EmAmount *own = &em_merged_node(trie, id)->own[EM_AFTER];
    *own = (EmAmount){own->weight * scale, own->squares * scale * scale};
  }
}

gboolean em_compare_samples(EmComparison *comparison, const EmSide *sides, const EmStackOptions *options,
                            double most_drift, GError **error) {
  EmStringId events[EM_N_SIDES];
  if (!em_sides_match_events(sides, events, error))
    return FALSE;
  g_auto(EmMergedStacks) merged = em_merged_stacks_new(options);
  EmSideTotal totals[EM_N_SIDES];
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    g_autoptr(EmSelection) selection = em_selection_copy(sides[id].selection);
    selection->event = events[id];
    totals[id] = em_merged_stacks_add(&merged, id, (EmSide){sides[id].recording, selection}, options);
  }
  if (!check_totals(totals, error))
    return FALSE;
  if (comparison->basis == EM_BASIS_TOTAL)
    comparison->scale = totals[EM_BEFORE].total.weight / totals[EM_AFTER].total.weight;
  scale_later(&merged.trie, comparison->scale);
  g_autofree EmChange *own = g_new0(EmChange, merged.functions->len),
                      *sums = g_new0(EmChange, merged.functions->len);
  Study study = {comparison,
                 &merged,
                 sides[EM_BEFORE].recording,
                 totals[EM_BEFORE].weighing.unit,
                 {.most_drift = most_drift},
                 own,
                 sums};
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    const double scale = id == EM_AFTER ? comparison->scale : 1;
    study.noise.grains[id] = totals[id].total.squares / totals[id].total.weight * scale;
    comparison->totals[id] = totals[id].total.weight * scale;
    comparison->samples[id] = round(totals[id].samples);
  }
  study_functions(&study);
  g_autofree EmDrift *drifts = study.drifts;
  if (!shares_code(&study))
    return em_fail(
        error, EM_ERROR_INPUT,
        _("The two have no function in common. They are of different programs, or one lacks symbols."));
  comparison->tables[EM_DIFF_FUNCTIONS] = list_functions(&study, EM_DIFF_FUNCTIONS);
  comparison->tables[EM_DIFF_PROCESSES] = list_functions(&study, EM_DIFF_PROCESSES);
  comparison->tree = make_tree(&study, totals[EM_BEFORE].weighing, options);
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    const char *name = em_catalog_text(em_recording_catalog(sides[id].recording), totals[id].weighing.event);
    comparison->events[id] = g_string_chunk_insert(comparison->tree->texts, name ? name : "samples");
  }
  return TRUE;
}
