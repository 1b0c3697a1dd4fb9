/* Turns pids and tids, which get reused, into upids and utids, which name one life each. */
#pragma once

#include "store/catalog.h"

typedef struct EmThreads EmThreads;

EmThreads *em_threads_new(EmCatalog *catalog);
void em_threads_free(EmThreads *threads);
/* A second view of the same lives, for a source that is read a little behind or ahead of the first. Each view
 * ends lives for itself. Where it needs a new one, it takes the other's latest life, unless it has had that
 * one before. Free both together. */
EmThreads *em_threads_new_peer(EmThreads *threads);

/* The present life of `tid`, which starts now if there is none; 0 for a negative tid. `pid` is its process,
 * or negative if the source does not say. A tid that turns up in another process starts a new life. */
EmUtid em_threads_get(EmThreads *threads, gint64 tid, gint64 pid);
/* The same for a process. */
EmUpid em_threads_get_process(EmThreads *threads, gint64 pid);

/* Ends the present life of `tid`, and of its process if it leads one. */
void em_threads_retire(EmThreads *threads, gint64 tid);

/* Retires `tid` if the other view has gone on to a later life, whose birth this one has missed. */
void em_threads_catch_up(EmThreads *threads, gint64 tid);

/* The last name wins, and a process is named after its main thread. Empty names are ignored. */
void em_threads_set_name(EmThreads *threads, EmUtid utid, EmSpan name);

/* An unfinished run adds nothing. */
static inline void em_thread_add_run(EmThread *thread, gint64 dur) {
  thread->running = MIN(thread->running + MAX(dur, 0), EM_TIME_MAX - 1);
}
