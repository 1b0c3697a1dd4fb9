#include "analysis/library-table.h"
#include "analysis/snapshot/tables.h"
#include "analysis/timeline/tables.h"
#include "analysis/views/function-list.h"
#include "analysis/views/profile-tables.h"
#include "cli/overview.h"
#include "cli/print-table.h"
#include "cli/question.h"
#include "export/findings-text.h"

#define OVERVIEW_ROWS 10

typedef struct {
  GPtrArray *specs;
  int top; /* Negative: ten rows for people, and all for programs. */
  gboolean threads, csv, json;
} Report;

static void print_table(const Report *report, const EmProfileTable *built, gboolean is_first) {
  const EmTable *table = built->table;
  const guint top = report->top >= 0 ? (guint)report->top : report->csv || report->json ? 0 : OVERVIEW_ROWS;
  /* The top lines of a file are its heaviest, and not its first. */
  EmTableOrder order = top && built->order.column != table->spec->sort_column
                           ? (EmTableOrder){table->spec->sort_column}
                           : built->order;
  order.top = top;
  order.open_all = report->threads || em_timeline_table_find(table->spec->name);
  em_cli_print_table(table, order, built->subject,
                     report->json  ? EM_PRINT_JSON
                     : report->csv ? EM_PRINT_CSV
                                   : EM_PRINT_TEXT,
                     is_first);
}

static void print_findings(const Report *report, const EmProfileQuestion *question, gboolean is_first) {
  g_autoptr(EmFindings) findings =
      em_findings_new(question->recording, question->selection, EM_WORDING_FOR_PEOPLE);
  if (!is_first)
    putchar('\n');
  em_write_findings_text(stdout, findings, report->top >= 0 ? (guint)report->top : OVERVIEW_ROWS);
}

static gboolean build_table(const EmTableSpec *spec, const EmProfileQuestion *question,
                            EmProfileTable *result, GError **error) {
  const EmTableSpec *of_profile = em_profile_table_spec_find(spec->name);
  if (!of_profile)
    *result =
        (EmProfileTable){em_table_build(spec, question->recording, question->selection),
                         {spec->sort_column, spec == &em_table_findings || em_timeline_table_ascends(spec) ||
                                                 em_column_is_text(&spec->columns[spec->sort_column])}};
  return (!of_profile || em_profile_table_build(of_profile, question, result, error)) &&
         em_recording_check(question->recording, error);
}

static void warn_of_ignored_options(const EmTableSpec *spec, const EmStackOptions *options) {
  const gboolean lists_functions = spec->columns == em_table_functions.columns ||
                                   spec == &em_function_list_specs[EM_CALLERS] ||
                                   spec == &em_function_list_specs[EM_CALLEES];
  if (spec == &em_table_libraries && em_stack_options_filter(options))
    em_cli_say(_("warning: %s"), _("Libraries follows the selection alone, and no option or filter."));
  else if (em_profile_table_spec_find(spec->name) && !lists_functions &&
           (options->min_samples || options->max_samples))
    em_cli_say(_("warning: %s"), _("The sample count filter does not apply to this view."));
}

/* Findings come last, where a terminal leaves them in sight. They and the libraries are left out of CSV, so
 * that a profile's is a single table. */
static void choose_overview(GPtrArray *specs, const EmRecording *recording, gboolean is_csv) {
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    if (em_table_spec_is_available(*spec, recording) && !(is_csv && *spec == &em_table_libraries))
      g_ptr_array_add(specs, (gpointer)*spec);
  if (!is_csv && em_table_spec_is_available(&em_table_findings, recording))
    g_ptr_array_add(specs, (gpointer)&em_table_findings);
}

static gboolean print_report(const Report *report, const EmProfileQuestion *question, GError **error) {
  if (report->specs->len == 0)
    choose_overview(report->specs, question->recording, report->csv);
  for (guint i = 0; i < report->specs->len; i++) {
    const EmTableSpec *spec = g_ptr_array_index(report->specs, i);
    if (spec == &em_table_findings && !report->csv && !report->json) {
      print_findings(report, question, i == 0);
      continue;
    }
    g_auto(EmProfileTable) built = {0};
    if (!build_table(spec, question, &built, error))
      return FALSE;
    if (!em_table_spec_is_available(spec, question->recording))
      em_cli_say(_("warning: The file has no data for the table “%s”"), spec->name);
    else if (built.advice)
      em_cli_say(_("warning: %s"), built.advice);
    warn_of_ignored_options(spec, question->options);
    if (built.needs_folder)
      em_cli_say("%s", _("--source-folder points at a source tree."));
    print_table(report, &built, i == 0);
  }
  if (report->json)
    puts(report->specs->len ? "}" : "{}");
  return em_recording_check(question->recording, error);
}

gboolean em_cli_print_overview(EmRecording *recording, GError **error) {
  g_autoptr(GPtrArray) specs = g_ptr_array_new();
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  return print_report(&(Report){.specs = specs, .top = -1},
                      &(EmProfileQuestion){recording, selection, options}, error);
}

static gboolean find_tables(char **names, GPtrArray *specs, GError **error) {
  g_autoptr(GString) known = g_string_new(em_table_findings.name);
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    g_string_append_printf(known, ", %s", (*spec)->name);
  g_string_append_printf(known, ", %s", em_table_threads.name);
  for (const EmTableSpec *const *spec = em_timeline_table_specs; *spec; spec++)
    g_string_append_printf(known, ", %s", (*spec)->name);
  for (const EmTableSpec *const *spec = em_profile_table_specs; *spec; spec++)
    if (!em_table_spec_find((*spec)->name))
      g_string_append_printf(known, ", %s", (*spec)->name);
  for (; names && *names; names++) {
    const EmTableSpec *spec =
        g_str_equal(*names, em_table_findings.name) ? &em_table_findings : em_table_spec_find(*names);
    spec = spec ? spec : em_timeline_table_find(*names);
    spec = spec ? spec : em_profile_table_spec_find(*names);
    if (!spec)
      return em_fail(error, EM_ERROR_USAGE, _("There is no table “%s”; there are: %s."), *names, known->str);
    if (!g_ptr_array_find(specs, spec, NULL))
      g_ptr_array_add(specs, (gpointer)spec);
  }
  return TRUE;
}

static gboolean has_name(char **names, const char *name) {
  return names && g_strv_contains((const char *const *)names, name);
}

static gboolean check_subject(char **names, const EmProfileQuestion *asked, GError **error) {
  const gboolean lists_calls = has_name(names, "callers") || has_name(names, "callees");
  if (!asked->function && (lists_calls || asked->library))
    return em_fail(error, EM_ERROR_USAGE, _("Name a function with --function."));
  if (!has_name(names, "source") && (asked->source_folder || (asked->function && !lists_calls)))
    return em_fail(
        error, EM_ERROR_USAGE,
        _("--function applies to the tables callers, callees and source, and --source-folder to source."));
  return TRUE;
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autoptr(GPtrArray) specs = g_ptr_array_new();
  g_auto(GStrv) names = NULL;
  g_auto(EmQuestion) question = {0};
  g_autofree char *function = NULL, *library = NULL, *folder = NULL;
  Report report = {.specs = specs, .top = G_MININT};
  const GOptionEntry entries[] = {
      {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names,
       N_("findings, cpu, memory, io, switches, syscalls, gpu, cores, listed-processes, listed-threads, mappings, system, thread-groups, threads, cpu-by-process, cpu-by-thread, cpu-usage, cpu-frequency, cpu-state, thread-states, thread-state-tree, thread-switches, thread-state-list, sched-priority, slices, counters, wakeups, why-slow, waited-for, functions, callers, callees, source, samples, samples-by-process, samples-by-thread, samples-by-library or samples-by-function; may be repeated"),
       N_("NAME")},
      {"top", 0, 0, G_OPTION_ARG_INT, &report.top, N_("The first N rows of each table; 0 for all"), N_("N")},
      {"threads", 0, 0, G_OPTION_ARG_NONE, &report.threads, N_("List the threads under each process"), NULL},
      {"function", 0, 0, G_OPTION_ARG_FILENAME, &function,
       N_("The function whose callers, callees or source to list"), N_("NAME")},
      {"library", 0, 0, G_OPTION_ARG_FILENAME, &library,
       N_("The function’s library, where several have that name"), N_("NAME")},
      {"source-folder", 0, 0, G_OPTION_ARG_FILENAME, &folder,
       N_("Where the source tree has moved to; it is remembered"), N_("FOLDER")},
      {"csv", 0, 0, G_OPTION_ARG_NONE, &report.csv, N_("Print CSV"), NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &report.json, N_("Print JSON"), NULL},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error) || !find_tables(names, specs, error))
    return FALSE;
  if (report.csv && report.json)
    return em_fail(error, EM_ERROR_USAGE, _("Choose one of --csv and --json."));
  if (report.top < 0 && report.top != G_MININT)
    return em_fail(error, EM_ERROR_USAGE, _("--top cannot be negative."));
  if (report.top < 0 && names)
    report.top = 0;
  EmProfileQuestion asked = {.function = function, .library = library, .source_folder = folder};
  if (!check_subject(names, &asked, error) || !em_question_open(&question, (*argv)[1], error))
    return FALSE;
  asked.recording = question.recording;
  asked.selection = question.selection;
  asked.options = question.stacks;
  return print_report(&report, &asked, error);
}

const EmCommand em_command_report = {"report", N_("FILE"), N_("Print the tables of the window"), run};
