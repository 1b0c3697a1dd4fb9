/* `emberline record`: runs a task on this machine, into a file or the library, and prints its overview. */
#include "base/units.h"
#include "cli/cli.h"
#include "cli/overview.h"
#include "tasks/library.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define MEGABYTE (1 << 20)

typedef struct {
  char *output, *name, *duration, *interval, *max_size, *collect, *pids, *process;
} Options;

static void clear_options(Options *options) {
  char *const all[] = {options->output,   options->name,    options->duration, options->interval,
                       options->max_size, options->collect, options->pids,     options->process};
  for (guint i = 0; i < G_N_ELEMENTS(all); i++)
    g_free(all[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Static, since a signal handler cancels it. */
static EmProgress progress;
static EmTask *running;

static gboolean read_time(const char *option, const char *text, gint64 *nanoseconds, GError **error) {
  return !text || em_parse_duration(text, nanoseconds) ||
         em_fail(error, EM_ERROR_USAGE, _("%s takes a time such as 5, 0.5s or 2m, not “%s”."), option, text);
}

static gboolean read_size(const char *text, gint64 *bytes, GError **error) {
  double megabytes = 0;
  if (text &&
      !(em_span_to_double(em_span(text), &megabytes) && megabytes * MEGABYTE >= 1 && megabytes < G_MAXINT32))
    return em_fail(error, EM_ERROR_USAGE, _("--max-size takes a number of megabytes above 0, not “%s”."),
                   text);
  *bytes = (gint64)(megabytes * MEGABYTE);
  return TRUE;
}

static gboolean read_pids(const char *text, GArray *pids, GError **error) {
  g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
  for (char **word = words; *word; word++) {
    gint64 pid;
    if (!g_ascii_string_to_signed(g_strstrip(*word), 10, 1, G_MAXINT32, &pid, NULL))
      return em_fail(error, EM_ERROR_USAGE, _("--pid takes process ids with commas between them, not “%s”."),
                     text);
    g_array_append_vals(pids, &(gint32){pid}, 1);
  }
  return TRUE;
}

static gboolean read_settings(const Options *options, char **command, EmTaskSettings *settings,
                              GError **error) {
  if ((options->pids != NULL) + (options->process != NULL) + (*command != NULL) > 1)
    return em_fail(error, EM_ERROR_USAGE, _("Give only one of --pid, --process and a command."));
  if (options->name && options->output)
    return em_fail(error, EM_ERROR_USAGE,
                   _("--name is for a task in the library, so it does not go with -o."));
  settings->name = g_strdup(options->name);
  settings->process_name = g_strdup(options->process);
  settings->target = options->pids ? EM_TARGET_PIDS : options->process ? EM_TARGET_NAME : EM_TARGET_SYSTEM;
  if (*command) {
    settings->target = EM_TARGET_COMMAND;
    settings->command = g_strdupv(command);
    settings->duration = 0;
  }
  return read_time("--duration", options->duration, &settings->duration, error) &&
         read_time("--interval", options->interval, &settings->interval, error) &&
         read_size(options->max_size, &settings->max_size, error) &&
         read_pids(options->pids, settings->pids, error) &&
         (!options->collect || em_collect_parse(options->collect, &settings->collect, error)) &&
         em_task_settings_check(settings, error);
}

static void pass_on(int fd, const guint8 *data, gsize size) {
  FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
  /* Once nobody reads the output the task stops, as the command would have by itself. */
  if ((fwrite(data, 1, size, stream) != size || fflush(stream) != 0) && errno == EPIPE)
    em_progress_cancel(&progress);
  clearerr(stream); /* If the fault lasts, the overview meets it too, and reports it. */
}

static void stop(int number) {
  if (running)
    em_task_stop(running);
  em_progress_cancel(&progress);
}

/* Signals that are ignored, as under nohup, stay so. A handler is not inherited by the launched command. */
static void handle_signals(void (*handler)(int)) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
    struct sigaction old;
    sigaction(numbers[i], NULL, &old);
    if (old.sa_handler != SIG_IGN || numbers[i] == SIGINT)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
  }
}

static void announce(const EmTaskSettings *settings) {
  if (!isatty(STDERR_FILENO) || settings->target == EM_TARGET_COMMAND)
    return;
  if (settings->duration)
    em_cli_say(_("Recording for %s. Ctrl+C stops early and keeps what was collected."),
               em_format_duration((double)settings->duration).text);
  else
    em_cli_say(_("Recording. Ctrl+C stops and keeps what was collected."));
}

static void say_how_it_ended(const EmCatalog *catalog) {
  const gint64 status = em_catalog_get_int(catalog, EM_KEY_EXIT_STATUS);
  const gint64 number = em_catalog_get_int(catalog, EM_KEY_EXIT_SIGNAL);
  if (g_strcmp0(em_catalog_get(catalog, EM_KEY_END_REASON), "size") == 0)
    em_cli_say(_("The recording reached its size limit."));
  if (status != EM_UNKNOWN)
    em_cli_say(_("The command exited with status %d."), (int)status);
  if (number != EM_UNKNOWN)
    em_cli_say(_("The command was ended by signal %d (%s)."), (int)number, g_strsignal(number));
}

static gboolean record(const EmTaskSettings *settings, const char *output, GError **error) {
  g_autoptr(EmTask) task = output ? NULL : em_library_add(settings, error);
  if (!output && !task)
    return FALSE;
  announce(settings);
  running = task;
  handle_signals(stop);
  const gboolean ok = task ? em_library_run(task, pass_on, error)
                           : em_record(settings, &(EmNode){0}, output, &progress, pass_on, error);
  handle_signals(SIG_DFL);
  g_autoptr(EmRecording) recording =
      ok ? em_cli_open(task ? ((EmRun *)task->runs->pdata[0])->path : output, error) : NULL;
  if (!recording)
    return FALSE;
  say_how_it_ended(em_recording_catalog(recording));
  if (task)
    em_cli_say(_("Saved as task %s, in “%s”."), em_label("%" G_GINT64_FORMAT, task->id).text,
               ((EmRun *)task->runs->pdata[0])->path);
  return em_cli_print_overview(recording, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(Options) options = {0};
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
       N_("Write this file, not a task in the library"), N_("OUT.emberline")},
      {"name", 0, 0, G_OPTION_ARG_FILENAME, &options.name, N_("The task’s name in the library"), N_("NAME")},
      {"duration", 0, 0, G_OPTION_ARG_FILENAME, &options.duration,
       N_("Seconds to record, or 0 for no limit (default: 60, or until a command exits)"), N_("S")},
      {"interval", 0, 0, G_OPTION_ARG_FILENAME, &options.interval,
       N_("Seconds between readings, at least 0.1 (default: 1)"), N_("S")},
      {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &options.max_size,
       N_("Stop when the recording is this large"), N_("MB")},
      {"collect", 0, 0, G_OPTION_ARG_FILENAME, &options.collect,
       N_("Any of cpu,memory,io,switches (default: all)"), N_("LIST")},
      {"pid", 0, 0, G_OPTION_ARG_FILENAME, &options.pids, N_("Record these processes, not the whole system"),
       N_("LIST")},
      {"process", 0, 0, G_OPTION_ARG_FILENAME, &options.process,
       N_("Record the processes of this name, also those that start later"), N_("NAME")},
      {NULL}};
  g_autoptr(GOptionContext) context = em_cli_options(command, entries);
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  /* Options end at the command's first word, and a "--" among its arguments is its own. */
  g_autoptr(GError) cause = NULL;
  g_option_context_set_strict_posix(context, TRUE);
  if (!g_option_context_parse_strv(context, argv, &cause))
    return em_fail(error, EM_ERROR_USAGE, "%s", cause->message);
  char **launched = *argv + 1;
  if (*launched && g_str_equal(*launched, "--"))
    launched++;
  return read_settings(&options, launched, settings, error) && record(settings, options.output, error);
}

const EmCommand em_command_record = {"record", N_("[-- COMMAND…]"),
                                     N_("Record this machine, some of its processes, or a command"), run};
