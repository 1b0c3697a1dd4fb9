#include "import/perf-tracepoints.h"

#include "import/trace-events.h"
#include "import/tracepoint-format.h"
#include "ingest/flows.h"
#include "ingest/sched.h"

#define SIGNATURE "\027\010\104tracing"
#define MAX_FIELDS 7
/* In common_flags: in a hard, a soft or a non-maskable interrupt. */
#define INTERRUPT_FLAGS (0x08 | 0x10 | 0x40)

typedef enum { SWITCH, WAKING, WAKEUP, FIRST_WAKEUP, BLOCKED, POWER, TRANSACTION, RECEPTION } Meaning;

static const struct {
  const char *name;
  Meaning meaning;
  const char *fields[MAX_FIELDS];
} wanted[] = {
    {"sched_switch",
     SWITCH,
     {"prev_pid", "prev_prio", "prev_comm", "next_pid", "next_prio", "next_comm", "prev_state"}},
    {"sched_waking", WAKING, {"pid", "prio", "comm", "common_flags"}},
    {"sched_wakeup", WAKEUP, {"pid", "prio", "comm", "common_flags"}},
    {"sched_wakeup_new", FIRST_WAKEUP, {"pid", "prio", "comm", "common_flags"}},
    {"sched_blocked_reason", BLOCKED, {"pid", "io_wait"}},
    {"binder_transaction", TRANSACTION, {"debug_id", "target_node", "to_proc", "reply", "flags", "code"}},
    {"binder_transaction_received", RECEPTION, {"debug_id"}},
    {EM_COUNTER_FREQUENCY, POWER, {"state", "cpu_id"}},
    {EM_COUNTER_IDLE, POWER, {"state", "cpu_id"}},
};

typedef struct {
  char *name;
  char *format; /* NULL unless it is wanted. */
  guint kind;   /* Its entry of `wanted`. */
  Meaning meaning;
  EmTraceField fields[MAX_FIELDS];
} Layout;

struct EmTracepoints {
  EmIngest *ingest;
  GArray *layouts;
  EmIdMap by_id;  /* To an index of `layouts`, and one more. */
  EmIdMap states; /* From sched_switch's bits to their letters. */
};

static void clear_layout(gpointer layout) {
  g_free(((Layout *)layout)->name);
  g_free(((Layout *)layout)->format);
}

EmTracepoints *em_tracepoints_new(EmIngest *ingest) {
  EmTracepoints *tracepoints = g_new0(EmTracepoints, 1);
  tracepoints->ingest = ingest;
  tracepoints->layouts = g_array_new(FALSE, FALSE, sizeof(Layout));
  g_array_set_clear_func(tracepoints->layouts, clear_layout);
  return tracepoints;
}

void em_tracepoints_free(EmTracepoints *tracepoints) {
  g_array_unref(tracepoints->layouts);
  em_id_map_clear(&tracepoints->by_id);
  em_id_map_clear(&tracepoints->states);
  g_free(tracepoints);
}

static void find_fields(Layout *layout, guint kind, EmSpan text) {
  for (int i = 0; i < MAX_FIELDS && wanted[kind].fields[i]; i++)
    if (!em_format_find_field(text, wanted[kind].fields[i], &layout->fields[i]))
      return;
  layout->format = em_span_dup(text);
  layout->kind = kind;
  layout->meaning = wanted[kind].meaning;
}

/* A layout starts "name: NAME\nID: NUMBER\n". */
void em_tracepoints_add_layout(EmTracepoints *tracepoints, const char *subsystem, EmSpan text) {
  EmSpan rest = text, name = em_span_take_until(&rest, '\n');
  gint64 id = 0;
  if (!em_span_take(&name, "name: ") || !em_span_take(&rest, "ID: ") || !em_span_take_int(&rest, &id))
    return;
  Layout layout = {.name = g_strdup_printf("%s:%.*s", subsystem, (int)em_span_length(name), name.start)};
  for (guint i = 0; i < G_N_ELEMENTS(wanted); i++)
    if (em_span_is(name, wanted[i].name))
      find_fields(&layout, i, text);
  em_id_map_set(&tracepoints->by_id, id, g_array_append_val(tracepoints->layouts, layout)->len);
}

static void add_subsystem(EmTracepoints *tracepoints, EmCursor *data, EmSpan name) {
  g_autofree char *subsystem = em_span_dup(name);
  for (guint32 count = em_cursor_u32(data); count > 0 && !data->failed; count--)
    em_tracepoints_add_layout(tracepoints, subsystem, em_cursor_padded_string(data, em_cursor_u64(data)));
}

void em_tracepoints_add_layouts(EmTracepoints *tracepoints, EmCursor data) {
  if (!em_span_has_prefix(em_cursor_string(&data), SIGNATURE))
    return;
  em_cursor_uint(&data, 1);                       /* The byte order, which is the file's. */
  em_cursor_uint(&data, 1);                       /* The size of a long, which each field repeats. */
  em_cursor_u32(&data);                           /* The page size. */
  for (int headers = 0; headers < 2; headers++) { /* "header_page" and "header_event". */
    em_cursor_string(&data);
    em_cursor_take(&data, em_cursor_u64(&data));
  }
  add_subsystem(tracepoints, &data, em_span("ftrace"));
  for (guint32 count = em_cursor_u32(&data); count > 0 && !data.failed; count--)
    add_subsystem(tracepoints, &data, em_cursor_string(&data));
}

static const Layout *find_layout(const EmTracepoints *tracepoints, guint64 id) {
  const guint32 number = em_id_map_get(&tracepoints->by_id, id);
  return number ? &g_array_index(tracepoints->layouts, Layout, number - 1) : NULL;
}

char *em_tracepoints_name(const EmTracepoints *tracepoints, guint64 id) {
  const Layout *layout = find_layout(tracepoints, id);
  return layout ? g_strdup(layout->name) : NULL;
}

/* The bytes of a field. Reading past the record sets `raw->failed`. */
static inline EmCursor field_bytes(EmCursor *raw, const EmTraceField *field) {
  EmCursor rest = *raw;
  em_cursor_take(&rest, field->offset);
  EmCursor bytes = em_cursor_take(&rest, field->size);
  if (field->is_dynamic) {
    const guint32 place = em_cursor_u32(&bytes);
    rest = *raw;
    em_cursor_take(&rest, (place & 0xffff) + (field->is_relative ? (guint64)field->offset + field->size : 0));
    bytes = em_cursor_take(&rest, place >> 16);
  }
  raw->failed |= bytes.failed;
  return bytes;
}

static G_GNUC_NO_INLINE gint64 read_odd_number(EmCursor *raw, const EmTraceField *field) {
  EmCursor bytes = field_bytes(raw, field);
  const gsize size = em_cursor_left(&bytes);
  return size == sizeof(gint32)   ? (gint32)em_cursor_u32(&bytes)
         : size >= sizeof(gint64) ? (gint64)em_cursor_u64(&bytes)
         : size >= sizeof(gint16) ? em_cursor_u16(&bytes)
                                  : (gint64)em_cursor_uint(&bytes, 1);
}

static inline gboolean is_in_place(const EmCursor *raw, const EmTraceField *field, guint size) {
  return field->size == size && !field->is_dynamic && (gsize)field->offset + size <= em_cursor_left(raw);
}

static inline gint64 read_number(EmCursor *raw, const EmTraceField *field) {
  gint32 value = 0;
  if (!is_in_place(raw, field, sizeof value))
    return read_odd_number(raw, field);
  memcpy(&value, raw->at + field->offset, sizeof value);
  return GINT32_FROM_LE(value);
}

/* Eight if none is NUL. */
static inline guint count_before_nul(const char *at) {
  const guint64 word = em_eight_bytes(at), nuls = (word - EM_EACH_BYTE(1)) & ~word & EM_EACH_BYTE(0x80);
  return nuls ? __builtin_ctzll(nuls) / 8 : 8;
}

static inline EmSpan read_name(EmCursor *raw, const EmTraceField *field) {
  if (!is_in_place(raw, field, 2 * sizeof(guint64))) {
    EmCursor bytes = field_bytes(raw, field);
    return em_cursor_string(&bytes);
  }
  const char *name = (const char *)raw->at + field->offset;
  const guint first = count_before_nul(name);
  return (EmSpan){name, name + first + (first == 8 ? count_before_nul(name + 8) : 0)};
}

static inline void read_task(EmCursor *raw, const EmTraceField *fields, EmSchedTask *task) {
  task->tid = read_number(raw, &fields[0]);
  task->priority = read_number(raw, &fields[1]);
  task->name = read_name(raw, &fields[2]);
}

static EmSpan spell_state(EmTracepoints *tracepoints, const Layout *layout, gint64 bits) {
  EmStringId state = em_id_map_get(&tracepoints->states, bits);
  if (!state) {
    g_autofree char *letters = em_format_spell_state(em_span(layout->format), bits);
    state = em_ingest_text(tracepoints->ingest, em_span(letters));
    em_id_map_set(&tracepoints->states, bits, state);
  }
  return em_span(em_catalog_text(tracepoints->ingest->catalog, state));
}

/* Of the tracepoints whose fields are all numbers. */
static gboolean decode_numbers(EmIngest *ingest, const Layout *layout, const EmPerfSample *sample,
                               EmUtid utid) {
  EmCursor raw = sample->raw;
  gint64 values[MAX_FIELDS] = {0};
  for (int i = 0; i < MAX_FIELDS && wanted[layout->kind].fields[i]; i++)
    values[i] = read_number(&raw, &layout->fields[i]);
  if (raw.failed || (layout->meaning == POWER && (values[1] < 0 || values[1] >= EM_MAX_CPUS)))
    return FALSE;
  if (layout->meaning == POWER)
    em_ingest_counter(ingest, em_ingest_text(ingest, em_span(wanted[layout->kind].name)), (gint32)values[1],
                      0, (EmCounterRow){sample->ts, (double)values[0]});
  else if (layout->meaning == BLOCKED)
    em_sched_explain_block(ingest->sched, values[0], values[1] != 0, (EmSpan){0});
  else if (layout->meaning == TRANSACTION)
    em_binder_send(ingest, utid, sample->ts,
                   &(EmTransaction){values[0], values[1], values[2], values[3], values[4], values[5]});
  else
    em_binder_receive(ingest, utid, sample->ts, values[0]);
  return TRUE;
}

static gboolean decode(EmTracepoints *tracepoints, const Layout *layout, const EmPerfSample *sample,
                       EmUtid utid) {
  EmIngest *ingest = tracepoints->ingest;
  EmCursor raw = sample->raw;
  if (layout->meaning >= BLOCKED)
    return decode_numbers(ingest, layout, sample, utid);
  EmSwitch change;
  read_task(&raw, layout->fields, &change.previous);
  if (layout->meaning == SWITCH) {
    read_task(&raw, layout->fields + 3, &change.next);
    const gint64 bits = read_number(&raw, &layout->fields[6]);
    if (raw.failed)
      return FALSE;
    change.state = spell_state(tracepoints, layout, bits);
    em_sched_switch(ingest->sched, sample->ts, sample->cpu, &change);
    return TRUE;
  }
  const EmWaker waker = {utid, (read_number(&raw, &layout->fields[3]) & INTERRUPT_FLAGS) != 0,
                         layout->meaning == WAKEUP};
  if (raw.failed)
    return FALSE;
  if (layout->meaning == FIRST_WAKEUP)
    em_sched_create(ingest->sched, change.previous.tid);
  em_sched_wake(ingest->sched, sample->ts, &change.previous, waker);
  return TRUE;
}

void em_tracepoints_decode(EmTracepoints *tracepoints, const EmPerfSample *sample, EmUtid utid) {
  const Layout *layout = find_layout(tracepoints, sample->event->config);
  if (!layout)
    em_warn(&tracepoints->ingest->warnings, EM_WARN_NO_LAYOUT, 1);
  else if (layout->format && sample->ts >= 0 && em_cursor_left(&sample->raw) &&
           !decode(tracepoints, layout, sample, utid))
    em_warn(&tracepoints->ingest->warnings, EM_WARN_BAD_RECORD, 1);
}
