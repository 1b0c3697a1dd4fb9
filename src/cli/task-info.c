/* `emberline task-info`: takes a snapshot into the library and prints it, or prints the latest. */
#include "base/units.h"
#include "cli/cli.h"
#include "export/snapshot/snapshot-text.h"
#include "tasks/library.h"

static gboolean print_snapshot(const char *path, gboolean as_report, GError **error) {
  g_autoptr(EmRecording) recording = em_cli_open(path, error);
  g_autoptr(EmLooks) looks = recording ? em_looks_new(recording, NULL) : NULL;
  if (!looks || !em_recording_check(recording, error))
    return FALSE;
  (as_report ? em_write_looks_report : em_write_looks_grouped)(stdout, looks);
  return TRUE;
}

/* `node` is NULL for any. */
static gboolean print_latest(const char *node, GError **error) {
  g_autoptr(GPtrArray) tasks = em_library_list(error);
  for (guint i = 0; tasks && i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    const EmRun *run = node ? em_task_find_run(task, node) : g_ptr_array_index(task->runs, 0);
    if (task->settings->snapshot && run && run->state == EM_TASK_FINISHED)
      return print_snapshot(run->path, TRUE, error);
  }
  return tasks &&
         em_fail(error, EM_ERROR_TASK, _("There is no snapshot yet; take one with --pid or --tgid."));
}

/* One that failed has nothing to keep. */
static gboolean take(const EmTaskSettings *settings, gboolean as_report, GError **error) {
  g_autoptr(EmTask) task = em_library_add(settings, error);
  if (!task)
    return FALSE;
  const EmRun *run = g_ptr_array_index(task->runs, 0);
  if (!em_library_run(task, NULL, error)) {
    if (!em_run_has_recording(run) && em_library_delete(task->id, NULL))
      em_library_purge(task->id, NULL);
    return FALSE;
  }
  em_cli_say(_("Saved as task %s, in “%s”."), em_label("%" G_GINT64_FORMAT, task->id).text, run->path);
  return print_snapshot(run->path, as_report, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autofree char *thread = NULL, *process = NULL, *node_name = NULL;
  gboolean as_report = FALSE;
  const GOptionEntry entries[] = {
      {"pid", 0, 0, G_OPTION_ARG_FILENAME, &thread, N_("The one thread with this id"), N_("N")},
      {"tgid", 0, 0, G_OPTION_ARG_FILENAME, &process, N_("All threads of the process with this id"), N_("N")},
      {"report", 0, 0, G_OPTION_ARG_NONE, &as_report,
       N_("Print the format of diagnose-tools; without an id, of the latest snapshot"), NULL},
      {"node", 0, 0, G_OPTION_ARG_FILENAME, &node_name, N_("On this node, and not on this machine"),
       N_("NAME")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  if (!em_cli_parse(command, options, argv, 0, 0, error))
    return FALSE;
  const char *given = process ? process : thread;
  gint64 id = 0;
  if ((thread && process) || (!given && !as_report))
    return em_fail(error, EM_ERROR_USAGE, _("Give one of --pid and --tgid."));
  if (!given)
    return print_latest(node_name, error);
  if (!g_ascii_string_to_signed(given, 10, 1, G_MAXINT32, &id, NULL))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a process id."), given);
  g_autoptr(EmNode) node = em_nodes_find(node_name ? node_name : EM_LOCAL_NODE, error);
  g_autoptr(EmTaskSettings) settings =
      node ? em_task_settings_new_snapshot(node_name, id, process != NULL) : NULL;
  return settings && take(settings, as_report, error);
}

const EmCommand em_command_task_info = {"task-info", N_("--pid=N | --tgid=N"),
                                        N_("Show where a thread, or each thread of a process, is right now"),
                                        run};
