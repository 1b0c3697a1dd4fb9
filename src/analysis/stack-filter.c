#include "analysis/stack-filter.h"

#include "base/id-map.h"
#include "base/text.h"
#include "base/vector.h"
#include "store/snapshot.h"

/* What the options say of a function; and of a path from the root, what has happened on it so far. */
typedef enum {
  JUDGED = 1 << 0,
  PRUNED = 1 << 1,
  HIDDEN = 1 << 2,
  FOCUSED = 1 << 3,
  PASSES_FILTER = 1 << 4,
  IN_SCOPE = 1 << 5,
} Marks;

typedef struct {
  EmStackId innermost;
  guint32 marks;
} Fate;

typedef struct {
  EmFunction function;
  Marks marks;
} Entry;

struct EmStackFilter {
  EmRecording *recording;
  const EmStacks *stacks;
  EmStackOptions *options;
  Marks needed;      /* A stack without these is left out. */
  gboolean may_hide; /* Callers of a frame that remains may go. */
  EmStrings *names;
  GStringChunk *texts;
  EmIdMap by_name;
  GArray *entries; /* Entry by function id. */
  guint32 *function_of_frame;
  Fate *fates; /* By node; NULL if the options leave every stack as it is. */
  EM_VECTOR(EmStackId) path;
};

gboolean em_stack_is_blank(const EmStacks *stacks, EmStackId stack) {
  return stacks->is_blank[stack];
}

static gboolean is_in_scope(const EmStackScope *scope, const char *name, const char *library) {
  return (!scope->function || g_strcmp0(name, scope->function) == 0) &&
         (!scope->library || g_str_equal(library ? library : "", scope->library));
}

EmStackFilter *em_stack_filter_new(EmRecording *recording, const EmStackOptions *options) {
  const EmStacks *stacks = em_recording_stacks(recording);
  EmStackFilter *filter = g_new(EmStackFilter, 1);
  *filter = (EmStackFilter){.recording = em_recording_ref(recording),
                            .stacks = stacks,
                            .options = em_stack_options_copy(options),
                            .needed = IN_SCOPE | (options->filter && *options->filter ? PASSES_FILTER : 0),
                            .names = em_strings_new(),
                            .texts = g_string_chunk_new(4096),
                            .entries = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Entry)), 1),
                            .function_of_frame = g_new0(guint32, stacks->frame_count)};
  const gboolean has_scope = options->scope.function || options->scope.library;
  filter->may_hide = options->hide_system || options->only_kernel ||
                     (options->roots != EM_ROOTS_THREADS &&
                      em_strings_find(em_recording_catalog(recording)->strings, em_span(EM_CONTEXT_THREAD)));
  for (guint i = 0; i < options->rules->len; i++)
    filter->may_hide |= g_array_index(options->rules, EmStackRule, i).kind >= EM_HIDE_SYMBOL;
  if (!filter->may_hide && !em_stack_options_filter(options) && !has_scope)
    return filter;
  filter->needed |= em_stack_options_have_focus(options) ? FOCUSED : 0;
  filter->fates = g_new0(Fate, MAX(stacks->node_count, 1));
  filter->fates[0].marks = JUDGED | (has_scope ? 0 : IN_SCOPE);
  return filter;
}

void em_stack_filter_free(EmStackFilter *filter) {
  em_stack_options_free(filter->options);
  em_strings_free(filter->names);
  g_string_chunk_free(filter->texts);
  em_id_map_clear(&filter->by_name);
  g_array_unref(filter->entries);
  g_free(filter->function_of_frame);
  g_free(filter->fates);
  g_free(filter->path.at);
  em_recording_unref(filter->recording);
  g_free(filter);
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
  if (options->roots != EM_ROOTS_THREADS && g_strcmp0(function->library, EM_CONTEXT_THREAD) == 0)
    marks |= HIDDEN;
  return marks | (is_in_scope(&options->scope, function->name, function->library) ? IN_SCOPE : 0);
}

guint32 em_stack_filter_function_id(EmStackFilter *filter, guint32 frame_id) {
  if (filter->function_of_frame[frame_id])
    return filter->function_of_frame[frame_id];
  const EmCatalog *catalog = em_recording_catalog(filter->recording);
  const EmFrameRow *frame = &filter->stacks->frames[frame_id];
  EmFunction function = {em_catalog_text(catalog, frame->symbol), em_catalog_text(catalog, frame->library),
                         frame->flags, TRUE};
  g_autofree char *unnamed = function.name ? NULL
                             : !function.library || frame->address == EM_UNKNOWN
                                 ? g_strdup("[unknown]")
                                 : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x",
                                                   em_text_basename(function.library), frame->address);
  const guint32 name = unnamed ? ~em_strings_intern(filter->names, em_span(unnamed)) : (guint32)frame->symbol;
  const guint64 key = em_pair(name, frame->library << 3 | (frame->flags & 7));
  guint32 id = em_id_map_get(&filter->by_name, key);
  if (!id) {
    if (unnamed)
      function.name = g_string_chunk_insert(filter->texts, unnamed);
    const Entry entry = {function, judge(filter->options, &function)};
    em_id_map_set(&filter->by_name, key, id = g_array_append_val(filter->entries, entry)->len - 1);
  }
  return filter->function_of_frame[frame_id] = id;
}

EmFunction em_stack_filter_function(const EmStackFilter *filter, guint32 function_id) {
  return g_array_index(filter->entries, Entry, function_id).function;
}

static Fate fate_below(EmStackFilter *filter, Fate fate, EmStackId node) {
  const guint32 function = em_stack_filter_function_id(filter, filter->stacks->nodes[node].frame);
  const Marks own = g_array_index(filter->entries, Entry, function).marks;
  fate.marks |= own & (FOCUSED | PASSES_FILTER);
  if (filter->needed & FOCUSED & ~fate.marks)
    return fate;
  fate.marks |= own & PRUNED;
  if (fate.marks & PRUNED || own & HIDDEN)
    return fate;
  if (filter->options->scope.is_own)
    fate.marks &= ~IN_SCOPE;
  return (Fate){node, fate.marks | (own & IN_SCOPE)};
}

static Fate find_fate(EmStackFilter *filter, EmStackId stack) {
  for (; !filter->fates[stack].marks; stack = filter->stacks->nodes[stack].parent)
    *em_vector_add(&filter->path) = stack;
  Fate fate = filter->fates[stack];
  while (filter->path.count) {
    stack = filter->path.at[--filter->path.count];
    fate = filter->fates[stack] = fate_below(filter, fate, stack);
  }
  return fate;
}

static inline Fate fate_of(EmStackFilter *filter, EmStackId stack) {
  return !filter->fates               ? (Fate){stack, JUDGED | IN_SCOPE}
         : filter->fates[stack].marks ? filter->fates[stack]
                                      : find_fate(filter, stack);
}

gboolean em_stack_filter_keeps(EmStackFilter *filter, EmStackId stack) {
  const Fate fate = fate_of(filter, stack);
  return !(filter->needed & ~fate.marks) && (fate.innermost || !filter->options->only_kernel);
}

EmStackId em_stack_filter_innermost(EmStackFilter *filter, EmStackId stack) {
  return fate_of(filter, stack).innermost;
}

gboolean em_stack_filter_shows(EmStackFilter *filter, EmStackId node) {
  return !filter->may_hide || fate_of(filter, node).innermost == node;
}

EmStackId em_stack_filter_caller(EmStackFilter *filter, EmStackId node) {
  const EmStackId parent = filter->stacks->nodes[node].parent;
  return filter->may_hide ? fate_of(filter, parent).innermost : parent;
}

void em_stack_filter_frames(EmStackFilter *filter, EmStackId stack, GArray *frames) {
  const EmStackId innermost = em_stack_filter_innermost(filter, stack);
  guint depth = 0;
  for (EmStackId node = innermost; node; node = em_stack_filter_caller(filter, node))
    depth++;
  g_array_set_size(frames, depth);
  for (EmStackId node = innermost; node; node = em_stack_filter_caller(filter, node))
    g_array_index(frames, guint32, --depth) = filter->stacks->nodes[node].frame;
}
