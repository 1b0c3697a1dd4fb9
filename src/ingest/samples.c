#include "ingest/samples.h"

#include "ingest/symbolise.h"

/* Symbols for frames that are already written take a new track of all frames, and the old one stays in the
 * file. So that this cannot fill it, a live recording may write this many rows again at first, and for each
 * commit. */
#define FIRST_REWRITES 200000
#define REWRITES_PER_COMMIT 1000

typedef struct {
  EmSymboliser given;   /* Its `file` is NULL until symbols are given. */
  EmIdMap locations[2]; /* By offset; return addresses apart. */
  gboolean is_vouched_for;
} Module;

struct EmSamples {
  EmIngest *ingest;
  GArray *modules;
  GArray *locations; /* EmLocationRow by id. */
  GArray *frames;    /* EmFrameRow by location. */
  EmIdMap named;     /* From a frame's hash, or the next free key, to its location. */
  EmIdMap stacks, tracks;
  EmTrackId stack_track, location_track, frame_track;
  EmLocationId written; /* The last that is. */
  gint64 rewrites_left;
  gboolean awaits_symbols, has_stale_frames;
};

static void clear_module(gpointer data) {
  Module *module = data;
  em_symboliser_clear(&module->given);
  em_id_map_clear(&module->locations[FALSE]);
  em_id_map_clear(&module->locations[TRUE]);
}

EmSamples *em_samples_new(EmIngest *ingest) {
  EmSamples *samples = g_new0(EmSamples, 1);
  samples->ingest = ingest;
  samples->rewrites_left = FIRST_REWRITES;
  samples->modules = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Module)), 1);
  g_array_set_clear_func(samples->modules, clear_module);
  samples->locations = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmLocationRow)), 1);
  samples->frames = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmFrameRow)), 1);
  return samples;
}

void em_samples_free(EmSamples *samples) {
  g_array_unref(samples->modules);
  g_array_unref(samples->locations);
  g_array_unref(samples->frames);
  em_id_map_clear(&samples->named);
  em_id_map_clear(&samples->stacks);
  em_id_map_clear(&samples->tracks);
  g_free(samples);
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

static void name_location(EmSamples *samples, EmSymboliser *symboliser, EmLocationId id) {
  em_symboliser_name(symboliser, &g_array_index(samples->locations, EmLocationRow, id),
                     &g_array_index(samples->frames, EmFrameRow, id));
  samples->has_stale_frames |= id <= samples->written;
}

static void name_module(EmSamples *samples, EmSymboliser *symboliser, const Module *module) {
  for (int is_return = FALSE; is_return <= TRUE; is_return++) {
    const EmIdMap *map = &module->locations[is_return];
    for (gsize slot = 0; map->slots && slot <= map->mask; slot++)
      if (map->slots[slot].id)
        name_location(samples, symboliser, map->slots[slot].id);
  }
}

void em_samples_await_symbols(EmSamples *samples) {
  samples->awaits_symbols = TRUE;
}

void em_samples_set_symbols(EmSamples *samples, EmModuleId module, EmSymbolTable *table) {
  Module *entry = &g_array_index(samples->modules, Module, module);
  em_symboliser_clear(&entry->given);
  entry->given = (EmSymboliser){.ingest = samples->ingest, .file = table};
  name_module(samples, &entry->given, entry);
}

gsize em_samples_count_locations(const EmSamples *samples, EmModuleId module) {
  const Module *entry = &g_array_index(samples->modules, Module, module);
  return entry->locations[FALSE].used + entry->locations[TRUE].used;
}

static EmLocationId add_location(EmSamples *samples, EmLocationRow location, EmFrameRow frame) {
  location.id = frame.id = frame.location = samples->locations->len;
  g_array_append_val(samples->locations, location);
  g_array_append_val(samples->frames, frame);
  return location.id;
}

EmLocationId em_samples_locate(EmSamples *samples, EmModuleId module, guint64 offset, gboolean is_return) {
  Module *own = &g_array_index(samples->modules, Module, module);
  EmIdMap *known = &own->locations[is_return];
  EmLocationId id = em_id_map_get(known, offset);
  if (id)
    return id;
  const EmModule *entry = em_catalog_module(samples->ingest->catalog, module);
  id = add_location(samples,
                    (EmLocationRow){.module = module, .offset = (gint64)offset, .is_return = is_return},
                    (EmFrameRow){.library = entry->path, .address = (gint64)offset, .flags = entry->flags});
  em_id_map_set(known, offset, id);
  if (own->given.file)
    name_location(samples, &own->given, id);
  return id;
}

EmLocationId em_samples_name(EmSamples *samples, const EmFrameRow *frame) {
  const gsize meaning = offsetof(EmFrameRow, symbol);
  guint64 key = (em_pair(frame->symbol, frame->library) * 1000003 + frame->address) * 1000003 + frame->flags;
  EmLocationId id = 0;
  for (key *= 1000003; (id = em_id_map_get(&samples->named, key)); key++)
    if (memcmp((char *)&g_array_index(samples->frames, EmFrameRow, id) + meaning,
               (const char *)frame + meaning, sizeof *frame - meaning) == 0)
      return id;
  id = add_location(samples, (EmLocationRow){.offset = frame->address}, *frame);
  em_id_map_set(&samples->named, key, id);
  return id;
}

static EmTrackId add_table(EmSamples *samples, EmTrackKind kind) {
  return em_writer_add_track(samples->ingest->writer, &(EmTrack){.kind = kind, .cpu = EM_NO_CPU});
}

EmStackId em_samples_push(EmSamples *samples, EmStackId callers, EmLocationId location) {
  const EmStackId known = em_id_map_get(&samples->stacks, em_pair(callers, location));
  if (known)
    return known;
  const EmStackRow row = {(gint64)samples->stacks.used + 1, callers, location};
  if (!samples->stack_track)
    samples->stack_track = add_table(samples, EM_TRACK_STACK);
  em_writer_append(samples->ingest->writer, samples->stack_track, &row, sizeof row);
  em_id_map_set(&samples->stacks, em_pair(callers, location), row.id);
  return row.id;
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
  g_auto(EmSymboliser) symboliser = {.ingest = samples->ingest, .provider = &em_local_files};

  for (EmModuleId id = 1; id < samples->modules->len; id++) {
    const Module *module = &g_array_index(samples->modules, Module, id);
    if (em_samples_count_locations(samples, id) &&
        em_symboliser_open(&symboliser, id, module->is_vouched_for))
      name_module(samples, &symboliser, module);
  }
}

static void write_locations(EmSamples *samples, gboolean may_rewrite) {
  EmWriter *writer = samples->ingest->writer;
  EmLocationId last_frame = samples->written;
  if (samples->locations->len == 1)
    return;
  if (!samples->location_track)
    samples->location_track = add_table(samples, EM_TRACK_LOCATION);
  if (!samples->frame_track || (samples->has_stale_frames && may_rewrite)) {
    samples->frame_track = add_table(samples, EM_TRACK_FRAME);
    samples->rewrites_left -= samples->written;
    samples->has_stale_frames = FALSE;
    last_frame = 0;
  }
  while (samples->written + 1 < samples->locations->len)
    em_writer_append(writer, samples->location_track,
                     &g_array_index(samples->locations, EmLocationRow, ++samples->written),
                     sizeof(EmLocationRow));
  while (last_frame < samples->written)
    em_writer_append(writer, samples->frame_track, &g_array_index(samples->frames, EmFrameRow, ++last_frame),
                     sizeof(EmFrameRow));
}

void em_samples_commit(EmSamples *samples) {
  samples->rewrites_left += REWRITES_PER_COMMIT;
  write_locations(samples, samples->rewrites_left >= samples->written);
}

void em_samples_finish(EmSamples *samples) {
  if (!samples->awaits_symbols)
    find_symbols(samples);
  write_locations(samples, TRUE);
}
