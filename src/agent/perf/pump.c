#include "agent/perf/pump.h"

#include "agent/metrics/targets.h"
#include "agent/node.h"
#include "agent/perf/ring.h"
#include "agent/stream.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Soon enough to open the files of most programs while they still run. */
#define PERIOD_MS 50
#define QUEUE_MAX (32 << 20)
#define THREAD_STACK (512 << 10)
/* More than the largest record that is asked for. */
#define RECORD_ROOM (16 << 10)

typedef struct {
  EmRing ring;
  int cpu;
  uint64_t own_id;       /* Of the event that holds the ring. */
  uint64_t births_id;    /* Of the system-wide event that reports names and births, or 0. */
  uint64_t stack_ids[2]; /* Of the system-wide events with stacks. */
  bool was_full;
} Cpu;

typedef struct {
  uint8_t *bytes;
  size_t size, capacity;
} Queue;

static struct {
  Cpu *cpus;
  size_t count;
  int ready, stop;
  pthread_t thread;
  bool has_thread, is_in_namespace;
  uint32_t own_pid;
  Queue taken;

  pthread_mutex_t mutex; /* For the rings, and for what follows. */
  Queue queue;
  int64_t time;
  uint8_t watched[EM_AGENT_PID_MAX / 8];
} pump;

bool em_pump_is_watched(pid_t tid) {
  pthread_mutex_lock(&pump.mutex);
  const bool is_watched = em_pid_set_has(pump.watched, tid);
  pthread_mutex_unlock(&pump.mutex);
  return is_watched;
}

void em_pump_note_watched(pid_t tid) {
  pthread_mutex_lock(&pump.mutex);
  em_pid_set_put(pump.watched, tid, true);
  pthread_mutex_unlock(&pump.mutex);
}

/* The agent's own stacks would make it work, and so make more of them. The pid 0 stands for all that lies
 * outside a PID namespace. */
static bool is_sample_wanted(const Cpu *cpu, const struct perf_event_header *record) {
  const struct {
    uint64_t id;
    uint32_t pid;
  } *sample = (const void *)(record + 1);
  return (sample->id != cpu->stack_ids[0] && sample->id != cpu->stack_ids[1]) ||
         (sample->pid != pump.own_pid && (sample->pid != 0 || !pump.is_in_namespace));
}

static bool is_wanted(const Cpu *cpu, const struct perf_event_header *record) {
  if (record->type == PERF_RECORD_SAMPLE)
    return is_sample_wanted(cpu, record);
  const EmRecordTrailer *trailer = (const EmRecordTrailer *)((const uint8_t *)record + record->size) - 1;
  if (record->type == PERF_RECORD_LOST)
    return true;
  if (trailer->id == cpu->own_id || (trailer->pid == 0 && pump.is_in_namespace))
    return false;
  if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
    return trailer->pid != pump.own_pid && trailer->pid != 0;
  const bool is_life = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
  if ((!is_life && record->type != PERF_RECORD_COMM) || trailer->id == cpu->births_id)
    return true;
  const uint32_t *ids = (const void *)(record + 1); /* The pid, its parent's, and the tid. */
  if (is_life)
    em_pid_set_put(pump.watched, ids[2], record->type == PERF_RECORD_FORK);
  return !cpu->births_id; /* Or it would come twice. */
}

static void enqueue(const struct perf_event_header *record, void *cpu) {
  if (!is_wanted(cpu, record))
    return;
  memcpy(pump.queue.bytes + pump.queue.size, record, record->size);
  pump.queue.size += record->size;
}

static bool make_room(Queue *queue, size_t size) {
  if (queue->size + size <= queue->capacity)
    return true;
  const size_t capacity = queue->size + queue->size / 2 + size;
  uint8_t *bytes = realloc(queue->bytes, capacity);
  if (bytes)
    *queue = (Queue){bytes, queue->size, capacity};
  return bytes != NULL;
}

/* All rings or none, so that the time holds for each. */
void em_pump_drain(void) {
  pthread_mutex_lock(&pump.mutex);
  const int64_t now = em_node_time(CLOCK_MONOTONIC);
  bool is_whole = pump.queue.size < QUEUE_MAX;
  for (Cpu *cpu = pump.cpus; is_whole && cpu < pump.cpus + pump.count; cpu++) {
    const uint64_t tail = cpu->ring.page->data_tail;
    if ((is_whole = make_room(&pump.queue, cpu->ring.size)))
      em_ring_drain(&cpu->ring, enqueue, cpu);
    cpu->was_full |= cpu->ring.page->data_tail - tail + RECORD_ROOM > cpu->ring.size;
  }
  if (is_whole)
    pump.time = now;
  if (pump.queue.size)
    eventfd_write(pump.ready, 1);
  pthread_mutex_unlock(&pump.mutex);
}

uint8_t *em_pump_take(size_t *size, int64_t *time) {
  eventfd_t ignored;
  pthread_mutex_lock(&pump.mutex);
  eventfd_read(pump.ready, &ignored);
  const Queue full = pump.queue;
  pump.queue = (Queue){pump.taken.bytes, 0, pump.taken.capacity};
  pump.taken = full;
  *time = pump.time;
  pthread_mutex_unlock(&pump.mutex);
  *size = full.size;
  return full.bytes;
}

static void *run(void *data) {
  struct pollfd *sources = data;
  while (!sources[pump.count].revents) {
    poll(sources, pump.count + 1, PERIOD_MS);
    em_pump_drain();
  }
  free(sources);
  return NULL;
}

/* An event of the agent's own holds each ring, so that it outlasts every target. Returns the size of the
 * first ring that falls short, and then keeps none. */
static size_t map_rings(const int *numbers, size_t count, size_t size) {
  for (size_t i = 0; i < count; i++) {
    struct perf_event_attr attributes = em_plan_dummy();
    attributes.comm = attributes.disabled = 1;
    Cpu cpu = {.cpu = numbers[i]};
    const int fd = em_perf_open(&attributes, 0, cpu.cpu);
    if (fd < 0 && errno == ENODEV) /* It has gone offline. */
      continue;
    const bool is_mapped =
        fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &cpu.own_id) == 0 && em_ring_map(&cpu.ring, fd, size);
    const int cause = errno;
    if (is_mapped)
      pump.cpus[pump.count++] = cpu;
    else if (fd >= 0)
      close(fd);
    if (cpu.ring.size != size) {
      while (pump.count)
        em_ring_close(&pump.cpus[--pump.count].ring);
      errno = cause;
      return cpu.ring.size;
    }
  }
  return size;
}

size_t em_pump_open(size_t size, const EmPlan *plan) {
  int *numbers;
  const size_t count = em_perf_list_cpus(&numbers), page = getpagesize();
  size_t tried = page;
  pthread_mutex_init(&pump.mutex, NULL);
  pump.cpus = em_resize(NULL, count, sizeof *pump.cpus);
  pump.own_pid = getpid();
  pump.is_in_namespace = plan->is_in_namespace;
  pump.ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  pump.stop = eventfd(0, EFD_CLOEXEC);
  while (tried <= size / 2)
    tried *= 2;
  while (tried >= page && map_rings(numbers, count, tried) != tried)
    tried /= 2;
  free(numbers);
  return pump.count ? tried : 0;
}

int em_pump_start(void) {
  struct pollfd *sources = em_resize(NULL, pump.count + 1, sizeof *sources);
  for (size_t i = 0; i <= pump.count; i++)
    sources[i] = (struct pollfd){i < pump.count ? pump.cpus[i].ring.fd : pump.stop, POLLIN};
  pthread_attr_t attributes;
  sigset_t all, blocked;
  sigfillset(&all);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  pthread_sigmask(SIG_BLOCK, &all, &blocked);
  /* Without a thread, the rings are still emptied before each sweep. */
  if (!(pump.has_thread = pthread_create(&pump.thread, &attributes, run, sources) == 0))
    free(sources);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  pthread_attr_destroy(&attributes);
  return pump.ready;
}

/* The kernel tells of dropped records only ahead of the next one that fits, so this makes one on that CPU. */
static void reveal_losses(const Cpu *cpu) {
  cpu_set_t allowed, only;
  char name[16];
  CPU_ZERO(&only);
  CPU_SET(cpu->cpu, &only);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || sched_setaffinity(0, sizeof only, &only) != 0)
    return;
  ioctl(cpu->ring.fd, PERF_EVENT_IOC_ENABLE, 0);
  if (prctl(PR_GET_NAME, name) == 0)
    prctl(PR_SET_NAME, name);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

void em_pump_stop(void) {
  eventfd_write(pump.stop, 1);
  if (pump.has_thread)
    pthread_join(pump.thread, NULL);
  em_pump_drain();
  for (size_t i = 0; i < pump.count; i++)
    if (pump.cpus[i].was_full)
      reveal_losses(&pump.cpus[i]);
}

size_t em_pump_count_rings(void) {
  return pump.count;
}

int em_pump_cpu(size_t ring) {
  return pump.cpus[ring].cpu;
}

uint64_t em_pump_connect(size_t ring, int fd, const EmPlannedEvent *event) {
  Cpu *cpu = &pump.cpus[ring];
  uint64_t id = 0;
  if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
    return 0;
  pthread_mutex_lock(&pump.mutex);
  if (event->is_system_wide && event->attributes.task)
    cpu->births_id = id;
  if (event->is_system_wide && event->use != EM_PERF_USE_SCHED)
    cpu->stack_ids[event->use == EM_PERF_USE_OFF_CPU] = id;
  pthread_mutex_unlock(&pump.mutex);
  return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring.fd) == 0 ? id : 0;
}
