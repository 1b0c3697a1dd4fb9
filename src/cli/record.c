/* `emberline record`: runs a task on its nodes, into files or the library, and prints its overview. */
#include "cli/record.h"

#include "analysis/table.h"
#include "analysis/totals.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/overview.h"
#include "export/plain-text.h"
#include "tasks/commands.h"
#include "tasks/library.h"
#include "tasks/meter.h"
#include "tasks/options.h"
#include "tasks/templates.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Static, since a signal handler stops it. */
static EmTask *running;

static void pass_on(int fd, const guint8 *data, gsize size) {
  FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
  /* Once nobody reads the output the task stops, as the command would have by itself. */
  if ((fwrite(data, 1, size, stream) != size || fflush(stream) != 0) && errno == EPIPE)
    em_task_stop(running);
  clearerr(stream); /* If the fault lasts, the overview meets it too, and reports it. */
}

/* SIGPIPE may come from one node's connection, which is no reason to stop the others. */
static void stop(int number) {
  if (number != SIGPIPE)
    em_task_stop(running);
}

/* Signals that are ignored, as under nohup, stay so. A handler is not inherited by the launched command. */
static void handle_signals(void (*handler)(int)) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
    struct sigaction old;
    sigaction(numbers[i], NULL, &old);
    if (old.sa_handler != SIG_IGN || numbers[i] == SIGINT)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
  }
}

static void announce(const EmTaskSettings *settings) {
  if (!isatty(STDERR_FILENO) || settings->target == EM_TARGET_COMMAND)
    return;
  if (settings->duration)
    em_cli_say(_("Recording for %s. Ctrl+C stops early and keeps what was collected."),
               em_format_duration((double)settings->duration).text);
  else
    em_cli_say(_("Recording. Ctrl+C stops and keeps what was collected."));
}

/* `prefix` names the node. */
static void say_how_it_ended(const char *prefix, const EmCatalog *catalog) {
  const gint64 status = em_catalog_get_int(catalog, EM_KEY_EXIT_STATUS);
  const gint64 number = em_catalog_get_int(catalog, EM_KEY_EXIT_SIGNAL);
  g_autofree char *exited = g_strdup_printf(_("The command exited with status %d."), (int)status);
  if (g_strcmp0(em_catalog_get(catalog, EM_KEY_END_REASON), "size") == 0)
    em_cli_say("%s%s", prefix, _("The recording reached its size limit."));
  if (status != EM_UNKNOWN)
    em_cli_say("%s%s", prefix, exited);
  if (number == EM_UNKNOWN)
    return;
  g_autofree char *ended =
      g_strdup_printf(_("The command was ended by signal %d (%s)."), (int)number, g_strsignal((int)number));
  em_cli_say("%s%s", prefix, ended);
}

/* `warnings` has each text once, and `nodes` in the same place those that gave it. */
static void gather_warnings(const EmCatalog *catalog, const char *node, GPtrArray *warnings,
                            GPtrArray *nodes) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    g_autofree char *warning = em_catalog_describe_warning(catalog, em_catalog_warning(catalog, id), TRUE);
    guint place = 0;
    if (g_ptr_array_find_with_equal_func(warnings, warning, g_str_equal, &place)) {
      g_autofree char *others = nodes->pdata[place];
      nodes->pdata[place] = g_strconcat(others, ", ", node, NULL);
    } else {
      g_ptr_array_add(warnings, g_steal_pointer(&warning));
      g_ptr_array_add(nodes, g_strdup(node));
    }
  }
}

/* Nodes that are alike warn alike, and their failures must not drown in that. */
static void say_warnings(const EmTask *task) {
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free),
                       nodes = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    g_autoptr(EmRecording) recording = em_run_has_recording(run) ? em_recording_open(run->path, NULL) : NULL;
    if (recording)
      gather_warnings(em_recording_catalog(recording), run->node, warnings, nodes);
  }
  for (guint i = 0; i < warnings->len; i++) {
    g_autofree char *line = g_strdup_printf(_("warning: %s"), (const char *)warnings->pdata[i]);
    em_cli_say("%s: %s", (const char *)nodes->pdata[i], line);
  }
}

static void say_about_node(const EmRun *run, const EmRecording *recording) {
  g_autofree char *prefix = g_strconcat(run->node, ": ", NULL);
  if (recording)
    say_how_it_ended(prefix, em_recording_catalog(recording));
  if (run->failure)
    em_cli_say("%s%s", prefix, run->failure);
}

enum { NODE_COLUMNS = 9, NUMBER_COLUMNS = 0xfc };

static void add_totals(GStrvBuilder *cells, const EmTotals *totals) {
  static const EmColumnType types[] = {EM_COLUMN_NANOSECONDS, EM_COLUMN_DECIMAL, EM_COLUMN_KILOBYTES,
                                       EM_COLUMN_DECIMAL,     EM_COLUMN_DECIMAL, EM_COLUMN_DECIMAL};
  const double values[] = {(double)totals->duration, totals->cpu_pct,    totals->rss_kb,
                           totals->read_kb_s,        totals->write_kb_s, totals->cswch_s};
  for (guint i = 0; i < G_N_ELEMENTS(types); i++)
    g_strv_builder_add(cells, isnan(values[i]) ? "" : em_format_cell(types[i], values[i]).text);
  g_strv_builder_add(cells, totals->busiest ? totals->busiest : "");
}

gboolean em_cli_print_nodes(const EmTask *task, GError **error) {
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  g_strv_builder_add_many(cells, _("Node"), _("State"), _("Duration"), "%CPU", "RSS", "kB_rd/s", "kB_wr/s",
                          "cswch/s", _("Busiest"), NULL);
  guint unreadable = 0;
  say_warnings(task);
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    g_autoptr(GError) cause = NULL;
    g_autoptr(EmRecording) recording =
        em_run_has_recording(run) ? em_recording_open(run->path, &cause) : NULL;
    g_autoptr(EmTotals) totals = recording ? em_totals_new(recording) : NULL;
    say_about_node(run, recording);
    g_strv_builder_add_many(cells, run->node, _(em_task_state_name(run->state)), NULL);
    if (totals && em_recording_check(recording, &cause))
      add_totals(cells, totals);
    else
      for (int column = 2; column < NODE_COLUMNS; column++)
        g_strv_builder_add(cells, "");
    if (cause)
      em_cli_say(_("Cannot open “%s”: %s."), run->path, cause->message);
    unreadable += cause != NULL;
  }
  em_write_aligned(stdout, cells, NODE_COLUMNS, NUMBER_COLUMNS);
  return !unreadable || em_fail(error, EM_ERROR_INPUT, _("Some of the recordings cannot be read."));
}

/* The other processes are recorded all the same, but a script must be able to tell. */
static gboolean check_pids(const EmRecording *recording, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    const char *kind = em_catalog_text(catalog, em_catalog_warning(catalog, id)->kind);
    if (g_strcmp0(kind, "missing_pid") == 0 || g_strcmp0(kind, "hidden_pid") == 0)
      return em_fail(error, EM_ERROR_TASK, _("Not all of the chosen processes were recorded."));
  }
  return TRUE;
}

static gboolean record(EmTask *task, GError **error) {
  announce(task->settings);
  running = task;
  handle_signals(stop);
  G_GNUC_UNUSED g_autoptr(EmTaskMeter) meter = em_task_meter_start(task);
  const gboolean ok = task->id ? em_library_run(task, pass_on, error)
                               : em_task_record(task, &(EmTaskHooks){.on_output = pass_on}, error);
  handle_signals(SIG_DFL);
  return ok;
}

gboolean em_cli_run_task(EmTask *task, GError **error) {
  g_autofree gboolean *was_there = g_new0(gboolean, task->runs->len);
  for (guint i = 0; i < task->runs->len; i++)
    was_there[i] = em_run_has_recording(g_ptr_array_index(task->runs, i));
  const gboolean ok = record(task, error);
  const EmLabel id = em_label("%" G_GINT64_FORMAT, task->id);
  if (task->runs->len > 1) {
    /* A run that did not finish has left an older file as it was. */
    for (guint i = 0; i < task->runs->len; i++) {
      EmRun *run = g_ptr_array_index(task->runs, i);
      if (was_there[i] && run->state != EM_TASK_FINISHED)
        g_clear_pointer(&run->path, g_free);
    }
    const gboolean is_shown = em_cli_print_nodes(task, ok ? error : NULL);
    if (task->id)
      em_cli_say(_("Saved as task %s; “emberline task show %s --node NAME” shows one node."), id.text,
                 id.text);
    return ok && is_shown;
  }
  const EmRun *run = g_ptr_array_index(task->runs, 0);
  g_autoptr(EmRecording) recording = ok ? em_cli_open(run->path, error) : NULL;
  if (!recording)
    return FALSE;
  say_how_it_ended("", em_recording_catalog(recording));
  if (task->id)
    em_cli_say(_("Saved as task %s, in “%s”."), id.text, run->path);
  return em_cli_print_overview(recording, error) && check_pids(recording, error);
}

static gboolean print_command(const EmTaskSettings *settings, const char *name, GError **error) {
  EmTool tool = 0;
  while (tool < EM_N_TOOLS && !g_str_equal(em_tool_name(tool), name))
    tool++;
  if (tool == EM_N_TOOLS)
    return em_fail(error, EM_ERROR_USAGE, _("%s takes one of %s, not “%s”."), "--print-command",
                   "emberline, perf, hiperf, hiprofiler_cmd", name);
  g_autofree char *caveat = NULL;
  g_autofree char *command = em_task_command(settings, tool, &caveat);
  if (!command)
    return em_fail(error, EM_ERROR_USAGE, "%s", caveat);
  if (caveat)
    em_cli_say(_("warning: %s"), caveat);
  puts(command);
  return TRUE;
}

static gboolean start(const EmTaskSettings *settings, const char *output, GError **error) {
  if (settings->name && output)
    return em_fail(error, EM_ERROR_USAGE,
                   _("--name is for a task in the library, so it does not go with -o."));
  /* A misspelt name should not cost a whole recording on the other nodes. */
  for (const char *const *name = em_task_settings_nodes(settings); *name; name++) {
    g_autoptr(EmNode) node = em_nodes_find(*name, error);
    if (!node)
      return FALSE;
  }
  g_autoptr(EmTask) task = output ? em_task_new(settings) : em_library_add(settings, error);
  return task && (!output || em_task_set_output(task, output, error)) && em_cli_run_task(task, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autofree char *output = NULL, *template = NULL, *tool = NULL;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       N_("Write this file, or with several nodes this folder, not a task in the library"), N_("OUT")},
      {"save-template", 0, 0, G_OPTION_ARG_FILENAME, &template,
       N_("Do not record; keep the settings as a template"), N_("NAME")},
      {"print-command", 0, 0, G_OPTION_ARG_FILENAME, &tool,
       N_("Do not record; print the settings as a command for emberline, perf, hiperf or hiprofiler_cmd"),
       N_("TOOL")},
      {NULL}};
  g_autoptr(GOptionContext) context = em_cli_options(command, entries);
  g_autoptr(EmTaskSettings) settings = em_task_options_parse(context, argv, error);
  if (!settings)
    return FALSE;
  if ((output != NULL) + (template != NULL) + (tool != NULL) > 1)
    return em_fail(error, EM_ERROR_USAGE, _("Give only one of -o, --save-template and --print-command."));
  if (template)
    return em_templates_save(template, settings, error);
  return em_task_settings_check(settings, error) &&
         (tool ? print_command(settings, tool, error) : start(settings, output, error));
}

const EmCommand em_command_record = {"record", N_("[-- COMMAND…]"),
                                     N_("Record whole machines, some of their processes, or a command"), run};
