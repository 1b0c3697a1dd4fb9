/* `emberline task`: the tasks and templates of the library. */
#include "base/output.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/overview.h"
#include "cli/record.h"
#include "export/plain-text.h"
#include "tasks/commands.h"
#include "tasks/library.h"
#include "tasks/templates.h"

#include <unistd.h>

enum { LIST_COLUMNS = 6, TEMPLATE_COLUMNS = 3 };

typedef struct {
  gboolean as_json, lists_deleted, trusts, is_final;
  char *search, *node, *output;
  char **words;       /* What follows the action. */
  const EmTask *task; /* The one that the first word names. */
} Request;

static void clear_request(Request *request) {
  g_free(request->search);
  g_free(request->node);
  g_free(request->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static EmLabel format_id(const EmTask *task) {
  return em_label("%" G_GINT64_FORMAT, task->id);
}

static char *format_created(const EmTask *task) {
  g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(task->created);
  return time ? g_date_time_format(time, "%F %T") : g_strdup("");
}

static void add_settings_json(const EmJson *json, const EmTaskSettings *settings) {
  g_autofree char *target = em_task_settings_target(settings);
  g_autofree char *collect = em_collect_to_text(settings->collect);
  em_json_text(json, "target", target);
  em_json_text(json, "collect", collect);
  em_json_number(json, "duration_ns", settings->duration ? settings->duration : EM_UNKNOWN);
  em_json_number(json, "interval_ns", settings->interval);
  em_json_number(json, "max_size_bytes", settings->max_size ? settings->max_size : EM_UNKNOWN);
}

/* All is null without a `run`. */
static void add_recording_json(const EmJson *json, const EmRun *run, gboolean in_full) {
  const gboolean is_recorded = run && em_run_has_recording(run);
  em_json_text(json, "path", is_recorded ? run->path : NULL);
  if (!in_full)
    return;
  g_autoptr(EmRecording) recording = is_recorded ? em_recording_open(run->path, NULL) : NULL;
  const EmCatalog *catalog = recording ? em_recording_catalog(recording) : NULL;
  em_json_number(json, "size_bytes", recording ? em_recording_size(recording) : EM_UNKNOWN);
  em_json_text(json, EM_KEY_END_REASON, catalog ? em_catalog_get(catalog, EM_KEY_END_REASON) : NULL);
  em_json_number(json, EM_KEY_EXIT_STATUS,
                 catalog ? em_catalog_get_int(catalog, EM_KEY_EXIT_STATUS) : EM_UNKNOWN);
  em_json_number(json, EM_KEY_EXIT_SIGNAL,
                 catalog ? em_catalog_get_int(catalog, EM_KEY_EXIT_SIGNAL) : EM_UNKNOWN);
}

static const char *first_failure(const EmTask *task) {
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    if (run->failure)
      return run->failure;
  }
  return NULL;
}

/* `only` is the run that the task's own keys describe, or NULL. */
static void add_task_json(GString *text, const EmTask *task, const EmRun *only, gboolean in_full) {
  const EmJson json = {g_string_append_c(text, '{'), ", "};
  em_json_number(&json, "id", task->id);
  em_json_text(&json, "name", task->name);
  em_json_text(&json, "state", em_task_state_name(task->state));
  em_json_number(&json, "created", task->created);
  add_settings_json(&json, task->settings);
  em_json_text(&json, "failure", only ? only->failure : first_failure(task));
  add_recording_json(&json, only, in_full);
  g_string_append(em_json_key(&json, "imported"), task->is_imported ? "true" : "false");
  g_string_append_c(em_json_key(&json, "nodes"), '[');
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    g_string_append_c(em_json_key(&json, NULL), '{');
    em_json_text(&json, "name", run->node);
    em_json_text(&json, "state", em_task_state_name(run->state));
    em_json_text(&json, "failure", run->failure);
    add_recording_json(&json, run, in_full);
    g_string_append_c(text, '}');
  }
  g_string_append(text, "]}");
}

static const EmRun *only_run(const EmTask *task) {
  return task->runs->len == 1 ? g_ptr_array_index(task->runs, 0) : NULL;
}

static void list_as_json(const GPtrArray *tasks) {
  g_autoptr(GString) text = g_string_new("[");
  for (guint i = 0; i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    add_task_json(g_string_append(text, i ? ",\n  " : "\n  "), task, only_run(task), FALSE);
  }
  em_write_text(stdout, g_string_append(text, tasks->len ? "\n]\n" : "]\n"));
}

static void list_as_text(const GPtrArray *tasks) {
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  g_strv_builder_add_many(cells, _("ID"), _("Name"), _("State"), _("Created"), _("Nodes"), _("Target"), NULL);
  for (guint i = 0; i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    g_autofree char *created = format_created(task);
    g_autofree char *target = em_task_settings_target(task->settings);
    g_strv_builder_add_many(
        cells, format_id(task).text, task->name, _(em_task_state_name(task->state)), created,
        only_run(task) ? only_run(task)->node : em_label("%u", task->runs->len).text, target, NULL);
  }
  em_write_aligned(stdout, cells, LIST_COLUMNS, 0);
}

static gboolean list(const Request *request, GError **error) {
  g_autoptr(GPtrArray) tasks =
      request->lists_deleted ? em_library_list_deleted(error) : em_library_list(error);
  if (!tasks)
    return FALSE;
  for (guint i = tasks->len; request->search && i-- > 0;)
    if (!em_task_matches(g_ptr_array_index(tasks, i), request->search))
      g_ptr_array_remove_index(tasks, i);
  if (request->as_json)
    list_as_json(tasks);
  else if (tasks->len)
    list_as_text(tasks);
  else if (request->search || request->lists_deleted)
    em_cli_say(_("No task matches."));
  else
    em_cli_say(_("There are no tasks yet; “emberline record” makes one."));
  return TRUE;
}

static void add_new_fact(GArray *facts, const char *name, const char *value) {
  for (guint i = 0; i < facts->len; i++)
    if (g_str_equal(g_array_index(facts, EmFact, i).name, name))
      return;
  em_facts_add(facts, name, value);
}

/* `run` and `recording` may be NULL. */
static void print_facts(const EmTask *task, const EmRun *run, const EmRecording *recording) {
  g_autofree char *created = format_created(task);
  g_autofree char *target = em_task_settings_target(task->settings);
  g_autofree char *command = em_task_command(task->settings, EM_TOOL_EMBERLINE, NULL);
  g_autoptr(GArray) facts = em_facts_new();
  g_autoptr(GArray) source = recording ? em_facts_of_source(recording) : em_facts_new();
  em_facts_add(facts, _("ID"), format_id(task).text);
  em_facts_add(facts, _("Name"), task->name);
  em_facts_add(facts, _("State"), _(em_task_state_name(run ? run->state : task->state)));
  em_facts_add(facts, _("Created"), created);
  em_facts_add(facts, task->is_imported ? _("Imported settings") : _("Settings"), command);
  for (guint i = 0; i < source->len; i++)
    add_new_fact(facts, g_array_index(source, EmFact, i).name, g_array_index(source, EmFact, i).value);
  add_new_fact(facts, _("Target"), target);
  add_new_fact(facts, _("Node"), run ? run->node : NULL);
  if (run && !(recording && em_catalog_get(em_recording_catalog(recording), EM_KEY_FAILURE)))
    em_facts_add(facts, _("Failure"), run->failure);
  em_facts_add(facts, _("Recording"), run && em_run_has_recording(run) ? run->path : NULL);
  em_write_facts(stdout, facts);
}

static gboolean show(const Request *request, GError **error) {
  const EmTask *task = request->task;
  const EmRun *run = request->node ? em_task_find_run(task, request->node) : only_run(task);
  if (request->node && !run)
    return em_fail(error, EM_ERROR_TASK, _("The task has no node “%s”."), request->node);
  if (request->as_json) {
    g_autoptr(GString) text = g_string_new(NULL);
    add_task_json(text, task, run, TRUE);
    em_write_text(stdout, g_string_append_c(text, '\n'));
    return TRUE;
  }
  const gboolean is_recorded = run && em_run_has_recording(run);
  g_autoptr(EmRecording) recording = is_recorded ? em_cli_open(run->path, error) : NULL;
  print_facts(task, run, recording);
  if (run && !recording)
    return !is_recorded;
  putchar('\n');
  return run ? em_cli_print_overview(recording, error) : em_cli_print_nodes(task, error);
}

static gboolean rerun(const Request *request, GError **error) {
  if (request->task->is_imported && !request->trusts) {
    g_autofree char *command = em_task_command(request->task->settings, EM_TOOL_EMBERLINE, NULL);
    return em_fail(error, EM_ERROR_TASK, _("The task was imported. Add --trust if you want to run this: %s"),
                   command);
  }
  g_autoptr(EmTaskSettings) settings = em_task_repeat_settings(request->task);
  g_autoptr(EmTask) task = em_library_add(settings, error);
  return task && em_cli_run_task(task, error);
}

static gboolean rename_task(const Request *request, GError **error) {
  return em_library_rename(request->task->id, request->words[1], error);
}

static gboolean export(const Request *request, GError **error) {
  const char *path = request->words[1] ? request->words[1] : request->output;
  if (!path || (request->words[1] && request->output) || (g_str_equal(path, "-") && isatty(STDOUT_FILENO)))
    return em_fail(error, EM_ERROR_USAGE, _("Name one file to write, with -o."));
  return em_library_export(request->task->id, path, error);
}

static gboolean import(const Request *request, GError **error) {
  g_autoptr(EmTask) task = em_library_import(request->words[0], error);
  if (task)
    puts(format_id(task).text);
  return task != NULL;
}

static gboolean delete (const Request *request, GError **error) {
  const EmTask *task = request->task;
  if (!request->lists_deleted && !em_library_delete(task->id, error))
    return FALSE;
  if (request->is_final || request->lists_deleted)
    return em_library_purge(task->id, error);
  em_cli_say(_("“emberline task restore %s” brings it back within %d days."), format_id(task).text,
             EM_LIBRARY_KEEP_DAYS);
  return TRUE;
}

static gboolean restore(const Request *request, GError **error) {
  return em_library_restore(request->task->id, error);
}

static gboolean list_templates(const Request *request, GError **error) {
  g_autoptr(GPtrArray) templates = em_templates_list(error);
  if (!templates)
    return FALSE;
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  g_autoptr(GString) text = g_string_new("[");
  const EmJson json = {text, ", "};
  g_strv_builder_add_many(cells, _("Template"), _("Name"), _("Description"), NULL);
  for (guint i = 0; i < templates->len; i++) {
    const EmTemplate *template = g_ptr_array_index(templates, i);
    g_strv_builder_add_many(cells, template->key, template->name, template->description, NULL);
    g_string_append(text, i ? ",\n  {" : "\n  {");
    em_json_text(&json, "name", template->key);
    g_string_append(em_json_key(&json, "built_in"), template->is_built_in ? "true" : "false");
    add_settings_json(&json, template->settings);
    g_string_append_c(text, '}');
  }
  if (request->as_json)
    em_write_text(stdout, g_string_append(text, "\n]\n"));
  else
    em_write_aligned(stdout, cells, TEMPLATE_COLUMNS, 0);
  return TRUE;
}

static gboolean remove_template(const Request *request, GError **error) {
  return em_templates_remove(request->words[0], error);
}

typedef struct {
  const char *name, *arguments;
  guint least, most;
  gboolean takes_task;
  gboolean (*run)(const Request *request, GError **error);
} Action;

static const Action actions[] = {
    {"list", "[--search TEXT] [--deleted] [--json]", 0, 0, FALSE, list},
    {"show", "TASK [--node NAME] [--json]", 1, 1, TRUE, show},
    {"rerun", "TASK [--trust]", 1, 1, TRUE, rerun},
    {"rename", "TASK NAME", 2, 2, TRUE, rename_task},
    {"export", "TASK -o OUT", 1, 2, TRUE, export},
    {"import", "FILE", 1, 1, FALSE, import},
    {"delete", "TASK [--forever] [--deleted]", 1, 1, TRUE, delete},
    {"restore", "TASK", 1, 1, TRUE, restore},
    {"templates", "[--json]", 0, 0, FALSE, list_templates},
    {"remove-template", "NAME", 1, 1, FALSE, remove_template},
};

static gboolean act(const Action *action, Request *request, GError **error) {
  const guint count = g_strv_length(request->words);
  if (count > action->most)
    return em_fail(error, EM_ERROR_USAGE, _("Unexpected argument “%s”."), request->words[action->most]);
  if (count == 0 && action->takes_task)
    return em_fail(error, EM_ERROR_USAGE, _("Give the task’s id or name."));
  if (count < action->least)
    return em_fail(error, EM_ERROR_USAGE, _("An argument is missing: emberline %s %s"),
                   em_label("task %s", action->name).text, action->arguments);
  if (!action->takes_task)
    return action->run(request, error);
  g_autoptr(GPtrArray) tasks = request->lists_deleted || action->run == restore
                                   ? em_library_list_deleted(error)
                                   : em_library_list(error);
  request->task = tasks ? em_tasks_find(tasks, request->words[0], error) : NULL;
  return request->task && action->run(request, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(Request) request = {0};
  const GOptionEntry entries[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &request.as_json, N_("Print JSON")},
      {"search", 0, 0, G_OPTION_ARG_FILENAME, &request.search,
       N_("Only tasks with these words in their name, target, nodes or state"), N_("TEXT")},
      {"deleted", 0, 0, G_OPTION_ARG_NONE, &request.lists_deleted, N_("Look among the deleted tasks")},
      {"node", 0, 0, G_OPTION_ARG_FILENAME, &request.node, N_("Show this node of the task"), N_("NAME")},
      {"trust", 0, 0, G_OPTION_ARG_NONE, &request.trusts, N_("Run the task even though it was imported")},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, N_("The file to export to"), N_("OUT")},
      {"forever", 0, 0, G_OPTION_ARG_NONE, &request.is_final,
       N_("Delete the recordings at once, with no way back")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  g_autoptr(GString) usage = g_string_new(NULL);
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
    g_string_append_printf(usage, "  emberline task %s %s\n", actions[i].name, actions[i].arguments);
    g_string_append_printf(names, "%s%s", i ? ", " : "", actions[i].name);
  }
  g_option_context_set_description(options, usage->str);
  if (!em_cli_parse(command, options, argv, 1, G_MAXUINT, error))
    return FALSE;
  request.words = *argv + 2;
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
    if (g_str_equal(actions[i].name, (*argv)[1]))
      return act(&actions[i], &request, error);
  return em_fail(error, EM_ERROR_USAGE, _("%s takes one of %s, not “%s”."), "emberline task", names->str,
                 (*argv)[1]);
}

const EmCommand em_command_task = {"task", N_("ACTION [ARGUMENT…]"),
                                   N_("List, show, run again, export or delete the tasks that were recorded"),
                                   run};
