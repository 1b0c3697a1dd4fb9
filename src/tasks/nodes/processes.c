#include "tasks/nodes/processes.h"

#include "tasks/devices/device.h"
#include "tasks/nodes/connection.h"

static void free_process(gpointer data) {
  EmRunningProcess *process = data;
  g_free(process->name);
  g_free(process->cmdline);
  g_free(process);
}

static char *copy_valid(EmSpan text) {
  return em_span_is_empty(text) ? g_strdup("") : g_utf8_make_valid(text.start, em_span_length(text));
}

GPtrArray *em_running_processes_new(void) {
  return g_ptr_array_new_with_free_func(free_process);
}

void em_running_processes_add(GPtrArray *processes, gint32 pid, EmSpan name, EmSpan cmdline) {
  EmRunningProcess *process = g_new(EmRunningProcess, 1);
  *process = (EmRunningProcess){pid, copy_valid(name), copy_valid(cmdline)};
  g_ptr_array_add(processes, process);
}

static void add_process(gint32 pid, EmSpan name, EmSpan cmdline, gpointer processes) {
  em_running_processes_add(processes, pid, name, cmdline);
}

static GPtrArray *ask_agent(const EmNode *node, EmProgress *progress, GError **error) {
  g_autoptr(GPtrArray) processes = em_running_processes_new();
  const EmAgentStreamSetup setup = {.on_listed = add_process, .user_data = processes};
  return em_connection_query(node, "--list", &setup, progress, error) ? g_steal_pointer(&processes) : NULL;
}

static int compare_pids(gconstpointer a, gconstpointer b) {
  return (*(EmRunningProcess *const *)a)->pid - (*(EmRunningProcess *const *)b)->pid;
}

GPtrArray *em_list_running_processes(const EmNode *node, EmProgress *progress, GError **error) {
  GPtrArray *processes =
      (em_node_is_device(node) ? em_device_list_processes : ask_agent)(node, progress, error);
  if (processes)
    g_ptr_array_sort(processes, compare_pids);
  return processes;
}
