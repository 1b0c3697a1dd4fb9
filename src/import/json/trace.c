/* Chrome's trace event format: an array of events, an object that has one as "traceEvents", or events one
 * after another. An event's keys come in any order, so its arguments stay text until its phase and turn are
 * known. */
#include "base/error.h"
#include "import/json/layout.h"
#include "import/json/plain.h"
#include "import/json/trace-replay.h"
#include "import/json/v8-profile.h"
#include "ingest/sched.h"

#define SHORTEST_MEMBER (sizeof ",\"ts\":0" - 1)

/* Neighbouring events are mostly of one thread. */
typedef struct {
  gint64 number;
  guint32 id;
} LastId;

typedef struct {
  EmIngest *ingest;
  EmInput *input;
  EmJson *json, *inner;
  EmOwners *owners;
  EmTraceOrder *order;
  EmV8Profile *listed;     /* The samples beside the events. */
  GString *arguments, *id; /* Of the present event. */
  LastId last_pid, last_tid;
} Trace;

/* What an event says beyond what is passed on. */
typedef struct {
  EmChromeEvent event;
  guint32 pid, tid;
  guint64 scope, flow_id, frame;
  gint64 cpu;
  gboolean is_damaged;
} Fields;

static void read_id(Trace *trace, Fields *fields) {
  const EmJson *json = trace->json;
  fields->event.id = em_chrome_hash(json->text);
  g_string_append_len(g_string_truncate(trace->id, 0), json->text.start, (gssize)em_span_length(json->text));
}

static void read_rare_field(Trace *trace, Fields *fields) {
  EmJson *json = trace->json;
  guint8 *flags = &fields->event.flags;
  if (em_json_has_key(json, "id")) {
    read_id(trace, fields);
  } else if (em_json_has_key(json, "id2") && em_json_enter(json, EM_JSON_OBJECT)) {
    while (em_json_next(json)) {
      *flags |= em_json_has_key(json, "global") ? EM_CHROME_GLOBAL_ID : 0;
      read_id(trace, fields);
    }
  } else if (em_json_has_key(json, "scope")) {
    fields->scope = em_chrome_hash(json->text);
  } else if (em_json_has_key(json, "bind_id")) {
    fields->flow_id = em_chrome_hash(json->text);
  } else if (em_json_has_key(json, "sf")) {
    fields->frame = em_chrome_hash(json->text);
  } else if (em_json_has_key(json, "cpu")) {
    em_json_int(json, &fields->cpu);
  } else if (em_json_has_key(json, "bp") && em_span_is(json->text, "e")) {
    *flags |= EM_CHROME_BINDS_ENCLOSING;
  } else if (em_span_is(json->text, "true")) {
    *flags |= em_json_has_key(json, "flow_in")    ? EM_CHROME_FLOW_IN
              : em_json_has_key(json, "flow_out") ? EM_CHROME_FLOW_OUT
                                                  : 0;
  }
}

static void read_field(Trace *trace, Fields *fields) {
  EmJson *json = trace->json;
  EmChromeEvent *event = &fields->event;
  if (em_json_has_key(json, "ts")) {
    em_json_fixed(json, 3, &event->ts);
  } else if (em_json_has_key(json, "ph")) {
    event->phase = em_span_is_empty(json->text) ? '\0' : *json->text.start;
  } else if (em_json_has_key(json, "pid")) {
    fields->pid = em_owners_read_id(trace->owners, json);
  } else if (em_json_has_key(json, "tid")) {
    fields->tid = em_owners_read_id(trace->owners, json);
  } else if (json->kind == EM_JSON_NULL) {
    return;
  } else if (em_json_has_key(json, "name")) {
    event->name = event->phase == 'E' ? 0 : em_ingest_text(trace->ingest, json->text);
  } else if (em_json_has_key(json, "cat")) {
    event->category = em_ingest_text(trace->ingest, json->text);
  } else if (em_json_has_key(json, "dur")) {
    fields->is_damaged |= !em_json_fixed(json, 3, &event->dur) || event->dur >= EM_TIME_MAX;
    event->dur = MAX(event->dur, EM_UNFINISHED);
  } else if (em_json_has_key(json, "args") && json->kind == EM_JSON_OBJECT) {
    GString *text = g_string_truncate(trace->arguments, 0);
    fields->is_damaged |= !em_json_copy(json, text);
    event->arguments = (EmSpan){text->str, text->str + (text->len > strlen("{}") ? text->len : 0)};
  } else {
    read_rare_field(trace, fields);
  }
}

static inline gboolean take_id(Trace *trace, EmSpan *rest, LastId *last, guint32 *id) {
  gint64 number = 0;
  if (!em_json_take_fixed(rest, 0, &number))
    return FALSE;
  if (number != last->number || !last->id)
    *last = (LastId){number, em_owners_number_id(trace->owners, number)};
  *id = last->id;
  return TRUE;
}

/* `name` is NULL for one that is not needed. */
static inline gboolean take_name(Trace *trace, EmSpan *rest, EmStringId *name) {
  EmSpan text;
  if (!em_json_take_text(rest, &text))
    return FALSE;
  if (name)
    *name = em_ingest_text(trace->ingest, text);
  return TRUE;
}

/* Does what read_field() does, for the members that make up most of a large trace. */
static inline gboolean take_plain_field(Trace *trace, Fields *fields, EmSpan *rest) {
  EmChromeEvent *event = &fields->event;
  EmSpan text;
  if (em_span_length(*rest) < SHORTEST_MEMBER)
    return FALSE;
  rest->start += *rest->start == ',';
  rest->start += *rest->start == ' ';
  switch (rest->start[2]) { /* The second letter of the key. */
  case 's':
    return em_json_take_key(rest, "\"ts\":") && em_json_take_fixed(rest, 3, &event->ts);
  case 'i':
    return em_json_take_key(rest, "\"pid\":")
               ? take_id(trace, rest, &trace->last_pid, &fields->pid)
               : em_json_take_key(rest, "\"tid\":") && take_id(trace, rest, &trace->last_tid, &fields->tid);
  case 'a':
    return em_json_take_key(rest, "\"name\":")
               ? take_name(trace, rest, event->phase == 'E' ? NULL : &event->name)
               : em_json_take_key(rest, "\"cat\":") && take_name(trace, rest, &event->category);
  case 'u':
    return em_json_take_key(rest, "\"dur\":") && em_json_take_fixed(rest, 3, &event->dur);
  case 'h':
    if (!em_json_take_key(rest, "\"ph\":") || !em_json_take_text(rest, &text) || em_span_is_empty(text))
      return FALSE;
    event->phase = *text.start;
    return TRUE;
  default:
    return FALSE;
  }
}

/* Moves to the next member that is not plain. */
static gboolean take_plain_fields(Trace *trace, Fields *fields) {
  EmSpan *ahead = em_json_ahead(trace->json);
  if (ahead) {
    const char *taken = ahead->start;
    for (EmSpan rest = *ahead; take_plain_field(trace, fields, &rest);)
      taken = rest.start;
    ahead->start = taken;
  }
  return em_json_next(trace->json);
}

/* Fails if it is cut off or is not JSON. */
static gboolean read_fields(Trace *trace, Fields *fields) {
  *fields = (Fields){{.ts = EM_UNKNOWN, .dur = EM_UNFINISHED}, .cpu = EM_NO_CPU};
  if (trace->id->len)
    g_string_truncate(trace->id, 0);
  while (take_plain_fields(trace, fields))
    read_field(trace, fields);
  fields->event.owner = em_owners_get(trace->owners, fields->pid, fields->tid);
  return !trace->json->status;
}

static void take_metadata(Trace *trace, const Fields *fields) {
  const char *kind = em_catalog_text(trace->ingest->catalog, fields->event.name);
  EmJson *json = trace->inner;
  const gboolean is_label = g_strcmp0(kind, "process_labels") == 0;
  em_json_restart(json, fields->event.arguments);
  if (!em_json_next(json) || !em_json_enter(json, EM_JSON_OBJECT) ||
      !em_json_find(json, is_label ? "labels" : "name"))
    return;
  const EmStringId name = json->kind == EM_JSON_NULL ? 0 : em_ingest_text(trace->ingest, json->text);
  if (is_label) {
    em_owners_label_process(trace->owners, fields->event.owner, name);
  } else if (g_strcmp0(kind, "process_name") == 0) {
    em_owners_name_process(trace->owners, fields->event.owner, name);
  } else if (g_strcmp0(kind, "thread_name") == 0) {
    em_owners_name_thread(trace->owners, fields->event.owner, name);
    if (fields->tid)
      em_owners_thread(trace->owners, fields->event.owner);
  }
}

/* Counters of one name are told apart by their id; Emberline's own of a CPU also name that. */
static void identify_counter(Trace *trace, Fields *fields) {
  EmChromeEvent *event = &fields->event;
  event->id = !fields->pid && fields->cpu >= 0 && fields->cpu < EM_MAX_CPUS ? fields->cpu + 1 : 0;
  if (event->id || !trace->id->len || !event->name)
    return;
  g_string_prepend(g_string_prepend_c(trace->id, '['), em_catalog_text(trace->ingest->catalog, event->name));
  event->name = em_ingest_text(trace->ingest, em_span(g_string_append_c(trace->id, ']')->str));
}

static void add_sample(Trace *trace, const Fields *fields) {
  em_v8_profile_add(trace->listed, em_owners_thread(trace->owners, fields->event.owner), fields->event.ts,
                    fields->frame);
}

static void read_event(Trace *trace) {
  EmWarnings *warnings = &trace->ingest->warnings;
  Fields fields;
  EmChromeEvent *event = &fields.event;
  if (!em_json_enter(trace->json, EM_JSON_OBJECT) || !read_fields(trace, &fields))
    return;
  if (!event->phase) {
    em_warn(warnings, EM_WARN_BAD_RECORD,
            event->name || event->ts != EM_UNKNOWN); /* "{}" often ends the list. */
  } else if (event->phase == 'M') {
    take_metadata(trace, &fields);
  } else if (event->phase == 'P' && fields.frame) {
    add_sample(trace, &fields);
  } else if (!em_trace_replay_knows(event->phase)) {
    em_warn_about(warnings, EM_WARN_IGNORED_EVENT, 1, (EmSpan){&event->phase, &event->phase + 1});
  } else if (fields.is_damaged || event->ts <= -EM_TIME_MAX || event->ts >= EM_TIME_MAX) {
    em_warn(warnings, EM_WARN_BAD_RECORD, 1);
  } else {
    if (event->phase == 'C')
      identify_counter(trace, &fields);
    else if (event->flags & (EM_CHROME_FLOW_IN | EM_CHROME_FLOW_OUT))
      event->id = fields.flow_id;
    else
      event->id ^= em_chrome_mix(fields.scope, 0);
    em_trace_order_push(trace->order, event);
  }
}

/* An array that stands alone may lack its end, so that a program can simply stop writing. */
static void read_events(Trace *trace, gboolean may_lack_end) {
  EmJson *json = trace->json;
  const guint depth = json->depth;
  for (;;) {
    while (em_json_next(json))
      read_event(trace);
    if (!em_json_resume(json, depth))
      break;
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  }
  if (may_lack_end && json->status == EM_JSON_CUT && json->depth == depth)
    json->status = EM_JSON_GOOD;
}

/* A string as an input of its own. */
typedef struct {
  EmInputSource source;
  EmJson *json;
} Text;

static gsize read_text(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  EmJson *json = ((Text *)source)->json;
  while (em_span_is_empty(json->text) && em_json_more_text(json)) {
  }
  size = MIN(size, em_span_length(json->text));
  memcpy(buffer, json->text.start, size);
  json->text.start += size;
  return size;
}

static void keep_text(EmInputSource *source) {}

static void read_ftrace(Trace *trace) {
  Text text = {{read_text, keep_text}, trace->json};
  g_autoptr(EmInput) input = em_input_new_on(trace->input, &text.source);
  input->inner = NULL; /* It is only borrowed. */
  em_format_ftrace.decode(input, trace->ingest, NULL);
  if (!trace->input->error)
    trace->input->error = g_steal_pointer(&input->error);
}

/* Fuchsia names its processes and threads here. */
static void read_system_events(Trace *trace) {
  EmJson *json = trace->json;
  while (em_json_next(json)) {
    Fields fields;
    if (!em_json_enter(json, EM_JSON_OBJECT) || !read_fields(trace, &fields))
      continue;
    if (fields.event.phase == 'p')
      em_owners_name_process(trace->owners, fields.event.owner, fields.event.name);
    else if (fields.event.phase == 't')
      em_owners_name_thread(trace->owners, fields.event.owner, fields.event.name);
    else
      em_warn_about(&trace->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span("systemTraceEvents"));
  }
}

static void read_samples(Trace *trace) {
  for (Fields fields; em_json_next(trace->json);)
    if (em_json_enter(trace->json, EM_JSON_OBJECT) && read_fields(trace, &fields))
      add_sample(trace, &fields);
}

static void read_member(Trace *trace) {
  EmJson *json = trace->json;
  if (em_json_has_key(json, "traceEvents") && em_json_enter(json, EM_JSON_ARRAY)) {
    read_events(trace, FALSE);
  } else if (em_json_has_key(json, "systemTraceEvents") && json->kind == EM_JSON_STRING) {
    if (!em_span_is_empty(json->text))
      read_ftrace(trace);
  } else if (em_json_has_key(json, "systemTraceEvents") && em_json_enter(json, EM_JSON_OBJECT)) {
    while (em_json_find(json, "events"))
      if (em_json_enter(json, EM_JSON_ARRAY))
        read_system_events(trace);
  } else if (em_json_has_key(json, "samples") && em_json_enter(json, EM_JSON_ARRAY)) {
    read_samples(trace);
  } else if (em_json_has_key(json, "stackFrames")) {
    em_v8_profile_read_frames(trace->listed, json);
  }
}

static void read_document(Trace *trace) {
  if (em_json_enter(trace->json, EM_JSON_ARRAY))
    read_events(trace, TRUE);
  else if (em_json_enter(trace->json, EM_JSON_OBJECT))
    while (em_json_next(trace->json))
      read_member(trace);
}

/* Whether another trace was appended, rather than a prompt or nothing. */
static gboolean has_sequel(EmInput *input) {
  const EmSpan rest = em_input_peek(input, 1 << 16);
  EmSpan found = rest;
  return em_json_find_layout(&found) == EM_JSON_TRACE && em_input_skip(input, found.start - rest.start);
}

static int probe(EmSpan head) {
  const EmJsonLayout layout = em_json_find_layout(&head);
  return layout == EM_JSON_TRACE || layout == EM_JSON_TRACE_LINES ? EM_PROBE_CERTAIN : 0;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  EmJsonLayout layout = EM_JSON_TRACE;
  g_auto(EmJson) json = em_json_open(input, &layout), inner = em_json_of(em_span(""));
  g_autoptr(EmOwners) owners = em_owners_new(ingest);
  g_autoptr(EmTraceOrder) order = em_trace_order_new();
  g_autoptr(GString) arguments = g_string_new(NULL), id = g_string_new(NULL);
  g_autoptr(EmV8Profile) listed = em_v8_profile_new(ingest);
  Trace trace = {ingest, input, &json, &inner, owners, order, listed, arguments, id};
  if (layout == EM_JSON_TRACE_LINES) {
    read_events(&trace, FALSE);
  } else {
    do {
      em_json_next(&json);
      read_document(&trace);
    } while (!json.status && has_sequel(input));
  }
  input->is_cut |= json.status != EM_JSON_GOOD;
  if (!input->error)
    em_v8_profile_write(listed, 0, EM_UNKNOWN, em_trace_replay(ingest, owners, order));
  em_owners_finish(owners);
  return em_trace_order_check(order, error);
}

const EmFormat em_format_chrome_json = {"chrome-json", probe, decode};
