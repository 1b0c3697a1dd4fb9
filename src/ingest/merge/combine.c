#include "ingest/merge/combine.h"

#include "base/error.h"
#include "ingest/merge/identities.h"
#include "ingest/merge/overlay.h"
#include "ingest/threads.h"
#include "store/query.h"

/* A track of the merged recording. */
typedef struct {
  EmTrack key; /* What makes it the same as another recording's. */
  EmTrackId id;
  GArray *covered;  /* EmRange: where each earlier recording has rows in it. */
  GArray *readings; /* EmMetricRow, which are written last. */
} Target;

typedef struct {
  EmIngest *ingest;
  GHashTable *targets; /* Each is its own key. */
  GPtrArray *in_order;
  EmFrameTable *frames;
  gint64 stack_count, hidden;
} Merger;

typedef struct {
  EmRecording *recording;
  gint64 shift, first_stack;
  EmIdentities ids;
  Target **targets; /* By its track's id; NULL for the tables of stacks. */
} Part;

static guint hash_target(gconstpointer data) {
  const EmTrack *key = data;
  return (((key->kind * 31 + (guint)key->cpu) * 8191 + key->utid + key->upid) * 8191 + key->name) * 31 +
         key->depth;
}

static gboolean is_same_target(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, G_STRUCT_OFFSET(EmTrack, blank)) == 0;
}

static void free_target(gpointer data) {
  g_autofree Target *target = data;
  g_array_unref(target->covered);
  g_array_unref(target->readings);
}

static Target *get_target(Merger *merger, const EmTrack *key) {
  Target *target = g_hash_table_lookup(merger->targets, key);
  if (target)
    return target;
  target = g_new(Target, 1);
  *target =
      (Target){*key, em_writer_add_track(merger->ingest->writer, key),
               g_array_new(FALSE, FALSE, sizeof(EmRange)), g_array_new(FALSE, FALSE, sizeof(EmMetricRow))};
  g_hash_table_add(merger->targets, target);
  g_ptr_array_add(merger->in_order, target);
  return target;
}

static void append(Merger *merger, EmTrackKind kind, gint64 cpu, const void *row, gsize size) {
  em_writer_append(merger->ingest->writer, get_target(merger, &(EmTrack){.kind = kind, .cpu = cpu})->id, row,
                   size);
}

static gboolean is_covered(const Target *target, EmRange range) {
  for (guint i = 0; target && i < target->covered->len; i++)
    if (em_range_overlap(g_array_index(target->covered, EmRange, i), range.from, range.to) > 0)
      return TRUE;
  return FALSE;
}

static gboolean has_lines(EmTrackKind kind) {
  return kind == EM_TRACK_SPAN || kind == EM_TRACK_ASYNC;
}

static EmTrack translate_track(Part *part, const EmTrack *old) {
  EmTrack key = *old;
  key.rows = 0;
  key.utid = part->ids.threads[old->utid];
  key.upid = part->ids.processes[old->upid];
  key.name = em_identities_string(&part->ids, old->name);
  if (old->kind != EM_TRACK_SCHED)
    key.blank = em_identities_string(&part->ids, old->blank);
  else if (old->blank < em_catalog_count(part->ids.from, EM_THREADS))
    key.blank = part->ids.threads[old->blank];
  return key;
}

static void choose_targets(Merger *merger, Part *part) {
  const EmRange span = em_recording_span(part->recording);
  for (EmTrackId id = 1; id < em_catalog_count(part->ids.from, EM_TRACKS); id++) {
    EmTrack key = translate_track(part, em_catalog_track(part->ids.from, id)), line = key;
    if (key.kind == EM_TRACK_NONE || key.kind == EM_TRACK_STACK || key.kind == EM_TRACK_LOCATION ||
        key.kind == EM_TRACK_FRAME)
      continue;
    for (line.depth = 0;
         has_lines(key.kind) && is_covered(g_hash_table_lookup(merger->targets, &line),
                                           (EmRange){span.from + part->shift, span.to + part->shift});)
      line.depth++;
    key.depth += line.depth;
    part->targets[id] = get_target(merger, &key);
  }
}

static void translate_cells(Part *part, EmLayout layout, gint64 *row) {
  for (guint cell = 1; cell < layout.width; cell++) {
    if (layout.cells[cell] == 's')
      row[cell] = em_identities_string(&part->ids, row[cell]);
    else if (layout.cells[cell] == 'u')
      row[cell] = part->ids.threads[row[cell]];
    else if (layout.cells[cell] == 'k' && row[cell])
      row[cell] += part->first_stack;
  }
}

static void take_stacks(Merger *merger, Part *part) {
  g_autoptr(EmFrameTable) table = em_frame_table_load(part->recording);
  const gint64 first_location = merger->frames->locations->len - 1;
  for (EmLocationId id = 1; id < table->locations->len; id++) {
    EmLocationRow location = *em_frame_table_location(table, id);
    EmFrameRow frame = *em_frame_table_frame(table, id);
    location.module = part->ids.modules[location.module];
    translate_cells(part, em_layout_of(EM_TRACK_FRAME), &frame.id);
    em_frame_table_add(merger->frames, location, frame);
  }
  for (guint i = 1; i < table->inlined->len; i++) {
    EmFrameRow frame = g_array_index(table->inlined, EmFrameRow, i);
    translate_cells(part, em_layout_of(EM_TRACK_FRAME), &frame.id);
    frame.location += first_location;
    em_frame_table_add_inlined(merger->frames, &frame);
  }
  part->first_stack = merger->stack_count;
  for (EmTrackId id = 1; id < em_catalog_count(part->ids.from, EM_TRACKS); id++) {
    g_auto(EmScan) scan = em_scan(
        part->recording, em_catalog_track(part->ids.from, id)->kind == EM_TRACK_STACK ? id : 0, EM_ALL_TIME);
    for (const EmStackRow *old; (old = em_scan_next(&scan));) {
      const EmStackRow row = {++merger->stack_count, old->parent ? old->parent + part->first_stack : 0,
                              old->location ? old->location + first_location : 0};
      append(merger, EM_TRACK_STACK, EM_NO_CPU, &row, sizeof row);
    }
  }
}

static gint64 translate_flow_end(const Part *part, gint64 track) {
  const gboolean exists =
      track > 0 && track < em_catalog_count(part->ids.from, EM_TRACKS) && part->targets[track];
  return exists ? part->targets[track]->id : 0;
}

/* Returns where it has rows. */
static EmRange take_rows(Merger *merger, Part *part, EmTrackId track) {
  Target *target = part->targets[track];
  const EmTrackKind kind = target->key.kind;
  const EmLayout layout = em_layout_of(kind);
  const gboolean is_exclusive = em_recording_has_time(part->recording) && !has_lines(kind) &&
                                kind != EM_TRACK_INSTANT && kind != EM_TRACK_FLOW && kind != EM_TRACK_GAP;
  g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(EmMetricRow));
  EmRange extent = {G_MAXINT64, G_MININT64};
  g_auto(EmScan) scan = em_scan(part->recording, track, EM_ALL_TIME);
  for (const gint64 *old; (old = em_scan_next(&scan));) {
    gint64 row[EM_MAX_CELLS];
    memcpy(row, old, layout.width * sizeof *row);
    row[0] += part->shift;
    translate_cells(part, layout, row);
    const EmRange range = {row[0], row[0] + MAX(em_layout_has_length(layout) ? row[1] : 1, 1)};
    if (kind == EM_TRACK_METRIC) {
      g_array_append_vals(readings, row, 1);
      continue;
    }
    if (is_exclusive && is_covered(target, range)) {
      merger->hidden++;
      continue;
    }
    extent = (EmRange){MIN(extent.from, range.from), MAX(extent.to, range.to)};
    if (kind == EM_TRACK_FLOW) {
      EmFlowRow *flow = (EmFlowRow *)row;
      flow->from_track = translate_flow_end(part, flow->from_track);
      flow->to_track = translate_flow_end(part, flow->to_track);
    } else if (kind == EM_TRACK_SCHED) {
      em_thread_add_run(em_catalog_thread(merger->ingest->catalog, ((EmSchedRow *)row)->utid), row[1]);
    }
    em_writer_append(merger->ingest->writer, target->id, row, layout.width * sizeof *row);
  }
  if (readings->len) {
    g_autoptr(GArray) earlier = target->readings;
    em_rows_sort(layout, (gint64 *)readings->data, readings->len);
    target->readings =
        earlier->len ? em_metrics_overlay(earlier, readings, &merger->hidden) : g_array_ref(readings);
  }
  return extent;
}

static void take_times(EmIngest *ingest, Part *part) {
  if (!em_recording_has_time(part->recording))
    return;
  em_ingest_note_time(ingest, em_recording_span(part->recording).from + part->shift);
  em_ingest_note_time(ingest, em_catalog_get_int(part->ids.from, EM_KEY_END) + part->shift);
  for (guint32 id = 1; id < em_catalog_count(part->ids.from, EM_CLOCKS); id++) {
    const EmClock *clock = em_catalog_clock(part->ids.from, id);
    if (clock->name && em_time_is_valid(clock->ts))
      em_ingest_clock(ingest, em_catalog_text(part->ids.from, clock->name), clock->ts + part->shift,
                      clock->value);
  }
}

static void take_part(Merger *merger, const EmCombinedPart *given, const EmProgress *progress) {
  const EmCatalog *catalog = em_recording_catalog(given->recording);
  const guint32 tracks = em_catalog_count(catalog, EM_TRACKS);
  g_autofree Target **targets = g_new0(Target *, tracks);
  Part part = {given->recording, given->shift, 0, em_identities_take(merger->ingest->catalog, catalog),
               targets};
  g_autofree EmRange *extents = g_new0(EmRange, tracks);
  take_times(merger->ingest, &part);
  take_stacks(merger, &part);
  choose_targets(merger, &part);
  for (EmTrackId id = 1; id < tracks && !em_progress_is_cancelled(progress); id++)
    if (targets[id])
      extents[id] = take_rows(merger, &part, id);
  /* A nest is taken whole, so that all lines of a later one move by as much. */
  const EmRange own = em_recording_span(given->recording),
                span = {own.from + given->shift, own.to + given->shift};
  for (EmTrackId id = 1; id < tracks; id++)
    if (extents[id].from < extents[id].to)
      g_array_append_vals(targets[id]->covered, has_lines(targets[id]->key.kind) ? &span : &extents[id], 1);
  em_identities_clear(&part.ids);
}

static gint compare_starts(gconstpointer a, gconstpointer b) {
  return (((const EmRange *)a)->from > ((const EmRange *)b)->from) -
         (((const EmRange *)a)->from < ((const EmRange *)b)->from);
}

/* Between one recording's runs on a CPU and the next's, nothing is known of it. */
static void mark_gaps(Merger *merger, const Target *runs) {
  g_array_sort(runs->covered, compare_starts);
  for (guint i = 1; i < runs->covered->len; i++) {
    const EmRange *range = &g_array_index(runs->covered, EmRange, i);
    const EmGapRow gap = {range[-1].to - 1, range->from - range[-1].to + 1};
    if (gap.dur > 1)
      append(merger, EM_TRACK_GAP, runs->key.cpu, &gap, sizeof gap);
  }
}

static void write_rest(Merger *merger) {
  for (guint i = 0; i < merger->in_order->len; i++) {
    const Target *target = merger->in_order->pdata[i];
    for (guint row = 0; row < target->readings->len; row++)
      em_writer_append(merger->ingest->writer, target->id, &g_array_index(target->readings, EmMetricRow, row),
                       sizeof(EmMetricRow));
    if (target->key.kind == EM_TRACK_SCHED)
      mark_gaps(merger, target);
  }
  g_autoptr(GArray) frames = em_frame_table_list(merger->frames);
  for (EmLocationId id = 1; id < merger->frames->locations->len; id++)
    append(merger, EM_TRACK_LOCATION, EM_NO_CPU, em_frame_table_location(merger->frames, id),
           sizeof(EmLocationRow));
  for (guint i = 0; i < frames->len; i++)
    append(merger, EM_TRACK_FRAME, EM_NO_CPU, &g_array_index(frames, EmFrameRow, i), sizeof(EmFrameRow));
  if (merger->hidden)
    em_warn_as(
        &merger->ingest->warnings, "merged_overlap",
        N_("Several files recorded the same thing at the same time; only the first file’s rows count there"),
        merger->hidden, (EmSpan){0});
}

gboolean em_combine(EmIngest *ingest, const EmCombinedPart *parts, guint count, EmProgress *progress,
                    GError **error) {
  g_autoptr(GHashTable) targets = g_hash_table_new(hash_target, is_same_target);
  g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(free_target);
  g_autoptr(EmFrameTable) frames = em_frame_table_new();
  Merger merger = {ingest, targets, in_order, frames};
  for (guint i = 0; i < count; i++) {
    em_progress_set(progress, (double)i / count);
    take_part(&merger, &parts[i], progress);
    if (em_progress_is_cancelled(progress))
      return em_fail(error, EM_ERROR_CANCELLED, _("it was cancelled"));
    if (!em_recording_check(parts[i].recording, error))
      return FALSE;
  }
  write_rest(&merger);
  return TRUE;
}
