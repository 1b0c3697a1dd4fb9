#include "analysis/compare/merged-stacks.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"

/* Folded counts this large, on most of this many lines, are sums of periods. */
#define LEAST_PERIOD 10000
#define LEAST_PERIOD_ROWS 20

/* What a compiler or a runtime adds to a name, and changes from one build or run to the next. */
#define INCIDENTAL                                                                                           \
  "( \\[clone [^]]*\\]|\\.(isra|constprop|part|cold|llvm|lto_priv|__uniq)(\\.\\d+)?|::h[0-9a-f]{16})+$|"     \
  "(?<=\\$\\$Lambda)(\\$\\d+)?[/.](0x[0-9a-f]+|\\d+)"

typedef struct {
  guint32 root, node;
} Place;

typedef struct {
  EmMergedStacks *merged;
  const EmCatalog *catalog;
  const EmStacks *stacks;
  EmStackFilter *filter;
  GRegex *incidental;
  EmIdMap functions; /* From the filter's ids. */
  Place *places;     /* By stack node, under the root that it was last placed under. */
  GArray *path;
} Merger;

static EmMergedTrie trie_new(void) {
  return (EmMergedTrie){g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmMergedNode)), 1), {0}};
}

void em_merged_trie_clear(EmMergedTrie *trie) {
  g_array_unref(trie->nodes);
  em_id_map_clear(&trie->children);
}

static guint32 child_of(EmMergedTrie *trie, guint32 parent, guint32 function) {
  guint32 id = em_id_map_get(&trie->children, em_pair(parent, function));
  if (!id) {
    id = g_array_append_vals(trie->nodes, &(EmMergedNode){parent, function}, 1)->len - 1;
    em_id_map_set(&trie->children, em_pair(parent, function), id);
  }
  return id;
}

EmMergedStacks em_merged_stacks_new(const EmStackOptions *options) {
  const EmFunction all = {.name = options->untranslated ? "all" : _("all")};
  return (EmMergedStacks){trie_new(), g_array_append_vals(g_array_new(FALSE, FALSE, sizeof all), &all, 1),
                          em_strings_new()};
}

void em_merged_stacks_clear(EmMergedStacks *merged) {
  em_merged_trie_clear(&merged->trie);
  g_array_unref(merged->functions);
  em_strings_free(merged->names);
  em_id_map_clear(&merged->by_name);
}

/* The later side's library wins. */
static guint32 add_function(EmMergedStacks *merged, EmFunction function) {
  const EmStringId name = em_strings_intern(merged->names, em_span(*function.name ? function.name : "?"));
  guint32 id = em_id_map_get(&merged->by_name, em_pair(function.is_code, name));
  if (!id) {
    id = g_array_set_size(merged->functions, merged->functions->len + 1)->len - 1;
    em_id_map_set(&merged->by_name, em_pair(function.is_code, name), id);
  }
  function.name = em_strings_get(merged->names, name);
  function.flags &= ~EM_FRAME_INLINED;
  g_array_index(merged->functions, EmFunction, id) = function;
  return id;
}

/* Addresses mean nothing in another build, so a library's code without names is one function. */
static guint32 function_of(Merger *merger, guint32 frame) {
  const guint32 own_id = em_stack_filter_function_id(merger->filter, frame);
  guint32 id = em_id_map_get(&merger->functions, own_id);
  if (id)
    return id;
  EmFunction function = em_stack_filter_function(merger->filter, own_id);
  const char *library = em_text_basename(function.library);
  g_autofree char *name = merger->stacks->frames[frame].symbol
                              ? g_regex_replace_literal(merger->incidental, function.name, -1, 0, "", 0, NULL)
                          : library ? g_strdup_printf(*library == '[' ? "%s" : "[%s]", library)
                                    : NULL;
  function.name = name && *name ? name : function.name;
  em_id_map_set(&merger->functions, own_id, id = add_function(merger->merged, function));
  return id;
}

static guint32 root_of(const Merger *merger, EmUtid utid) {
  const EmUpid upid = em_catalog_thread(merger->catalog, utid)->upid;
  const char *name = upid ? em_process_name(merger->catalog, upid) : NULL;
  name = name || !utid ? name : em_thread_name(merger->catalog, utid);
  return name ? child_of(&merger->merged->trie, 0, add_function(merger->merged, (EmFunction){.name = name}))
              : 0;
}

static guint32 place(Merger *merger, guint32 root, EmStackId stack) {
  Place *places = merger->places;
  g_array_set_size(merger->path, 0);
  for (stack = em_stack_filter_innermost(merger->filter, stack);
       stack && !(places[stack].node && places[stack].root == root);
       stack = em_stack_filter_caller(merger->filter, stack))
    g_array_append_val(merger->path, stack);
  guint32 node = stack ? places[stack].node : root;
  for (guint i = merger->path->len; i-- > 0;) {
    stack = g_array_index(merger->path, EmStackId, i);
    node = child_of(&merger->merged->trie, node, function_of(merger, merger->stacks->nodes[stack].frame));
    places[stack] = (Place){root, node};
  }
  return node;
}

static gint compare_weights(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double common_divisor(double a, double b) {
  while (b > 0) {
    const double rest = fmod(a, b);
    a = b;
    b = rest;
  }
  return a;
}

/* A row of a file without time stands for many samples. This is what one of them weighs, from all the rows.
 */
static double guess_grain(EmRecording *recording, EmStringId event) {
  g_autoptr(EmSelection) all = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  all->event = event;
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(recording, all, options);
  g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
  double divisor = 0;
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    if (!(sample->weight > 0) || !isfinite(sample->weight))
      continue;
    divisor = common_divisor(sample->weight, divisor);
    g_array_append_val(weights, sample->weight);
  }
  g_array_sort(weights, compare_weights);
  const double light = weights->len ? g_array_index(weights, double, weights->len / 4) : 1;
  const gboolean are_periods = weights->len >= LEAST_PERIOD_ROWS && light >= LEAST_PERIOD;
  if (em_sample_walk_weighing(walk).is_summed && !are_periods)
    return MIN(light, 1);
  return divisor >= LEAST_PERIOD ? divisor : light;
}

EmSideTotal em_merged_stacks_add(EmMergedStacks *merged, EmSideId id, EmSide side,
                                 const EmStackOptions *options) {
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(side.recording, side.selection, options);
  const EmStacks *stacks = em_recording_stacks(side.recording);
  g_autoptr(GRegex) incidental = g_regex_new(INCIDENTAL, G_REGEX_RAW, 0, NULL);
  g_autofree Place *places = g_new0(Place, MAX(stacks->node_count, 1));
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  Merger merger = {merged,     em_recording_catalog(side.recording),
                   stacks,     em_sample_walk_filter(walk),
                   incidental, {0},
                   places,     path};
  EmSideTotal sum = {em_sample_walk_weighing(walk)};
  const double grain =
      em_recording_has_time(side.recording) ? 0 : guess_grain(side.recording, sum.weighing.event);
  guint32 root = 0;
  EmUtid utid = 0;
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    if (!(sample->weight > 0))
      continue;
    if (sample->utid != utid)
      root = root_of(&merger, utid = sample->utid);
    const guint32 node = place(&merger, root, sample->stack);
    const double square = sample->weight * (grain > 0 ? grain : sample->weight);
    EmAmount *own = &em_merged_node(&merged->trie, node)->own[id];
    *own = (EmAmount){own->weight + sample->weight, own->squares + square};
    sum.total = (EmAmount){sum.total.weight + sample->weight, sum.total.squares + square};
    sum.samples += grain > 0 ? sample->weight / grain : 1;
  }
  em_id_map_clear(&merger.functions);
  return sum;
}

EmMergedTrie em_merged_stacks_reshape(const EmMergedStacks *merged, gboolean keeps_processes,
                                      gboolean invert) {
  EmMergedTrie trie = trie_new();
  g_autofree guint32 *moved = g_new0(guint32, merged->trie.nodes->len);
  for (guint32 id = 0; id < merged->trie.nodes->len; id++) {
    const EmMergedNode *node = em_merged_node(&merged->trie, id);
    if (invert && node->own[EM_BEFORE].weight + node->own[EM_AFTER].weight == 0)
      continue;
    moved[id] = invert ? 0 : moved[node->parent];
    for (guint32 up = id; up; up = invert ? em_merged_node(&merged->trie, up)->parent : 0) {
      const guint32 function = em_merged_node(&merged->trie, up)->function;
      if (keeps_processes || em_merged_function(merged, function)->is_code)
        moved[id] = child_of(&trie, moved[id], function);
    }
    em_amounts_add(em_merged_node(&trie, moved[id])->own, node->own);
  }
  return trie;
}
