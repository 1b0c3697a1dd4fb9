#include "ingest/sched.h"

#include "ingest/threads.h"

typedef struct {
  EmTrackId track;
  EmSchedRow row;
} Cpu;

typedef struct {
  EmTrackId track;
  EmStateRow row; /* The present stay; no state while it is unknown. */
  gboolean has_run;
  gboolean woken_early; /* See em_sched_wake(). */
  EmUtid early_waker;
} Thread;

struct EmSched {
  EmIngest *ingest;
  GArray *cpus;    /* Cpu by number. */
  GArray *threads; /* Thread by utid. */
  EmStringId running, runnable, preempted, sleeping;
};

EmSched *em_sched_new(EmIngest *ingest) {
  EmSched *sched = g_new(EmSched, 1);
  *sched = (EmSched){ingest,
                     g_array_new(FALSE, TRUE, sizeof(Cpu)),
                     g_array_new(FALSE, TRUE, sizeof(Thread)),
                     em_ingest_text(ingest, em_span(EM_STATE_RUNNING)),
                     em_ingest_text(ingest, em_span("R")),
                     em_ingest_text(ingest, em_span("R+")),
                     em_ingest_text(ingest, em_span("S"))};
  return sched;
}

void em_sched_free(EmSched *sched) {
  g_array_unref(sched->cpus);
  g_array_unref(sched->threads);
  g_free(sched);
}

static Thread *thread_of(EmSched *sched, EmUtid utid) {
  if (utid >= sched->threads->len)
    g_array_set_size(sched->threads, utid + 1);
  return &g_array_index(sched->threads, Thread, utid);
}

static EmUtid identify(EmSched *sched, const EmSchedTask *task) {
  const EmUtid utid = em_threads_get(sched->ingest->event_threads, task->tid, -1);
  em_threads_set_name(sched->ingest->event_threads, utid, task->name);
  return utid;
}

static gboolean is_blocked(const EmSched *sched, gint64 state) {
  return state != sched->running && state != sched->runnable && state != sched->preempted;
}

static void write_stay(EmSched *sched, EmUtid utid, gint64 dur) {
  Thread *thread = thread_of(sched, utid);
  if (!thread->track)
    thread->track = em_writer_add_track(
        sched->ingest->writer,
        &(EmTrack){.kind = EM_TRACK_STATE, .cpu = EM_NO_CPU, .utid = utid, .blank = sched->sleeping});
  thread->row.dur = dur;
  em_writer_append(sched->ingest->writer, thread->track, &thread->row, sizeof thread->row);
}

static void enter_state(EmSched *sched, EmUtid utid, EmStateRow row) {
  if (!utid || em_catalog_is_idle(sched->ingest->catalog, utid))
    return;
  Thread *thread = thread_of(sched, utid);
  if (thread->row.state && row.ts >= thread->row.ts)
    write_stay(sched, utid, row.ts - thread->row.ts);
  else if (thread->row.state)
    em_warn(&sched->ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
  thread->row = row;
}

static void end_run(EmSched *sched, Cpu *cpu, gint64 ts, EmUtid leaving, EmStringId state) {
  EmIngest *ingest = sched->ingest;
  const EmUtid utid = cpu->row.utid;
  if (ts < cpu->row.ts) {
    em_warn(&ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
    ts = cpu->row.ts;
  }
  cpu->row.dur = ts - cpu->row.ts;
  cpu->row.end_state = utid == leaving ? state : 0;
  em_writer_append(ingest->writer, cpu->track, &cpu->row, sizeof cpu->row);
  em_catalog_thread(ingest->catalog, utid)->running += cpu->row.dur;
  if (utid == leaving)
    return;

  em_warn(&ingest->warnings, EM_WARN_MISSING_SWITCH, 1);
  const EmStateRow *stay = &thread_of(sched, utid)->row;
  if (stay->state == sched->running && stay->ts == cpu->row.ts)
    enter_state(sched, utid, (EmStateRow){.ts = ts});
}

void em_sched_switch(EmSched *sched, gint64 ts, gint64 number, const EmSwitch *change) {
  EmIngest *ingest = sched->ingest;
  if (number < 0 || number >= EM_MAX_CPUS || change->previous.tid < 0 || change->next.tid < 0) {
    em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  if (number >= sched->cpus->len)
    g_array_set_size(sched->cpus, number + 1);
  Cpu *cpu = &g_array_index(sched->cpus, Cpu, number);
  const EmUtid leaving = identify(sched, &change->previous), coming = identify(sched, &change->next);
  const EmStringId state = em_ingest_text(ingest, change->state);
  if (cpu->track)
    end_run(sched, cpu, ts, leaving, state);
  else
    cpu->track =
        em_writer_add_track(ingest->writer, &(EmTrack){.kind = EM_TRACK_SCHED,
                                                       .cpu = number,
                                                       .blank = em_threads_get(ingest->event_threads, 0, 0)});
  cpu->row = (EmSchedRow){.ts = ts, .utid = coming, .priority = change->next.priority};

  /* A thread that leaves a CPU without having been seen to come ended its wait at some unknown time. */
  if (thread_of(sched, leaving)->row.state != sched->running)
    thread_of(sched, leaving)->row.state = 0;
  const gboolean is_dead = em_span_is(change->state, "X") || em_span_is(change->state, "Z");
  enter_state(sched, leaving, (EmStateRow){.ts = ts, .state = is_dead ? 0 : state, .cpu = EM_NO_CPU});
  thread_of(sched, leaving)->has_run = TRUE;

  Thread *thread = thread_of(sched, coming);
  if (thread->woken_early && thread->row.state && is_blocked(sched, thread->row.state)) {
    thread->row.state = sched->runnable;
    thread->row.waker = thread->early_waker;
  }
  thread->woken_early = FALSE;
  thread->has_run = TRUE;
  enter_state(sched, coming, (EmStateRow){.ts = ts, .state = sched->running, .cpu = number});
}

void em_sched_wake(EmSched *sched, gint64 ts, const EmSchedTask *task, EmUtid waker) {
  const EmUtid utid = identify(sched, task);
  Thread *thread = thread_of(sched, utid);
  if (is_blocked(sched, thread->row.state)) {
    enter_state(sched, utid,
                (EmStateRow){.ts = ts, .state = sched->runnable, .cpu = EM_NO_CPU, .waker = waker});
  } else if (thread->row.state == sched->running && waker != utid) {
    /* Another CPU can wake a thread that is still on its way to sleep. If it then runs again with no other
     * wakeup, it was never asleep. */
    thread->woken_early = TRUE;
    thread->early_waker = waker;
  }
}

void em_sched_create(EmSched *sched, gint64 tid) {
  if (thread_of(sched, em_threads_get(sched->ingest->event_threads, tid, -1))->has_run)
    em_threads_retire(sched->ingest->event_threads, tid);
}

void em_sched_finish(EmSched *sched) {
  for (guint number = 0; number < sched->cpus->len; number++) {
    Cpu *cpu = &g_array_index(sched->cpus, Cpu, number);
    cpu->row.dur = EM_UNFINISHED;
    if (cpu->track)
      em_writer_append(sched->ingest->writer, cpu->track, &cpu->row, sizeof cpu->row);
  }
  for (EmUtid utid = 1; utid < sched->threads->len; utid++)
    if (thread_of(sched, utid)->row.state)
      write_stay(sched, utid, EM_UNFINISHED);
}
