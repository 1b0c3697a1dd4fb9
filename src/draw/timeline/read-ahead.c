#include "draw/timeline/read-ahead.h"

#include "analysis/events.h"
#include "draw/lane-picture.h"
#include "store/query.h"

enum { USUAL_WIDTH = 1920, USUAL_HEIGHT = 1080 };

struct EmReadAhead {
  EmRecording *recording;
  EmRange view;
  int shift;
  GArray *seen, *near; /* EmTrackId of the lanes in view, and of those within a screen of it. */
};

static void add_tracks(GArray *tracks, const EmLane *lane, gboolean is_summary) {
  for (guint32 i = 0; i <= (is_summary ? MIN(lane->members, EM_LANES_IN_SUMMARY) : 0); i++)
    if (lane[i].form == EM_FORM_INTERVALS || lane[i].form == EM_FORM_COUNTER)
      g_array_append_val(tracks, lane[i].track);
}

EmReadAhead *em_read_ahead_new(const EmTimelinePicture *picture) {
  EmReadAhead *plan = g_new(EmReadAhead, 1);
  *plan = (EmReadAhead){em_recording_ref(picture->digest->recording), picture->view,
                        em_shift_for(picture->view, em_timeline_axis(picture).width),
                        g_array_new(FALSE, FALSE, sizeof(EmTrackId)),
                        g_array_new(FALSE, FALSE, sizeof(EmTrackId))};
  for (guint index = 0; index < picture->places->len; index++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    const double screens = place->is_pinned ? 0 : (place->top - picture->scroll) / picture->height;
    if (screens > -1 && screens < 2)
      add_tracks(screens >= 0 && screens < 1 ? plan->seen : plan->near, em_timeline_lane(picture, place),
                 !picture->is_open[place->lane]);
  }
  return plan;
}

void em_read_ahead_run(EmReadAhead *plan) {
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  for (guint i = 0; i < plan->seen->len; i++)
    em_query_zoom(plan->recording, g_array_index(plan->seen, EmTrackId, i), plan->view,
                  MAX(plan->shift - 1, 0), buckets);
  for (guint i = 0; i < plan->near->len; i++)
    em_query_zoom(plan->recording, g_array_index(plan->near, EmTrackId, i), plan->view, plan->shift, buckets);
  em_recording_unref(plan->recording);
  g_array_unref(plan->seen);
  g_array_unref(plan->near);
  g_free(plan);
}

void em_read_ahead_first(EmDigest *digest) {
  const EmStringId event = em_events_choose(digest->catalog, NULL);
  if (!em_lanes_are_available(digest->recording) || em_catalog_count_rows(digest->catalog, EM_TRACK_METRIC) ||
      (event && !em_event_is_tracepoint(em_catalog_text(digest->catalog, event))))
    return;
  g_autoptr(EmSelection) selection = em_selection_new();
  g_auto(EmTimelinePicture) picture = {.digest = digest,
                                       .selection = selection,
                                       .view = em_recording_span(digest->recording),
                                       .width = USUAL_WIDTH,
                                       .height = USUAL_HEIGHT};
  em_timeline_set_lanes(&picture, em_lanes_build(digest, selection));
  em_read_ahead_run(em_read_ahead_new(&picture));
}
