#include "import/qnx/calls.h"

#include "base/error.h"
#include "base/units.h"
#include "ingest/flows.h"

static EmStringId word(const EmQnxThreads *threads, const char *text) {
  return em_ingest_text(threads->ingest, em_span(text));
}

static void add_argument(const EmQnxThreads *threads, const char *key, EmLabel value) {
  em_slices_add_argument(threads->ingest->slices, em_span(key), em_span(value.text));
}

/* The slices of the idle thread are kept apart by CPU, which gives each CPU a lane of interrupts. */
static void follow_interrupt(EmQnxThreads *threads, const EmQnxEvent *event) {
  EmSlices *slices = threads->ingest->slices;
  const EmNest nest = {threads->idle, (gint32)event->cpu, word(threads, "interrupt")};
  const gboolean is_handler = event->kind == EM_QNX_HANDLER || event->kind == EM_QNX_HANDLER_EXIT;
  const EmStringId name =
      word(threads, em_label("%s 0x%x", is_handler ? "handler" : "interrupt", (guint)event->value).text);
  const gboolean is_exit = event->kind == EM_QNX_INTERRUPT_EXIT || event->kind == EM_QNX_HANDLER_EXIT;
  if (event->kind == EM_QNX_HANDLER)
    add_argument(threads, "pid", em_label("%u", event->pid));
  if (!is_exit)
    em_slices_begin(slices, nest, event->ts, name);
  if (is_exit || event->kind == EM_QNX_INTERRUPT_DELIVER)
    em_slices_end(slices, nest, event->ts, name, -1);
  threads->cpus[event->cpu].is_interrupted = TRUE;
}

/* Where an arrow starts or ends: on the thread's kernel call, or else on an instant called `name`. */
static EmTrackId anchor(EmQnxThreads *threads, EmUtid utid, gint64 ts, const char *name) {
  const EmNest nest = em_qnx_call_nest(threads, utid);
  const EmTrackId track = em_slices_innermost(threads->ingest->slices, nest).track;
  return track ? track : em_slices_instant(threads->ingest->slices, nest, ts, word(threads, name));
}

/* Flows of messages have positive ids: the server and the receive id. */
static gint64 reply_flow(EmUtid client) {
  return -(gint64)client;
}

static void follow_message(EmQnxThreads *threads, EmUtid actor, const EmQnxEvent *event) {
  EmIngest *ingest = threads->ingest;
  const gint64 id = (gint64)em_pair(event->pid, (guint32)event->value);
  const EmUpid upid = em_catalog_thread(ingest->catalog, actor)->upid;
  if (event->kind == EM_QNX_SEND && id > 0) {
    em_flows_begin(ingest->flows, id, anchor(threads, actor, event->ts, "SND_MESSAGE"), event->ts,
                   word(threads, "message"));
    em_qnx_thread(threads, actor)->has_sent = TRUE;
  } else if (event->kind == EM_QNX_RECEIVE && em_catalog_process(ingest->catalog, upid)->pid == event->pid) {
    em_flows_end(ingest->flows, id, anchor(threads, actor, event->ts, "REC_MESSAGE"), event->ts);
  } else if (event->kind == EM_QNX_REPLY) {
    const EmUtid client = em_qnx_threads_get(threads, event->pid, event->tid);
    em_flows_begin(ingest->flows, reply_flow(client), anchor(threads, actor, event->ts, "REPLY_MESSAGE"),
                   event->ts, word(threads, "reply"));
    /* The arrow ends where the client's call returns, if that will be seen. */
    if (!em_qnx_thread(threads, client)->call)
      em_flows_end(ingest->flows, reply_flow(client), anchor(threads, client, event->ts, "reply"), event->ts);
  }
}

static void exit_call(EmQnxThreads *threads, EmUtid actor, const EmQnxEvent *event) {
  EmIngest *ingest = threads->ingest;
  EmQnxThread *thread = em_qnx_thread(threads, actor);
  if (!thread->call) {
    em_warn(&ingest->warnings, EM_WARN_UNMATCHED_END, 1);
    return;
  }
  if (thread->has_sent)
    em_flows_end(ingest->flows, reply_flow(actor), anchor(threads, actor, event->ts, "reply"), event->ts);
  thread->has_sent = FALSE;
  const gboolean is_same = thread->call == event->name;
  if (is_same) {
    const gint64 dur = event->ts - thread->call_ts;
    const EmSyscallRow row = {thread->call_ts, dur, thread->call, 1, event->value >= 0, dur};
    if (!thread->call_track)
      thread->call_track = em_writer_add_track(
          ingest->writer, &(EmTrack){.kind = EM_TRACK_SYSCALL, .cpu = EM_NO_CPU, .utid = actor});
    em_writer_append(ingest->writer, thread->call_track, &row, sizeof row);
  }
  em_qnx_threads_end_call(threads, actor, is_same ? event->ts : -1);
}

static void enter_call(EmQnxThreads *threads, EmUtid actor, const EmQnxEvent *event) {
  em_qnx_threads_end_call(threads, actor, -1);
  em_slices_begin(threads->ingest->slices, em_qnx_call_nest(threads, actor), event->ts, event->name);
  em_qnx_thread(threads, actor)->call = event->name;
  em_qnx_thread(threads, actor)->call_ts = event->ts;
}

static void add_user_event(EmQnxThreads *threads, EmUtid actor, const EmQnxEvent *event) {
  add_argument(threads, "event", em_label("%d", (int)event->value));
  if (!event->name) {
    add_argument(threads, "d0", em_label("0x%08x", event->pid));
    add_argument(threads, "d1", em_label("0x%08x", event->tid));
  }
  em_slices_instant(threads->ingest->slices, (EmNest){actor, EM_NO_CPU, word(threads, "marker")}, event->ts,
                    event->name ? event->name : word(threads, em_label("EVENT:%d", (int)event->value).text));
}

void em_qnx_calls_follow(EmQnxThreads *threads, const EmQnxEvent *event) {
  EmQnxCpu *cpu = &threads->cpus[event->cpu];
  if (event->kind >= EM_QNX_INTERRUPT && event->kind <= EM_QNX_HANDLER_EXIT) {
    follow_interrupt(threads, event);
    return;
  }
  if (!cpu->actor || cpu->actor == threads->idle) {
    em_warn_as(&threads->ingest->warnings, "no_running_thread",
               N_("Events were left out because the trace does not say which thread was running"), 1,
               (EmSpan){0});
    return;
  }
  cpu->is_interrupted = FALSE;
  switch (event->kind) {
  case EM_QNX_CALL:
    enter_call(threads, cpu->actor, event);
    break;
  case EM_QNX_CALL_EXIT:
    exit_call(threads, cpu->actor, event);
    break;
  case EM_QNX_CALL_INTERRUPTED:
    em_qnx_threads_end_call(threads, cpu->actor, event->ts);
    break;
  case EM_QNX_PULSE:
    add_argument(threads, "pid", em_label("%d", (int)event->pid));
    em_slices_instant(threads->ingest->slices, em_qnx_call_nest(threads, cpu->actor), event->ts, event->name);
    break;
  case EM_QNX_USER:
    add_user_event(threads, cpu->actor, event);
    break;
  default:
    follow_message(threads, cpu->actor, event);
  }
}
