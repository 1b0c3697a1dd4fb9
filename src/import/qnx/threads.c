#include "import/qnx/threads.h"

#include "base/error.h"
#include "ingest/threads.h"

#define KERNEL_PID 1

static EmStringId word(EmIngest *ingest, const char *text) {
  return em_ingest_text(ingest, em_span(text));
}

EmQnxThreads *em_qnx_threads_new(EmIngest *ingest, gint64 cpu_count, gint64 release) {
  EmQnxThreads *threads = g_new(EmQnxThreads, 1);
  *threads =
      (EmQnxThreads){ingest,
                     cpu_count,
                     release,
                     em_threads_get(ingest->threads, 0, 0),
                     g_array_new(FALSE, TRUE, sizeof(EmQnxThread)),
                     .words = {word(ingest, "RUNNING"), word(ingest, EM_STATE_RUNNING), word(ingest, "READY"),
                               word(ingest, "CREATE"), word(ingest, "DEAD"), word(ingest, "DESTROY"),
                               word(ingest, "NANOSLEEP"), word(ingest, "INTR"), word(ingest, "kernel call")}};
  EmThread *idle = em_catalog_thread(ingest->catalog, threads->idle);
  idle->name = em_catalog_process(ingest->catalog, idle->upid)->name = word(ingest, "idle");
  return threads;
}

void em_qnx_threads_free(EmQnxThreads *threads) {
  g_array_unref(threads->threads);
  em_id_map_clear(&threads->by_id);
  em_id_map_clear(&threads->ended_processes);
  g_free(threads);
}

EmQnxThread *em_qnx_thread(EmQnxThreads *threads, EmUtid utid) {
  if (utid >= threads->threads->len)
    g_array_set_size(threads->threads, utid + 1);
  return &g_array_index(threads->threads, EmQnxThread, utid);
}

static EmUtid add_thread(EmQnxThreads *threads, guint32 pid, guint32 tid) {
  EmCatalog *catalog = threads->ingest->catalog;
  const EmUtid utid = em_catalog_add(catalog, EM_THREADS);
  *em_catalog_thread(catalog, utid) =
      (EmThread){.tid = tid, .upid = em_threads_get_process(threads->ingest->threads, pid)};
  em_id_map_set(&threads->by_id, em_pair(pid, tid), utid);
  return utid;
}

/* The kernel's first threads are the idle ones. */
EmUtid em_qnx_threads_get(EmQnxThreads *threads, guint32 pid, guint32 tid) {
  if (!tid || (pid == KERNEL_PID && tid <= threads->cpu_count))
    return threads->idle;
  const EmUtid utid = em_id_map_get(&threads->by_id, em_pair(pid, tid));
  return utid ? utid : add_thread(threads, pid, tid);
}

void em_qnx_threads_end_call(EmQnxThreads *threads, EmUtid utid, gint64 ts) {
  EmQnxThread *thread = em_qnx_thread(threads, utid);
  if (!thread->call)
    return;
  em_warn(&threads->ingest->warnings, EM_WARN_UNMATCHED_BEGIN, ts < 0);
  em_slices_end(threads->ingest->slices, em_qnx_call_nest(threads, utid), MAX(ts, thread->call_ts), 0, -1);
  thread->call = 0;
}

/* A `ts` of -1 leaves it unfinished. */
static void end_stay(EmQnxThreads *threads, EmUtid utid, gint64 ts) {
  EmQnxThread *thread = em_qnx_thread(threads, utid);
  EmWriter *writer = threads->ingest->writer;
  if (!thread->has_stay)
    return;
  if (!thread->state_track)
    thread->state_track = em_writer_add_track(
        writer,
        &(EmTrack){.kind = EM_TRACK_STATE, .cpu = EM_NO_CPU, .utid = utid, .blank = threads->words.dead});
  thread->stay.dur = ts < 0 ? EM_UNFINISHED : ts - thread->stay.ts;
  em_writer_append(writer, thread->state_track, &thread->stay, sizeof thread->stay);
  thread->has_stay = FALSE;
}

static void begin_stay(EmQnxThreads *threads, EmUtid utid, EmStateRow stay) {
  end_stay(threads, utid, stay.ts);
  em_qnx_thread(threads, utid)->stay = stay;
  em_qnx_thread(threads, utid)->has_stay = utid != threads->idle;
}

static EmStateRow stay_of(gint64 ts, EmStringId state, gint64 priority) {
  return (EmStateRow){.ts = ts,
                      .state = state,
                      .cpu = EM_NO_CPU,
                      .flags = priority >= 0 ? EM_STAY_HAS_PRIORITY : 0,
                      .priority = MAX(priority, 0)};
}

static void end_run(EmQnxThreads *threads, EmQnxCpu *cpu, gint64 ts, EmStringId state) {
  if (!cpu->has_run)
    return;
  cpu->run.dur = ts < 0 ? EM_UNFINISHED : ts - cpu->run.ts;
  cpu->run.end_state = state;
  cpu->has_run = FALSE;
  em_writer_append(threads->ingest->writer, cpu->run_track, &cpu->run, sizeof cpu->run);
  em_thread_add_run(em_catalog_thread(threads->ingest->catalog, cpu->run.utid), cpu->run.dur);
}

static void end_gap(EmQnxThreads *threads, guint32 number, gint64 ts) {
  EmQnxCpu *cpu = &threads->cpus[number];
  if (!cpu->has_gap)
    return;
  if (!cpu->gap_track)
    cpu->gap_track =
        em_writer_add_track(threads->ingest->writer, &(EmTrack){.kind = EM_TRACK_GAP, .cpu = number});
  cpu->gap.dur = ts < 0 ? EM_UNFINISHED : ts - cpu->gap.ts;
  em_writer_append(threads->ingest->writer, cpu->gap_track, &cpu->gap, sizeof cpu->gap);
  cpu->has_gap = FALSE;
}

/* Ends the run of a thread, on whichever CPU that is. */
static void leave_cpu(EmQnxThreads *threads, EmUtid utid, gint64 ts, EmStringId state) {
  const EmQnxThread *thread = em_qnx_thread(threads, utid);
  if (thread->has_stay && thread->stay.cpu >= 0)
    end_run(threads, &threads->cpus[thread->stay.cpu], ts, state);
}

static void die(EmQnxThreads *threads, EmUtid utid, gint64 ts) {
  leave_cpu(threads, utid, ts, threads->words.dead);
  end_stay(threads, utid, ts);
  em_qnx_threads_end_call(threads, utid, ts);
}

static gboolean is_blocked(const EmQnxThreads *threads, const EmQnxThread *thread) {
  return thread->has_stay && thread->stay.state && thread->stay.cpu < 0 &&
         thread->stay.state != threads->words.ready;
}

static void make_ready(EmQnxThreads *threads, EmUtid utid, const EmQnxEvent *event) {
  const EmQnxThread *thread = em_qnx_thread(threads, utid);
  const EmQnxCpu *cpu = &threads->cpus[event->cpu];
  EmStateRow stay = stay_of(event->ts, threads->words.ready, event->value);
  if (is_blocked(threads, thread)) {
    const gboolean is_interrupt = cpu->is_interrupted || thread->stay.state == threads->words.nanosleep ||
                                  thread->stay.state == threads->words.interrupt;
    stay.waker = cpu->actor && cpu->actor != utid ? cpu->actor : is_interrupt ? threads->idle : 0;
    stay.flags |= is_interrupt ? EM_STAY_FROM_INTERRUPT : 0;
  }
  begin_stay(threads, utid, stay);
}

/* A thread that is handed the CPU as it is woken gets a wait of no length, which has its waker. */
static void run(EmQnxThreads *threads, EmUtid utid, const EmQnxEvent *event) {
  EmQnxCpu *cpu = &threads->cpus[event->cpu];
  EmQnxThread *thread = em_qnx_thread(threads, utid);
  EmStateRow stay = stay_of(event->ts, threads->words.stored_running, event->value);
  const gint64 priority = event->value >= 0 ? event->value : EM_UNKNOWN;
  const gboolean goes_on = cpu->has_run && cpu->run.utid == utid;
  if (goes_on && cpu->run.priority == priority)
    return;
  if (is_blocked(threads, thread))
    make_ready(threads, utid, event);
  if (thread->has_stay && thread->stay.state == threads->words.ready)
    thread->stay.priority = stay.priority;
  leave_cpu(threads, utid, event->ts, goes_on ? threads->words.stored_running : threads->words.ready);
  if (cpu->has_run && em_qnx_thread(threads, cpu->run.utid)->has_ended)
    die(threads, cpu->run.utid, event->ts);
  if (cpu->has_run)
    begin_stay(threads, cpu->run.utid, stay_of(event->ts, threads->words.ready, cpu->run.priority));
  end_run(threads, cpu, event->ts, threads->words.ready);
  end_gap(threads, event->cpu, event->ts);
  if (!cpu->run_track)
    cpu->run_track =
        em_writer_add_track(threads->ingest->writer,
                            &(EmTrack){.kind = EM_TRACK_SCHED, .cpu = event->cpu, .blank = threads->idle});
  cpu->run = (EmSchedRow){.ts = event->ts, .utid = utid, .priority = priority};
  cpu->actor = utid;
  cpu->has_run = TRUE;
  cpu->is_interrupted = FALSE;
  stay.cpu = event->cpu;
  begin_stay(threads, utid, stay);
}

static void create(EmQnxThreads *threads, EmUtid utid, const EmQnxEvent *event) {
  EmIngest *ingest = threads->ingest;
  if (utid != threads->idle &&
      (em_qnx_thread(threads, utid)->has_ended ||
       em_catalog_thread(ingest->catalog, utid)->upid != em_threads_get_process(ingest->threads, event->pid)))
    add_thread(threads, event->pid, event->tid);
}

static void change_state(EmQnxThreads *threads, const EmQnxEvent *event) {
  const EmUtid utid = em_qnx_threads_get(threads, event->pid, event->tid);
  EmQnxThread *thread = em_qnx_thread(threads, utid);
  const EmStringId state = event->name;
  if (state == threads->words.create) {
    create(threads, utid, event);
    return;
  }
  thread->has_ended = FALSE;
  if (state == threads->words.running) {
    /* QNX 8 lists a running thread under the CPU that makes the list. */
    if (!event->is_inventory || threads->release < 8)
      run(threads, utid, event);
  } else if (state == threads->words.dead || state == threads->words.destroy) {
    /* A thread may destroy itself, and run on for a moment. */
    if (state == threads->words.dead || thread->stay.cpu < 0)
      die(threads, utid, event->ts);
    thread->has_ended = utid != threads->idle;
  } else if (!thread->has_stay ||
             (state != thread->stay.state && !(event->is_inventory && thread->stay.state))) {
    leave_cpu(threads, utid, event->ts, state);
    if (state == threads->words.ready)
      make_ready(threads, utid, event);
    else
      begin_stay(threads, utid, stay_of(event->ts, state, event->value));
  }
}

/* What ran on that CPU after its last event, and what all threads off a CPU did, is unknown. */
static void lose(EmQnxThreads *threads, guint32 number, gint64 lost) {
  EmQnxCpu *cpu = &threads->cpus[number];
  const gint64 since = MAX(cpu->latest, threads->ingest->first_ts);
  end_run(threads, cpu, since, 0);
  if (!cpu->has_gap)
    cpu->gap = (EmGapRow){.ts = since};
  cpu->gap.lost += lost;
  cpu->has_gap = TRUE;
  cpu->actor = 0;
  for (EmUtid utid = 1; utid < threads->threads->len; utid++) {
    EmQnxThread *thread = em_qnx_thread(threads, utid);
    if (!thread->has_stay || !thread->stay.state || (thread->stay.cpu >= 0 && thread->stay.cpu != number))
      continue;
    thread->has_stay = since > thread->stay.ts;
    begin_stay(threads, utid, stay_of(MAX(since, thread->stay.ts), 0, -1));
    em_qnx_threads_end_call(threads, utid, -1);
  }
}

static void name_process(EmQnxThreads *threads, const EmQnxEvent *event) {
  EmIngest *ingest = threads->ingest;
  if (em_id_map_get(&threads->ended_processes, em_threads_get_process(ingest->threads, event->pid)))
    em_threads_retire(ingest->threads, event->pid);
  const EmUpid parent = event->value > 0 ? em_threads_get_process(ingest->threads, event->value) : 0;
  EmProcess *process =
      em_catalog_process(ingest->catalog, em_threads_get_process(ingest->threads, event->pid));
  process->parent = parent;
  if (event->name) {
    g_autofree char *name = g_path_get_basename(em_catalog_text(ingest->catalog, event->name));
    process->cmdline = event->name;
    process->name = word(ingest, name);
  }
}

gboolean em_qnx_threads_follow(EmQnxThreads *threads, const EmQnxEvent *event) {
  EmIngest *ingest = threads->ingest;
  if (event->kind == EM_QNX_STATE) {
    change_state(threads, event);
  } else if (event->kind == EM_QNX_THREAD_NAME) {
    const EmUtid utid = em_qnx_threads_get(threads, event->pid, event->tid);
    if (utid != threads->idle)
      em_catalog_thread(ingest->catalog, utid)->name = event->name;
  } else if (event->kind == EM_QNX_PROCESS) {
    name_process(threads, event);
  } else if (event->kind == EM_QNX_PROCESS_END) {
    em_id_map_set(&threads->ended_processes, em_threads_get_process(ingest->threads, event->pid), TRUE);
  } else if (event->kind == EM_QNX_LOSS) {
    em_warn(&ingest->warnings, EM_WARN_LOST_EVENTS, MAX(event->value, 1));
    /* Older kernels fill one buffer from all CPUs. */
    for (guint32 cpu = 0; cpu < threads->cpu_count; cpu++)
      if (cpu == event->cpu || threads->release < 8)
        lose(threads, cpu, cpu == event->cpu ? event->value : 0);
  } else {
    return FALSE;
  }
  return TRUE;
}

void em_qnx_threads_finish(EmQnxThreads *threads) {
  const EmCatalog *catalog = threads->ingest->catalog;
  for (guint32 cpu = 0; cpu < EM_QNX_CPUS; cpu++) {
    end_run(threads, &threads->cpus[cpu], -1, 0);
    end_gap(threads, cpu, -1);
  }
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    EmThread *thread = em_catalog_thread(catalog, utid);
    end_stay(threads, utid, -1);
    if (!thread->name)
      thread->name = em_catalog_process(catalog, thread->upid)->name;
  }
}
