#include "base/error.h"
#include "import/proto/counters.h"
#include "import/proto/ftrace-decoders.h"
#include "ingest/threads.h"

#define INTERRUPT_FLAGS 0x58 /* Hard, soft and non-maskable. */

enum { ROW_COMPACT = 253, ROW_LOSS, ROW_INTERRUPTION };

typedef struct __attribute__((packed)) {
  guint8 row, flags;
  guint16 cpu;
  gint32 tid, pid;
  EmStringId thread_name, symbol;
} Head;

EmFtraceEvents *em_ftrace_events_new(EmIngest *ingest, EmQueue *queue, EmDialect dialect) {
  EmFtraceEvents *events = g_new(EmFtraceEvents, 1);
  *events = (EmFtraceEvents){ingest, queue, dialect, .cpus = g_array_new(FALSE, FALSE, sizeof(EmFtraceCpu)),
                             .text = g_string_new(NULL)};
  for (guint row = 0; em_ftrace_decoders[row].name; row++)
    if (em_ftrace_decoders[row].numbers[dialect])
      em_id_map_set(&events->decoders, em_ftrace_decoders[row].numbers[dialect], row + 1);
  return events;
}

void em_ftrace_events_free(EmFtraceEvents *events) {
  em_id_map_clear(&events->decoders);
  em_id_map_clear(&events->hints);
  em_id_map_clear(&events->memories);
  g_array_unref(events->cpus);
  g_string_free(events->text, TRUE);
  g_free(events);
}

void em_ftrace_events_set_kernel(EmFtraceEvents *events, EmSpan release) {
  gint64 major = 0, minor = 0;
  if (em_span_take_int(&release, &major) && em_span_take(&release, ".") && em_span_take_int(&release, &minor))
    events->has_old_states = major < 4 || (major == 4 && minor < 14);
}

void em_ftrace_events_hint_process(EmFtraceEvents *events, gint32 tid, gint32 pid) {
  if (tid > 0 && pid > 0 && !em_id_map_get(&events->hints, tid))
    em_id_map_set(&events->hints, tid, pid);
}

gboolean em_ftrace_events_has_frequency(const EmFtraceEvents *events) {
  return events->has_frequency;
}

static gboolean add_cpu(EmFtraceEvents *events, guint64 cpu) {
  const EmFtraceCpu unknown = {.running.tid = -1};
  em_warn(&events->ingest->warnings, EM_WARN_BAD_RECORD, cpu >= EM_MAX_CPUS);
  while (cpu < EM_MAX_CPUS && events->cpus->len <= cpu)
    g_array_append_val(events->cpus, unknown);
  return cpu < EM_MAX_CPUS;
}

static void push(EmFtraceEvents *events, const EmFtraceOrigin *origin, guint8 row, EmStringId symbol,
                 EmCursor body) {
  const Head head = {row, origin->flags, origin->cpu, origin->tid, origin->pid, origin->thread_name, symbol};
  if (!add_cpu(events, origin->cpu))
    return;
  em_ftrace_cpu(events, origin->cpu)->last_queued = origin->stamp;
  em_queue_push(events->queue, EM_ITEM_FTRACE, origin->stamp, &head, sizeof head, body);
}

void em_ftrace_events_push(EmFtraceEvents *events, const EmFtraceOrigin *origin, const EmProtoField *event,
                           const EmIdMap *symbols) {
  const guint row = em_id_map_get(&events->decoders, event->number);
  if (!row) {
    em_warn_of_number(events->ingest, "ftrace", event->number);
    return;
  }
  const EmFtraceDecoder *decoder = &em_ftrace_decoders[row - 1];
  if (!decoder->decode) {
    em_warn_about(&events->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span(decoder->name));
    return;
  }
  events->has_frequency = events->has_frequency || g_str_equal(decoder->name, EM_COUNTER_FREQUENCY);
  push(events, origin, row - 1,
       decoder->symbol ? em_id_map_get(symbols, em_proto_get(event->bytes, decoder->symbol).value) : 0,
       event->bytes);
}

void em_ftrace_events_push_compact(EmFtraceEvents *events, const EmFtraceOrigin *origin,
                                   const EmCompactEvent *event) {
  push(events, origin, ROW_COMPACT, 0, em_cursor(event, sizeof *event));
}

void em_ftrace_events_push_loss(EmFtraceEvents *events, const EmFtraceOrigin *origin) {
  push(events, origin, ROW_LOSS, 0, em_cursor(NULL, 0));
}

void em_ftrace_events_interrupt(EmFtraceEvents *events) {
  for (guint cpu = 0; cpu < events->cpus->len; cpu++) {
    const EmFtraceOrigin origin = {em_ftrace_cpu(events, cpu)->last_queued, cpu, -1, -1};
    if (origin.stamp.clock)
      push(events, &origin, ROW_INTERRUPTION, 0, em_cursor(NULL, 0));
  }
}

void em_ftrace_events_read_stats(EmFtraceEvents *events, EmCursor stats, gboolean is_end) {
  enum { CPU = 1, OVERRUNS = 3, DROPS = 8, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  if (!em_proto_read(stats, fields) || !add_cpu(events, fields[CPU].value))
    return;
  EmFtraceCpu *cpu = em_ftrace_cpu(events, (gint64)fields[CPU].value);
  const gint64 lost = (gint64)((fields[OVERRUNS].value + fields[DROPS].value) & EM_TIME_MAX);
  if (is_end)
    em_warn(&events->ingest->warnings, EM_WARN_LOST_EVENTS, lost - cpu->lost);
  cpu->lost = lost;
}

static void apply_compact(EmFtraceEvents *events, EmTraceEvent *trace, EmItem *item) {
  EmCompactEvent event;
  em_item_take(item, &event, sizeof event);
  const char *name = em_catalog_text(events->ingest->catalog, event.name);
  const EmSchedTask task = {event.tid, event.priority, em_span(name ? name : "")},
                    running = em_ftrace_cpu(events, trace->cpu)->running;
  /* In place of a thread that is unknown stands the idle one, which has no states. */
  if (!event.is_waking)
    em_ftrace_switch(events, trace, (EmSwitch){running.tid < 0 ? (EmSchedTask){0} : running, task},
                     event.state);
  else
    em_sched_wake(events->ingest->sched, trace->ts, &task,
                  (EmWaker){em_threads_get(events->ingest->threads, running.tid, -1), trace->in_interrupt});
}

static void apply_message(EmFtraceEvent *event, const EmFtraceDecoder *decoder, EmCursor message) {
  if (!em_proto_read(message, event->fields)) {
    em_warn(&event->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (decoder->layout[0]) {
    EmProtoField ordered[G_N_ELEMENTS(decoder->layout)];
    for (guint i = 0; i < G_N_ELEMENTS(ordered); i++)
      ordered[i] = event->fields[decoder->layout[i]];
    memcpy(event->fields, ordered, sizeof ordered);
  }
  event->trace.name = em_span(decoder->name);
  if (!em_span_is(event->trace.name, "print")) /* Markers decide for themselves. */
    em_ingest_note_time(event->ingest, event->trace.ts);
  decoder->decode(event);
}

void em_ftrace_events_apply(EmFtraceEvents *events, EmItem *item) {
  EmIngest *ingest = events->ingest;
  Head head;
  em_item_take(item, &head, sizeof head);
  EmFtraceEvent event = {events,
                         ingest,
                         {item->ts, head.cpu, em_threads_get(ingest->threads, head.tid, head.pid),
                          .in_interrupt = (head.flags & INTERRUPT_FLAGS) != 0},
                         head.symbol};
  EmFtraceCpu *cpu = em_ftrace_cpu(events, head.cpu);
  if (head.thread_name && !em_catalog_thread(ingest->catalog, event.trace.utid)->name)
    em_threads_set_name(ingest->threads, event.trace.utid,
                        em_span(em_catalog_text(ingest->catalog, head.thread_name)));
  if (head.row == ROW_LOSS)
    em_warn_as(
        &ingest->warnings, "lost_stretches",
        N_("A CPU's buffer ran over while recording, so its events have gaps; record again with a larger buffer"),
        1, (EmSpan){0});
  if (head.row >= ROW_LOSS) {
    em_sched_lose(ingest->sched, head.cpu, cpu->latest, 0);
    cpu->running.tid = -1;
  } else if (head.row == ROW_COMPACT) {
    em_ingest_note_time(ingest, item->ts);
    apply_compact(events, &event.trace, item);
  } else {
    apply_message(&event, &em_ftrace_decoders[head.row], item->body);
  }
  cpu->latest = item->ts;
}
