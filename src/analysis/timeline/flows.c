#include "analysis/timeline/flows.h"

#include "store/query.h"

static gboolean is_track(const EmCatalog *catalog, gint64 id) {
  return id > 0 && id < em_catalog_count(catalog, EM_TRACKS);
}

static gboolean touches(const EmFlowRow *flow, EmTrackId track, EmRange range) {
  const gint64 end = flow->ts + flow->dur;
  return (flow->from_track == track && flow->ts >= range.from && flow->ts < range.to) ||
         (flow->to_track == track && end >= range.from && end < range.to);
}

/* A `track` of 0 means any. The scan starts a little early, for a flow that arrives as the range starts. */
static void collect(EmRecording *recording, EmTrackId track, EmRange range, guint most, GArray *flows) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  g_array_set_size(flows, 0);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    if (em_catalog_track(catalog, id)->kind != EM_TRACK_FLOW)
      continue;
    g_auto(EmScan) scan = em_scan(recording, id, (EmRange){MAX(range.from, 0) - 1, range.to});
    for (const EmFlowRow *flow; flows->len < most && (flow = em_scan_next(&scan));)
      if (is_track(catalog, flow->from_track) && is_track(catalog, flow->to_track) &&
          (track ? touches(flow, track, range) : flow->ts + flow->dur >= range.from))
        g_array_append_vals(flows, flow, 1);
  }
}

gboolean em_flows_find(EmRecording *recording, EmRange range, guint most, GArray *flows) {
  collect(recording, 0, range, MIN(most, G_MAXUINT - 1) + 1, flows);
  if (flows->len <= most)
    return TRUE;
  g_array_set_size(flows, 0);
  return FALSE;
}

void em_flows_of_track(EmRecording *recording, EmTrackId track, EmRange range, guint most, GArray *flows) {
  collect(recording, track, (EmRange){range.from, MIN(range.to, G_MAXINT64 - 1) + 1}, most, flows);
}

void em_gaps_find(EmRecording *recording, EmRange range, gint64 grain, GArray *gaps) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const gint64 last = em_recording_span(recording).to;
  g_array_set_size(gaps, 0);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_GAP)
      continue;
    g_auto(EmScan) scan = em_scan(recording, id, range);
    for (const EmGapRow *row; (row = em_scan_next(&scan));) {
      const EmGap gap = {track->cpu, {row->ts, MIN(em_interval_end(row->ts, row->dur), last)}};
      EmGap *before = gaps->len ? &g_array_index(gaps, EmGap, gaps->len - 1) : NULL;
      if (before && before->cpu == gap.cpu && gap.range.from - before->range.to <= grain)
        before->range.to = MAX(before->range.to, gap.range.to);
      else
        g_array_append_val(gaps, gap);
    }
  }
}
