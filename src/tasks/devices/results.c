/* The fetched files become one recording, which then learns all that a task's recording says of itself. */
#include "base/error.h"
#include "base/units.h"
#include "import/import.h"
#include "import/merge.h"
#include "store/amend.h"
#include "tasks/devices/run.h"
#include "tasks/nodes/processes.h"
#include "tasks/notes.h"
#include "tasks/recorder.h"

typedef struct {
  const EmDeviceRun *run;
  char *paths[EM_DEVICE_JOBS];    /* The recording of each job, or NULL. */
  char *problems[EM_DEVICE_JOBS]; /* Why a tool failed, or NULL. */
  gboolean is_unread, is_aligned_by_start;
} Results;

static void clear_results(Results *results) {
  for (guint i = 0; i < EM_DEVICE_JOBS; i++) {
    g_free(results->paths[i]);
    g_free(results->problems[i]);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, clear_results)

static char *describe_failure(const EmDeviceJob *job, gboolean has_rows) {
  g_autofree char *words = em_last_words(job->log ? job->log : "");
  g_autofree char *sentence =
      has_rows ? g_strdup_printf(_("%s ended with status %d."), job->tool->name, job->status)
               : g_strdup_printf(_("%s recorded nothing."), job->tool->name);
  return words ? g_strdup_printf(_("%s Its last words: “%s”."), sentence, words) : g_steal_pointer(&sentence);
}

static void import_result(Results *results, guint index) {
  const EmDeviceJob *job = &results->run->jobs[index];
  g_autofree char *path = g_strdup_printf("%s/%s.emberline", results->run->folder, job->tool->name);
  g_autoptr(GError) cause = NULL;
  if (job->result && em_import(job->result, path, NULL, &cause) && em_record_has_rows(path))
    results->paths[index] = g_steal_pointer(&path);
  const gboolean has_failed = job->status != 0 && !job->signals;
  if (cause && job->has_ended && !has_failed) {
    results->problems[index] = g_strdup(cause->message);
    results->is_unread = TRUE;
  } else if (has_failed || !results->paths[index]) {
    results->problems[index] = describe_failure(job, results->paths[index] != NULL);
  }
}

/* One tool that has worked makes the others' problems exceptions. */
static void fail_if_all_did(const Results *results, EmDeviceRun *run) {
  g_autoptr(GString) problems = g_string_new(NULL);
  for (guint i = 0; i < run->job_count && run->jobs[i].tool; i++) {
    if (!results->problems[i])
      return;
    g_string_append_printf(problems, "%s%s", problems->len ? " " : "", results->problems[i]);
  }
  em_fail(&run->failure, EM_ERROR_TASK, "%s", problems->str);
  run->end_reason = "failed";
}

static gint64 start_of(const char *path) {
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  return recording ? em_recording_span(recording).from : 0;
}

/* The tools were started together, which has to do where their clocks are not related. */
static char *merge(Results *results, GError **error) {
  EmMergePart parts[EM_DEVICE_JOBS];
  guint count = 0;
  for (guint i = 0; i < EM_DEVICE_JOBS; i++)
    if (results->paths[i])
      parts[count++] = (EmMergePart){results->paths[i]};
  if (count < 2) /* With none, the run has failed already. */
    return count ? g_strdup(parts[0].path) : NULL;
  g_autofree char *path = g_build_filename(results->run->folder, "merged.emberline", NULL);
  if (em_merge(parts, count, path, NULL, NULL))
    return g_steal_pointer(&path);
  results->is_aligned_by_start = TRUE;
  for (guint i = 1; i < count; i++)
    parts[i] = (EmMergePart){parts[i].path, TRUE, start_of(parts[0].path) - start_of(parts[i].path)};
  return em_merge(parts, count, path, NULL, error) ? g_steal_pointer(&path) : NULL;
}

static void note_exception(EmWarnings *warnings, EmCollect parts, const char *kind, const char *message,
                           const char *detail) {
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    g_autofree char *name = em_collect_to_text(1 << part),
                    *key = g_strconcat(EM_KEY_OBSTACLE_PREFIX, name, NULL);
    if (parts >> part & 1)
      em_note_text(warnings->catalog, key, kind);
  }
  em_warn_as(warnings, kind, message, 0, em_span(detail));
}

static void note_obstacles(EmWarnings *warnings, const EmDeviceRun *run) {
  const EmCapability *capabilities = run->survey->probe->parts;
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    const EmObstacle *obstacle = capabilities[part].obstacle;
    EmCollect alike = 0;
    for (EmAgentPart other = 0; obstacle && other < EM_N_PARTS; other++)
      alike |= (capabilities[other].obstacle == obstacle) << other & run->asked->collect;
    g_autofree char *titles = em_collect_titles(alike);
    if (alike)
      note_exception(warnings, alike, obstacle->kind, obstacle->message,
                     capabilities[part].verdict == EM_PART_UNAVAILABLE ? titles : "");
  }
}

static void note_tool(EmWarnings *warnings, const Results *results, guint index) {
  const EmDeviceJob *job = &results->run->jobs[index];
  const char *name = job->tool->name;
  g_autofree char *caveats = g_strconcat(name, ": ", job->caveats, NULL);
  if (job->caveats)
    em_warn_as(warnings, em_label("%s_differs", name).text, N_("A tool does not follow every setting"), 0,
               em_span(caveats));
  if (results->problems[index])
    note_exception(warnings, job->tool->collects & results->run->settings->collect,
                   em_label("%s_failed", name).text, N_("A tool failed on the device"),
                   results->problems[index]);
}

/* What was asked for in vain gets no empty table. */
static void note_collected(EmCatalog *catalog, const Results *results) {
  EmCollect parts = 0;
  for (guint i = 0; i < EM_DEVICE_JOBS; i++)
    parts |= results->paths[i] ? results->run->jobs[i].tool->collects : 0;
  g_autofree char *text = em_collect_to_text(parts & results->run->settings->collect);
  em_note_text(catalog, EM_KEY_COLLECT, text);
}

static void note_end(EmCatalog *catalog, const EmDeviceRun *run) {
  const EmDeviceJob *cause = run->cause;
  const gboolean is_full = cause && cause->tool && cause->tool->when_full && cause->log &&
                           strstr(cause->log, cause->tool->when_full);
  em_note_text(catalog, EM_KEY_END_REASON, is_full ? "size" : run->end_reason);
  if (cause && !cause->tool && run->asked->target == EM_TARGET_COMMAND)
    em_catalog_set_int(catalog, EM_KEY_EXIT_STATUS, cause->status);
}

static void note_device(EmCatalog *catalog, const EmProbe *probe) {
  em_note_text(catalog, EM_KEY_HOST, probe->host);
  em_note_text(catalog, EM_KEY_KERNEL, probe->kernel);
  em_note_text(catalog, EM_KEY_ARCHITECTURE, probe->architecture);
  if (probe->cpus != EM_UNKNOWN)
    em_catalog_set_int(catalog, EM_KEY_CPUS, probe->cpus);
  if (probe->memory_kb != EM_UNKNOWN)
    em_catalog_set_int(catalog, EM_KEY_MEMORY, probe->memory_kb);
}

/* The tools cut names short. Only the first life of a pid is the process that was listed. */
static void name_processes(EmCatalog *catalog, const GPtrArray *processes) {
  g_autoptr(GHashTable) listed = g_hash_table_new(g_int_hash, g_int_equal);
  for (guint i = 0; i < processes->len; i++)
    g_hash_table_insert(listed, &((EmRunningProcess *)processes->pdata[i])->pid, processes->pdata[i]);
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    EmProcess *process = em_catalog_process(catalog, upid);
    const gint32 pid = (gint32)process->pid;
    const EmRunningProcess *known = pid == process->pid ? g_hash_table_lookup(listed, &pid) : NULL;
    if (!known)
      continue;
    process->name = em_strings_intern(catalog->strings, em_span(known->name));
    if (*known->cmdline)
      process->cmdline = em_strings_intern(catalog->strings, em_span(known->cmdline));
    g_hash_table_remove(listed, &pid);
  }
}

static void annotate(EmCatalog *catalog, const Results *results) {
  const EmDeviceRun *run = results->run;
  EmWarnings warnings = {catalog};
  em_note_settings(&warnings, run->asked, run->node);
  em_catalog_set_int(catalog, EM_KEY_INTERVAL, run->settings->interval);
  em_note_text(catalog, EM_KEY_FAILURE, run->failure ? run->failure->message : NULL);
  note_collected(catalog, results);
  note_end(catalog, run);
  note_device(catalog, run->survey->probe);
  name_processes(catalog, run->processes);
  note_obstacles(&warnings, run);
  for (guint i = 0; i < run->job_count; i++)
    if (run->jobs[i].tool)
      note_tool(&warnings, results, i);
  if (run->missing_pids->len)
    em_warn_as(
        &warnings, "missing_pid",
        N_("Some of the chosen processes had exited and were left out; choose them again if they were restarted"),
        0, em_span(run->missing_pids->str));
  if (results->is_aligned_by_start)
    em_warn_as(&warnings, "aligned_by_start",
               N_("The tools’ clocks are not related, so their results are lined up by their starts, and may "
                  "be a second or two apart"),
               0, (EmSpan){0});
}

gboolean em_device_assemble(EmDeviceRun *run, const char *file, GError **error) {
  g_auto(Results) results = {run};
  for (guint i = 0; i < run->job_count; i++)
    if (run->jobs[i].tool)
      import_result(&results, i);
  if (!run->failure)
    fail_if_all_did(&results, run);
  run->keeps_folder = results.is_unread;
  g_autofree char *path = merge(&results, error);
  g_autoptr(EmRecording) recording = path ? em_recording_open(path, error) : NULL;
  if (!recording)
    return FALSE;
  g_autoptr(EmCatalog) catalog = em_catalog_copy(em_recording_catalog(recording));
  annotate(catalog, &results);
  return em_recording_amend(recording, path, catalog, NULL, error) && em_import(path, file, NULL, error);
}
