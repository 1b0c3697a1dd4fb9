/* Choosing, ordering and grouping lanes. */
#include "analysis/lanes.h"

#include "analysis/events.h"
#include "analysis/names.h"
#include "base/text.h"
#include "store/query.h"

enum { KEY_GROUP, KEY_COUNT = 9 };
/* The groups that come before the processes, whose numbers are their ranks. */
enum { GROUP_CPUS = -5, GROUP_FREQUENCY, GROUP_IDLE, GROUP_SYSTEM, GROUP_SAMPLES };

typedef struct {
  EmLane lane;
  double keys[KEY_COUNT];
} Entry;

typedef struct {
  const EmDigest *digest;
  const EmCatalog *catalog;
  const EmSelection *selection;
  EmLaneOptions *options;
  GArray *entries;
} Builder;

static gboolean has_lane(const EmCatalog *catalog, const EmTrack *track) {
  return em_kind_has_summaries(track->kind) &&
         !(track->kind == EM_TRACK_COUNTER &&
           g_strcmp0(em_catalog_text(catalog, track->name), EM_COUNTER_LOAD) == 0);
}

gboolean em_lanes_are_available(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS) && em_recording_has_time(recording); id++)
    if (has_lane(catalog, em_catalog_track(catalog, id)))
      return TRUE;
  return FALSE;
}

static double group_of(const EmDigest *digest, const EmLane *lane) {
  const EmPick owner = lane->key.owner;
  if (owner.kind != EM_PICK_CPU && owner.id)
    return owner.kind == EM_PICK_THREAD ? digest->thread_rank[owner.id] : digest->process_rank[owner.id];
  switch (lane->key.kind) {
  case EM_LANE_CPU:
    return GROUP_CPUS;
  case EM_LANE_FREQUENCY:
    return GROUP_FREQUENCY;
  case EM_LANE_IDLE:
    return GROUP_IDLE;
  case EM_LANE_SAMPLE:
    return GROUP_SAMPLES;
  default:
    return GROUP_SYSTEM;
  }
}

static EmLane head_of(const EmCatalog *catalog, const EmLane *lane) {
  EmPick owner = lane->key.owner;
  if (owner.kind == EM_PICK_CPU || !owner.id)
    return (EmLane){EM_FORM_HEAD, {lane->key.kind == EM_LANE_CALL ? EM_LANE_COUNTER : lane->key.kind}};
  if (owner.kind == EM_PICK_THREAD && em_catalog_thread(catalog, owner.id)->upid)
    owner = (EmPick){EM_PICK_PROCESS, em_catalog_thread(catalog, owner.id)->upid};
  return (EmLane){EM_FORM_HEAD, {EM_LANE_STATE, owner, 1}};
}

static gboolean passes_filter(const Builder *builder, const EmLane *lane) {
  const char *filter = builder->options->filter;
  if (!filter || !*filter)
    return TRUE;
  const EmLane head = head_of(builder->catalog, lane);
  g_autofree char *own = em_lane_label(builder->catalog, lane),
                  *group = em_lane_label(builder->catalog, &head);
  return em_text_contains(own, filter) || (lane->key.kind != EM_LANE_CPU && em_text_contains(group, filter));
}

static gboolean is_picked(const Builder *builder, EmPick owner) {
  if (owner.kind == EM_PICK_CPU)
    return em_selection_has_cpu(builder->selection, owner.id);
  return owner.kind == EM_PICK_THREAD
             ? em_selection_has_thread(builder->selection, builder->catalog, owner.id)
             : !owner.id || em_selection_has_process(builder->selection, owner.id);
}

static void add_lane(Builder *builder, EmLane lane) {
  static const int thread_order[] = {[EM_LANE_STATE] = 0,
                                     [EM_LANE_CALL] = 1,
                                     [EM_LANE_SAMPLE] = 2,
                                     [EM_LANE_METRIC] = 3,
                                     [EM_LANE_COUNTER] = 4},
                   process_order[] = {
                       [EM_LANE_SAMPLE] = 0, [EM_LANE_METRIC] = 1, [EM_LANE_COUNTER] = 2, [EM_LANE_CALL] = 3};
  const EmTrack *track = em_catalog_track(builder->catalog, lane.track);
  const EmPick owner = lane.key.owner;
  const gboolean is_parent = lane.series && !em_lane_has_owner(&lane);
  lane.is_pinned = em_lane_keys_have(builder->options->pins, lane.key);
  lane.is_hidden = !is_parent && !(is_picked(builder, owner) && passes_filter(builder, &lane)) &&
                   !em_lane_keys_have(builder->options->wanted, lane.key);
  lane.is_member = lane.key.kind != EM_LANE_CPU && !is_parent;
  if (lane.is_hidden && !lane.is_pinned)
    return;
  const EmUtid utid = owner.kind == EM_PICK_THREAD ? owner.id : 0;
  const Entry entry = {lane,
                       {group_of(builder->digest, &lane), utid != 0,
                        utid ? -builder->digest->activity[utid] : 0, utid,
                        (utid ? thread_order : process_order)[lane.key.kind] * EM_N_TRACK_KINDS + track->kind,
                        lane.form == EM_FORM_METRIC ? lane.key.detail : track->name,
                        owner.kind == EM_PICK_CPU ? owner.id
                        : lane.track              ? (double)track->cpu
                                                  : -1,
                        lane.depth, lane.form}};
  g_array_append_val(builder->entries, entry);
  if (lane.series)
    em_sample_index_ref(builder->options->samples);
}

static void add_track(Builder *builder, EmTrackId id, GArray *buckets) {
  const EmTrack *track = em_catalog_track(builder->catalog, id);
  EmLane lane = {track->kind == EM_TRACK_COUNTER ? EM_FORM_COUNTER : EM_FORM_INTERVALS,
                 em_lane_key_of_track(builder->catalog, track), id, .depth = track->depth};
  if (track->kind == EM_TRACK_SCHED) {
    g_auto(EmScan) scan = em_scan(builder->digest->recording, id, EM_ALL_TIME);
    const EmSchedRow *first = em_scan_next(&scan);
    lane.since = first ? first->ts : G_MAXINT64;
  }
  if (lane.form == EM_FORM_COUNTER)
    em_query_zoom(builder->digest->recording, id, EM_ALL_TIME, EM_MAX_SHIFT, buckets);
  for (guint i = 0; lane.form == EM_FORM_COUNTER && i < buckets->len; i++) {
    lane.low = MIN(lane.low, g_array_index(buckets, EmSummary, i).min);
    lane.high = MAX(lane.high, g_array_index(buckets, EmSummary, i).max);
  }
  add_lane(builder, lane);
}

/* A process has a lane for each of the main metrics that ever left zero, and a thread one for its CPU. */
static void add_metrics(Builder *builder, EmTrackId id) {
  static const EmMetric metrics[] = {EM_METRIC_CPU,   EM_METRIC_RSS,       EM_METRIC_READ,
                                     EM_METRIC_WRITE, EM_METRIC_VOLUNTARY, EM_METRIC_INVOLUNTARY,
                                     EM_METRIC_GPU};
  const EmTrack *track = em_catalog_track(builder->catalog, id);
  EmRollup rollup;
  em_query_rollup(builder->digest->recording, id, EM_ALL_TIME, &rollup);
  for (guint i = 0; i < (track->utid ? 1 : G_N_ELEMENTS(metrics)); i++) {
    const double peak = rollup.peak.values[metrics[i]];
    if (rollup.known.values[metrics[i]] > 0 && peak > 0)
      add_lane(builder, (EmLane){EM_FORM_METRIC,
                                 {EM_LANE_METRIC, em_track_owner(track), metrics[i]},
                                 id,
                                 .high = metrics[i] == EM_METRIC_CPU ? MAX(peak, 100) : peak});
  }
}

static void add_series(gpointer key, gpointer value, gpointer data) {
  Builder *builder = data;
  const EmSampleSeries *series = value;
  EmLane lane = {EM_FORM_SAMPLES,
                 {EM_LANE_SAMPLE, series->owner, 0},
                 .series = series,
                 .shows_usage = !builder->selection->event && series->index->has_usage};
  lane.has_chart = em_lane_keys_have(builder->options->charts, lane.key);
  add_lane(builder, lane);
  lane.form = EM_FORM_CHART;
  lane.depth = 1;
  if (lane.has_chart)
    add_lane(builder, lane);
}

static void add_samples(Builder *builder) {
  EmSampleIndex **index = &builder->options->samples;
  const EmStringId event = em_events_choose(builder->catalog, builder->selection);
  /* The samples of scheduling tracepoints would only repeat the state lanes. */
  if (!event ||
      (!builder->selection->event && g_str_has_prefix(em_catalog_text(builder->catalog, event), "sched:") &&
       em_catalog_count_rows(builder->catalog, EM_TRACK_SCHED) > 0))
    return;
  if (*index && ((*index)->recording != builder->digest->recording || (*index)->event != event))
    g_clear_pointer(index, em_sample_index_unref);
  if (!*index)
    *index = em_sample_index_new(builder->digest->recording, event);
  g_hash_table_foreach((*index)->series, add_series, builder);
}

static gint compare_entries(gconstpointer a, gconstpointer b) {
  const Entry *first = a, *second = b;
  for (int i = 0; i < KEY_COUNT; i++)
    if (first->keys[i] != second->keys[i])
      return first->keys[i] < second->keys[i] ? -1 : 1;
  return 0;
}

static void clear_lane(gpointer data) {
  EmLane *lane = data;
  if (lane->series)
    em_sample_index_unref((EmSampleIndex *)lane->series->index);
  g_clear_pointer(&lane->readings, g_array_unref);
}

static GArray *group_entries(const Builder *builder) {
  GArray *lanes = g_array_new(FALSE, FALSE, sizeof(EmLane));
  g_array_set_clear_func(lanes, clear_lane);
  for (guint i = 0, head = 0, first_level = 0; i < builder->entries->len; i++) {
    const Entry *entry = &g_array_index(builder->entries, Entry, i);
    if (i == 0 || entry[-1].keys[KEY_GROUP] != entry->keys[KEY_GROUP]) {
      EmLane group = head_of(builder->catalog, &entry->lane);
      group.is_hidden = TRUE;
      group.is_pinned = em_lane_has_owner(&group) && em_lane_keys_have(builder->options->pins, group.key);
      head = lanes->len;
      if (entry->lane.is_member)
        g_array_append_val(lanes, group);
    }
    first_level = entry->lane.depth ? first_level : lanes->len;
    g_array_append_val(lanes, entry->lane);
    g_array_index(lanes, EmLane, first_level).levels += entry->lane.depth && entry->lane.track;
    g_array_index(lanes, EmLane, head).members += entry->lane.is_member;
    if (entry->lane.is_member && !entry->lane.is_hidden)
      g_array_index(lanes, EmLane, head).is_hidden = FALSE;
  }
  return lanes;
}

GArray *em_lanes_build_with(const EmDigest *digest, const EmSelection *selection, EmLaneOptions *options) {
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  Builder builder = {digest, digest->catalog, selection, options, entries};
  for (EmTrackId id = 1; id < em_catalog_count(digest->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(digest->catalog, id);
    if (track->kind == EM_TRACK_METRIC)
      add_metrics(&builder, id);
    else if (track->kind != EM_TRACK_SAMPLE && has_lane(digest->catalog, track))
      add_track(&builder, id, buckets);
  }
  add_samples(&builder);
  g_array_sort(entries, compare_entries);
  return group_entries(&builder);
}

GArray *em_lanes_build(const EmDigest *digest, const EmSelection *selection) {
  g_auto(EmLaneOptions) options = {0};
  return em_lanes_build_with(digest, selection, &options);
}
