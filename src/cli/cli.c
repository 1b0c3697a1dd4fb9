#include "cli/cli.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "config.h"
#include "import/import.h"

#include <stdio.h>
#include <unistd.h>

#define METER_PERIOD (200 * G_TIME_SPAN_MILLISECOND)

GOptionContext *em_cli_options(const EmCommand *command, const GOptionEntry *entries) {
  g_autofree char *name = g_strconcat("emberline ", command->name, NULL);
  GOptionContext *options = g_option_context_new(_(command->arguments));
  g_set_prgname(name);
  g_option_context_set_summary(options, _(command->summary));
  if (entries)
    g_option_context_add_main_entries(options, entries, GETTEXT_PACKAGE);
  return options;
}

gboolean em_cli_parse(const EmCommand *command, GOptionContext *options, char ***argv, guint least,
                      guint most, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (!g_option_context_parse_strv(options, argv, &cause))
    return em_fail(error, EM_ERROR_USAGE, "%s", cause->message);
  char **separator = *argv;
  while (*separator && !g_str_equal(*separator, "--"))
    separator++;
  if (*separator) {
    g_free(*separator);
    memmove(separator, separator + 1, (g_strv_length(separator + 1) + 1) * sizeof *separator);
  }
  const guint count = g_strv_length(*argv) - 1;
  if (count > most)
    return em_fail(error, EM_ERROR_USAGE, _("Unexpected argument “%s”."), (*argv)[most + 1]);
  return count >= least || em_fail(error, EM_ERROR_USAGE, _("An argument is missing: emberline %s %s"),
                                   command->name, _(command->arguments));
}

struct EmCliMeter {
  const EmProgress *progress;
  GAsyncQueue *stop;
  GThread *thread;
};

static gpointer run_meter(gpointer data) {
  const EmCliMeter *meter = data;
  gboolean is_shown = FALSE;
  for (; !g_async_queue_timeout_pop(meter->stop, METER_PERIOD); is_shown = TRUE) {
    const double fraction = em_progress_get(meter->progress);
    fprintf(stderr, "\r\033[K%s %s", _("Importing…"),
            fraction < 0 ? "" : em_label("%.0f%%", fraction * 100).text);
  }
  if (is_shown)
    fputs("\r\033[K", stderr);
  return NULL;
}

EmCliMeter *em_cli_meter_start(const EmProgress *progress) {
  if (!isatty(STDERR_FILENO))
    return NULL;
  EmCliMeter *meter = g_new(EmCliMeter, 1);
  *meter = (EmCliMeter){progress, g_async_queue_new(), NULL};
  meter->thread = g_thread_new("meter", run_meter, meter);
  return meter;
}

void em_cli_meter_stop(EmCliMeter *meter) {
  g_async_queue_push(meter->stop, meter);
  g_thread_join(meter->thread);
  g_async_queue_unref(meter->stop);
  g_free(meter);
}

void em_cli_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *printable = em_text_printable(text);
  fprintf(stderr, "emberline: %s\n", printable);
}

void em_cli_print_warnings(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    g_autofree char *text = em_catalog_count_warning(catalog, em_catalog_warning(catalog, id));
    em_cli_say(_("warning: %s"), text);
  }
}

static EmRecording *open_with_meter(const char *path, GError **error) {
  EmProgress progress = {-1, FALSE};
  G_GNUC_UNUSED g_autoptr(EmCliMeter) meter = em_cli_meter_start(&progress);
  return em_open(path, &progress, error);
}

EmRecording *em_cli_open(const char *path, GError **error) {
  EmRecording *recording = open_with_meter(path, error);
  if (recording)
    em_cli_print_warnings(recording);
  return recording;
}

gboolean em_cli_check_output(const char *input, const char *output, GError **error) {
  return !output || !em_path_is_same_file(g_str_equal(input, "-") ? "/dev/stdin" : input, output) ||
         em_fail(error, EM_ERROR_USAGE, _("“%s” is the input; choose another name for the output."), output);
}
