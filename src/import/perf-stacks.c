#include "import/perf-stacks.h"

#include "base/error.h"
#include "base/text.h"

#include <linux/perf_event.h>

/* What follows this marker is a cookie, not an address. */
#define CONTEXT_USER_DEFERRED ((guint64)-640)
#define STACK_ID_INDEX_BITS 23

typedef enum { IN_USER, IN_KERNEL, ELSEWHERE } Context;

static const struct {
  const char *kind, *message;
} causes[] = {
    [EM_STACK_BEYOND_COPY] =
        {"truncated_stack_copy",
         N_("Stacks are cut short where the copy of the stack ends; copy more with “perf record --call-graph dwarf,65528”, or build with -fno-omit-frame-pointer and use “--call-graph fp”")},
    [EM_STACK_NO_RULE] =
        {"truncated_no_unwind_info",
         N_("Stacks are cut short in code that has no unwind information; build it with -fasynchronous-unwind-tables, or install its debug package")},
    [EM_STACK_NO_FILE] =
        {"truncated_no_file",
         N_("Stacks are cut short at files that are missing or of another build; give the recorded files with --symbols, or keep them in place while recording")},
    [EM_STACK_TOO_DEEP] =
        {"truncated_depth",
         N_("Stacks are cut short at the limit on their depth; raise kernel.perf_event_max_stack")},
};

typedef struct {
  guint64 address;
  guint32 caller;
} Node;

typedef struct {
  gint64 count;         /* Not yet in the warnings. */
  EmModuleId commonest; /* Where most of them end. */
  EmIdMap by_module;
} Cuts;

struct EmPerfStacks {
  EmIngest *ingest;
  const EmPerfEvents *events;
  EmPerfMaps *maps;
  EmPerfTables *tables;
  GArray *nodes;
  EmIdMap node_by_index; /* By pid and index. */
  Cuts cuts[G_N_ELEMENTS(causes)];
  EmStackId truncated;

  /* Of the sample at hand. */
  gint64 pid;
  GArray *chain;  /* guint64, if it is made from nodes. */
  GArray *frames; /* EmLocationId, innermost first. */
  guint unwound_count;
  EmCode unwound[EM_UNWIND_DEPTH_MAX];
};

EmPerfStacks *em_perf_stacks_new(EmIngest *ingest, const EmPerfEvents *events, EmPerfMaps *maps,
                                 EmPerfTables *tables) {
  EmPerfStacks *stacks = g_new0(EmPerfStacks, 1);
  stacks->ingest = ingest;
  stacks->events = events;
  stacks->maps = maps;
  stacks->tables = tables;
  stacks->nodes = g_array_new(FALSE, FALSE, sizeof(Node));
  stacks->chain = g_array_new(FALSE, FALSE, sizeof(guint64));
  stacks->frames = g_array_new(FALSE, FALSE, sizeof(EmLocationId));
  return stacks;
}

void em_perf_stacks_free(EmPerfStacks *stacks) {
  g_array_unref(stacks->nodes);
  g_array_unref(stacks->chain);
  g_array_unref(stacks->frames);
  em_id_map_clear(&stacks->node_by_index);
  for (guint i = 0; i < G_N_ELEMENTS(stacks->cuts); i++)
    em_id_map_clear(&stacks->cuts[i].by_module);
  g_free(stacks);
}

void em_perf_stacks_add_node(EmPerfStacks *stacks, guint32 pid, guint32 index, guint64 address,
                             guint32 caller) {
  const Node node = {address, caller};
  em_id_map_set(&stacks->node_by_index, em_pair(pid, index), g_array_append_val(stacks->nodes, node)->len);
}

/* A stack id is an index and, above it, a depth. */
static EmCursor expand(EmPerfStacks *stacks, guint64 id) {
  GArray *chain = g_array_set_size(stacks->chain, 0);
  const guint64 depth = MIN(id >> STACK_ID_INDEX_BITS, EM_UNWIND_DEPTH_MAX);
  for (guint32 index = id & ((1 << STACK_ID_INDEX_BITS) - 1); index && chain->len < depth;) {
    const guint32 number = em_id_map_get(&stacks->node_by_index, em_pair(stacks->pid, index));
    if (!number) {
      em_warn(&stacks->ingest->warnings, EM_WARN_BAD_RECORD, 1);
      break;
    }
    const Node *node = &g_array_index(stacks->nodes, Node, number - 1);
    const guint64 address = GUINT64_TO_LE(node->address);
    g_array_append_val(chain, address);
    index = node->caller;
  }
  return em_cursor(chain->data, chain->len * sizeof(guint64));
}

static gboolean find_code(gpointer data, guint64 address, EmCode *code) {
  EmPerfStacks *stacks = data;
  code->module = em_perf_maps_find(stacks->maps, stacks->pid, FALSE, address, &code->offset);
  if (code->module)
    em_perf_tables_describe(stacks->tables, code);
  return code->module != 0;
}

/* Returns a module whose file is awaited, or 0. */
static EmModuleId unwind(EmPerfStacks *stacks, const EmPerfSample *sample, gboolean may_wait,
                         EmStackEnd *end) {
  EmThreadState state;
  stacks->unwound_count = 0;
  if (!(sample->event->sample_type & PERF_SAMPLE_STACK_USER) || !em_cursor_left(&sample->registers))
    return 0; /* A thread of the kernel, or a stack that the recorder has unwound itself. */
  if (!em_thread_state_init(&state, em_catalog_get(stacks->ingest->catalog, EM_KEY_ARCHITECTURE),
                            sample->is_32_bit, sample->event->user_registers, sample->registers)) {
    em_warn(&stacks->ingest->warnings, EM_WARN_NOT_UNWOUND, 1);
    return 0;
  }
  state.stack = sample->stack;
  stacks->unwound_count = em_unwind(&state, find_code, stacks, stacks->unwound, end);
  for (const EmCode *code = stacks->unwound; may_wait && code < stacks->unwound + stacks->unwound_count;
       code++)
    if (!code->table && em_perf_tables_is_awaited(stacks->tables, code->module))
      return code->module;
  return 0;
}

static EmLocationId locate(EmPerfStacks *stacks, Context context, guint64 address, gboolean is_return) {
  if (context == ELSEWHERE)
    return em_samples_locate(stacks->ingest->samples, 0, address, FALSE); /* A guest or hypervisor. */
  const EmModuleId module =
      em_perf_maps_find(stacks->maps, stacks->pid, context == IN_KERNEL, address, &address);
  return em_samples_locate(stacks->ingest->samples, module, address, is_return);
}

/* Returns the number of frames. It leaves `chain` at the first of the user's if those were unwound. */
static guint add_chain(EmPerfStacks *stacks, EmCursor *chain, Context context, EmLocationId *frames) {
  guint count = 0;
  for (gboolean is_return = FALSE; em_cursor_left(chain);) {
    EmCursor rest = *chain;
    const guint64 address = em_cursor_u64(&rest);
    if (address == CONTEXT_USER_DEFERRED ||
        (address < PERF_CONTEXT_MAX && context == IN_USER && stacks->unwound_count))
      break;
    *chain = rest;
    if (address >= PERF_CONTEXT_MAX)
      context = address == PERF_CONTEXT_KERNEL ? IN_KERNEL
                : address == PERF_CONTEXT_USER ? IN_USER
                                               : ELSEWHERE;
    else
      frames[count++] = locate(stacks, context, address, is_return);
    is_return = address < PERF_CONTEXT_MAX && !stacks->events->has_call_addresses;
  }
  return count;
}

/* Where unwinding broke off, the kernel's walk of the frame pointers goes on if the two agree so far. */
static guint add_unwound(EmPerfStacks *stacks, EmCursor chain, gboolean is_cut, EmLocationId *frames) {
  EmSamples *samples = stacks->ingest->samples;
  guint count = 0;
  for (; count < stacks->unwound_count; count++) {
    const EmCode *code = &stacks->unwound[count];
    frames[count] = em_samples_locate(samples, code->module, code->offset, code->is_return);
  }
  for (guint depth = 0; is_cut && em_cursor_left(&chain); depth++) {
    guint64 offset = 0;
    const EmModuleId module =
        em_perf_maps_find(stacks->maps, stacks->pid, FALSE, em_cursor_u64(&chain), &offset);
    if (!module || (depth < stacks->unwound_count &&
                    (module != stacks->unwound[depth].module || offset != stacks->unwound[depth].offset)))
      break;
    if (depth >= stacks->unwound_count)
      frames[count++] = em_samples_locate(samples, module, offset, TRUE);
  }
  return count;
}

static EmStackId note_cut(EmPerfStacks *stacks, EmStackEnd end) {
  EmSamples *samples = stacks->ingest->samples;
  Cuts *cuts = &stacks->cuts[end];
  cuts->count++;
  if (end == EM_STACK_NO_RULE || end == EM_STACK_NO_FILE) {
    const EmModuleId module = stacks->unwound[stacks->unwound_count - 1].module;
    const guint32 count = MIN(em_id_map_get(&cuts->by_module, module), G_MAXINT32) + 1;
    em_id_map_set(&cuts->by_module, module, count);
    if (count > em_id_map_get(&cuts->by_module, cuts->commonest))
      cuts->commonest = module;
  }
  if (!stacks->truncated) {
    const EmFrameRow frame = {.symbol = em_ingest_text(stacks->ingest, em_span(EM_TRUNCATED_FRAME)),
                              .address = EM_UNKNOWN};
    stacks->truncated = em_samples_push(samples, 0, em_samples_name(samples, &frame));
  }
  return stacks->truncated;
}

EmModuleId em_perf_stacks_intern(EmPerfStacks *stacks, const EmPerfSample *sample, guint16 misc,
                                 gboolean may_wait, EmStackId *stack) {
  EmStackEnd end = EM_STACK_WHOLE;
  stacks->pid = sample->pid;
  const EmModuleId awaited = unwind(stacks, sample, may_wait, &end);
  if (awaited)
    return awaited;

  const guint16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  const Context own = mode == PERF_RECORD_MISC_KERNEL ? IN_KERNEL
                      : mode == PERF_RECORD_MISC_USER ? IN_USER
                                                      : ELSEWHERE;
  EmCursor chain = sample->stack_id ? expand(stacks, sample->stack_id) : sample->chain;
  g_array_set_size(stacks->frames, em_cursor_left(&chain) / sizeof(guint64) + 1 + stacks->unwound_count);
  EmLocationId *frames = (void *)stacks->frames->data;
  guint count = add_chain(stacks, &chain, own, frames);
  if (count == sample->event->depth_limit && !(sample->event->sample_type & PERF_SAMPLE_STACK_USER))
    end = EM_STACK_TOO_DEEP;
  if (count == 0 && sample->has_ip && !(own == IN_USER && stacks->unwound_count))
    frames[count++] = locate(stacks, own, sample->ip, FALSE);
  count += add_unwound(stacks, chain, end != EM_STACK_WHOLE, frames + count);

  *stack = end == EM_STACK_WHOLE ? 0 : note_cut(stacks, end);
  while (count > 0)
    *stack = em_samples_push(stacks->ingest->samples, *stack, frames[--count]);
  return 0;
}

void em_perf_stacks_warn(EmPerfStacks *stacks) {
  const EmCatalog *catalog = stacks->ingest->catalog;
  for (guint i = 0; i < G_N_ELEMENTS(causes); i++) {
    Cuts *cuts = &stacks->cuts[i];
    if (!cuts->count)
      continue;
    const char *path = em_catalog_text(catalog, em_catalog_module(catalog, cuts->commonest)->path);
    em_warn_as(&stacks->ingest->warnings, causes[i].kind, causes[i].message, cuts->count,
               em_span(path ? em_text_basename(path) : ""));
    cuts->count = 0;
  }
}
