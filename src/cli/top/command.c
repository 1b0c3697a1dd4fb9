#include "cli/cli.h"

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autoptr(GOptionContext) options = em_cli_options(command, NULL);
  return em_cli_parse(command, options, argv, 0, 0, error);
}

const EmCommand em_command_top = {"top", N_("[OPTION…]"), N_("Show what a node is doing right now"), run};
