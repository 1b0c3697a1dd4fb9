/* The library's database, beside its folder of recordings. For src/tasks only. Errors give the bare cause. */
#pragma once

#include "store/database.h"
#include "tasks/task.h"

/* The path of a file in the library's folder, or of that folder for NULL. */
char *em_library_file(const char *name);
char *em_library_recording_path(gint64 run);
gboolean em_library_fail_with_errno(GError **error);
/* Turns a bare cause into the whole sentence. Returns FALSE. */
gboolean em_library_explain(const GError *cause, GError **error);

/* Opens the library inside a transaction that excludes other writers. Closing it without a commit undoes all.
 */
sqlite3 *em_library_begin(GError **error);
/* Runs one statement. `types` has a letter for each parameter: i for a gint64, t for text or NULL. */
gboolean em_library_execute(sqlite3 *db, GError **error, const char *sql, const char *types, ...);

/* EmTask, newest first, for which `condition` holds. That is SQL, in which ?1 is `value`. Runs that have lost
 * their recorder are put right on the way. */
GPtrArray *em_library_read(sqlite3 *db, const char *condition, gint64 value, GError **error);
/* Gives the task and each run an id, unless they have one, and each run its path. */
gboolean em_library_insert(sqlite3 *db, EmTask *task, GError **error);
gboolean em_library_store_outcome(sqlite3 *db, const EmRun *run, GError **error);
