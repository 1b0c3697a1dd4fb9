/* Learns of exits through perf events that the descendants of a launched command inherit. With inherit_stat
 * the kernel writes a thread's own count as it exits; other events tell of births, names and parents.
 *
 * Inherited events are opened for each CPU. A ring bears one writer at a time, and counts are written from
 * whichever CPU the thread exits on, in turn for each event, so no two events share a ring. */
#include "agent/metrics/exits.h"

#include "agent/node.h"
#include "agent/perf/ring.h"
#include "agent/stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define RING_SIZE (16 << 10)
/* Every fork copies every event. With more CPUs than this, only time is counted. */
#define FEW_CPUS 16
#define COMM_SIZE 16
/* Threads whose exit was lost stay in the list. */
#define THREADS_MAX (1 << 16)

enum { N_COUNTERS = 3 };

static const struct {
  uint64_t config;
  EmAgentField field;
} counters[N_COUNTERS] = {{PERF_COUNT_SW_TASK_CLOCK, EM_FIELD_USER},
                          {PERF_COUNT_SW_PAGE_FAULTS_MIN, EM_FIELD_MINOR_FAULTS},
                          {PERF_COUNT_SW_PAGE_FAULTS_MAJ, EM_FIELD_MAJOR_FAULTS}};

typedef struct {
  int64_t time;
  uint32_t type;
  size_t counter; /* Whose ring it came from. */
  union {
    struct {
      uint32_t pid, parent, tid, parent_tid;
    } task; /* PERF_RECORD_FORK and PERF_RECORD_EXIT. */
    struct {
      uint32_t pid, tid;
      union {
        char name[COMM_SIZE];
        uint64_t count;
      };
    } thread; /* PERF_RECORD_COMM and PERF_RECORD_READ. */
  };
} Event;

typedef struct {
  EmExit exit;
  size_t told; /* Its exit, and one count for each counter and CPU. */
} Thread;

static struct {
  EmRing *rings; /* Those of each counter for every CPU, then those of births, names and exits. */
  size_t ring_count, cpu_count, counter_count;
  Event *events;
  size_t event_count, event_capacity;
  Thread *threads; /* Those that live, the launched one included. */
  size_t thread_count, thread_capacity;
} state;

static struct perf_event_attr describe(uint64_t config) {
  return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                  .config = config,
                                  .sample_type = PERF_SAMPLE_TIME,
                                  .sample_id_all = 1,
                                  .exclude_kernel = 1,
                                  .exclude_hv = 1};
}

static bool add_ring(int events, struct perf_event_attr attributes, pid_t pid, int cpu) {
  const int fd = em_perf_open(&attributes, pid, cpu);
  if (fd < 0)
    return false;
  if (!em_ring_map(&state.rings[state.ring_count], fd, RING_SIZE)) {
    close(fd);
    return false;
  }
  state.ring_count++;
  /* By edge, since an event polls as hung up for good once its thread has gone. */
  return epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET}) == 0;
}

static Thread *find_thread(uint32_t tid) {
  for (size_t i = state.thread_count; i-- > 0;)
    if (state.threads[i].exit.fields[EM_FIELD_ID] == tid)
      return &state.threads[i];
  return NULL;
}

static void add_thread(uint32_t pid, uint32_t tid, uint32_t parent_tid, int64_t start) {
  const Thread *parent = find_thread(parent_tid);
  Thread thread = {{(pid_t)pid,
                    {[EM_FIELD_ID] = tid,
                     [EM_FIELD_FLAGS] =
                         EM_AGENT_IS_COUNTED | (state.counter_count < N_COUNTERS ? EM_AGENT_LACKS_FAULTS : 0),
                     [EM_FIELD_START] = start}}};
  if (parent)
    memcpy(thread.exit.name, parent->exit.name, COMM_SIZE);
  Thread *stale = find_thread(tid);
  if (!stale && state.thread_count == state.thread_capacity && state.thread_count < THREADS_MAX)
    state.threads =
        em_resize(state.threads, state.thread_capacity += state.thread_capacity + 16, sizeof thread);
  if (stale)
    *stale = thread;
  else if (state.thread_count < state.thread_capacity)
    state.threads[state.thread_count++] = thread;
}

bool em_exit_counters_open(int events, pid_t launched) {
  int *cpus = NULL;
  state.cpu_count = em_perf_list_cpus(&cpus);
  state.counter_count = state.cpu_count <= FEW_CPUS ? N_COUNTERS : 1;
  const size_t count = (state.counter_count + 1) * state.cpu_count;
  state.rings = em_resize(NULL, count, sizeof *state.rings);
  /* The kernel swaps the events of a parent and its child if they have the same, and then pairs their counts
   * by position. Those of the first process are in another order, so it gets one that is not inherited. */
  struct perf_event_attr attributes = describe(PERF_COUNT_SW_DUMMY);
  int uninherited = em_perf_open(&attributes, launched, -1);
  bool is_open = uninherited >= 0;
  for (size_t i = 0; is_open && i < count; i++) {
    const bool is_counter = i / state.cpu_count < state.counter_count;
    attributes = describe(is_counter ? counters[i / state.cpu_count].config : PERF_COUNT_SW_DUMMY);
    attributes.inherit = 1;
    attributes.inherit_stat = is_counter;
    attributes.task = attributes.comm = !is_counter;
    is_open = add_ring(events, attributes, launched, cpus[i % state.cpu_count]);
  }
  free(cpus);
  if (is_open) {
    add_thread(launched, launched, 0, 0);
    return true;
  }
  em_procfs_close(&uninherited);
  while (state.ring_count > 0)
    em_ring_close(&state.rings[--state.ring_count]);
  return false;
}

static void take_record(const struct perf_event_header *record, void *ring) {
  Event event = {.type = record->type, .counter = ((EmRing *)ring - state.rings) / state.cpu_count};
  if (record->size < sizeof *record + sizeof event.time)
    return;
  const size_t size = record->size - sizeof *record - sizeof event.time;
  memcpy(&event.thread, record + 1, size < sizeof event.thread ? size : sizeof event.thread);
  memcpy(&event.time, (const char *)(record + 1) + size, sizeof event.time);
  if (state.event_count == state.event_capacity)
    state.events = em_resize(state.events, state.event_capacity += state.event_capacity + 64, sizeof event);
  state.events[state.event_count++] = event;
}

static void note_told(Thread *thread) {
  if (++thread->told <= state.counter_count * state.cpu_count)
    return;
  EmExit exit = thread->exit;
  *thread = state.threads[--state.thread_count];
  size_t other = 0;
  while (other < state.thread_count && state.threads[other].exit.pid != exit.pid)
    other++;
  exit.fields[EM_FIELD_FLAGS] |= other == state.thread_count ? EM_AGENT_IS_LAST : 0;
  em_exits_add(&exit);
}

static void apply(const Event *event, int64_t boot_offset) {
  Thread *thread = find_thread(event->type == PERF_RECORD_EXIT ? event->task.tid : event->thread.tid);
  if (event->type == PERF_RECORD_FORK) {
    add_thread(event->task.pid, event->task.tid, event->task.parent_tid, event->time + boot_offset);
  } else if (thread && event->type == PERF_RECORD_COMM) {
    memcpy(thread->exit.name, event->thread.name, COMM_SIZE);
  } else if (thread && event->type == PERF_RECORD_EXIT) {
    thread->exit.fields[EM_FIELD_PARENT] = event->task.parent;
    note_told(thread);
  } else if (thread && event->type == PERF_RECORD_READ && event->counter < state.counter_count) {
    thread->exit.fields[counters[event->counter].field] += event->thread.count;
    note_told(thread);
  }
}

static int compare_times(const void *a, const void *b) {
  const int64_t one = ((const Event *)a)->time, other = ((const Event *)b)->time;
  return (one > other) - (one < other);
}

void em_exit_counters_read(void) {
  /* What is later than this may have a forerunner in a ring that was drained before. */
  const int64_t now = em_node_time(CLOCK_MONOTONIC), boot_offset = em_node_time(CLOCK_BOOTTIME) - now;
  for (size_t i = 0; i < state.ring_count; i++)
    em_ring_drain(&state.rings[i], take_record, &state.rings[i]);
  if (!state.event_count)
    return;
  qsort(state.events, state.event_count, sizeof(Event), compare_times);
  size_t done = 0;
  for (; done < state.event_count && state.events[done].time <= now; done++)
    apply(&state.events[done], boot_offset);
  state.event_count -= done;
  memmove(state.events, state.events + done, state.event_count * sizeof(Event));
}
