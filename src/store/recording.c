/* Opening and closing a recording. */
#include "store/log.h"
#include "store/portal.h"
#include "store/recording-private.h"
#include "store/schema.h"

#include <unistd.h>

/* What opening may unpack: this much, and this many times the file's size. */
#define UNPACKED_FREELY (256 << 20)
#define UNPACKED_RATIO_MAX 200

static gboolean add_to_tails(EmRecording *recording, GBytes *entry) {
  EmCursor cursor = em_cursor(g_bytes_get_data(entry, NULL), g_bytes_get_size(entry));
  while (em_cursor_left(&cursor)) {
    const guint64 id = em_cursor_varint(&cursor), first = em_cursor_varint(&cursor),
                  count = em_cursor_varint(&cursor);
    const EmCursor packed = em_cursor_take(&cursor, em_cursor_varint(&cursor));
    if (cursor.failed || id == 0 || id >= em_catalog_count(recording->catalog, EM_TRACKS) ||
        count > EM_CHUNK_ROWS || count > em_cursor_left(&packed))
      return FALSE;
    EmTrack *track = em_catalog_track(recording->catalog, id);
    EmTail *tail = &recording->tails[id];
    if (first < (guint64)track->rows)
      continue;
    if (!tail->packed)
      tail->packed = g_byte_array_new();
    g_byte_array_append(tail->packed, packed.at, em_cursor_left(&packed));
    if ((tail->count += count) > EM_CHUNK_ROWS)
      return FALSE;
    track->rows += (gint64)count;
  }
  return TRUE;
}

static gboolean load_tails(EmRecording *recording, gint64 *budget, GError **error) {
  g_autoptr(sqlite3_stmt) select =
      em_database_prepare(recording->db, "SELECT data FROM tail ORDER BY id", error);
  if (!select)
    return FALSE;
  while (sqlite3_step(select) == SQLITE_ROW) {
    g_autoptr(GBytes) entry = em_schema_unpack(select, 0, budget);
    if (!entry || !add_to_tails(recording, entry))
      return em_schema_fail_damaged(error);
  }
  return em_database_done(select, error);
}

/* One transaction, so that the catalog, the tail and the last block agree even while a recorder writes. */
static gboolean load(EmRecording *recording, GError **error) {
  sqlite3 *db = recording->db;
  if (!em_database_run(db, "BEGIN", error) || !em_schema_check(db, error) ||
      !em_database_get_int(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                           &recording->size, error))
    return FALSE;
  gint64 budget = UNPACKED_FREELY + UNPACKED_RATIO_MAX * recording->size;
  if (!(recording->catalog = em_schema_load_catalog(db, &budget, &recording->stored_strings, error)))
    return FALSE;
  recording->tails = g_new0(EmTail, em_catalog_count(recording->catalog, EM_TRACKS));
  recording->chunks = g_new0(GArray *, em_catalog_count(recording->catalog, EM_TRACKS));
  return load_tails(recording, &budget, error) &&
         em_database_get_int(db, "SELECT max(id) FROM block", &recording->last_block, error) &&
         em_database_run(db, "COMMIT", error) &&
         (recording->select_block = em_database_prepare(db, "SELECT data FROM block WHERE id = ?", error)) &&
         (recording->select_chunks = em_database_prepare(
              db,
              "SELECT id, ts_first, ts_end, fine_shift, coarse_shift, coarse, rows FROM chunk"
              " WHERE track = ? AND id <= ? ORDER BY ts_first, id",
              error));
}

/* A reader can neither undo a change that was cut short, nor follow a log from a folder that is read-only. */
static sqlite3 *connect_to(const char *path, GError **error) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, error);
  if (!db || em_database_run(db, "PRAGMA schema_version", NULL))
    return g_steal_pointer(&db);
  const int cause = sqlite3_extended_errcode(db);
  if (cause == SQLITE_READONLY_ROLLBACK)
    em_recording_recover(path);
  else if (sqlite3_errcode(db) == SQLITE_CANTOPEN || sqlite3_errcode(db) == SQLITE_READONLY ||
           sqlite3_errcode(db) == SQLITE_IOERR)
    return em_database_open_frozen(path, em_log_has_data(path), error);
  return g_steal_pointer(&db);
}

EmRecording *em_recording_open(const char *path, GError **error) {
  g_autoptr(EmRecording) recording = g_atomic_rc_box_new0(EmRecording);
  g_mutex_init(&recording->mutex);
  g_mutex_init(&recording->stacks_mutex);
  recording->cache = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)em_block_unref);
  /* The recorder may begin or end meanwhile. */
  const gboolean was_written = em_log_is_locked(path);
  if (!em_portal_check_whole(path, error) || !(recording->db = connect_to(path, error)) ||
      !load(recording, error))
    return NULL;

  EmCatalog *catalog = recording->catalog;
  if (em_catalog_get(catalog, EM_KEY_COLLECT) && !em_catalog_get(catalog, EM_KEY_END_REASON) &&
      !was_written && !em_log_is_locked(path))
    em_catalog_set(catalog, EM_KEY_END_REASON, em_span(EM_END_INTERRUPTED));
  const gint64 start = em_catalog_get_int(catalog, EM_KEY_START),
               end = em_catalog_get_int(catalog, EM_KEY_END);
  recording->has_time = start > -EM_TIME_MAX && end >= start && end < EM_TIME_MAX;
  recording->span = recording->has_time ? (EmRange){start, MAX(end, start + 1)} : (EmRange){0, 1};
  recording->limits = (EmIdLimits){em_strings_count(catalog->strings), em_catalog_count(catalog, EM_THREADS),
                                   em_catalog_count_rows(catalog, EM_TRACK_STACK) + 1};
  return g_steal_pointer(&recording);
}

static void clear(gpointer data) {
  EmRecording *recording = data;
  for (EmTrackId id = 0; recording->catalog && id < em_catalog_count(recording->catalog, EM_TRACKS); id++) {
    g_clear_pointer(&recording->tails[id].packed, g_byte_array_unref);
    g_clear_pointer(&recording->chunks[id], g_array_unref);
  }
  g_free(recording->tails);
  g_free(recording->chunks);
  g_hash_table_unref(recording->cache);
  g_clear_pointer(&recording->stacks, em_stacks_free);
  g_clear_pointer(&recording->stack_order, em_stack_order_free);
  g_clear_pointer(&recording->syscalls, g_array_unref);
  g_clear_pointer(&recording->catalog, em_catalog_free);
  sqlite3_finalize(recording->select_block);
  sqlite3_finalize(recording->select_chunks);
  sqlite3_close_v2(recording->db);
  g_mutex_clear(&recording->mutex);
  g_mutex_clear(&recording->stacks_mutex);
}

EmRecording *em_recording_ref(EmRecording *recording) {
  return g_atomic_rc_box_acquire(recording);
}

void em_recording_unref(EmRecording *recording) {
  g_atomic_rc_box_release_full(recording, clear);
}

void em_recording_note_damage(EmRecording *recording) {
  if (g_atomic_int_compare_and_exchange(&recording->damaged, FALSE, TRUE) && recording->is_disposable)
    unlink(sqlite3_db_filename(recording->db, "main"));
}

void em_recording_delete_if_damaged(EmRecording *recording) {
  recording->is_disposable = TRUE;
}

gboolean em_recording_check(EmRecording *recording, GError **error) {
  return !g_atomic_int_get(&recording->damaged) ||
         em_fail(
             error, EM_ERROR_INPUT, "%s",
             recording->is_disposable
                 ? _("The copy in the cache was damaged, so these results are incomplete. Open the file again.")
                 : _("Part of the recording is damaged, so these results are incomplete."));
}

void em_recording_recover(const char *path) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  if (!db)
    return;
  sqlite3_busy_timeout(db, 0);
  em_database_run(db, "PRAGMA journal_mode = DELETE", NULL);
}

gboolean em_recording_was_never_committed(const char *path) {
  g_autoptr(sqlite3) db = connect_to(path, NULL);
  gint64 tables = 0;
  return db && em_database_get_int(db, "SELECT count(*) FROM sqlite_schema", &tables, NULL) && tables == 0;
}

gboolean em_recording_copy(EmRecording *recording, const char *path, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->mutex);
  g_autoptr(sqlite3_stmt) copy = em_database_prepare(recording->db, "VACUUM INTO ?", error);
  if (!copy)
    return FALSE;
  sqlite3_bind_text(copy, 1, g_canonicalize_filename(path, NULL), -1, g_free);
  return em_database_step(copy, error);
}

const EmCatalog *em_recording_catalog(const EmRecording *recording) {
  return recording->catalog;
}

gboolean em_recording_has_time(const EmRecording *recording) {
  return recording->has_time;
}

EmRange em_recording_span(const EmRecording *recording) {
  return recording->span;
}

gint64 em_recording_size(const EmRecording *recording) {
  return recording->size;
}
