/* tracelogger's .kev: "TRACE_KEY::value" pairs, a copy of the system page, and slots of four words. A slot
 * has a header, the low half of the cycle counter and two words of data. A longer event takes several slots
 * with the same header and time, between which other events may stand. The numbers are those of
 * <sys/trace.h>. */
#include "base/error.h"
#include "base/units.h"
#include "import/formats.h"
#include "import/qnx/events.h"
#include "import/qnx/names.h"

#define SIGNATURE "TRACE_HEADER_BEGIN::"
#define HEADER_END "TRACE_HEADER_END::"
#define HEADER_MAX (64 << 10)
#define SLOT_SIZE 16
#define DATA_SIZE 8
/* Of an event's data, which leaves room for a path. */
#define KEPT_BYTES 1024
/* How many long events may be under way at once. */
#define OPEN_MAX (2 * EM_QNX_CPUS)

#define INVENTORY_FLAG 0x10000
#define IDENTITY_MASK 0x3f007fff /* The CPU, the class and the event. */
#define CALLS 128
#define STATES 64

enum { WHOLE, FIRST, MIDDLE, LAST };
enum { EMPTY, CONTROL, KERNEL_CALL, INTERRUPT, PROCESS_OR_THREAD, SYSTEM, USER, COMMUNICATION };
enum { CONTROL_TIME = 1, CONTROL_BUFFER = 2, CONTROL_DROPPED = 8 };
enum { PROCESS_CREATE = 1, PROCESS_DESTROY, PROCESS_CREATE_NAME, PROCESS_DESTROY_NAME, THREAD_NAME };

typedef struct {
  guint32 header, stamp;
  gint64 time;
  gsize size; /* 0 while it is not in use. */
  char data[KEPT_BYTES];
} Raw;

typedef struct {
  EmIngest *ingest;
  EmQnxEvents *events;
  gboolean is_big_endian;
  EmStringId states[STATES], calls[CALLS];
  guint open_count; /* None of `open` beyond these is in use. */
  Raw open[OPEN_MAX];
} Kev;

static guint32 word_at(const Kev *kev, const char *data, gsize index) {
  guint32 word = 0;
  memcpy(&word, data + index * sizeof word, sizeof word);
  return kev->is_big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

static EmStringId text_at(const Kev *kev, const Raw *raw, gsize offset) {
  EmSpan rest = {raw->data + offset, raw->data + raw->size};
  const EmSpan text = em_span_take_until(&rest, '\0');
  return em_span_is_empty(text) ? 0 : em_ingest_text(kev->ingest, text);
}

static gboolean read_process_or_thread(Kev *kev, const Raw *raw, guint code, EmQnxEvent *event) {
  if (code < STATES) {
    event->kind = EM_QNX_STATE;
    event->name = kev->states[code];
    event->value = raw->size > DATA_SIZE ? (gint32)word_at(kev, raw->data, 2) : -1;
    return event->name != 0;
  }
  const guint kind = code / STATES;
  event->name = text_at(kev, raw, DATA_SIZE);
  event->kind = kind == THREAD_NAME                                     ? EM_QNX_THREAD_NAME
                : kind == PROCESS_CREATE || kind == PROCESS_CREATE_NAME ? EM_QNX_PROCESS
                                                                        : EM_QNX_PROCESS_END;
  if (kind != THREAD_NAME) {
    event->value = event->pid;
    event->pid = event->tid;
  }
  return code % STATES == 0 && kind <= THREAD_NAME;
}

/* A call that fails leaves -1 and the errno. The next higher bit marks the 64-bit form. */
static gboolean read_call(const Kev *kev, guint code, EmQnxEvent *event) {
  const guint stage = code / CALLS % 4;
  event->kind = stage == 0 ? EM_QNX_CALL : stage == 1 ? EM_QNX_CALL_EXIT : EM_QNX_CALL_INTERRUPTED;
  event->name = kev->calls[code % CALLS];
  event->value = event->pid == G_MAXUINT32 ? (gint64)event->tid : -1;
  return TRUE;
}

static gboolean read_interrupt(guint code, EmQnxEvent *event) {
  static const EmQnxKind kinds[] = {[1] = EM_QNX_INTERRUPT,
                                    EM_QNX_INTERRUPT_EXIT,
                                    EM_QNX_HANDLER,
                                    EM_QNX_HANDLER_EXIT,
                                    [7] = EM_QNX_INTERRUPT_DELIVER};
  event->kind = code < G_N_ELEMENTS(kinds) ? kinds[code] : kinds[0];
  event->value = event->kind == EM_QNX_HANDLER ? event->tid : event->pid;
  return event->kind != kinds[0];
}

static gboolean read_communication(const Kev *kev, guint code, EmQnxEvent *event) {
  enum { SEND, SEND_PULSE, RECEIVE, RECEIVE_PULSE, REPLY = 10, ERROR };
  const guint32 first = event->pid;
  event->pid = event->tid;
  event->value = event->tid = first;
  event->kind = code == SEND ? EM_QNX_SEND : code == RECEIVE ? EM_QNX_RECEIVE : EM_QNX_REPLY;
  if (code == SEND_PULSE || code == RECEIVE_PULSE) {
    event->kind = EM_QNX_PULSE;
    event->name = em_ingest_text(kev->ingest, em_span(code == SEND_PULSE ? "SND_PULSE" : "REC_PULSE"));
  }
  return code <= RECEIVE_PULSE || code == REPLY || code == ERROR;
}

static void read_control(Kev *kev, const Raw *raw, guint code, EmQnxEvent event) {
  if (code == CONTROL_TIME) {
    em_qnx_events_set_time(kev->events, event.cpu, em_pair(event.pid, event.tid));
    em_qnx_events_tick(kev->events, event.cpu, raw->stamp);
  } else if (code == CONTROL_BUFFER) {
    em_qnx_events_begin_buffer(kev->events, event.cpu, event.pid);
  } else if (code == CONTROL_DROPPED) {
    em_qnx_events_add(kev->events, raw->time,
                      (EmQnxEvent){.kind = EM_QNX_LOSS, .cpu = event.cpu, .value = event.pid});
  }
}

static guint32 cpu_of(guint32 header) {
  return header >> 24 & (EM_QNX_CPUS - 1);
}

static void read_event(Kev *kev, const Raw *raw) {
  static const char *const classes[] = {"",         "CONTROL", "KER_CALL", "INTERRUPT", "THREAD", "SYSTEM",
                                        "USREVENT", "COMM",    "QUIP",     "SEC",       "QVM"};
  const guint class = raw->header >> 10 & 0x1f, code = raw->header & 0x3ff;
  EmQnxEvent event = {.pid = word_at(kev, raw->data, 0),
                      .tid = word_at(kev, raw->data, 1),
                      .cpu = cpu_of(raw->header),
                      .is_inventory = (raw->header & INVENTORY_FLAG) != 0};
  if (class == USER) {
    event.kind = EM_QNX_USER;
    event.value = code;
    event.name = raw->size > DATA_SIZE ? text_at(kev, raw, 0) : 0;
  }
  if (class == CONTROL)
    read_control(kev, raw, code, event);
  else if (class == USER || (class == KERNEL_CALL && read_call(kev, code, &event)) ||
           (class == INTERRUPT && read_interrupt(code, &event)) ||
           (class == PROCESS_OR_THREAD && read_process_or_thread(kev, raw, code, &event)) ||
           (class == COMMUNICATION && read_communication(kev, code, &event)))
    em_qnx_events_add(kev->events, raw->time, event);
  else
    em_warn_about(&kev->ingest->warnings, EM_WARN_IGNORED_EVENT, 1,
                  em_span(class < G_N_ELEMENTS(classes) ? classes[class] : ""));
}

/* Where all places are taken, the oldest event never ended. */
static Raw *find_place(Kev *kev) {
  Raw *oldest = kev->open;
  for (Raw *raw = kev->open; raw < kev->open + OPEN_MAX; raw++) {
    if (!raw->size) {
      kev->open_count = MAX(kev->open_count, raw - kev->open + 1);
      return raw;
    }
    oldest = raw->time < oldest->time ? raw : oldest;
  }
  em_warn(&kev->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  return oldest;
}

static Raw *find_open(Kev *kev, guint32 header, guint32 stamp) {
  for (Raw *raw = kev->open + kev->open_count; raw-- > kev->open;)
    if (raw->size && raw->stamp == stamp && !((raw->header ^ header) & IDENTITY_MASK))
      return raw;
  return NULL;
}

static void read_slot(Kev *kev, const char *slot) {
  const guint32 header = word_at(kev, slot, 0), stamp = word_at(kev, slot, 1), part = header >> 30;
  if (!header)
    return;
  Raw *raw = part <= FIRST ? find_place(kev) : find_open(kev, header, stamp);
  if (!raw) {
    em_warn(&kev->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (part <= FIRST) {
    em_qnx_events_tick(kev->events, cpu_of(header), stamp);
    raw->header = header;
    raw->stamp = stamp;
    raw->time = em_qnx_events_now(kev->events);
    raw->size = 0;
  }
  if (raw->size < KEPT_BYTES) {
    memcpy(raw->data + raw->size, slot + SLOT_SIZE - DATA_SIZE, DATA_SIZE);
    raw->size += DATA_SIZE;
  }
  if (part == WHOLE || part == LAST) {
    read_event(kev, raw);
    raw->size = 0;
  }
}

/* Returns the length of the system page. Nothing stands between a value and the next key. */
static gint64 read_header(Kev *kev, EmSpan header) {
  gint64 page_size = 0;
  while (em_span_take(&header, "TRACE_")) {
    const EmSpan key = em_span_take_until(&header, ':');
    em_span_take(&header, ":");
    const char *next = em_span_find(header, "TRACE_");
    EmSpan value = {header.start, next ? next : header.end};
    header.start = value.end;
    while (value.end > value.start && (guchar)value.end[-1] <= ' ')
      value.end--;
    value = em_span_trim(value);
    kev->is_big_endian |= em_span_is(key, "BIG_ENDIAN") && em_span_is(value, "TRUE");
    if (em_span_is(key, "SYSPAGE_LEN"))
      em_span_to_int(value, &page_size);
    em_qnx_events_set_header(kev->events, key, value);
  }
  return page_size;
}

static void intern_names(Kev *kev) {
  const gint64 release = em_qnx_events_release(kev->events);
  for (guint i = 0; i < CALLS; i++) {
    const EmSpan call = em_qnx_call_name(release, i), state = em_qnx_state_name(release, i);
    const EmLabel number = em_label("KER_%02u", i);
    kev->calls[i] = em_ingest_text(kev->ingest, em_span_is_empty(call) ? em_span(number.text) : call);
    if (!em_span_is_empty(state))
      kev->states[i] = em_ingest_text(kev->ingest, state);
  }
}

static int probe(EmSpan head) {
  return em_span_has_prefix(head, SIGNATURE) ? EM_PROBE_CERTAIN : 0;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmQnxEvents) events = em_qnx_events_new(ingest);
  g_autofree Kev *kev = g_new0(Kev, 1);
  kev->ingest = ingest;
  kev->events = events;
  const EmSpan head = em_input_peek(input, HEADER_MAX);
  const char *end = em_span_find(head, HEADER_END);
  const gint64 page_size = end ? read_header(kev, (EmSpan){head.start, end}) : -1;
  if (page_size < 0 || !em_input_skip(input, end - head.start + strlen(HEADER_END) + page_size))
    return em_fail(error, EM_ERROR_INPUT, _("it is cut off or damaged before any data"));
  intern_names(kev);
  EmSpan data;
  for (; em_span_length(data = em_input_peek(input, SLOT_SIZE)) >= SLOT_SIZE; em_input_skip(input, SLOT_SIZE))
    read_slot(kev, data.start);
  input->is_cut |= !em_span_is_empty(data);
  for (guint i = 0; i < kev->open_count; i++)
    em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, kev->open[i].size != 0);
  return em_qnx_events_finish(events, error);
}

const EmFormat em_format_qnx_kev = {"qnx-kev", probe, decode};
