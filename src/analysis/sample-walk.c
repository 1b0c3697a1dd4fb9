#include "analysis/sample-walk.h"

#include "analysis/events.h"
#include "analysis/names.h"
#include "base/error.h"
#include "store/query.h"
#include "store/snapshot.h"
#include "store/weights.h"

#define WAITS "off-cpu"
#define SWITCHES "sched:sched_switch"
/* How many gaps between samples are enough to tell their period. */
#define ENOUGH_GAPS 20000
/* So that its end cannot overflow. */
#define LONGEST_WAIT 0x1p61

struct EmSampleWalk {
  EmRecording *recording;
  const char *usual_state; /* Of a sample that is not a wait. */
  const EmCatalog *catalog;
  const EmStacks *stacks;
  const EmSelection *selection;
  EmStackFilter *filter;
  EmWeighing weighing;
  EmUpid upid; /* Of the scope. */
  EmUtid utid;
  gboolean keeps_blank, by_cpu;
  EmTrackId *state_tracks; /* By utid. */
  gint64 blank;
  guint part, part_count, tracks_met;

  EmScan scan;
  gboolean is_scanning, scans_waits;
  GArray *absences; /* EmStateRow: when the track's thread was not running, in time order. */
  EmWalkedSample sample;
};

static gboolean counts_cycles(const char *event) {
  return event && strstr(event, "cycles") && !strstr(event, "stalled") && !em_event_is_tracepoint(event);
}

static EmStringId find_event(const EmCatalog *catalog, const char *name) {
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_SAMPLE && g_strcmp0(em_catalog_text(catalog, track->name), name) == 0)
      return track->name;
  }
  return 0;
}

EmStringId em_wall_time_event(const EmCatalog *catalog) {
  const EmStringId waits = find_event(catalog, WAITS);
  g_autoptr(GArray) events = em_events_list(catalog);
  for (guint i = 0; waits && i < events->len; i++) {
    const EmStringId event = g_array_index(events, EmEventCount, i).name;
    const char *name = em_catalog_text(catalog, event);
    if (event != waits && (em_event_is_time(name) || counts_cycles(name)))
      return event;
  }
  return 0;
}

gboolean em_samples_have_states(const EmCatalog *catalog) {
  return find_event(catalog, WAITS) ||
         (find_event(catalog, SWITCHES) && em_catalog_count_rows(catalog, EM_TRACK_STATE) > 0);
}

const char *em_sample_state_label(const char *state) {
  return g_strcmp0(state, EM_STATE_OFF_CPU) == 0 ? _("Off CPU") : em_state_label(state);
}

/* Also for rows, which start with their time. */
static gint compare_times(gconstpointer a, gconstpointer b) {
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static gboolean is_track_of(const EmTrack *track, EmStringId event) {
  return track->kind == EM_TRACK_SAMPLE && track->name == event;
}

/* From the frequency that was asked for, or else the median gap between two samples of a thread. */
static double find_period(const EmSampleWalk *walk) {
  const gint64 frequency = em_catalog_get_int(walk->catalog, EM_KEY_FREQUENCY);
  if (frequency > 0)
    return 1e9 / (double)frequency;
  g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(gint64));
  for (EmTrackId id = 1; id < em_catalog_count(walk->catalog, EM_TRACKS) && gaps->len < ENOUGH_GAPS; id++) {
    const EmTrack *track = em_catalog_track(walk->catalog, id);
    if (!is_track_of(track, walk->weighing.event) || em_catalog_is_idle(walk->catalog, track->utid))
      continue;
    g_auto(EmScan) scan = em_scan(walk->recording, id, EM_ALL_TIME);
    gint64 last = G_MAXINT64;
    for (const EmSampleRow *row; gaps->len < ENOUGH_GAPS && (row = em_scan_next(&scan)); last = row->ts)
      if (row->ts > last)
        g_array_append_vals(gaps, &(gint64){row->ts - last}, 1);
  }
  g_array_sort(gaps, compare_times);
  const guint middle = gaps->len / 2;
  return gaps->len ? (double)g_array_index(gaps, gint64, middle) : 0;
}

/* Where a clock's samples carry no period, each weighs 1, which is a count. */
static gboolean has_periods(const EmSampleWalk *walk) {
  for (EmTrackId id = 1; id < em_catalog_count(walk->catalog, EM_TRACKS); id++) {
    if (!is_track_of(em_catalog_track(walk->catalog, id), walk->weighing.event))
      continue;
    g_auto(EmScan) scan = em_scan(walk->recording, id, EM_ALL_TIME);
    for (const EmSampleRow *row; (row = em_scan_next(&scan));)
      if (row->weight > 1)
        return TRUE;
  }
  return FALSE;
}

static void choose_weighing(EmSampleWalk *walk, gboolean wall_time) {
  const EmStringId on_cpu = wall_time ? em_wall_time_event(walk->catalog) : 0;
  EmWeighing *weighing = &walk->weighing;
  weighing->event = on_cpu ? on_cpu : em_events_choose(walk->catalog, walk->selection);
  const char *name = em_catalog_text(walk->catalog, weighing->event);
  const gboolean is_time = em_event_is_time(name) && has_periods(walk);
  weighing->unit = is_time ? EM_UNIT_NANOSECONDS : em_catalog_get_unit(walk->catalog, name);
  weighing->is_summed = !em_recording_has_time(walk->recording) && (!name || g_str_equal(name, "samples"));
  if (em_recording_has_time(walk->recording) && (counts_cycles(name) || (on_cpu && !is_time)))
    weighing->period = find_period(walk);
  if (on_cpu && (is_time || weighing->period > 0)) {
    weighing->waits = find_event(walk->catalog, WAITS);
    weighing->unit = EM_UNIT_NANOSECONDS;
  }
}

EmSampleWalk *em_sample_walk_new(EmRecording *recording, const EmSelection *selection,
                                 const EmStackOptions *options) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  EmSampleWalk *walk = g_new(EmSampleWalk, 1);
  *walk = (EmSampleWalk){.recording = recording,
                         .catalog = catalog,
                         .stacks = em_recording_stacks(recording),
                         .selection = selection,
                         .filter = em_stack_filter_new(recording, options),
                         .part_count = 1,
                         .upid = options->scope.upid,
                         .utid = options->scope.utid,
                         .keeps_blank = options->keeps_blank,
                         .by_cpu = em_selection_has_kind(selection, EM_PICK_CPU),
                         .state_tracks = g_new0(EmTrackId, em_catalog_count(catalog, EM_THREADS)),
                         .absences = g_array_new(FALSE, FALSE, sizeof(EmStateRow))};
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_STATE && track->utid < em_catalog_count(catalog, EM_THREADS))
      walk->state_tracks[track->utid] = id;
  }
  walk->usual_state = em_catalog_is_snapshot(catalog) ? EM_STATE_UNKNOWN : EM_STATE_RUNNING;
  choose_weighing(walk, options->wall_time);
  return walk;
}

void em_sample_walk_free(EmSampleWalk *walk) {
  if (walk->is_scanning)
    em_scan_clear(&walk->scan);
  g_free(walk->state_tracks);
  g_array_unref(walk->absences);
  em_stack_filter_free(walk->filter);
  g_free(walk);
}

static void load_absences(EmSampleWalk *walk, EmUtid utid) {
  if (utid >= em_catalog_count(walk->catalog, EM_THREADS) || !walk->state_tracks[utid])
    return;
  g_auto(EmScan) scan = em_scan(walk->recording, walk->state_tracks[utid], EM_ALL_TIME);
  for (const EmStateRow *row; (row = em_scan_next(&scan));)
    if (em_state_class(em_catalog_text(walk->catalog, row->state)) != EM_STATE_CLASS_RUNNING)
      g_array_append_vals(walk->absences, row, 1);
  g_array_sort(walk->absences, compare_times);
}

/* The first state other than running from `ts` until `end`. A wait's sample and its change of state come from
 * different events, so their times differ a little. */
static const char *find_state(const EmSampleWalk *walk, gint64 ts, gint64 end) {
  const EmStateRow *rows = (const void *)walk->absences->data;
  guint low = 0;
  for (guint high = walk->absences->len; low < high;) {
    const guint middle = low + (high - low) / 2;
    if (em_interval_end(rows[middle].ts, rows[middle].dur) <= ts)
      low = middle + 1;
    else
      high = middle;
  }
  const char *state = low < walk->absences->len && rows[low].ts < end
                          ? em_catalog_text(walk->catalog, rows[low].state)
                          : NULL;
  return state ? state : walk->scans_waits ? EM_STATE_OFF_CPU : walk->usual_state;
}

static gboolean wants_track(const EmSampleWalk *walk, const EmTrack *track) {
  return (is_track_of(track, walk->weighing.event) ||
          (walk->weighing.waits && is_track_of(track, walk->weighing.waits))) &&
         em_selection_has_track(walk->selection, walk->catalog, track) &&
         (!walk->utid || track->utid == walk->utid) &&
         (!walk->upid || em_catalog_track_process(walk->catalog, track) == walk->upid);
}

static gboolean open_next_track(EmSampleWalk *walk) {
  if (walk->is_scanning)
    em_scan_clear(&walk->scan);
  walk->is_scanning = FALSE;
  while (!walk->is_scanning && walk->sample.track + 1 < em_catalog_count(walk->catalog, EM_TRACKS))
    walk->is_scanning = wants_track(walk, em_catalog_track(walk->catalog, ++walk->sample.track)) &&
                        walk->tracks_met++ % walk->part_count == walk->part;
  if (!walk->is_scanning)
    return FALSE;
  const EmTrack *track = em_catalog_track(walk->catalog, walk->sample.track);
  const char *event = em_catalog_text(walk->catalog, track->name);
  const EmRange range = walk->selection->range;
  walk->sample.utid = track->utid;
  walk->scans_waits = g_strcmp0(event, WAITS) == 0;
  walk->scan = em_scan(walk->recording, walk->sample.track,
                       (EmRange){walk->scans_waits ? G_MININT64 : range.from, range.to});
  g_array_set_size(walk->absences, 0);
  /* Any other event happens while its thread runs. */
  if (walk->scans_waits || g_strcmp0(event, SWITCHES) == 0)
    load_absences(walk, track->utid);
  return TRUE;
}

static gboolean weigh(EmSampleWalk *walk, const EmSampleRow *row) {
  EmWalkedSample *sample = &walk->sample;
  gint64 end = row->ts + 1;
  sample->weight = walk->weighing.waits && walk->weighing.period > 0 ? walk->weighing.period : row->weight;
  if (walk->scans_waits) {
    const EmRange range = walk->selection->range;
    end = row->ts + (row->weight >= 1 ? (gint64)MIN(row->weight, LONGEST_WAIT) : 1);
    if (end <= range.from)
      return FALSE;
    sample->weight = row->ts >= range.from && end <= range.to ? row->weight
                                                              : (double)em_range_overlap(range, row->ts, end);
  }
  sample->ts = row->ts;
  sample->cpu = row->cpu;
  sample->stack = row->stack;
  sample->state =
      walk->absences->len || walk->scans_waits ? find_state(walk, row->ts, end) : walk->usual_state;
  return TRUE;
}

void em_sample_walk_take_part(EmSampleWalk *walk, guint part, guint count) {
  walk->part = part;
  walk->part_count = count;
}

const EmWalkedSample *em_sample_walk_next_unjudged(EmSampleWalk *walk) {
  do {
    for (const EmSampleRow *row; walk->is_scanning && (row = em_scan_next(&walk->scan));)
      if ((!walk->by_cpu || em_selection_has_cpu(walk->selection, row->cpu)) && weigh(walk, row))
        return &walk->sample;
  } while (open_next_track(walk));
  return NULL;
}

gboolean em_sample_walk_judge(EmSampleWalk *walk, EmStackId stack, gint64 count) {
  const gboolean is_blank = !walk->keeps_blank && em_stack_is_blank(walk->stacks, stack);
  walk->blank += is_blank ? count : 0;
  return !is_blank && em_stack_filter_keeps(walk->filter, stack);
}

const EmWalkedSample *em_sample_walk_next(EmSampleWalk *walk) {
  const EmWalkedSample *sample = NULL;
  while ((sample = em_sample_walk_next_unjudged(walk)) && !em_sample_walk_judge(walk, sample->stack, 1)) {
  }
  return sample;
}

EmStackFilter *em_sample_walk_filter(EmSampleWalk *walk) {
  return walk->filter;
}

EmWeighing em_sample_walk_weighing(const EmSampleWalk *walk) {
  return walk->weighing;
}

gint64 em_sample_walk_count_blank(const EmSampleWalk *walk) {
  return walk->blank;
}
