/* Every change to the library is one transaction. Recordings are removed only for tasks that are deleted. */
#include "tasks/library.h"

#include "base/units.h"
#include "store/recording.h"
#include "tasks/library-database.h"
#include "tasks/nodes/processes.h"
#include "tasks/task-lock.h"

#include <unistd.h>

#define DAY (G_TIME_SPAN_DAY / G_USEC_PER_SEC)

static gint64 now(void) {
  return g_get_real_time() / G_USEC_PER_SEC;
}

static gboolean fail_missing(gint64 id, GError **error) {
  return em_fail(error, EM_ERROR_TASK, _("There is no task “%s”."), em_label("%" G_GINT64_FORMAT, id).text);
}

static gboolean purge(sqlite3 *db, const char *condition, gint64 value, GError **error) {
  g_autoptr(GPtrArray) tasks = em_library_read(db, condition, value, error);
  for (guint i = 0; tasks && i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    if (!em_library_execute(db, error, "DELETE FROM task WHERE id = ?", "i", task->id))
      return FALSE;
    for (guint run = 0; run < task->runs->len; run++)
      em_record_remove(((const EmRun *)g_ptr_array_index(task->runs, run))->path);
  }
  return tasks != NULL;
}

static sqlite3 *begin_tidily(GError **error) {
  g_autoptr(sqlite3) db = em_library_begin(error);
  return db && purge(db, "deleted < ?1", now() - EM_LIBRARY_KEEP_DAYS * DAY, error) ? g_steal_pointer(&db)
                                                                                    : NULL;
}

static GPtrArray *list(const char *condition, gint64 value, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = begin_tidily(&cause);
  g_autoptr(GPtrArray) tasks = db ? em_library_read(db, condition, value, &cause) : NULL;
  if (tasks) /* What was tidied on the way can wait, if the disk is full. */
    em_database_run(db, "COMMIT", NULL);
  else
    em_library_explain(cause, error);
  return g_steal_pointer(&tasks);
}

GPtrArray *em_library_list(GError **error) {
  return list("deleted IS NULL", 0, error);
}

GPtrArray *em_library_list_deleted(GError **error) {
  return list("deleted IS NOT NULL", 0, error);
}

EmTask *em_library_find(gint64 id, GError **error) {
  g_autoptr(GPtrArray) tasks = list("deleted IS NULL AND task.id = ?1", id, error);
  return tasks && (tasks->len || fail_missing(id, error)) ? g_ptr_array_steal_index(tasks, 0) : NULL;
}

/* The task may be run again from another folder, where the same command would mean something else. */
static void keep_folder(EmTaskSettings *settings) {
  const char *const *nodes = em_task_settings_nodes(settings);
  if (settings->target != EM_TARGET_COMMAND || nodes[1] || !g_str_equal(nodes[0], EM_LOCAL_NODE))
    return;
  g_autofree char *here = g_get_current_dir(), *given = g_steal_pointer(&settings->folder);
  if (given)
    settings->folder = g_path_is_absolute(given) ? g_strdup(given) : g_build_filename(here, given, NULL);
  else if (access(here, X_OK) == 0)
    settings->folder = g_steal_pointer(&here);
}

EmTask *em_library_add(const EmTaskSettings *settings, GError **error) {
  if (!em_task_settings_check(settings, error))
    return NULL;
  g_autoptr(EmTask) task = em_task_new(settings);
  keep_folder(task->settings);
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = begin_tidily(&cause);
  if (db && em_library_insert(db, task, &cause))
    task->lock = em_task_lock_take(task->id, &cause);
  if (task->lock && em_database_run(db, "COMMIT", &cause))
    return g_steal_pointer(&task);
  em_library_explain(cause, error);
  return NULL;
}

static EmRecording *open_earlier(gint64 id, const char *node) {
  g_autoptr(GPtrArray) tasks = list("task.id = ?1", id, NULL);
  const EmRun *run = tasks && tasks->len ? em_task_find_run(g_ptr_array_index(tasks, 0), node) : NULL;
  return run ? em_recording_open(run->path, NULL) : NULL;
}

static gboolean check_same_program(const EmCatalog *catalog, const EmRunningProcess *process,
                                   GError **error) {
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    const EmProcess *earlier = em_catalog_process(catalog, upid);
    const char *name = em_catalog_text(catalog, earlier->name);
    if (earlier->pid == process->pid && name)
      return g_str_equal(name, process->name) ||
             em_fail(error, EM_ERROR_TASK,
                     _("Process %d was “%s” and is now “%s”; choose the processes again."), process->pid,
                     name, process->name);
  }
  return TRUE;
}

/* Keeps a task that runs again away from other programs that have been given its pids since. */
static gboolean check_pids(const EmTask *task, EmRun *run, GError **error) {
  const EmTaskSettings *settings = task->settings;
  g_autoptr(EmRecording) earlier = settings->target == EM_TARGET_PIDS && settings->pids_from
                                       ? open_earlier(settings->pids_from, run->node)
                                       : NULL;
  if (!earlier)
    return TRUE;
  g_autoptr(EmNode) node = em_nodes_find(run->node, error);
  g_autoptr(GPtrArray) processes = node ? em_list_running_processes(node, &run->progress, error) : NULL;
  g_autoptr(EmTaskSettings) here = em_task_settings_for_node(settings, run->node);
  for (guint i = 0; processes && i < processes->len; i++) {
    const EmRunningProcess *process = g_ptr_array_index(processes, i);
    for (guint pid = 0; pid < here->pids->len; pid++)
      if (g_array_index(here->pids, gint32, pid) == process->pid &&
          !check_same_program(em_recording_catalog(earlier), process, error))
        return FALSE;
  }
  return processes != NULL;
}

static gboolean store_outcome(const EmTask *task, EmRun *run, GError **error) {
  /* Runs that end together queue here, and not at the database, where they would wait only so long. */
  static GMutex mutex;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = em_library_begin(&cause);
  return (db && em_library_store_outcome(db, run, &cause) && em_database_run(db, "COMMIT", &cause)) ||
         em_library_explain(cause, error);
}

gboolean em_library_run(EmTask *task, EmCommandOutputFunc on_output, GError **error) {
  g_return_val_if_fail(task->lock, FALSE);
  const gboolean ok = em_task_record(task, &(EmTaskHooks){on_output, check_pids, store_outcome}, error);
  g_clear_pointer(&task->lock, em_task_lock_release);
  return ok;
}

/* In `sql`, ?1 is the id and ?2 the text. */
static gboolean update(const char *sql, gint64 id, const char *text, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = em_library_begin(&cause);
  if (!db || !em_library_execute(db, &cause, sql, text ? "it" : "i", id, text))
    return em_library_explain(cause, error);
  if (sqlite3_changes(db) == 0)
    return fail_missing(id, error);
  return em_database_run(db, "COMMIT", &cause) || em_library_explain(cause, error);
}

gboolean em_library_rename(gint64 id, const char *name, GError **error) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(name, -1));
  if (!*valid)
    return em_fail(error, EM_ERROR_USAGE, _("The name is empty."));
  return update("UPDATE task SET name = ?2 WHERE id = ?1 AND deleted IS NULL", id, valid, error);
}

gboolean em_library_delete(gint64 id, GError **error) {
  g_autoptr(EmTask) task = em_library_find(id, error);
  return task && em_task_check_ended(task, error) &&
         update("UPDATE task SET deleted = strftime('%s', 'now') WHERE id = ?1", id, NULL, error);
}

gboolean em_library_restore(gint64 id, GError **error) {
  return update("UPDATE task SET deleted = NULL WHERE id = ?1", id, NULL, error);
}

gboolean em_library_purge(gint64 id, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = em_library_begin(&cause);
  return (db && purge(db, "deleted IS NOT NULL AND task.id = ?1", id, &cause) &&
          em_database_run(db, "COMMIT", &cause)) ||
         em_library_explain(cause, error);
}
