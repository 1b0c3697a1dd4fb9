#include "tasks/library-repair.h"

#include "base/units.h"
#include "store/recording.h"
#include "tasks/library-database.h"
#include "tasks/library.h"

#include <stdio.h>
#include <sys/stat.h>

/* The runs of one task start within this many seconds of one another. */
#define SAME_START 120

static char *notice;

char *em_library_take_notice(void) {
  return g_atomic_pointer_exchange(&notice, NULL);
}

gboolean em_library_set_aside(void) {
  g_autofree char *path = em_library_path(), *aside = NULL;
  for (int number = 1; !aside || g_file_test(aside, G_FILE_TEST_EXISTS); number++) {
    g_free(aside);
    aside = em_library_file(em_label("library-damaged-%d.db", number).text);
  }
  g_autofree char *journal = g_strconcat(path, "-journal", NULL),
                  *journal_aside = g_strconcat(aside, "-journal", NULL);
  rename(journal, journal_aside);
  if (rename(path, aside) != 0)
    return FALSE;
  g_free(g_atomic_pointer_exchange(
      &notice,
      g_strdup_printf(
          _("The task library was damaged, and has been rebuilt from its recordings. The old one is “%s”."),
          aside)));
  return TRUE;
}

static gint compare_ids(gconstpointer a, gconstpointer b) {
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

/* The ids (gint64) of the runs that have a file, rising. */
static GArray *list_runs(void) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
  g_autofree char *folder = em_library_file("recordings");
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  for (const char *name; files && (name = g_dir_read_name(files));) {
    EmSpan rest = em_span(name);
    gint64 id = 0;
    if (em_span_take_int(&rest, &id) && id > 0 && id < G_MAXINT32 && em_span_is(rest, ".emberline"))
      g_array_append_val(ids, id);
  }
  g_array_sort(ids, compare_ids);
  return ids;
}

/* The reverse of em_task_settings_target(), but for pids, which mean nothing any more. */
static void read_target(EmTaskSettings *settings, const char *target) {
  if (!target || g_str_equal(target, "system") || g_str_has_prefix(target, "pid "))
    return;
  if (g_str_has_prefix(target, "process ")) {
    settings->target = EM_TARGET_NAME;
    settings->process_name = g_strdup(target + strlen("process "));
  } else if (g_shell_parse_argv(target, NULL, &settings->command, NULL)) {
    settings->target = EM_TARGET_COMMAND;
  }
}

static EmTaskSettings *read_settings(const EmCatalog *catalog) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  const char *collect = em_catalog_get(catalog, EM_KEY_COLLECT);
  const gint64 frequency = em_catalog_get_int(catalog, EM_KEY_FREQUENCY);
  if (!collect || !em_collect_parse(collect, &settings->collect, NULL))
    return em_task_settings_new();
  read_target(settings, em_catalog_get(catalog, EM_KEY_TARGET));
  settings->folder = g_strdup(em_catalog_get(catalog, EM_KEY_FOLDER));
  settings->interval = em_catalog_get_int(catalog, EM_KEY_INTERVAL);
  settings->duration = MAX(em_catalog_get_int(catalog, EM_KEY_DURATION), 0);
  settings->max_size = MAX(em_catalog_get_int(catalog, EM_KEY_MAX_SIZE), 0);
  settings->frequency = frequency > 0 ? (guint32)frequency : settings->frequency;
  settings->call_graph = g_strcmp0(em_catalog_get(catalog, EM_KEY_CALL_GRAPH), "dwarf") == 0
                             ? EM_CALL_GRAPH_DWARF
                             : EM_CALL_GRAPH_FP;
  return em_task_settings_check(settings, NULL) ? g_steal_pointer(&settings) : em_task_settings_new();
}

static gint64 read_start(const EmCatalog *catalog, const char *path) {
  struct stat status;
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_CLOCKS); id++)
    if (g_strcmp0(em_catalog_text(catalog, em_catalog_clock(catalog, id)->name), "realtime") == 0)
      return em_catalog_clock(catalog, id)->value / EM_SECOND;
  return stat(path, &status) == 0 ? status.st_mtime : 0;
}

/* A task of that one run. A file that does not open is listed too, as failed. */
static EmTask *read_run(gint64 id) {
  g_autofree char *path = em_library_recording_path(id);
  g_autoptr(GError) error = NULL;
  g_autoptr(EmRecording) recording = em_recording_open(path, &error);
  g_autoptr(EmCatalog) nothing = em_catalog_new();
  const EmCatalog *catalog = recording ? em_recording_catalog(recording) : nothing;
  const char *name = em_catalog_get(catalog, EM_KEY_TASK), *node = em_catalog_get(catalog, EM_KEY_NODE),
             *end = em_catalog_get(catalog, EM_KEY_END_REASON),
             *failure = error ? error->message : em_catalog_get(catalog, EM_KEY_FAILURE);
  EmTask *task = em_task_new_empty(read_settings(catalog));
  task->name = name ? g_utf8_make_valid(name, -1) : em_task_settings_name(task->settings);
  task->created = read_start(catalog, path);
  const EmTaskState state = failure                                        ? EM_TASK_FAILED
                            : !end || g_str_equal(end, EM_END_INTERRUPTED) ? EM_TASK_INTERRUPTED
                                                                           : EM_TASK_FINISHED;
  em_task_add_run(task, node ? node : EM_LOCAL_NODE, state, g_strdup(failure))->id = id;
  return task;
}

static gboolean belong_together(const EmTask *task, const EmTask *single) {
  return g_str_equal(task->name, single->name) && ABS(task->created - single->created) < SAME_START &&
         !em_task_find_run(task, ((const EmRun *)single->runs->pdata[0])->node);
}

/* As an imported one, so that its settings are shown before it runs again. */
static gboolean insert(sqlite3 *db, EmTask *task, gint64 id, GError **error) {
  task->settings->nodes = g_new0(char *, task->runs->len + 1);
  for (guint i = 0; i < task->runs->len; i++)
    task->settings->nodes[i] = g_strdup(((const EmRun *)task->runs->pdata[i])->node);
  task->id = id;
  task->is_imported = TRUE;
  return em_library_insert(db, task, error);
}

/* No task has had an id above those of the runs, so an old id cannot come to mean another task. */
gboolean em_library_rebuild(sqlite3 *db, GError **error) {
  g_autoptr(GArray) ids = list_runs();
  g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)em_task_free);
  for (guint i = 0; i < ids->len; i++) {
    g_autoptr(EmTask) single = read_run(g_array_index(ids, gint64, i));
    const EmTask *last = tasks->len ? tasks->pdata[tasks->len - 1] : NULL;
    if (last && belong_together(last, single))
      g_ptr_array_add(last->runs, g_ptr_array_steal_index(single->runs, 0));
    else
      g_ptr_array_add(tasks, g_steal_pointer(&single));
  }
  for (guint i = 0; i < tasks->len; i++)
    if (!insert(db, tasks->pdata[i], g_array_index(ids, gint64, ids->len - 1) + 1 + i, error))
      return FALSE;
  return TRUE;
}
