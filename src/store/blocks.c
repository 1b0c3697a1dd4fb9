/* Loading chunk lists and blocks on demand. The lock is held for SQLite and the cache only; unpacking and
 * decoding run outside it, so a long analysis does not hold up painting. */
#include "store/recording-private.h"
#include "store/schema.h"

#define CACHE_BYTES (128 << 20)

static void clear_block(gpointer data) {
  g_free(((EmBlock *)data)->cells);
}

void em_block_unref(EmBlock *block) {
  g_atomic_rc_box_release_full(block, clear_block);
}

guint em_block_find(const EmBlock *block, guint width, gint64 ts) {
  guint low = 0, high = block->count;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (block->cells[(gsize)middle * width] < ts)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Takes `cells`, which may be NULL. */
static EmBlock *check_block(EmRecording *recording, EmLayout layout, gint64 *cells, guint count) {
  if (!cells || !em_rows_are_valid(layout, cells, count, &recording->limits)) {
    g_free(cells);
    em_recording_note_damage(recording);
    return NULL;
  }
  EmBlock *block = g_atomic_rc_box_new0(EmBlock);
  *block = (EmBlock){.cells = cells,
                     .count = count,
                     .layout = layout.cells,
                     .bytes = sizeof *block + (gsize)count * layout.width * sizeof *cells,
                     .link.data = block};
  return block;
}

static EmBlock *decode_block(EmRecording *recording, EmLayout layout, const void *data, gsize size) {
  guint count = 0;
  gint64 *cells = em_decode_columns(layout, em_cursor(data, size), &count);
  return check_block(recording, layout, cells, count);
}

static int read_shift(sqlite3_stmt *select, int column) {
  return sqlite3_column_type(select, column) == SQLITE_NULL
             ? EM_NO_LEVEL
             : CLAMP(sqlite3_column_int(select, column), 0, EM_MAX_SHIFT);
}

static gboolean is_sound_chunk(sqlite3_stmt *select) {
  const gint64 id = sqlite3_column_int64(select, 0), first = sqlite3_column_int64(select, 1),
               rows = sqlite3_column_int64(select, 6);
  return id > 0 && id < EM_TIME_MAX / EM_CHUNK_ROWS && first >= -EM_TIME_MAX && first < EM_TIME_MAX &&
         sqlite3_column_int64(select, 2) >= first && rows > 0 && rows <= EM_CHUNK_ROWS;
}

static EmChunk read_chunk(EmRecording *recording, EmTrackKind kind, sqlite3_stmt *select) {
  EmChunk chunk = {sqlite3_column_int64(select, 0),
                   sqlite3_column_int64(select, 1),
                   sqlite3_column_int64(select, 2),
                   read_shift(select, 3),
                   read_shift(select, 4),
                   NULL,
                   NULL};
  const void *coarse = sqlite3_column_blob(select, 5);
  if (coarse)
    chunk.coarse =
        decode_block(recording, kind == EM_TRACK_METRIC ? em_layout_of(kind) : em_summary_layout(kind),
                     coarse, sqlite3_column_bytes(select, 5));
  if (!chunk.coarse)
    chunk.coarse_shift = EM_NO_LEVEL;
  return chunk;
}

static void add_tail(EmRecording *recording, EmTrackId track, GArray *chunks) {
  const EmTail *tail = &recording->tails[track];
  const EmLayout layout = em_layout_of(em_catalog_track(recording->catalog, track)->kind);
  EmBlock *block = check_block(
      recording, layout,
      em_unpack_rows(layout, em_cursor(tail->packed->data, tail->packed->len), tail->count), tail->count);
  if (!block)
    return;
  em_rows_sort(layout, block->cells, block->count);
  const EmChunk chunk = {-(gint64)track, block->cells[0], em_rows_end(layout, block->cells, block->count),
                         EM_NO_LEVEL,    EM_NO_LEVEL,     NULL,
                         block};
  guint place = chunks->len;
  while (place > 0 && g_array_index(chunks, EmChunk, place - 1).first > chunk.first)
    place--;
  g_array_insert_val(chunks, place, chunk);
}

static void clear_chunk(gpointer data) {
  EmChunk *chunk = data;
  g_clear_pointer(&chunk->coarse, em_block_unref);
  g_clear_pointer(&chunk->tail, em_block_unref);
}

const GArray *em_recording_chunks(EmRecording *recording, EmTrackId track) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->mutex);
  if (recording->chunks[track])
    return recording->chunks[track];

  const EmTrack *entry = em_catalog_track(recording->catalog, track);
  GArray *chunks = recording->chunks[track] = g_array_new(FALSE, FALSE, sizeof(EmChunk));
  g_array_set_clear_func(chunks, clear_chunk);
  sqlite3_stmt *select = recording->select_chunks;
  sqlite3_bind_int64(select, 1, track);
  sqlite3_bind_int64(select, 2, recording->last_block / 2);
  guint64 rows = recording->tails[track].count;
  while (sqlite3_step(select) == SQLITE_ROW) {
    if (!is_sound_chunk(select)) {
      em_recording_note_damage(recording);
      continue;
    }
    const EmChunk chunk = read_chunk(recording, entry->kind, select);
    g_array_append_val(chunks, chunk);
    rows += sqlite3_column_int64(select, 6);
  }
  if (!em_database_done(select, NULL) || rows != (guint64)entry->rows)
    em_recording_note_damage(recording);
  if (recording->tails[track].packed)
    add_tail(recording, track, chunks);
  return chunks;
}

/* The cached block, or else NULL and its stored bytes. */
static EmBlock *fetch(EmRecording *recording, gint64 id, GBytes **stored) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->mutex);
  EmBlock *block = g_hash_table_lookup(recording->cache, &id);
  if (block) {
    g_queue_unlink(&recording->cache_order, &block->link);
    g_queue_push_head_link(&recording->cache_order, &block->link);
    return g_atomic_rc_box_acquire(block);
  }
  sqlite3_stmt *select = recording->select_block;
  sqlite3_bind_int64(select, 1, id);
  const void *data = sqlite3_step(select) == SQLITE_ROW ? sqlite3_column_blob(select, 0) : NULL;
  *stored = g_bytes_new(data, data ? sqlite3_column_bytes(select, 0) : 0);
  sqlite3_reset(select);
  return NULL;
}

static void remember(EmRecording *recording, EmBlock *block) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->mutex);
  if (g_hash_table_contains(recording->cache, &block->id))
    return;
  g_hash_table_insert(recording->cache, &block->id, g_atomic_rc_box_acquire(block));
  g_queue_push_head_link(&recording->cache_order, &block->link);
  recording->cache_bytes += block->bytes;
  while (recording->cache_bytes > CACHE_BYTES) {
    const EmBlock *oldest = g_queue_pop_tail_link(&recording->cache_order)->data;
    recording->cache_bytes -= oldest->bytes;
    g_hash_table_remove(recording->cache, &oldest->id);
  }
}

static EmBlock *read_block(EmRecording *recording, gint64 id, EmLayout layout, EmReadHint hint) {
  g_autoptr(GBytes) stored = NULL;
  EmBlock *block = fetch(recording, id, &stored);
  if (block && g_str_equal(block->layout, layout.cells))
    return block;
  if (block) { /* Tracks of two kinds claim it. */
    em_block_unref(block);
    em_recording_note_damage(recording);
    return NULL;
  }
  g_autoptr(GBytes) columns = em_decompress(g_bytes_get_data(stored, NULL), g_bytes_get_size(stored));
  block = decode_block(recording, layout, columns ? g_bytes_get_data(columns, NULL) : NULL,
                       columns ? g_bytes_get_size(columns) : 0);
  if (block && hint == EM_READ_AGAIN) {
    block->id = id;
    remember(recording, block);
  }
  return block;
}

EmBlock *em_recording_read_rows(EmRecording *recording, EmTrackKind kind, const EmChunk *chunk,
                                EmReadHint hint) {
  return chunk->tail ? g_atomic_rc_box_acquire(chunk->tail)
                     : read_block(recording, EM_ROWS_BLOCK(chunk->id), em_layout_of(kind), hint);
}

EmBlock *em_recording_read_summary(EmRecording *recording, EmTrackKind kind, const EmChunk *chunk) {
  return read_block(recording, EM_SUMMARY_BLOCK(chunk->id), em_summary_layout(kind), EM_READ_AGAIN);
}
