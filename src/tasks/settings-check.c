/* Which settings a task can have. They may come from an imported file, so no field is taken on trust. */
#include "base/error.h"
#include "base/units.h"
#include "store/rows.h"
#include "tasks/settings.h"

#define INTERVAL_MIN (100 * EM_MILLISECOND)
#define NODES_MAX 1000

gboolean em_task_settings_check_collecting(const EmTaskSettings *settings, GError **error) {
  if (settings->interval < INTERVAL_MIN)
    return em_fail(error, EM_ERROR_USAGE, _("The interval must be at least 0.1 s."));
  if (settings->duration < 0 || settings->duration >= EM_TIME_MAX || settings->interval >= EM_TIME_MAX)
    return em_fail(error, EM_ERROR_USAGE, _("The duration or the interval is out of range."));
  if (!settings->collect)
    return em_fail(error, EM_ERROR_USAGE, _("Choose something to collect."));
  if (settings->frequency < 1 || settings->frequency > EM_FREQUENCY_MAX)
    return em_fail(error, EM_ERROR_USAGE, _("The frequency must be from 1 to %d Hz."), EM_FREQUENCY_MAX);
  if (settings->buffer_size &&
      (settings->buffer_size < EM_BUFFER_SIZE_MIN || settings->buffer_size > EM_BUFFER_SIZE_MAX))
    return em_fail(error, EM_ERROR_USAGE, _("The buffer size must be from 64 kB to 1 GB."));
  if (settings->event && !*settings->event)
    return em_fail(error, EM_ERROR_USAGE, _("The name of the event is empty."));
  if (settings->max_size < 0 || settings->collect & ~EM_COLLECT_ALL || settings->target > EM_TARGET_COMMAND ||
      settings->call_graph > EM_CALL_GRAPH_DWARF || settings->syscall_method > EM_SYSCALLS_PTRACE ||
      settings->snapshot > EM_SNAPSHOT_OF_PROCESS ||
      (settings->snapshot && (settings->target != EM_TARGET_PIDS || settings->pids->len != 1)))
    return em_fail(error, EM_ERROR_USAGE,
                   _("The settings are damaged, or from a newer version of Emberline."));
  return TRUE;
}

static gboolean check_nodes(const char *const *nodes, GError **error) {
  if (g_strv_length((char **)nodes) > NODES_MAX)
    return em_fail(error, EM_ERROR_USAGE, _("A task can have at most %d nodes."), NODES_MAX);
  for (; *nodes; nodes++) {
    if (!**nodes || !g_utf8_validate(*nodes, -1, NULL))
      return em_fail(error, EM_ERROR_USAGE, _("“%s” is not the name of a node."), *nodes);
    if (g_strv_contains(nodes + 1, *nodes))
      return em_fail(error, EM_ERROR_USAGE, _("The node “%s” is given twice."), *nodes);
  }
  return TRUE;
}

static gboolean check_pids(const EmTaskSettings *settings, GError **error) {
  const char *const *nodes = em_task_settings_nodes(settings);
  const char *const *owners = (const char *const *)settings->pid_nodes;
  if (settings->pids->len == 0)
    return em_fail(error, EM_ERROR_USAGE, _("Choose at least one process."));
  if (owners && g_strv_length(settings->pid_nodes) != settings->pids->len)
    return em_fail(error, EM_ERROR_USAGE, _("Give a node for every process, or for none."));
  for (guint i = 0; i < settings->pids->len; i++) {
    const gint32 pid = g_array_index(settings->pids, gint32, i);
    if (pid < 1)
      return em_fail(error, EM_ERROR_USAGE, _("%d is not a process id."), pid);
    if (owners && !g_strv_contains(nodes, owners[i]))
      return em_fail(error, EM_ERROR_USAGE, _("Process %d is on “%s”, which is not one of the task’s nodes."),
                     pid, owners[i]);
  }
  for (; owners && *nodes; nodes++)
    if (!g_strv_contains(owners, *nodes))
      return em_fail(error, EM_ERROR_USAGE, _("Choose at least one process on “%s”."), *nodes);
  return TRUE;
}

static gboolean check_command(const EmTaskSettings *settings, GError **error) {
  if (!(settings->command && *settings->command && **settings->command))
    return em_fail(error, EM_ERROR_USAGE, _("The command is empty."));
  if (settings->folder && !*settings->folder)
    return em_fail(error, EM_ERROR_USAGE, _("The name of the folder is empty."));
  for (char **variable = settings->environment; variable && *variable; variable++)
    if (**variable == '=' || !strchr(*variable, '='))
      return em_fail(error, EM_ERROR_USAGE, _("Write the variable “%s” as NAME=VALUE."), *variable);
  return TRUE;
}

gboolean em_task_settings_check(const EmTaskSettings *settings, GError **error) {
  if (!em_task_settings_check_collecting(settings, error) ||
      !check_nodes(em_task_settings_nodes(settings), error))
    return FALSE;
  switch (settings->target) {
  case EM_TARGET_PIDS:
    return check_pids(settings, error);
  case EM_TARGET_NAME:
    return (settings->process_name && *settings->process_name) ||
           em_fail(error, EM_ERROR_USAGE, _("The name of the process is empty."));
  case EM_TARGET_COMMAND:
    return check_command(settings, error);
  default:
    return TRUE;
  }
}
