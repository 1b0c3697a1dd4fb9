#include "import/json/trace-replay.h"

#include "base/error.h"
#include "base/relay.h"
#include "base/units.h"
#include "import/json/v8-profile.h"
#include "ingest/flows.h"

/* Arguments nested deeper than this stay JSON, and those of one event end after this many bytes. */
#define ARGUMENT_DEPTH 8
#define ARGUMENT_BYTES (256 << 10)

/* A flow that has reached a thread, and waits for its next slice. */
typedef struct {
  gint64 id;
  guint32 next;
} Arrival;

typedef struct {
  guint32 arrivals; /* A list. */
  EmTrackId instant_track;
  gint64 instant_ts;
} Thread;

typedef struct {
  EmV8Profile *profile;
  EmUtid utid;
  gint64 start;
} Sampling;

typedef struct {
  EmIngest *ingest;
  EmOwners *owners;
  EmJson json;
  GString *key, *value;
  GArray *threads, *arrivals, *samplings; /* By utid, and the others from 1. */
  EmIdMap sampling_by_id, async_owners;
  gint64 shift;
} Replay;

gboolean em_trace_replay_knows(char phase) {
  return phase == 'X' || phase == 'B' || phase == 'E' || (phase && strchr("iIRCbenSTpFstfP", phase));
}

static gboolean enter_arguments(Replay *replay, const EmChromeEvent *event) {
  if (em_span_is_empty(event->arguments))
    return FALSE;
  em_json_restart(&replay->json, event->arguments);
  return em_json_next(&replay->json) && em_json_enter(&replay->json, EM_JSON_OBJECT);
}

static void append_span(GString *out, EmSpan text) {
  g_string_append_len(out, text.start, (gssize)em_span_length(text));
}

/* What is nested gets keys such as "data.frames[0].url". */
static void add_arguments(Replay *replay, const EmChromeEvent *event) {
  if (!enter_arguments(replay, event))
    return;
  EmJson *json = &replay->json;
  struct {
    gsize key_length;
    gint64 index; /* Negative in an object. */
  } levels[ARGUMENT_DEPTH + 1] = {[1] = {0, -1}};
  gsize size = 0;
  while (json->depth && !json->status && size < ARGUMENT_BYTES) {
    if (!em_json_next(json))
      continue;
    GString *key = g_string_truncate(replay->key, levels[json->depth].key_length);
    if (levels[json->depth].index >= 0)
      g_string_append(key, em_label("[%" G_GINT64_FORMAT "]", levels[json->depth].index++).text);
    else
      append_span(g_string_append(key, json->depth > 1 ? "." : ""), json->key);
    const gboolean is_array = json->kind == EM_JSON_ARRAY;
    if (json->depth < ARGUMENT_DEPTH && em_json_enter(json, is_array ? EM_JSON_ARRAY : EM_JSON_OBJECT)) {
      levels[json->depth].key_length = key->len;
      levels[json->depth].index = is_array ? 0 : -1;
      continue;
    }
    EmSpan value =
        em_json_copy(json, g_string_truncate(replay->value, 0)) ? em_span(replay->value->str) : json->text;
    size += key->len + em_span_length(value) + 1;
    if (size < ARGUMENT_BYTES)
      em_slices_add_argument(replay->ingest->slices, em_span(key->str), value);
  }
  if (size >= ARGUMENT_BYTES)
    em_warn_as(&replay->ingest->warnings, "long_arguments",
               N_("Arguments beyond the first 256 kB of an event were left out"), 1, (EmSpan){0});
}

static Thread *thread_at(Replay *replay, EmUtid utid) {
  if (utid >= replay->threads->len)
    g_array_set_size(replay->threads, utid + 1);
  return &g_array_index(replay->threads, Thread, utid);
}

/* A thread has one nest, whatever the categories. */
static EmNest nest_of(Replay *replay, const EmChromeEvent *event) {
  return (EmNest){em_owners_thread(replay->owners, event->owner), EM_NO_CPU};
}

static void begin_slice(Replay *replay, const EmChromeEvent *event) {
  EmSlices *slices = replay->ingest->slices;
  const EmNest nest = nest_of(replay, event);
  Thread *thread = thread_at(replay, nest.utid);
  EmTrackId track = 0;
  add_arguments(replay, event);
  em_slices_set_category(slices, event->category);
  if (event->phase == 'B') {
    track = em_slices_begin(slices, nest, event->ts, event->name);
  } else if (event->phase == 'X') {
    track = em_slices_add(slices, nest, event->ts, event->dur, event->name);
  } else {
    track = thread->instant_track = em_slices_instant(slices, nest, event->ts, event->name);
    thread->instant_ts = event->ts;
  }
  for (const Arrival *arrival; thread->arrivals; thread->arrivals = arrival->next) {
    arrival = &g_array_index(replay->arrivals, Arrival, thread->arrivals);
    em_flows_end(replay->ingest->flows, arrival->id, track, event->ts);
  }
  if (event->flags & EM_CHROME_FLOW_IN)
    em_flows_end(replay->ingest->flows, (gint64)event->id, track, event->ts);
  if (event->flags & EM_CHROME_FLOW_OUT)
    em_flows_begin(replay->ingest->flows, (gint64)event->id, track, event->ts, event->name);
}

static void follow_flow(Replay *replay, const EmChromeEvent *event) {
  EmIngest *ingest = replay->ingest;
  const EmNest nest = nest_of(replay, event);
  Thread *thread = thread_at(replay, nest.utid);
  const gint64 id = (gint64)em_chrome_mix(event->id, em_pair(event->category, event->name));
  const gboolean on_instant = thread->instant_track && thread->instant_ts == event->ts;
  const EmSliceAt around = on_instant ? (EmSliceAt){thread->instant_track, event->ts}
                                      : em_slices_at(ingest->slices, nest, event->ts);
  if (event->phase == 'f' && !(event->flags & EM_CHROME_BINDS_ENCLOSING) &&
      !(around.track && around.ts == event->ts)) {
    thread->arrivals = g_array_append_vals(replay->arrivals, &(Arrival){id, thread->arrivals}, 1)->len - 1;
    return;
  }
  if (!around.track) {
    em_warn_as(&ingest->warnings, "flow_without_slice",
               N_("Flows that start or end outside any slice were left out"), 1, (EmSpan){0});
    return;
  }
  if (event->phase != 's')
    em_flows_end(ingest->flows, id, around.track, event->ts);
  if (event->phase != 'f')
    em_flows_begin(ingest->flows, id, around.track, event->ts, event->name);
}

/* Work with a global id belongs to the process that began it. The old events do not say whether theirs is
 * one, so it is unless this process has begun work of that id itself. */
static EmUpid find_async_process(Replay *replay, const EmChromeEvent *event, gboolean begins) {
  const EmUpid own = em_owners_process(replay->owners, event->owner);
  const gboolean is_old = event->phase != 'b' && event->phase != 'e' && event->phase != 'n';
  if (!is_old && !(event->flags & EM_CHROME_GLOBAL_ID))
    return own;
  const guint64 global = em_chrome_mix(event->id, event->category), local = em_chrome_mix(global, own + 1);
  if (begins)
    em_id_map_set(&replay->async_owners, global, own + 1);
  if (begins && is_old)
    em_id_map_set(&replay->async_owners, local, TRUE);
  const guint32 beginner = em_id_map_get(&replay->async_owners, global);
  return !beginner || em_id_map_get(&replay->async_owners, local) ? own : beginner - 1;
}

/* Marks and steps are work without length. */
static void follow_async(Replay *replay, const EmChromeEvent *event) {
  const gboolean begins = event->phase == 'b' || event->phase == 'S',
                 ends = event->phase == 'e' || event->phase == 'F';
  const EmAsyncKey key = {find_async_process(replay, event, begins), event->category, event->name,
                          (gint64)(begins || ends ? event->id : ~event->id)};
  add_arguments(replay, event);
  if (!ends)
    em_slices_begin_async(replay->ingest->slices, key, event->ts, event->name);
  if (!begins)
    em_slices_end_async(replay->ingest->slices, key, event->ts);
}

/* Each argument is a counter. */
static void add_counters(Replay *replay, const EmChromeEvent *event) {
  EmIngest *ingest = replay->ingest;
  EmJson *json = &replay->json;
  const char *name = em_catalog_text(ingest->catalog, event->name);
  for (const gboolean has_any = enter_arguments(replay, event); has_any && em_json_next(json);) {
    EmCounterRow row = {event->ts};
    if (!em_json_double(json, &row.value)) {
      em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, json->kind != EM_JSON_NULL);
      continue;
    }
    GString *full = g_string_assign(replay->key, name ? name : "");
    if (!name ||
        !(em_json_has_key(json, "value") || em_json_has_key(json, name) || em_span_is_empty(json->key)))
      append_span(g_string_append(full, name ? " " : ""), json->key);
    const EmUpid upid = em_owners_process(replay->owners, event->owner);
    em_ingest_counter(ingest, em_ingest_text(ingest, em_span(full->str)),
                      upid ? EM_NO_CPU : (gint32)event->id - 1, upid, row);
  }
}

/* "Profile" comes on the sampled thread, and its chunks on any of the process. "CpuProfile" is a whole one.
 */
static gboolean add_samples(Replay *replay, const EmChromeEvent *event) {
  const char *name = em_catalog_text(replay->ingest->catalog, event->name);
  const gboolean is_start = g_strcmp0(name, "Profile") == 0, is_whole = g_strcmp0(name, "CpuProfile") == 0;
  if (!is_whole && (event->phase != 'P' || (!is_start && g_strcmp0(name, "ProfileChunk") != 0)))
    return FALSE;
  const guint64 key = em_chrome_mix(event->id, em_owners_process(replay->owners, event->owner));
  guint32 index = is_start || is_whole ? 0 : em_id_map_get(&replay->sampling_by_id, key);
  if (is_start || is_whole) {
    const Sampling sampling = {em_v8_profile_new(replay->ingest),
                               em_owners_thread(replay->owners, event->owner),
                               is_whole ? EM_UNKNOWN : event->ts};
    em_id_map_set(&replay->sampling_by_id, key,
                  index = g_array_append_val(replay->samplings, sampling)->len - 1);
  }
  em_json_restart(&replay->json, event->arguments);
  if (index && em_json_next(&replay->json))
    em_v8_profile_read(g_array_index(replay->samplings, Sampling, index).profile, &replay->json);
  return index != 0;
}

static void replay_event(Replay *replay, const EmChromeEvent *event) {
  switch (event->phase) {
  case 'B':
  case 'X':
    begin_slice(replay, event);
    break;
  case 'E':
    add_arguments(replay, event);
    em_slices_end(replay->ingest->slices, nest_of(replay, event), event->ts, 0, -1);
    break;
  case 'i':
  case 'I':
  case 'R':
    if (!em_span_find(event->arguments, "\"cpuProfile\"") || !add_samples(replay, event))
      begin_slice(replay, event);
    break;
  case 'C':
    add_counters(replay, event);
    break;
  case 's':
  case 't':
  case 'f':
    follow_flow(replay, event);
    break;
  case 'P':
    em_warn_about(&replay->ingest->warnings, EM_WARN_IGNORED_EVENT, !add_samples(replay, event),
                  em_span("P"));
    break;
  default:
    follow_async(replay, event);
  }
}

/* A recording's times start at 0 or later. */
static void shift_times(Replay *replay, gint64 first) {
  replay->shift = -first;
  em_ingest_clock(replay->ingest, "trace", 0, first);
  em_warn_as(&replay->ingest->warnings, "shifted_times",
             N_("The trace starts before time 0, so all its times were moved later by"), 0,
             em_span(em_format_time(replay->shift, 1).text));
}

/* An event is followed by its arguments. */
static void take_event(gpointer data, EmCursor record) {
  Replay *replay = data;
  EmChromeEvent event = *(const EmChromeEvent *)(const void *)em_cursor_take(&record, sizeof event).at;
  event.arguments = (EmSpan){(const char *)record.at, (const char *)record.end};
  if (!em_time_is_valid(event.ts += replay->shift)) {
    em_warn(&replay->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  em_ingest_note_time(replay->ingest, event.ts);
  replay_event(replay, &event);
}

gint64 em_trace_replay(EmIngest *ingest, EmOwners *owners, EmTraceOrder *order) {
  g_autoptr(GString) key = g_string_new(NULL), value = g_string_new(NULL);
  g_autoptr(GArray) threads = g_array_new(FALSE, TRUE, sizeof(Thread)),
                    arrivals = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Arrival)), 1),
                    samplings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Sampling)), 1);
  Replay replay = {ingest, owners, em_json_of(em_span("")), key, value, threads, arrivals, samplings};
  EmChromeEvent *event = em_trace_order_next(order);
  if (event && event->ts < 0)
    shift_times(&replay, event->ts);
  EmRelay *relay = em_relay_new(take_event, &replay);
  for (; event; event = em_trace_order_next(order)) {
    const gsize length = em_span_length(event->arguments);
    EmChromeEvent *copy = em_relay_add(relay, sizeof *copy + length);
    *copy = *event;
    if (length)
      memcpy(copy + 1, event->arguments.start, length);
  }
  em_relay_free(relay);
  for (guint i = 1; i < samplings->len; i++) {
    const Sampling *sampling = &g_array_index(samplings, Sampling, i);
    em_v8_profile_write(sampling->profile, sampling->utid, sampling->start, replay.shift);
    em_v8_profile_free(sampling->profile);
  }
  em_json_clear(&replay.json);
  em_id_map_clear(&replay.sampling_by_id);
  em_id_map_clear(&replay.async_owners);
  return replay.shift;
}
