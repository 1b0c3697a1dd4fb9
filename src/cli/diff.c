#include "analysis/compare/comparison.h"
#include "base/text.h"
#include "cli/print-table.h"
#include "cli/question.h"
#include "export/picture.h"

#define ROWS_FOR_PEOPLE 10

typedef struct {
  char *ranges[EM_N_SIDES], *output, *chart, *normalise, *fail_above;
  char **tables, **processes;
  int top; /* G_MININT if it was not given. */
  gboolean csv, json;

  EmBasis basis;
  double threshold;
  guint wanted; /* A bit for each EmDiffTable that was named. */
  /* They borrow the options' texts, and own only what em_question_open() sets. */
  EmQuestion sides[EM_N_SIDES];
} Diff;

static void clear_diff(Diff *diff) {
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    const EmQuestion *side = &diff->sides[id];
    em_question_clear(
        &(EmQuestion){.recording = side->recording, .selection = side->selection, .stacks = side->stacks});
    g_free(diff->ranges[id]);
  }
  g_free(diff->output);
  g_free(diff->chart);
  g_free(diff->normalise);
  g_free(diff->fail_above);
  g_strfreev(diff->tables);
  g_strfreev(diff->processes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, clear_diff)

static gboolean find_tables(Diff *diff, GError **error) {
  g_autoptr(GString) known = g_string_new(NULL);
  for (int i = 0; i < EM_N_DIFF_TABLES; i++)
    g_string_append_printf(known, "%s%s", i ? ", " : "", em_diff_specs[i].name);
  for (char **name = diff->tables; name && *name; name++) {
    int i = 0;
    while (i < EM_N_DIFF_TABLES && !g_str_equal(*name, em_diff_specs[i].name))
      i++;
    if (i == EM_N_DIFF_TABLES)
      return em_fail(error, EM_ERROR_USAGE, _("There is no table “%s”; there are: %s."), *name, known->str);
    diff->wanted |= 1U << i;
  }
  return TRUE;
}

static gboolean is_stdout(const char *path) {
  return g_strcmp0(path, "-") == 0;
}

static gboolean check_options(Diff *diff, char **paths, GError **error) {
  char *end = NULL;
  diff->threshold = diff->fail_above ? g_ascii_strtod(diff->fail_above, &end) : 0;
  if (end &&
      (end == diff->fail_above || end[*end == '%'] || !isfinite(diff->threshold) || diff->threshold < 0))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a percentage such as 5 or 0.5."), diff->fail_above);
  while (diff->normalise && !g_str_equal(diff->normalise, em_basis_names[diff->basis]))
    if (++diff->basis == EM_N_BASES)
      return em_fail(error, EM_ERROR_USAGE, _("--normalise takes auto, duration, total or none."));
  if (diff->csv && diff->json)
    return em_fail(error, EM_ERROR_USAGE, _("Choose one of --csv and --json."));
  if ((diff->csv || diff->json) + is_stdout(diff->output) + is_stdout(diff->chart) > 1)
    return em_fail(error, EM_ERROR_USAGE, _("Only one result can go to standard output."));
  if (diff->top < 0 && diff->top != G_MININT)
    return em_fail(error, EM_ERROR_USAGE, _("--top cannot be negative."));
  if (!paths[1] && !(diff->ranges[EM_BEFORE] && diff->ranges[EM_AFTER]))
    return em_fail(error, EM_ERROR_USAGE,
                   _("Name two files, or two ranges of one with --before and --after."));
  if (is_stdout(paths[0]) && is_stdout(paths[1]))
    return em_fail(error, EM_ERROR_USAGE, _("Standard input can be read only once."));
  for (char **path = paths; *path; path++)
    if (!em_cli_check_output(*path, diff->output, error) || !em_cli_check_output(*path, diff->chart, error))
      return FALSE;
  return find_tables(diff, error);
}

static gboolean open_side(Diff *diff, EmSideId id, char **paths, GError **error) {
  EmQuestion *side = &diff->sides[id];
  const char *path = paths[paths[1] ? id : 0];
  char *range = diff->ranges[id], *dots = range ? strstr(range, "..") : NULL;
  if (range && (side->from || side->to))
    return em_fail(error, EM_ERROR_USAGE, _("Give either %s or %s."), "--from/--to", "--before/--after");
  if (range && !dots)
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a range such as 1s..2.5s."), range);
  if (dots) {
    *dots = '\0';
    side->from = *range ? range : NULL;
    side->to = dots[2] ? dots + 2 : NULL;
  }
  if (id == EM_AFTER && !paths[1])
    side->recording = em_recording_ref(diff->sides[EM_BEFORE].recording);
  if (!em_question_open(side, path, error)) {
    if (side->recording)
      g_prefix_error(error, "%s: ", path);
    return FALSE;
  }
  for (char **name = diff->processes; name && *name; name++)
    em_selection_add_named(side->selection, em_recording_catalog(side->recording), *name);
  return !diff->processes || em_selection_has_kind(side->selection, EM_PICK_PROCESS) ||
         em_selection_has_kind(side->selection, EM_PICK_THREAD) ||
         em_fail(error, EM_ERROR_INPUT, _("%s has no process named “%s”."), path, *diff->processes);
}

static void print_tables(const Diff *diff, const EmComparison *comparison) {
  const gboolean for_people = !diff->csv && !diff->json;
  const guint top = diff->top >= 0 ? (guint)diff->top : for_people && !diff->wanted ? ROWS_FOR_PEOPLE : 0;
  gboolean is_first = TRUE;
  for (int i = 0; i < EM_N_DIFF_TABLES; i++) {
    const EmTable *table = comparison->tables[i];
    if (diff->wanted ? !(diff->wanted & 1U << i) : i == EM_DIFF_SUMMARY && !diff->json)
      continue;
    if (!table && diff->wanted)
      em_cli_say(_("warning: The two files do not both have data for the table “%s”"), em_diff_specs[i].name);
    if (!table && diff->json)
      printf("%s\"%s\": []", is_first ? "{" : ",\n", em_diff_specs[i].name);
    if (table)
      em_cli_print_table(table, (EmTableOrder){table->spec->sort_column, .top = top}, NULL,
                         diff->json  ? EM_PRINT_JSON
                         : diff->csv ? EM_PRINT_CSV
                                     : EM_PRINT_TEXT,
                         is_first);
    is_first &= !table && !diff->json;
  }
  if (diff->json)
    puts("}");
}

/* The outcome comes last, where a terminal leaves it in sight. */
static void print_results(const Diff *diff, const EmComparison *comparison) {
  g_autofree char *notes = em_comparison_describe(comparison), *headline = em_comparison_headline(comparison);
  if (is_stdout(diff->output) || is_stdout(diff->chart))
    return;
  print_tables(diff, comparison);
  if (!diff->csv && !diff->json)
    printf("\n%s\n%s%s", notes, headline ? headline : "", headline ? "\n" : "");
  else if (comparison->obstacle)
    em_cli_say(_("Functions are not compared. %s"), comparison->obstacle);
}

static gboolean write_pictures(const Diff *diff, const EmComparison *comparison, char **paths,
                               GError **error) {
  if (diff->chart && !comparison->chart)
    return em_fail(error, EM_ERROR_INPUT, _("Charts need metrics of processes on both sides."));
  if (diff->chart) {
    g_autoptr(EmDigest) digest = em_digest_new(diff->sides[EM_BEFORE].recording);
    g_autoptr(GArray) looks = em_looks_choose(digest, comparison->chart, NULL);
    const EmChartPicture picture = {digest, comparison->chart, looks, comparison->chart_span};
    if (!em_export_chart(&picture, diff->chart, error))
      return FALSE;
  }
  if (!diff->output)
    return TRUE;
  EmFlamePicture picture = em_flame_picture(comparison->tree, (EmBox){0});
  picture.is_icicle = diff->sides[EM_BEFORE].icicle;
  g_autofree char *title =
      g_strdup_printf("%s%s%s · %s", em_text_basename(paths[0]), paths[1] ? " → " : "",
                      paths[1] ? em_text_basename(paths[1]) : "", comparison->events[EM_BEFORE]);
  return em_export_flame(&picture, title, diff->output, error);
}

static gboolean check_threshold(const Diff *diff, const EmComparison *comparison, GError **error) {
  const EmTable *table = comparison->tables[EM_DIFF_FUNCTIONS];
  g_autoptr(GArray) rows = em_comparison_regressions(comparison, diff->threshold);
  fflush(stdout);
  for (guint i = 0; i < rows->len; i++) {
    const guint32 row = g_array_index(rows, guint32, i);
    em_cli_say(_("%s grew by %.2f%% of the earlier total."), em_table_cell(table, row, EM_DIFF_NAME).text,
               em_table_cell(table, row, EM_DIFF_OF_TOTAL).number);
  }
  return rows->len == 0 ||
         em_fail(error, EM_ERROR_REGRESSION, _("That is above the limit of %g%%."), diff->threshold);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(EmQuestion) question = {0};
  g_auto(Diff) diff = {.top = G_MININT};
  const GOptionEntry entries[] = {
      {"before", 0, 0, G_OPTION_ARG_FILENAME, &diff.ranges[EM_BEFORE],
       N_("Only this range of the earlier file, such as 1s..2.5s"), N_("RANGE")},
      {"after", 0, 0, G_OPTION_ARG_FILENAME, &diff.ranges[EM_AFTER],
       N_("Only this range of the later file, or of the only one"), N_("RANGE")},
      {"process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &diff.processes,
       N_("Only processes of this name; may be repeated"), N_("NAME")},
      {"normalise", 0, 0, G_OPTION_ARG_FILENAME, &diff.normalise,
       N_("What to scale the later figures to: auto, duration, total or none"), N_("BASIS")},
      {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &diff.fail_above,
       N_("Exit with 3 if a function’s own cost grew, beyond noise, by more than this share of the earlier total"),
       N_("PERCENT")},
      {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &diff.tables,
       N_("functions, processes, cpu, memory, reads, writes, slices or summary; may be repeated"),
       N_("NAME")},
      {"top", 0, 0, G_OPTION_ARG_INT, &diff.top, N_("The first N rows of each table; 0 for all"), N_("N")},
      {"csv", 0, 0, G_OPTION_ARG_NONE, &diff.csv, N_("Print CSV"), NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &diff.json, N_("Print JSON"), NULL},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &diff.output,
       N_("Write a differential flame graph: .svg, .png or .pdf"), N_("OUT")},
      {"icicle", 0, 0, G_OPTION_ARG_NONE, &question.icicle, N_("Put the root at the top"), NULL},
      {"chart", 0, 0, G_OPTION_ARG_FILENAME, &diff.chart,
       N_("Write the metrics of both as overlaid charts: .svg, .png or .pdf"), N_("OUT")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 1, 2, error) || !check_options(&diff, *argv + 1, error))
    return FALSE;
  EmSide sides[EM_N_SIDES];
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    diff.sides[id] = question;
    if (!open_side(&diff, id, *argv + 1, error))
      return FALSE;
    sides[id] = (EmSide){diff.sides[id].recording, diff.sides[id].selection};
  }
  g_autoptr(EmComparison) comparison =
      em_comparison_new(sides, diff.sides[EM_BEFORE].stacks, diff.basis, error);
  if (!comparison)
    return FALSE;
  if (comparison->obstacle && (diff.output || diff.fail_above))
    return em_fail(error, EM_ERROR_INPUT, _("Functions are not compared. %s"), comparison->obstacle);
  if (!write_pictures(&diff, comparison, *argv + 1, error))
    return FALSE;
  print_results(&diff, comparison);
  return !diff.fail_above || check_threshold(&diff, comparison, error);
}

const EmCommand em_command_diff = {"diff", N_("BEFORE AFTER"),
                                   N_("Show what changed between two recordings or ranges"), run};
