#include "import/formats.h"

#include "base/error.h"
#include "base/units.h"
#include "import/foreign.h"
#include "import/proto/htrace.h"

#define PROBE_BYTES (128 << 10)

/* Of two with the same score, the earlier wins. */
const EmFormat *const em_formats[] = {&em_format_perf_data,
                                      &em_format_htrace,
                                      &em_format_perfetto,
                                      &em_format_ftrace,
                                      &em_format_perf_script,
                                      &em_format_diagnose_tools,
                                      &em_format_trace_dat,
                                      &em_format_qnx_kev,
                                      &em_format_qnx_traceprinter,
                                      &em_format_strace,
                                      &em_format_pidstat,
                                      &em_format_top,
                                      &em_format_qnx_report,
                                      &em_format_chrome_json,
                                      &em_format_speedscope,
                                      &em_format_cpuprofile,
                                      &em_format_pprof,
                                      &em_format_folded,
                                      NULL};

gboolean em_probe_line(EmSpan *head, EmSpan *line) {
  while (!em_span_is_empty(*head)) {
    *line = em_span_take_until(head, '\n');
    while (em_span_take_suffix(line, "\r")) {
    }
    if (!em_span_is_empty(em_span_trim(*line)))
      return TRUE;
  }
  return FALSE;
}

void em_skip_bad_line(EmInput *input, EmIngest *ingest) {
  const EmLabel number = em_label("#%" G_GINT64_FORMAT, input->line_number);
  if (input->lacks_line_end)
    input->is_cut = TRUE;
  else
    em_warn_about(&ingest->warnings, EM_WARN_BAD_LINE, 1, em_span(number.text));
}

const EmFormat *em_format_recognise(EmInput *input, GError **error) {
  const EmSpan head = em_input_peek(input, PROBE_BYTES);
  if (!em_input_check(input, error))
    return NULL;
  g_autofree char *foreign = em_foreign_explain(head);
  const EmFormat *best = NULL;
  int best_score = 0;
  for (guint i = 0; em_formats[i] && !foreign; i++) {
    const int score = em_formats[i]->probe(head);
    best = score > best_score ? em_formats[i] : best;
    best_score = MAX(score, best_score);
  }
  if (foreign)
    em_fail(error, EM_ERROR_INPUT, "%s", foreign);
  else if (!best && input->is_cut)
    em_fail(error, EM_ERROR_INPUT, _("it is cut off or damaged before any data"));
  else if (em_span_is_empty(head))
    em_fail(error, EM_ERROR_INPUT, _("it is empty"));
  else if (!best)
    em_fail(error, EM_ERROR_INPUT,
            _("it is not a profile, trace or report of a format that Emberline knows"));
  return best;
}
