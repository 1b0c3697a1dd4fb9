/* Allocations become samples that weigh their bytes, and a counter of what has been allocated and not freed
 * since the recording began. In its statistics mode, the hook gives running totals for each stack instead. */
#include "import/proto/counters.h"
#include "import/proto/hook-stacks.h"
#include "import/proto/htrace-plugins.h"
#include "ingest/samples.h"
#include "ingest/threads.h"
#include "store/weights.h"

enum { EVENT_MALLOC = 3, EVENT_FREE, EVENT_MMAP, EVENT_MUNMAP, EVENT_TAG, EVENT_TOTALS = 15 };
enum { FIELD_PID = 1, FIELD_TID, FIELD_ADDRESS, N_FIELDS = 9 };

typedef enum { HEAP_MALLOC, HEAP_MMAP, N_HEAP_KINDS } HeapKind;

static const struct {
  const char *allocated, *unfreed, *counter;
  guint8 size, frames, thread_name, stack; /* The fields of an allocation. */
} kinds[N_HEAP_KINDS] = {{"malloc", "malloc-unfreed", "heap.malloc", 4, 5, 6, 7},
                         {"mmap", "mmap-unfreed", "heap.mmap", 5, 6, 7, 8}};

/* What is at one address, or with totals what one stack holds. Its place is used again. */
typedef struct {
  gint64 ts;
  double size, allocated;
  EmStackId stack;
  EmUtid utid;
} Block;

typedef struct {
  HeapKind kind;
  EmUpid upid;
  double size;
  GArray *blocks;
  EmIdMap indexes; /* From an address or a stack's id to an index of `blocks`, and one more. */
} Heap;

struct EmNativeHook {
  EmIngest *ingest;
  EmQueue *queue;
  EmHookStacks *stacks;
  GArray *heaps;
  EmIdMap heap_indexes; /* From a upid and a kind to an index of `heaps`, and one more. */
  guint32 clock;
};

static void clear_heap(gpointer data) {
  Heap *heap = data;
  g_array_unref(heap->blocks);
  em_id_map_clear(&heap->indexes);
}

EmNativeHook *em_native_hook_new(EmIngest *ingest, EmQueue *queue) {
  EmNativeHook *hook = g_new(EmNativeHook, 1);
  *hook = (EmNativeHook){ingest, queue, em_hook_stacks_new(ingest), g_array_new(FALSE, FALSE, sizeof(Heap)),
                         .clock = EM_CLOCK_REALTIME};
  g_array_set_clear_func(hook->heaps, clear_heap);
  return hook;
}

void em_native_hook_free(EmNativeHook *hook) {
  em_hook_stacks_free(hook->stacks);
  g_array_unref(hook->heaps);
  em_id_map_clear(&hook->heap_indexes);
  g_free(hook);
}

void em_native_hook_read_config(EmNativeHook *hook, EmCursor config) {
  enum { CLOCK = 23 };
  const EmProtoField field = em_proto_get(config, CLOCK);
  const EmSpan name = em_proto_text(&field);
  hook->clock = em_span_is(name, "boot")           ? EM_CLOCK_BOOTTIME
                : em_span_is(name, "mono_raw")     ? EM_CLOCK_MONOTONIC_RAW
                : em_span_has_prefix(name, "mono") ? EM_CLOCK_MONOTONIC
                                                   : EM_CLOCK_REALTIME;
}

void em_native_hook_read(EmNativeHook *hook, EmCursor batch) {
  enum { SECONDS = 1, NANOSECONDS };
  for (EmProtoField entry; em_proto_next(&batch, &entry);) {
    EmProtoField time[NANOSECONDS + 1] = {0}, event = {0};
    for (EmProtoField field; em_proto_next(&entry.bytes, &field);)
      *(field.number <= NANOSECONDS ? &time[field.number] : &event) = field;
    const guint8 number = MIN(event.number, G_MAXUINT8);
    if (entry.bytes.failed)
      em_warn(&hook->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    else if ((number >= EVENT_MALLOC && number <= EVENT_MUNMAP) || number == EVENT_TOTALS)
      em_queue_push(hook->queue, EM_ITEM_NATIVE_HOOK, (EmStamp){hook->clock, em_htrace_time(&time[SECONDS])},
                    &number, sizeof number, event.bytes);
    else if (number && number != EVENT_TAG && !em_hook_stacks_read(hook->stacks, &event))
      em_warn_of_number(hook->ingest, "nativehook", event.number);
  }
  em_warn(&hook->ingest->warnings, EM_WARN_BAD_RECORD, batch.failed);
}

static Heap *get_heap(EmNativeHook *hook, gint32 pid, HeapKind kind) {
  const EmUpid upid = em_threads_get_process(hook->ingest->threads, pid);
  guint32 number = em_id_map_get(&hook->heap_indexes, em_pair(upid, kind));
  if (!number) {
    const Heap heap = {kind, upid, .blocks = g_array_new(FALSE, TRUE, sizeof(Block))};
    em_id_map_set(&hook->heap_indexes, em_pair(upid, kind),
                  number = g_array_append_val(hook->heaps, heap)->len);
    em_catalog_set_unit(hook->ingest->catalog, kinds[kind].allocated, EM_UNIT_BYTES);
    em_catalog_set_unit(hook->ingest->catalog, kinds[kind].unfreed, EM_UNIT_BYTES);
  }
  return &g_array_index(hook->heaps, Heap, number - 1);
}

/* Puts `block` in place of what is there, and returns that. */
static Block replace(Heap *heap, guint64 key, Block block) {
  guint32 number = em_id_map_get(&heap->indexes, key);
  if (!number && block.size + block.allocated == 0)
    return (Block){0};
  if (!number)
    em_id_map_set(&heap->indexes, key, number = g_array_set_size(heap->blocks, heap->blocks->len + 1)->len);
  const Block old = g_array_index(heap->blocks, Block, number - 1);
  g_array_index(heap->blocks, Block, number - 1) = block;
  heap->size += block.size - old.size;
  return old;
}

static void add_sample(EmNativeHook *hook, const char *event, const Block *block, double weight) {
  if (weight > 0)
    em_samples_add(hook->ingest->samples, block->utid, em_ingest_text(hook->ingest, em_span(event)),
                   (EmSampleRow){block->ts, EM_NO_CPU, block->stack, weight});
}

static void allocate(EmNativeHook *hook, Heap *heap, const EmItem *item, const EmProtoField *fields) {
  EmIngest *ingest = hook->ingest;
  const guint32 pid = fields[FIELD_PID].value, stack = fields[kinds[heap->kind].stack].value;
  const Block block = {item->ts, (double)fields[kinds[heap->kind].size].value, 0,
                       stack ? em_hook_stacks_find(hook->stacks, pid, stack)
                             : em_hook_stacks_intern(hook->stacks, pid, item->body, kinds[heap->kind].frames),
                       em_threads_get(ingest->threads, (gint32)fields[FIELD_TID].value, (gint32)pid)};
  const EmStringId name =
      em_hook_stacks_thread_name(hook->stacks, pid, fields[kinds[heap->kind].thread_name].value);
  if (name)
    em_threads_set_name(ingest->threads, block.utid, em_span(em_catalog_text(ingest->catalog, name)));
  replace(heap, fields[FIELD_ADDRESS].value, block);
  add_sample(hook, kinds[heap->kind].allocated, &block, block.size);
}

/* munmap() may take only the front of a mapping. */
static void release(Heap *heap, const EmProtoField *fields) {
  enum { UNMAPPED = 4 };
  Block rest = replace(heap, fields[FIELD_ADDRESS].value, (Block){0});
  rest.size -= (double)fields[UNMAPPED].value;
  if (heap->kind == HEAP_MMAP && fields[UNMAPPED].value && rest.size > 0)
    replace(heap, fields[FIELD_ADDRESS].value + fields[UNMAPPED].value, rest);
}

enum { TOTALS_STACK = 2, TOTALS_KIND, TOTALS_ALLOCATED = 6, TOTALS_FREED };
enum { TOTALS_OF_MALLOC, TOTALS_OF_MMAP, TOTALS_OF_FILE_MMAP };

/* Totals name no thread, so they go to the main one. */
static void add_totals(EmNativeHook *hook, Heap *heap, gint64 ts, const EmProtoField *fields) {
  const gint32 pid = (gint32)fields[FIELD_PID].value;
  const double allocated = (double)fields[TOTALS_ALLOCATED].value;
  const Block block = {ts, allocated - (double)fields[TOTALS_FREED].value, allocated,
                       em_hook_stacks_find(hook->stacks, pid, fields[TOTALS_STACK].value),
                       em_threads_get(hook->ingest->threads, pid, pid)};
  add_sample(hook, kinds[heap->kind].allocated, &block,
             allocated - replace(heap, fields[TOTALS_STACK].value, block).allocated);
}

void em_native_hook_apply(EmNativeHook *hook, EmItem *item) {
  const guint64 event = em_cursor_uint(&item->body, 1);
  EmProtoField fields[N_FIELDS];
  if (!em_proto_read(item->body, fields)) {
    em_warn(&hook->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (event == EVENT_TOTALS && fields[TOTALS_KIND].value > TOTALS_OF_FILE_MMAP) {
    em_warn_of_number(hook->ingest, "nativehook totals", fields[TOTALS_KIND].value);
    return;
  }
  const gboolean is_mapped =
      event == EVENT_TOTALS ? fields[TOTALS_KIND].value != TOTALS_OF_MALLOC : event >= EVENT_MMAP;
  const HeapKind kind = is_mapped ? HEAP_MMAP : HEAP_MALLOC;
  Heap *heap = get_heap(hook, (gint32)fields[FIELD_PID].value, kind);
  const double before = heap->size;
  em_ingest_note_time(hook->ingest, item->ts);
  if (event == EVENT_TOTALS)
    add_totals(hook, heap, item->ts, fields);
  else if (event == EVENT_MALLOC || event == EVENT_MMAP)
    allocate(hook, heap, item, fields);
  else
    release(heap, fields);
  if (heap->size != before)
    em_counters_add(hook->ingest, kinds[kind].counter, heap->upid, item->ts, heap->size);
}

void em_native_hook_finish(EmNativeHook *hook) {
  for (guint i = 0; i < hook->heaps->len; i++) {
    const Heap *heap = &g_array_index(hook->heaps, Heap, i);
    for (const Block *block = (Block *)heap->blocks->data;
         block && block < (Block *)heap->blocks->data + heap->blocks->len; block++)
      add_sample(hook, kinds[heap->kind].unfreed, block, block->size);
  }
}
