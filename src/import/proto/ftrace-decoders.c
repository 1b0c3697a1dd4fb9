#include "import/proto/ftrace-decoders.h"

#include "import/proto/counters.h"
#include "import/trace-markers.h"
#include "ingest/flows.h"
#include "ingest/threads.h"

#include <sched.h>

/* Writes at most 12 letters. Before Linux 4.14 the bits were the kernel's own, and could be several. */
static EmSpan spell_state(guint64 bits, gboolean is_old, char *letters) {
  enum { OLD_IDLE = 0x402 };
  const char *all = is_old ? "SDTtXZxKWPN" : "SDTtXZPI";
  char *end = letters;
  if (is_old && bits == OLD_IDLE)
    return em_span("I");
  for (int bit = 0; all[bit]; bit++)
    if (bits >> bit & 1)
      *end++ = all[bit];
  return end > letters ? (EmSpan){letters, end} : em_span(bits ? "R+" : "R");
}

void em_ftrace_switch(EmFtraceEvents *events, const EmTraceEvent *trace, EmSwitch change, guint64 state) {
  char letters[12];
  change.state = spell_state(state, events->has_old_states, letters);
  em_sched_switch(events->ingest->sched, trace->ts, trace->cpu, &change);
  em_ftrace_cpu(events, trace->cpu)->running = (EmSchedTask){change.next.tid, change.next.priority};
}

static gint32 int_at(const EmFtraceEvent *event, guint index) {
  return (gint32)event->fields[index].value;
}

/* Up to a NUL, for the kernel's fixed fields. */
static EmSpan text_at(const EmFtraceEvent *event, guint index) {
  EmCursor bytes = event->fields[index].bytes;
  return em_cursor_string(&bytes);
}

/* A name, a tid and a priority. */
static EmSchedTask task_at(const EmFtraceEvent *event, guint index) {
  return (EmSchedTask){int_at(event, index + 1), int_at(event, index + 2), text_at(event, index)};
}

static void decode_switch(const EmFtraceEvent *event) {
  em_ftrace_switch(event->events, &event->trace, (EmSwitch){task_at(event, 1), task_at(event, 5)},
                   event->fields[4].value);
}

static void decode_wakeup(const EmFtraceEvent *event) {
  const EmTraceEvent *trace = &event->trace;
  const EmSchedTask task = task_at(event, 1);
  if (em_span_is(trace->name, "sched_wakeup_new"))
    em_sched_create(event->ingest->sched, task.tid);
  em_sched_wake(event->ingest->sched, trace->ts, &task,
                (EmWaker){trace->utid, trace->in_interrupt, em_span_is(trace->name, "sched_wakeup")});
}

static void decode_blocked_reason(const EmFtraceEvent *event) {
  EmSpan function =
      event->symbol ? em_span(em_catalog_text(event->ingest->catalog, event->symbol)) : text_at(event, 4);
  em_sched_explain_block(event->ingest->sched, int_at(event, 1), int_at(event, 3) != 0,
                         em_span_take_until(&function, '+'));
}

static void decode_fork(const EmFtraceEvent *event) {
  em_sched_create(event->ingest->sched, int_at(event, 4));
}

static EmUpid process_of(const EmFtraceEvent *event) {
  const EmThread *thread = em_catalog_thread(event->ingest->catalog, event->trace.utid);
  const gint64 tid = thread->tid, pid = thread->upid ? 0 : em_id_map_get(&event->events->hints, tid);
  return em_catalog_thread(event->ingest->catalog,
                           pid ? em_threads_get(event->ingest->threads, tid, pid) : event->trace.utid)
      ->upid;
}

static void decode_new_task(const EmFtraceEvent *event) {
  process_of(event);
  const EmUtid utid = em_trace_new_task(event->ingest, event->trace.utid, int_at(event, 1),
                                        (event->fields[3].value & CLONE_THREAD) != 0);
  em_threads_set_name(event->ingest->threads, utid, text_at(event, 2));
}

/* Newer kernels leave the tid out, since a task mostly renames itself. */
static void decode_rename(const EmFtraceEvent *event) {
  EmThreads *threads = event->ingest->threads;
  em_threads_set_name(threads,
                      int_at(event, 1) ? em_threads_get(threads, int_at(event, 1), -1) : event->trace.utid,
                      text_at(event, 3));
}

static void decode_marker(const EmFtraceEvent *event) {
  EmTraceEvent marker = event->trace;
  marker.text = text_at(event, 2);
  em_span_take_suffix(&marker.text, "\n");
  em_trace_marker_decode(event->ingest, &marker);
}

/* A driver's marker: a pid, a name, a type's letter, a value, and for lack of a type whether it begins. */
static void decode_driver_marker(const EmFtraceEvent *event) {
  const char type = (char)(int_at(event, 2) ? int_at(event, 2) : int_at(event, 4) ? 'B' : 'E');
  const EmSpan name = text_at(event, 1);
  GString *text = event->events->text;
  g_string_append_len(g_string_append_c(g_string_truncate(text, 0), type), "|", 1);
  g_string_append(text, em_label("%d|", int_at(event, 0)).text);
  g_string_append_len(text, name.start, (gssize)em_span_length(name));
  if (type == 'C')
    g_string_append(text, em_label("|%" G_GINT64_FORMAT, (gint64)event->fields[3].value).text);
  EmTraceEvent marker = event->trace;
  marker.text = (EmSpan){text->str, text->str + text->len};
  em_trace_marker_decode(event->ingest, &marker);
}

static void decode_call(const EmFtraceEvent *event) {
  EmIngest *ingest = event->ingest;
  const EmNest nest = {event->trace.utid, (gint32)event->trace.cpu,
                       em_ingest_text(ingest, em_span("function"))};
  const EmStringId name =
      event->symbol
          ? event->symbol
          : em_ingest_text(ingest,
                           em_span(em_label("0x%" G_GINT64_MODIFIER "x", event->fields[0].value).text));
  if (em_span_is(event->trace.name, "funcgraph_entry"))
    em_slices_begin(ingest->slices, nest, event->trace.ts, name);
  else
    em_slices_end(ingest->slices, nest, event->trace.ts, name, -1);
}

static void decode_transaction(const EmFtraceEvent *event) {
  const EmTransaction transaction = {int_at(event, 1), int_at(event, 2),          int_at(event, 3),
                                     int_at(event, 5), (guint32)int_at(event, 7), (guint32)int_at(event, 6)};
  em_binder_send(event->ingest, event->trace.utid, event->trace.ts, &transaction);
}

static void decode_reception(const EmFtraceEvent *event) {
  em_binder_receive(event->ingest, event->trace.utid, event->trace.ts, int_at(event, 1));
}

/* Leaving idle is (u32)-1, and is kept as -1. */
static void decode_power(const EmFtraceEvent *event) {
  if (event->fields[2].value < EM_MAX_CPUS)
    em_ingest_counter(event->ingest, em_ingest_text(event->ingest, event->trace.name), int_at(event, 2), 0,
                      (EmCounterRow){event->trace.ts, int_at(event, 1)});
}

static void decode_clock_rate(const EmFtraceEvent *event) {
  em_counters_add_named(event->ingest, text_at(event, 1), " Frequency", event->trace.ts,
                        (double)event->fields[2].value);
}

static void decode_gpu_frequency(const EmFtraceEvent *event) {
  em_counters_add(event->ingest, em_gpu_label("gpufreq", event->fields[1].value).text, 0, event->trace.ts,
                  (double)event->fields[2].value);
}

static void decode_gpu_memory(const EmFtraceEvent *event) {
  em_counters_add_gpu_memory(event->ingest, event->trace.ts, event->fields);
}

/* A member, its size, whether the memory is the thread's own, and its id. Old kernels give only the first
 * two. */
static void decode_resident(const EmFtraceEvent *event) {
  static const char *const names[] = {"mem.rss.file", "mem.rss.anon", "mem.swap", "mem.rss.shmem"};
  const guint64 member = event->fields[0].value, memory = event->fields[3].value;
  const gboolean is_own = event->fields[2].value || !memory;
  const EmUpid upid = is_own ? process_of(event) : em_id_map_get(&event->events->memories, memory);
  if (upid && memory)
    em_id_map_set(&event->events->memories, memory, upid);
  if (upid && member < G_N_ELEMENTS(names))
    em_counters_add(event->ingest, names[member], upid, event->trace.ts,
                    (double)(gint64)event->fields[1].value);
  else
    em_warn_about(&event->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, event->trace.name);
}

const EmFtraceDecoder em_ftrace_decoders[] = {
    {"sched_switch", {4, 2417}, decode_switch},
    {"sched_wakeup", {17, 2420}, decode_wakeup},
    {"sched_wakeup_new", {114, 2421}, decode_wakeup},
    {"sched_waking", {20, 2422}, decode_wakeup},
    {"sched_blocked_reason", {18, 4002}, decode_blocked_reason, 2},
    {"sched_process_fork", {239, 2407}, decode_fork},
    {"task_newtask", {235, 2700}, decode_new_task},
    {"task_rename", {236, 2701}, decode_rename},
    {"print", {3, 1109}, decode_marker},
    {"tracing_mark_write", {80}, decode_driver_marker, 0, {1, 2, 0, 0, 3}},
    {"sde_tracing_mark_write", {333}, decode_driver_marker, 0, {1, 2, 3, 4, 5}},
    {"dpu_tracing_mark_write", {348}, decode_driver_marker, 0, {1, 4, 5, 6}},
    {"g2d_tracing_mark_write", {349}, decode_driver_marker, 0, {1, 4, 5, 6}},
    {"mali_tracing_mark_write", {350}, decode_driver_marker, 0, {2, 1, 3, 4}},
    {"lwis_tracing_mark_write", {467}, decode_driver_marker, 0, {3, 4, 2, 5}},
    {"samsung_tracing_mark_write", {484}, decode_driver_marker, 0, {1, 2, 4, 5, 3}},
    {"funcgraph_entry", {437}, decode_call, 2, {2}},
    {"funcgraph_exit", {438}, decode_call, 3, {3}},
    {"binder_transaction", {50, 113}, decode_transaction},
    {"binder_transaction_received", {51, 119}, decode_reception},
    {EM_COUNTER_FREQUENCY, {11, 2003}, decode_power},
    {EM_COUNTER_IDLE, {13, 2005}, decode_power},
    {"clock_set_rate", {16, 2002}, decode_clock_rate},
    {"gpu_frequency", {332}, decode_gpu_frequency},
    {"gpu_mem_total", {340, 4003}, decode_gpu_memory},
    {"rss_stat", {313}, decode_resident, 0, {1, 2, 3, 4}},
    {"rss_stat", {0, 4004}, decode_resident, 0, {3, 4, 2, 1}},
    {"rss_stat_throttled", {359}, decode_resident, 0, {2, 4, 1, 3}},
    {"sched_process_exit", {238, 2406}},
    {"sched_process_free", {240, 2408}},
    {"sched_process_exec", {237, 2405}},
    {"sched_migrate_task", {491, 2402}},
    {"cpu_frequency_limits", {12, 2004}},
    {"binder_transaction_alloc_buf", {323, 114}},
    {"irq_handler_entry", {36, 1500}},
    {"irq_handler_exit", {37, 1501}},
    {"softirq_entry", {24, 1502}},
    {"softirq_exit", {25, 1503}},
    {"sys_enter", {329, 2200}},
    {"sys_exit", {330, 2201}},
    {"oom_score_adj_update", {326, 1800}},
    {NULL},
};
