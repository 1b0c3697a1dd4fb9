#include "analysis/timeline/tables.h"
#include "cli/overview.h"
#include "cli/question.h"
#include "export/table-text.h"

#define OVERVIEW_ROWS 10

typedef struct {
  GPtrArray *specs;
  int top; /* Negative: ten rows for people, and all for programs. */
  gboolean threads, csv, json;
} Report;

static void print_table(const Report *report, const EmTable *table, gboolean is_first) {
  const guint top = report->top >= 0 ? (guint)report->top : report->csv || report->json ? 0 : OVERVIEW_ROWS;
  g_autoptr(GArray) rows = em_table_order(
      table, &(EmTableOrder){.column = table->spec->sort_column,
                             .ascending = em_timeline_table_ascends(table->spec),
                             .top = top,
                             .open_all = report->threads || em_timeline_table_find(table->spec->name)});
  guint count = 0;
  em_table_children(table, EM_NO_ROW, &count);
  if (report->json) {
    printf("%s\"%s\": ", is_first ? "" : ",\n", table->spec->name);
    em_write_table_json(stdout, table, rows);
    return;
  }
  if (!is_first)
    putchar('\n');
  if (report->csv) {
    em_write_table_csv(stdout, table, rows);
    return;
  }
  if (top && count > top)
    printf(_("%s (top %u of %u)\n"), _(table->spec->title), top, count);
  else
    puts(_(table->spec->title));
  g_autofree char *description = table->spec->describe ? table->spec->describe(table->recording) : NULL;
  if (count || !description)
    em_write_table_text(stdout, table, rows);
  if (description)
    puts(description);
}

static gboolean print_report(const Report *report, EmRecording *recording, const EmSelection *selection,
                             GError **error) {
  if (report->specs->len == 0)
    for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
      if (em_table_spec_is_available(*spec, recording))
        g_ptr_array_add(report->specs, (gpointer)*spec);
  if (report->json)
    putchar('{');
  for (guint i = 0; i < report->specs->len; i++) {
    const EmTableSpec *spec = g_ptr_array_index(report->specs, i);
    g_autoptr(EmTable) table = em_table_build(spec, recording, selection);
    if (!em_recording_check(recording, error))
      return FALSE;
    if (!em_table_spec_is_available(spec, recording))
      em_cli_say(_("warning: The file has no data for the table “%s”"), spec->name);
    print_table(report, table, i == 0);
  }
  if (report->json)
    puts("}");
  return TRUE;
}

gboolean em_cli_print_overview(EmRecording *recording, GError **error) {
  g_autoptr(GPtrArray) specs = g_ptr_array_new();
  g_autoptr(EmSelection) selection = em_selection_new();
  return print_report(&(Report){.specs = specs, .top = -1}, recording, selection, error);
}

static gboolean find_tables(char **names, GPtrArray *specs, GError **error) {
  g_autoptr(GString) known = g_string_new(NULL);
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*spec)->name);
  for (const EmTableSpec *const *spec = em_timeline_table_specs; *spec; spec++)
    g_string_append_printf(known, ", %s", (*spec)->name);
  for (; names && *names; names++) {
    const EmTableSpec *spec = em_table_spec_find(*names);
    spec = spec ? spec : em_timeline_table_find(*names);
    if (!spec)
      return em_fail(error, EM_ERROR_USAGE, _("There is no table “%s”; there are: %s."), *names, known->str);
    if (!g_ptr_array_find(specs, spec, NULL))
      g_ptr_array_add(specs, (gpointer)spec);
  }
  return TRUE;
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autoptr(GPtrArray) specs = g_ptr_array_new();
  g_auto(GStrv) names = NULL;
  g_auto(EmQuestion) question = {0};
  Report report = {.specs = specs, .top = G_MININT};
  const GOptionEntry entries[] = {
      {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names,
       N_("cpu, memory, io, switches, syscalls, gpu, cpu-by-process, cpu-by-thread, cpu-usage, cpu-frequency, cpu-state, thread-states, thread-state-tree, thread-switches, thread-state-list, sched-priority, slices, counters, wakeups, why-slow, waited-for or functions; may be repeated"),
       N_("NAME")},
      {"top", 0, 0, G_OPTION_ARG_INT, &report.top, N_("The first N rows of each table; 0 for all"), N_("N")},
      {"threads", 0, 0, G_OPTION_ARG_NONE, &report.threads, N_("List the threads under each process"), NULL},
      {"csv", 0, 0, G_OPTION_ARG_NONE, &report.csv, N_("Print CSV"), NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &report.json, N_("Print JSON"), NULL},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  em_question_add_selection_options(&question, options);
  if (!em_cli_parse(command, options, argv, 1, 1, error) || !find_tables(names, specs, error))
    return FALSE;
  if (report.csv && report.json)
    return em_fail(error, EM_ERROR_USAGE, _("Choose one of --csv and --json."));
  if (report.top < 0 && report.top != G_MININT)
    return em_fail(error, EM_ERROR_USAGE, _("--top cannot be negative."));
  if (report.top < 0 && names)
    report.top = 0;
  return em_question_open(&question, (*argv)[1], error) &&
         print_report(&report, question.recording, question.selection, error);
}

const EmCommand em_command_report = {"report", N_("FILE"), N_("Print the tables of the window"), run};
