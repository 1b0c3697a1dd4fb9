/* Gives track events to the trackers, in time order and with all descriptors known. */
#include "import/proto/perfetto-tracks.h"

#include "import/proto/counters.h"
#include "ingest/flows.h"
#include "ingest/threads.h"

#define MAX_ANCESTORS 64
#define MAX_WAITING_FLOWS 64
#define DEFAULT_LANE "track events"

/* Where an event goes. */
typedef struct {
  EmUpid upid;
  EmUtid utid; /* 0 for a lane of the process or the machine. */
  EmStringId lane;
  guint64 key; /* Tells apart lanes of one name. */
} Place;

struct EmPerfettoTracks *em_perfetto_tracks_new(void) {
  struct EmPerfettoTracks *tracks = g_new(struct EmPerfettoTracks, 1);
  *tracks = (struct EmPerfettoTracks){.described = g_array_new(FALSE, FALSE, sizeof(EmDescribedTrack)),
                                      .nests = g_array_new(FALSE, FALSE, sizeof(EmAsyncNest)),
                                      .waiting_flows = g_array_new(FALSE, FALSE, sizeof(EmWaitingFlow))};
  g_array_append_vals(tracks->described, &(EmDescribedTrack){.pid = -1, .tid = -1}, 1);
  return tracks;
}

void em_perfetto_tracks_free(struct EmPerfettoTracks *tracks) {
  g_array_unref(tracks->described);
  g_array_unref(tracks->nests);
  g_array_unref(tracks->waiting_flows);
  em_id_map_clear(&tracks->by_uuid);
  em_id_map_clear(&tracks->threads);
  em_id_map_clear(&tracks->nest_indexes);
  em_id_map_clear(&tracks->counter_names);
  g_free(tracks);
}

/* Programs in sandboxes report the same tids at the same time. */
static EmUtid thread_of(EmPerfetto *trace, gint32 tid, gint32 pid) {
  EmUtid utid = em_id_map_get(&trace->tracks->threads, em_pair(pid, tid));
  if (!utid && (utid = em_threads_get(trace->ingest->threads, tid, pid)))
    em_id_map_set(&trace->tracks->threads, em_pair(pid, tid), utid);
  return utid;
}

void em_perfetto_apply_descriptor(EmPerfetto *trace, EmItem *item) {
  enum { PID = 1, TID, CMDLINE = 2, THREAD_NAME = 5, PROCESS_NAME, N_FIELDS };
  EmThreads *threads = trace->ingest->threads;
  EmProtoField fields[N_FIELDS];
  const guint64 kind = em_cursor_uint(&item->body, 1);
  em_proto_read(item->body, fields);
  const gint32 pid = (gint32)fields[PID].value;
  if (kind == EM_DESCRIPTOR_THREAD)
    em_threads_set_name(threads, thread_of(trace, (gint32)fields[TID].value, pid),
                        em_proto_text(&fields[THREAD_NAME]));
  else
    em_perfetto_name_process(trace, em_threads_get_process(threads, pid),
                             em_proto_text(&fields[PROCESS_NAME]), item->body, CMDLINE);
}

static Place place_of(EmPerfetto *trace, const EmTrackEvent *event) {
  const EmDescribedTrack *track = em_described_track(trace, event->track), *owner = track;
  for (int depth = 0; depth < MAX_ANCESTORS && owner->pid < 0 && owner->parent; depth++)
    owner = em_described_track(trace, owner->parent);
  const gint64 pid = event->track ? owner->pid : event->pid, tid = event->track ? owner->tid : event->tid;
  const gboolean is_own = !event->track || track->tid >= 0;
  Place place = {em_threads_get_process(trace->ingest->threads, pid),
                 thread_of(trace, (gint32)tid, (gint32)pid), is_own ? 0 : track->name,
                 event->track ? event->track : em_mix_ids(pid, 0)};
  /* A thread's further tracks may overlap, whatever their names. */
  place.utid = is_own ? place.utid : 0;
  /* A lane without a name goes by its outermost slices. */
  if (!place.lane && !is_own && track->pid < 0 && event->phase == 'B')
    place.lane = event->name;
  place.lane = place.lane ? place.lane : em_ingest_text(trace->ingest, em_span(DEFAULT_LANE));
  return place;
}

static void follow_flow(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, EmTrackId track,
                        EmEventFlow flow) {
  const gint64 id = (gint64)em_mix_ids(flow.id, 0); /* Apart from Binder's. */
  if (flow.part != EM_FLOW_START)
    (flow.part == EM_FLOW_END ? em_flows_end : em_flows_branch)(trace->ingest->flows, id, track, ts);
  if (flow.part <= EM_FLOW_STEP)
    em_flows_begin(trace->ingest->flows, id, track, ts, event->name);
}

static void end_waiting_flows(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, EmUtid utid,
                              EmTrackId track) {
  GArray *waiting = trace->tracks->waiting_flows;
  for (guint i = waiting->len; i-- > 0;) {
    if (g_array_index(waiting, EmWaitingFlow, i).utid != utid)
      continue;
    follow_flow(trace, event, ts, track,
                (EmEventFlow){g_array_index(waiting, EmWaitingFlow, i).id, EM_FLOW_END});
    g_array_remove_index(waiting, i);
  }
}

static EmTrackId apply_on_thread(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, const Place *place,
                                 char phase) {
  EmSlices *slices = trace->ingest->slices;
  const EmNest nest = {place->utid, EM_NO_CPU, place->lane};
  if (phase == 'E') {
    const EmTrackId track = em_slices_innermost(slices, nest).track;
    em_slices_end(slices, nest, ts, 0, -1);
    return track;
  }
  em_slices_set_category(slices, event->category);
  const EmTrackId track = (phase == 'B' ? em_slices_begin : em_slices_instant)(slices, nest, ts, event->name);
  end_waiting_flows(trace, event, ts, place->utid, track);
  return track;
}

static EmTrackId apply_on_lane(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, const Place *place,
                               char phase) {
  struct EmPerfettoTracks *tracks = trace->tracks;
  EmSlices *slices = trace->ingest->slices;
  guint32 number = em_id_map_get(&tracks->nest_indexes, place->key);
  if (!number)
    em_id_map_set(&tracks->nest_indexes, place->key,
                  number = g_array_append_vals(tracks->nests, &(EmAsyncNest){0}, 1)->len);
  EmAsyncNest *nest = &g_array_index(tracks->nests, EmAsyncNest, number - 1);
  if (!nest->depth)
    *nest = (EmAsyncNest){place->upid, place->lane};
  nest->depth += phase != 'E';
  const EmAsyncKey key = {nest->upid, nest->name, 0, (gint64)em_pair(number, nest->depth)};
  nest->depth -= phase != 'B' && nest->depth;
  if (phase == 'E')
    return em_slices_end_async(slices, key, ts);
  em_slices_set_category(slices, event->category);
  const EmTrackId track = em_slices_begin_async(slices, key, ts, event->name);
  return phase == 'B' ? track : em_slices_end_async(slices, key, ts);
}

/* `phase` is B, E or i. */
static void apply_slice(EmPerfetto *trace, const EmTrackEvent *event, EmItem *item, const Place *place,
                        char phase) {
  EmItem flows = {.body = em_cursor_take_items(&item->body, event->flow_count, sizeof(EmEventFlow))};
  while (em_cursor_left(&item->body)) {
    const EmSpan key = em_cursor_string(&item->body);
    em_slices_add_argument(trace->ingest->slices, key, em_cursor_string(&item->body));
  }
  em_ingest_note_time(trace->ingest, item->ts);
  const EmTrackId track =
      (place->utid ? apply_on_thread : apply_on_lane)(trace, event, item->ts, place, phase);
  for (EmEventFlow flow; em_cursor_left(&flows.body);) {
    em_item_take(&flows, &flow, sizeof flow);
    follow_flow(trace, event, item->ts, track, flow);
  }
}

/* A process has one counter of a name, so further tracks of that name get a number. */
static void apply_value(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, const Place *place) {
  EmDescribedTrack *track = em_described_track(trace, event->track);
  if (!em_id_map_get(&trace->tracks->by_uuid, event->track)) {
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (!track->counter_name) {
    const guint64 key = em_pair(place->upid, place->lane);
    const guint32 count = em_id_map_get(&trace->tracks->counter_names, key) + 1;
    g_autofree char *numbered =
        g_strdup_printf("%s #%u", em_catalog_text(trace->ingest->catalog, place->lane), count);
    em_id_map_set(&trace->tracks->counter_names, key, count);
    track->counter_name = count > 1 ? em_ingest_text(trace->ingest, em_span(numbered)) : place->lane;
  }
  em_counters_add(trace->ingest, em_catalog_text(trace->ingest->catalog, track->counter_name), place->upid,
                  ts, event->value);
}

/* Old counters and metadata have their values in their arguments. */
static void apply_arguments(EmPerfetto *trace, const EmTrackEvent *event, EmItem *item, const Place *place) {
  const char *name = event->name ? em_catalog_text(trace->ingest->catalog, event->name) : "";
  em_cursor_take_items(&item->body, event->flow_count, sizeof(EmEventFlow));
  while (em_cursor_left(&item->body)) {
    const EmSpan key = em_cursor_string(&item->body), text = em_cursor_string(&item->body);
    double value = 0;
    if (event->phase == 'C' && em_span_to_double(text, &value))
      em_counters_add(
          trace->ingest,
          g_string_append(g_string_append_c(g_string_assign(trace->text, name), ' '), key.start)->str,
          place->upid, item->ts, value);
    else if (event->phase == 'M' && g_str_equal(name, "thread_name"))
      em_threads_set_name(trace->ingest->threads, place->utid, text);
    else if (event->phase == 'M' && g_str_equal(name, "process_name"))
      em_perfetto_name_process(trace, place->upid, text, em_cursor(NULL, 0), 0);
  }
}

static void apply_flow_event(EmPerfetto *trace, const EmTrackEvent *event, gint64 ts, const Place *place) {
  GArray *waiting = trace->tracks->waiting_flows;
  const EmNest nest = {place->utid, EM_NO_CPU, place->lane};
  if (event->phase == 'f' && !event->encloses) {
    if (waiting->len == MAX_WAITING_FLOWS)
      g_array_remove_index(waiting, 0);
    g_array_append_vals(waiting, &(EmWaitingFlow){place->utid, event->id}, 1);
    return;
  }
  follow_flow(trace, event, ts, em_slices_innermost(trace->ingest->slices, nest).track,
              (EmEventFlow){event->id, event->phase == 's'   ? EM_FLOW_START
                                       : event->phase == 't' ? EM_FLOW_STEP
                                                             : EM_FLOW_END});
}

void em_perfetto_apply_track_event(EmPerfetto *trace, EmItem *item) {
  static const char plain[] = "BEiIR", asynchronous[] = "beSFnTp", as_plain[] = "BEBEiii";
  EmTrackEvent event;
  em_item_take(item, &event, sizeof event);
  Place place = place_of(trace, &event);
  const char *async = event.phase ? strchr(asynchronous, event.phase) : NULL;
  if (event.phase && strchr(plain, event.phase)) {
    apply_slice(trace, &event, item, &place,
                (char)(event.phase == 'B' || event.phase == 'E' ? event.phase : 'i'));
  } else if (async) {
    place = (Place){place.upid, 0, event.name ? event.name : place.lane, event.id};
    apply_slice(trace, &event, item, &place, as_plain[async - asynchronous]);
  } else if (event.phase == EM_PHASE_VALUE) {
    apply_value(trace, &event, item->ts, &place);
  } else if (event.phase == 'C' || event.phase == 'M') {
    apply_arguments(trace, &event, item, &place);
  } else if (event.phase == 's' || event.phase == 't' || event.phase == 'f') {
    apply_flow_event(trace, &event, item->ts, &place);
  } else {
    em_warn_about(&trace->ingest->warnings, EM_WARN_IGNORED_EVENT, 1,
                  em_span(em_label("phase %c", g_ascii_isgraph(event.phase) ? event.phase : '?').text));
  }
}
