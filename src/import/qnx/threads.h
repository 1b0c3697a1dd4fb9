/* QNX's processes, threads and CPUs. Unlike Linux, its kernel reports each thread's changes of state rather
 * than context switches, and a tid means something only within its process. */
#pragma once

#include "import/qnx/events.h"
#include "ingest/slices.h"

typedef struct {
  EmTrackId state_track, call_track;
  gboolean has_stay, has_ended;
  EmStateRow stay;
  EmStringId call; /* The kernel call that it is in. */
  gint64 call_ts;
  gboolean has_sent; /* A message, in that call. */
} EmQnxThread;

typedef struct {
  EmTrackId run_track, gap_track;
  /* The thread that ran last, which is the one behind the CPU's events even once it has blocked; 0 if that is
   * not known. */
  EmUtid actor;
  gboolean has_run, has_gap;
  gboolean is_interrupted; /* Since the actor last did anything. */
  EmSchedRow run;
  EmGapRow gap;
  gint64 latest; /* The time of its last event. */
} EmQnxCpu;

typedef struct {
  EmIngest *ingest;
  gint64 cpu_count, release;
  EmUtid idle; /* Stands for the kernel's idle threads, one for each CPU. */
  GArray *threads;
  EmIdMap by_id, ended_processes;
  struct {
    EmStringId running, stored_running, ready, create, dead, destroy, nanosleep, interrupt, calls;
  } words;
  EmQnxCpu cpus[EM_QNX_CPUS];
} EmQnxThreads;

EmQnxThreads *em_qnx_threads_new(EmIngest *ingest, gint64 cpu_count, gint64 release);
void em_qnx_threads_free(EmQnxThreads *threads);

/* Whether it was an event of a thread or process, or a loss. Events come in time order. */
gboolean em_qnx_threads_follow(EmQnxThreads *threads, const EmQnxEvent *event);
/* Writes what has no end, as unfinished. */
void em_qnx_threads_finish(EmQnxThreads *threads);

/* The present life of a thread, which starts now if there is none. */
EmUtid em_qnx_threads_get(EmQnxThreads *threads, guint32 pid, guint32 tid);
/* The pointer lasts until a thread is added. */
EmQnxThread *em_qnx_thread(EmQnxThreads *threads, EmUtid utid);
/* Ends the slice of the thread's kernel call, if it is in one. A `ts` of -1 says that its end is missing. */
void em_qnx_threads_end_call(EmQnxThreads *threads, EmUtid utid, gint64 ts);

static inline EmNest em_qnx_call_nest(const EmQnxThreads *threads, EmUtid utid) {
  return (EmNest){utid, EM_NO_CPU, threads->words.calls};
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmQnxThreads, em_qnx_threads_free)
