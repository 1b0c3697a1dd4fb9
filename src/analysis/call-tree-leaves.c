/* Adds up the selected samples by thread, state and stack, and names the tree's functions. */
#include "analysis/call-tree-parts.h"
#include "analysis/names.h"
#include "base/error.h"
#include "store/snapshot.h"

#define BATCH 32
#define MOST_PARTS 8
#define SAMPLES_PER_PART 20000

/* Keys of `by_key` start with an EmPickKind or one of these. */
enum { BY_NAME = EM_PICK_CPU + 1, BY_STATE, BY_CODE };

static const EmCatalog *catalog_of(const EmLeaves *self) {
  return em_recording_catalog(self->tree->recording);
}

static guint32 add_function(EmLeaves *self, guint64 key, EmFunction function) {
  function.name = g_string_chunk_insert(self->tree->texts, function.name);
  const guint32 id = g_array_append_val(self->tree->functions, function)->len - 1;
  em_id_map_set(&self->by_key, key, id);
  return id;
}

guint32 em_leaves_add_function(EmLeaves *self, guint32 frame) {
  const guint32 function = em_stack_filter_function_id(self->filter, frame);
  const guint64 key = em_pair(BY_CODE, self->options->keeps_addresses ? frame : function);
  const guint32 id = em_id_map_get(&self->by_key, key);
  return self->function_of_frame[frame] =
             id ? id : add_function(self, key, em_stack_filter_function(self->filter, function));
}

static char *label_pick(const EmLeaves *self, EmPick pick, const char *name) {
  const EmCatalog *catalog = catalog_of(self);
  if (!self->options->untranslated)
    return em_pick_label(catalog, pick);
  const gboolean is_thread = pick.kind == EM_PICK_THREAD;
  const gint64 id =
      is_thread ? em_catalog_thread(catalog, pick.id)->tid : em_catalog_process(catalog, pick.id)->pid;
  const char *noun = is_thread ? "Thread" : "Process";
  return id == EM_UNKNOWN ? g_strdup(name ? name : noun)
                          : g_strdup_printf("%s %" G_GINT64_FORMAT, name ? name : noun, id);
}

static guint32 function_of_pick(EmLeaves *self, EmPick pick) {
  const EmCatalog *catalog = catalog_of(self);
  const gboolean is_thread = pick.kind == EM_PICK_THREAD;
  const char *name = is_thread ? em_thread_name(catalog, pick.id) : em_process_name(catalog, pick.id);
  /* Where threads are hidden, one whose process is unknown is merged with its namesakes. */
  const gboolean merges =
      name && (self->options->roots_by_name || (is_thread && self->options->roots == EM_ROOTS_PROCESSES));
  const guint64 key =
      merges ? em_pair(BY_NAME, em_strings_intern(self->names, em_span(name))) : em_pair(pick.kind, pick.id);
  const guint32 id = em_id_map_get(&self->by_key, key);
  if (id)
    return id;
  g_autofree char *label = merges ? g_strdup(name) : label_pick(self, pick, name);
  return add_function(self, key,
                      (EmFunction){.name = label,
                                   .upid = is_thread ? em_catalog_thread(catalog, pick.id)->upid : pick.id,
                                   .utid = is_thread ? pick.id : 0});
}

static guint32 function_of_state(EmLeaves *self, const char *state) {
  const guint64 key = em_pair(BY_STATE, em_strings_intern(self->names, em_span(state)));
  const guint32 id = em_id_map_get(&self->by_key, key);
  const char *name = self->options->untranslated ? state : em_sample_state_label(state);
  return id ? id : add_function(self, key, (EmFunction){.name = name, .state = state});
}

/* A thread whose process is unknown stands for it. A snapshot's stacks hold their process and thread. */
static EmOwner make_owner(EmLeaves *self, EmUtid utid, const char *state, gboolean is_snapshot) {
  const EmStackOptions *options = self->options;
  EmOwner owner = {em_catalog_thread(catalog_of(self), utid)->upid, utid};
  if (!utid || options->roots == EM_ROOTS_NONE || em_stack_options_have_focus(options) || is_snapshot)
    return owner;
  const gboolean shows_thread = options->roots == EM_ROOTS_THREADS || !owner.upid;
  if (owner.upid && !(shows_thread && options->roots_by_name))
    owner.functions[owner.function_count++] = function_of_pick(self, (EmPick){EM_PICK_PROCESS, owner.upid});
  if (shows_thread)
    owner.functions[owner.function_count++] = function_of_pick(self, (EmPick){EM_PICK_THREAD, utid});
  if (!options->hide_states && !options->roots_by_name)
    owner.functions[owner.function_count++] = function_of_state(self, state);
  return owner;
}

typedef struct {
  EmUtid utid;
  const char *state;
  guint32 owner; /* One more than its index, once it has samples that stay. */
} Source;

/* What one thread adds up. The owner of these leaves is an index of `sources`. */
typedef struct {
  EmSampleWalk *walk;
  guint32 node_count;
  EM_VECTOR(Source) sources;
  EM_VECTOR(EmLeaf) leaves;
} Part;

/* A walk gives one thread's samples after another's. */
static guint32 find_source(Part *part, const EmWalkedSample *sample) {
  for (gsize index = part->sources.count; index-- > 0 && part->sources.at[index].utid == sample->utid;)
    if (part->sources.at[index].state == sample->state)
      return index;
  *em_vector_add(&part->sources) = (Source){sample->utid, sample->state};
  return part->sources.count - 1;
}

/* In batches, so that the misses of the cache overlap. */
static void add_up(Part *part) {
  g_autofree guint32 *leaf_of = g_new0(guint32, part->node_count); /* One more than its index. */
  EmLeaf batch[BATCH];
  for (guint count = BATCH; count == BATCH;) {
    const EmWalkedSample *sample = NULL;
    for (count = 0; count < BATCH && (sample = em_sample_walk_next_unjudged(part->walk)); count++) {
      batch[count] = (EmLeaf){sample->stack, find_source(part, sample), 1, sample->weight};
      __builtin_prefetch(&leaf_of[sample->stack]);
    }
    for (guint i = 0; i < count; i++)
      if (leaf_of[batch[i].stack])
        __builtin_prefetch(&part->leaves.at[leaf_of[batch[i].stack] - 1]);
    for (const EmLeaf *next = batch; next < batch + count; next++) {
      EmLeaf *known = leaf_of[next->stack] ? &part->leaves.at[leaf_of[next->stack] - 1] : NULL;
      if (known && known->owner == next->owner) {
        known->samples++;
        known->weight += next->weight;
      } else {
        *em_vector_add(&part->leaves) = *next;
        leaf_of[next->stack] = part->leaves.count;
      }
    }
  }
}

static gpointer fill_part(gpointer data) {
  Part *part = data;
  add_up(part);
  gsize kept = 0;
  for (gsize i = 0; i < part->leaves.count; i++) {
    EmLeaf leaf = part->leaves.at[i];
    if (!em_sample_walk_judge(part->walk, leaf.stack, leaf.samples))
      continue;
    leaf.stack = em_stack_filter_innermost(em_sample_walk_filter(part->walk), leaf.stack);
    part->leaves.at[kept++] = leaf;
  }
  part->leaves.count = kept;
  return NULL;
}

static void take_part(EmLeaves *self, Part *part) {
  const gboolean is_snapshot = em_catalog_is_snapshot(catalog_of(self));
  em_vector_reserve(&self->leaves, part->leaves.count);
  for (gsize i = 0; i < part->leaves.count; i++) {
    EmLeaf leaf = part->leaves.at[i];
    Source *source = &part->sources.at[leaf.owner];
    if (!source->owner) {
      const EmOwner owner = make_owner(self, source->utid, source->state, is_snapshot);
      *em_vector_add(&self->owners) = owner;
      source->owner = self->owners.count;
    }
    leaf.owner = source->owner - 1;
    self->leaves.at[self->leaves.count++] = leaf;
    self->tree->thread_totals[source->utid] += leaf.weight;
    self->tree->process_totals[em_catalog_thread(catalog_of(self), source->utid)->upid] += leaf.weight;
  }
  self->tree->blank_samples += em_sample_walk_count_blank(part->walk);
  g_free(part->sources.at);
  g_free(part->leaves.at);
  if (part->walk != self->walk)
    em_sample_walk_free(part->walk);
}

static void gather_parts(EmLeaves *self, const EmSelection *selection) {
  const gint64 samples = em_catalog_count_rows(catalog_of(self), EM_TRACK_SAMPLE);
  const guint count = CLAMP(samples / SAMPLES_PER_PART, 1, MIN(g_get_num_processors(), MOST_PARTS));
  Part parts[MOST_PARTS];
  GThread *threads[MOST_PARTS];
  for (guint i = count; i-- > 0;) {
    parts[i] = (Part){i ? em_sample_walk_new(self->tree->recording, selection, self->options) : self->walk,
                      self->stacks->node_count};
    em_sample_walk_take_part(parts[i].walk, i, count);
    threads[i] = i ? g_thread_new("samples", fill_part, &parts[i]) : fill_part(&parts[i]);
  }
  for (guint i = 0; i < count; i++) {
    if (threads[i])
      g_thread_join(threads[i]);
    take_part(self, &parts[i]);
  }
}

EmLeaves em_leaves_gather(EmRecording *recording, const EmSelection *selection,
                          const EmStackOptions *options) {
  const EmStacks *stacks = em_recording_stacks(recording);
  EmSampleWalk *walk = em_sample_walk_new(recording, selection, options);
  EmLeaves self = {em_call_tree_new(recording, em_sample_walk_weighing(walk)),
                   stacks,
                   options,
                   walk,
                   em_sample_walk_filter(walk),
                   .names = em_strings_new(),
                   .function_of_frame = g_new0(guint32, stacks->frame_count)};
  g_array_append_vals(self.tree->functions, &(EmFunction){.name = options->untranslated ? "all" : _("all")},
                      1);
  gather_parts(&self, selection);
  const EmRange span = em_selection_span(selection, recording);
  self.tree->duration = em_recording_has_time(recording) ? span.to - span.from : 0;
  return self;
}

void em_leaves_clear(EmLeaves *self) {
  em_sample_walk_free(self->walk);
  em_strings_free(self->names);
  em_id_map_clear(&self->by_key);
  g_free(self->function_of_frame);
  g_free(self->leaves.at);
  g_free(self->owners.at);
}
