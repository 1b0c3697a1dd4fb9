#include "cli/question.h"
#include "export/tree-text.h"

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(EmQuestion) question = {0};
  gboolean heaviest = FALSE, json = FALSE;
  const GOptionEntry entries[] = {
      {"heaviest", 0, 0, G_OPTION_ARG_NONE, &heaviest, N_("Only the heaviest stack"), NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print JSON"), NULL},
      {NULL}};
  g_autoptr(GOptionContext) options = em_question_stack_options(&question, command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error) || !em_question_open(&question, (*argv)[1], error))
    return FALSE;
  question.stacks->untranslated = json;
  g_autoptr(EmCallTree) tree = em_question_build_tree(&question, error);
  if (tree)
    (json ? em_write_tree_json : em_write_tree_text)(stdout, tree, heaviest);
  return tree != NULL;
}

const EmCommand em_command_tree = {"tree", N_("FILE"), N_("Print the call tree, or its heaviest stack"), run};
