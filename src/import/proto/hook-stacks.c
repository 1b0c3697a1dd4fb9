#include "import/proto/hook-stacks.h"

#include "ingest/samples.h"
#include "ingest/symbolise.h"

#include <elf.h>

/* In a stack, these high bits mark the id of a frame of ArkTS among raw addresses, and these no frame but the
 * size of the allocation. */
#define SCRIPT_MARK G_GUINT64_CONSTANT(0xfffffe0000000000)
#define HOOK_MARK G_GUINT64_CONSTANT(0xffffff0000000000)

enum {
  EVENT_PATH = 8,
  EVENT_SYMBOL,
  EVENT_THREAD_NAME,
  EVENT_MAPPING,
  EVENT_SYMBOL_TABLE,
  EVENT_FRAME,
  EVENT_STACK
};

typedef enum { PATHS, SYMBOLS, THREAD_NAMES, FRAMES, STACKS, MODULES, INTERNED_STACKS, N_TABLES } Table;

typedef struct {
  guint64 start, end, offset;
  guint32 pid, path;
  guint32 order; /* The number of messages that were kept before it. */
} Mapping;

struct EmHookStacks {
  EmIngest *ingest;
  EmIdMap tables[N_TABLES]; /* By pid and id. Frames and stacks lead to an index of `kept`, and one more. */
  GPtrArray *kept;          /* GBytes */
  GArray *mappings;         /* Mapping */
  EmIdMap addresses;        /* From a pid and an address that only one mapping holds to its location. */
  EmIdMap demangled;
  GArray *locations; /* Of the stack in the making, innermost first. */
};

EmHookStacks *em_hook_stacks_new(EmIngest *ingest) {
  EmHookStacks *stacks = g_new(EmHookStacks, 1);
  *stacks = (EmHookStacks){ingest, .kept = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                           .mappings = g_array_new(FALSE, FALSE, sizeof(Mapping)),
                           .locations = g_array_new(FALSE, FALSE, sizeof(EmLocationId))};
  return stacks;
}

void em_hook_stacks_free(EmHookStacks *stacks) {
  for (Table table = 0; table < N_TABLES; table++)
    em_id_map_clear(&stacks->tables[table]);
  em_id_map_clear(&stacks->addresses);
  em_id_map_clear(&stacks->demangled);
  g_ptr_array_unref(stacks->kept);
  g_array_unref(stacks->mappings);
  g_array_unref(stacks->locations);
  g_free(stacks);
}

static void put(EmHookStacks *stacks, Table table, guint32 pid, guint32 id, guint32 value) {
  if (value)
    em_id_map_set(&stacks->tables[table], em_pair(pid, id), value);
}

/* Versions that hook one process give no pid in their tables. */
static guint32 look_up(const EmHookStacks *stacks, Table table, guint32 pid, guint32 id) {
  const guint32 found = em_id_map_get(&stacks->tables[table], em_pair(pid, id));
  return found ? found : em_id_map_get(&stacks->tables[table], id);
}

static guint32 keep(EmHookStacks *stacks, EmCursor message) {
  g_ptr_array_add(stacks->kept, g_bytes_new(message.at, em_cursor_left(&message)));
  return stacks->kept->len;
}

static EmCursor kept_at(const EmHookStacks *stacks, guint32 number) {
  GBytes *bytes = number ? g_ptr_array_index(stacks->kept, number - 1) : NULL;
  return bytes ? em_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : em_cursor(NULL, 0);
}

static EmModuleId module_of(EmHookStacks *stacks, guint32 pid, guint32 path) {
  if (!look_up(stacks, MODULES, pid, path))
    put(stacks, MODULES, pid, path, em_samples_add_module(stacks->ingest->samples, 0, 0));
  return look_up(stacks, MODULES, pid, path);
}

/* The entries of an ELF file's symbol table, as they are in the file. */
static void read_symbol_table(EmHookStacks *stacks, const EmProtoField *fields) {
  enum { PATH = 1, ADDRESS, OFFSET, ENTRY_SIZE, ENTRIES, NAMES, PID };
  const gboolean is_32_bit = fields[ENTRY_SIZE].value == sizeof(Elf32_Sym);
  if (!is_32_bit && fields[ENTRY_SIZE].value != sizeof(Elf64_Sym))
    return;
  EmSymbolTable *table = em_symbol_table_new();
  em_symbol_table_add_segment(table, 0, G_MAXUINT64, fields[ADDRESS].value - fields[OFFSET].value);
  for (EmCursor entries = fields[ENTRIES].bytes; em_cursor_left(&entries) >= fields[ENTRY_SIZE].value;) {
    EmCursor names = fields[NAMES].bytes;
    em_cursor_take(&names, em_cursor_u32(&entries));
    guint32 info = is_32_bit ? 0 : em_cursor_u32(&entries);
    const guint64 value = em_cursor_uint(&entries, is_32_bit ? 4 : 8),
                  size = em_cursor_uint(&entries, is_32_bit ? 4 : 8),
                  start = value & ~(guint64)is_32_bit; /* Without Thumb's bit. */
    info = is_32_bit ? em_cursor_u32(&entries) : info;
    const EmSpan name = em_cursor_string(&names);
    if (ELF64_ST_TYPE(info) == STT_FUNC && size && !em_span_is_empty(name))
      em_symbol_table_add(
          table, &(EmSymbol){start, start + size, em_symbol_table_keep(table, name), .has_size = TRUE});
  }
  em_symbol_table_seal(table);
  em_samples_set_symbols(stacks->ingest->samples, module_of(stacks, fields[PID].value, fields[PATH].value),
                         table);
}

gboolean em_hook_stacks_read(EmHookStacks *stacks, const EmProtoField *event) {
  enum { ID = 1, VALUE, PID, STACK_PID, MAPPING_PID = 1, START, END, OFFSET, PATH, N_FIELDS = 8 };
  EmProtoField fields[N_FIELDS];
  if (event->number < EVENT_PATH || event->number > EVENT_STACK)
    return FALSE;
  if (!em_proto_read(event->bytes, fields)) {
    em_warn(&stacks->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  } else if (event->number <= EVENT_THREAD_NAME) {
    put(stacks, PATHS + event->number - EVENT_PATH, fields[PID].value, fields[ID].value,
        em_ingest_text(stacks->ingest, em_proto_text(&fields[VALUE])));
  } else if (event->number == EVENT_MAPPING) {
    const Mapping mapping = {fields[START].value,       fields[END].value,  fields[OFFSET].value,
                             fields[MAPPING_PID].value, fields[PATH].value, stacks->kept->len};
    g_array_append_val(stacks->mappings, mapping);
  } else if (event->number == EVENT_SYMBOL_TABLE) {
    read_symbol_table(stacks, fields);
  } else if (event->number == EVENT_FRAME) {
    put(stacks, FRAMES, fields[PID].value, fields[ID].value, keep(stacks, fields[VALUE].bytes));
  } else {
    put(stacks, STACKS, fields[STACK_PID].value, fields[ID].value, keep(stacks, event->bytes));
  }
  return TRUE;
}

EmStringId em_hook_stacks_thread_name(const EmHookStacks *stacks, guint32 pid, guint32 id) {
  return look_up(stacks, THREAD_NAMES, pid, id);
}

static void add_frame(EmHookStacks *stacks, guint32 pid, EmCursor message) {
  enum { ADDRESS = 1, SYMBOL = 3, PATH, START, OFFSET, SYMBOL_ID, PATH_ID, N_FIELDS };
  EmIngest *ingest = stacks->ingest;
  EmProtoField fields[N_FIELDS];
  em_proto_read(message, fields);
  const EmStringId name = fields[SYMBOL].number ? em_ingest_text(ingest, em_proto_text(&fields[SYMBOL]))
                                                : look_up(stacks, SYMBOLS, pid, fields[SYMBOL_ID].value);
  EmFrameRow frame = {.symbol = em_id_map_get(&stacks->demangled, name),
                      .library = fields[PATH].number ? em_ingest_text(ingest, em_proto_text(&fields[PATH]))
                                                     : look_up(stacks, PATHS, pid, fields[PATH_ID].value),
                      .address = (gint64)(fields[START].value ? fields[START].value + fields[OFFSET].value
                                                              : fields[ADDRESS].value)};
  if (name && !frame.symbol &&
      (frame.symbol = em_ingest_symbol(ingest, em_span(em_catalog_text(ingest->catalog, name)))))
    em_id_map_set(&stacks->demangled, name, frame.symbol);
  const EmLocationId location = em_samples_name(ingest->samples, &frame);
  g_array_append_val(stacks->locations, location);
}

/* Of the mappings that hold it, the last before the stack counts, or else the first. */
static void add_address(EmHookStacks *stacks, guint32 pid, guint64 address, guint32 order) {
  const guint64 key = address ^ (guint64)pid << 42;
  EmLocationId location = em_id_map_get(&stacks->addresses, key);
  const Mapping *found = NULL;
  guint count = 0;
  for (guint i = 0; !location && i < stacks->mappings->len; i++) {
    const Mapping *mapping = &g_array_index(stacks->mappings, Mapping, i);
    if (address < mapping->start || address >= mapping->end || (mapping->pid && mapping->pid != pid))
      continue;
    count += !found || found->path != mapping->path || found->start != mapping->start;
    found = !found || mapping->order < order ? mapping : found;
  }
  if (!location) {
    const EmModuleId module = found ? module_of(stacks, pid, found->path) : 0;
    if (found)
      em_catalog_module(stacks->ingest->catalog, module)->path = look_up(stacks, PATHS, pid, found->path);
    location = em_samples_locate(stacks->ingest->samples, module,
                                 found ? address - found->start + found->offset : address, FALSE);
    if (count <= 1)
      em_id_map_set(&stacks->addresses, key, location);
  }
  g_array_append_val(stacks->locations, location);
}

static EmStackId take_stack(EmHookStacks *stacks) {
  EmStackId stack = 0;
  for (guint i = stacks->locations->len; i-- > 0;)
    stack =
        em_samples_push(stacks->ingest->samples, stack, g_array_index(stacks->locations, EmLocationId, i));
  g_array_set_size(stacks->locations, 0);
  return stack;
}

EmStackId em_hook_stacks_intern(EmHookStacks *stacks, guint32 pid, EmCursor event, guint32 number) {
  for (EmProtoField frame; em_proto_find(&event, number, &frame);)
    add_frame(stacks, pid, frame.bytes);
  return take_stack(stacks);
}

EmStackId em_hook_stacks_find(EmHookStacks *stacks, guint32 pid, guint32 id) {
  enum { FRAME_IDS = 2, ADDRESSES };
  EmStackId stack = em_id_map_get(&stacks->tables[INTERNED_STACKS], em_pair(pid, id));
  if (stack)
    return stack;
  const guint32 order = look_up(stacks, STACKS, pid, id);
  EmProtoNumbers frames = {kept_at(stacks, order), FRAME_IDS}, addresses = {frames.message, ADDRESSES};
  for (guint64 frame = 0; em_proto_numbers_next(&frames, &frame);)
    if ((frame & HOOK_MARK) != HOOK_MARK)
      add_frame(stacks, pid, kept_at(stacks, look_up(stacks, FRAMES, pid, frame)));
  for (guint64 address = 0; em_proto_numbers_next(&addresses, &address) && address;) {
    if ((address & HOOK_MARK) == SCRIPT_MARK)
      add_frame(stacks, pid, kept_at(stacks, look_up(stacks, FRAMES, pid, address)));
    else if ((address & HOOK_MARK) != HOOK_MARK)
      add_address(stacks, pid, address, order);
  }
  put(stacks, INTERNED_STACKS, pid, id, stack = take_stack(stacks));
  return stack;
}
