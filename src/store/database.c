#include "store/database.h"

#include "store/codec.h"
#include "store/portal.h"

#define BUSY_TIMEOUT_MS 10000

static sqlite3 *open_named(const char *name, int flags, GError **error) {
  g_autoptr(sqlite3) db = NULL;
  em_portal_adapt_sqlite();
  if (sqlite3_open_v2(name, &db, flags, NULL) != SQLITE_OK) {
    em_database_fail(db, error);
    return NULL;
  }
  sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  return g_steal_pointer(&db);
}

sqlite3 *em_database_open(const char *path, int flags, GError **error) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  return open_named(absolute, flags, error);
}

/* A connection that holds the file alone keeps the log's index in its own memory. */
sqlite3 *em_database_open_frozen(const char *path, gboolean has_log, GError **error) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL),
                  *file = g_filename_to_uri(absolute, NULL, NULL),
                  *uri = g_strconcat(file, has_log ? "?vfs=unix-none" : "?immutable=1", NULL);
  g_autoptr(sqlite3) db =
      open_named(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, error);
  return db && em_database_run(db, "PRAGMA locking_mode = EXCLUSIVE", error) ? g_steal_pointer(&db) : NULL;
}

gboolean em_database_fail(sqlite3 *db, GError **error) {
  const int code = sqlite3_errcode(db), system = sqlite3_system_errno(db);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return em_fail(error, EM_ERROR_INPUT, _("the recording is cut off or damaged"));
  const gboolean from_system = system && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR);
  const gboolean writing = code == SQLITE_FULL || code == SQLITE_READONLY;
  return em_fail(error, writing ? EM_ERROR_OUTPUT : EM_ERROR_INPUT, "%s",
                 from_system ? g_strerror(system) : sqlite3_errmsg(db));
}

gboolean em_database_run(sqlite3 *db, const char *sql, GError **error) {
  return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || em_database_fail(db, error);
}

sqlite3_stmt *em_database_prepare(sqlite3 *db, const char *sql, GError **error) {
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
    em_database_fail(db, error);
  return statement;
}

gboolean em_database_step(sqlite3_stmt *statement, GError **error) {
  sqlite3_step(statement);
  return em_database_done(statement, error);
}

gboolean em_database_done(sqlite3_stmt *statement, GError **error) {
  return sqlite3_reset(statement) == SQLITE_OK || em_database_fail(sqlite3_db_handle(statement), error);
}

gboolean em_database_get_int(sqlite3 *db, const char *sql, gint64 *value, GError **error) {
  g_autoptr(sqlite3_stmt) statement = em_database_prepare(db, sql, error);
  if (!statement)
    return FALSE;
  *value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  return em_database_done(statement, error);
}

void em_database_bind_bytes(sqlite3_stmt *statement, int index, GBytes *bytes) {
  if (bytes)
    sqlite3_bind_blob64(statement, index, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                        SQLITE_STATIC);
  else
    sqlite3_bind_null(statement, index);
}

const char *em_database_text(sqlite3_stmt *statement, int column) {
  return (const char *)sqlite3_column_text(statement, column);
}

GBytes *em_database_unpack(sqlite3_stmt *statement, int column) {
  const void *data = sqlite3_column_blob(statement, column);
  return em_decompress(data, sqlite3_column_bytes(statement, column));
}
