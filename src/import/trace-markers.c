#include "import/trace-markers.h"

#include "ingest/slices.h"
#include "ingest/threads.h"

/* These are added by tools, at times of their own (even 0), so they do not widen the recording. */
static void decode_clock_sync(EmIngest *ingest, gint64 ts, EmSpan text) {
  gint64 value = 0;
  if (em_span_take(&text, "parent_ts=") && em_span_take_fixed(&text, 9, &value) && value)
    em_ingest_clock(ingest, "monotonic", ts, value);
  else if (em_span_take(&text, "realtime_ts=") && em_span_take_fixed(&text, 6, &value))
    em_ingest_clock(ingest, "realtime", ts, value);
}

/* What may follow a marker's name. */
typedef struct {
  EmSpan category, pairs, chain;
  char separator; /* Between the pairs. */
} Extras;

/* Inside a distributed trace, hitrace puts "[chain,span,parent]#" before a name; older versions may add
 * "C##", "S##" or "##". The two ends of asynchronous work can differ in it. */
static EmSpan take_hitrace_chain(EmSpan *text) {
  EmSpan rest = *text;
  guint64 id = 0;
  if (!em_span_take(&rest, "[") || !em_span_take_hex(&rest, &id) || !em_span_take(&rest, ",") ||
      !em_span_take_hex(&rest, &id) || !em_span_take(&rest, ",") || !em_span_take_hex(&rest, &id))
    return (EmSpan){0};
  const EmSpan chain = {text->start + 1, rest.start};
  if (!em_span_take(&rest, "]#C##") && !em_span_take(&rest, "]#S##") && !em_span_take(&rest, "]###") &&
      !em_span_take(&rest, "]#"))
    return (EmSpan){0};
  *text = rest;
  return chain;
}

/* Newer hitrace adds a level with tag numbers, such as "|I62", then a category if the work is asynchronous,
 * and then "|key=value,key=value". Takes all that off the text. */
static Extras take_hitrace_extras(EmSpan *text, char type) {
  Extras extras = {.chain = take_hitrace_chain(text), .separator = ','};
  for (const char *bar = text->start; (bar = em_span_find_char((EmSpan){bar, text->end}, '|')); bar++) {
    if (text->end - bar <= 2 || !strchr("DICM", bar[1]) || !em_is_digit(bar[2]))
      continue;
    EmSpan rest = {bar + 1, text->end};
    em_span_take_until(&rest, '|');
    if (type == 'S')
      extras.category = em_span_take_until(&rest, '|');
    extras.pairs = em_span_take_until(&rest, '|');
    *text = em_span_trim((EmSpan){text->start, bar});
    return extras;
  }
  *text = em_span_trim(*text);
  return extras;
}

/* atrace may add "|key=value;key=value|category". A name may hold bars too, so the category has to be there,
 * unless the name has nothing that looks like a pair. */
static Extras take_atrace_extras(EmSpan *text, char type) {
  EmSpan rest = *text, name = em_span_take_until(&rest, '|');
  if (type == 'S')
    name.end = em_span_take_until(&rest, '|').end;
  Extras extras = {.pairs = em_span_take_until(&rest, '|'), .separator = ';'};
  extras.category = rest;
  if (!em_span_find_char(extras.pairs, '=') || em_span_find_char(rest, '|') ||
      (em_span_is_empty(rest) && em_span_find_char(name, '=')))
    return (Extras){0};
  *text = name;
  return extras;
}

static void add_arguments(EmIngest *ingest, Extras extras) {
  while (!em_span_is_empty(extras.pairs)) {
    EmSpan value = em_span_take_until(&extras.pairs, extras.separator);
    const EmSpan key = em_span_trim(em_span_take_until(&value, '='));
    if (!em_span_is_empty(key))
      em_slices_add_argument(ingest->slices, key, value);
  }
  if (!em_span_is_empty(extras.category))
    em_slices_add_argument(ingest->slices, em_span("category"), extras.category);
  if (!em_span_is_empty(extras.chain))
    em_slices_add_argument(ingest->slices, em_span("chain"), extras.chain);
}

/* Splits "name|12", "name|12|category" or hitrace's "name 12". */
static gboolean split_number(EmSpan text, EmSpan *name, EmSpan *number) {
  double value = 0;
  *name = text;
  for (const char *split;
       (split = em_span_find_last_char(*name, '|')) || (split = em_span_find_last_char(*name, ' '));) {
    *number = em_span_trim((EmSpan){split + 1, name->end});
    name->end = split;
    if (em_span_to_double(*number, &value))
      return TRUE;
    if (*split == ' ')
      break;
  }
  return FALSE;
}

static gboolean decode_numbered(EmIngest *ingest, gint64 ts, char type, EmAsyncKey key, EmSpan text,
                                Extras extras) {
  EmSpan name, number;
  EmCounterRow reading = {ts, 0};
  if (!split_number(text, &name, &number))
    return FALSE;
  if (type == 'C') {
    em_span_to_double(number, &reading.value);
    em_ingest_counter(ingest, em_ingest_text(ingest, name), EM_NO_CPU, key.upid, reading);
    return TRUE;
  }
  if (!em_span_to_int(number, &key.cookie))
    key.cookie = em_ingest_text(ingest, number);
  key.scope = em_ingest_text(ingest, type == 'G' || type == 'H' ? em_span_take_until(&name, '|') : name);
  if (type == 'S' || type == 'G') {
    add_arguments(ingest, extras);
    em_slices_begin_async(ingest->slices, key, ts, em_ingest_text(ingest, name));
  } else {
    em_slices_end_async(ingest->slices, key, ts);
  }
  return TRUE;
}

/* "T|pid|…", where T is the type. */
static gboolean decode_typed(EmIngest *ingest, EmNest nest, gint64 ts, EmSpan text) {
  const EmSpan type = em_span_take_until(&text, '|');
  gint64 pid = -1;
  const gboolean has_pid = em_span_to_int(em_span_trim(em_span_take_until(&text, '|')), &pid);
  if (em_span_length(type) != 1 || (!has_pid && *type.start != 'E'))
    return FALSE;
  const Extras extras = em_span_take(&text, "H:")                  ? take_hitrace_extras(&text, *type.start)
                        : *type.start == 'B' || *type.start == 'S' ? take_atrace_extras(&text, *type.start)
                                                                   : (Extras){0};

  switch (*type.start) {
  case 'B': {
    /* The tgid column knows better: a program in a PID namespace writes its own idea of its pid. */
    const EmThread *thread = em_catalog_thread(ingest->catalog, nest.utid);
    if (!thread->upid)
      em_threads_get(ingest->threads, thread->tid, pid);
    add_arguments(ingest, extras);
    em_slices_begin(ingest->slices, nest, ts, em_ingest_text(ingest, text));
    return TRUE;
  }
  case 'E':
    em_slices_end(ingest->slices, nest, ts, 0, -1);
    return TRUE;
  case 'I':
  case 'N':
    if (*type.start == 'N')
      em_span_take_until(&text, '|');
    em_slices_instant(ingest->slices, nest, ts, em_ingest_text(ingest, text));
    return TRUE;
  case 'C':
  case 'S':
  case 'F':
  case 'G':
  case 'H':
    return decode_numbered(ingest, ts, *type.start,
                           (EmAsyncKey){em_threads_get_process(ingest->threads, pid), nest.category, 0, 0},
                           text, extras);
  default:
    return FALSE;
  }
}

void em_trace_marker_decode(EmIngest *ingest, const EmTraceEvent *event) {
  EmSpan text = em_span_trim(event->text);
  if (em_span_take(&text, "trace_event_clock_sync: ")) {
    decode_clock_sync(ingest, event->ts, text);
    return;
  }
  const EmNest nest = {event->utid, (gint32)event->cpu, em_ingest_text(ingest, em_span("marker"))};
  em_ingest_note_time(ingest, event->ts);
  if (!decode_typed(ingest, nest, event->ts, text))
    em_slices_instant(ingest->slices, nest, event->ts, em_ingest_text(ingest, text));
}
