#include "import/trace-events.h"

#include "ingest/flows.h"
#include "ingest/sched.h"
#include "ingest/threads.h"

#include <sched.h>

EmSpan em_trace_field(EmSpan text, const char *key) {
  for (EmSpan word; !em_span_is_empty(word = em_span_take_word(&text));)
    if (em_span_take(&word, key))
      return word;
  return (EmSpan){0};
}

/* "NAME<pid_key>12<priority_key>120", where the name may hold anything. */
static inline gboolean take_keyed_task(EmSpan *text, const char *pid_key, const char *priority_key,
                                       EmSchedTask *task) {
  for (EmSpan rest = *text; (rest.start = em_span_find(rest, pid_key));) {
    task->name = (EmSpan){text->start, rest.start};
    rest.start += strlen(pid_key);
    if (em_span_take_int(&rest, &task->tid) && em_span_take(&rest, priority_key) &&
        em_span_take_int(&rest, &task->priority)) {
      *text = rest;
      return TRUE;
    }
  }
  return FALSE;
}

/* trace-cmd's "NAME:12 [120]". */
static gboolean take_compact_task(EmSpan *text, EmSchedTask *task) {
  return take_keyed_task(text, ":", " [", task) && em_span_take(text, "]");
}

/* Without its plugins, trace-cmd prints the kernel's bits. The low ones have always meant the same; a lone
 * high one marks preemption, and has moved between versions. */
static EmSpan spell_state(EmSpan state) {
  static const char *const letters[] = {"S", "D", "T", "t", "X", "Z", "x", "I"};
  EmSpan digits = state;
  gint64 bits = 0;
  if (!(em_span_take(&digits, "0x") ? em_span_take_hex(&digits, (guint64 *)&bits)
                                    : em_span_to_int(digits, &bits)))
    return state;
  return em_span(bits == 0 ? "R" : (bits & 0xff) == 0 ? "R+" : letters[__builtin_ctzll(bits)]);
}

static gboolean decode_switch(EmIngest *ingest, const EmTraceEvent *event) {
  EmSpan text = event->text;
  EmSwitch change;
  const gboolean is_keyed = em_span_take(&text, "prev_comm=");
  if (is_keyed ? !take_keyed_task(&text, " prev_pid=", " prev_prio=", &change.previous) ||
                     !em_span_take(&text, " prev_state=")
               : !take_compact_task(&text, &change.previous))
    return FALSE;
  change.state = spell_state(em_span_take_word(&text));
  em_span_take(&text, " ==>");
  if (is_keyed ? !em_span_take(&text, " next_comm=") ||
                     !take_keyed_task(&text, " next_pid=", " next_prio=", &change.next)
               : !em_span_take(&text, " ") || !take_compact_task(&text, &change.next))
    return FALSE;
  em_sched_switch(ingest->sched, event->ts, event->cpu, &change);
  return TRUE;
}

static gboolean wake(EmIngest *ingest, const EmTraceEvent *event, gboolean is_new) {
  EmSpan text = event->text;
  EmSchedTask task;
  if (em_span_take(&text, "comm=") ? !take_keyed_task(&text, " pid=", " prio=", &task)
                                   : !take_compact_task(&text, &task))
    return FALSE;
  if (is_new)
    em_sched_create(ingest->sched, task.tid);
  if (!em_span_has_prefix(text, " success=0"))
    em_sched_wake(ingest->sched, event->ts, &task,
                  (EmWaker){event->utid, event->in_interrupt, em_span_is(event->name, "sched_wakeup")});
  return TRUE;
}

static gboolean decode_wakeup(EmIngest *ingest, const EmTraceEvent *event) {
  return wake(ingest, event, FALSE);
}

static gboolean decode_first_wakeup(EmIngest *ingest, const EmTraceEvent *event) {
  return wake(ingest, event, TRUE);
}

static gboolean decode_fork(EmIngest *ingest, const EmTraceEvent *event) {
  gint64 tid = 0;
  if (!em_span_to_int(em_trace_field(event->text, "child_pid="), &tid))
    return FALSE;
  em_sched_create(ingest->sched, tid);
  return TRUE;
}

EmUtid em_trace_new_task(EmIngest *ingest, EmUtid parent, gint64 tid, gboolean is_thread) {
  const EmUpid creator = em_catalog_thread(ingest->catalog, parent)->upid;
  em_sched_create(ingest->sched, tid);
  const EmUtid utid = em_threads_get(ingest->threads, tid,
                                     is_thread ? em_catalog_process(ingest->catalog, creator)->pid : tid);
  const EmUpid upid = em_catalog_thread(ingest->catalog, utid)->upid;
  if (!is_thread && upid)
    em_catalog_process(ingest->catalog, upid)->parent = creator;
  return utid;
}

static gboolean decode_new_task(EmIngest *ingest, const EmTraceEvent *event) {
  EmSpan flags_text = em_trace_field(event->text, "clone_flags=");
  gint64 tid = 0;
  guint64 flags = 0;
  em_span_take(&flags_text, "0x");
  if (!em_span_to_int(em_trace_field(event->text, "pid="), &tid) || !em_span_take_hex(&flags_text, &flags))
    return FALSE;
  em_trace_new_task(ingest, event->utid, tid, (flags & CLONE_THREAD) != 0);
  return TRUE;
}

/* The caller is "function+0x18/0x24". */
static gboolean decode_blocked_reason(EmIngest *ingest, const EmTraceEvent *event) {
  gint64 tid = 0, is_io = 0;
  EmSpan caller = em_trace_field(event->text, "caller=");
  if (!em_span_to_int(em_trace_field(event->text, "pid="), &tid) ||
      !em_span_to_int(em_trace_field(event->text, "iowait="), &is_io))
    return FALSE;
  em_sched_explain_block(ingest->sched, tid, is_io != 0,
                         em_span_is_empty(caller) ? caller : em_span_take_until(&caller, '+'));
  return TRUE;
}

/* Decimal, or hexadecimal after "0x". */
static gboolean read_number(EmSpan text, const char *key, gint64 *value) {
  EmSpan field = em_trace_field(text, key);
  return em_span_take(&field, "0x") ? em_span_take_hex(&field, (guint64 *)value)
                                    : em_span_to_int(field, value);
}

static gboolean decode_transaction(EmIngest *ingest, const EmTraceEvent *event) {
  EmTransaction transaction = {0};
  if (!read_number(event->text, "transaction=", &transaction.id) ||
      !read_number(event->text, "dest_node=", &transaction.node) ||
      !read_number(event->text, "dest_proc=", &transaction.process) ||
      !read_number(event->text, "reply=", &transaction.is_reply) ||
      !read_number(event->text, "flags=", &transaction.flags) ||
      !read_number(event->text, "code=", &transaction.code))
    return FALSE;
  em_binder_send(ingest, event->utid, event->ts, &transaction);
  return TRUE;
}

static gboolean decode_reception(EmIngest *ingest, const EmTraceEvent *event) {
  gint64 id = 0;
  if (!read_number(event->text, "transaction=", &id))
    return FALSE;
  em_binder_receive(ingest, event->utid, event->ts, id);
  return TRUE;
}

/* cpu_frequency and cpu_idle. Leaving idle is (u32)-1, and is kept as -1. */
static gboolean decode_power(EmIngest *ingest, const EmTraceEvent *event) {
  gint64 state = 0, cpu = 0;
  if (!em_span_to_int(em_trace_field(event->text, "state="), &state) ||
      !em_span_to_int(em_trace_field(event->text, "cpu_id="), &cpu) || cpu < 0 || cpu >= EM_MAX_CPUS)
    return FALSE;
  em_ingest_counter(ingest, em_ingest_text(ingest, event->name), (gint32)cpu, 0,
                    (EmCounterRow){event->ts, state == G_MAXUINT32 ? -1 : (double)state});
  return TRUE;
}

EmEventResult em_trace_event_decode(EmIngest *ingest, const EmTraceEvent *event) {
#define DECODER(name, function)                                                                              \
  { name, sizeof(name) - 1, function }
  static const struct {
    const char *name;
    gsize length;
    gboolean (*decode)(EmIngest *ingest, const EmTraceEvent *event);
  } decoders[] = {
      DECODER("sched_switch", decode_switch),
      DECODER("sched_waking", decode_wakeup),
      DECODER("sched_wakeup", decode_wakeup),
      DECODER("sched_wakeup_new", decode_first_wakeup),
      DECODER("sched_process_fork", decode_fork),
      DECODER("task_newtask", decode_new_task),
      DECODER(EM_COUNTER_FREQUENCY, decode_power),
      DECODER(EM_COUNTER_IDLE, decode_power),
      DECODER("sched_blocked_reason", decode_blocked_reason),
      DECODER("binder_transaction", decode_transaction),
      DECODER("binder_transaction_received", decode_reception),
  };
  for (guint i = 0; i < G_N_ELEMENTS(decoders); i++)
    if (decoders[i].length == em_span_length(event->name) &&
        memcmp(decoders[i].name, event->name.start, decoders[i].length) == 0)
      return decoders[i].decode(ingest, event) ? EM_EVENT_USED : EM_EVENT_MALFORMED;
  return EM_EVENT_UNKNOWN;
}
