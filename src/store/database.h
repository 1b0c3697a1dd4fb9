/* The little that every user of SQLite here shares: cleanup, errors and blobs. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* `path` is a file name, never a URI. The schema of the file is not trusted to run anything. */
sqlite3 *em_database_open(const char *path, int flags, GError **error);
/* For reading a file with a write-ahead log, or in that mode, where nothing can be created beside it. */
sqlite3 *em_database_open_frozen(const char *path, gboolean has_log, GError **error);
/* Sets `error` to the connection's last failure, as a bare cause for the caller to explain. Returns FALSE. */
gboolean em_database_fail(sqlite3 *db, GError **error);
gboolean em_database_run(sqlite3 *db, const char *sql, GError **error);
sqlite3_stmt *em_database_prepare(sqlite3 *db, const char *sql, GError **error);
/* Runs a statement that returns no rows, and readies it for the next use. */
gboolean em_database_step(sqlite3_stmt *statement, GError **error);
/* After a loop over sqlite3_step(): whether it ended because there were no more rows. */
gboolean em_database_done(sqlite3_stmt *statement, GError **error);
/* The first cell that the query returns. */
gboolean em_database_get_int(sqlite3 *db, const char *sql, gint64 *value, GError **error);

/* `bytes` must outlive the next step. NULL binds NULL. */
void em_database_bind_bytes(sqlite3_stmt *statement, int index, GBytes *bytes);
/* Borrowed until the next step; NULL for NULL. */
const char *em_database_text(sqlite3_stmt *statement, int column);
/* Unpacks a blob of em_compress(); NULL if it is damaged. */
GBytes *em_database_unpack(sqlite3_stmt *statement, int column);
