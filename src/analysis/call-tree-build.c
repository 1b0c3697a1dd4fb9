/* Grows a call tree from its leaves, level by level.
 *
 * A node of the newest level holds strands: bundles of leaves that have come the same way through the stack
 * trie. Each strand takes one step, and those that reach the same function make a child. Inverted, a strand
 * is one leaf on its way up. Otherwise it is a range of leaves on its way down, which their order by rank
 * allows.
 */
#include "analysis/call-tree-parts.h"
#include "base/sort.h"
#include "store/stack-order.h"

#define FEW_SIBLINGS 12
#define LOOK_AHEAD 8

typedef struct {
  guint32 node;       /* The rank of the last that it has passed; inverted, the id of the next. */
  guint32 first, end; /* Its leaves. */
  guint32 owner : 30;
  guint32 step : 2; /* How many of the owner's functions it has passed. */
  gint64 samples;
  double weight;
} Strand;

typedef EM_VECTOR(Strand) Strands;

typedef struct {
  Strand strand;
  guint32 function;
} Move;

typedef struct {
  EmLeaves leaves;
  const EmStackOrder *order; /* NULL if the tree is inverted. */
  guint32 *ranks;            /* By leaf. */
  double least;              /* The weight of a sketch's lightest nodes. */

  /* Until a node has children, `first_child` and `child_count` are its range of strands. */
  EM_VECTOR(EmCallNode) nodes;
  Strands level, next_level;

  /* For the node that is being divided. */
  EM_VECTOR(Move) moves;
  EM_VECTOR(guint32) child_of; /* By function; ids of earlier nodes mean none. */
  Strands hidden;
  guint32 parent, first_child;
} Builder;

static inline void add_strand(const Builder *builder, EmCallNode *node, const Strand *strand) {
  const EmOwner *owner = &builder->leaves.owners.at[strand->owner];
  node->upid = node->samples == 0 || node->upid == owner->upid ? owner->upid : 0;
  node->utid = node->samples == 0 || node->utid == owner->utid ? owner->utid : 0;
  node->total += strand->weight;
  node->samples += strand->samples;
}

static inline void add_own(Builder *builder, const Strand *strand) {
  builder->nodes.at[builder->parent].self += strand->weight;
  builder->nodes.at[builder->parent].self_samples += strand->samples;
}

static inline void move(Builder *builder, const Strand *strand, guint32 function, guint32 frame) {
  while (G_UNLIKELY(function >= builder->child_of.count))
    *em_vector_add(&builder->child_of) = 0;
  guint32 *id = &builder->child_of.at[function];
  if (*id < builder->first_child) {
    *id = builder->nodes.count;
    *em_vector_add(&builder->nodes) =
        (EmCallNode){.parent = builder->parent, .function = function, .frame = frame};
  }
  EmCallNode *child = &builder->nodes.at[*id];
  const EmFrameRow *frames = builder->leaves.stacks->frames;
  if (frame != child->frame && (guint64)frames[frame].address < (guint64)frames[child->frame].address)
    child->frame = frame;
  add_strand(builder, child, strand);
  child->child_count++;
  *em_vector_add(&builder->moves) = (Move){*strand, function};
}

static inline void move_through(Builder *builder, const Strand *strand, guint32 frame) {
  move(builder, strand, em_leaves_function(&builder->leaves, frame), frame);
}

static inline void step_up(Builder *builder, Strand strand) {
  const EmOwner *owner = &builder->leaves.owners.at[strand.owner];
  const EmStackId node = strand.node;
  if (node) {
    strand.node = em_stack_filter_caller(builder->leaves.filter, node);
    move_through(builder, &strand, builder->leaves.stacks->nodes[node].frame);
  } else if (strand.step < owner->function_count) {
    strand.step++;
    move(builder, &strand, owner->functions[owner->function_count - strand.step], 0);
  } else {
    add_own(builder, &strand);
  }
}

/* Takes the leaves at the start of `rest` that rank before `limit`. */
static inline Strand take_leaves(const Builder *builder, Strand *rest, const Strand *whole, guint32 limit) {
  Strand part = *rest;
  if (rest->first == whole->first && builder->ranks[rest->end - 1] < limit) {
    rest->first = rest->end;
    return part;
  }
  part.samples = 0;
  part.weight = 0;
  for (; rest->first < rest->end && builder->ranks[rest->first] < limit; rest->first++) {
    part.samples += builder->leaves.leaves.at[rest->first].samples;
    part.weight += builder->leaves.leaves.at[rest->first].weight;
  }
  part.end = rest->first;
  return part;
}

/* Of `child` and its later siblings, the one that leads to `leaf`. */
static inline guint32 find_child(const EmRankedNode *nodes, guint32 child, guint32 leaf) {
  const guint32 parent = nodes[child].parent;
  /* Either way may be long, so both are tried at once. */
  for (; leaf >= nodes[child].end; child = nodes[child].end, leaf = nodes[leaf].parent)
    if (nodes[leaf].parent == parent)
      return leaf;
  return child;
}

static inline void split(Builder *builder, const Strand *whole) {
  const EmRankedNode *nodes = builder->order->nodes;
  Strand rest = *whole;
  const Strand own = take_leaves(builder, &rest, whole, whole->node + 1);
  add_own(builder, &own);
  for (guint32 child = whole->node + 1; rest.first < rest.end; child = nodes[child].end) {
    child = find_child(nodes, child, builder->ranks[rest.first]);
    Strand part = take_leaves(builder, &rest, whole, nodes[child].end);
    part.node = child;
    if (em_stack_filter_shows(builder->leaves.filter, nodes[child].id))
      move_through(builder, &part, nodes[child].frame);
    else
      *em_vector_add(&builder->hidden) = part;
  }
}

static inline void step_down(Builder *builder, Strand strand) {
  const EmOwner *owner = &builder->leaves.owners.at[strand.owner];
  if (strand.step < owner->function_count) {
    const guint32 function = owner->functions[strand.step++];
    move(builder, &strand, function, 0);
    return;
  }
  for (;; strand = builder->hidden.at[--builder->hidden.count]) {
    split(builder, &strand);
    if (!builder->hidden.count)
      return;
  }
}

static void sort_siblings(EmCallNode *nodes, gsize count, GArray *functions) {
  if (count > FEW_SIBLINGS) {
    g_qsort_with_data(nodes, (gint)count, sizeof *nodes, (GCompareDataFunc)em_call_nodes_compare, functions);
    return;
  }
  for (gsize i = 1; i < count; i++) {
    const EmCallNode node = nodes[i];
    gsize place = i;
    for (; place && em_call_nodes_compare(&node, &nodes[place - 1], functions) < 0; place--)
      nodes[place] = nodes[place - 1];
    nodes[place] = node;
  }
}

static void leave_out_light(Builder *builder) {
  gsize kept = builder->first_child;
  for (gsize id = kept; id < builder->nodes.count; id++)
    if (builder->nodes.at[id].total >= builder->least)
      builder->nodes.at[kept++] = builder->nodes.at[id];
    else
      builder->child_of.at[builder->nodes.at[id].function] = 0;
  builder->leaves.tree->lacks_nodes |= kept < builder->nodes.count;
  builder->nodes.count = kept;
}

/* Orders the new children, and hands each its strands. */
static void settle(Builder *builder) {
  EmCallTree *tree = builder->leaves.tree;
  EmCallNode *nodes = builder->nodes.at, *parent = &nodes[builder->parent];
  if (builder->least > 0 && builder->nodes.count > EM_SKETCH_NODES)
    leave_out_light(builder);
  parent->first_child = builder->first_child;
  parent->child_count = builder->nodes.count - builder->first_child;
  sort_siblings(nodes + parent->first_child, parent->child_count, tree->functions);
  em_vector_reserve(&builder->next_level, builder->moves.count);
  double start = parent->start;
  for (guint32 id = parent->first_child; id < builder->nodes.count; start += nodes[id++].total) {
    builder->child_of.at[nodes[id].function] = id;
    tree->max_depth = nodes[id].depth = parent->depth + 1;
    nodes[id].start = start;
    nodes[id].first_child = builder->next_level.count;
    builder->next_level.count += nodes[id].child_count;
    nodes[id].child_count = 0;
  }
  for (gsize i = 0; i < builder->moves.count; i++) {
    const Move *next = &builder->moves.at[i];
    const guint32 id = builder->child_of.at[next->function];
    if (id)
      builder->next_level.at[nodes[id].first_child + nodes[id].child_count++] = next->strand;
  }
}

static inline void prefetch(const Builder *builder, const Strand *strand) {
  if (builder->order) {
    __builtin_prefetch(&builder->order->nodes[strand->node + 1]);
    __builtin_prefetch(&builder->ranks[strand->first]);
    __builtin_prefetch(&builder->leaves.leaves.at[strand->first]);
  } else {
    __builtin_prefetch(&builder->leaves.stacks->nodes[strand->node]);
  }
}

static void grow(Builder *builder) {
  for (guint32 level_end = 1; builder->parent < builder->nodes.count; builder->parent++) {
    if (builder->parent == level_end) {
      const Strands spent = {builder->level.at, 0, builder->level.capacity};
      builder->level = builder->next_level;
      builder->next_level = spent;
      level_end = builder->nodes.count;
    }
    const EmCallNode *node = &builder->nodes.at[builder->parent];
    builder->first_child = builder->nodes.count;
    builder->moves.count = 0;
    for (guint32 i = node->first_child, end = i + node->child_count; i < end; i++) {
      if (i + LOOK_AHEAD < builder->level.count)
        prefetch(builder, &builder->level.at[i + LOOK_AHEAD]);
      if (builder->order)
        step_down(builder, builder->level.at[i]);
      else
        step_up(builder, builder->level.at[i]);
    }
    settle(builder);
  }
}

static void order_leaves(Builder *builder) {
  const gsize count = builder->leaves.leaves.count;
  g_autofree EmLeaf *loose = builder->leaves.leaves.at;
  g_autofree EmKeyed *keys = g_new(EmKeyed, count);
  for (gsize i = 0; i < count; i++)
    keys[i] = (EmKeyed){em_pair(loose[i].owner, builder->order->ranks[loose[i].stack]), i};
  em_sort_keyed(keys, count);
  builder->leaves.leaves.at = g_new(EmLeaf, count);
  builder->ranks = g_new(guint32, count);
  for (gsize i = 0; i < count; i++) {
    builder->leaves.leaves.at[i] = loose[keys[i].index];
    builder->ranks[i] = (guint32)keys[i].key;
  }
}

static void plant_root(Builder *builder) {
  Strands *level = &builder->level;
  for (guint32 i = 0; i < builder->leaves.leaves.count; i++) {
    const EmLeaf *leaf = &builder->leaves.leaves.at[i];
    if (!builder->order || !i || leaf->owner != leaf[-1].owner)
      *em_vector_add(level) = (Strand){builder->order ? 0 : leaf->stack, i, i, leaf->owner};
    Strand *strand = &level->at[level->count - 1];
    strand->end++;
    strand->samples += leaf->samples;
    strand->weight += leaf->weight;
  }
  EmCallNode *root = em_vector_add(&builder->nodes);
  *root = (EmCallNode){.child_count = level->count};
  for (gsize i = 0; i < level->count; i++)
    add_strand(builder, root, &level->at[i]);
}

EmCallTree *em_call_tree_build(EmRecording *recording, const EmSelection *selection,
                               const EmStackOptions *options) {
  const gboolean is_limited = options->min_samples || options->max_samples;
  Builder builder = {em_leaves_gather(recording, selection, options),
                     options->invert ? NULL : em_recording_stack_order(recording)};
  EmCallTree *tree = builder.leaves.tree;
  const gboolean is_summed = em_sample_walk_weighing(builder.leaves.walk).is_summed;
  if (builder.order)
    order_leaves(&builder);
  plant_root(&builder);
  builder.least = is_limited ? 0 : builder.nodes.at[0].total * options->sketch_share;
  grow(&builder);
  tree->node_count = builder.nodes.count;
  tree->nodes = g_renew(EmCallNode, builder.nodes.at, tree->node_count);
  g_free(builder.ranks);
  g_free(builder.level.at);
  g_free(builder.next_level.at);
  g_free(builder.moves.at);
  g_free(builder.child_of.at);
  g_free(builder.hidden.at);
  em_leaves_clear(&builder.leaves);
  if (is_limited)
    em_call_tree_limit(tree, options, is_summed);
  return tree;
}
