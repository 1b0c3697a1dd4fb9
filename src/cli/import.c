#include "import/import.h"
#include "cli/cli.h"
#include "import/merge.h"

/* "FILE=TIME", where FILE is a name as it was given, or its place in the list. */
static gboolean take_offset(const char *text, EmMergePart *parts, guint count, GError **error) {
  const char *mark = strrchr(text, '=');
  g_autofree char *name = g_strndup(text, mark ? (gsize)(mark - text) : 0);
  guint64 place = 0;
  for (guint i = count; i > 0; i--)
    place = g_str_equal(parts[i - 1].path, name) ? i : place;
  if (!mark || (!place && !g_ascii_string_to_unsigned(name, 10, 1, count, &place, NULL)) ||
      !em_parse_offset(mark + 1, &parts[place - 1].offset))
    return em_fail(
        error, EM_ERROR_USAGE,
        _("“%s” is not an offset. Give a file’s name or its place in the list, and a time, as in 2=-1.5s."),
        text);
  parts[place - 1].has_offset = TRUE;
  return TRUE;
}

static gboolean import_with_meter(const EmMergePart *parts, guint count, const char *output, GError **error) {
  EmProgress progress = {-1, FALSE};
  G_GNUC_UNUSED g_autoptr(EmCliMeter) meter = em_cli_meter_start(&progress);
  return count == 1 && !parts->has_offset ? em_import(parts->path, output, &progress, error)
                                          : em_merge(parts, count, output, &progress, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autofree char *output = NULL;
  g_auto(GStrv) offsets = NULL;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("The recording to write"), N_("OUT.emberline")},
      {"offset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &offsets,
       N_("Add this to the times of a file, given by its name or its place in the list"), N_("FILE=TIME")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  if (!em_cli_parse(command, options, argv, 1, G_MAXINT, error))
    return FALSE;
  if (!output)
    return em_fail(error, EM_ERROR_USAGE, _("Name the output with -o."));
  const guint count = g_strv_length(*argv) - 1;
  g_autofree EmMergePart *parts = g_new0(EmMergePart, count);
  for (guint i = 0; i < count; i++)
    if (!em_cli_check_output(parts[i].path = (*argv)[i + 1], output, error))
      return FALSE;
  for (char **offset = offsets; offset && *offset; offset++)
    if (!take_offset(*offset, parts, count, error))
      return FALSE;
  if (!import_with_meter(parts, count, output, error))
    return FALSE;
  g_autoptr(EmRecording) recording = em_cli_open(output, error);
  return recording != NULL;
}

const EmCommand em_command_import = {"import", N_("FILE… -o OUT.emberline"),
                                     N_("Convert or merge files into a recording that opens on any machine"),
                                     run};
