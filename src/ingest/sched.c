#include "ingest/sched.h"

#include "base/error.h"
#include "ingest/stays.h"
#include "ingest/threads.h"

typedef struct {
  EmTrackId track, gap_track;
  gboolean has_run, has_gap;
  EmSchedRow run;
  EmGapRow gap; /* Unfinished while the CPU has no run. It is kept while the next may join it. */
} Cpu;

struct EmSched {
  EmIngest *ingest;
  GArray *cpus; /* Cpu by number. */
  EmStays *stays;
  EmStringId recent_states[32]; /* By their first letter. */
};

EmSched *em_sched_new(EmIngest *ingest) {
  EmSched *sched = g_new(EmSched, 1);
  *sched = (EmSched){ingest, g_array_new(FALSE, TRUE, sizeof(Cpu)), em_stays_new(ingest)};
  return sched;
}

void em_sched_free(EmSched *sched) {
  g_array_unref(sched->cpus);
  em_stays_free(sched->stays);
  g_free(sched);
}

static Cpu *cpu_of(EmSched *sched, gint64 number) {
  if (number >= sched->cpus->len)
    g_array_set_size(sched->cpus, number + 1);
  return &g_array_index(sched->cpus, Cpu, number);
}

static EmUtid identify(EmSched *sched, const EmSchedTask *task) {
  const EmUtid utid = em_threads_get(sched->ingest->event_threads, task->tid, -1);
  em_threads_set_name(sched->ingest->event_threads, utid, task->name);
  return utid;
}

static void write_gap(EmSched *sched, gint64 number) {
  Cpu *cpu = cpu_of(sched, number);
  if (!cpu->has_gap)
    return;
  if (!cpu->gap_track)
    cpu->gap_track =
        em_writer_add_track(sched->ingest->writer, &(EmTrack){.kind = EM_TRACK_GAP, .cpu = number});
  em_writer_append(sched->ingest->writer, cpu->gap_track, &cpu->gap, sizeof cpu->gap);
  cpu->has_gap = FALSE;
}

/* It lasts until the CPU's next switch. */
static void open_gap(EmSched *sched, gint64 number, gint64 since, gint64 lost) {
  Cpu *cpu = cpu_of(sched, number);
  if (!cpu->has_gap)
    cpu->gap = (EmGapRow){.ts = since};
  cpu->has_gap = TRUE;
  cpu->gap.dur = EM_UNFINISHED;
  cpu->gap.lost += CLAMP(lost, 0, G_MAXINT64 - cpu->gap.lost);
}

static void end_run(EmSched *sched, Cpu *cpu, gint64 ts, EmStringId state) {
  EmIngest *ingest = sched->ingest;
  if (ts < cpu->run.ts)
    em_warn(&ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
  cpu->run.dur = MAX(ts - cpu->run.ts, 0);
  cpu->run.end_state = state;
  cpu->has_run = FALSE;
  em_writer_append(ingest->writer, cpu->track, &cpu->run, sizeof cpu->run);
  em_thread_add_run(em_catalog_thread(ingest->catalog, cpu->run.utid), cpu->run.dur);
}

void em_sched_switch(EmSched *sched, gint64 ts, gint64 number, const EmSwitch *change) {
  EmIngest *ingest = sched->ingest;
  if (number < 0 || number >= EM_MAX_CPUS || change->previous.tid < 0 || change->next.tid < 0) {
    if (number >= EM_MAX_CPUS)
      em_warn_as(&ingest->warnings, "cpu_limit", N_("Switches on CPUs beyond number 8191 were skipped"), 1,
                 (EmSpan){0});
    else
      em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  Cpu *cpu = cpu_of(sched, number);
  const EmUtid leaving = identify(sched, &change->previous), coming = identify(sched, &change->next);
  EmStringId *recent = &sched->recent_states[em_span_is_empty(change->state) ? 0 : *change->state.start & 31];
  if (!em_strings_is(ingest->catalog->strings, *recent, change->state))
    *recent = em_ingest_text(ingest, change->state);
  const EmStringId state = *recent;
  if (!cpu->track) {
    cpu->track =
        em_writer_add_track(ingest->writer, &(EmTrack){.kind = EM_TRACK_SCHED,
                                                       .cpu = number,
                                                       .blank = em_threads_get(ingest->event_threads, 0, 0)});
  } else if (cpu->has_run && cpu->run.utid == leaving) {
    end_run(sched, cpu, ts, state);
    write_gap(sched, number);
  } else if (cpu->has_run) {
    em_warn(&ingest->warnings, EM_WARN_MISSING_SWITCH, 1);
    end_run(sched, cpu, MIN(ts, cpu->run.ts), 0); /* No part of it is known. */
    em_stays_miss_end(sched->stays, &cpu->run);
    open_gap(sched, number, cpu->run.ts, 0);
  }
  if (cpu->has_gap)
    cpu->gap.dur = MAX(ts - cpu->gap.ts, 0);
  cpu->run = (EmSchedRow){.ts = ts, .utid = coming, .priority = change->next.priority};
  cpu->has_run = TRUE;

  const gboolean is_dead = em_span_is(change->state, "X") || em_span_is(change->state, "Z");
  em_stays_leave(sched->stays, leaving, ts, is_dead ? 0 : state, change->previous.priority);
  em_stays_come(sched->stays, &cpu->run, number);
}

void em_sched_wake(EmSched *sched, gint64 ts, const EmSchedTask *task, EmWaker waker) {
  waker.in_interrupt |= em_catalog_is_idle(sched->ingest->catalog, waker.utid);
  em_stays_wake(sched->stays, identify(sched, task), ts, task->priority, waker);
}

void em_sched_explain_block(EmSched *sched, gint64 tid, gboolean is_io, EmSpan function) {
  em_stays_explain(sched->stays, em_threads_get(sched->ingest->event_threads, tid, -1), is_io,
                   em_span_is_empty(function) ? 0 : em_ingest_text(sched->ingest, function));
}

void em_sched_lose(EmSched *sched, gint64 number, gint64 since, gint64 lost) {
  if (number < 0 || number >= EM_MAX_CPUS || sched->cpus->len == 0)
    return;
  Cpu *cpu = cpu_of(sched, number);
  since = MAX(since, cpu->track ? cpu->run.ts : sched->ingest->first_ts);
  if (cpu->has_run) {
    if (since > cpu->run.ts)
      write_gap(sched, number);
    end_run(sched, cpu, since, 0);
  }
  open_gap(sched, number, since, lost);
  em_stays_forget(sched->stays, number, since);
}

void em_sched_create(EmSched *sched, gint64 tid) {
  if (em_stays_has_run(sched->stays, em_threads_get(sched->ingest->event_threads, tid, -1)))
    em_threads_retire(sched->ingest->event_threads, tid);
}

void em_sched_finish(EmSched *sched) {
  for (guint number = 0; number < sched->cpus->len; number++) {
    Cpu *cpu = cpu_of(sched, number);
    cpu->run.dur = EM_UNFINISHED;
    if (cpu->has_run)
      em_writer_append(sched->ingest->writer, cpu->track, &cpu->run, sizeof cpu->run);
    write_gap(sched, number);
  }
  em_stays_finish(sched->stays);
}
