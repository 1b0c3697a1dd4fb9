#include "import/function-graph.h"

#include "base/units.h"
#include "ingest/sched.h"
#include "ingest/slices.h"
#include "ingest/threads.h"

typedef enum { CALL_ENTRY, CALL_LEAF, CALL_EXIT, CALL_NOTE } CallKind;

typedef struct {
  CallKind kind;
  EmSpan name;
  gint64 dur; /* -1 where none is printed. */
} Call;

/* A line of the tracer: "[TIME |] CPU) [name-tid |] [flags |] [DURATION us] | call". */
typedef struct {
  gint64 ts; /* -1 where none is printed. */
  gint64 cpu;
  EmSchedTask task; /* Its tid is -1 where none is printed. */
  Call call;
} Line;

typedef struct {
  EmUtid utid;
  gint64 clock;
} Cpu;

struct EmFunctionGraph {
  EmIngest *ingest;
  GArray *cpus;
  gboolean has_warned;
};

/* "[+] 12.345 us | name();", "| name() {" or "| }", each with an optional comment after it. */
static gboolean parse_call(EmSpan text, Call *call) {
  EmSpan timing = em_span_trim(em_span_take_until(&text, '|'));
  *call = (Call){.dur = -1};
  if (em_span_take_suffix(&timing, " us")) {
    while (!em_span_is_empty(timing) && !em_is_digit(*timing.start))
      timing.start++;
    em_span_take_fixed(&timing, 3, &call->dur);
  }
  const char *comment = em_span_find(text, "/*");
  text = em_span_trim((EmSpan){text.start, comment ? comment : text.end});
  if (em_span_is_empty(text)) {
    call->kind = CALL_NOTE;
    return comment || em_span_find(timing, "====");
  }
  const char *arguments = em_span_find_char(text, '(');
  call->kind = *text.start == '}' ? CALL_EXIT : text.end[-1] == '{' ? CALL_ENTRY : CALL_LEAF;
  if (call->kind == CALL_EXIT)
    return TRUE;
  call->name = (EmSpan){text.start, arguments};
  return arguments && (call->kind == CALL_ENTRY || text.end[-1] == ';');
}

static EmNest nest_of(EmIngest *ingest, EmUtid utid, gint64 cpu) {
  return (EmNest){utid, (gint32)cpu, em_ingest_text(ingest, em_span("function"))};
}

static void apply(EmIngest *ingest, EmNest nest, gint64 ts, const Call *call) {
  const EmStringId name = em_ingest_text(ingest, call->name);
  if (call->kind == CALL_ENTRY || call->kind == CALL_LEAF)
    em_slices_begin(ingest->slices, nest, ts, name);
  if (call->kind == CALL_EXIT || call->kind == CALL_LEAF)
    em_slices_end(ingest->slices, nest, ts, name, call->dur);
}

static gboolean read_hex_field(EmSpan text, const char *key, guint64 *value) {
  EmSpan field = em_trace_field(text, key);
  return em_span_take(&field, "0x") && em_span_take_hex(&field, value);
}

EmEventResult em_function_graph_decode_event(EmIngest *ingest, const EmTraceEvent *event) {
  const gboolean is_exit = em_span_is(event->name, "funcgraph_exit");
  if (!is_exit && !em_span_is(event->name, "funcgraph_entry"))
    return EM_EVENT_UNKNOWN;
  Call call = {is_exit ? CALL_EXIT : CALL_ENTRY, em_trace_field(event->text, "func="), -1};
  guint64 called = 0, returned = 0;
  if (em_span_is_empty(call.name) && !parse_call(event->text, &call))
    return EM_EVENT_MALFORMED;
  if (read_hex_field(event->text, "calltime=", &called) && read_hex_field(event->text, "rettime=", &returned))
    call.dur = (gint64)(returned - called);
  apply(ingest, nest_of(ingest, event->utid, event->cpu), event->ts, &call);
  return EM_EVENT_USED;
}

static gboolean parse_task(EmSpan text, EmSchedTask *task) {
  text = em_span_trim(text);
  const char *dash = em_span_find_last_char(text, '-');
  if (!dash || !em_span_to_int((EmSpan){dash + 1, text.end}, &task->tid))
    return FALSE;
  task->name = (EmSpan){text.start, dash};
  return TRUE;
}

static gboolean parse_line(EmSpan text, Line *line) {
  *line = (Line){.ts = -1, .task.tid = -1, .call.kind = CALL_NOTE};
  EmSpan rest = em_span_trim(text);
  gint64 ts = 0;
  if (em_span_take_fixed(&rest, 9, &ts) && em_span_take(&rest, " |") && em_time_is_valid(ts)) {
    line->ts = ts;
    text = rest;
  }
  em_span_skip_blanks(&text);
  if (!em_span_take_int(&text, &line->cpu) || !em_span_take(&text, ")") || line->cpu < 0 ||
      line->cpu >= EM_MAX_CPUS)
    return FALSE;

  if (!em_span_find_char(text, '|')) { /* A context switch: "old-1 => new-2". */
    const char *arrow = em_span_find(text, " => ");
    return arrow && parse_task((EmSpan){arrow + 4, text.end}, &line->task);
  }
  for (int columns = 0; columns < 3; columns++) {
    rest = text;
    const EmSpan column = em_span_trim(em_span_take_until(&rest, '|'));
    const gboolean is_timing =
        em_span_is_empty(column) || em_span_has_suffix(column, " us") || em_span_find(column, "====");
    if (is_timing)
      return parse_call(text, &line->call);
    if (columns == 0)
      parse_task(column, &line->task);
    text = rest;
    if (!em_span_find_char(text, '|'))
      break;
  }
  return FALSE;
}

gboolean em_function_graph_is_line(EmSpan text) {
  Line line;
  return parse_line(text, &line);
}

EmFunctionGraph *em_function_graph_new(EmIngest *ingest) {
  EmFunctionGraph *graph = g_new(EmFunctionGraph, 1);
  *graph = (EmFunctionGraph){ingest, g_array_new(FALSE, TRUE, sizeof(Cpu)), FALSE};
  return graph;
}

void em_function_graph_free(EmFunctionGraph *graph) {
  g_array_unref(graph->cpus);
  g_free(graph);
}

/* Calls before a CPU's first context switch belong to a thread that the trace does not name. */
static EmUtid add_nameless_thread(EmIngest *ingest, gint64 cpu) {
  const EmUtid utid = em_catalog_add(ingest->catalog, EM_THREADS);
  const EmLabel name = em_label("CPU %d", (int)cpu);
  em_threads_set_name(ingest->threads, utid, em_span(name.text));
  return utid;
}

gboolean em_function_graph_decode_line(EmFunctionGraph *graph, EmSpan text) {
  EmIngest *ingest = graph->ingest;
  Line line;
  if (!parse_line(text, &line))
    return FALSE;
  if (line.cpu >= graph->cpus->len)
    g_array_set_size(graph->cpus, line.cpu + 1);
  Cpu *cpu = &g_array_index(graph->cpus, Cpu, line.cpu);
  if (line.task.tid >= 0) {
    cpu->utid = em_threads_get(ingest->threads, line.task.tid, -1);
    if (!em_span_is(line.task.name, "<...>"))
      em_threads_set_name(ingest->threads, cpu->utid, line.task.name);
  }
  if (line.call.kind == CALL_NOTE)
    return TRUE;
  if (!cpu->utid)
    cpu->utid = add_nameless_thread(ingest, line.cpu);

  const EmNest nest = nest_of(ingest, cpu->utid, line.cpu);
  if (line.ts < 0) {
    const gint64 since = em_slices_open_since(ingest->slices, nest),
                 dur = CLAMP(line.call.dur, 0, EM_TIME_MAX - 1);
    line.ts = MAX(cpu->clock, since);
    if (line.call.kind == CALL_EXIT && since != EM_UNKNOWN)
      line.ts = MAX(line.ts, MIN(since + dur, EM_TIME_MAX - 1));
    cpu->clock = MIN(line.ts + (line.call.kind == CALL_LEAF ? dur : 0), EM_TIME_MAX - 1);
    em_warn(&ingest->warnings, EM_WARN_NO_TIME_STAMPS, !graph->has_warned);
    graph->has_warned = TRUE;
  }
  em_ingest_note_time(ingest, line.ts);
  apply(ingest, nest, line.ts, &line.call);
  return TRUE;
}
