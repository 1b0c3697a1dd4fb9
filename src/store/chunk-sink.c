#include "store/chunk-sink.h"

#include "store/schema.h"
#include "store/summary.h"

#define QUEUE_LENGTH 64
/* Each level is 16 times smaller than the one below it, and exists only where it saves work. */
#define FINE_BUCKETS 256
#define COARSE_BUCKETS 16

typedef struct {
  EmTrackId id;
  EmTrack track;
  EmChunkRows rows;
} Job;

struct EmChunkSink {
  GThreadPool *worker;
  sqlite3_stmt *insert_chunk, *insert_block, *count_rows;
  gint64 last_chunk;
  GMutex mutex; /* Guards what follows. */
  GCond changed;
  guint waiting;
  GError *error;
};

static gboolean insert_block(EmChunkSink *sink, gint64 id, GBytes *columns, GError **error) {
  g_autoptr(GBytes) packed = em_compress(g_bytes_get_data(columns, NULL), g_bytes_get_size(columns));
  sqlite3_bind_int64(sink->insert_block, 1, id);
  em_database_bind_bytes(sink->insert_block, 2, packed);
  return em_database_step(sink->insert_block, error);
}

/* Each level's shift becomes a parameter of the chunk. A level is NULL if the chunk is too small for it. */
static void summarise(EmChunkSink *sink, const Job *job, const gint64 *rows, GBytes **fine, GBytes **coarse) {
  enum { FINE_SHIFT = 6, COARSE_SHIFT };
  const EmTrackKind kind = job->track.kind;
  const guint count = job->rows.count;
  sqlite3_bind_null(sink->insert_chunk, FINE_SHIFT);
  sqlite3_bind_null(sink->insert_chunk, COARSE_SHIFT);
  if (!em_kind_has_summaries(kind) || count <= COARSE_BUCKETS * 2)
    return;
  const EmSplits splits = em_summary_count_splits(em_layout_of(kind), rows, count);
  const int fine_shift =
                em_summary_shift_for(&splits, count > FINE_BUCKETS * 2 ? FINE_BUCKETS : COARSE_BUCKETS),
            coarse_shift = em_summary_shift_for(&splits, COARSE_BUCKETS);
  g_autoptr(GArray) small = g_array_sized_new(FALSE, FALSE, sizeof(EmSummary), FINE_BUCKETS),
                    large = g_array_sized_new(FALSE, FALSE, sizeof(EmSummary), COARSE_BUCKETS);
  em_summaries_add_rows(small, kind, job->track.blank, fine_shift, rows, count);
  for (guint i = 0; i < small->len; i++)
    em_summaries_add(large, kind, coarse_shift, &g_array_index(small, EmSummary, i));
  sqlite3_bind_int(sink->insert_chunk, COARSE_SHIFT, coarse_shift);
  *coarse = em_encode_columns(em_summary_layout(kind), (const void *)large->data, large->len);
  if (count <= FINE_BUCKETS * 2)
    return;
  sqlite3_bind_int(sink->insert_chunk, FINE_SHIFT, fine_shift);
  *fine = em_encode_columns(em_summary_layout(kind), (const void *)small->data, small->len);
}

static GBytes *roll_up(const EmMetricRow *rows, guint count) {
  EmRollup rollup = {0};
  for (guint i = 0; i < count; i++)
    em_rollup_add_row(&rollup, &rows[i], rows[i].dur);
  return em_encode_columns(em_layout_of(EM_TRACK_METRIC), (const void *)&rollup, EM_ROLLUP_ROWS);
}

static gboolean write_chunk(EmChunkSink *sink, const Job *job, GError **error) {
  const EmLayout layout = em_layout_of(job->track.kind);
  const gint64 id = ++sink->last_chunk;
  const guint count = job->rows.count;
  g_autofree gint64 *unpacked =
      job->rows.is_plain ? NULL : em_unpack_rows(layout, em_cursor(job->rows.bytes, job->rows.size), count);
  gint64 *rows = job->rows.is_plain ? (gint64 *)(void *)job->rows.bytes : unpacked;
  em_rows_sort(layout, rows, count);
  g_autoptr(GBytes) columns = em_encode_columns(layout, rows, count), fine = NULL, coarse = NULL;
  summarise(sink, job, rows, &fine, &coarse);
  if (job->track.kind == EM_TRACK_METRIC)
    coarse = roll_up((const void *)rows, count);

  sqlite3_bind_int64(sink->insert_chunk, 1, job->id);
  sqlite3_bind_int64(sink->insert_chunk, 2, id);
  sqlite3_bind_int64(sink->insert_chunk, 3, count);
  sqlite3_bind_int64(sink->insert_chunk, 4, rows[0]);
  sqlite3_bind_int64(sink->insert_chunk, 5, em_rows_end(layout, rows, count));
  em_database_bind_bytes(sink->insert_chunk, 8, coarse);
  sqlite3_bind_int64(sink->count_rows, 1, job->id);
  sqlite3_bind_int64(sink->count_rows, 2, job->track.rows);
  return em_database_step(sink->insert_chunk, error) && em_database_step(sink->count_rows, error) &&
         insert_block(sink, EM_ROWS_BLOCK(id), columns, error) &&
         (!fine || insert_block(sink, EM_SUMMARY_BLOCK(id), fine, error));
}

static void run_job(gpointer data, gpointer user_data) {
  EmChunkSink *sink = user_data;
  g_autofree Job *job = data;
  GError *error = NULL;
  if (!em_chunk_sink_has_failed(sink))
    write_chunk(sink, job, &error);
  g_free(job->rows.bytes);

  g_mutex_lock(&sink->mutex);
  if (error)
    sink->error = error;
  sink->waiting--;
  g_cond_signal(&sink->changed);
  g_mutex_unlock(&sink->mutex);
}

EmChunkSink *em_chunk_sink_new(sqlite3 *db, GError **error) {
  EmChunkSink *sink = g_new0(EmChunkSink, 1);
  g_mutex_init(&sink->mutex);
  g_cond_init(&sink->changed);
  if (em_database_get_int(db, "SELECT max(id) / 2 FROM block", &sink->last_chunk, error) &&
      (sink->insert_chunk =
           em_database_prepare(db, "INSERT INTO chunk VALUES (?, ?, ?, ?, ?, ?, ?, ?)", error)) &&
      (sink->insert_block = em_database_prepare(db, "INSERT INTO block VALUES (?, ?)", error)) &&
      (sink->count_rows = em_database_prepare(db, "REPLACE INTO chunked VALUES (?, ?)", error)) &&
      (sink->worker = g_thread_pool_new(run_job, sink, 1, TRUE, error)))
    return sink;
  em_chunk_sink_free(sink);
  return NULL;
}

void em_chunk_sink_push(EmChunkSink *sink, EmTrackId id, const EmTrack *track, EmChunkRows rows) {
  g_mutex_lock(&sink->mutex);
  while (sink->waiting >= QUEUE_LENGTH)
    g_cond_wait(&sink->changed, &sink->mutex);
  sink->waiting++;
  g_mutex_unlock(&sink->mutex);
  Job *job = g_new(Job, 1);
  *job = (Job){id, *track, rows};
  g_thread_pool_push(sink->worker, job, NULL);
}

gboolean em_chunk_sink_drain(EmChunkSink *sink, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->mutex);
  while (sink->waiting)
    g_cond_wait(&sink->changed, &sink->mutex);
  if (sink->error)
    g_propagate_error(error, g_error_copy(sink->error));
  return !sink->error;
}

gboolean em_chunk_sink_has_failed(EmChunkSink *sink) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->mutex);
  return sink->error != NULL;
}

void em_chunk_sink_free(EmChunkSink *sink) {
  if (sink->worker)
    g_thread_pool_free(sink->worker, FALSE, TRUE);
  sqlite3_finalize(sink->insert_chunk);
  sqlite3_finalize(sink->insert_block);
  sqlite3_finalize(sink->count_rows);
  g_clear_error(&sink->error);
  g_cond_clear(&sink->changed);
  g_mutex_clear(&sink->mutex);
  g_free(sink);
}
