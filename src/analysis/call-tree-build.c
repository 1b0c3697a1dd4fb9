/* From samples to a call tree. */
#include "analysis/call-tree.h"
#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "store/snapshot.h"

/* Keys of `Builder.by_key` start with an EmPickKind or one of these. */
enum { BY_NAME = EM_PICK_CPU + 1, BY_STATE, BY_CODE };

/* Where a node of the stack trie stands in the tree, under the root that it was last placed under. */
typedef struct {
  guint32 root, node;
} Place;

/* A tree in the making. A parent comes before its children. */
typedef struct {
  GArray *nodes;
  EmIdMap children;
} Draft;

typedef struct {
  EmCallTree *tree;
  const EmCatalog *catalog;
  const EmStacks *stacks;
  const EmStackOptions *options;
  EmStackFilter *filter;
  EmStrings *names;
  EmIdMap by_key; /* The tree's functions. */
  Place *places;
  GArray *path;
  Draft draft;
} Builder;

static Draft draft_new(void) {
  return (Draft){g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmCallNode)), 1), {0}};
}

static void draft_replace(Draft *draft, Draft next) {
  g_array_unref(draft->nodes);
  em_id_map_clear(&draft->children);
  *draft = next;
}

static EmCallNode *node_at(const Draft *draft, guint32 id) {
  return &g_array_index(draft->nodes, EmCallNode, id);
}

static guint32 add_node(Draft *draft, guint32 parent, guint32 function, guint32 frame) {
  const EmCallNode node = {.parent = parent, .function = function, .frame = frame};
  return g_array_append_val(draft->nodes, node)->len - 1;
}

static guint32 child_of(Builder *builder, Draft *draft, guint32 parent, guint32 function, guint32 frame) {
  guint32 id = em_id_map_get(&draft->children, em_pair(parent, function));
  if (!id)
    em_id_map_set(&draft->children, em_pair(parent, function), id = add_node(draft, parent, function, frame));
  const EmFrameRow *frames = builder->stacks->frames;
  EmCallNode *node = node_at(draft, id);
  if (frame != node->frame && (guint64)frames[frame].address < (guint64)frames[node->frame].address)
    node->frame = frame;
  return id;
}

/* Counts `part`'s total into `node`'s. */
static void add_total(EmCallNode *node, const EmCallNode *part) {
  node->upid = node->samples == 0 || node->upid == part->upid ? part->upid : 0;
  node->utid = node->samples == 0 || node->utid == part->utid ? part->utid : 0;
  node->total += part->total;
  node->samples += part->samples;
}

/* Until add_up(), a node's total is its own weight. */
static void add_own(EmCallNode *node, const EmCallNode *part) {
  add_total(node, part);
  node->self = node->total;
  node->self_samples = node->samples;
}

static void add_up(const Draft *draft) {
  for (guint32 id = draft->nodes->len; id-- > 1;)
    add_total(node_at(draft, node_at(draft, id)->parent), node_at(draft, id));
}

static guint32 add_function(Builder *builder, guint64 key, EmFunction function) {
  function.name = g_string_chunk_insert(builder->tree->texts, function.name);
  const guint32 id = g_array_append_val(builder->tree->functions, function)->len - 1;
  em_id_map_set(&builder->by_key, key, id);
  return id;
}

static guint32 add_code(Builder *builder, guint32 parent, guint32 frame) {
  const guint32 function = em_stack_filter_function_id(builder->filter, frame);
  const guint64 key = em_pair(BY_CODE, builder->options->keeps_addresses ? frame : function);
  guint32 id = em_id_map_get(&builder->by_key, key);
  if (!id)
    id = add_function(builder, key, em_stack_filter_function(builder->filter, function));
  return child_of(builder, &builder->draft, parent, id, frame);
}

static char *label_owner(const Builder *builder, EmPick pick, const char *name) {
  if (!builder->options->untranslated)
    return em_pick_label(builder->catalog, pick);
  const gboolean is_thread = pick.kind == EM_PICK_THREAD;
  const gint64 id = is_thread ? em_catalog_thread(builder->catalog, pick.id)->tid
                              : em_catalog_process(builder->catalog, pick.id)->pid;
  const char *noun = is_thread ? "Thread" : "Process";
  return id == EM_UNKNOWN ? g_strdup(name ? name : noun)
                          : g_strdup_printf("%s %" G_GINT64_FORMAT, name ? name : noun, id);
}

static guint32 add_owner(Builder *builder, guint32 parent, EmPick pick) {
  const gboolean is_thread = pick.kind == EM_PICK_THREAD;
  const char *name =
      is_thread ? em_thread_name(builder->catalog, pick.id) : em_process_name(builder->catalog, pick.id);
  /* Where threads are hidden, one whose process is unknown is merged with its namesakes. */
  const gboolean merges = name && (builder->options->roots_by_name ||
                                   (is_thread && builder->options->roots == EM_ROOTS_PROCESSES));
  const guint64 key = merges ? em_pair(BY_NAME, em_strings_intern(builder->names, em_span(name)))
                             : em_pair(pick.kind, pick.id);
  guint32 id = em_id_map_get(&builder->by_key, key);
  if (!id) {
    g_autofree char *label = merges ? g_strdup(name) : label_owner(builder, pick, name);
    id = add_function(
        builder, key,
        (EmFunction){.name = label,
                     .upid = is_thread ? em_catalog_thread(builder->catalog, pick.id)->upid : pick.id,
                     .utid = is_thread ? pick.id : 0});
  }
  return child_of(builder, &builder->draft, parent, id, 0);
}

static guint32 add_state(Builder *builder, guint32 parent, const char *state) {
  const guint64 key = em_pair(BY_STATE, em_strings_intern(builder->names, em_span(state)));
  guint32 id = em_id_map_get(&builder->by_key, key);
  if (!id)
    id = add_function(
        builder, key,
        (EmFunction){.name = builder->options->untranslated ? state : em_sample_state_label(state),
                     .state = state});
  return child_of(builder, &builder->draft, parent, id, 0);
}

/* Where a thread's stacks start. A thread whose process is unknown stands for it. */
static guint32 root_of(Builder *builder, EmUtid utid, const char *state) {
  const EmStackOptions *options = builder->options;
  const EmUpid upid = em_catalog_thread(builder->catalog, utid)->upid;
  if (!utid || options->roots == EM_ROOTS_NONE || em_stack_options_have_focus(options))
    return 0;
  if (em_catalog_is_snapshot(builder->catalog)) /* Its stacks hold their process and thread. */
    return 0;
  const gboolean shows_thread = options->roots == EM_ROOTS_THREADS || !upid;
  guint32 node = upid && !(shows_thread && options->roots_by_name)
                     ? add_owner(builder, 0, (EmPick){EM_PICK_PROCESS, upid})
                     : 0;
  if (shows_thread)
    node = add_owner(builder, node, (EmPick){EM_PICK_THREAD, utid});
  return options->hide_states || options->roots_by_name ? node : add_state(builder, node, state);
}

static guint32 place(Builder *builder, guint32 root, EmStackId stack) {
  Place *places = builder->places;
  stack = em_stack_filter_innermost(builder->filter, stack);
  if (places[stack].node && places[stack].root == root)
    return places[stack].node;
  g_array_set_size(builder->path, 0);
  for (; stack && !(places[stack].node && places[stack].root == root);
       stack = em_stack_filter_caller(builder->filter, stack))
    g_array_append_val(builder->path, stack);
  guint32 node = stack ? places[stack].node : root;
  for (guint i = builder->path->len; i-- > 0;) {
    stack = g_array_index(builder->path, EmStackId, i);
    node = add_code(builder, node, builder->stacks->nodes[stack].frame);
    places[stack] = (Place){root, node};
  }
  return node;
}

static void add_samples(Builder *builder, EmSampleWalk *walk) {
  EmCallNode part = {.samples = 1};
  const char *state = NULL;
  guint32 root = 0;
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    if (sample->utid != part.utid || sample->state != state) {
      part.utid = sample->utid < em_catalog_count(builder->catalog, EM_THREADS) ? sample->utid : 0;
      part.upid = em_catalog_thread(builder->catalog, part.utid)->upid;
      part.upid = part.upid < em_catalog_count(builder->catalog, EM_PROCESSES) ? part.upid : 0;
      root = root_of(builder, part.utid, state = sample->state);
    }
    const guint32 node = place(builder, root, sample->stack);
    part.total = sample->weight;
    add_own(node_at(&builder->draft, node), &part);
    builder->tree->thread_totals[part.utid] += part.total;
    builder->tree->process_totals[part.upid] += part.total;
  }
}

static Draft invert(Builder *builder) {
  const Draft *draft = &builder->draft;
  Draft inverted = draft_new();
  for (guint32 id = 0; id < draft->nodes->len; id++) {
    if (node_at(draft, id)->self_samples == 0)
      continue;
    guint32 leaf = 0;
    for (guint32 up = id; up; up = node_at(draft, up)->parent)
      leaf = child_of(builder, &inverted, leaf, node_at(draft, up)->function, node_at(draft, up)->frame);
    add_own(node_at(&inverted, leaf), node_at(draft, id));
  }
  em_id_map_clear(&inverted.children);
  return inverted;
}

/* A node with too few samples goes, and so does a function with too many; what remains beneath it moves up,
 * but is not merged there, so that every node keeps its count. */
static Draft limit_counts(const Builder *builder, gboolean is_summed) {
  const Draft *draft = &builder->draft;
  const EmStackOptions *options = builder->options;
  g_autofree guint32 *moved = g_new0(guint32, draft->nodes->len);
  Draft limited = draft_new();
  *node_at(&limited, 0) = *node_at(draft, 0);
  for (guint32 id = 1; id < draft->nodes->len; id++) {
    EmCallNode node = *node_at(draft, id);
    const double count = is_summed ? node.total : (double)node.samples;
    moved[id] = node.parent = moved[node.parent];
    if (count < (double)options->min_samples ||
        (options->max_samples && count > (double)options->max_samples &&
         g_array_index(builder->tree->functions, EmFunction, node.function).is_code)) {
      node_at(&limited, node.parent)->self += node.self;
      node_at(&limited, node.parent)->self_samples += node.self_samples;
    } else {
      moved[id] = g_array_append_val(limited.nodes, node)->len - 1;
    }
  }
  return limited;
}

static gint compare_siblings(gconstpointer a, gconstpointer b, gpointer functions) {
  const EmCallNode *first = a, *second = b;
  if (first->total != second->total)
    return first->total < second->total ? 1 : -1;
  return strcmp(g_array_index((GArray *)functions, EmFunction, first->function).name,
                g_array_index((GArray *)functions, EmFunction, second->function).name);
}

/* Lays the nodes out level by level. Until then, a node's `first_child` heads a list of its children in the
 * draft, which `child_count` links. */
static void lay_out(EmCallTree *tree, const Draft *draft) {
  for (guint32 id = draft->nodes->len; id-- > 1;) {
    EmCallNode *node = node_at(draft, id), *parent = node_at(draft, node->parent);
    node->child_count = parent->first_child;
    parent->first_child = id;
  }
  tree->nodes = g_new(EmCallNode, draft->nodes->len);
  tree->nodes[tree->node_count++] = *node_at(draft, 0);
  for (guint32 id = 0; id < tree->node_count; id++) {
    EmCallNode *node = &tree->nodes[id];
    const guint32 first = tree->node_count;
    for (guint32 child = node->first_child; child; child = node_at(draft, child)->child_count)
      tree->nodes[tree->node_count++] = *node_at(draft, child);
    node->first_child = first;
    node->child_count = tree->node_count - first;
    if (node->child_count > 1)
      g_qsort_with_data(tree->nodes + first, (gint)node->child_count, sizeof *node, compare_siblings,
                        tree->functions);
    double start = node->start;
    for (EmCallNode *child = tree->nodes + first; child < tree->nodes + tree->node_count;
         start += child++->total) {
      child->parent = id;
      child->start = start;
      tree->max_depth = child->depth = node->depth + 1;
    }
  }
}

static EmCallTree *tree_new(EmRecording *recording, EmWeighing weighing) {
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

EmCallTree *em_call_tree_assemble(EmRecording *recording, EmWeighing weighing, const GArray *functions,
                                  GArray *nodes, const EmStackOptions *options) {
  Builder builder = {
      .tree = tree_new(recording, weighing), .options = options, .draft = {g_array_ref(nodes)}};
  for (guint i = 0; i < functions->len; i++) {
    EmFunction function = g_array_index(functions, EmFunction, i);
    function.name = g_string_chunk_insert(builder.tree->texts, function.name);
    function.library =
        function.library ? g_string_chunk_insert_const(builder.tree->texts, function.library) : NULL;
    g_array_append_val(builder.tree->functions, function);
  }
  if (options->min_samples || options->max_samples)
    draft_replace(&builder.draft, limit_counts(&builder, FALSE));
  lay_out(builder.tree, &builder.draft);
  draft_replace(&builder.draft, (Draft){0});
  return builder.tree;
}

EmCallTree *em_call_tree_build(EmRecording *recording, const EmSelection *selection,
                               const EmStackOptions *options) {
  const EmStacks *stacks = em_recording_stacks(recording);
  EmSampleWalk *walk = em_sample_walk_new(recording, selection, options);
  const EmWeighing weighing = em_sample_walk_weighing(walk);
  g_autoptr(EmStrings) names = em_strings_new();
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  Builder builder = {.tree = tree_new(recording, weighing),
                     .catalog = em_recording_catalog(recording),
                     .stacks = stacks,
                     .options = options,
                     .filter = em_sample_walk_filter(walk),
                     .names = names,
                     .places = g_new0(Place, MAX(stacks->node_count, 1)),
                     .path = path,
                     .draft = draft_new()};
  const EmFunction all = {.name = options->untranslated ? "all" : _("all")};
  g_array_append_val(builder.tree->functions, all);
  add_samples(&builder, walk);
  builder.tree->blank_samples = em_sample_walk_count_blank(walk);
  /* Each step below needs a second copy of the nodes, so what has served goes first. */
  em_sample_walk_free(walk);
  g_free(builder.places);
  em_id_map_clear(&builder.draft.children);
  if (options->invert)
    draft_replace(&builder.draft, invert(&builder));
  add_up(&builder.draft);
  if (options->min_samples || options->max_samples)
    draft_replace(&builder.draft, limit_counts(&builder, weighing.is_summed));
  lay_out(builder.tree, &builder.draft);
  const EmRange span = em_selection_span(selection, recording);
  builder.tree->duration = em_recording_has_time(recording) ? span.to - span.from : 0;
  draft_replace(&builder.draft, (Draft){0});
  em_id_map_clear(&builder.by_key);
  return builder.tree;
}
