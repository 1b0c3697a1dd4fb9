#include "ingest/threads.h"

#include "base/id-map.h"

/* Set in an id whose life has ended. */
#define RETIRED (1U << 31)

struct EmThreads {
  EmCatalog *catalog;
  EmIdMap by_tid, by_pid;
  EmThreads *peer;
  EmIdMap taken_threads, taken_processes; /* The lives that both views have had. The first view keeps them. */
  EmThreads *first;
};

EmThreads *em_threads_new(EmCatalog *catalog) {
  EmThreads *threads = g_new0(EmThreads, 1);
  threads->catalog = catalog;
  return threads;
}

EmThreads *em_threads_new_peer(EmThreads *threads) {
  EmThreads *peer = threads->peer = em_threads_new(threads->catalog);
  peer->peer = peer->first = threads->first = threads;
  return peer;
}

void em_threads_free(EmThreads *threads) {
  em_id_map_clear(&threads->by_tid);
  em_id_map_clear(&threads->by_pid);
  em_id_map_clear(&threads->taken_threads);
  em_id_map_clear(&threads->taken_processes);
  g_free(threads);
}

static guint32 find_living(const EmIdMap *map, gint64 id) {
  const guint32 found = em_id_map_get(map, id);
  return found & RETIRED ? 0 : found;
}

static guint32 find_latest(const EmIdMap *map, gint64 id) {
  return em_id_map_get(map, id) & ~RETIRED;
}

/* The other view's latest life of `tid`, if only that view has had it. */
static EmUtid find_offered(const EmThreads *threads, gint64 tid) {
  const EmUtid utid = threads->peer ? find_latest(&threads->peer->by_tid, tid) : 0;
  return utid && !em_id_map_get(&threads->first->taken_threads, utid) ? utid : 0;
}

static EmUpid take_process(EmThreads *threads, gint64 pid) {
  const EmUpid upid = threads->peer ? find_latest(&threads->peer->by_pid, pid) : 0;
  if (!upid || em_id_map_get(&threads->first->taken_processes, upid))
    return 0;
  em_id_map_set(&threads->first->taken_processes, upid, TRUE);
  em_id_map_set(&threads->by_pid, pid, upid);
  return upid;
}

static EmUtid take_thread(EmThreads *threads, gint64 tid, gint64 pid) {
  const EmUtid utid = find_offered(threads, tid);
  const gint64 own_pid =
      em_catalog_process(threads->catalog, em_catalog_thread(threads->catalog, utid)->upid)->pid;
  if (!utid || (pid >= 0 && own_pid >= 0 && own_pid != pid))
    return 0;
  em_id_map_set(&threads->first->taken_threads, utid, TRUE);
  em_id_map_set(&threads->by_tid, tid, utid);
  if (own_pid >= 0 && !find_living(&threads->by_pid, own_pid))
    take_process(threads, own_pid);
  return utid;
}

static void join(EmThreads *threads, EmUtid utid, EmUpid upid) {
  EmThread *thread = em_catalog_thread(threads->catalog, utid);
  EmProcess *process = em_catalog_process(threads->catalog, upid);
  thread->upid = upid;
  if (thread->tid == process->pid && thread->name)
    process->name = thread->name;
}

EmUpid em_threads_get_process(EmThreads *threads, gint64 pid) {
  EmUpid upid = pid < 0 ? 0 : find_living(&threads->by_pid, pid);
  if (upid || pid < 0 || (upid = take_process(threads, pid)))
    return upid;
  upid = em_catalog_add(threads->catalog, EM_PROCESSES);
  em_catalog_process(threads->catalog, upid)->pid = pid;
  em_id_map_set(&threads->by_pid, pid, upid);
  const EmUtid leader = find_living(&threads->by_tid, pid);
  if (leader && !em_catalog_thread(threads->catalog, leader)->upid)
    join(threads, leader, upid);
  return upid;
}

static G_GNUC_NO_INLINE EmUtid find_or_add(EmThreads *threads, gint64 tid, gint64 pid) {
  if (tid < 0)
    return 0;
  if (tid == 0 || pid == 0)
    pid = tid == 0 ? 0 : -1; /* Only the idle task has pid 0. */
  EmUtid utid = find_living(&threads->by_tid, tid);
  if (!utid)
    utid = take_thread(threads, tid, pid);
  if (utid && pid < 0)
    return utid;
  const EmUpid upid = em_catalog_thread(threads->catalog, utid)->upid;
  if (upid && em_catalog_process(threads->catalog, upid)->pid == pid)
    return utid;

  if (!utid || upid) {
    utid = em_catalog_add(threads->catalog, EM_THREADS);
    em_catalog_thread(threads->catalog, utid)->tid = tid;
    if (tid == 0)
      em_catalog_thread(threads->catalog, utid)->name =
          em_strings_intern(threads->catalog->strings, em_span("swapper"));
    em_id_map_set(&threads->by_tid, tid, utid);
  }
  join(threads, utid, pid >= 0 ? em_threads_get_process(threads, pid) : find_living(&threads->by_pid, tid));
  return utid;
}

EmUtid em_threads_get(EmThreads *threads, gint64 tid, gint64 pid) {
  const EmUtid utid = find_living(&threads->by_tid, tid);
  if (G_LIKELY(utid &&
               (pid < 0 ||
                em_catalog_process(threads->catalog, em_catalog_thread(threads->catalog, utid)->upid)->pid ==
                    pid)))
    return utid;
  return find_or_add(threads, tid, pid);
}

void em_threads_retire(EmThreads *threads, gint64 tid) {
  if (tid <= 0)
    return;
  em_id_map_set(&threads->by_tid, tid, find_latest(&threads->by_tid, tid) | RETIRED);
  if (find_living(&threads->by_pid, tid))
    em_id_map_set(&threads->by_pid, tid, find_latest(&threads->by_pid, tid) | RETIRED);
}

void em_threads_catch_up(EmThreads *threads, gint64 tid) {
  if (find_offered(threads, tid))
    em_threads_retire(threads, tid);
}

void em_threads_set_name(EmThreads *threads, EmUtid utid, EmSpan name) {
  EmThread *thread = em_catalog_thread(threads->catalog, utid);
  if (!utid || thread->tid == 0 || em_span_is_empty(name))
    return;
  if (!em_strings_is(threads->catalog->strings, thread->name, name)) {
    thread->name = em_strings_intern(threads->catalog->strings, name);
    join(threads, utid, thread->upid);
  }
}
