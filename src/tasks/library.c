/* The library is a small database, beside a folder of recordings. A task has a run for each node, and a run
 * has the state and the recording.
 *
 * Whoever runs a task holds a lock on a file of its own, from before the run is stored as running until after
 * its outcome is. A running run whose lock is free has therefore lost its recorder. */
#include "tasks/library.h"

#include "base/units.h"
#include "store/database.h"
#include "store/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x456d4c62 /* "EmLb" */
#define VERSION 1

/* Ids are never used twice, so an old id cannot come to mean another task. `state` is an EmTaskState. */
static const char schema[] =
    "CREATE TABLE task (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, created INTEGER NOT NULL,"
    "  settings TEXT NOT NULL);"
    "CREATE TABLE run (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  task INTEGER NOT NULL REFERENCES task ON DELETE CASCADE, state INTEGER NOT NULL, failure TEXT);"
    "CREATE INDEX run_of_task ON run (task);"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = " G_STRINGIFY(VERSION);

typedef struct EmTaskLock {
  int fd;
  char *path;
} Lock;

static char *path_of(const char *name) {
  return g_build_filename(g_get_user_data_dir(), "emberline", name, NULL);
}

static char *recording_path(gint64 run) {
  return path_of(em_label("recordings/%" G_GINT64_FORMAT ".emberline", run).text);
}

static char *lock_path(gint64 task) {
  return path_of(em_label("task-%" G_GINT64_FORMAT ".lock", task).text);
}

static gboolean fail_with_errno(GError **error) {
  return em_fail(error, EM_ERROR_TASK, "%s", g_strerror(errno));
}

static Lock *take_lock(gint64 task, GError **error) {
  Lock lock = {.path = lock_path(task)};
  if ((lock.fd = open(lock.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) >= 0 && flock(lock.fd, LOCK_EX) == 0)
    return g_memdup2(&lock, sizeof lock);
  fail_with_errno(error);
  if (lock.fd >= 0)
    close(lock.fd);
  g_free(lock.path);
  return NULL;
}

static void release_lock(Lock *lock) {
  unlink(lock->path);
  close(lock->fd);
  g_free(lock->path);
  g_free(lock);
}

/* Removes the file of a lock that nobody holds. */
static gboolean is_locked(gint64 task) {
  g_autofree char *path = lock_path(task);
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return errno != ENOENT;
  const gboolean is_held = flock(fd, LOCK_SH | LOCK_NB) != 0;
  if (!is_held)
    unlink(path);
  close(fd);
  return is_held;
}

void em_task_free(EmTask *task) {
  g_clear_pointer(&task->lock, release_lock);
  g_clear_pointer(&task->settings, em_task_settings_free);
  g_free(task->name);
  g_free(task->failure);
  g_free(task->path);
  g_free(task);
}

/* Turns a bare cause into the whole sentence. Returns FALSE. */
static gboolean explain(GError *cause, GError **error) {
  g_autofree char *path = path_of(NULL);
  return em_fail(error, EM_ERROR_TASK, _("Cannot use the task library in “%s”: %s."), path, cause->message);
}

static gboolean prepare_schema(sqlite3 *db, GError **error) {
  gint64 application, version, tables;
  if (!em_database_get_int(db, "PRAGMA application_id", &application, error) ||
      !em_database_get_int(db, "PRAGMA user_version", &version, error) ||
      !em_database_get_int(db, "SELECT count(*) FROM sqlite_master", &tables, error))
    return FALSE;
  if (tables == 0)
    return em_database_run(db, schema, error);
  if (application != APPLICATION_ID)
    return em_fail(error, EM_ERROR_TASK, _("its database belongs to another program"));
  return version == VERSION || em_fail(error, EM_ERROR_TASK, _("it is from a newer version of Emberline"));
}

/* Opens the library inside a transaction that excludes other writers. Closing it without a commit undoes all.
 */
static sqlite3 *begin(GError **error) {
  g_autofree char *recordings = path_of("recordings");
  g_autofree char *path = path_of("library.db");
  /* SQLite would create the file readable by all. Opening it here could drop another thread's locks on it. */
  if (g_mkdir_with_parents(recordings, 0700) != 0 ||
      (mknod(path, S_IFREG | 0600, 0) != 0 && errno == EACCES)) {
    fail_with_errno(error);
    return NULL;
  }
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
  if (!db || !em_database_run(db, "PRAGMA foreign_keys = ON; BEGIN IMMEDIATE", error) ||
      !prepare_schema(db, error))
    return NULL;
  return g_steal_pointer(&db);
}

static gboolean store_outcome(sqlite3 *db, const EmTask *task, GError **error) {
  g_autoptr(sqlite3_stmt) update =
      em_database_prepare(db, "UPDATE run SET state = ?, failure = ? WHERE task = ?", error);
  if (!update)
    return FALSE;
  sqlite3_bind_int(update, 1, task->state);
  sqlite3_bind_text(update, 2, task->failure, -1, SQLITE_STATIC);
  sqlite3_bind_int64(update, 3, task->id);
  return em_database_step(update, error);
}

/* Every task, or that with the id `only`. Those that have lost their recorder are put right on the way. */
static GPtrArray *read_tasks(sqlite3 *db, const gint64 *only, GError **error) {
  g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)em_task_free);
  g_autoptr(sqlite3_stmt) rows = em_database_prepare(
      db,
      "SELECT task.id, name, created, state, failure, run.id, settings FROM task"
      " JOIN run ON run.task = task.id WHERE ?1 IS NULL OR task.id = ?1 ORDER BY task.id DESC",
      error);
  if (!rows)
    return NULL;
  if (only)
    sqlite3_bind_int64(rows, 1, *only);
  while (sqlite3_step(rows) == SQLITE_ROW) {
    EmTask *task = g_new(EmTask, 1);
    *task = (EmTask){.id = sqlite3_column_int64(rows, 0),
                     .name = g_strdup(em_database_text(rows, 1)),
                     .created = sqlite3_column_int64(rows, 2),
                     .state = MIN((guint)sqlite3_column_int(rows, 3), EM_TASK_INTERRUPTED),
                     .failure = g_strdup(em_database_text(rows, 4)),
                     .path = recording_path(sqlite3_column_int64(rows, 5)),
                     .settings = em_task_settings_load(em_database_text(rows, 6))};
    g_ptr_array_add(tasks, task);
  }
  if (!em_database_done(rows, error))
    return NULL;
  for (guint i = 0; i < tasks->len; i++) {
    EmTask *task = g_ptr_array_index(tasks, i);
    if (task->state != EM_TASK_RUNNING || is_locked(task->id))
      continue;
    task->state = EM_TASK_INTERRUPTED;
    em_recording_recover(task->path);
    if (!store_outcome(db, task, error))
      return NULL;
  }
  return g_steal_pointer(&tasks);
}

GPtrArray *em_library_list(GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = begin(&cause);
  g_autoptr(GPtrArray) tasks = db ? read_tasks(db, NULL, &cause) : NULL;
  if (tasks && em_database_run(db, "COMMIT", &cause))
    return g_steal_pointer(&tasks);
  explain(cause, error);
  return NULL;
}

/* Gives the task its id and path. */
static gboolean insert(sqlite3 *db, EmTask *task, const char *settings, GError **error) {
  g_autoptr(sqlite3_stmt) statement =
      em_database_prepare(db, "INSERT INTO task (name, created, settings) VALUES (?, ?, ?)", error);
  if (!statement)
    return FALSE;
  sqlite3_bind_text(statement, 1, task->name, -1, SQLITE_STATIC);
  sqlite3_bind_int64(statement, 2, task->created);
  sqlite3_bind_text(statement, 3, settings, -1, SQLITE_STATIC);
  if (!em_database_step(statement, error))
    return FALSE;
  task->id = sqlite3_last_insert_rowid(db);
  g_autofree char *sql = g_strdup_printf("INSERT INTO run (task, state) VALUES (%" G_GINT64_FORMAT ", %d)",
                                         task->id, task->state);
  if (!em_database_run(db, sql, error))
    return FALSE;
  task->path = recording_path(sqlite3_last_insert_rowid(db));
  return TRUE;
}

EmTask *em_library_add(const EmTaskSettings *settings, GError **error) {
  if (!em_task_settings_check(settings, error))
    return NULL;
  g_autofree char *saved = em_task_settings_save(settings);
  g_autoptr(EmTask) task = g_new(EmTask, 1);
  *task = (EmTask){.name = em_task_settings_name(settings),
                   .created = g_get_real_time() / G_USEC_PER_SEC,
                   .state = EM_TASK_RUNNING,
                   .settings = em_task_settings_load(saved)};
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = begin(&cause);
  if (db && insert(db, task, saved, &cause) && (task->lock = take_lock(task->id, &cause)) &&
      em_database_run(db, "COMMIT", &cause))
    return g_steal_pointer(&task);
  explain(cause, error);
  return NULL;
}

gboolean em_library_run(EmTask *task, EmProgress *progress, EmCommandOutputFunc on_output, GError **error) {
  g_return_val_if_fail(task->lock, FALSE);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GError) cause = NULL;
  const gboolean ok = em_record(task->settings, &(EmNode){0}, task->path, progress, on_output, &failure);
  task->failure = ok ? NULL : g_utf8_make_valid(failure->message, -1);
  task->state = ok ? EM_TASK_FINISHED : EM_TASK_FAILED;
  g_autoptr(sqlite3) db = begin(&cause);
  const gboolean is_stored = db && store_outcome(db, task, &cause) && em_database_run(db, "COMMIT", &cause);
  g_clear_pointer(&task->lock, release_lock);
  if (!ok)
    g_propagate_error(error, g_steal_pointer(&failure));
  return ok && (is_stored || explain(cause, error));
}

gboolean em_library_delete(gint64 id, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = begin(&cause);
  g_autoptr(GPtrArray) tasks = db ? read_tasks(db, &id, &cause) : NULL;
  if (!tasks)
    return explain(cause, error);
  if (tasks->len == 0)
    return em_fail(error, EM_ERROR_TASK, _("There is no task “%s”."), em_label("%" G_GINT64_FORMAT, id).text);
  const EmTask *task = g_ptr_array_index(tasks, 0);
  if (task->state == EM_TASK_RUNNING)
    return em_fail(error, EM_ERROR_TASK, _("The task “%s” is still running; stop it first."), task->name);
  g_autofree char *sql = g_strdup_printf("DELETE FROM task WHERE id = %" G_GINT64_FORMAT "; COMMIT", id);
  if (!em_database_run(db, sql, &cause))
    return explain(cause, error);
  em_record_remove(task->path);
  return TRUE;
}
