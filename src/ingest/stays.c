#include "ingest/stays.h"

typedef struct {
  EmTrackId track;
  gboolean has_stay, has_run;
  EmStateRow stay;         /* The present one. */
  EmStateRow held;         /* An uninterruptible sleep before it, whose reason may still come; or no state. */
  EmStateRow next;         /* The reason of a sleep that is about to begin. */
  gboolean is_woken_early; /* See em_stays_wake(). */
  EmWaker early_waker;
} Thread;

struct EmStays {
  EmIngest *ingest;
  GArray *threads; /* Thread by utid. */
  EmStringId running, runnable, preempted, sleeping;
};

EmStays *em_stays_new(EmIngest *ingest) {
  EmStays *stays = g_new(EmStays, 1);
  *stays = (EmStays){ingest,
                     g_array_new(FALSE, TRUE, sizeof(Thread)),
                     em_ingest_text(ingest, em_span(EM_STATE_RUNNING)),
                     em_ingest_text(ingest, em_span("R")),
                     em_ingest_text(ingest, em_span("R+")),
                     em_ingest_text(ingest, em_span("S"))};
  return stays;
}

void em_stays_free(EmStays *stays) {
  g_array_unref(stays->threads);
  g_free(stays);
}

static Thread *thread_of(EmStays *stays, EmUtid utid) {
  if (utid >= stays->threads->len)
    g_array_set_size(stays->threads, utid + 1);
  return &g_array_index(stays->threads, Thread, utid);
}

static gboolean is_runnable(const EmStays *stays, gint64 state) {
  return state == stays->runnable || state == stays->preempted;
}

static gboolean is_blocked(const EmStays *stays, gint64 state) {
  return state && state != stays->running && !is_runnable(stays, state);
}

static gboolean is_uninterruptible(const EmStays *stays, gint64 state) {
  return state != stays->sleeping && is_blocked(stays, state) &&
         *em_catalog_text(stays->ingest->catalog, state) == 'D';
}

static void write_row(EmStays *stays, EmUtid utid, const EmStateRow *row) {
  Thread *thread = thread_of(stays, utid);
  if (!thread->track)
    thread->track = em_writer_add_track(
        stays->ingest->writer,
        &(EmTrack){.kind = EM_TRACK_STATE, .cpu = EM_NO_CPU, .utid = utid, .blank = stays->sleeping});
  em_writer_append(stays->ingest->writer, thread->track, row, sizeof *row);
}

static void write_held(EmStays *stays, EmUtid utid) {
  Thread *thread = thread_of(stays, utid);
  if (thread->held.state)
    write_row(stays, utid, &thread->held);
  thread->held.state = 0;
}

static void enter(EmStays *stays, EmUtid utid, const EmStateRow *row) {
  if (!utid || em_catalog_is_idle(stays->ingest->catalog, utid))
    return;
  Thread *thread = thread_of(stays, utid);
  write_held(stays, utid);
  thread->stay.dur = row->ts - thread->stay.ts;
  if (thread->has_stay && thread->stay.dur < 0)
    em_warn(&stays->ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
  else if (thread->has_stay && row->waker && is_uninterruptible(stays, thread->stay.state))
    thread->held = thread->stay;
  else if (thread->has_stay)
    write_row(stays, utid, &thread->stay);
  thread->stay = *row;
  thread->has_stay = TRUE;
}

static EmStateRow unknown_since(gint64 ts) {
  return (EmStateRow){.ts = ts, .cpu = EM_NO_CPU};
}

static void set_waker(EmStateRow *stay, EmWaker waker) {
  stay->waker = waker.utid;
  stay->flags |= waker.in_interrupt ? EM_STAY_FROM_INTERRUPT : 0;
}

static EmStateRow stay_of(gint64 ts, EmStringId state, gint64 priority) {
  return (EmStateRow){
      .ts = ts, .state = state, .cpu = EM_NO_CPU, .flags = EM_STAY_HAS_PRIORITY, .priority = priority};
}

void em_stays_come(EmStays *stays, const EmSchedRow *run, gint64 cpu) {
  Thread *thread = thread_of(stays, run->utid);
  if (thread->stay.state == stays->running) {
    thread->stay = unknown_since(thread->stay.ts);
  } else if (thread->is_woken_early && is_blocked(stays, thread->stay.state)) {
    thread->stay = stay_of(thread->stay.ts, stays->runnable, run->priority);
    set_waker(&thread->stay, thread->early_waker);
  } else if (is_runnable(stays, thread->stay.state)) {
    thread->stay.priority = run->priority;
  }
  thread->is_woken_early = FALSE;
  thread->has_run = TRUE;
  thread->next = (EmStateRow){0};
  EmStateRow row = stay_of(run->ts, stays->running, run->priority);
  row.cpu = cpu;
  enter(stays, run->utid, &row);
}

void em_stays_leave(EmStays *stays, EmUtid utid, gint64 ts, EmStringId state, gint64 priority) {
  Thread *thread = thread_of(stays, utid);
  /* A thread that leaves a CPU without having been seen to come ended its wait at some unknown time. */
  if (thread->stay.state != stays->running)
    thread->stay = unknown_since(thread->stay.ts);
  EmStateRow row = stay_of(ts, state, priority);
  if (thread->next.flags && is_uninterruptible(stays, state)) {
    row.flags |= thread->next.flags;
    row.blocked_in = thread->next.blocked_in;
  }
  enter(stays, utid, &row);
  thread->has_stay &= state != 0;
  thread->has_run = TRUE;
}

/* Another CPU can wake a thread that is still on its way to sleep. If the thread then runs again with no
 * other wakeup, it was never asleep; if that wakeup is completed later, its waker is the one who began it. */
void em_stays_wake(EmStays *stays, EmUtid utid, gint64 ts, gint64 priority, EmWaker waker) {
  Thread *thread = thread_of(stays, utid);
  if (thread->is_woken_early && waker.is_completion && !thread->early_waker.is_completion) {
    waker = thread->early_waker;
    waker.is_completion = TRUE;
  }
  if (thread->stay.state == stays->running && waker.utid != utid) {
    thread->is_woken_early = TRUE;
    thread->early_waker = waker;
  } else if (!thread->stay.state || is_blocked(stays, thread->stay.state)) {
    EmStateRow row = stay_of(ts, stays->runnable, priority);
    set_waker(&row, waker);
    enter(stays, utid, &row);
  }
}

void em_stays_explain(EmStays *stays, EmUtid utid, gboolean is_io, EmStringId function) {
  Thread *thread = thread_of(stays, utid);
  EmStateRow *row = is_uninterruptible(stays, thread->stay.state) ? &thread->stay
                    : thread->held.state                          ? &thread->held
                                                                  : &thread->next;
  row->flags &= ~(gint64)(EM_STAY_IO_WAIT | EM_STAY_NO_IO_WAIT);
  row->flags |= is_io ? EM_STAY_IO_WAIT : EM_STAY_NO_IO_WAIT;
  row->blocked_in = function;
}

void em_stays_miss_end(EmStays *stays, const EmSchedRow *run) {
  Thread *thread = thread_of(stays, run->utid);
  if (thread->stay.state == stays->running && thread->stay.ts == run->ts)
    thread->stay = unknown_since(run->ts);
}

void em_stays_forget(EmStays *stays, gint64 cpu, gint64 since) {
  for (EmUtid utid = 1; utid < stays->threads->len; utid++) {
    Thread *thread = thread_of(stays, utid);
    if (!thread->stay.state || (thread->stay.state == stays->running && thread->stay.cpu != cpu))
      continue;
    const EmStateRow unknown = unknown_since(MAX(since, thread->stay.ts));
    thread->is_woken_early = FALSE;
    if (unknown.ts > thread->stay.ts)
      enter(stays, utid, &unknown);
    else
      thread->stay = unknown;
  }
}

gboolean em_stays_has_run(EmStays *stays, EmUtid utid) {
  return thread_of(stays, utid)->has_run;
}

void em_stays_finish(EmStays *stays) {
  for (EmUtid utid = 1; utid < stays->threads->len; utid++) {
    Thread *thread = thread_of(stays, utid);
    write_held(stays, utid);
    thread->stay.dur = EM_UNFINISHED;
    if (thread->has_stay)
      write_row(stays, utid, &thread->stay);
  }
}
