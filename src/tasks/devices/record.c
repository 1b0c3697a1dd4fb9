/* From a task's settings to the jobs for a device. What the user typed reaches a script only as quoted words.
 */
#include "base/error.h"
#include "base/units.h"
#include "tasks/devices/device.h"
#include "tasks/devices/run.h"
#include "tasks/nodes/faults.h"
#include "tasks/nodes/processes.h"

#include <unistd.h>

#define LAUNCHER "sh"
#define COMMAND_OUTPUT "out"

static void remove_folder(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *file = g_build_filename(path, name, NULL);
    unlink(file);
  }
  rmdir(path);
}

static void clear_run(EmDeviceRun *run) {
  for (guint i = 0; i < run->job_count; i++) {
    g_free(run->jobs[i].script);
    g_free(run->jobs[i].caveats);
    g_free(run->jobs[i].log);
    g_free(run->jobs[i].result);
  }
  if (run->folder && !run->keeps_folder)
    remove_folder(run->folder);
  g_clear_pointer(&run->link, em_device_link_free);
  g_clear_pointer(&run->survey, em_survey_free);
  g_clear_pointer(&run->processes, g_ptr_array_unref);
  em_task_settings_free(run->settings);
  g_string_free(run->missing_pids, TRUE);
  g_clear_error(&run->failure);
  g_free(run->folder);
  g_free(run->stem);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmDeviceRun, clear_run)

static gboolean keep_possible(EmTaskSettings *settings, const EmProbe *probe, GError **error) {
  const char *reason = NULL;
  for (int part = EM_N_PARTS - 1; part >= 0; part--) {
    if (!(settings->collect >> part & 1) || probe->parts[part].verdict != EM_PART_UNAVAILABLE)
      continue;
    settings->collect &= ~(1 << part);
    reason = probe->parts[part].advice;
  }
  return settings->collect || em_fail(error, EM_ERROR_TASK, _("Nothing could be collected. %s."), reason);
}

static gboolean has_pid(gconstpointer process, gconstpointer pid) {
  return ((const EmRunningProcess *)process)->pid == *(const gint32 *)pid;
}

/* A tool would refuse them all for one that has gone. */
static gboolean keep_running_pids(EmDeviceRun *run, GError **error) {
  GArray *pids = run->settings->pids;
  for (guint i = 0; i < pids->len;) {
    const gint32 pid = g_array_index(pids, gint32, i);
    if (g_ptr_array_find_with_equal_func(run->processes, &pid, has_pid, NULL)) {
      i++;
      continue;
    }
    g_string_append_printf(run->missing_pids, "%s%d", run->missing_pids->len ? ", " : "", pid);
    g_array_remove_index(pids, i);
  }
  return pids->len || em_fail(error, EM_ERROR_TASK,
                              _("No process has the pid %s. It may have exited; choose one that is running."),
                              run->missing_pids->str);
}

static gboolean find_named(EmDeviceRun *run, GError **error) {
  EmTaskSettings *settings = run->settings;
  g_array_set_size(settings->pids, 0);
  settings->target = EM_TARGET_PIDS;
  for (guint i = 0; i < run->processes->len; i++) {
    const EmRunningProcess *process = run->processes->pdata[i];
    if (g_str_equal(process->name, settings->process_name))
      g_array_append_val(settings->pids, process->pid);
  }
  return settings->pids->len ||
         em_fail(error, EM_ERROR_TASK,
                 _("No running process is named “%s”. Start it first, or check the name."),
                 settings->process_name);
}

/* A shell can set no other names, and would evaluate an index in one. */
static gboolean check_variables(const EmTaskSettings *settings, GError **error) {
  for (char **variable = settings->environment; variable && *variable; variable++)
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", *variable, G_REGEX_RAW, 0))
      return em_fail(error, EM_ERROR_USAGE,
                     _("On a device, the name of a variable has only letters, digits and “_”."));
  return TRUE;
}

static gboolean reach(EmDeviceRun *run, GError **error) {
  g_autoptr(EmProbe) at_best = em_device_assume(run->node);
  const EmTarget target = run->settings->target;
  return keep_possible(run->settings, at_best, error) &&
         (target != EM_TARGET_COMMAND || check_variables(run->settings, error)) &&
         (run->link = em_device_link_open(run->node, run->progress, error)) &&
         (run->survey = em_survey_take(run->link, error)) &&
         keep_possible(run->settings, run->survey->probe, error) &&
         (run->processes = em_survey_processes(run->link, error)) &&
         (target != EM_TARGET_PIDS || keep_running_pids(run, error)) &&
         (target != EM_TARGET_NAME || find_named(run, error));
}

/* The script becomes the command. It needs no program but the shell. */
static char *write_launch(const EmDeviceRun *run) {
  const EmTaskSettings *settings = run->settings;
  g_autofree char *output = em_device_file(run, COMMAND_OUTPUT);
  EmDraft draft = {settings, g_string_new(NULL)};
  g_string_printf(draft.text, "exec >%s 2>&1\n", output);
  if (settings->folder) {
    g_string_append(draft.text, "cd --");
    em_draft_add(&draft, "%s", settings->folder);
    g_string_append(draft.text, " || exit\n");
  }
  for (char **variable = settings->environment; variable && *variable; variable++) {
    g_autofree char *quoted = g_shell_quote(*variable);
    g_string_append_printf(draft.text, "export %s || exit\n", quoted);
  }
  g_string_append(draft.text, "exec");
  for (char **word = settings->command; *word; word++)
    em_draft_add(&draft, "%s", *word);
  return g_string_free(draft.text, FALSE);
}

/* A tool that launches the command gets a script in its place: hiperf takes any argument that looks like one
 * of its own options, wherever it stands. */
static void add_tool(EmDeviceRun *run, const EmDeviceTool *tool) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_copy(run->settings);
  g_autofree char *output = g_strconcat(run->stem, tool->suffix, NULL);
  EmDraft draft = {settings, g_string_new(NULL), g_string_new(NULL), output};
  settings->collect &= tool->collects;
  if (settings->target == EM_TARGET_COMMAND && tool->launches) {
    g_autofree char *launcher = g_strconcat(run->stem, LAUNCHER, NULL);
    g_clear_pointer(&settings->folder, g_free);
    g_clear_pointer(&settings->environment, g_strfreev);
    g_strfreev(settings->command);
    settings->command = g_strdupv((char **)(const char *[]){"sh", launcher, NULL});
  } else if (settings->target == EM_TARGET_COMMAND) {
    settings->target = EM_TARGET_SYSTEM;
    em_draft_warn(&draft, _("It records the whole system."));
  } else if (run->asked->target == EM_TARGET_NAME) {
    em_draft_warn(&draft, _("Processes of that name that start later are not followed."));
  }
  tool->write(&draft, run->survey->free_memory_kb);
  run->jobs[run->job_count++] = (EmDeviceJob){tool, g_string_free(draft.text, FALSE),
                                              g_string_free(draft.caveats, draft.caveats->len == 0)};
}

static char *write_watch(const GArray *pids) {
  GString *script = g_string_new("while");
  for (guint i = 0; i < pids->len; i++)
    g_string_append_printf(script, "%s [ -d /proc/%d ]", i ? " ||" : "", g_array_index(pids, gint32, i));
  return g_string_free(g_string_append(script, "; do sleep 1; done"), FALSE);
}

static void plan(EmDeviceRun *run) {
  const EmDeviceSystem *system = run->survey->system;
  const EmTarget target = run->settings->target;
  g_autofree char *random = g_uuid_string_random();
  gboolean is_launched = FALSE;
  run->stem = g_strdup_printf("%s/emberline-%.13s.", run->survey->folder, random);
  system->adjust(run->settings);
  for (int i = 0; i < EM_DEVICE_TOOLS; i++) {
    if (!(run->settings->collect & system->tools[i].collects))
      continue;
    add_tool(run, &system->tools[i]);
    is_launched |= system->tools[i].launches;
  }
  g_autofree char *launcher = em_device_file(run, LAUNCHER);
  if (target == EM_TARGET_PIDS)
    run->jobs[run->job_count++].script = write_watch(run->settings->pids);
  else if (target == EM_TARGET_COMMAND && !is_launched) /* The tools get a head start. */
    run->jobs[run->job_count++].script = g_strconcat("sleep 1; exec sh ", launcher, NULL);
}

/* Writes the launcher, which also shows whether the folder can be written. */
static gboolean prepare(EmDeviceRun *run, GError **error) {
  g_autofree char *launcher = em_device_file(run, LAUNCHER), *end = g_uuid_string_random(),
                  *launch = run->settings->target == EM_TARGET_COMMAND ? write_launch(run) : g_strdup("");
  g_autofree char *script = g_strdup_printf("cat >%s <<'%s'\n%s\n%s", launcher, end, launch, end);
  g_autofree char *complaints = em_device_run(run->link, script, error);
  if (!complaints || !*complaints)
    return complaints != NULL;
  em_fail(error, EM_ERROR_TASK, _("“%s” cannot write in “%s”."), run->node->name, run->survey->folder);
  return em_fault_quote(complaints, error);
}

static gboolean pass_on_output(EmDeviceRun *run, EmCommandOutputFunc on_output, GError **error) {
  g_autofree char *remote = g_strconcat(run->stem, COMMAND_OUTPUT, NULL), *quoted = em_quote_word(remote),
                  *touch = g_strconcat("cat >>", quoted, NULL),
                  *answer = em_device_run(run->link, touch, error),
                  *local = g_build_filename(run->folder, "command.txt", NULL);
  if (!answer || !em_device_fetch(run->link, remote, local, error))
    return FALSE;
  g_autoptr(GMappedFile) output = g_mapped_file_new(local, FALSE, error);
  if (output && g_mapped_file_get_length(output))
    on_output(STDOUT_FILENO, (const guint8 *)g_mapped_file_get_contents(output),
              g_mapped_file_get_length(output));
  return output != NULL;
}

/* From here on, cancelling stops the tools, and their results are still wanted. */
static void collect(EmDeviceRun *run, EmCommandOutputFunc on_output) {
  run->link->progress = NULL;
  if (prepare(run, &run->failure) && em_device_work(run, &run->failure) &&
      run->settings->target == EM_TARGET_COMMAND && on_output)
    pass_on_output(run, on_output, &run->failure);
  /* After a loss, the device clears up by itself. */
  if (g_strcmp0(run->end_reason, "lost") != 0)
    em_device_clear_up(run);
  g_clear_pointer(&run->link, em_device_link_free);
}

gboolean em_device_record(const EmTaskSettings *settings, const EmNode *node, const char *file,
                          EmProgress *progress, EmCommandOutputFunc on_output, GError **error) {
  g_auto(EmDeviceRun) run = {settings, em_task_settings_copy(settings), node, progress,
                             .missing_pids = g_string_new(NULL)};
  g_autoptr(GError) cause = NULL;
  unlink(file);
  if (!reach(&run, error) || !(run.folder = g_dir_make_tmp("emberline-XXXXXX", error)))
    return FALSE;
  plan(&run);
  collect(&run, on_output);
  if (em_device_assemble(&run, file, &cause) && !run.failure)
    return TRUE;
  g_propagate_error(error, run.failure ? g_steal_pointer(&run.failure) : g_steal_pointer(&cause));
  return FALSE;
}
