/* speedscope's own format: shared frames, and profiles that are "sampled" or "evented". The frames, a
 * profile's unit and its weights may all follow its stacks, so stacks are kept as a trie of frame numbers,
 * and each sample or event as 16 bytes, until the end.
 *
 * Each profile becomes a thread. The weights of samples need not add up to a clock, so a file has time only
 * if all its profiles are evented and timed; their calls are then slices as well. */
#include "base/error.h"
#include "import/json/layout.h"
#include "ingest/samples.h"
#include "ingest/slices.h"
#include "store/weights.h"

#include <math.h>

typedef struct {
  guint32 parent, frame;
  EmStackId stack;
} Node;

/* A sample and its weight, or the stack after an event and its time. */
typedef struct {
  double value;
  guint32 node;
} Step;

typedef struct {
  EmStringId name;
  EmUnit unit;
  double factor;
  gboolean is_evented;
  guint first, stack_count, value_count; /* Of `steps`. */
} Profile;

typedef struct {
  EmIngest *ingest;
  EmJson *json;
  GArray *frames, *nodes, *steps, *profiles; /* `nodes` counts from 1. */
  EmIdMap children;
} File;

static Node *node_at(const File *file, guint32 index) {
  return &g_array_index(file->nodes, Node, index);
}

static Step *step_at(File *file, guint index) {
  if (index == file->steps->len)
    g_array_append_vals(file->steps, &(Step){.value = 1}, 1);
  return &g_array_index(file->steps, Step, index);
}

static guint32 frame_number(const EmJson *json) {
  gint64 number = -1;
  return em_json_int(json, &number) && number >= 0 && number < G_MAXUINT32 ? number : G_MAXUINT32;
}

static guint32 push(File *file, guint32 parent, guint32 frame) {
  guint32 node = em_id_map_get(&file->children, em_pair(parent, frame));
  if (!node) {
    em_id_map_set(&file->children, em_pair(parent, frame), node = file->nodes->len);
    g_array_append_vals(file->nodes, &(Node){parent, frame}, 1);
  }
  return node;
}

static void read_frame(File *file) {
  EmJson *json = file->json;
  EmFrameRow frame = {.address = EM_UNKNOWN};
  for (const gboolean is_object = em_json_enter(json, EM_JSON_OBJECT); is_object && em_json_next(json);) {
    if (em_json_has_key(json, "name"))
      frame.symbol = em_ingest_text(file->ingest, json->text);
    else if (em_json_has_key(json, "file") && json->kind == EM_JSON_STRING)
      frame.library = frame.file = em_ingest_text(file->ingest, json->text);
    else if (em_json_has_key(json, "line") && frame_number(json) <= G_MAXINT32)
      frame.line = frame_number(json);
  }
  g_array_append_val(file->frames, frame);
}

static void read_sample(File *file, Profile *profile) {
  guint32 node = 0;
  if (em_json_enter(file->json, EM_JSON_ARRAY))
    while (em_json_next(file->json))
      node = push(file, node, frame_number(file->json));
  if (!file->json->status)
    step_at(file, profile->first + profile->stack_count++)->node = node;
}

static void read_event(File *file, Profile *profile) {
  EmJson *json = file->json;
  const Step last =
      profile->stack_count ? *step_at(file, profile->first + profile->stack_count - 1) : (Step){-INFINITY};
  gboolean opens = FALSE;
  guint32 frame = G_MAXUINT32;
  double at = NAN;
  for (const gboolean is_object = em_json_enter(json, EM_JSON_OBJECT); is_object && em_json_next(json);) {
    if (em_json_has_key(json, "type"))
      opens = em_span_is(json->text, "O");
    else if (em_json_has_key(json, "frame"))
      frame = frame_number(json);
    else if (em_json_has_key(json, "at"))
      em_json_double(json, &at);
  }
  guint32 closed = opens ? 0 : last.node;
  while (closed && node_at(file, closed)->frame != frame)
    closed = node_at(file, closed)->parent;
  if (json->status || isnan(at) || (!opens && !closed)) {
    em_warn(&file->ingest->warnings, isnan(at) ? EM_WARN_BAD_RECORD : EM_WARN_UNMATCHED_END, !json->status);
    return;
  }
  em_warn(&file->ingest->warnings, EM_WARN_OUT_OF_ORDER, at < last.value);
  em_warn(&file->ingest->warnings, EM_WARN_UNMATCHED_BEGIN, !opens && closed != last.node);
  const Step step = {MAX(at, last.value),
                     opens ? push(file, last.node, frame) : node_at(file, closed)->parent};
  *step_at(file, profile->first + profile->stack_count++) = step;
}

static void read_profile(File *file) {
  EmJson *json = file->json;
  Profile profile = {.factor = 1, .first = file->steps->len};
  gboolean has_weights = FALSE;
  while (em_json_next(json)) {
    if (em_json_has_key(json, "name")) {
      profile.name = em_ingest_text(file->ingest, json->text);
    } else if (em_json_has_key(json, "unit")) {
      profile.unit = em_parse_unit(json->text, &profile.factor);
    } else if (em_json_has_key(json, "events") && !profile.stack_count &&
               em_json_enter(json, EM_JSON_ARRAY)) {
      while (em_json_next(json))
        read_event(file, &profile);
      profile.is_evented = profile.stack_count > 0;
    } else if (!profile.is_evented && em_json_has_key(json, "samples") &&
               em_json_enter(json, EM_JSON_ARRAY)) {
      while (em_json_next(json))
        read_sample(file, &profile);
    } else if (!profile.is_evented && em_json_has_key(json, "weights") &&
               em_json_enter(json, EM_JSON_ARRAY)) {
      for (double weight = NAN; em_json_next(json); weight = NAN) {
        em_json_double(json, &weight);
        step_at(file, profile.first + profile.value_count++)->value = weight;
      }
      has_weights = TRUE;
    }
  }
  if (!profile.is_evented && !has_weights) {
    profile.unit = EM_UNIT_COUNT;
    profile.factor = 1;
  } else if (!profile.is_evented && profile.value_count < profile.stack_count) {
    em_warn(&file->ingest->warnings, EM_WARN_BAD_RECORD, profile.stack_count - profile.value_count);
    profile.stack_count = profile.value_count;
  }
  if (profile.stack_count)
    g_array_append_val(file->profiles, profile);
}

static void read_member(File *file) {
  EmJson *json = file->json;
  if (em_json_has_key(json, "profiles") && em_json_enter(json, EM_JSON_ARRAY)) {
    while (em_json_next(json))
      if (em_json_enter(json, EM_JSON_OBJECT))
        read_profile(file);
  } else if (em_json_has_key(json, "shared") && em_json_enter(json, EM_JSON_OBJECT) &&
             em_json_find(json, "frames")) {
    if (em_json_enter(json, EM_JSON_ARRAY))
      while (em_json_next(json))
        read_frame(file);
    em_json_leave(json);
  }
}

static const EmFrameRow *frame_of(const File *file, const Node *node) {
  static const EmFrameRow unknown = {.address = EM_UNKNOWN};
  return node->frame < file->frames->len ? &g_array_index(file->frames, EmFrameRow, node->frame) : &unknown;
}

static void make_stacks(File *file) {
  EmSamples *samples = file->ingest->samples;
  for (guint32 index = 1; index < file->nodes->len; index++) {
    Node *node = node_at(file, index);
    em_warn(&file->ingest->warnings, EM_WARN_BAD_RECORD, node->frame >= file->frames->len);
    node->stack = em_samples_push(samples, node_at(file, node->parent)->stack,
                                  em_samples_name(samples, frame_of(file, node)));
  }
}

static gboolean is_timed(File *file, const Profile *profile) {
  return profile->is_evented && profile->unit == EM_UNIT_NANOSECONDS &&
         step_at(file, profile->first)->value >= 0 &&
         step_at(file, profile->first + profile->stack_count - 1)->value * profile->factor < 0x1p61;
}

static double scale(const Profile *profile, double value) {
  return profile->is_evented && profile->unit == EM_UNIT_NANOSECONDS ? round(value * profile->factor)
                                                                     : value * profile->factor;
}

static void follow_with_slices(File *file, EmNest nest, gint64 ts, guint32 from, guint32 to) {
  em_ingest_note_time(file->ingest, ts);
  if (to > from)
    em_slices_begin(file->ingest->slices, nest, ts, frame_of(file, node_at(file, to))->symbol);
  for (; from > to; from = node_at(file, from)->parent)
    em_slices_end(file->ingest->slices, nest, ts, 0, -1);
}

static void write_profile(File *file, const Profile *profile, gboolean has_time) {
  static const char *const events[] = {
      [EM_UNIT_COUNT] = "samples", [EM_UNIT_NANOSECONDS] = "time", [EM_UNIT_BYTES] = "bytes"};
  EmIngest *ingest = file->ingest;
  const EmStringId event = em_ingest_text(ingest, em_span(events[profile->unit]));
  const EmUtid utid = em_catalog_add(ingest->catalog, EM_THREADS);
  em_catalog_thread(ingest->catalog, utid)->name = profile->name;
  em_catalog_set_unit(ingest->catalog, events[profile->unit], profile->unit);
  for (guint i = 0; i < profile->stack_count; i++) {
    const Step *step = step_at(file, profile->first + i);
    const double value = scale(profile, step->value);
    EmSampleRow row = {has_time ? (gint64)value : 0, EM_NO_CPU, node_at(file, step->node)->stack, value};
    if (has_time)
      follow_with_slices(file, (EmNest){utid, EM_NO_CPU}, row.ts, i ? step[-1].node : 0, step->node);
    if (profile->is_evented)
      row.weight = step->node && i + 1 < profile->stack_count ? scale(profile, step[1].value) - value : 0;
    if (!isfinite(row.weight) || row.weight < 0)
      em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
    else if (row.weight > 0 || !profile->is_evented)
      em_samples_add(ingest->samples, utid, event, row);
  }
  if (profile->is_evented && !has_time) /* Otherwise their slices say so. */
    for (guint32 open = step_at(file, profile->first + profile->stack_count - 1)->node; open;
         open = node_at(file, open)->parent)
      em_warn(&ingest->warnings, EM_WARN_UNMATCHED_BEGIN, 1);
}

static int probe(EmSpan head) {
  return em_json_find_layout(&head) == EM_JSON_SPEEDSCOPE ? EM_PROBE_CERTAIN : 0;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_auto(EmJson) json = em_json_open(input, NULL);
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(EmFrameRow)),
                    nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1),
                    steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                    profiles = g_array_new(FALSE, FALSE, sizeof(Profile));
  File file = {ingest, &json, frames, nodes, steps, profiles};
  if (em_json_next(&json) && em_json_enter(&json, EM_JSON_OBJECT))
    while (em_json_next(&json))
      read_member(&file);
  em_id_map_clear(&file.children);
  input->is_cut |= json.status != EM_JSON_GOOD;
  if (json.status && frames->len == 0)
    return em_fail(error, EM_ERROR_INPUT, _("it is a profile that is cut off before its names"));

  gboolean has_time = TRUE;
  for (guint i = 0; i < profiles->len; i++)
    has_time &= is_timed(&file, &g_array_index(profiles, Profile, i));
  make_stacks(&file);
  for (guint i = 0; i < profiles->len; i++)
    write_profile(&file, &g_array_index(profiles, Profile, i), has_time);
  return TRUE;
}

const EmFormat em_format_speedscope = {"speedscope", probe, decode};
