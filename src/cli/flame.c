#include "cli/question.h"

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(EmQuestion) question = {0};
  g_autofree char *input = NULL, *output = NULL, *title = NULL;
  const GOptionEntry entries[] = {
      {"input", 'i', 0, G_OPTION_ARG_FILENAME, &input, N_("The file to read, instead of FILE"), N_("FILE")},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       N_("The picture to write: .svg, .png or .pdf. Without it, SVG is printed."), N_("OUT")},
      {"title", 0, 0, G_OPTION_ARG_FILENAME, &title, N_("The picture’s heading"), N_("TEXT")},
      {"icicle", 0, 0, G_OPTION_ARG_NONE, &question.icicle, N_("Put the root at the top"), NULL},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 0, 1, error))
    return FALSE;
  if (!input == !(*argv)[1])
    return em_fail(error, EM_ERROR_USAGE, _("Name one file to read."));
  const char *path = input ? input : (*argv)[1];
  return em_cli_check_output(path, output, error) && em_question_open(&question, path, error) &&
         em_question_export_flame(&question, path, title, output, error);
}

const EmCommand em_command_flame = {"flame", N_("FILE -o OUT.svg"),
                                    N_("Write a flame graph that is interactive in a browser"), run};
