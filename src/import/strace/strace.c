/* strace's output: a log, a summary, or with -C both. On standard error it is mixed with the program's own.
 */
#include "import/formats.h"
#include "import/strace/log.h"
#include "import/strace/summary.h"
#include "import/syscall-names.h"
#include "import/wrappers.h"

#define PROBED_LINES 200

static gboolean is_known_call(EmSpan name) {
  for (guint i = 0; i < G_N_ELEMENTS(em_syscall_lists); i++) {
    EmSpan names = em_span(em_syscall_lists[i]);
    while (!em_span_is_empty(names)) {
      const EmSpan known = em_span_take_until(&names, ' ');
      if (em_span_length(known) == em_span_length(name) &&
          !memcmp(known.start, name.start, em_span_length(name)))
        return TRUE;
    }
  }
  return FALSE;
}

/* ltrace's log has the same shape, but few of its names are those of system calls. A line of either passes
 * for a folded stack, so it has to weigh more. */
static int probe(EmSpan head) {
  int calls = 0, known = 0;
  for (EmSpan text; calls < PROBED_LINES && em_probe_line(&head, &text);) {
    if (em_strace_summary_is_header(text))
      return EM_PROBE_CERTAIN - 1;
    const EmStraceLine line = em_strace_parse_line(text);
    if ((line.kind == EM_STRACE_CALL || line.kind == EM_STRACE_RESUMED) && !em_span_is_empty(line.result) &&
        !em_span_has_suffix(line.result, ";")) {
      calls++;
      known += is_known_call(line.name);
    }
  }
  return known * 4 > calls * 3 ? known * 100 : 0;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  const char *member = em_input_member_name(input);
  g_autoptr(EmStraceLog) log = em_strace_log_new(ingest, member ? member : input->path);
  g_autoptr(EmStraceSummary) summary = em_strace_summary_new(ingest);
  for (EmSpan text; em_input_line(input, &text);) {
    if (em_strace_summary_read(summary, text))
      continue;
    EmStraceLine line = em_strace_parse_line(text);
    /* Output without a line end may stand before a line. */
    const char *start = line.kind == EM_STRACE_OTHER ? em_span_find(text, "[pid ") : NULL;
    if (start)
      line = em_strace_parse_line((EmSpan){start, text.end});
    if (!em_strace_log_read(log, &line) &&
        (em_strace_log_has_calls(log) || em_strace_summary_is_open(summary)))
      em_skip_bad_line(input, ingest);
  }
  em_strace_log_finish(log);
  input->is_cut |= em_strace_summary_is_open(summary);
  if (!em_strace_log_has_durations(log))
    em_strace_summary_write(summary, !em_strace_log_has_calls(log));
  return TRUE;
}

const EmFormat em_format_strace = {"strace", probe, decode};
