/* A recording as the public SQL tables.
 *
 * They are virtual tables in a database of their own, in memory, so no query runs on the file itself.
 * Constraints on time, and on the CPU, thread or process that a track belongs to, skip whole chunks. */
#pragma once

#include "store/database.h"
#include "store/recording.h"

/* A connection on which statements can only read. It keeps a reference to the recording. */
sqlite3 *em_sql_connect(EmRecording *recording, GError **error);
/* Writes the same tables as plain ones into the empty file `path`. Errors give the bare cause. */
gboolean em_sql_export(EmRecording *recording, const char *path, GError **error);
