#include "import/perf-events.h"

#include <linux/perf_event.h>

/* Bits of perf_event_attr's flags, and one of read_format that older headers lack. */
enum {
  FLAG_FREQUENCY = 1 << 10,
  FLAG_SAMPLE_ID_ALL = 1 << 18,
  FLAG_USE_CLOCK_ID = 1 << 25,
  FLAG_CONTEXT_SWITCH = 1 << 26,
  FORMAT_LOST = 1 << 4
};

#define BRANCH_HARDWARE_INDEX (1 << 17)
#define BRANCH_COUNTERS (1 << 19)
/* hiperf's, on HongMeng kernels. */
#define SAMPLE_SERVER_PIDS (1U << 31)

void em_perf_events_add(EmPerfEvents *events, EmCursor attributes, EmCursor ids) {
  EmPerfEvent event = {.uses = EM_SAMPLES_AS_PROFILE | EM_SAMPLES_AS_TRACE,
                       .type = em_cursor_u32(&attributes)};
  em_cursor_u32(&attributes);
  event.config = em_cursor_u64(&attributes);
  const guint64 period = em_cursor_u64(&attributes);
  event.sample_type = em_cursor_u64(&attributes);
  event.read_format = em_cursor_u64(&attributes);
  const guint64 flags = em_cursor_u64(&attributes);
  em_cursor_take(&attributes, offsetof(struct perf_event_attr, branch_sample_type) -
                                  offsetof(struct perf_event_attr, wakeup_events));
  event.branch_type = em_cursor_u64(&attributes);
  event.user_registers = em_cursor_u64(&attributes);
  em_cursor_u32(&attributes); /* The size of the user stack. */
  const gint32 clock = (gint32)em_cursor_u32(&attributes);
  event.clock = flags & FLAG_USE_CLOCK_ID ? clock : -1;
  em_cursor_take(&attributes, offsetof(struct perf_event_attr, sample_max_stack) -
                                  offsetof(struct perf_event_attr, sample_regs_intr));
  const guint16 depth_limit = em_cursor_u16(&attributes);
  event.depth_limit = depth_limit ? depth_limit : PERF_MAX_STACK_DEPTH;
  event.has_switch_records = (flags & FLAG_CONTEXT_SWITCH) != 0;
  event.period = flags & FLAG_FREQUENCY ? 1 : MAX(period, 1);
  event.has_id_trailer = (flags & FLAG_SAMPLE_ID_ALL) != 0;
  g_array_append_val(events->list, event);
  while (em_cursor_left(&ids) >= sizeof(guint64))
    em_id_map_set(&events->by_id, em_cursor_u64(&ids), events->list->len);
}

EmPerfEvent *em_perf_events_find(const EmPerfEvents *events, guint64 id) {
  /* Records that perf made up itself carry the id 0. */
  const guint32 number =
      events->list->len == 1 || (id == 0 && events->list->len) ? 1 : em_id_map_get(&events->by_id, id);
  return number ? &g_array_index(events->list, EmPerfEvent, number - 1) : NULL;
}

char *em_perf_event_make_name(const EmPerfEvent *event) {
  static const char *const hardware[] = {
      "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
      "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
  static const char *const software[] = {
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
  if (event->type == PERF_TYPE_HARDWARE && event->config < G_N_ELEMENTS(hardware))
    return g_strdup(hardware[event->config]);
  if (event->type == PERF_TYPE_SOFTWARE && event->config < G_N_ELEMENTS(software))
    return g_strdup(software[event->config]);
  return g_strdup_printf("type%u/0x%" G_GINT64_MODIFIER "x", event->type, event->config);
}

/* The bytes that those of `fields` take which are in `present`; each is one word. The loop unrolls, where
 * counting bits would be a call on x86-64. */
static inline guint64 size_of(guint64 present, guint64 fields) {
  guint64 size = 0;
#pragma GCC unroll 6
  for (; fields; fields &= fields - 1)
    size += present & fields & -fields ? sizeof(guint64) : 0;
  return size;
}

static guint64 word_at(EmCursor body, guint64 offset) {
  em_cursor_take(&body, offset);
  return em_cursor_u64(&body);
}

/* All events of a recording put the id in the same place, so the first one's layout finds it. */
static EmPerfEvent *event_of(const EmPerfEvents *events, EmCursor body, gboolean is_sample) {
  if (events->list->len <= 1)
    return em_perf_events_find(events, 0);
  const guint64 type = g_array_index(events->list, EmPerfEvent, 0).sample_type,
                last = em_cursor_left(&body) - sizeof(guint64);
  if (type & PERF_SAMPLE_IDENTIFIER)
    return em_perf_events_find(events, word_at(body, is_sample ? 0 : last));
  if (!(type & PERF_SAMPLE_ID))
    return em_perf_events_find(events, 0);
  return em_perf_events_find(
      events, word_at(body, is_sample ? size_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                          PERF_SAMPLE_ADDR)
                                      : last - size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
}

static void skip_counts(EmCursor *body, guint64 format) {
  const guint64 count = format & PERF_FORMAT_GROUP ? em_cursor_u64(body) : 1;
  em_cursor_take(body, size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  em_cursor_take_items(body, count, sizeof(guint64) + size_of(format, PERF_FORMAT_ID | FORMAT_LOST));
}

static void take_origin(const EmPerfEvents *events, EmCursor *body, guint64 type, EmPerfSample *sample) {
  if (type & PERF_SAMPLE_TID) {
    sample->pid = (gint32)em_cursor_u32(body);
    sample->tid = (gint32)em_cursor_u32(body);
  }
  if (type & PERF_SAMPLE_TIME)
    sample->ts = em_perf_convert_time(events, (gint64)em_cursor_u64(body));
  em_cursor_take(body, size_of(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
  if (type & PERF_SAMPLE_CPU)
    sample->cpu = (gint32)em_cursor_u64(body);
}

static void skip_branches(EmCursor *body, guint64 type) {
  const guint64 count = em_cursor_u64(body);
  em_cursor_take(body, size_of(type, BRANCH_HARDWARE_INDEX));
  em_cursor_take_items(body, count, sizeof(struct perf_branch_entry) + size_of(type, BRANCH_COUNTERS));
}

/* A stack's field has a fixed size, and ends with the number of bytes that were filled. */
static void take_user_state(EmCursor *body, const EmPerfEvent *event, EmPerfSample *sample) {
  if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
    skip_branches(body, event->branch_type);
  const guint64 abi = event->sample_type & PERF_SAMPLE_REGS_USER ? em_cursor_u64(body) : 0;
  sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
  sample->registers =
      em_cursor_take(body, abi ? sizeof(guint64) * __builtin_popcountll(event->user_registers) : 0);
  if (event->sample_type & SAMPLE_SERVER_PIDS)
    em_cursor_take_items(body, em_cursor_u64(body), sizeof(guint64));
  const guint64 size = event->sample_type & PERF_SAMPLE_STACK_USER ? em_cursor_u64(body) : 0;
  EmCursor field = em_cursor_take(body, size);
  const guint64 filled = size ? em_cursor_u64(body) : 0;
  sample->stack = em_cursor_take(&field, MIN(filled, size));
}

gboolean em_perf_parse_sample(const EmPerfEvents *events, EmCursor body, EmPerfSample *sample) {
  static const EmPerfSample absent = {.pid = -1, .tid = -1, .ts = -1, .cpu = -1};
  *sample = absent;
  sample->event = event_of(events, body, TRUE);
  if (!sample->event)
    return FALSE;
  const guint64 type = sample->event->sample_type;
  em_cursor_take(&body, size_of(type, PERF_SAMPLE_IDENTIFIER));
  sample->has_ip = (type & PERF_SAMPLE_IP) != 0;
  if (sample->has_ip)
    sample->ip = em_cursor_u64(&body);
  take_origin(events, &body, type, sample);
  sample->period = type & PERF_SAMPLE_PERIOD ? em_cursor_u64(&body) : sample->event->period;
  if (type & PERF_SAMPLE_READ)
    skip_counts(&body, sample->event->read_format);
  if (type & PERF_SAMPLE_CALLCHAIN)
    sample->chain = em_cursor_take_items(&body, em_cursor_u64(&body), sizeof(guint64));
  if (type & PERF_SAMPLE_RAW)
    sample->raw = em_cursor_take(&body, em_cursor_u32(&body));
  if (type & PERF_SAMPLE_STACK_USER || events->has_stack_ids)
    take_user_state(&body, sample->event, sample);
  if (events->has_stack_ids && !em_cursor_left(&sample->chain) && em_cursor_left(&body) >= sizeof(guint64))
    sample->stack_id = em_cursor_u64(&body);
  return !body.failed;
}

gint64 em_perf_parse_sample_time(const EmPerfEvents *events, EmCursor body) {
  const EmPerfEvent *event = event_of(events, body, TRUE);
  if (!event || !(event->sample_type & PERF_SAMPLE_TIME))
    return 0;
  const guint64 offset =
      size_of(event->sample_type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
  return em_perf_convert_time(events, (gint64)word_at(body, offset));
}

gboolean em_perf_parse_trailer(const EmPerfEvents *events, EmCursor body, EmPerfSample *sample) {
  *sample = (EmPerfSample){.event = event_of(events, body, FALSE), .pid = -1, .tid = -1, .ts = -1, .cpu = -1};
  if (!sample->event || !sample->event->has_id_trailer)
    return FALSE;
  const guint64 type = sample->event->sample_type;
  em_cursor_take(&body, em_cursor_left(&body) - size_of(type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                                  PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                                                  PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
  take_origin(events, &body, type & ~(guint64)PERF_SAMPLE_ADDR, sample);
  return !body.failed;
}

gint64 em_perf_parse_time(const EmPerfEvents *events, EmCursor body) {
  EmPerfSample trailer;
  return em_perf_parse_trailer(events, body, &trailer) ? MAX(trailer.ts, 0) : 0;
}
