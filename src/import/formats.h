/* The decoders. Each recognises its format by content, and feeds the trackers; none touches the file that
 * is being written. */
#pragma once

#include "import/input.h"
#include "ingest/ingest.h"

/* A score that no count of matching lines reaches, for a signature. */
#define EM_PROBE_CERTAIN G_MAXINT

typedef struct {
  const char *name; /* Public, through `info`. */
  /* How much `head`, the start of the data, looks like this format: 0 not at all. The highest score wins. */
  int (*probe)(EmSpan head);
  /* Damage is counted in warnings and decoding goes on. An error gives the bare cause. */
  gboolean (*decode)(EmInput *input, EmIngest *ingest, GError **error);
} EmFormat;

extern const EmFormat em_format_perf_data, em_format_ftrace, em_format_perf_script, em_format_folded;
extern const EmFormat em_format_diagnose_tools;
extern const EmFormat em_format_trace_dat, em_format_qnx_kev, em_format_qnx_traceprinter, em_format_strace;
extern const EmFormat em_format_chrome_json, em_format_speedscope, em_format_cpuprofile, em_format_pprof;
extern const EmFormat em_format_qnx_report, em_format_pidstat, em_format_top, em_format_perfetto;

/* Ends with NULL. */
extern const EmFormat *const em_formats[];

/* The format of what comes next. The error gives the bare cause. */
const EmFormat *em_format_recognise(EmInput *input, GError **error);

/* For probes: takes the next line that is not blank, without its line end. */
gboolean em_probe_line(EmSpan *head, EmSpan *line);
/* Counts the line that was last read as not understood. */
void em_skip_bad_line(EmInput *input, EmIngest *ingest);
