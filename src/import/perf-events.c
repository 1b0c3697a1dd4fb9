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

static gint8 place_word(EmSampleHead *head, guint64 is_present) {
  return (gint8)(is_present ? head->count++ : -1);
}

static EmSampleHead lay_out_head(guint64 type) {
  EmSampleHead head = {0};
  head.id = place_word(&head, type & PERF_SAMPLE_IDENTIFIER);
  head.ip = place_word(&head, type & PERF_SAMPLE_IP);
  head.thread = place_word(&head, type & PERF_SAMPLE_TID);
  head.time = place_word(&head, type & PERF_SAMPLE_TIME);
  place_word(&head, type & PERF_SAMPLE_ADDR);
  const gint8 later_id = place_word(&head, type & PERF_SAMPLE_ID);
  if (head.id < 0)
    head.id = later_id;
  place_word(&head, type & PERF_SAMPLE_STREAM_ID);
  head.cpu = place_word(&head, type & PERF_SAMPLE_CPU);
  head.period = place_word(&head, type & PERF_SAMPLE_PERIOD);
  return head;
}

void em_perf_events_add(EmPerfEvents *events, EmCursor attributes, EmCursor ids) {
  EmPerfEvent event = {.uses = EM_SAMPLES_AS_PROFILE | EM_SAMPLES_AS_TRACE,
                       .type = em_cursor_u32(&attributes)};
  em_cursor_u32(&attributes);
  event.config = em_cursor_u64(&attributes);
  const guint64 period = em_cursor_u64(&attributes);
  event.sample_type = em_cursor_u64(&attributes);
  event.head = lay_out_head(event.sample_type);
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

/* The bytes that those of `fields` take which are in `present`; each is one word. */
static guint64 size_of(guint64 present, guint64 fields) {
  return sizeof(guint64) * __builtin_popcountll(present & fields);
}

/* `absent` if the index is negative or beyond the end. */
static inline guint64 word_at(EmCursor body, gssize index, guint64 absent) {
  return (gsize)index < em_cursor_left(&body) / sizeof(guint64)
             ? em_eight_bytes((const char *)body.at + index * sizeof(guint64))
             : absent;
}

/* All events of a recording put the id in the same place, so the first one's layout finds it. */
static inline EmPerfEvent *event_of_sample(const EmPerfEvents *events, EmCursor body) {
  const EmPerfEvent *first = (const void *)events->list->data;
  return em_perf_events_find(events, events->list->len > 1 ? word_at(body, first->head.id, 0) : 0);
}

static EmPerfEvent *event_of_trailer(const EmPerfEvents *events, EmCursor body) {
  const guint64 type = events->list->len > 1 ? g_array_index(events->list, EmPerfEvent, 0).sample_type : 0;
  const guint64 after =
      type & PERF_SAMPLE_IDENTIFIER ? 0 : size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  em_cursor_take(&body, em_cursor_left(&body) - after - sizeof(guint64));
  return em_perf_events_find(events,
                             type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) ? em_cursor_u64(&body) : 0);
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
  em_cursor_take(body, size_of(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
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
  EmPerfEvent *event = event_of_sample(events, body);
  if (!event)
    return FALSE;
  const guint64 type = event->sample_type;
  const EmCursor head = em_cursor_take(&body, event->head.count * sizeof(guint64)), none = {0};
  const guint64 thread = word_at(head, event->head.thread, G_MAXUINT64);
  /* Field by field, since zeroing all of it first takes as long as the rest. */
  sample->event = event;
  sample->ip = word_at(head, event->head.ip, 0);
  sample->has_ip = event->head.ip >= 0;
  sample->pid = (gint32)thread;
  sample->tid = (gint32)(thread >> 32);
  sample->ts = em_perf_convert_time(events, (gint64)word_at(head, event->head.time, G_MAXUINT64));
  sample->cpu = (gint32)word_at(head, event->head.cpu, G_MAXUINT64);
  sample->period = word_at(head, event->head.period, event->period);
  sample->chain = sample->raw = sample->registers = sample->stack = none;
  sample->is_32_bit = FALSE;
  sample->stack_id = 0;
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
  const EmPerfEvent *event = event_of_sample(events, body);
  return event ? em_perf_convert_time(events, (gint64)word_at(body, event->head.time, 0)) : 0;
}

gboolean em_perf_parse_trailer(const EmPerfEvents *events, EmCursor body, EmPerfSample *sample) {
  *sample =
      (EmPerfSample){.event = event_of_trailer(events, body), .pid = -1, .tid = -1, .ts = -1, .cpu = -1};
  if (!sample->event || !sample->event->has_id_trailer)
    return FALSE;
  const guint64 type = sample->event->sample_type;
  em_cursor_take(&body, em_cursor_left(&body) - size_of(type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                                  PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                                                  PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
  take_origin(events, &body, type, sample);
  return !body.failed;
}

gint64 em_perf_parse_time(const EmPerfEvents *events, EmCursor body) {
  EmPerfSample trailer;
  return em_perf_parse_trailer(events, body, &trailer) ? MAX(trailer.ts, 0) : 0;
}
