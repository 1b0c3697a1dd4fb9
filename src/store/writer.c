#include "store/writer.h"

#include "store/chunk-sink.h"
#include "store/codec.h"
#include "store/log.h"
#include "store/schema.h"

#include <fcntl.h>
#include <unistd.h>

/* Kept free beside a live recording, for saying that the disk is full. */
#define RESERVE_BYTES (256 << 10)
#define BUDGET_BYTES (64 << 20)
/* A live recording's tail is compacted this often, which bounds what a reader must load at the start. */
#define COMMITS_PER_COMPACTION 1800

/* Packing costs more than the rest of appending, so busy tracks do without, as far as this goes. */
#define PLAIN_BYTES (24 << 20)
#define REFUSALS_PER_SWEEP 64

/* About what a small chunk takes in the file beyond its rows: its entries, its summary and zstd's frames. */
#define CHUNK_OVERHEAD 430

typedef struct {
  EmLayout layout;
  guint8 *bytes;
  guint32 size, capacity, count;
  guint32 tail_size, tail_count; /* How much of it the tail already holds. */
  guint32 swept_count;
  gboolean was_full; /* Its last chunk. */
  gboolean is_plain; /* It has room for a whole chunk of rows as they are. */
  gint64 previous[];
} Buffer;

struct EmWriter {
  sqlite3 *db;
  EmWriteMode mode;
  EmCatalog *catalog;
  EmSavedCatalog saved;
  EmChunkSink *sink;
  GPtrArray *buffers; /* Buffer by track. */
  gsize held, budget;
  gsize plain_bytes;
  guint refusals; /* Of plain buffers. */
  guint commits;
  gboolean tail_is_stale;
  gint64 size;
  int lock, reserve; /* Of a live recording; otherwise -1. */
};

static void free_buffer(gpointer data) {
  Buffer *buffer = data;
  if (buffer)
    g_free(buffer->bytes);
  g_free(buffer);
}

EmWriter *em_writer_new(const char *path, EmWriteMode mode, GError **error) {
  static const char *const settings[] = {
      [EM_WRITE_ONCE] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN",
      [EM_WRITE_LIVE] =
          "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN",
  };
  g_autoptr(EmWriter) writer = g_new0(EmWriter, 1);
  writer->mode = mode;
  writer->lock = writer->reserve = -1;
  writer->budget = BUDGET_BYTES;
  writer->catalog = em_catalog_new();
  writer->buffers = g_ptr_array_new_with_free_func(free_buffer);
  g_ptr_array_add(writer->buffers, NULL);
  if (!(writer->db = em_database_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                      error)) ||
      !em_database_run(writer->db, settings[mode], error) || !em_schema_create(writer->db, error) ||
      !(writer->sink = em_chunk_sink_new(writer->db, error)))
    return NULL;
  if (mode == EM_WRITE_LIVE) {
    g_autofree char *folder = g_path_get_dirname(path);
    writer->lock = em_log_lock(path);
    writer->reserve = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    fallocate(writer->reserve, 0, 0,
              RESERVE_BYTES); /* Not every file system can, and the rows are safe without. */
  }
  return g_steal_pointer(&writer);
}

static void close_file(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

void em_writer_free(EmWriter *writer) {
  g_clear_pointer(&writer->sink, em_chunk_sink_free);
  sqlite3_close_v2(writer->db);
  close_file(&writer->lock);
  close_file(&writer->reserve);
  g_ptr_array_unref(writer->buffers);
  em_saved_catalog_clear(&writer->saved);
  em_catalog_free(writer->catalog);
  g_free(writer);
}

EmCatalog *em_writer_catalog(EmWriter *writer) {
  return writer->catalog;
}

void em_writer_set_budget(EmWriter *writer, gsize bytes) {
  writer->budget = bytes;
}

gint64 em_writer_size(const EmWriter *writer) {
  gint64 size = writer->size;
  for (guint track = 1; track < writer->buffers->len; track++)
    size += ((const Buffer *)writer->buffers->pdata[track])->count ? CHUNK_OVERHEAD : 0;
  return size;
}

EmTrackId em_writer_add_track(EmWriter *writer, const EmTrack *track) {
  const EmTrackId id = em_catalog_add(writer->catalog, EM_TRACKS);
  const EmLayout layout = em_layout_of(track->kind);
  Buffer *buffer = g_malloc0(sizeof *buffer + layout.width * sizeof *buffer->previous);
  buffer->layout = layout;
  g_ptr_array_add(writer->buffers, buffer);
  *em_catalog_track(writer->catalog, id) = *track;
  return id;
}

static void spill(EmWriter *writer, EmTrackId id) {
  Buffer *buffer = g_ptr_array_index(writer->buffers, id);
  EmTrack *track = em_catalog_track(writer->catalog, id);
  if (buffer->count == 0)
    return;
  em_chunk_sink_push(writer->sink, id, track,
                     (EmChunkRows){buffer->bytes, buffer->size, buffer->count, buffer->is_plain});
  *(buffer->is_plain ? &writer->plain_bytes : &writer->held) -= buffer->capacity;
  *buffer = (Buffer){.layout = buffer->layout};
  memset(buffer->previous, 0, buffer->layout.width * sizeof *buffer->previous);
}

static void spill_all(EmWriter *writer) {
  for (EmTrackId id = 1; id < writer->buffers->len; id++)
    spill(writer, id);
  writer->tail_is_stale = TRUE;
}

/* Plain buffers of tracks that have gone quiet give way to one that is busy now. */
static gboolean find_plain_room(EmWriter *writer, gsize size) {
  if (writer->plain_bytes + size > PLAIN_BYTES && ++writer->refusals % REFUSALS_PER_SWEEP == 0)
    for (EmTrackId id = 1; id < writer->buffers->len; id++) {
      Buffer *buffer = g_ptr_array_index(writer->buffers, id);
      if (buffer->is_plain && buffer->count == buffer->swept_count)
        spill(writer, id);
      buffer->swept_count = buffer->count;
    }
  return writer->plain_bytes + size <= PLAIN_BYTES;
}

static G_GNUC_NO_INLINE void append_packed(EmWriter *writer, Buffer *buffer, const gint64 *row) {
  const guint32 needed = buffer->size + (buffer->layout.width + 1) * EM_VARINT_MAX;
  if (needed > buffer->capacity) {
    writer->held += needed + needed / 2 - buffer->capacity;
    buffer->capacity = needed + needed / 2;
    buffer->bytes = g_realloc(buffer->bytes, buffer->capacity);
  }
  buffer->size =
      em_pack_row(buffer->layout, row, buffer->previous, buffer->bytes + buffer->size) - buffer->bytes;
}

static G_GNUC_NO_INLINE void make_plain(EmWriter *writer, Buffer *buffer, gsize row_size) {
  if (writer->mode == EM_WRITE_LIVE || !find_plain_room(writer, EM_CHUNK_ROWS * row_size))
    return;
  buffer->is_plain = TRUE;
  buffer->bytes = g_malloc(buffer->capacity = EM_CHUNK_ROWS * row_size);
  writer->plain_bytes += buffer->capacity;
}

void em_writer_append(EmWriter *writer, EmTrackId track, const void *row, gsize size) {
  Buffer *buffer = g_ptr_array_index(writer->buffers, track);
  g_assert(size == buffer->layout.width * sizeof(gint64));
  if (G_UNLIKELY(buffer->was_full && !buffer->count))
    make_plain(writer, buffer, size);
  if (buffer->is_plain) {
    __builtin_prefetch(buffer->bytes + buffer->size + 256, TRUE);
    memcpy(buffer->bytes + buffer->size, row, size);
    buffer->size += size;
  } else {
    append_packed(writer, buffer, row);
  }
  em_catalog_track(writer->catalog, track)->rows++;
  if (++buffer->count == EM_CHUNK_ROWS) {
    spill(writer, track);
    buffer->was_full = TRUE;
  }
  if (writer->held > writer->budget)
    spill_all(writer);
}

/* Adds to the tail what each buffer has gained: the track, the number of its first new row, how many rows,
 * how many bytes, and the bytes. A reader skips rows that have since gone into a chunk. */
static gboolean extend_tail(EmWriter *writer, GError **error) {
  g_autoptr(GByteArray) entry = g_byte_array_new();
  for (EmTrackId id = 1; id < writer->buffers->len; id++) {
    Buffer *buffer = g_ptr_array_index(writer->buffers, id);
    const guint32 count = buffer->count - buffer->tail_count, size = buffer->size - buffer->tail_size;
    if (count == 0)
      continue;
    guint8 header[4 * EM_VARINT_MAX];
    guint8 *end =
        em_put_varint(em_put_varint(header, id), em_catalog_track(writer->catalog, id)->rows - count);
    end = em_put_varint(em_put_varint(end, count), size);
    g_byte_array_append(entry, header, end - header);
    g_byte_array_append(entry, buffer->bytes + buffer->tail_size, size);
    buffer->tail_count = buffer->count;
    buffer->tail_size = buffer->size;
  }
  if (entry->len == 0)
    return TRUE;
  g_autoptr(GBytes) packed = em_compress(entry->data, entry->len);
  g_autoptr(sqlite3_stmt) insert =
      em_database_prepare(writer->db, "INSERT INTO tail (data) VALUES (?)", error);
  if (!insert)
    return FALSE;
  em_database_bind_bytes(insert, 1, packed);
  return em_database_step(insert, error);
}

static gboolean save(EmWriter *writer, GError **error) {
  const gboolean drop_tail = writer->tail_is_stale;
  writer->tail_is_stale = FALSE;
  return em_chunk_sink_drain(writer->sink, error) &&
         (!drop_tail || em_database_run(writer->db, "DELETE FROM tail", error)) &&
         extend_tail(writer, error) &&
         em_schema_save_catalog(writer->db, writer->catalog, &writer->saved, error) &&
         em_database_run(writer->db, "COMMIT", error) &&
         em_database_get_int(writer->db,
                             "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                             &writer->size, error);
}

gboolean em_writer_check(EmWriter *writer, GError **error) {
  return !em_chunk_sink_has_failed(writer->sink) || em_chunk_sink_drain(writer->sink, error);
}

void em_writer_give_up(EmWriter *writer, const char *failure) {
  g_clear_pointer(&writer->sink, em_chunk_sink_free);
  close_file(&writer->reserve);
  em_database_run(writer->db, "ROLLBACK", NULL);
  g_autoptr(sqlite3_stmt) insert =
      em_database_prepare(writer->db,
                          "INSERT INTO property (key, value) VALUES ('" EM_KEY_END_REASON
                          "', '" EM_END_UNWRITTEN "'), ('" EM_KEY_FAILURE "', ?)",
                          NULL);
  if (!insert)
    return;
  sqlite3_bind_text(insert, 1, failure, -1, SQLITE_STATIC);
  em_database_step(insert, NULL);
}

gboolean em_writer_commit(EmWriter *writer, GError **error) {
  if (++writer->commits % COMMITS_PER_COMPACTION == 0)
    spill_all(writer);
  return save(writer, error) && em_database_run(writer->db, "BEGIN", error);
}

gboolean em_writer_finish(EmWriter *writer, GError **error) {
  spill_all(writer);
  if (!save(writer, error))
    return FALSE;
  if (writer->mode == EM_WRITE_LIVE) {
    /* While someone reads along, the file has to stay in WAL mode. The checkpoint makes it whole anyway. */
    sqlite3_busy_timeout(writer->db, 0);
    close_file(&writer->reserve);
    em_database_run(writer->db, "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE", NULL);
  }
  return TRUE;
}
