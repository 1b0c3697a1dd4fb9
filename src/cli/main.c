/* `emberline`: runs a subcommand, or hands over to the window's program, so that it need not link GTK. */
#include "base/paths.h"
#include "base/preferences.h"
#include "cli/cli.h"
#include "config.h"
#include "import/import.h"
#include "tasks/library.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE, EXIT_REGRESSION };

static const EmCommand *const commands[] = {
    &em_command_record, &em_command_task,   &em_command_node, &em_command_top,   &em_command_task_info,
    &em_command_info,   &em_command_report, &em_command_tree, &em_command_flame, &em_command_diff,
    &em_command_chart,  &em_command_export, &em_command_sql,  &em_command_import};

static void print_help(void) {
  printf(
      "%s\n  emberline %s\n  emberline %s\n\n%s\n\n%s\n", _("Usage:"), _("[FILE…]"),
      _("COMMAND [OPTION…] ARGUMENT…"),
      _("Finds out why a program or machine is slow. Without a command, opens the window.\n"
        "\n"
        "FILE is a recording or one of these, also compressed or in an archive; - is standard input.\n"
        "  Profiles  perf.data, hiperf, simpleperf, perf script, folded stacks, pprof, speedscope, .cpuprofile\n"
        "  Traces    ftrace, systrace, trace.dat, Perfetto, htrace, Chrome JSON, QNX .kev and traceprinter\n"
        "  Reports   pidstat, top -b, strace, diagnose-tools, QNX hogs, pidin, ps, top and ttop"),
      _("Commands:"));
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
    printf("  %-9s %s\n", commands[i]->name, _(commands[i]->summary));
  printf("\n%s\n  -v, -V, --version  %s\n  -h, --help         %s\n", _("Options:"), _("Show the version"),
         _("Show this help; after a command, show that command’s"));
}

static int finish_output(void) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return EXIT_OK;
  em_cli_say(_("Cannot write the output: %s."), g_strerror(errno));
  return EXIT_FAILED;
}

static int run_command(const EmCommand *command, char **arguments) {
  g_auto(GStrv) argv = g_strdupv(arguments);
  g_autoptr(GError) error = NULL;
  const gboolean has_succeeded = command->run(command, &argv, &error);
  g_autofree char *notice = em_library_take_notice();
  if (notice)
    em_cli_say(_("warning: %s"), notice);
  if (has_succeeded)
    return finish_output();
  em_cli_say("%s", error->message);
  if (g_error_matches(error, EM_ERROR, EM_ERROR_REGRESSION))
    return finish_output() == EXIT_OK ? EXIT_REGRESSION : EXIT_FAILED;
  if (!g_error_matches(error, EM_ERROR, EM_ERROR_USAGE))
    return EXIT_FAILED;
  em_cli_say(_("See “emberline %s --help”."), command->name);
  return EXIT_USAGE;
}

static int check_window_arguments(char **paths) {
  for (char **path = paths; *path; path++) {
    const gboolean is_option = (*path)[0] == '-' && (*path)[1];
    g_autoptr(GError) error = NULL;
    if (is_option || (path == paths && !strpbrk(*path, "./-") && !g_file_test(*path, G_FILE_TEST_EXISTS))) {
      em_cli_say(_("“%s” is neither a command nor a file. See “emberline --help”."), *path);
      return EXIT_USAGE;
    }
    if (!em_is_task_archive(*path) && !em_recognise(*path, &error)) {
      em_cli_say("%s", error->message);
      return EXIT_FAILED;
    }
  }
  return EXIT_OK;
}

/* Mistakes are told here, on the terminal. A launcher has none, and asks with --window for them to be shown.
 */
static int open_window(char **argv) {
  const gboolean is_launched = g_strcmp0(argv[1], "--window") == 0;
  const int status = is_launched ? EXIT_OK : check_window_arguments(argv + 1);
  if (status != EXIT_OK)
    return status;
  argv += is_launched;
  g_autofree char *program = em_path_of_helper("emberline-window");
  argv[0] = program;
  execv(program, argv);
  em_cli_say(_("Cannot start the window (%s): %s. See “emberline --help” for the commands."), program,
             g_strerror(errno));
  return EXIT_FAILED;
}

int main(int argc, char **argv) {
  em_init_locale();
  em_preferences_export_servers();
  const char *first = argc > 1 ? argv[1] : "";
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
    if (g_str_equal(first, commands[i]->name))
      return run_command(commands[i], argv + 1);
  if (g_strv_contains((const char *const[]){"-v", "-V", "--version", NULL}, first))
    printf("emberline %s\n", EM_VERSION);
  else if (g_strv_contains((const char *const[]){"-h", "--help", "help", NULL}, first))
    print_help();
  else
    return open_window(argv);
  return finish_output();
}
