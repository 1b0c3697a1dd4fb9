#include "tasks/library-database.h"

#include "base/units.h"
#include "store/recording.h"
#include "tasks/library-repair.h"
#include "tasks/library.h"
#include "tasks/task-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x456d4c62 /* "EmLb" */

/* Entry N takes the database from version N to the next; a new one passes through them all.
 * Ids are never used twice, so an old id cannot come to mean another task. `state` is an EmTaskState, and
 * `deleted` the time of deletion. */
static const char *const migrations[] = {
    ("CREATE TABLE task (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, created INTEGER NOT NULL,"
     "  settings TEXT NOT NULL);"
     "CREATE TABLE run (id INTEGER PRIMARY KEY AUTOINCREMENT,"
     "  task INTEGER NOT NULL REFERENCES task ON DELETE CASCADE, state INTEGER NOT NULL, failure TEXT);"
     "CREATE INDEX run_of_task ON run (task);"
     "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = 1"),
     ("ALTER TABLE task ADD COLUMN deleted INTEGER;"
      "ALTER TABLE task ADD COLUMN is_imported INTEGER NOT NULL DEFAULT 0;"
      "ALTER TABLE run ADD COLUMN node TEXT NOT NULL DEFAULT '" EM_LOCAL_NODE "';"
      "CREATE TABLE template (name TEXT PRIMARY KEY NOT NULL, settings TEXT NOT NULL);"
      "PRAGMA user_version = 2"),
};

char *em_library_file(const char *name) {
  return g_build_filename(g_get_user_data_dir(), "emberline", name, NULL);
}

char *em_library_path(void) {
  return em_library_file("library.db");
}

char *em_library_recording_path(gint64 run) {
  return em_library_file(em_label("recordings/%" G_GINT64_FORMAT ".emberline", run).text);
}

static void identify(EmRun *run, gint64 id) {
  run->id = id;
  g_free(run->path);
  run->path = em_library_recording_path(id);
}

gboolean em_library_fail_with_errno(GError **error) {
  return em_fail(error, EM_ERROR_TASK, "%s", g_strerror(errno));
}

gboolean em_library_explain(const GError *cause, GError **error) {
  g_autofree char *path = em_library_file(NULL);
  return em_fail(error, EM_ERROR_TASK, _("Cannot use the task library in “%s”: %s."), path, cause->message);
}

static gboolean prepare_schema(sqlite3 *db, gboolean *is_new, GError **error) {
  gint64 application, version, tables;
  if (!em_database_get_int(db, "PRAGMA application_id", &application, error) ||
      !em_database_get_int(db, "PRAGMA user_version", &version, error) ||
      !em_database_get_int(db, "SELECT count(*) FROM sqlite_master", &tables, error))
    return FALSE;
  if (tables > 0 && application != APPLICATION_ID)
    return em_fail(error, EM_ERROR_TASK, _("its database belongs to another program"));
  if ((guint64)version > G_N_ELEMENTS(migrations))
    return em_fail(error, EM_ERROR_TASK, _("it is from a newer version of Emberline"));
  *is_new = tables == 0;
  for (gsize i = tables ? version : 0; i < G_N_ELEMENTS(migrations); i++)
    if (!em_database_run(db, migrations[i], error))
      return FALSE;
  return TRUE;
}

/* The library is small, so all its pages are checked each time. */
static gboolean check_pages(sqlite3 *db, gboolean *is_damaged, GError **error) {
  gint64 faults = 0;
  if (!em_database_get_int(db, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'", &faults,
                           error))
    return FALSE;
  *is_damaged = faults > 0;
  return !*is_damaged || em_fail(error, EM_ERROR_TASK, _("its database is damaged"));
}

/* An empty database gets the tasks whose recordings are there, or new ones would overwrite those. */
static sqlite3 *connect_to(const char *path, gboolean *is_damaged, GError **error) {
  /* SQLite would create the file readable by all. Opening it here could drop another thread's locks on it. */
  if (mknod(path, S_IFREG | 0600, 0) != 0 && errno == EACCES) {
    em_library_fail_with_errno(error);
    return NULL;
  }
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
  gboolean is_new = FALSE;
  if (db && em_database_run(db, "PRAGMA foreign_keys = ON; BEGIN IMMEDIATE", error) &&
      prepare_schema(db, &is_new, error) && check_pages(db, is_damaged, error) &&
      (!is_new || (em_library_rebuild(db, error) && em_database_run(db, "COMMIT; BEGIN IMMEDIATE", error))))
    return g_steal_pointer(&db);
  *is_damaged |= db && (sqlite3_errcode(db) == SQLITE_CORRUPT || sqlite3_errcode(db) == SQLITE_NOTADB);
  return NULL;
}

sqlite3 *em_library_begin(GError **error) {
  g_autofree char *recordings = em_library_file("recordings"), *path = em_library_path();
  if (g_mkdir_with_parents(recordings, 0700) != 0) {
    em_library_fail_with_errno(error);
    return NULL;
  }
  gboolean is_damaged = FALSE;
  sqlite3 *db = connect_to(path, &is_damaged, error);
  if (!is_damaged)
    return db;
  /* Of several who find it damaged, one sets it aside, and the others then find the new one. */
  const int lock = open(recordings, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(lock, LOCK_EX);
  g_clear_error(error);
  is_damaged = FALSE;
  db = connect_to(path, &is_damaged, error);
  if (is_damaged && em_library_set_aside()) {
    g_clear_error(error);
    db = connect_to(path, &is_damaged, error);
  }
  if (lock >= 0)
    close(lock);
  return db;
}

gboolean em_library_execute(sqlite3 *db, GError **error, const char *sql, const char *types, ...) {
  g_autoptr(sqlite3_stmt) statement = em_database_prepare(db, sql, error);
  if (!statement)
    return FALSE;
  va_list values;
  va_start(values, types);
  for (int i = 0; types[i]; i++) {
    if (types[i] == 'i')
      sqlite3_bind_int64(statement, i + 1, va_arg(values, gint64));
    else
      sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
  }
  va_end(values);
  return em_database_step(statement, error);
}

gboolean em_library_store_outcome(sqlite3 *db, const EmRun *run, GError **error) {
  return em_library_execute(db, error, "UPDATE run SET state = ?, failure = ? WHERE id = ?", "iti",
                            (gint64)run->state, run->failure, run->id);
}

/* On a full disk the state cannot be stored, and is found anew each time. */
static void put_right(sqlite3 *db, EmTask *task) {
  em_task_update_state(task);
  if (task->state != EM_TASK_RUNNING || em_task_lock_is_held(task->id))
    return;
  for (guint i = 0; i < task->runs->len; i++) {
    EmRun *run = g_ptr_array_index(task->runs, i);
    if (run->state != EM_TASK_RUNNING)
      continue;
    run->state = EM_TASK_INTERRUPTED;
    em_recording_recover(run->path);
    if (em_recording_was_never_committed(run->path))
      em_record_remove(run->path);
    em_library_store_outcome(db, run, NULL);
  }
  em_task_update_state(task);
}

enum { TASK_ID, NAME, CREATED, IS_IMPORTED, SETTINGS, RUN_ID, NODE, STATE, FAILURE };

static EmTask *read_task(sqlite3_stmt *row) {
  EmTask *task = em_task_new_empty(em_task_settings_load(em_database_text(row, SETTINGS)));
  task->id = sqlite3_column_int64(row, TASK_ID);
  task->name = g_strdup(em_database_text(row, NAME));
  task->created = sqlite3_column_int64(row, CREATED);
  task->is_imported = sqlite3_column_int(row, IS_IMPORTED) != 0;
  if (task->settings->target == EM_TARGET_PIDS && !task->settings->pids_from)
    task->settings->pids_from = task->id;
  return task;
}

GPtrArray *em_library_read(sqlite3 *db, const char *condition, gint64 value, GError **error) {
  g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)em_task_free);
  g_autofree char *sql =
      g_strdup_printf("SELECT task.id, name, created, is_imported, settings, run.id, node, state, failure"
                      " FROM task JOIN run ON run.task = task.id WHERE %s ORDER BY task.id DESC, run.id",
                      condition);
  g_autoptr(sqlite3_stmt) rows = em_database_prepare(db, sql, error);
  if (!rows)
    return NULL;
  if (sqlite3_bind_parameter_count(rows) > 0)
    sqlite3_bind_int64(rows, 1, value);
  for (EmTask *task = NULL; sqlite3_step(rows) == SQLITE_ROW;) {
    if (!task || task->id != sqlite3_column_int64(rows, TASK_ID)) {
      task = read_task(rows);
      g_ptr_array_add(tasks, task);
    }
    identify(em_task_add_run(task, em_database_text(rows, NODE), sqlite3_column_int(rows, STATE),
                             g_strdup(em_database_text(rows, FAILURE))),
             sqlite3_column_int64(rows, RUN_ID));
  }
  if (!em_database_done(rows, error))
    return NULL;
  for (guint i = 0; i < tasks->len; i++)
    put_right(db, g_ptr_array_index(tasks, i));
  return g_steal_pointer(&tasks);
}

gboolean em_library_insert(sqlite3 *db, EmTask *task, GError **error) {
  g_autofree char *settings = em_task_settings_save(task->settings);
  if (!em_library_execute(
          db, error,
          "INSERT INTO task (id, name, created, is_imported, settings) VALUES (nullif(?, 0), ?, ?, ?, ?)",
          "itiit", task->id, task->name, task->created, (gint64)task->is_imported, settings))
    return FALSE;
  task->id = sqlite3_last_insert_rowid(db);
  for (guint i = 0; i < task->runs->len; i++) {
    EmRun *run = g_ptr_array_index(task->runs, i);
    if (!em_library_execute(
            db, error, "INSERT INTO run (id, task, node, state, failure) VALUES (nullif(?, 0), ?, ?, ?, ?)",
            "iitit", run->id, task->id, run->node, (gint64)run->state, run->failure))
      return FALSE;
    identify(run, sqlite3_last_insert_rowid(db));
  }
  return TRUE;
}
