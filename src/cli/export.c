#include "base/output.h"
#include "cli/question.h"
#include "export/chrome-json.h"
#include "export/html/report.h"
#include "export/pprof.h"
#include "export/tree-text.h"
#include "store/sql.h"

#include <unistd.h>

typedef struct {
  const char *input;
  const char *output; /* NULL for standard output. */
  gboolean is_anonymous;
} Request;

static gboolean export_folded(EmQuestion *question, const Request *request, GError **error) {
  const char *path = request->output;
  question->stacks->roots_by_name = question->stacks->untranslated = question->stacks->keeps_blank = TRUE;
  g_autoptr(EmCallTree) tree = em_question_build_tree(question, error);
  g_autoptr(EmOutput) output = tree ? em_output_open(path, 0666, error) : NULL;
  if (output)
    em_write_folded(output->stream, tree);
  return output && em_output_commit(output, error);
}

static gboolean export_pprof(EmQuestion *question, const Request *request, GError **error) {
  const char *path = request->output;
  EmStackOptions *stacks = question->stacks;
  if ((!path || g_str_equal(path, "-")) && isatty(STDOUT_FILENO))
    return em_fail(error, EM_ERROR_USAGE, _("Name the output with -o."));
  stacks->untranslated = TRUE;
  /* The limits are on the samples of a function, which its addresses would split. */
  stacks->keeps_addresses = !stacks->min_samples && !stacks->max_samples;
  g_autoptr(EmCallTree) tree = em_question_build_tree(question, error);
  g_autoptr(EmOutput) output = tree ? em_output_open(path, 0666, error) : NULL;
  if (output && em_write_pprof(output->stream, tree, stacks->keeps_addresses))
    em_cli_say(_("warning: %s"), _("pprof has only whole numbers, so fractional weights were rounded"));
  return output && em_output_commit(output, error);
}

static gboolean changes_stacks(const EmStackOptions *stacks) {
  return em_stack_options_filter(stacks) || stacks->invert || stacks->roots != EM_ROOTS_THREADS;
}

static gboolean export_chrome_json(EmQuestion *question, const Request *request, GError **error) {
  const char *path = request->output;
  if (changes_stacks(question->stacks))
    return em_fail(error, EM_ERROR_USAGE,
                   _("--format chrome-json writes no stacks, and takes no stack options."));
  g_autoptr(EmOutput) output = em_output_open(path, 0666, error);
  if (!output || !em_write_chrome_json(output->stream, question->recording, question->selection, error))
    return FALSE;
  const char *caveat = em_chrome_json_caveat(em_recording_catalog(question->recording));
  if (caveat)
    em_cli_say(_("warning: %s"), caveat);
  return em_output_commit(output, error);
}

static gboolean export_sqlite(EmQuestion *question, const Request *request, GError **error) {
  const char *path = request->output;
  g_autoptr(EmSelection) everything = em_selection_new();
  g_autoptr(GError) cause = NULL;
  if (!path)
    return em_fail(error, EM_ERROR_USAGE, _("Name the output with -o."));
  if (!em_selection_equal(question->selection, everything) || changes_stacks(question->stacks))
    return em_fail(error, EM_ERROR_USAGE,
                   _("--format sqlite writes the whole recording, and takes no selection."));
  g_autoptr(EmOutput) output = em_output_open_named(path, error);
  if (!output)
    return FALSE;
  if (!em_sql_export(question->recording, output->temporary, &cause))
    return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: %s."), path, cause->message);
  return em_recording_check(question->recording, error) && em_output_commit(output, error);
}

static gboolean export_html(EmQuestion *question, const Request *request, GError **error) {
  g_autofree char *file = g_filename_display_basename(request->input);
  const EmHtmlReport report = {question->recording, question->selection, question->stacks, file,
                               request->is_anonymous};
  return em_export_html(&report, request->output, error);
}

static const struct {
  const char *name;
  gboolean (*write)(EmQuestion *question, const Request *request, GError **error);
} formats[] = {{"folded", export_folded},
               {"pprof", export_pprof},
               {"chrome-json", export_chrome_json},
               {"sqlite", export_sqlite},
               {"html", export_html}};

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(EmQuestion) question = {0};
  g_autofree char *format = NULL, *output = NULL;
  gboolean is_anonymous = FALSE;
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, N_("folded, pprof, chrome-json, sqlite or html"),
       N_("FORMAT")},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       N_("The file to write. Without it, text is printed."), N_("OUT")},
      {"anonymous", 0, 0, G_OPTION_ARG_NONE, &is_anonymous, N_("Leave out command lines and host names")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error))
    return FALSE;
  if (is_anonymous && g_strcmp0(format, "html") != 0)
    return em_fail(error, EM_ERROR_USAGE, _("--anonymous needs --format html."));
  const Request request = {(*argv)[1], output, is_anonymous};
  for (guint i = 0; i < G_N_ELEMENTS(formats); i++)
    if (g_strcmp0(format, formats[i].name) == 0)
      return em_cli_check_output(request.input, output, error) &&
             em_question_open(&question, request.input, error) &&
             formats[i].write(&question, &request, error);
  return em_fail(error, EM_ERROR_USAGE, _("--format has to be folded, pprof, chrome-json, sqlite or html."));
}

const EmCommand em_command_export = {
    "export", N_("FILE --format FORMAT [-o OUT]"),
    N_("Write a report, folded stacks, a pprof profile, a JSON trace, or the SQL tables"), run};
