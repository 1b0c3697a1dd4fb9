#include "import/import.h"
#include "cli/cli.h"

static gboolean import_with_meter(const char *path, const char *output, GError **error) {
  EmProgress progress = {-1, FALSE};
  G_GNUC_UNUSED g_autoptr(EmCliMeter) meter = em_cli_meter_start(&progress);
  return em_import(path, output, &progress, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autofree char *output = NULL;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("The recording to write"), N_("OUT.emberline")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error))
    return FALSE;
  if (!output)
    return em_fail(error, EM_ERROR_USAGE, _("Name the output with -o."));
  if (!em_cli_check_output((*argv)[1], output, error) || !import_with_meter((*argv)[1], output, error))
    return FALSE;
  g_autoptr(EmRecording) recording = em_cli_open(output, error);
  return recording != NULL;
}

const EmCommand em_command_import = {"import", N_("FILE -o OUT.emberline"),
                                     N_("Convert a file into a recording that opens on any machine"), run};
