#include "store/query.h"

#include "store/recording-private.h"

static gboolean overlaps(const EmChunk *chunk, EmRange range) {
  return chunk->first < range.to && chunk->end >= range.from;
}

EmScan em_scan(EmRecording *recording, EmTrackId track, EmRange range) {
  const EmTrackKind kind = em_catalog_track(recording->catalog, track)->kind;
  return (EmScan){.recording = recording,
                  .kind = kind,
                  .layout = em_layout_of(kind),
                  .range = range,
                  .chunks = em_recording_chunks(recording, track)};
}

void em_scan_clear(EmScan *scan) {
  if (scan->block)
    em_block_unref(g_steal_pointer(&scan->block));
  scan->row = scan->rows_end = NULL;
}

gboolean em_scan_load_next_chunk(EmScan *scan) {
  em_scan_clear(scan);
  while (scan->chunks && scan->next_chunk < scan->chunks->len) {
    const EmChunk *chunk = &g_array_index(scan->chunks, EmChunk, scan->next_chunk++);
    if (!overlaps(chunk, scan->range))
      continue;
    /* A look into a part of a chunk is likely to be followed by one nearby. */
    const gboolean is_glance = scan->range.from > chunk->first && scan->range.to < chunk->end;
    EmBlock *block =
        em_recording_read_rows(scan->recording, scan->kind, chunk, is_glance ? EM_READ_AGAIN : EM_READ_ONCE);
    if (!block)
      continue;
    scan->block = block;
    scan->row = block->cells;
    scan->rows_end =
        block->cells + (gsize)em_block_find(block, scan->layout.width, scan->range.to) * scan->layout.width;
    return TRUE;
  }
  return FALSE;
}

gint64 em_scan_row_id(const EmScan *scan) {
  const EmChunk *chunk = &g_array_index(scan->chunks, EmChunk, scan->next_chunk - 1);
  return chunk->id * EM_CHUNK_ROWS + (scan->row - scan->block->cells) / scan->layout.width - 1;
}

static void zoom_chunk(EmRecording *recording, const EmTrack *track, const EmChunk *chunk, EmRange range,
                       int shift, GArray *buckets) {
  const gboolean raw = shift < chunk->fine_shift && shift < chunk->coarse_shift;
  g_autoptr(EmBlock) block = raw ? em_recording_read_rows(recording, track->kind, chunk, EM_READ_AGAIN)
                             : shift >= chunk->coarse_shift
                                 ? g_atomic_rc_box_acquire(chunk->coarse)
                                 : em_recording_read_summary(recording, track->kind, chunk);
  if (!block)
    return;
  const guint width = raw ? em_layout_of(track->kind).width : em_summary_layout(track->kind).width;
  const guint found = em_block_find(block, width, range.from), first = found - (found > 0);
  const guint end = MAX(em_block_find(block, width, range.to), first);
  if (raw)
    em_summaries_add_rows(buckets, track->kind, track->blank, shift, block->cells + (gsize)first * width,
                          end - first);
  else
    for (guint i = first; i < end; i++)
      em_summaries_add(buckets, track->kind, shift, (const EmSummary *)block->cells + i);
}

/* Where chunks overlap in time, their buckets are out of order and may repeat. */
static void merge_overlaps(GArray *buckets, EmTrackKind kind, int shift) {
  g_autoptr(GArray) loose = g_array_copy(buckets);
  em_rows_sort(em_summary_layout(kind), (void *)loose->data, loose->len);
  g_array_set_size(buckets, 0);
  for (guint i = 0; i < loose->len; i++)
    em_summaries_add(buckets, kind, shift, &g_array_index(loose, EmSummary, i));
}

void em_query_zoom(EmRecording *recording, EmTrackId track, EmRange range, int shift, GArray *buckets) {
  const EmTrack *entry = em_catalog_track(recording->catalog, track);
  const GArray *chunks = em_recording_chunks(recording, track);
  const gint64 mask = (G_GINT64_CONSTANT(1) << shift) - 1;
  range = (EmRange){MAX(range.from, -EM_TIME_MAX) & ~mask,
                    MIN((MIN(range.to, EM_TIME_MAX) - 1) | mask, EM_TIME_MAX) + 1};

  /* A counter keeps its value from the last chunk that ends before the range. */
  guint before = G_MAXUINT;
  gint64 latest_end = G_MININT64;
  for (guint i = 0; entry->kind == EM_TRACK_COUNTER && i < chunks->len; i++) {
    const gint64 end = g_array_index(chunks, EmChunk, i).end;
    if (end < range.from && end >= latest_end) {
      before = i;
      latest_end = end;
    }
  }
  g_array_set_size(buckets, 0);
  for (guint i = 0; i < chunks->len; i++) {
    const EmChunk *chunk = &g_array_index(chunks, EmChunk, i);
    if (i == before || overlaps(chunk, range))
      zoom_chunk(recording, entry, chunk, range, shift, buckets);
  }
  for (guint i = 1; i < buckets->len; i++) {
    if (g_array_index(buckets, EmSummary, i).ts < g_array_index(buckets, EmSummary, i - 1).ts) {
      merge_overlaps(buckets, entry->kind, shift);
      break;
    }
  }
}

void em_query_rollup(EmRecording *recording, EmTrackId track, EmRange range, EmRollup *rollup) {
  const GArray *chunks = em_recording_chunks(recording, track);
  *rollup = (EmRollup){0};
  for (guint i = 0; i < chunks->len; i++) {
    const EmChunk *chunk = &g_array_index(chunks, EmChunk, i);
    if (!overlaps(chunk, range))
      continue;
    if (chunk->first >= range.from && chunk->end <= range.to && chunk->coarse &&
        chunk->coarse->count == EM_ROLLUP_ROWS) {
      em_rollup_add(rollup, (const EmRollup *)chunk->coarse->cells);
      continue;
    }
    g_autoptr(EmBlock) block = em_recording_read_rows(recording, EM_TRACK_METRIC, chunk, EM_READ_ONCE);
    for (guint index = 0; block && index < block->count; index++) {
      const EmMetricRow *row = (const EmMetricRow *)block->cells + index;
      em_rollup_add_row(rollup, row, em_range_overlap(range, row->ts, row->ts + row->dur));
    }
  }
}
