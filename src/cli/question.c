#include "cli/question.h"

#include "analysis/events.h"
#include "base/text.h"
#include "config.h"
#include "export/picture.h"
#include "import/symbols.h"

void em_question_add_selection_options(EmQuestion *question, GOptionContext *options) {
  const GOptionEntry entries[] = {{"from", 0, 0, G_OPTION_ARG_FILENAME, &question->from,
                                   N_("Start this long after the recording’s start, such as 1.5s or 200ms"),
                                   N_("TIME")},
                                  {"to", 0, 0, G_OPTION_ARG_FILENAME, &question->to,
                                   N_("End this long after the recording’s start"), N_("TIME")},
                                  {"pid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
                                   &question->picks[EM_PICK_PROCESS], N_("Only these processes"), N_("LIST")},
                                  {"tid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->picks[EM_PICK_THREAD],
                                   N_("Only these threads"), N_("LIST")},
                                  {"cpu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->picks[EM_PICK_CPU],
                                   N_("Only samples and runs on these CPUs"), N_("LIST")},
                                  {"event", 0, 0, G_OPTION_ARG_FILENAME, &question->event,
                                   N_("The sampled event, where there are several"), N_("NAME")},
                                  {NULL}};
  g_option_context_add_main_entries(options, entries, GETTEXT_PACKAGE);
}

static void add_stack_options(EmQuestion *question, GOptionContext *options) {
  const GOptionEntry entries[] = {
      {"invert", 0, 0, G_OPTION_ARG_NONE, &question->invert, N_("Callees first"), NULL},
      {"prune-symbol", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->rules[EM_PRUNE_SYMBOL],
       N_("Remove this function and all that it calls; callers keep their totals"), N_("NAME")},
      {"prune-library", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->rules[EM_PRUNE_LIBRARY],
       N_("The same for every function of a library"), N_("NAME")},
      {"hide-symbol", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->rules[EM_HIDE_SYMBOL],
       N_("Remove this function; what it calls moves up to its caller"), N_("NAME")},
      {"hide-library", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->rules[EM_HIDE_LIBRARY],
       N_("The same for every function of a library"), N_("NAME")},
      {"hide-system", 0, 0, G_OPTION_ARG_NONE, &question->hide_system,
       N_("Hide the kernel and system libraries"), NULL},
      {"hide-threads", 0, 0, G_OPTION_ARG_NONE, &question->hide_threads,
       N_("Merge the threads of each process"), NULL},
      {"hide-states", 0, 0, G_OPTION_ARG_NONE, &question->hide_states, N_("Merge the states of each thread"),
       NULL},
      {"show-states", 0, 0, G_OPTION_ARG_NONE, &question->show_states,
       N_("Show thread states even where every sample is running"), NULL},
      {"min-samples", 0, 0, G_OPTION_ARG_FILENAME, &question->min_samples, N_("Hide what has fewer samples"),
       N_("N")},
      {"max-samples", 0, 0, G_OPTION_ARG_FILENAME, &question->max_samples,
       N_("Hide functions that have more samples"), N_("N")},
      {"wall-time", 0, 0, G_OPTION_ARG_NONE, &question->wall_time, N_("Time on and off a CPU together"),
       NULL},
      {"only-kernel", 0, 0, G_OPTION_ARG_NONE, &question->only_kernel, N_("Only kernel frames"), NULL},
      {"focus", 0, 0, G_OPTION_ARG_FILENAME, &question->focus,
       N_("Only stacks through this function, rooted there"), N_("NAME")},
      {"filter", 0, 0, G_OPTION_ARG_FILENAME, &question->filter,
       N_("Only stacks with a frame that contains this text"), N_("TEXT")},
      {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &question->symbols,
       N_("Add names and lines from this ELF file or folder, for good"), N_("PATH")},
      {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &question->debuginfod,
       N_("Ask the servers in DEBUGINFOD_URLS for missing symbols"), NULL},
      {NULL}};
  g_option_context_add_main_entries(options, entries, GETTEXT_PACKAGE);
}

GOptionContext *em_question_stack_options(EmQuestion *question, const EmCommand *command,
                                          const GOptionEntry *entries) {
  GOptionContext *options = em_cli_options(command, entries);
  em_question_add_selection_options(question, options);
  add_stack_options(question, options);
  return options;
}

static gboolean parse_time(const char *text, gint64 *time, GError **error) {
  return !text || (em_parse_duration(text, time) && *time < EM_TIME_MAX) ||
         em_fail(error, EM_ERROR_USAGE, _("“%s” is not a time such as 1.5s or 200ms."), text);
}

static gboolean select_range(EmQuestion *question, EmRange offsets, GError **error) {
  const EmRange span = em_recording_span(question->recording);
  if (!question->from && !question->to)
    return TRUE;
  if (!em_recording_has_time(question->recording))
    return em_fail(error, EM_ERROR_USAGE, _("The file has no time stamps, so --from and --to do not apply."));
  if (offsets.from > span.to - span.from)
    em_cli_say(_("warning: %s"), _("--from is after the end of the recording"));
  question->selection->range =
      (EmRange){span.from + offsets.from, question->to ? span.from + offsets.to : G_MAXINT64};
  return TRUE;
}

/* Every life of the id. Where the source names no processes, a pid finds its main thread. */
static gboolean select_id(EmQuestion *question, EmPickKind kind, gint64 id, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(question->recording);
  gboolean found = kind == EM_PICK_CPU;
  if (found)
    em_selection_add(question->selection, (EmPick){kind, id});
  for (EmUpid upid = 1; kind == EM_PICK_PROCESS && upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    if (em_catalog_process(catalog, upid)->pid != id)
      continue;
    em_selection_add(question->selection, (EmPick){kind, upid});
    found = TRUE;
  }
  for (EmUtid utid = 1; kind != EM_PICK_CPU && utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmThread *thread = em_catalog_thread(catalog, utid);
    if (thread->tid != id || (kind == EM_PICK_PROCESS && thread->upid))
      continue;
    if (kind == EM_PICK_PROCESS)
      em_cli_say(
          _("warning: %s"),
          _("The file does not say which threads belong to that process, so only its main thread is selected"));
    em_selection_add(question->selection, (EmPick){EM_PICK_THREAD, utid});
    found = TRUE;
  }
  return found || em_fail(error, EM_ERROR_INPUT,
                          kind == EM_PICK_PROCESS ? _("The recording has no process %d.")
                                                  : _("The recording has no thread %d."),
                          (int)id);
}

static gboolean select_ids(EmQuestion *question, EmPickKind kind, GError **error) {
  for (char **list = question->picks[kind]; list && *list; list++) {
    EmSpan rest = em_span(*list);
    do {
      gint64 id = 0;
      if (!em_span_to_int(em_span_trim(em_span_take_until(&rest, ',')), &id) || id < 0 || id > G_MAXINT32)
        return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a list of numbers such as 12,34."), *list);
      if (!select_id(question, kind, id, error))
        return FALSE;
    } while (!em_span_is_empty(rest));
  }
  return TRUE;
}

static char *list_events(const EmCatalog *catalog, const GArray *events) {
  GString *names = g_string_new(NULL);
  for (guint i = 0; i < events->len; i++)
    g_string_append_printf(names, "%s%s", i ? ", " : "",
                           em_catalog_text(catalog, g_array_index(events, EmEventCount, i).name));
  return g_string_free(names, FALSE);
}

/* By its whole name, or else without its modifiers or subsystem. */
static gboolean select_event(EmQuestion *question, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(question->recording);
  g_autoptr(GArray) events = em_events_list(catalog);
  for (guint i = 0; question->event && i < events->len; i++) {
    const EmStringId id = g_array_index(events, EmEventCount, i).name;
    const char *name = em_catalog_text(catalog, id);
    g_auto(GStrv) parts = g_strsplit_set(name ? name : "", ":/", -1);
    if (g_strcmp0(name, question->event) == 0 ||
        (!question->selection->event && g_strv_contains((const char *const *)parts, question->event)))
      question->selection->event = id;
  }
  g_autofree char *names = list_events(catalog, events);
  return !question->event || question->selection->event ||
         em_fail(error, EM_ERROR_INPUT, _("The recording has no event “%s”; it has: %s."), question->event,
                 *names ? names : "–");
}

static EmStackOptions *make_stack_options(const EmQuestion *question) {
  EmStackOptions *stacks = em_stack_options_new();
  for (guint kind = 0; kind < G_N_ELEMENTS(question->rules); kind++)
    for (char **name = question->rules[kind]; name && *name; name++)
      em_stack_options_add(stacks, kind, *name);
  if (question->focus)
    em_stack_options_add(stacks, EM_FOCUS, question->focus);
  stacks->filter = g_strdup(question->filter);
  stacks->roots = question->hide_threads ? EM_ROOTS_PROCESSES : EM_ROOTS_THREADS;
  stacks->invert = question->invert;
  stacks->hide_system = question->hide_system;
  stacks->only_kernel = question->only_kernel;
  stacks->wall_time = question->wall_time;
  return stacks;
}

static gboolean parse_count(const char *text, gint64 least, gint64 *count, GError **error) {
  return !text || (em_span_to_int(em_span(text), count) && *count >= least) ||
         em_fail(error, EM_ERROR_USAGE, _("“%s” is not a number of samples, which starts at %d."), text,
                 (int)least);
}

static gboolean check_stack_options(const EmQuestion *question, GError **error) {
  EmStackOptions *stacks = question->stacks;
  if (!parse_count(question->min_samples, 0, &stacks->min_samples, error) ||
      !parse_count(question->max_samples, 1, &stacks->max_samples, error))
    return FALSE;
  if (stacks->max_samples && stacks->max_samples < stacks->min_samples)
    return em_fail(error, EM_ERROR_USAGE, _("--max-samples has to be at least --min-samples."));
  if (question->hide_states && question->show_states)
    return em_fail(error, EM_ERROR_USAGE, _("Give either %s or %s."), "--hide-states", "--show-states");
  return !(question->wall_time && question->event) ||
         em_fail(error, EM_ERROR_USAGE, _("Give either %s or %s."), "--event", "--wall-time");
}

static gboolean fit_stack_options(const EmQuestion *question, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(question->recording);
  question->stacks->hide_states =
      question->hide_states || !(question->show_states || em_samples_have_states(catalog));
  return !question->wall_time || em_wall_time_event(catalog) ||
         em_fail(error, EM_ERROR_INPUT,
                 _("Wall time needs samples on and off a CPU. Record with --collect samples,off-cpu."));
}

/* From these files or folders, or for NULL from debuginfod servers. */
static gboolean add_symbols(const char *path, const char *const *files, GError **error) {
  g_auto(EmSymbolsOutcome) outcome = {0};
  EmProgress progress = {0};
  EmCliMeter *meter = em_cli_meter_start(&progress);
  const gboolean succeeded = files ? em_symbols_import(path, files, &progress, &outcome, error)
                                   : em_symbols_download(path, &progress, &outcome, error);
  g_clear_pointer(&meter, em_cli_meter_stop);
  for (char **skipped = outcome.skipped; skipped && *skipped; skipped++)
    em_cli_say(_("warning: %s"), *skipped);
  if (succeeded && outcome.libraries)
    em_cli_say(ngettext("Added symbols to %u library.", "Added symbols to %u libraries.", outcome.libraries),
               outcome.libraries);
  else if (succeeded)
    em_cli_say(_("No new symbols were found."));
  return succeeded;
}

static gboolean open_with_symbols(EmQuestion *question, const char *path, GError **error) {
  if (question->recording)
    return TRUE;
  return (!question->symbols || add_symbols(path, (const char *const *)question->symbols, error)) &&
         (!question->debuginfod || add_symbols(path, NULL, error)) &&
         (question->recording = em_cli_open(path, error));
}

/* A name that was mistyped would otherwise change nothing, without a word. */
static void warn_of_idle_rules(const EmQuestion *question) {
  const GArray *rules = question->stacks->rules;
  if (rules->len == 0)
    return;
  const guint32 frames = em_recording_stacks(question->recording)->frame_count;
  g_autoptr(EmStackFilter) filter = em_stack_filter_new(question->recording, question->stacks);
  for (guint i = 0; i < rules->len; i++) {
    const EmStackRule *rule = &g_array_index(rules, EmStackRule, i);
    gboolean matches = FALSE;
    for (guint32 frame = 1; frame < frames && !matches; frame++) {
      const EmFunction function =
          em_stack_filter_function(filter, em_stack_filter_function_id(filter, frame));
      matches = em_stack_rule_matches(rule, function.name, function.library);
    }
    if (!matches)
      em_cli_say(_("warning: No frame in the recording has the name “%s”"), rule->name);
  }
}

gboolean em_question_open(EmQuestion *question, const char *path, GError **error) {
  EmRange offsets = {0, G_MAXINT64};
  if (!parse_time(question->from, &offsets.from, error) || !parse_time(question->to, &offsets.to, error))
    return FALSE;
  if (offsets.from >= offsets.to)
    return em_fail(error, EM_ERROR_USAGE, _("--to has to be later than --from."));
  question->selection = em_selection_new();
  question->stacks = make_stack_options(question);
  if (!check_stack_options(question, error) || !open_with_symbols(question, path, error))
    return FALSE;
  warn_of_idle_rules(question);
  return fit_stack_options(question, error) && select_range(question, offsets, error) &&
         select_ids(question, EM_PICK_PROCESS, error) && select_ids(question, EM_PICK_THREAD, error) &&
         select_ids(question, EM_PICK_CPU, error) && select_event(question, error);
}

EmCallTree *em_question_build_tree(const EmQuestion *question, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(question->recording);
  g_autoptr(EmCallTree) tree = em_call_tree_build(question->recording, question->selection, question->stacks);
  g_autoptr(GArray) events = em_events_list(catalog);
  g_autofree char *names = list_events(catalog, events);
  g_autofree char *description = em_call_tree_describe(tree, EM_SHOWN_AS_TEXT);
  g_auto(GStrv) notes = g_strsplit(description, "\n", -1);
  if (events->len > 1 && !question->event && !tree->is_wall_time)
    em_cli_say(_("Showing %s; --event chooses from: %s."), tree->event, names);
  for (char **note = notes; *note; note++)
    em_cli_say("%s", *note);
  if (tree->nodes[0].samples == 0)
    em_cli_say(_("warning: %s"),
               events->len ? _("No samples in the selection") : _("The file has no stack samples"));
  return em_recording_check(question->recording, error) ? g_steal_pointer(&tree) : NULL;
}

gboolean em_question_export_flame(const EmQuestion *question, const char *path, const char *title,
                                  const char *output, GError **error) {
  question->stacks->sketch_share = EM_SKETCH_SHARE;
  g_autoptr(EmCallTree) tree = em_question_build_tree(question, error);
  if (!tree)
    return FALSE;
  EmFlamePicture picture = em_flame_picture(tree, (EmBox){0});
  picture.is_icicle = question->icicle;
  g_autofree char *own_title = g_strjoin(" · ", em_text_basename(path), tree->event, NULL);
  return em_export_flame(&picture, title ? title : own_title, output, error);
}

void em_question_clear(EmQuestion *question) {
  char *const texts[] = {question->from,   question->to,          question->event,      question->focus,
                         question->filter, question->min_samples, question->max_samples};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  for (guint i = 0; i < G_N_ELEMENTS(question->picks); i++)
    g_strfreev(question->picks[i]);
  for (guint i = 0; i < G_N_ELEMENTS(question->rules); i++)
    g_strfreev(question->rules[i]);
  g_strfreev(question->symbols);
  g_clear_pointer(&question->stacks, em_stack_options_free);
  g_clear_pointer(&question->selection, em_selection_free);
  g_clear_pointer(&question->recording, em_recording_unref);
}
