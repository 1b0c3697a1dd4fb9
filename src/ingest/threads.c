#include "ingest/threads.h"

#include "base/id-map.h"

#define RETIRED G_MAXUINT32

struct EmThreads {
  EmCatalog *catalog;
  EmIdMap by_tid, by_pid;
};

EmThreads *em_threads_new(EmCatalog *catalog) {
  EmThreads *threads = g_new0(EmThreads, 1);
  threads->catalog = catalog;
  return threads;
}

void em_threads_free(EmThreads *threads) {
  em_id_map_clear(&threads->by_tid);
  em_id_map_clear(&threads->by_pid);
  g_free(threads);
}

static guint32 find_living(const EmIdMap *map, gint64 id) {
  const guint32 found = em_id_map_get(map, id);
  return found == RETIRED ? 0 : found;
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
  if (upid || pid < 0)
    return upid;
  upid = em_catalog_add(threads->catalog, EM_PROCESSES);
  em_catalog_process(threads->catalog, upid)->pid = pid;
  em_id_map_set(&threads->by_pid, pid, upid);
  const EmUtid leader = find_living(&threads->by_tid, pid);
  if (leader && !em_catalog_thread(threads->catalog, leader)->upid)
    join(threads, leader, upid);
  return upid;
}

EmUtid em_threads_get(EmThreads *threads, gint64 tid, gint64 pid) {
  if (tid < 0)
    return 0;
  if (tid == 0 || pid == 0)
    pid = tid == 0 ? 0 : -1; /* Only the idle task has pid 0. */
  EmUtid utid = find_living(&threads->by_tid, tid);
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

void em_threads_retire(EmThreads *threads, gint64 tid) {
  if (tid <= 0)
    return;
  em_id_map_set(&threads->by_tid, tid, RETIRED);
  if (find_living(&threads->by_pid, tid))
    em_id_map_set(&threads->by_pid, tid, RETIRED);
}

void em_threads_set_name(EmThreads *threads, EmUtid utid, EmSpan name) {
  EmThread *thread = em_catalog_thread(threads->catalog, utid);
  if (!utid || thread->tid == 0 || em_span_is_empty(name) ||
      (thread->name && em_span_is(name, em_catalog_text(threads->catalog, thread->name))))
    return;
  thread->name = em_strings_intern(threads->catalog->strings, name);
  join(threads, utid, thread->upid);
}
