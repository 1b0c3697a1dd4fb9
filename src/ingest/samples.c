#include "ingest/samples.h"

#include "base/vector.h"
#include "ingest/symbolise.h"

/* Symbols for frames that are already written take a new track of all frames, and the old one stays in the
 * file. So that this cannot fill it, a live recording may write this many rows again at first, and for each
 * commit. */
#define FIRST_REWRITES 200000
#define REWRITES_PER_COMMIT 1000

typedef struct {
  EmSymbolTable *given;
  EmIdMap names;        /* From the address of a given symbol to its demangled name. */
  EmIdMap locations[2]; /* By offset; return addresses apart. */
  gboolean is_vouched_for;
} Module;

/* Most stacks go on as they did the first time, so that needs no hashing, and mostly no miss of the cache. */
typedef struct {
  EmLocationId location;
  EmStackId stack; /* 0 while there is none. */
} FirstCallee;

struct EmSamples {
  EmIngest *ingest;
  GArray *modules;
  EmFrameTable *table;
  EmFinder *finder;
  EmIdMap named;                 /* From a frame's hash, or the next free key, to its location. */
  EM_VECTOR(FirstCallee) stacks; /* By id. */
  EmIdMap other_callees, tracks;
  EmTrackId stack_track, location_track, frame_track;
  EmLocationId written; /* The last that is. */
  gint64 rewrites_left;
  gboolean awaits_symbols, has_stale_frames;
};

static void clear_module(gpointer data) {
  Module *module = data;
  g_clear_pointer(&module->given, em_symbol_table_free);
  em_id_map_clear(&module->names);
  em_id_map_clear(&module->locations[FALSE]);
  em_id_map_clear(&module->locations[TRUE]);
}

EmSamples *em_samples_new(EmIngest *ingest) {
  EmSamples *samples = g_new0(EmSamples, 1);
  samples->ingest = ingest;
  samples->rewrites_left = FIRST_REWRITES;
  samples->modules = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Module)), 1);
  g_array_set_clear_func(samples->modules, clear_module);
  *em_vector_add(&samples->stacks) = (FirstCallee){0};
  samples->table = em_frame_table_new();
  samples->finder = em_finder_new(&em_local_files);
  return samples;
}

void em_samples_free(EmSamples *samples) {
  g_array_unref(samples->modules);
  em_frame_table_free(samples->table);
  em_finder_free(samples->finder);
  em_id_map_clear(&samples->named);
  g_free(samples->stacks.at);
  em_id_map_clear(&samples->other_callees);
  em_id_map_clear(&samples->tracks);
  g_free(samples);
}

EmFinder *em_samples_finder(EmSamples *samples) {
  return samples->finder;
}

EmModuleId em_samples_add_module(EmSamples *samples, EmStringId path, EmFrameFlags flags) {
  const EmModuleId id = em_catalog_add(samples->ingest->catalog, EM_MODULES);
  *em_catalog_module(samples->ingest->catalog, id) = (EmModule){.path = path, .flags = flags};
  g_array_set_size(samples->modules, id + 1);
  return id;
}

void em_samples_vouch_for(EmSamples *samples, EmModuleId module) {
  g_array_index(samples->modules, Module, module).is_vouched_for = TRUE;
}

static void name_location(EmSamples *samples, Module *module, EmLocationId id) {
  const EmLocationRow *location = em_frame_table_location(samples->table, id);
  EmFrameRow *frame = em_frame_table_frame(samples->table, id);
  const EmPlace place = {em_symbol_table_address(module->given, location->offset), location->is_return != 0};
  const EmSymbol *symbol = em_symbol_table_find(module->given, em_place_instruction(&place));
  frame->address = (gint64)place.address;
  samples->has_stale_frames |= id <= samples->written;
  if (symbol && !(frame->symbol = em_id_map_get(&module->names, symbol->start)) &&
      (frame->symbol = em_ingest_symbol(samples->ingest, em_span(symbol->name))))
    em_id_map_set(&module->names, symbol->start, frame->symbol);
}

void em_samples_await_symbols(EmSamples *samples) {
  samples->awaits_symbols = TRUE;
}

void em_samples_set_symbols(EmSamples *samples, EmModuleId module, EmSymbolTable *table) {
  Module *entry = &g_array_index(samples->modules, Module, module);
  g_clear_pointer(&entry->given, em_symbol_table_free);
  em_id_map_clear(&entry->names);
  entry->given = table;
  em_catalog_module(samples->ingest->catalog, module)->symbols = EM_SYMBOL_STATE_NAMES;
  for (int is_return = FALSE; is_return <= TRUE; is_return++) {
    const EmIdMap *map = &entry->locations[is_return];
    for (gsize slot = 0; map->slots && slot <= map->mask; slot++)
      if (map->slots[slot].id)
        name_location(samples, entry, map->slots[slot].id);
  }
}

gsize em_samples_count_locations(const EmSamples *samples, EmModuleId module) {
  const Module *entry = &g_array_index(samples->modules, Module, module);
  return entry->locations[FALSE].used + entry->locations[TRUE].used;
}

EmLocationId em_samples_locate(EmSamples *samples, EmModuleId module, guint64 offset, gboolean is_return) {
  Module *own = &g_array_index(samples->modules, Module, module);
  EmIdMap *known = &own->locations[is_return];
  EmLocationId id = em_id_map_get(known, offset);
  if (id)
    return id;
  const EmModule *entry = em_catalog_module(samples->ingest->catalog, module);
  id = em_frame_table_add(
      samples->table, (EmLocationRow){.module = module, .offset = (gint64)offset, .is_return = is_return},
      (EmFrameRow){.library = entry->path, .address = (gint64)offset, .flags = entry->flags});
  em_id_map_set(known, offset, id);
  if (own->given)
    name_location(samples, own, id);
  return id;
}

EmLocationId em_samples_name(EmSamples *samples, const EmFrameRow *frame) {
  const gsize meaning = offsetof(EmFrameRow, symbol);
  guint64 key = (em_pair(frame->symbol, frame->library) * 1000003 + frame->address) * 1000003 + frame->flags;
  EmLocationId id = 0;
  for (key *= 1000003; (id = em_id_map_get(&samples->named, key)); key++)
    if (memcmp((char *)em_frame_table_frame(samples->table, id) + meaning, (const char *)frame + meaning,
               sizeof *frame - meaning) == 0)
      return id;
  id = em_frame_table_add(samples->table, (EmLocationRow){.offset = frame->address}, *frame);
  em_id_map_set(&samples->named, key, id);
  return id;
}

static EmTrackId add_table(EmSamples *samples, EmTrackKind kind) {
  return em_writer_add_track(samples->ingest->writer, &(EmTrack){.kind = kind, .cpu = EM_NO_CPU});
}

static G_GNUC_NO_INLINE EmStackId add_stack(EmSamples *samples, EmStackId callers, EmLocationId location) {
  const EmStackRow row = {(gint64)samples->stacks.count, callers, location};
  if (!samples->stack_track)
    samples->stack_track = add_table(samples, EM_TRACK_STACK);
  em_writer_append(samples->ingest->writer, samples->stack_track, &row, sizeof row);
  if (samples->stacks.at[callers].stack)
    em_id_map_set(&samples->other_callees, em_pair(callers, location), row.id);
  else
    samples->stacks.at[callers] = (FirstCallee){location, row.id};
  *em_vector_add(&samples->stacks) = (FirstCallee){0};
  return row.id;
}

EmStackId em_samples_push(EmSamples *samples, EmStackId callers, EmLocationId location) {
  const FirstCallee first = samples->stacks.at[callers];
  const EmStackId known = first.location == location || !first.stack
                              ? first.stack
                              : em_id_map_get(&samples->other_callees, em_pair(callers, location));
  return known ? known : add_stack(samples, callers, location);
}

void em_samples_add(EmSamples *samples, EmUtid utid, EmStringId event, EmSampleRow row) {
  EmTrackId track = em_id_map_get(&samples->tracks, em_pair(utid, event));
  if (!track) {
    track = em_writer_add_track(
        samples->ingest->writer,
        &(EmTrack){.kind = EM_TRACK_SAMPLE, .cpu = EM_NO_CPU, .utid = utid, .name = event});
    em_id_map_set(&samples->tracks, em_pair(utid, event), track);
  }
  em_writer_append(samples->ingest->writer, track, &row, sizeof row);
}

static void find_symbols(EmSamples *samples) {
  EmCatalog *catalog = samples->ingest->catalog;
  g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(EmModuleHint));
  for (EmModuleId id = 0; id < samples->modules->len; id++) {
    EmModule *module = em_catalog_module(catalog, id);
    const Module *own = &g_array_index(samples->modules, Module, id);
    const EmModuleHint hint = {own->is_vouched_for, own->given};
    g_array_append_val(hints, hint);
    if (samples->awaits_symbols && module->flags & EM_FRAME_KERNEL && !module->symbols)
      module->symbols = EM_SYMBOL_STATE_HIDDEN;
  }
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES) && samples->modules->len > 1; upid++)
    em_finder_add_container(samples->finder, em_catalog_process(catalog, upid)->pid);
  const EmSymboliseOptions options = {samples->finder, NULL, hints, samples->awaits_symbols};
  samples->has_stale_frames |= em_symbolise(samples->table, &samples->ingest->warnings, &options) > 0;
}

static void write_locations(EmSamples *samples) {
  if (!samples->location_track)
    samples->location_track = add_table(samples, EM_TRACK_LOCATION);
  while (samples->written + 1 < samples->table->locations->len)
    em_writer_append(samples->ingest->writer, samples->location_track,
                     em_frame_table_location(samples->table, ++samples->written), sizeof(EmLocationRow));
}

static void write_all_frames(EmSamples *samples) {
  g_autoptr(GArray) rows = em_frame_table_list(samples->table);
  samples->frame_track = add_table(samples, EM_TRACK_FRAME);
  samples->rewrites_left -= samples->written;
  samples->has_stale_frames = FALSE;
  for (guint i = 0; i < rows->len; i++)
    em_writer_append(samples->ingest->writer, samples->frame_track, &g_array_index(rows, EmFrameRow, i),
                     sizeof(EmFrameRow));
}

/* Until the end, each location has one frame, so the new ones can be appended. */
static void write_table(EmSamples *samples, gboolean may_rewrite) {
  if (samples->table->locations->len == 1)
    return;
  if (!samples->frame_track || (samples->has_stale_frames && may_rewrite))
    write_all_frames(samples);
  else
    for (EmLocationId id = samples->written + 1; id < samples->table->locations->len; id++)
      em_writer_append(samples->ingest->writer, samples->frame_track,
                       em_frame_table_frame(samples->table, id), sizeof(EmFrameRow));
  write_locations(samples);
}

void em_samples_commit(EmSamples *samples) {
  samples->rewrites_left += REWRITES_PER_COMMIT;
  write_table(samples, samples->rewrites_left >= samples->written);
}

void em_samples_finish(EmSamples *samples) {
  find_symbols(samples);
  write_table(samples, TRUE);
}
