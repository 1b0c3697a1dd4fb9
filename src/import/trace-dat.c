/* trace-cmd's trace.dat. libtracecmd prints, crashes and hangs on damaged files, so it runs in a program of
 * its own, trace-dat-reader.c, which hands the events over as ftrace text. */
#include "base/error.h"
#include "base/paths.h"
#include "base/units.h"
#include "import/formats.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <unistd.h>

#define SIGNATURE "\027\010\104tracing"

static int probe(EmSpan head) {
  return em_span_has_prefix(head, SIGNATURE) ? EM_PROBE_CERTAIN : 0;
}

/* Sets `text` to what it writes. */
static GSubprocess *start_reader(const EmInput *input, EmInput **text, GError **error) {
  g_autofree char *program = em_path_of_helper("emberline-trace-dat");
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autoptr(GError) failure = NULL;
  GSubprocess *reader = NULL;
  int ends[2];
  if (g_unix_open_pipe(ends, FD_CLOEXEC, &failure)) {
    g_subprocess_launcher_take_stdin_fd(launcher, fcntl(input->fd, F_DUPFD_CLOEXEC, 0));
    g_subprocess_launcher_take_stdout_fd(launcher, ends[1]);
    *text = em_input_open(em_label("/proc/self/fd/%d", ends[0]).text, input->progress, &failure);
    close(ends[0]);
    reader = *text ? g_subprocess_launcher_spawn(launcher, &failure, program, NULL) : NULL;
  }
  if (!reader)
    em_fail(error, EM_ERROR_INPUT, _("the reader of trace.dat files did not start: %s"), failure->message);
  return reader;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmInput) text = NULL;
  g_autoptr(GSubprocess) reader = em_input_make_seekable(input) ? start_reader(input, &text, error) : NULL;
  if (!reader)
    return FALSE;
  const gboolean decoded = em_format_ftrace.decode(text, ingest, error);
  input->error = g_steal_pointer(&text->error);
  if (input->error)
    g_subprocess_force_exit(reader);
  const gboolean is_whole = g_subprocess_wait_check(reader, NULL, NULL);
  input->is_cut |= !is_whole;
  return decoded &&
         (is_whole || ingest->first_ts <= ingest->last_ts ||
          em_fail(error, EM_ERROR_INPUT,
                  _("it is a trace.dat that is cut off, damaged, or newer than this machine’s libtracecmd")));
}

const EmFormat em_format_trace_dat = {"trace-dat", probe, decode};
