/* What a whole recording comes to, for setting nodes side by side. */
#pragma once

#include "store/recording.h"

typedef struct {
  /* Of all processes together, averaged over the recording; NaN where not collected. Memory that processes
   * share counts once for each. */
  double cpu_pct, rss_kb, read_kb_s, write_kb_s, cswch_s;
  gint64 duration;
  char *busiest; /* The process with the most CPU time: printable, or NULL. */
} EmTotals;

EmTotals *em_totals_new(EmRecording *recording);
void em_totals_free(EmTotals *totals);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTotals, em_totals_free)
