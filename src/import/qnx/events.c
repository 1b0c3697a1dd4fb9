#include "import/qnx/events.h"

#include "base/error.h"
#include "base/units.h"
#include "import/qnx/calls.h"
#include "ingest/sorter.h"

#define SORT_BUDGET (64 << 20)
#define WRAP (G_GINT64_CONSTANT(1) << 32)
/* How many cycles an event may be written after a later one of its CPU. */
#define LATENESS (WRAP / 16)
/* Before QNX 7, the number of a buffer has only these bits. */
#define SEQUENCE_MASK 0x7ff

typedef struct {
  gint64 time; /* Of its last event; 0 before the first. */
  guint32 sequence;
  gboolean has_sequence;
  guint64 created; /* The pid and tid of its last event, if that created a thread. */
} Cpu;

struct EmQnxEvents {
  EmIngest *ingest;
  EmSorter *sorter;
  gint64 frequency, release, cpu_count;
  /* Events may come before the first that has the high bits of the counter. So time is counted from a wrap
   * before the first event, and `origin` is added in the end. */
  gint64 now, origin;
  gboolean has_origin, marks_inventory;
  guint32 cpu, sequence; /* Of the last event, and of the last buffer. */
  EmStringId create;
  Cpu cpus[EM_QNX_CPUS];
};

EmQnxEvents *em_qnx_events_new(EmIngest *ingest) {
  EmQnxEvents *events = g_new0(EmQnxEvents, 1);
  events->ingest = ingest;
  events->sorter = em_sorter_new(SORT_BUDGET);
  events->origin = -WRAP;
  events->create = em_ingest_text(ingest, em_span("CREATE"));
  em_catalog_set(ingest->catalog, EM_KEY_CLOCK, em_span("qnx-cycles"));
  em_catalog_set(ingest->catalog, EM_KEY_KERNEL, em_span("QNX"));
  return events;
}

void em_qnx_events_free(EmQnxEvents *events) {
  em_sorter_free(events->sorter);
  g_free(events);
}

void em_qnx_events_set_header(EmQnxEvents *events, EmSpan key, EmSpan value) {
  EmCatalog *catalog = events->ingest->catalog;
  gint64 number = 0;
  if (em_span_is(key, "CYCLES_PER_SEC") && em_span_to_int(value, &number) && number > 0) {
    events->frequency = number;
  } else if (em_span_is(key, "CPU_NUM") && em_span_to_int(value, &number) && number > 0) {
    events->cpu_count = MIN(number, EM_QNX_CPUS);
    em_catalog_set_int(catalog, EM_KEY_CPUS, events->cpu_count);
  } else if (em_span_is(key, "NODENAME")) {
    em_catalog_set(catalog, EM_KEY_HOST, value);
  } else if (em_span_is(key, "MACHINE")) {
    em_catalog_set(catalog, EM_KEY_ARCHITECTURE, value);
  } else if (em_span_is(key, "SYS_RELEASE")) {
    g_autofree char *kernel = g_strdup_printf("QNX %.*s", (int)em_span_length(value), value.start);
    em_catalog_set(catalog, EM_KEY_KERNEL, em_span(kernel));
    em_span_take_int(&value, &events->release);
  }
}

gint64 em_qnx_events_release(const EmQnxEvents *events) {
  return events->release;
}

static void move_to(EmQnxEvents *events, guint32 cpu, gint64 time) {
  events->now = events->cpus[cpu].time = CLAMP(time, -EM_TIME_MAX, EM_TIME_MAX);
  events->cpu = cpu;
  events->cpu_count = MAX(events->cpu_count, cpu + 1);
}

/* Another CPU's buffer may go back further, but not behind that CPU's own last event. */
void em_qnx_events_tick(EmQnxEvents *events, guint32 cpu, guint32 stamp) {
  const gint64 earliest = MAX(events->cpus[cpu].time - LATENESS, events->now - WRAP / 2);
  move_to(events, cpu, events->now ? earliest + (guint32)(stamp - (guint32)earliest) : WRAP + stamp);
}

void em_qnx_events_set_time(EmQnxEvents *events, guint32 cpu, guint64 cycles) {
  cycles = MIN(cycles, EM_TIME_MAX);
  if (!events->has_origin) {
    em_qnx_events_tick(events, cpu, (guint32)cycles);
    events->origin = (gint64)cycles - events->now;
    events->has_origin = TRUE;
  }
  move_to(events, cpu, (gint64)cycles - events->origin);
}

gint64 em_qnx_events_now(const EmQnxEvents *events) {
  return events->now;
}

/* The inventory gives each thread as a creation and then its state. Only QNX 8 marks it, and not in text. */
void em_qnx_events_add(EmQnxEvents *events, gint64 time, EmQnxEvent event) {
  Cpu *cpu = &events->cpus[event.cpu];
  const guint64 thread = em_pair(event.pid, event.tid);
  if (event.kind == EM_QNX_STATE) {
    events->marks_inventory |= event.is_inventory;
    event.is_inventory |= !events->marks_inventory && cpu->created == thread;
    cpu->created = event.name == events->create ? thread : 0;
  } else if (event.kind != EM_QNX_THREAD_NAME) {
    cpu->created = 0;
  }
  event.ts = time;
  em_sorter_push(events->sorter, time, &event, sizeof event);
}

static gboolean follows(guint32 sequence, guint32 previous) {
  return ((sequence - previous) & SEQUENCE_MASK) <= 1;
}

/* QNX 8 numbers the buffers of each CPU, and earlier kernels those of all together. */
void em_qnx_events_begin_buffer(EmQnxEvents *events, guint32 cpu, guint32 sequence) {
  Cpu *own = &events->cpus[cpu];
  if (own->has_sequence && !follows(sequence, own->sequence) &&
      (events->release >= 8 || !follows(sequence, events->sequence)))
    em_qnx_events_add(events, events->now, (EmQnxEvent){.kind = EM_QNX_LOSS, .cpu = cpu});
  events->sequence = own->sequence = sequence;
  own->has_sequence = TRUE;
}

/* Negative for a time that cannot be. */
static gint64 to_nanoseconds(gint64 cycles, gint64 frequency) {
  if (cycles < 0 || cycles / frequency >= EM_TIME_MAX / EM_SECOND || frequency > 18 * EM_SECOND)
    return -1;
  return cycles / frequency * EM_SECOND + (gint64)((guint64)(cycles % frequency) * EM_SECOND / frequency);
}

gboolean em_qnx_events_finish(EmQnxEvents *events, GError **error) {
  EmIngest *ingest = events->ingest;
  g_autoptr(EmQnxThreads) threads = em_qnx_threads_new(ingest, events->cpu_count, events->release);
  em_warn(&ingest->warnings, EM_WARN_CLOCK_UNIT, !events->frequency);
  gboolean is_first = TRUE;
  for (EmCursor record; em_sorter_pop(events->sorter, G_MAXINT64, &record); is_first = FALSE) {
    EmQnxEvent event;
    memcpy(&event, record.at, sizeof event);
    if (is_first && !events->has_origin && event.ts < WRAP)
      events->origin = 0;
    event.ts = to_nanoseconds((gint64)((guint64)event.ts + events->origin),
                              events->frequency ? events->frequency : EM_SECOND);
    if (event.ts < 0) {
      em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
      continue;
    }
    em_ingest_note_time(ingest, event.ts);
    if (!em_qnx_threads_follow(threads, &event))
      em_qnx_calls_follow(threads, &event);
    threads->cpus[event.cpu].latest = event.ts;
  }
  em_qnx_threads_finish(threads);
  return em_sorter_check(events->sorter, error);
}
