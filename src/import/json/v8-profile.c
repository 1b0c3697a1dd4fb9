/* A profile is a tree of nodes, a list of the sampled nodes and a list of their times, in any order. Both
 * lists are therefore held until the end, at 24 bytes a sample. The tree is nested under "head" in old files;
 * new ones list "nodes" with their "children", and chunks with their "parent". */
#include "import/json/v8-profile.h"

#include "base/text.h"
#include "import/json/layout.h"
#include "import/json/trace-event.h"
#include "ingest/samples.h"
#include "store/weights.h"

typedef struct {
  EmStringId name, url;
  gint64 line; /* From 1. */
  gint64 id, parent_id;
  gint64 hits, bytes;
  guint32 parent; /* An index, once it is known. */
  EmStackId stack;
  gboolean is_visited;
} Node;

typedef struct {
  gint64 ts, node;
  EmUtid utid; /* 0 for the profile's own thread. */
} Sample;

struct EmV8Profile {
  EmIngest *ingest;
  GArray *nodes;           /* Node from 1 on. */
  EmIdMap by_id, by_child; /* To an index of `nodes`. */
  GArray *samples;
  guint sample_count, time_count;
  gint64 start, end, clock; /* `clock` is the sum of the deltas. */
  gboolean has_timestamps;  /* Rather than deltas. */
  GArray *path;             /* guint32 */
};

EmV8Profile *em_v8_profile_new(EmIngest *ingest) {
  EmV8Profile *profile = g_new(EmV8Profile, 1);
  *profile = (EmV8Profile){ingest, g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1),
                           .samples = g_array_new(FALSE, TRUE, sizeof(Sample)),
                           .path = g_array_new(FALSE, FALSE, sizeof(guint32))};
  return profile;
}

void em_v8_profile_free(EmV8Profile *profile) {
  g_array_unref(profile->nodes);
  g_array_unref(profile->samples);
  g_array_unref(profile->path);
  em_id_map_clear(&profile->by_id);
  em_id_map_clear(&profile->by_child);
  g_free(profile);
}

static Node *node_at(const EmV8Profile *profile, guint32 index) {
  return &g_array_index(profile->nodes, Node, index);
}

static void read_frame_member(EmV8Profile *profile, const EmJson *json, Node *node, int first_line) {
  gint64 line = 0;
  if (em_json_has_key(json, "functionName"))
    node->name = em_ingest_text(profile->ingest, json->text);
  else if (em_json_has_key(json, "url"))
    node->url = em_ingest_text(profile->ingest, json->text);
  else if (em_json_has_key(json, "lineNumber") && em_json_int(json, &line) && line >= 0 && line < G_MAXINT32)
    node->line = line + 1 - first_line;
}

static void read_node_member(EmV8Profile *profile, EmJson *json, guint32 index) {
  Node *node = node_at(profile, index);
  if (em_json_has_key(json, "id") && em_json_int(json, &node->id))
    em_id_map_set(&profile->by_id, node->id, index);
  else if (em_json_has_key(json, "parent"))
    em_json_int(json, &node->parent_id);
  else if (em_json_has_key(json, "hitCount"))
    em_json_int(json, &node->hits);
  else if (em_json_has_key(json, "selfSize"))
    em_json_int(json, &node->bytes);
  else if (em_json_has_key(json, "callFrame") && em_json_enter(json, EM_JSON_OBJECT))
    while (em_json_next(json))
      read_frame_member(profile, json, node, 0);
  else
    read_frame_member(profile, json, node, 1);
}

/* Takes the present object with all the nodes nested in it. Objects and arrays of children alternate. */
static void read_tree(EmV8Profile *profile, EmJson *json) {
  const guint depth = json->depth;
  guint32 index = 0;
  gint64 child = 0;
  do {
    const gboolean in_node = (json->depth - depth) % 2 != 0;
    if (in_node && !(em_json_has_key(json, "children") && em_json_enter(json, EM_JSON_ARRAY))) {
      read_node_member(profile, json, index);
    } else if (!in_node && em_json_enter(json, EM_JSON_OBJECT)) {
      const Node node = {.id = EM_UNKNOWN, .parent_id = EM_UNKNOWN, .parent = index};
      index = g_array_append_val(profile->nodes, node)->len - 1;
    } else if (!in_node && index && em_json_int(json, &child)) {
      em_id_map_set(&profile->by_child, child, index);
    }
    while (json->depth > depth && !em_json_next(json) && !json->status)
      if ((json->depth - depth) % 2 == 0)
        index = node_at(profile, index)->parent;
  } while (json->depth > depth && !json->status);
}

static Sample *sample_at(EmV8Profile *profile, guint index) {
  if (index == profile->samples->len)
    g_array_set_size(profile->samples, index + 1);
  return &g_array_index(profile->samples, Sample, index);
}

static void read_times(EmV8Profile *profile, EmJson *json, gboolean are_deltas) {
  profile->has_timestamps = !are_deltas;
  while (em_json_next(json)) {
    gint64 value = EM_TIME_MAX;
    em_json_fixed(json, 3, &value);
    const gboolean is_sound = ABS(value) < EM_TIME_MAX && ABS(profile->clock + value) < EM_TIME_MAX;
    profile->clock += is_sound && are_deltas ? value : 0;
    sample_at(profile, profile->time_count++)->ts = !is_sound    ? -EM_TIME_MAX
                                                    : are_deltas ? profile->clock
                                                                 : value;
  }
}

static void read_member(EmV8Profile *profile, EmJson *json) {
  const gboolean are_deltas = em_json_has_key(json, "timeDeltas");
  if (em_json_has_key(json, "head")) {
    read_tree(profile, json);
  } else if (em_json_has_key(json, "nodes") && em_json_enter(json, EM_JSON_ARRAY)) {
    while (em_json_next(json))
      read_tree(profile, json);
  } else if (em_json_has_key(json, "samples") && em_json_enter(json, EM_JSON_ARRAY)) {
    while (em_json_next(json))
      if (json->kind != EM_JSON_OBJECT) /* Those of a heap profile repeat what its nodes say. */
        em_json_int(json, &sample_at(profile, profile->sample_count++)->node);
  } else if ((are_deltas || em_json_has_key(json, "timestamps")) && em_json_enter(json, EM_JSON_ARRAY)) {
    read_times(profile, json, are_deltas);
  } else if (em_json_has_key(json, "startTime")) {
    em_json_fixed(json, 3, &profile->start);
  } else if (em_json_has_key(json, "endTime")) {
    em_json_fixed(json, 3, &profile->end);
  } else if (em_json_has_key(json, "data") || em_json_has_key(json, "cpuProfile") ||
             em_json_has_key(json, "profile")) {
    em_json_enter(json, EM_JSON_OBJECT);
  }
}

void em_v8_profile_read(EmV8Profile *profile, EmJson *json) {
  const guint depth = json->depth;
  for (em_json_enter(json, EM_JSON_OBJECT); json->depth > depth && !json->status;)
    if (em_json_next(json))
      read_member(profile, json);
}

void em_v8_profile_read_frames(EmV8Profile *profile, EmJson *json) {
  for (const gboolean is_object = em_json_enter(json, EM_JSON_OBJECT); is_object && em_json_next(json);) {
    Node node = {.id = (gint64)em_chrome_hash(json->key), .parent_id = EM_UNKNOWN};
    for (const gboolean is_frame = em_json_enter(json, EM_JSON_OBJECT); is_frame && em_json_next(json);) {
      if (em_json_has_key(json, "name"))
        node.name = em_ingest_text(profile->ingest, json->text);
      else if (em_json_has_key(json, "parent"))
        node.parent_id = (gint64)em_chrome_hash(json->text);
    }
    em_id_map_set(&profile->by_id, node.id, g_array_append_val(profile->nodes, node)->len - 1);
  }
}

void em_v8_profile_add(EmV8Profile *profile, EmUtid utid, gint64 ts, guint64 frame) {
  *sample_at(profile, profile->sample_count++) =
      (Sample){CLAMP(ts, -EM_TIME_MAX, EM_TIME_MAX), (gint64)frame, utid};
  profile->time_count++;
  profile->has_timestamps = TRUE;
}

/* A function without a name is known by its place. */
static EmLocationId locate(EmV8Profile *profile, const Node *node) {
  EmFrameRow frame = {.symbol = node->name,
                      .library = node->url,
                      .address = EM_UNKNOWN,
                      .file = node->url,
                      .line = node->url ? node->line : 0};
  if (!frame.symbol) {
    const char *file = em_text_basename(em_catalog_text(profile->ingest->catalog, node->url));
    g_autofree char *name =
        file ? g_strdup_printf("(anonymous %s:%d)", file, (int)node->line) : g_strdup("(anonymous)");
    frame.symbol = em_ingest_text(profile->ingest, em_span(name));
  }
  return em_samples_name(profile->ingest->samples, &frame);
}

/* The root, which stands for no code, is left out. A cycle is cut where it closes. */
static EmStackId stack_of(EmV8Profile *profile, guint32 index) {
  g_array_set_size(profile->path, 0);
  for (Node *node; index && !(node = node_at(profile, index))->is_visited; index = node->parent) {
    node->is_visited = TRUE;
    if (!node->parent)
      node->parent = node->parent_id != EM_UNKNOWN ? em_id_map_get(&profile->by_id, node->parent_id)
                                                   : em_id_map_get(&profile->by_child, node->id);
    g_array_append_val(profile->path, index);
  }
  EmStackId stack = node_at(profile, index)->stack;
  for (guint i = profile->path->len; i-- > 0;) {
    Node *node = node_at(profile, g_array_index(profile->path, guint32, i));
    if (node->parent || g_strcmp0(em_catalog_text(profile->ingest->catalog, node->name), "(root)") != 0)
      stack = node->stack = em_samples_push(profile->ingest->samples, stack, locate(profile, node));
  }
  return stack;
}

static gint compare_samples(gconstpointer a, gconstpointer b) {
  const Sample *first = a, *second = b;
  if (first->utid != second->utid)
    return first->utid < second->utid ? -1 : 1;
  return (first->ts > second->ts) - (first->ts < second->ts);
}

static EmStringId add_timed_event(EmIngest *ingest, const char *name) {
  em_catalog_set_unit(ingest->catalog, name, EM_UNIT_NANOSECONDS);
  return em_ingest_text(ingest, em_span(name));
}

/* A sample weighs the time until the next. V8's deltas can be negative. Waiting is an event of its own, so
 * that it does not pass for work. */
void em_v8_profile_write(EmV8Profile *profile, EmUtid utid, gint64 start, gint64 shift) {
  EmIngest *ingest = profile->ingest;
  const guint count = MIN(profile->sample_count, profile->time_count);
  if (!profile->sample_count)
    return;
  const EmStringId busy = add_timed_event(ingest, "time"), idle = add_timed_event(ingest, "idle"),
                   idle_name = em_ingest_text(ingest, em_span("(idle)"));
  em_catalog_set(ingest->catalog, EM_KEY_MAIN_EVENT, em_span("time"));
  profile->start = CLAMP(profile->start, 0, EM_TIME_MAX);
  const gint64 length = profile->has_timestamps || profile->sample_count != profile->time_count
                            ? G_MININT64
                            : CLAMP(profile->end, 0, EM_TIME_MAX) - profile->start;
  const gint64 origin =
      start != EM_UNKNOWN ? start : MIN(shift + (profile->has_timestamps ? 0 : profile->start), EM_TIME_MAX);
  em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, profile->sample_count - count);
  g_array_sort(g_array_set_size(profile->samples, count), compare_samples);
  for (guint i = 0; i < count; i++) {
    const Sample *sample = sample_at(profile, i);
    const guint32 index = em_id_map_get(&profile->by_id, sample->node);
    const gboolean is_last = i + 1 == count || sample[1].utid != sample->utid;
    const gint64 ts = origin + sample->ts, until = is_last ? MAX(length, sample->ts) : sample[1].ts;
    if (!index || !em_time_is_valid(ts) || sample->ts == -EM_TIME_MAX) {
      em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
      continue;
    }
    em_ingest_note_time(ingest, ts);
    em_samples_add(ingest->samples, sample->utid ? sample->utid : utid,
                   node_at(profile, index)->name == idle_name ? idle : busy,
                   (EmSampleRow){ts, EM_NO_CPU, stack_of(profile, index), (double)(until - sample->ts)});
  }
}

/* For files without times: counts of hits, and the sizes of a heap profile. */
static void write_totals(EmV8Profile *profile) {
  EmIngest *ingest = profile->ingest;
  const EmStringId hits = em_ingest_text(ingest, em_span("samples")),
                   bytes = em_ingest_text(ingest, em_span("bytes"));
  em_catalog_set_unit(ingest->catalog, "bytes", EM_UNIT_BYTES);
  for (guint i = 0; i < profile->sample_count; i++) {
    const guint32 index = em_id_map_get(&profile->by_id, sample_at(profile, i)->node);
    em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, !index);
    if (index)
      em_samples_add(ingest->samples, 0, hits, (EmSampleRow){0, EM_NO_CPU, stack_of(profile, index), 1});
  }
  for (guint32 index = 1; index < profile->nodes->len && !profile->sample_count; index++) {
    const Node *node = node_at(profile, index);
    const gint64 weight = node->bytes > 0 ? node->bytes : node->hits;
    if (weight > 0)
      em_samples_add(ingest->samples, 0, node->bytes > 0 ? bytes : hits,
                     (EmSampleRow){0, EM_NO_CPU, stack_of(profile, index), (double)weight});
  }
}

static int probe(EmSpan head) {
  return em_json_find_layout(&head) == EM_JSON_V8_PROFILE ? EM_PROBE_CERTAIN : 0;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_auto(EmJson) json = em_json_open(input, NULL);
  g_autoptr(EmV8Profile) profile = em_v8_profile_new(ingest);
  em_json_next(&json);
  em_v8_profile_read(profile, &json);
  input->is_cut |= json.status != EM_JSON_GOOD;
  if (!profile->time_count || !profile->sample_count) {
    write_totals(profile);
    return TRUE;
  }
  const EmUtid utid = em_catalog_add(ingest->catalog, EM_THREADS);
  em_catalog_thread(ingest->catalog, utid)->name = em_ingest_text(ingest, em_span("JavaScript"));
  em_v8_profile_write(profile, utid, EM_UNKNOWN, 0);
  return TRUE;
}

const EmFormat em_format_cpuprofile = {"cpuprofile", probe, decode};
