#include "analysis/lanes.h"

#include "analysis/events.h"
#include "analysis/names.h"
#include "base/error.h"
#include "base/units.h"
#include "store/query.h"

static gboolean is_named(const EmCatalog *catalog, const EmTrack *track, const char *name) {
  return g_strcmp0(em_catalog_text(catalog, track->name), name) == 0;
}

static gboolean has_lane(const EmCatalog *catalog, const EmTrack *track) {
  return em_kind_has_summaries(track->kind) &&
         !(track->kind == EM_TRACK_COUNTER && is_named(catalog, track, EM_COUNTER_LOAD));
}

gboolean em_lanes_are_available(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS) && em_recording_has_time(recording); id++)
    if (has_lane(catalog, em_catalog_track(catalog, id)))
      return TRUE;
  return FALSE;
}

enum { KEY_GROUP, KEY_COUNT = 8 };

typedef struct {
  EmTrackId track;
  double keys[KEY_COUNT];
} Entry;

static Entry make_entry(const EmDigest *digest, EmTrackId id) {
  const EmTrack *track = em_catalog_track(digest->catalog, id);
  const double group = track->utid   ? digest->thread_rank[track->utid]
                       : track->upid ? digest->process_rank[track->upid]
                                     : -1.0;
  const double name = is_named(digest->catalog, track, EM_COUNTER_FREQUENCY) ? 0 : track->name;
  return (Entry){id,
                 {group, track->utid != 0, -digest->activity[track->utid], track->utid, track->kind, name,
                  (double)track->cpu, track->depth}};
}

static gint compare_entries(gconstpointer a, gconstpointer b) {
  const Entry *first = a, *second = b;
  for (int i = 0; i < KEY_COUNT; i++)
    if (first->keys[i] != second->keys[i])
      return first->keys[i] < second->keys[i] ? -1 : 1;
  return 0;
}

static EmLane make_lane(const EmDigest *digest, EmTrackId id, GArray *buckets) {
  const EmTrack *track = em_catalog_track(digest->catalog, id);
  EmLane lane = {.track = id, .is_member = track->utid || track->upid, .is_continued = track->depth > 0};
  lane.owner = lane.is_member ? em_track_owner(track) : (EmPick){EM_PICK_CPU, track->cpu};
  lane.has_owner = lane.is_member || track->cpu >= 0;
  if (track->kind != EM_TRACK_COUNTER)
    return lane;
  em_query_zoom(digest->recording, id, EM_ALL_TIME, EM_MAX_SHIFT, buckets);
  for (guint i = 0; i < buckets->len; i++) {
    lane.low = MIN(lane.low, g_array_index(buckets, EmSummary, i).min);
    lane.high = MAX(lane.high, g_array_index(buckets, EmSummary, i).max);
  }
  return lane;
}

static gboolean is_wanted(const EmCatalog *catalog, const EmSelection *selection, const EmTrack *track,
                          EmStringId event) {
  if (!has_lane(catalog, track) || (track->kind == EM_TRACK_SAMPLE && track->name != event))
    return FALSE;
  if (track->utid || track->upid)
    return em_selection_has_track(selection, catalog, track);
  return track->cpu < 0 || em_selection_has_cpu(selection, track->cpu);
}

GArray *em_lanes_build(const EmDigest *digest, const EmSelection *selection) {
  const EmCatalog *catalog = digest->catalog;
  EmStringId event = em_events_choose(catalog, selection);
  /* The samples of scheduling tracepoints would only repeat the state lanes. */
  if (event && g_str_has_prefix(em_catalog_text(catalog, event), "sched:") &&
      em_catalog_count_rows(catalog, EM_TRACK_SCHED) > 0)
    event = 0;
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const Entry entry = make_entry(digest, id);
    if (is_wanted(catalog, selection, em_catalog_track(catalog, id), event))
      g_array_append_val(entries, entry);
  }
  g_array_sort(entries, compare_entries);

  GArray *lanes = g_array_new(FALSE, FALSE, sizeof(EmLane));
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  for (guint i = 0, head = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index(entries, Entry, i);
    const EmLane lane = make_lane(digest, entry->track, buckets);
    if (lane.is_member && (i == 0 || entry[-1].keys[KEY_GROUP] != entry->keys[KEY_GROUP])) {
      const EmUpid upid = em_catalog_track_process(catalog, em_catalog_track(catalog, entry->track));
      const EmLane group = {.owner = upid ? (EmPick){EM_PICK_PROCESS, upid} : lane.owner, .has_owner = TRUE};
      head = g_array_append_val(lanes, group)->len - 1;
    }
    g_array_append_val(lanes, lane);
    g_array_index(lanes, EmLane, head).members += lane.is_member;
  }
  return lanes;
}

char *em_lane_label(const EmCatalog *catalog, const EmLane *lane) {
  const EmTrack *track = em_catalog_track(catalog, lane->track);
  const char *name = em_catalog_text(catalog, track->name);
  g_autofree char *owner = em_pick_label(catalog, lane->owner);
  if (track->kind == EM_TRACK_COUNTER && track->cpu >= 0 && is_named(catalog, track, EM_COUNTER_FREQUENCY))
    return g_strdup_printf(_("%s frequency"), owner);
  if (track->kind == EM_TRACK_COUNTER && track->cpu >= 0 && is_named(catalog, track, EM_COUNTER_IDLE))
    return g_strdup_printf(_("%s idle state"), owner);
  if (track->kind == EM_TRACK_COUNTER || !lane->has_owner)
    return g_strdup(name ? name : "");
  if (track->kind == EM_TRACK_ASYNC)
    return g_strdup(_("Asynchronous"));
  if (track->kind == EM_TRACK_SPAN)
    return g_strdup_printf(_("%s calls"), owner);
  if (track->kind == EM_TRACK_INSTANT)
    return g_strdup_printf(_("%s marks"), owner);
  return g_steal_pointer(&owner);
}

char *em_counter_format(const EmCatalog *catalog, const EmTrack *track, double value) {
  if (is_named(catalog, track, EM_COUNTER_IDLE) && value < 0)
    return g_strdup(_("Active"));
  return g_strdup(
      (is_named(catalog, track, EM_COUNTER_FREQUENCY) ? em_format_kilohertz(value) : em_format_count(value))
          .text);
}
