#include "base/text.h"
#include "cli/question.h"
#include "export/picture.h"

#define MOST_LINES 500

/* `rank` is a column's key or title; it and `top` may be NULL. */
static gboolean choose_lines(EmChartSpec *spec, const char *rank, const char *top, GError **error) {
  gint64 count = spec->top;
  if (top && (!em_span_to_int(em_span(top), &count) || count < 1 || count > MOST_LINES))
    return em_fail(error, EM_ERROR_USAGE, _("--top has to be a number from 1 to %d."), MOST_LINES);
  spec->top = (guint)count;
  g_autoptr(GString) keys = g_string_new(NULL);
  for (guint i = 0; rank && i < spec->table->column_count; i++) {
    const EmColumn *column = &spec->table->columns[i];
    if (!em_column_can_rank(column))
      continue;
    if (g_str_equal(rank, column->key) || g_ascii_strcasecmp(rank, column->title) == 0) {
      spec->rank = column->key;
      return TRUE;
    }
    g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", column->key);
  }
  return !rank || em_fail(error, EM_ERROR_USAGE, _("The view “%s” cannot rank by “%s”; it has: %s."),
                          spec->table->name, rank, keys->str);
}

static gboolean export_chart(const EmQuestion *question, const EmChartSpec *spec, const char *output,
                             GError **error) {
  if (!em_table_spec_is_available(spec->table, question->recording))
    return em_fail(error, EM_ERROR_INPUT, _("The file has no data for the view “%s”."), spec->table->name);
  g_autoptr(EmDigest) digest = em_digest_new(question->recording);
  g_autoptr(EmChart) chart = em_chart_build(spec, question->recording, question->selection);
  g_autoptr(GArray) looks = em_looks_choose(digest, chart, NULL);
  const EmChartPicture picture = {.digest = digest,
                                  .chart = chart,
                                  .looks = looks,
                                  .view = em_selection_span(question->selection, question->recording)};
  return em_export_chart(&picture, output, error);
}

static gboolean export_timeline(const EmQuestion *question, const char *output, GError **error) {
  if (!em_lanes_are_available(question->recording))
    return em_fail(error, EM_ERROR_INPUT, _("The file has no data for the view “%s”."), "timeline");
  g_autoptr(EmDigest) digest = em_digest_new(question->recording);
  g_auto(EmTimelinePicture) picture = {.digest = digest,
                                       .selection = question->selection,
                                       .view = em_selection_span(question->selection, question->recording),
                                       .width = EM_EXPORT_WIDTH};
  gboolean is_cut = FALSE;
  em_timeline_set_lanes(&picture, em_lanes_build(digest, question->selection));
  if (!em_export_timeline(&picture, output, &is_cut, error))
    return FALSE;
  if (is_cut)
    em_cli_say(_("warning: %s"),
               _("The least busy lanes do not fit in the picture; select processes to see them"));
  return TRUE;
}

/* EM_N_LEVELS without a name. */
static gboolean find_level(const char *name, EmLevel *level, GError **error) {
  static const char *const names[EM_N_LEVELS] = {"process", "thread", "library", "function"};
  for (*level = 0; *level < EM_N_LEVELS; ++*level)
    if (g_strcmp0(name, names[*level]) == 0)
      return TRUE;
  return !name || em_fail(error, EM_ERROR_USAGE, _("--by has to be process, thread, library or function."));
}

static gboolean export_pie(const EmQuestion *question, const char *path, EmLevel level, const char *output,
                           GError **error) {
  if (!em_table_spec_is_available(em_breakdown_specs, question->recording))
    return em_fail(error, EM_ERROR_INPUT, _("The file has no data for the view “%s”."), "pie");
  g_autoptr(EmDigest) digest = em_digest_new(question->recording);
  const EmDrill drill = {level < EM_N_LEVELS ? level : em_breakdown_first_level(digest->catalog)};
  g_autoptr(EmBreakdown) breakdown =
      em_breakdown_build(digest, question->selection, question->stacks, &drill);
  g_autofree char *title = g_strjoin(" · ", em_text_basename(path), _(breakdown->table->spec->title),
                                     breakdown->event, NULL),
                  *printable = em_text_printable(title);
  if (question->stacks->min_samples || question->stacks->max_samples)
    em_cli_say(_("warning: %s"), _("The sample count filter does not apply to this view."));
  if (breakdown->samples == 0)
    em_cli_say(_("warning: %s"), _("No samples in the selection"));
  return em_recording_check(question->recording, error) && em_export_pie(breakdown, printable, output, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(EmQuestion) question = {0};
  g_autofree char *view = NULL, *output = NULL, *rank = NULL, *top = NULL, *by = NULL;
  EmLevel level = EM_N_LEVELS;
  const GOptionEntry entries[] = {
      {"view", 0, 0, G_OPTION_ARG_FILENAME, &view, N_("cpu, memory, io, switches, timeline, flame or pie"),
       N_("VIEW")},
      {"rank", 0, 0, G_OPTION_ARG_FILENAME, &rank,
       N_("The column that chooses the lines of a chart, such as wait_pct"), N_("COLUMN")},
      {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
       N_("How many processes and threads get a line; 10 by default"), N_("N")},
      {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, N_("What divides a pie: process, thread, library or function"),
       N_("LEVEL")},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       N_("The picture to write: .svg, .png or .pdf. Without it, SVG is printed."), N_("OUT")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error) || !find_level(by, &level, error))
    return FALSE;
  EmChartSpec spec = {0};
  for (int i = 0; i < EM_N_CHARTS; i++)
    if (g_strcmp0(view, em_chart_specs[i].table->name) == 0)
      spec = em_chart_specs[i];
  const gboolean is_flame = g_strcmp0(view, "flame") == 0, is_pie = g_strcmp0(view, "pie") == 0;
  if (!spec.table && !is_flame && !is_pie && g_strcmp0(view, "timeline") != 0)
    return em_fail(error, EM_ERROR_USAGE,
                   _("--view has to be cpu, memory, io, switches, timeline, flame or pie."));
  if (by && !is_pie)
    return em_fail(error, EM_ERROR_USAGE, _("--by applies only to the view pie."));
  if (!spec.table && (rank || top))
    return em_fail(error, EM_ERROR_USAGE,
                   _("--rank and --top apply only to the views cpu, memory, io and switches."));
  if (spec.table && !choose_lines(&spec, rank, top, error))
    return FALSE;
  if (!em_cli_check_output((*argv)[1], output, error) || !em_question_open(&question, (*argv)[1], error))
    return FALSE;
  if (is_pie)
    return export_pie(&question, (*argv)[1], level, output, error);
  if (is_flame)
    return em_question_export_flame(&question, (*argv)[1], NULL, output, error);
  return (spec.table ? export_chart(&question, &spec, output, error)
                     : export_timeline(&question, output, error)) &&
         em_recording_check(question.recording, error);
}

const EmCommand em_command_chart = {"chart", N_("FILE --view VIEW -o OUT"), N_("Write a picture of a view"),
                                    run};
