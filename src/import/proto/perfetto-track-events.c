/* Reads track events and descriptors into the queue. */
#include "import/proto/counters.h"
#include "import/proto/perfetto-tracks.h"

enum { TASK_PID = 1, THREAD_TID, THREAD_TIME = 6, N_THREAD_FIELDS };

enum {
  EVENT_DELTA = 1,
  EVENT_CATEGORY_IDS = 3,
  EVENT_ANNOTATIONS,
  EVENT_TASK,
  EVENT_LEGACY,
  EVENT_TYPE = 9,
  EVENT_NAME_ID,
  EVENT_TRACK,
  EVENT_EXTRA_INTEGERS,
  EVENT_ABSOLUTE = 16,
  EVENT_LOG = 21,
  EVENT_CATEGORIES,
  EVENT_NAME,
  EVENT_INTEGER = 30,
  EVENT_EXTRA_INTEGER_TRACKS,
  EVENT_SOURCE_ID = 34,
  EVENT_OLD_FLOWS = 36,
  EVENT_OLD_LAST_FLOWS = 42,
  EVENT_REAL = 44,
  EVENT_EXTRA_REAL_TRACKS,
  EVENT_EXTRA_REALS,
  EVENT_FLOWS,
  EVENT_LAST_FLOWS,
  N_EVENT_FIELDS
};

enum {
  LEGACY_NAME_ID = 1,
  LEGACY_PHASE,
  LEGACY_DURATION,
  LEGACY_ID = 6,
  LEGACY_SCOPE,
  LEGACY_FLOW,
  LEGACY_LOCAL_ID = 10,
  LEGACY_GLOBAL_ID,
  LEGACY_ENCLOSES,
  LEGACY_DIRECTION,
  LEGACY_REACH,
  LEGACY_PID = 18,
  LEGACY_TID,
  N_LEGACY_FIELDS
};

/* In the queue, a descriptor follows the number that it has in a track descriptor. */
static void push_descriptor(EmPerfetto *trace, const EmPacket *packet, guint8 number, EmCursor message) {
  em_queue_push(trace->queue, EM_ITEM_TRACK_DESCRIPTOR,
                packet->stamp.ts ? packet->stamp : (EmStamp){EM_CLOCK_NONE}, &number, sizeof number, message);
}

void em_perfetto_read_process_descriptor(EmPerfetto *trace, const EmPacket *packet) {
  push_descriptor(trace, packet, EM_DESCRIPTOR_PROCESS, packet->data);
}

void em_perfetto_read_thread_descriptor(EmPerfetto *trace, const EmPacket *packet) {
  EmProtoField fields[N_THREAD_FIELDS];
  em_proto_read(packet->data, fields);
  packet->sequence->pid = (gint32)fields[TASK_PID].value;
  packet->sequence->tid = (gint32)fields[THREAD_TID].value;
  packet->sequence->microseconds = fields[THREAD_TIME].value;
  push_descriptor(trace, packet, EM_DESCRIPTOR_THREAD, packet->data);
}

void em_perfetto_read_track_descriptor(EmPerfetto *trace, const EmPacket *packet) {
  enum { UUID = 1, NAME, PARENT = 5, COUNTER = 8, STATIC_NAME = 10, ATRACE_NAME = 13, N_FIELDS };
  enum { BUILT_IN = 1, MULTIPLIER = 4, IS_INCREMENTAL, N_COUNTER_FIELDS };
  struct EmPerfettoTracks *tracks = trace->tracks;
  EmProtoField fields[N_FIELDS], counter[N_COUNTER_FIELDS];
  if (!em_proto_read(packet->data, fields) || !em_proto_read(fields[COUNTER].bytes, counter)) {
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (!em_id_map_get(&tracks->by_uuid, fields[UUID].value)) {
    em_id_map_set(&tracks->by_uuid, fields[UUID].value, tracks->described->len);
    g_array_append_vals(tracks->described, &(EmDescribedTrack){.pid = -1, .tid = -1}, 1);
  }
  EmDescribedTrack *track = em_described_track(trace, fields[UUID].value);
  const EmProtoField *name = &fields[fields[NAME].number          ? NAME
                                     : fields[STATIC_NAME].number ? STATIC_NAME
                                                                  : ATRACE_NAME];
  track->name = name->number ? em_ingest_text(trace->ingest, em_proto_text(name)) : track->name;
  track->parent = fields[PARENT].number ? fields[PARENT].value : track->parent;
  track->multiplier = (double)(gint64)counter[MULTIPLIER].value;
  track->is_incremental = counter[IS_INCREMENTAL].value != 0;
  track->is_thread_clock = counter[BUILT_IN].value != 0;
  const EmCursor process = fields[EM_DESCRIPTOR_PROCESS].bytes, thread = fields[EM_DESCRIPTOR_THREAD].bytes;
  if (thread.at) {
    em_perfetto_read_thread_descriptor(trace, &(EmPacket){packet->sequence, packet->stamp, thread});
    track->pid = packet->sequence->pid;
    track->tid = packet->sequence->tid;
  } else if (process.at) {
    em_perfetto_read_process_descriptor(trace, &(EmPacket){packet->sequence, packet->stamp, process});
    track->pid = (gint32)em_proto_get(process, TASK_PID).value;
  }
}

static void push_event(EmPerfetto *trace, EmStamp stamp, const EmTrackEvent *event, const GString *rest) {
  em_queue_push(trace->queue, EM_ITEM_TRACK_EVENT, stamp, event, sizeof *event,
                em_cursor(rest ? rest->str : NULL, rest ? rest->len : 0));
}

static void push_value(EmPerfetto *trace, const EmPacket *packet, guint64 uuid, double value) {
  const EmDescribedTrack *track = em_described_track(trace, uuid);
  if (track->is_thread_clock) /* Each event has one, and as a lane it says nothing. */
    return;
  value *= track->multiplier > 0 ? track->multiplier : 1;
  if (track->is_incremental) {
    double *sum = g_hash_table_lookup(packet->sequence->sums, &uuid);
    if (!sum)
      g_hash_table_insert(packet->sequence->sums, g_memdup2(&uuid, sizeof uuid), sum = g_new0(double, 1));
    value = *sum += value;
  }
  push_event(trace, packet->stamp, &(EmTrackEvent){uuid, {.value = value}, -1, -1, .phase = EM_PHASE_VALUE},
             NULL);
}

/* Counters that ride on an event. Their tracks are the event's own list, or else the sequence's. */
static void push_extra_values(EmPerfetto *trace, const EmPacket *packet, const EmProtoField *fields,
                              gboolean are_real) {
  const guint32 number = are_real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_INTEGER_TRACKS;
  GBytes *defaults = packet->sequence->track_defaults;
  EmProtoNumbers values = {packet->data, are_real ? EVENT_EXTRA_REALS : EVENT_EXTRA_INTEGERS, are_real},
                 tracks = {fields[number].number || !defaults
                               ? packet->data
                               : em_cursor(g_bytes_get_data(defaults, NULL), g_bytes_get_size(defaults)),
                           number};
  for (guint64 value = 0, uuid = 0; fields[values.number].number && em_proto_numbers_next(&values, &value) &&
                                    em_proto_numbers_next(&tracks, &uuid);)
    push_value(trace, packet, uuid, are_real ? em_proto_real(value) : (double)(gint64)value);
}

static EmStringId read_category(EmPerfetto *trace, const EmPacket *packet) {
  GString *all = g_string_truncate(trace->text, 0);
  EmProtoNumbers ids = {packet->data, EVENT_CATEGORY_IDS};
  EmCursor rest = packet->data;
  for (guint64 id = 0; em_proto_numbers_next(&ids, &id);)
    g_string_append_c(
        g_string_append(all, em_sequence_text(trace, packet->sequence, EM_INTERNED_CATEGORY, id).start), ',');
  for (EmProtoField name; em_proto_find(&rest, EVENT_CATEGORIES, &name);)
    g_string_append_c(
        g_string_append_len(all, (const char *)name.bytes.at, (gssize)em_cursor_left(&name.bytes)), ',');
  return all->len ? em_ingest_text(trace->ingest, (EmSpan){all->str, all->str + all->len - 1}) : 0;
}

static void add_flow(EmPerfetto *trace, EmTrackEvent *event, guint64 id, EmFlowPart part) {
  const EmEventFlow flow = {id, part};
  g_string_append_len(trace->text, (const char *)&flow, sizeof flow);
  event->flow_count++;
}

static void add_flows(EmPerfetto *trace, const EmPacket *packet, const EmProtoField *fields,
                      EmTrackEvent *event) {
  static const struct {
    guint32 number;
    gboolean is_fixed;
    EmFlowPart part;
  } lists[] = {{EVENT_OLD_FLOWS, FALSE, EM_FLOW_STEP},
               {EVENT_FLOWS, TRUE, EM_FLOW_STEP},
               {EVENT_OLD_LAST_FLOWS, FALSE, EM_FLOW_END},
               {EVENT_LAST_FLOWS, TRUE, EM_FLOW_END}};
  for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
    EmProtoNumbers ids = {packet->data, lists[i].number, lists[i].is_fixed};
    for (guint64 id = 0; fields[ids.number].number && em_proto_numbers_next(&ids, &id);)
      add_flow(trace, event, id, lists[i].part);
  }
}

static void add_interned_argument(EmPerfetto *trace, const EmPacket *packet, const char *key,
                                  EmInternedKind kind, guint64 id) {
  const EmSpan value = em_sequence_text(trace, packet->sequence, kind, id);
  if (em_span_is_empty(value))
    return;
  g_string_append_len(trace->text, key, (gssize)strlen(key) + 1);
  g_string_append_len(trace->text, value.start, (gssize)em_span_length(value) + 1);
}

static void add_arguments(EmPerfetto *trace, const EmPacket *packet, const EmProtoField *fields) {
  enum { POSTED_FROM = 1, LOG_BODY };
  EmCursor rest = packet->data;
  add_interned_argument(trace, packet, "posted_from", EM_INTERNED_SOURCE,
                        em_proto_get(fields[EVENT_TASK].bytes, POSTED_FROM).value);
  add_interned_argument(trace, packet, "source", EM_INTERNED_SOURCE, fields[EVENT_SOURCE_ID].value);
  add_interned_argument(trace, packet, "message", EM_INTERNED_LOG_MESSAGE,
                        em_proto_get(fields[EVENT_LOG].bytes, LOG_BODY).value);
  for (EmProtoField annotation;
       fields[EVENT_ANNOTATIONS].number && em_proto_find(&rest, EVENT_ANNOTATIONS, &annotation);)
    em_perfetto_flatten_annotation(trace, packet->sequence, annotation.bytes);
}

/* What Chrome's older macros write, in the terms of its JSON format. */
static void read_legacy(EmPerfetto *trace, const EmProtoField *legacy, EmTrackEvent *event) {
  enum { FLOW_IN = 1, FLOW_OUT, REACH_GLOBAL = 1, REACH_PROCESS };
  const guint64 direction = legacy[LEGACY_DIRECTION].value, reach = legacy[LEGACY_REACH].value;
  if (legacy[LEGACY_PID].number || legacy[LEGACY_TID].number || reach == REACH_GLOBAL ||
      reach == REACH_PROCESS)
    event->track = 0;
  if (legacy[LEGACY_PID].number) {
    event->pid = (gint32)legacy[LEGACY_PID].value;
    event->tid = -1;
  }
  event->tid = legacy[LEGACY_TID].value ? (gint32)legacy[LEGACY_TID].value : event->tid;
  event->tid = reach == REACH_GLOBAL || reach == REACH_PROCESS ? -1 : event->tid;
  event->pid = reach == REACH_GLOBAL ? -1 : event->pid;
  event->phase = (char)(event->phase ? event->phase : (char)legacy[LEGACY_PHASE].value);
  event->encloses = legacy[LEGACY_ENCLOSES].value != 0;
  event->id = em_mix_ids(
      legacy[LEGACY_ID].value | legacy[LEGACY_LOCAL_ID].value | legacy[LEGACY_GLOBAL_ID].value,
      em_pair(event->category, em_ingest_text(trace->ingest, em_proto_text(&legacy[LEGACY_SCOPE]))));
  event->id = em_mix_ids(event->id, em_pair(legacy[LEGACY_LOCAL_ID].number ? event->pid : 0,
                                            strchr("SFTpstf", event->phase) ? event->name : 0));
  if (direction)
    add_flow(trace, event, legacy[LEGACY_FLOW].value,
             direction == FLOW_IN    ? EM_FLOW_BRANCH
             : direction == FLOW_OUT ? EM_FLOW_START
                                     : EM_FLOW_STEP);
}

/* Old events carry their own time, in microseconds of the monotonic clock. */
static EmStamp time_of(const EmPacket *packet, const EmProtoField *fields) {
  if (!fields[EVENT_DELTA].number && !fields[EVENT_ABSOLUTE].number)
    return packet->stamp;
  packet->sequence->microseconds += fields[EVENT_DELTA].value;
  const guint64 value =
      fields[EVENT_DELTA].number ? packet->sequence->microseconds : fields[EVENT_ABSOLUTE].value;
  return (EmStamp){EM_CLOCK_MONOTONIC, (gint64)(value * EM_MICROSECOND)};
}

static void push_slice(EmPerfetto *trace, EmStamp stamp, EmTrackEvent event, const EmProtoField *duration) {
  const gboolean is_complete = event.phase == 'X';
  event.phase = (char)(is_complete ? 'B' : event.phase);
  push_event(trace, stamp, &event, trace->text);
  if (!is_complete || !duration->number || (gint64)duration->value < 0)
    return;
  event.phase = 'E';
  event.flow_count = 0;
  push_event(trace, (EmStamp){stamp.clock, (gint64)((guint64)stamp.ts + duration->value * EM_MICROSECOND)},
             &event, NULL);
}

void em_perfetto_read_track_event(EmPerfetto *trace, const EmPacket *packet) {
  static const char phases[] = {0, 'B', 'E', 'i', EM_PHASE_VALUE};
  const EmSequence *sequence = packet->sequence;
  EmProtoField fields[N_EVENT_FIELDS], legacy[N_LEGACY_FIELDS];
  const gboolean is_whole =
      em_proto_read(packet->data, fields) && em_proto_read(fields[EVENT_LEGACY].bytes, legacy);
  const EmPacket timed = {packet->sequence, time_of(packet, fields), packet->data};
  const guint64 type = fields[EVENT_TYPE].value;
  if (!is_whole || timed.stamp.clock == EM_CLOCK_NONE) {
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (type >= sizeof phases) {
    em_warn_of_number(trace->ingest, "track event", type);
    return;
  }
  const gboolean is_global = type && fields[EVENT_TRACK].number && !fields[EVENT_TRACK].value;
  EmTrackEvent event = {.track = fields[EVENT_TRACK].number ? fields[EVENT_TRACK].value : sequence->track,
                        .pid = is_global ? -1 : (gint32)sequence->pid,
                        .tid = is_global ? -1 : (gint32)sequence->tid,
                        .name =
                            fields[EVENT_NAME].number
                                ? em_ingest_text(trace->ingest, em_proto_text(&fields[EVENT_NAME]))
                                : em_id_map_get(&sequence->interned[EM_INTERNED_EVENT_NAME],
                                                fields[EVENT_NAME_ID].value | legacy[LEGACY_NAME_ID].value),
                        .category = read_category(trace, packet),
                        .phase = phases[type]};
  push_extra_values(trace, &timed, fields, FALSE);
  push_extra_values(trace, &timed, fields, TRUE);
  if (event.phase == EM_PHASE_VALUE) {
    push_value(trace, &timed, event.track,
               fields[EVENT_REAL].number ? em_proto_real(fields[EVENT_REAL].value)
                                         : (double)(gint64)fields[EVENT_INTEGER].value);
    return;
  }
  g_string_truncate(trace->text, 0);
  add_flows(trace, packet, fields, &event);
  if (fields[EVENT_LEGACY].number)
    read_legacy(trace, legacy, &event);
  add_arguments(trace, packet, fields);
  push_slice(trace, timed.stamp, event, &legacy[LEGACY_DURATION]);
}
