#include "analysis/totals.h"

#include "analysis/names.h"
#include "base/text.h"
#include "store/query.h"

#include <math.h>

EmTotals *em_totals_new(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmRange span = em_recording_span(recording);
  double means[EM_N_METRICS], most = 0;
  for (int metric = 0; metric < EM_N_METRICS; metric++)
    means[metric] = NAN;
  EmUpid busiest = 0;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_METRIC || track->utid)
      continue;
    EmRollup rollup;
    em_query_rollup(recording, id, span, &rollup);
    for (int metric = 0; metric < EM_N_METRICS; metric++)
      if (rollup.known.values[metric] > 0)
        means[metric] = (isnan(means[metric]) ? 0 : means[metric]) +
                        rollup.sum.values[metric] / (double)(span.to - span.from);
    if (rollup.sum.values[EM_METRIC_CPU] > most) {
      most = rollup.sum.values[EM_METRIC_CPU];
      busiest = track->upid;
    }
  }
  g_autofree char *label = busiest ? em_pick_label(catalog, (EmPick){EM_PICK_PROCESS, busiest}) : NULL;
  const EmTotals totals = {.cpu_pct = means[EM_METRIC_CPU],
                           .rss_kb = means[EM_METRIC_RSS],
                           .read_kb_s = means[EM_METRIC_READ],
                           .write_kb_s = means[EM_METRIC_WRITE],
                           .cswch_s = means[EM_METRIC_VOLUNTARY],
                           .duration = em_recording_has_time(recording) ? span.to - span.from : 0,
                           .busiest = label ? em_text_printable(label) : NULL};
  return g_memdup2(&totals, sizeof totals);
}

void em_totals_free(EmTotals *totals) {
  g_free(totals->busiest);
  g_free(totals);
}
