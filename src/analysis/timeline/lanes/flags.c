#include "analysis/timeline/lanes/flags.h"

#include "store/database.h"
#include "store/rows.h"
#include "store/schema.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

static void clear_flag(gpointer data) {
  g_free(((EmFlag *)data)->name);
  g_free(((EmFlag *)data)->note);
}

GArray *em_flags_new(void) {
  GArray *flags = g_array_new(FALSE, FALSE, sizeof(EmFlag));
  g_array_set_clear_func(flags, clear_flag);
  return flags;
}

/* NULL for a pipe, which cannot be opened again. */
static char *path_outside(const char *path) {
  g_autofree char *real = g_str_equal(path, "-") ? NULL : realpath(path, NULL);
  if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
    return NULL;
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
  return g_strdup_printf("%s/emberline/flags/%.32s.sqlite", g_get_user_data_dir(), digest);
}

/* NULL unless the file is a recording. A foreign file is never opened for writing. */
static sqlite3 *open_recording(const char *path) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READONLY, NULL);
  return db && em_schema_check(db, NULL) ? g_steal_pointer(&db) : NULL;
}

static char *read_text(sqlite3_stmt *select, int column) {
  const char *text = em_database_text(select, column);
  return g_utf8_make_valid(text ? text : "", -1);
}

static gboolean read_flags(sqlite3 *db, GArray *flags, GError **error) {
  gint64 tables = 0;
  if (!em_database_get_int(db, "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = 'flag'",
                           &tables, error))
    return FALSE;
  if (tables == 0)
    return TRUE;
  g_autoptr(sqlite3_stmt) select =
      em_database_prepare(db, "SELECT ts, color, name, note FROM flag ORDER BY ts", error);
  while (select && sqlite3_step(select) == SQLITE_ROW) {
    const EmFlag flag = {CLAMP(sqlite3_column_int64(select, 0), -EM_TIME_MAX, EM_TIME_MAX),
                         (guint)sqlite3_column_int(select, 1) % EM_N_FLAG_COLORS, read_text(select, 2),
                         read_text(select, 3)};
    g_array_append_val(flags, flag);
  }
  return select && em_database_done(select, error);
}

static gboolean write_flags(const char *path, int mode, const GArray *flags, GError **error) {
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE | mode, error);
  if (!db || !em_database_run(db,
                              "BEGIN IMMEDIATE; DROP TABLE IF EXISTS flag;"
                              "CREATE TABLE flag (ts INTEGER, color INTEGER, name TEXT, note TEXT)",
                              error))
    return FALSE;
  g_autoptr(sqlite3_stmt) insert = em_database_prepare(db, "INSERT INTO flag VALUES (?, ?, ?, ?)", error);
  for (guint i = 0; insert && i < flags->len; i++) {
    const EmFlag *flag = &g_array_index(flags, EmFlag, i);
    sqlite3_bind_int64(insert, 1, flag->ts);
    sqlite3_bind_int64(insert, 2, flag->color);
    sqlite3_bind_text(insert, 3, flag->name, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 4, flag->note, -1, SQLITE_STATIC);
    if (!em_database_step(insert, error))
      return FALSE;
  }
  return insert && em_database_run(db, "COMMIT", error);
}

static gboolean save_inside(const GArray *flags, const char *path, const char *outside) {
  g_autoptr(sqlite3) recording = open_recording(path);
  GStatBuf status;
  /* The mode counts too, since root may write what its owner made read-only. */
  if (!recording || access(path, W_OK) != 0 || g_stat(path, &status) != 0 || !(status.st_mode & 0222) ||
      !write_flags(path, 0, flags, NULL))
    return FALSE;
  return g_unlink(outside) == 0 || !g_file_test(outside, G_FILE_TEST_EXISTS);
}

GArray *em_flags_load(const char *path, gboolean is_growing, GError **error) {
  g_autoptr(GArray) flags = em_flags_new();
  g_autofree char *outside = path_outside(path);
  if (!outside)
    return g_steal_pointer(&flags);
  GStatBuf status;
  /* A first save that failed leaves an empty file. */
  const gboolean is_outside = g_stat(outside, &status) == 0 && status.st_size > 0;
  g_autoptr(sqlite3) db =
      is_outside ? em_database_open(outside, SQLITE_OPEN_READONLY, error) : open_recording(path);
  if (db ? !read_flags(db, flags, error) : is_outside) {
    g_prefix_error(error, _("The flags in “%s” cannot be read: "), is_outside ? outside : path);
    return NULL;
  }
  if (is_outside && !is_growing)
    save_inside(flags, path, outside);
  return g_steal_pointer(&flags);
}

gboolean em_flags_save(const GArray *flags, const char *path, gboolean is_growing, GError **error) {
  g_autofree char *outside = path_outside(path);
  if (!outside)
    return em_fail(error, EM_ERROR_OUTPUT,
                   _("Flags are kept only for a file, so these last until it is closed."));
  if (!is_growing && save_inside(flags, path, outside))
    return TRUE;
  g_autofree char *folder = g_path_get_dirname(outside);
  g_mkdir_with_parents(folder, 0700);
  if (write_flags(outside, SQLITE_OPEN_CREATE, flags, error))
    return TRUE;
  g_prefix_error(error, _("The flags cannot be saved in “%s”: "), folder);
  return FALSE;
}
