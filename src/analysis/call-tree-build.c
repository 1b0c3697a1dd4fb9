/* From samples to a call tree. */
#include "analysis/call-tree.h"
#include "analysis/events.h"
#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "base/text.h"
#include "store/query.h"
#include "store/stacks.h"

/* What the options say of a function; and of a path, what has happened on it so far. */
typedef enum { PRUNED = 1, HIDDEN = 2, FOCUSED = 4, PASSES_FILTER = 8 } Marks;

/* What is known of one node of the stack trie, for the track that is stamped on it. */
typedef struct {
  EmTrackId placed_for, weighed_for;
  guint32 node, marks;
  double weight;
  gint64 samples;
} Visit;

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
  Marks needed; /* A path without these is left out. */
  EmStrings *names;
  EmIdMap by_name, by_owner;
  guint32 *function_of_frame;
  GByteArray *marks; /* By function. */
  Visit *visits;
  GArray *path;
  Draft draft;
} Builder;

static Draft draft_new(void) {
  return (Draft){g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmCallNode)), 1), {0}};
}

static void draft_clear(Draft *draft) {
  g_array_unref(draft->nodes);
  em_id_map_clear(&draft->children);
}

static EmCallNode *node_at(const Draft *draft, guint32 id) {
  return &g_array_index(draft->nodes, EmCallNode, id);
}

static guint32 child_of(Draft *draft, guint32 parent, guint32 function) {
  guint32 id = em_id_map_get(&draft->children, em_pair(parent, function));
  if (id)
    return id;
  const EmCallNode node = {.parent = parent, .function = function};
  id = g_array_append_val(draft->nodes, node)->len - 1;
  em_id_map_set(&draft->children, em_pair(parent, function), id);
  return id;
}

static Marks judge(const EmStackOptions *options, const EmFunction *function) {
  static const Marks effects[] = {[EM_PRUNE_SYMBOL] = PRUNED,
                                  [EM_PRUNE_LIBRARY] = PRUNED,
                                  [EM_HIDE_SYMBOL] = HIDDEN,
                                  [EM_HIDE_LIBRARY] = HIDDEN,
                                  [EM_FOCUS] = FOCUSED};
  const gboolean in_kernel = (function->flags & EM_FRAME_KERNEL) != 0;
  Marks marks = options->filter && em_text_contains(function->name, options->filter) ? PASSES_FILTER : 0;
  for (guint i = 0; i < options->rules->len; i++) {
    const EmStackRule *rule = &g_array_index(options->rules, EmStackRule, i);
    if (em_stack_rule_matches(rule, function->name, function->library))
      marks |= effects[rule->kind];
  }
  if ((options->only_kernel && !in_kernel) ||
      (options->hide_system && (in_kernel || em_library_is_system(function->library))))
    marks |= HIDDEN;
  return marks;
}

static guint32 add_function(Builder *builder, EmFunction function) {
  const guint8 marks = function.is_code ? judge(builder->options, &function) : 0;
  g_byte_array_append(builder->marks, &marks, 1);
  return g_array_append_val(builder->tree->functions, function)->len - 1;
}

static guint32 function_of(Builder *builder, guint32 frame_id) {
  if (builder->function_of_frame[frame_id])
    return builder->function_of_frame[frame_id];
  const EmFrameRow *frame = &builder->stacks->frames[frame_id];
  EmFunction function = {em_catalog_text(builder->catalog, frame->symbol),
                         em_catalog_text(builder->catalog, frame->library),
                         frame->flags,
                         TRUE,
                         0,
                         0};
  g_autofree char *unnamed = function.name ? NULL
                             : !function.library || frame->address == EM_UNKNOWN
                                 ? g_strdup("[unknown]")
                                 : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x",
                                                   em_text_basename(function.library), frame->address);
  const guint32 name =
      unnamed ? ~em_strings_intern(builder->names, em_span(unnamed)) : (guint32)frame->symbol;
  const guint64 key = em_pair(name, frame->library << 3 | (frame->flags & 7));
  guint32 id = em_id_map_get(&builder->by_name, key);
  if (!id) {
    if (unnamed)
      function.name = g_string_chunk_insert(builder->tree->texts, unnamed);
    em_id_map_set(&builder->by_name, key, id = add_function(builder, function));
  }
  return builder->function_of_frame[frame_id] = id;
}

static guint32 add_owner(Builder *builder, guint32 parent, EmPick pick) {
  const gboolean is_thread = pick.kind == EM_PICK_THREAD;
  const char *name =
      is_thread ? em_thread_name(builder->catalog, pick.id) : em_process_name(builder->catalog, pick.id);
  /* Where threads are hidden, one whose process is unknown is merged with its namesakes. */
  const gboolean merges = name && (builder->options->roots_by_name ||
                                   (is_thread && builder->options->roots == EM_ROOTS_PROCESSES));
  const guint64 key = merges ? em_pair(G_MAXUINT32, em_strings_intern(builder->names, em_span(name)))
                             : em_pair(pick.kind, pick.id);
  guint32 id = em_id_map_get(&builder->by_owner, key);
  if (!id) {
    g_autofree char *label = merges ? g_strdup(name) : em_pick_label(builder->catalog, pick);
    id = add_function(
        builder,
        (EmFunction){.name = g_string_chunk_insert(builder->tree->texts, label),
                     .upid = is_thread ? em_catalog_thread(builder->catalog, pick.id)->upid : pick.id,
                     .utid = is_thread ? pick.id : 0});
    em_id_map_set(&builder->by_owner, key, id);
  }
  return child_of(&builder->draft, parent, id);
}

/* Where a thread's stacks start. A thread whose process is unknown stands for it. */
static guint32 root_of(Builder *builder, EmUtid utid) {
  const EmStackOptions *options = builder->options;
  const EmUpid upid = em_catalog_thread(builder->catalog, utid)->upid;
  if (!utid || options->roots == EM_ROOTS_NONE || builder->needed & FOCUSED)
    return 0;
  const gboolean shows_thread = options->roots == EM_ROOTS_THREADS || !upid;
  const guint32 node = upid && !(shows_thread && options->roots_by_name)
                           ? add_owner(builder, 0, (EmPick){EM_PICK_PROCESS, upid})
                           : 0;
  return shows_thread ? add_owner(builder, node, (EmPick){EM_PICK_THREAD, utid}) : node;
}

static const Visit *place(Builder *builder, EmStackId stack, EmTrackId track) {
  g_array_set_size(builder->path, 0);
  for (; builder->visits[stack].placed_for != track; stack = builder->stacks->nodes[stack].parent)
    g_array_append_val(builder->path, stack);
  const Visit *above = &builder->visits[stack];
  for (guint i = builder->path->len; i-- > 0;) {
    stack = g_array_index(builder->path, EmStackId, i);
    const guint32 function = function_of(builder, builder->stacks->nodes[stack].frame);
    const Marks own = builder->marks->data[function];
    Visit *visit = &builder->visits[stack];
    visit->placed_for = track;
    visit->marks = above->marks | (own & (FOCUSED | PASSES_FILTER));
    const gboolean is_in_focus = !(builder->needed & FOCUSED & ~visit->marks);
    if (is_in_focus)
      visit->marks |= own & PRUNED;
    visit->node = is_in_focus && !(visit->marks & PRUNED) && !(own & HIDDEN)
                      ? child_of(&builder->draft, above->node, function)
                      : above->node;
    above = visit;
  }
  return above;
}

static void add_track(Builder *builder, EmTrackId track, const EmSelection *selection) {
  g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  const gboolean by_cpu = em_selection_has_kind(selection, EM_PICK_CPU);
  g_auto(EmScan) scan = em_scan(builder->tree->recording, track, selection->range);
  for (const EmSampleRow *row; (row = em_scan_next(&scan));) {
    if (by_cpu && !em_selection_has_cpu(selection, row->cpu))
      continue;
    Visit *visit = &builder->visits[row->stack];
    if (visit->weighed_for != track) {
      const EmStackId stack = row->stack;
      *visit = (Visit){.weighed_for = track};
      g_array_append_val(seen, stack);
    }
    visit->weight += row->weight;
    visit->samples++;
  }
  builder->visits[0].placed_for = track;
  builder->visits[0].node = root_of(builder, em_catalog_track(builder->catalog, track)->utid);
  for (guint i = 0; i < seen->len; i++) {
    const Visit *visit = place(builder, g_array_index(seen, EmStackId, i), track);
    EmCallNode *node = node_at(&builder->draft, visit->node);
    const gboolean has_code = g_array_index(builder->tree->functions, EmFunction, node->function).is_code;
    if (builder->needed & ~visit->marks || (builder->options->only_kernel && !has_code))
      continue;
    node->self += visit->weight;
    node->self_samples += visit->samples;
  }
}

static Draft invert(const Draft *draft) {
  Draft inverted = draft_new();
  for (guint32 id = 0; id < draft->nodes->len; id++) {
    if (node_at(draft, id)->self_samples == 0)
      continue;
    guint32 leaf = 0;
    for (guint32 up = id; up; up = node_at(draft, up)->parent)
      leaf = child_of(&inverted, leaf, node_at(draft, up)->function);
    node_at(&inverted, leaf)->self += node_at(draft, id)->self;
    node_at(&inverted, leaf)->self_samples += node_at(draft, id)->self_samples;
  }
  return inverted;
}

static gint compare_siblings(gconstpointer a, gconstpointer b, gpointer functions) {
  const EmCallNode *first = a, *second = b;
  if (first->total != second->total)
    return first->total < second->total ? 1 : -1;
  return strcmp(g_array_index((GArray *)functions, EmFunction, first->function).name,
                g_array_index((GArray *)functions, EmFunction, second->function).name);
}

/* Adds up the totals, drops what has no samples, and lays the rest out level by level. Until a node is laid
 * out, `first_child` heads a list of its children in the draft, which `child_count` links. */
static void finish(EmCallTree *tree, const Draft *draft) {
  guint32 kept = 1;
  for (guint32 id = draft->nodes->len; id-- > 0;) {
    EmCallNode *node = node_at(draft, id), *parent = node_at(draft, node->parent);
    node->total += node->self;
    node->samples += node->self_samples;
    if (id == 0 || node->samples == 0)
      continue;
    parent->total += node->total;
    parent->samples += node->samples;
    node->child_count = parent->first_child;
    parent->first_child = id;
    kept++;
  }
  tree->nodes = g_new(EmCallNode, kept);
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

EmCallTree *em_call_tree_build(EmRecording *recording, const EmSelection *selection,
                               const EmStackOptions *options) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmStacks *stacks = em_recording_stacks(recording);
  const EmStringId event = em_events_choose(catalog, selection);
  EmCallTree *tree = g_atomic_rc_box_new(EmCallTree);
  *tree = (EmCallTree){.recording = em_recording_ref(recording),
                       .event = em_catalog_text(catalog, event),
                       .functions = g_array_new(FALSE, FALSE, sizeof(EmFunction)),
                       .texts = g_string_chunk_new(4096)};

  g_autoptr(EmStrings) names = em_strings_new();
  g_autofree guint32 *function_of_frame = g_new0(guint32, stacks->frame_count);
  g_autoptr(GByteArray) marks = g_byte_array_new();
  g_autofree Visit *visits = g_new0(Visit, stacks->node_count);
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  Builder builder = {
      tree,   catalog, stacks,     options,           options->filter && *options->filter ? PASSES_FILTER : 0,
      names,  {0},     {0},        function_of_frame, marks,
      visits, path,    draft_new()};
  for (guint i = 0; i < options->rules->len; i++)
    builder.needed |= g_array_index(options->rules, EmStackRule, i).kind == EM_FOCUS ? FOCUSED : 0;
  add_function(&builder, (EmFunction){.name = _("all")});
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_SAMPLE && track->name == event &&
        em_selection_has_track(selection, catalog, track))
      add_track(&builder, id, selection);
  }
  if (options->invert) {
    const Draft inverted = invert(&builder.draft);
    draft_clear(&builder.draft);
    builder.draft = inverted;
  }
  finish(tree, &builder.draft);
  /* Where a clock's samples carry no period, each weighs 1, which is a count. */
  tree->weight_is_time =
      em_event_is_time(tree->event) && tree->nodes[0].total > (double)tree->nodes[0].samples;
  draft_clear(&builder.draft);
  em_id_map_clear(&builder.by_name);
  em_id_map_clear(&builder.by_owner);
  return tree;
}
