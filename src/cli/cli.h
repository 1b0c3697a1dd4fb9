/* What the subcommands share: their table, option parsing, opening, and the way they fail. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "store/recording.h"

typedef struct EmCommand EmCommand;

struct EmCommand {
  const char *name;
  const char *arguments; /* For the usage line; marked with N_(). */
  const char *summary;   /* Marked with N_(). */
  /* `*argv` starts with the command's name. EM_ERROR_USAGE exits with 2, EM_ERROR_REGRESSION with 3, and any
   * other error with 1. */
  gboolean (*run)(const EmCommand *command, char ***argv, GError **error);
};

extern const EmCommand em_command_info, em_command_import, em_command_record, em_command_report,
    em_command_tree, em_command_flame, em_command_diff, em_command_chart, em_command_export, em_command_sql,
    em_command_task, em_command_task_info, em_command_node, em_command_top;

/* A parser with the command's own options, which may be NULL. Declare text as G_OPTION_ARG_FILENAME, which
 * passes bytes through whatever the locale. */
GOptionContext *em_cli_options(const EmCommand *command, const GOptionEntry *entries);
/* Leaves the name and the other arguments in `*argv`, without any "--"; there must be `least` to `most`. */
gboolean em_cli_parse(const EmCommand *command, GOptionContext *options, char ***argv, guint least,
                      guint most, GError **error);

/* Shows the progress of an import while standard error is a terminal. */
typedef struct EmCliMeter EmCliMeter;
EmCliMeter *em_cli_meter_start(const EmProgress *progress);
void em_cli_meter_stop(EmCliMeter *meter);

/* Opens any supported file, with progress, and prints its warnings. */
EmRecording *em_cli_open(const char *path, GError **error);
void em_cli_print_warnings(const EmRecording *recording);
/* Prints a line to standard error, with control characters made harmless. */
void em_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Refuses an output that is the input. */
gboolean em_cli_check_output(const char *input, const char *output, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmCliMeter, em_cli_meter_stop)
