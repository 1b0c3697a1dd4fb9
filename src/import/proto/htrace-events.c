/* The plugins that trace: ftrace, and the task runtime FFRT. */
#include "import/proto/htrace-plugins.h"
#include "import/trace-markers.h"
#include "ingest/threads.h"

static void read_event(EmHtrace *trace, guint32 cpu, EmCursor message) {
  enum { TIME = 1, PID, NAME, COMMON = 50, FLAGS = 2, TID = 4, N_COMMON_FIELDS };
  EmFtraceOrigin origin = {{trace->ftrace_clock}, cpu, .pid = -1};
  EmProtoField event = {0}, common[N_COMMON_FIELDS] = {0};
  for (EmProtoField field; em_proto_next(&message, &field);) {
    if (field.number == TIME)
      origin.stamp.ts = (gint64)field.value;
    else if (field.number == PID)
      origin.pid = (gint32)field.value;
    else if (field.number == NAME)
      origin.thread_name = em_ingest_text(trace->ingest, em_proto_text(&field));
    else if (field.number == COMMON)
      message.failed |= !em_proto_read(field.bytes, common);
    else if (field.bytes.at)
      event = field;
  }
  origin.tid = (gint32)common[TID].value;
  origin.flags = common[FLAGS].value;
  if (!origin.thread_name)
    origin.thread_name = em_id_map_get(&trace->thread_names, origin.tid);
  if (message.failed || !origin.stamp.ts)
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  else if (event.number)
    em_ftrace_events_push(trace->ftrace, &origin, &event, &trace->kernel_symbols);
}

static void read_cpu(EmHtrace *trace, EmCursor detail) {
  enum { CPU = 1, EVENTS, OVERWRITTEN, N_FIELDS, TIME = 1 };
  EmProtoField fields[N_FIELDS];
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, !em_proto_read(detail, fields));
  const guint32 cpu = fields[CPU].value;
  if (fields[OVERWRITTEN].value && fields[EVENTS].number) {
    const gint64 first = (gint64)em_proto_get(em_proto_get(detail, EVENTS).bytes, TIME).value;
    em_ftrace_events_push_loss(trace->ftrace, &(EmFtraceOrigin){{trace->ftrace_clock, first}, cpu, -1, -1});
  }
  for (EmProtoField event; em_proto_find(&detail, EVENTS, &event);)
    read_event(trace, cpu, event.bytes);
}

static void read_stats(EmHtrace *trace, EmCursor stats) {
  enum { IS_END = 1, CPUS, CLOCK, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  em_proto_read(stats, fields);
  const EmSpan clock = em_proto_text(&fields[CLOCK]);
  if (em_span_has_prefix(clock, "mono"))
    trace->ftrace_clock = em_span_is(clock, "mono_raw") ? EM_CLOCK_MONOTONIC_RAW : EM_CLOCK_MONOTONIC;
  for (EmProtoField cpu; em_proto_find(&stats, CPUS, &cpu);)
    em_ftrace_events_read_stats(trace->ftrace, cpu.bytes, fields[IS_END].value != 0);
}

/* An entry of a number and a text. */
static void add_name(EmHtrace *trace, EmIdMap *names, const EmProtoField *entry) {
  const EmStringId name = em_ingest_text(trace->ingest, em_proto_text(&entry[2]));
  if (name)
    em_id_map_set(names, entry[1].value, name);
}

void em_htrace_read_ftrace(EmHtrace *trace, EmCursor data) {
  enum { STATS = 1, CPUS, SYMBOLS = 5, CLOCKS, THREAD_NAMES = 8, CLOCK_ID = 1, CLOCK_TIME, N_FIELDS };
  EmStamp clocks[EM_CLOCK_BOOTTIME];
  guint count = 0;
  EmCursor rest = data;
  for (EmProtoField entry, fields[N_FIELDS], time[N_FIELDS]; em_proto_next(&rest, &entry);) {
    if (entry.number == STATS)
      read_stats(trace, entry.bytes);
    else if ((entry.number == SYMBOLS || entry.number == THREAD_NAMES) && em_proto_read(entry.bytes, fields))
      add_name(trace, entry.number == SYMBOLS ? &trace->kernel_symbols : &trace->thread_names, fields);
    else if (entry.number == CLOCKS && count < G_N_ELEMENTS(clocks) && em_proto_read(entry.bytes, fields) &&
             fields[CLOCK_ID].value && em_proto_read(fields[CLOCK_TIME].bytes, time))
      clocks[count++] = (EmStamp){em_htrace_clock(fields[CLOCK_ID].value), em_htrace_time(&time[1])};
  }
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, rest.failed);
  em_queue_relate(trace->queue, clocks, count);
  for (EmProtoField detail; em_proto_find(&data, CPUS, &detail);)
    read_cpu(trace, detail.bytes);
}

enum {
  FFRT_SECONDS = 1,
  FFRT_PID = 4,
  FFRT_TID,
  FFRT_PROCESS_NAME,
  FFRT_THREAD_NAME,
  FFRT_MARKER,
  FFRT_RAW,
  N_FFRT_FIELDS
};

void em_htrace_read_ffrt(EmHtrace *trace, EmCursor data) {
  for (EmProtoField event, fields[N_FFRT_FIELDS]; em_proto_next(&data, &event) && !data.failed;) {
    data.failed = !em_proto_read(event.bytes, fields);
    if (!data.failed)
      em_queue_push(trace->queue, EM_ITEM_FFRT,
                    (EmStamp){trace->ffrt_clock, em_htrace_time(&fields[FFRT_SECONDS])}, NULL, 0,
                    event.bytes);
  }
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, data.failed);
}

/* An event holds the parts of a trace marker. */
void em_htrace_apply_ffrt(EmHtrace *trace, const EmItem *item) {
  enum { CPU = 1, TYPE, LABEL, COOKIE, N_FIELDS };
  EmIngest *ingest = trace->ingest;
  EmProtoField fields[N_FFRT_FIELDS], marker[N_FIELDS];
  em_proto_read(item->body, fields);
  const gint32 pid = (gint32)fields[FFRT_PID].value;
  const EmUtid utid = em_threads_get(ingest->threads, (gint32)fields[FFRT_TID].value, pid);
  const EmStringId process_name = em_ingest_text(ingest, em_cursor_string(&fields[FFRT_PROCESS_NAME].bytes));
  em_threads_set_name(ingest->threads, utid, em_cursor_string(&fields[FFRT_THREAD_NAME].bytes));
  if (process_name)
    em_id_map_set(&trace->process_names, em_catalog_thread(ingest->catalog, utid)->upid, process_name);
  if (fields[FFRT_RAW].number)
    em_warn_about(&ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span("ffrt-profiler raw"));
  if (!em_proto_read(fields[FFRT_MARKER].bytes, marker) || !em_cursor_left(&marker[TYPE].bytes))
    return;
  const char type = (char)*marker[TYPE].bytes.at;
  const EmSpan label = em_cursor_string(&marker[LABEL].bytes);
  GString *text = g_string_assign(trace->text, em_label("%c|%d|", type, pid).text);
  g_string_append_len(text, label.start, (gssize)em_span_length(label));
  if (type != 'B' && type != 'E')
    g_string_append(text, em_label("|%" G_GINT64_FORMAT, (gint64)marker[COOKIE].value).text);
  em_trace_marker_decode(ingest, &(EmTraceEvent){item->ts, EM_NO_CPU, utid, .text = em_span(text->str)});
}
