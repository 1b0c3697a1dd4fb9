/* A recording as the public SQL tables.
 *
 * They are virtual tables in a database of their own, in memory, so no query runs on the file itself.
 * Constraints on time, and on the CPU, thread or process that a track belongs to, skip whole chunks. */
#pragma once

#include "store/database.h"
#include "store/recording.h"

/* A connection on which statements can only read. It keeps a reference to the recording. */
sqlite3 *em_sql_connect(EmRecording *recording, GError **error);
/* The byte of `sql` at which the last error of `db` lies, or -1. The failed statement begins at `start`. */
int em_sql_error_place(sqlite3 *db, const char *sql, const char *start);
/* The message, with the line and column of `place` unless that is -1; to be freed. */
char *em_sql_locate_error(const char *message, const char *sql, int place);
/* Writes the same tables as plain ones into the empty file `path`. Errors give the bare cause. */
gboolean em_sql_export(EmRecording *recording, const char *path, GError **error);
