#include "analysis/timeline/stays.h"

#include "store/query.h"
#include "store/stacks.h"

EmTrackId em_state_track(const EmCatalog *catalog, EmUtid utid) {
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (em_catalog_track(catalog, id)->kind == EM_TRACK_STATE && em_catalog_track(catalog, id)->utid == utid)
      return id;
  return 0;
}

EmTrackId em_cpu_track(const EmCatalog *catalog, gint64 cpu) {
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (em_catalog_track(catalog, id)->kind == EM_TRACK_SCHED && em_catalog_track(catalog, id)->cpu == cpu)
      return id;
  return 0;
}

EmItem em_stay_item(EmTrackId track, const EmStateRow *row) {
  return (EmItem){.track = track, .ts = row->ts, .dur = row->dur, .state = *row};
}

EmStateClass em_stay_class(const EmCatalog *catalog, const EmStateRow *row) {
  return em_state_class(em_catalog_text(catalog, row->state));
}

gboolean em_stay_is_from_interrupt(const EmCatalog *catalog, const EmStateRow *row) {
  return row->flags & EM_STAY_FROM_INTERRUPT || em_catalog_is_idle(catalog, row->waker);
}

EmUtid em_item_thread(const EmCatalog *catalog, const EmItem *item) {
  const EmTrack *track = em_catalog_track(catalog, item->track);
  return track->kind == EM_TRACK_SCHED ? (EmUtid)item->sched.utid : track->utid;
}

/* A coarse clock can give several stays the same start and no length. Going back from the first of equal
 * stays, and on from the last, never goes in a circle. */
EmItem em_stay_neighbour(EmRecording *recording, const EmItem *stay, int step) {
  EmItem before = {0}, found = {0};
  gboolean was_match = FALSE;
  if (!stay->track || (step > 0 && stay->dur < 0))
    return found;
  const gint64 edge = step > 0 ? stay->ts + stay->dur : stay->ts;
  g_auto(EmScan) scan = em_scan(recording, stay->track, (EmRange){edge - 1, edge + 1});
  for (const EmStateRow *row; (row = em_scan_next(&scan));) {
    const gboolean is_match = row->ts == stay->ts && row->dur == stay->dur && row->state == stay->state.state;
    if (is_match && step < 0)
      return before;
    if (was_match)
      found = em_stay_item(stay->track, row);
    was_match = is_match;
    before = em_stay_item(stay->track, row);
  }
  return found;
}

EmItem em_item_counterpart(EmRecording *recording, const EmItem *item) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmTrackKind kind = em_catalog_track(catalog, item->track)->kind;
  const EmUtid utid = em_item_thread(catalog, item);
  const EmTrackId track = kind == EM_TRACK_SCHED   ? em_state_track(catalog, utid)
                          : kind == EM_TRACK_STATE ? em_cpu_track(catalog, item->state.cpu)
                                                   : 0;
  EmItem found = {0};
  if (!track)
    return found;
  g_auto(EmScan) scan = em_scan(recording, track, (EmRange){item->ts, item->ts + 1});
  for (const EmInterval *row; (!found.track || found.dur != item->dur) && (row = em_scan_next(&scan));) {
    const EmStateRow *stay = (const EmStateRow *)row;
    if (row->ts != item->ts)
      continue;
    if (kind == EM_TRACK_STATE && row->key == utid)
      found = (EmItem){.track = track, .ts = row->ts, .dur = row->dur, .sched = *(const EmSchedRow *)row};
    else if (kind == EM_TRACK_SCHED &&
             (!stay->state || stay->cpu == em_catalog_track(catalog, item->track)->cpu))
      found = em_stay_item(track, stay);
  }
  return found;
}

static gboolean is_of_switches(const char *event) {
  return event && (g_str_equal(event, "off-cpu") || strstr(event, "sched_switch"));
}

/* The sample is taken at the switch, or a moment before or after. Those of other switches lie outside the run
 * before and the stay itself. A lone frame is only the scheduler, or a stand-in. */
EmStackId em_stay_stack(EmRecording *recording, const EmItem *stay) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmItem run = em_stay_neighbour(recording, stay, -1);
  if (!stay->state.state || stay->state.cpu >= 0 || (run.track && run.state.state && run.state.cpu < 0))
    return 0;
  const EmRange range = {run.state.state ? run.ts : stay->ts,
                         MAX(em_interval_end(stay->ts, stay->dur), stay->ts + 1)};
  EmStackId stack = 0;
  gint64 nearest = G_MAXINT64;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_SAMPLE || track->utid != em_item_thread(catalog, stay) ||
        !is_of_switches(em_catalog_text(catalog, track->name)))
      continue;
    g_auto(EmScan) scan = em_scan(recording, id, range);
    for (const EmSampleRow *row; (row = em_scan_next(&scan));) {
      if (ABS(row->ts - stay->ts) >= nearest || !em_recording_stacks(recording)->nodes[row->stack].parent)
        continue;
      nearest = ABS(row->ts - stay->ts);
      stack = row->stack;
    }
  }
  return stack;
}
