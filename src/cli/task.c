/* `emberline task`: lists, shows and deletes the tasks of the library. */
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/overview.h"
#include "tasks/library.h"

#define LIST_COLUMNS 5

/* JSON has these words as they are. */
static const char *const states[] = {
    [EM_TASK_RUNNING] = N_("running"),
    [EM_TASK_FINISHED] = N_("finished"),
    [EM_TASK_FAILED] = N_("failed"),
    [EM_TASK_INTERRUPTED] = N_("interrupted"),
};

static gboolean has_recording(const EmTask *task) {
  return g_file_test(((EmRun *)task->runs->pdata[0])->path, G_FILE_TEST_EXISTS);
}

static char *format_created(const EmTask *task) {
  g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(task->created);
  return time ? g_date_time_format(time, "%F %T") : g_strdup("");
}

static void add_text(GString *json, const char *key, const char *value) {
  g_string_append_printf(json, ", \"%s\": ", key);
  em_text_append_json(json, value);
}

static void add_number(GString *json, const char *key, gint64 value) {
  g_string_append_printf(json, ", \"%s\": %s", key,
                         value == EM_UNKNOWN ? "null" : em_label("%" G_GINT64_FORMAT, value).text);
}

/* Leaves the object open. */
static void begin_json(GString *json, const EmTask *task) {
  const EmTaskSettings *settings = task->settings;
  g_autofree char *target = em_task_settings_target(settings);
  g_autofree char *collect = em_collect_to_text(settings->collect);
  g_string_append_printf(json, "{\"id\": %" G_GINT64_FORMAT, task->id);
  add_text(json, "name", task->name);
  add_text(json, "state", states[task->state]);
  add_number(json, "created", task->created);
  add_text(json, "target", target);
  add_text(json, "collect", collect);
  add_number(json, "duration_ns", settings->duration ? settings->duration : EM_UNKNOWN);
  add_number(json, "interval_ns", settings->interval);
  add_number(json, "max_size_bytes", settings->max_size ? settings->max_size : EM_UNKNOWN);
  add_text(json, "failure", ((EmRun *)task->runs->pdata[0])->failure);
  add_text(json, "path", has_recording(task) ? ((EmRun *)task->runs->pdata[0])->path : NULL);
}

static void list_as_json(const GPtrArray *tasks) {
  g_autoptr(GString) json = g_string_new("[");
  for (guint i = 0; i < tasks->len; i++) {
    begin_json(g_string_append(json, i ? ",\n  " : "\n  "), g_ptr_array_index(tasks, i));
    g_string_append_c(json, '}');
  }
  em_write_text(stdout, g_string_append(json, tasks->len ? "\n]\n" : "]\n"));
}

/* `cells` run row by row, and need not be printable. */
static void print_aligned(const char *const *cells, guint columns) {
  g_autofree guint *widths = g_new0(guint, columns);
  g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; cells[i]; i++) {
    g_ptr_array_add(shown, em_text_printable(cells[i]));
    widths[i % columns] = MAX(widths[i % columns], em_text_width(shown->pdata[i]));
  }
  for (guint i = 0; i < shown->len; i++) {
    const char *cell = shown->pdata[i];
    if ((i + 1) % columns)
      printf("%s%*s", cell, (int)(widths[i % columns] - em_text_width(cell) + 2), "");
    else
      puts(cell);
  }
}

static void list_as_text(const GPtrArray *tasks) {
  if (tasks->len == 0) {
    em_cli_say(_("There are no tasks yet; “emberline record” makes one."));
    return;
  }
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, _("ID"), _("Name"), _("State"), _("Created"), _("Target"), NULL);
  for (guint i = 0; i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    g_autofree char *created = format_created(task);
    g_autofree char *target = em_task_settings_target(task->settings);
    g_strv_builder_add_many(builder, em_label("%" G_GINT64_FORMAT, task->id).text, task->name,
                            _(states[task->state]), created, target, NULL);
  }
  g_auto(GStrv) cells = g_strv_builder_end(builder);
  print_aligned((const char *const *)cells, LIST_COLUMNS);
}

/* An id comes before a name that looks like one. */
static const EmTask *find(const GPtrArray *tasks, const char *key, GError **error) {
  const EmTask *named = NULL;
  guint matches = 0;
  for (guint i = 0; i < tasks->len; i++) {
    const EmTask *task = g_ptr_array_index(tasks, i);
    if (g_str_equal(em_label("%" G_GINT64_FORMAT, task->id).text, key))
      return task;
    if (g_str_equal(task->name, key) && ++matches)
      named = task;
  }
  if (matches == 0)
    em_fail(error, EM_ERROR_TASK, _("There is no task “%s”."), key);
  if (matches > 1)
    em_fail(error, EM_ERROR_TASK, _("Several tasks are named “%s”; give an id from “emberline task list”."),
            key);
  return matches == 1 ? named : NULL;
}

static void show_as_json(const EmTask *task) {
  g_autoptr(EmRecording) recording =
      has_recording(task) ? em_recording_open(((EmRun *)task->runs->pdata[0])->path, NULL) : NULL;
  const EmCatalog *catalog = recording ? em_recording_catalog(recording) : NULL;
  g_autoptr(GString) json = g_string_new(NULL);
  begin_json(json, task);
  add_number(json, "size_bytes", recording ? em_recording_size(recording) : EM_UNKNOWN);
  add_text(json, EM_KEY_END_REASON, catalog ? em_catalog_get(catalog, EM_KEY_END_REASON) : NULL);
  add_number(json, EM_KEY_EXIT_STATUS,
             catalog ? em_catalog_get_int(catalog, EM_KEY_EXIT_STATUS) : EM_UNKNOWN);
  add_number(json, EM_KEY_EXIT_SIGNAL,
             catalog ? em_catalog_get_int(catalog, EM_KEY_EXIT_SIGNAL) : EM_UNKNOWN);
  em_write_text(stdout, g_string_append(json, "}\n"));
}

static const char *describe_end(const char *reason) {
  static const char *const texts[][2] = {{"duration", N_("The duration was reached")},
                                         {"size", N_("The size limit was reached")},
                                         {"exited", N_("The target exited")},
                                         {"stopped", N_("It was stopped")},
                                         {"lost", N_("The connection to the agent was lost")}};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    if (g_strcmp0(reason, texts[i][0]) == 0)
      return _(texts[i][1]);
  return NULL;
}

/* Nothing for NULL. */
static void add_fact(GStrvBuilder *facts, const char *label, const char *value) {
  if (value)
    g_strv_builder_add_many(facts, label, value, NULL);
}

static void add_outcome(GStrvBuilder *facts, const EmCatalog *catalog) {
  add_fact(facts, _("End"), describe_end(em_catalog_get(catalog, EM_KEY_END_REASON)));
  add_fact(facts, _("Exit status"), em_catalog_get(catalog, EM_KEY_EXIT_STATUS));
  add_fact(facts, _("Ended by signal"), em_catalog_get(catalog, EM_KEY_EXIT_SIGNAL));
}

static gboolean show_as_text(const EmTask *task, GError **error) {
  const gboolean is_recorded = has_recording(task);
  g_autoptr(EmRecording) recording =
      is_recorded ? em_cli_open(((EmRun *)task->runs->pdata[0])->path, error) : NULL;
  g_autofree char *created = format_created(task);
  g_autofree char *target = em_task_settings_target(task->settings);
  g_autofree char *collect = em_collect_to_text(task->settings->collect);
  g_autoptr(GStrvBuilder) facts = g_strv_builder_new();
  add_fact(facts, _("ID"), em_label("%" G_GINT64_FORMAT, task->id).text);
  add_fact(facts, _("Name"), task->name);
  add_fact(facts, _("State"), _(states[task->state]));
  add_fact(facts, _("Failure"), ((EmRun *)task->runs->pdata[0])->failure);
  add_fact(facts, _("Created"), created);
  add_fact(facts, _("Target"), target);
  add_fact(facts, _("Collects"), collect);
  add_fact(facts, _("Interval"), em_format_duration((double)task->settings->interval).text);
  if (recording)
    add_outcome(facts, em_recording_catalog(recording));
  add_fact(facts, _("Recording"), is_recorded ? ((EmRun *)task->runs->pdata[0])->path : NULL);
  g_auto(GStrv) cells = g_strv_builder_end(facts);
  print_aligned((const char *const *)cells, 2);
  if (!recording)
    return !is_recorded;
  putchar('\n');
  return em_cli_print_overview(recording, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  gboolean as_json = FALSE;
  const GOptionEntry entries[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_("Print JSON, for list and show")}, {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  if (!em_cli_parse(command, options, argv, 1, 2, error))
    return FALSE;
  const char *action = (*argv)[1], *key = (*argv)[2];
  const gboolean lists = g_str_equal(action, "list"), deletes = g_str_equal(action, "delete");
  if (!lists && !deletes && !g_str_equal(action, "show"))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not one of list, show and delete."), action);
  if (lists && key)
    return em_fail(error, EM_ERROR_USAGE, _("Unexpected argument “%s”."), key);
  if (!lists && !key)
    return em_fail(error, EM_ERROR_USAGE, _("Give the task’s id or name."));

  g_autoptr(GPtrArray) tasks = em_library_list(error);
  if (tasks && lists) {
    (as_json ? list_as_json : list_as_text)(tasks);
    return TRUE;
  }
  const EmTask *task = tasks ? find(tasks, key, error) : NULL;
  if (!task)
    return FALSE;
  if (deletes)
    return em_library_delete(task->id, error);
  if (!as_json)
    return show_as_text(task, error);
  show_as_json(task);
  return TRUE;
}

const EmCommand em_command_task = {"task", N_("list | show TASK | delete TASK"),
                                   N_("List, show or delete the tasks that were recorded"), run};
