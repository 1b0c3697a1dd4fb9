#include "store/amend.h"

#include "base/output.h"
#include "store/chunk-sink.h"
#include "store/recording-private.h"
#include "store/schema.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

EmCatalog *em_catalog_copy(const EmCatalog *catalog) {
  EmCatalog *copy = em_catalog_new();
  em_catalog_take_strings(copy, catalog);
  for (int table = 0; table < EM_N_CATALOG_TABLES; table++)
    g_array_append_vals(g_array_set_size(copy->tables[table], 0), catalog->tables[table]->data,
                        catalog->tables[table]->len);
  return copy;
}

static gboolean write_frames(sqlite3 *db, EmCatalog *catalog, const GArray *frames, GError **error) {
  EmChunkSink *sink = em_chunk_sink_new(db, error);
  if (!sink)
    return FALSE;
  const EmLayout layout = em_layout_of(EM_TRACK_FRAME);
  const EmTrackId id = em_catalog_add(catalog, EM_TRACKS);
  EmTrack *track = em_catalog_track(catalog, id);
  track->kind = EM_TRACK_FRAME;
  while (track->rows < frames->len) {
    const guint count = MIN(frames->len - track->rows, EM_CHUNK_ROWS);
    gint64 previous[EM_MAX_CELLS] = {0};
    guint8 *packed = g_malloc(count * EM_PACKED_ROW_MAX), *end = packed;
    for (guint i = 0; i < count; i++)
      end =
          em_pack_row(layout, (const void *)&g_array_index(frames, EmFrameRow, track->rows++), previous, end);
    em_chunk_sink_push(sink, id, track, (EmChunkRows){packed, end - packed, count});
  }
  const gboolean ok = em_chunk_sink_drain(sink, error);
  em_chunk_sink_free(sink);
  return ok;
}

static gboolean write_changes(const char *path, guint32 saved_strings, EmCatalog *catalog,
                              const GArray *frames, GError **error) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, error);
  EmSavedCatalog saved = {.strings = saved_strings};
  const gboolean ok =
      db && em_database_run(db, "BEGIN IMMEDIATE; DELETE FROM warning", error) &&
      em_schema_add_columns(db, error) && (!frames || write_frames(db, catalog, frames, error)) &&
      em_schema_save_catalog(db, catalog, &saved, error) && em_database_run(db, "COMMIT", error);
  em_saved_catalog_clear(&saved);
  return ok;
}

static gboolean has_log(EmRecording *recording) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->mutex);
  gint64 is_wal = FALSE;
  em_database_get_int(recording->db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &is_wal, NULL);
  return is_wal != 0;
}

/* A rollback journal would not do: readers cannot undo one that an interruption has left. So a copy takes the
 * file's place, unless it has a write-ahead log, which has to stay with it and is as safe. */
gboolean em_recording_amend(EmRecording *recording, const char *path, EmCatalog *catalog,
                            const GArray *frames, GError **error) {
  const guint32 strings = recording->stored_strings;
  struct stat status;
  if (stat(path, &status) != 0 || access(path, W_OK) != 0 ||
      !(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
    return em_fail(error, EM_ERROR_OUTPUT, _("the recording is read-only; make a copy that can be written"));
  if (has_log(recording))
    return em_catalog_get(catalog, EM_KEY_COLLECT) && !em_catalog_get(catalog, EM_KEY_END_REASON)
               ? em_fail(
                     error, EM_ERROR_OUTPUT,
                     _("the recording is not finished; wait for its end, or copy it with “emberline import”"))
               : write_changes(path, strings, catalog, frames, error);

  g_autoptr(EmOutput) output = em_output_open_named(path, NULL);
  if (!output)
    return em_fail(error, EM_ERROR_OUTPUT, _("its folder cannot be written; copy the recording to another"));
  const int fd = fileno(output->stream);
  if (!em_recording_copy(recording, output->temporary, error) ||
      !write_changes(output->temporary, strings, catalog, frames, error))
    return FALSE;
  /* Only root can keep another user's ownership, and the file is as good without. */
  G_GNUC_UNUSED const int has_other_owner = fchown(fd, status.st_uid, status.st_gid);
  return (fchmod(fd, status.st_mode & ACCESSPERMS) == 0 && fsync(fd) == 0 &&
          em_output_commit(output, NULL)) ||
         em_fail(error, EM_ERROR_OUTPUT, "%s", g_strerror(errno));
}
