/* While a task runs, each run belongs to its own thread, and nothing else in the task changes. */
#include "tasks/task.h"

#include "base/error.h"
#include "base/units.h"
#include "tasks/task-lock.h"

#include <errno.h>

/* Even at four bytes each, a file name has room for these and its suffixes. */
#define FILE_NAME_CHARACTERS 50

static void free_run(gpointer data) {
  EmRun *run = data;
  g_free(run->node);
  g_free(run->failure);
  g_free(run->path);
  g_free(run);
}

EmTask *em_task_new_empty(EmTaskSettings *settings) {
  EmTask *task = g_new(EmTask, 1);
  *task = (EmTask){.settings = settings, .runs = g_ptr_array_new_with_free_func(free_run)};
  return task;
}

EmTask *em_task_new(const EmTaskSettings *settings) {
  EmTask *task = em_task_new_empty(em_task_settings_copy(settings));
  task->name = em_task_settings_name(settings);
  task->created = g_get_real_time() / G_USEC_PER_SEC;
  for (const char *const *node = em_task_settings_nodes(settings); *node; node++)
    em_task_add_run(task, *node, EM_TASK_RUNNING, NULL);
  return task;
}

EmTaskSettings *em_task_repeat_settings(const EmTask *task) {
  EmTaskSettings *settings = em_task_settings_copy(task->settings);
  g_free(settings->name);
  settings->name = g_strdup(task->name);
  return settings;
}

EmRun *em_task_add_run(EmTask *task, const char *node, EmTaskState state, char *failure) {
  EmRun *run = g_new(EmRun, 1);
  *run = (EmRun){.node = g_strdup(node), .state = MIN(state, EM_TASK_INTERRUPTED), .progress.permille = -1};
  run->failure = failure;
  g_ptr_array_add(task->runs, run);
  return run;
}

void em_task_update_state(EmTask *task) {
  static const int ranks[] = {
      [EM_TASK_FINISHED] = 0, [EM_TASK_INTERRUPTED] = 1, [EM_TASK_FAILED] = 2, [EM_TASK_RUNNING] = 3};
  task->state = EM_TASK_FINISHED;
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    if (ranks[run->state] > ranks[task->state])
      task->state = run->state;
  }
}

void em_task_free(EmTask *task) {
  g_clear_pointer(&task->lock, em_task_lock_release);
  em_task_settings_free(task->settings);
  g_ptr_array_unref(task->runs);
  g_free(task->name);
  g_free(task);
}

/* Only letters, digits and a few marks, and unlike any in `taken`, whatever the case. */
static char *make_file_name(const char *node, GHashTable *taken) {
  g_autoptr(GString) stem = g_string_new(NULL);
  for (guint i = 0; *node && i < FILE_NAME_CHARACTERS; i++, node = g_utf8_next_char(node)) {
    const gunichar character = g_utf8_get_char(node);
    g_string_append_unichar(stem,
                            g_unichar_isalnum(character) || (i && strchr(".-@", *node)) ? character : '_');
  }
  for (guint number = 1;; number++) {
    char *name = g_strconcat(stem->str, number > 1 ? em_label("-%u", number).text : "", ".emberline", NULL);
    if (g_hash_table_add(taken, g_utf8_casefold(name, -1)))
      return name;
    g_free(name);
  }
}

gboolean em_task_set_output(EmTask *task, const char *output, GError **error) {
  const gboolean is_folder = task->runs->len > 1;
  if (is_folder && g_str_equal(output, "-"))
    return em_fail(error, EM_ERROR_USAGE, _("With several nodes, the output is a folder."));
  if (is_folder && g_mkdir_with_parents(output, 0700) != 0)
    return em_fail(error, EM_ERROR_OUTPUT, _("Cannot make the folder “%s” for the nodes’ recordings: %s."),
                   output, g_strerror(errno));
  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < task->runs->len; i++) {
    EmRun *run = g_ptr_array_index(task->runs, i);
    g_autofree char *name = is_folder ? make_file_name(run->node, taken) : NULL;
    run->path = is_folder ? g_build_filename(output, name, NULL) : g_strdup(output);
  }
  return TRUE;
}

const EmRun *em_task_find_run(const EmTask *task, const char *node) {
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    if (g_str_equal(run->node, node))
      return run;
  }
  return NULL;
}

gboolean em_run_has_recording(const EmRun *run) {
  return run->path && g_file_test(run->path, G_FILE_TEST_EXISTS);
}

const EmTask *em_tasks_find(const GPtrArray *tasks, const char *key, GError **error) {
  const EmTask *named = NULL;
  guint matches = 0;
  for (guint i = 0; i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    if (g_str_equal(em_label("%" G_GINT64_FORMAT, task->id).text, key))
      return task;
    if (g_str_equal(task->name, key)) {
      named = task;
      matches++;
    }
  }
  if (matches == 0)
    em_fail(error, EM_ERROR_TASK, _("There is no task “%s”."), key);
  if (matches > 1)
    em_fail(error, EM_ERROR_TASK, _("Several tasks are named “%s”; give an id from “emberline task list”."),
            key);
  return matches == 1 ? named : NULL;
}

typedef struct {
  const EmTask *task;
  EmRun *run;
  const EmTaskHooks *hooks;
  GThread *thread;
  GError *failure;
} Worker;

static void note_outcome(const Worker *worker) {
  EmRun *run = worker->run;
  if (g_error_matches(worker->failure, EM_ERROR, EM_ERROR_CANCELLED)) {
    run->state = EM_TASK_INTERRUPTED;
    run->failure = g_strdup(_("It was stopped before the node was reached."));
  } else {
    run->state = worker->failure ? EM_TASK_FAILED : EM_TASK_FINISHED;
    run->failure = worker->failure ? g_utf8_make_valid(worker->failure->message, -1) : NULL;
  }
}

static gpointer work(gpointer data) {
  Worker *worker = data;
  const EmTaskHooks *hooks = worker->hooks;
  EmRun *run = worker->run;
  g_autoptr(EmNode) node = em_nodes_find(run->node, &worker->failure);
  if (node && (!hooks->before || hooks->before(worker->task, run, &worker->failure)))
    em_record(worker->task->settings, node, run->path, &run->progress, hooks->on_output, &worker->failure);
  note_outcome(worker);
  if (hooks->after && !hooks->after(worker->task, run, worker->failure ? NULL : &worker->failure) &&
      !run->failure)
    note_outcome(worker);
  g_atomic_int_set(&run->progress.stage, EM_STAGE_ENDED);
  return NULL;
}

gboolean em_task_record(EmTask *task, const EmTaskHooks *hooks, GError **error) {
  const guint count = task->runs->len;
  g_autofree Worker *workers = g_new(Worker, count);
  for (guint i = 0; i < count; i++) {
    workers[i] = (Worker){task, g_ptr_array_index(task->runs, i), hooks};
    workers[i].thread = g_thread_new("recorder", work, &workers[i]);
  }
  guint failures = 0;
  for (guint i = 0; i < count; i++) {
    g_thread_join(workers[i].thread);
    failures += workers[i].failure != NULL;
    g_clear_error(&workers[i].failure);
  }
  em_task_update_state(task);
  if (failures && count == 1)
    return em_fail(error, EM_ERROR_TASK, "%s", workers[0].run->failure);
  return !failures || em_fail(error, EM_ERROR_TASK, _("The task failed on %u of %u nodes."), failures, count);
}

void em_task_stop(EmTask *task) {
  for (guint i = 0; i < task->runs->len; i++)
    em_progress_cancel(&((EmRun *)g_ptr_array_index(task->runs, i))->progress);
}

gboolean em_task_check_ended(const EmTask *task, GError **error) {
  return task->state != EM_TASK_RUNNING ||
         em_fail(error, EM_ERROR_TASK, _("The task “%s” is still running; stop it first."), task->name);
}

const char *em_task_state_name(EmTaskState state) {
  static const char *const names[] = {
      [EM_TASK_RUNNING] = N_("running"),
      [EM_TASK_FINISHED] = N_("finished"),
      [EM_TASK_FAILED] = N_("failed"),
      [EM_TASK_INTERRUPTED] = N_("interrupted"),
  };
  return names[state];
}

static char *fold(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL_COMPOSE);
  return g_utf8_casefold(normal, -1);
}

gboolean em_task_matches(const EmTask *task, const char *text) {
  g_autofree char *target = em_task_settings_target(task->settings);
  g_autoptr(GString) all = g_string_new(NULL);
  const char *state = em_task_state_name(task->state);
  g_string_printf(all, "%s %s %s %s", task->name, target, state, _(state));
  for (guint i = 0; i < task->runs->len; i++)
    g_string_append_printf(all, " %s", ((const EmRun *)g_ptr_array_index(task->runs, i))->node);
  g_autofree char *folded = fold(all->str), *wanted = fold(text);
  g_auto(GStrv) words = g_strsplit(wanted, " ", -1);
  for (char **word = words; *word; word++)
    if (!strstr(folded, *word))
      return FALSE;
  return TRUE;
}
