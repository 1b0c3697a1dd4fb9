/* Sees system calls through the raw_syscalls tracepoints, which stop nobody but may lose events.
 *
 * Each CPU has one ring. Each thread that is attached has two events on each CPU, which its descendants
 * inherit; so a thread that the tally knows has them already, and must not get them twice. */
#include "agent/metrics/procfs.h"
#include "agent/perf/ring.h"
#include "agent/perf/tracefs.h"
#include "agent/stream.h"
#include "agent/syscalls/method.h"
#include "agent/syscalls/tracepoint-queue.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A call takes 184 bytes. */
#define RING_SIZE (16 << 20)
#define ALL_RINGS_SIZE (128 << 20)
/* Long enough for the kernel to finish a record that it has begun. */
#define SETTLING_MS 10

#if defined(__x86_64__) || defined(__i386__)
static const EmSyscallAbi abis[] = {EM_ABI_UNKNOWN, EM_ABI_I386, EM_ABI_X86_64};
#elif defined(__aarch64__) || defined(__arm__)
static const EmSyscallAbi abis[] = {EM_ABI_UNKNOWN, EM_ABI_ARM, EM_ABI_ARM64};
#else
static const EmSyscallAbi abis[] = {EM_ABI_UNKNOWN, EM_ABI_UNKNOWN, EM_ABI_UNKNOWN};
#endif

/* What a sample starts with, and any other record ends with. */
typedef struct {
  pid_t pid, tid;
  int64_t time;
} Origin;

/* A sample goes on with its raw data and then the width of the thread's registers. */
#define SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER)

static struct {
  uint64_t ids[2]; /* By EM_EVENT_ENTRY and EM_EVENT_RETURN. */
  size_t number_offset, result_offset, long_size;
  int *cpus, *events;
  size_t cpu_count, event_count;
  EmRing *rings;
  EmCallQueue *queues;
  int64_t newest;
  uint64_t samples, lost;
  pid_t agent, counter;
} state;

static int64_t read_long(const uint8_t *at) {
  int64_t wide = 0;
  int32_t narrow = 0;
  memcpy(state.long_size == sizeof wide ? (void *)&wide : &narrow, at, state.long_size);
  return wide + narrow;
}

static void read_sample(const uint8_t *at, EmCallEvent *event) {
  uint32_t size;
  uint16_t id;
  uint64_t width;
  memcpy(&size, at, sizeof size);
  memcpy(&id, at += sizeof size, sizeof id);
  memcpy(&width, at + size, sizeof width);
  event->kind = id == state.ids[EM_EVENT_ENTRY] ? EM_EVENT_ENTRY : EM_EVENT_RETURN;
  event->call =
      (EmCall){abis[width <= PERF_SAMPLE_REGS_ABI_64 ? width : 0], read_long(at + state.number_offset)};
  event->result = read_long(at + state.result_offset);
  if (width == PERF_SAMPLE_REGS_ABI_32)
    event->result = (int32_t)event->result;
  state.samples++;
}

static void take_record(const struct perf_event_header *record, void *queue) {
  const Origin *origin = record->type == PERF_RECORD_SAMPLE
                             ? (const Origin *)(record + 1)
                             : (const Origin *)((const uint8_t *)record + record->size) - 1;
  const pid_t *ids = (const pid_t *)(record + 1);
  EmCallEvent event = {.time = origin->time, .pid = origin->pid, .tid = origin->tid};
  switch (record->type) {
  case PERF_RECORD_SAMPLE:
    read_sample((const uint8_t *)(origin + 1), &event);
    break;
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    event = (EmCallEvent){origin->time,
                          record->type == PERF_RECORD_FORK ? EM_EVENT_FORK : EM_EVENT_EXIT,
                          ids[0],
                          ids[2],
                          .parent_pid = ids[1],
                          .parent_tid = ids[3]};
    break;
  case PERF_RECORD_COMM:
    event =
        (EmCallEvent){origin->time, record->misc & PERF_RECORD_MISC_COMM_EXEC ? EM_EVENT_EXEC : EM_EVENT_NAME,
                      ids[0], ids[1]};
    strncpy(event.name, (const char *)(ids + 2), EM_COMM_SIZE - 1);
    break;
  case PERF_RECORD_LOST:
    event = (EmCallEvent){origin->time, EM_EVENT_LOSS};
    state.lost += ((const uint64_t *)(record + 1))[1];
    em_tally_lose(((const uint64_t *)(record + 1))[1]);
    break;
  default:
    return;
  }
  state.newest = event.time > state.newest ? event.time : state.newest;
  if (event.pid != state.agent && event.pid != state.counter)
    em_call_queue_push(queue, &event);
}

/* Whatever a thread did before an event of the last round was in a ring before this round began. */
static void serve(void) {
  const int64_t complete = state.newest;
  for (size_t i = 0; i < state.cpu_count; i++)
    em_ring_drain(&state.rings[i], take_record, &state.queues[i]);
  em_call_queues_release(state.queues, state.cpu_count, complete);
}

/* The kernel tells of a loss with the next record that fits, so a last one shows only in its own counts. */
static void settle(bool is_last) {
  uint64_t happened = 0;
  for (size_t i = 0; is_last && i < state.event_count; i++) {
    uint64_t count = 0;
    ioctl(state.events[i], PERF_EVENT_IOC_DISABLE, 0);
    if (read(state.events[i], &count, sizeof count) == sizeof count)
      happened += count;
  }
  if (is_last)
    poll(NULL, 0, SETTLING_MS);
  serve();
  serve();
  if (happened > state.samples + state.lost)
    em_tally_lose(happened - state.samples - state.lost);
}

static EmSyscallObstacle explain(int cause) {
  switch (cause) {
  case EACCES:
  case EPERM:
    return EM_SYSCALLS_TRACEPOINTS_DENIED;
  case EMFILE:
  case ENFILE:
  case ENOMEM:
  case ENOSPC:
    return EM_SYSCALLS_NO_RESOURCES;
  default:
    return EM_SYSCALLS_NO_TRACEPOINTS;
  }
}

static int open_event(EmCallEventKind kind, pid_t tid, int cpu, bool is_launched) {
  const bool tells_of_threads = kind == EM_EVENT_ENTRY;
  return em_perf_open(&(struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT,
                                                .config = state.ids[kind],
                                                .sample_period = 1,
                                                .sample_type = SAMPLE_TYPE,
                                                .sample_regs_user = 1,
                                                .sample_id_all = 1,
                                                .inherit = tid >= 0,
                                                .disabled = 1,
                                                .enable_on_exec = is_launched,
                                                .task = tells_of_threads,
                                                .comm = tells_of_threads},
                      tid, cpu);
}

/* Returns an errno, or 0. A thread gets all of its events or none. */
static int attach_thread(pid_t tid, bool is_launched) {
  const size_t first = state.event_count;
  state.events = em_resize(state.events, first + 2 * state.cpu_count, sizeof *state.events);
  for (size_t i = 0; i < 2 * state.cpu_count; i++) {
    const int fd = open_event(i % 2 ? EM_EVENT_RETURN : EM_EVENT_ENTRY, tid, state.cpus[i / 2], is_launched);
    if (fd >= 0)
      state.events[state.event_count++] = fd;
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, state.rings[i / 2].fd) != 0) {
      const int cause = errno;
      while (state.event_count > first)
        close(state.events[--state.event_count]);
      return cause;
    }
  }
  for (size_t i = first; i < state.event_count && !is_launched; i++)
    ioctl(state.events[i], PERF_EVENT_IOC_ENABLE, 0);
  return 0;
}

/* Attaches the threads that have not inherited the events, and returns whether there were any. */
static bool attach_unknown(pid_t pid, bool is_launched, bool may_inherit, int *cause) {
  pid_t *tids = NULL;
  size_t count = 0, attached = 0;
  DIR *list = em_procfs_list(pid);
  for (pid_t tid; (tid = em_procfs_next(list));) {
    if (!em_tally_find(tid)) {
      tids = em_resize(tids, count + 1, sizeof *tids);
      tids[count++] = tid;
    }
  }
  if (count && may_inherit) {
    poll(NULL, 0, SETTLING_MS);
    settle(false);
  }
  for (size_t i = 0; i < count && !*cause; i++) {
    if (em_tally_find(tids[i]))
      continue;
    const int failure = attach_thread(tids[i], is_launched);
    *cause = failure == ESRCH ? 0 : failure;
    /* A main thread that has exited takes no events, but still stands for the process. */
    if (!failure || (failure == ESRCH && tids[i] == pid))
      attached += em_tally_add_running(tids[i]) != NULL;
  }
  free(tids);
  return attached > 0;
}

static EmSyscallObstacle attach(pid_t pid, bool is_launched) {
  int cause = pid ? 0 : attach_thread(-1, false);
  if (!pid || is_launched)
    em_tally_target(0);
  for (bool goes_on = pid != 0; goes_on && !cause;) {
    goes_on = attach_unknown(pid, is_launched, state.event_count > 0, &cause);
    em_tally_target(pid);
  }
  return cause ? explain(cause) : EM_SYSCALLS_NO_OBSTACLE;
}

static EmSyscallObstacle probe(void) {
  static const char *const names[] = {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit"};
  static EmTracepoint tracepoint;
  for (EmCallEventKind kind = EM_EVENT_ENTRY; kind <= EM_EVENT_RETURN; kind++) {
    if (!em_tracepoint_find(names[kind], &tracepoint))
      return errno == ENODEV ? EM_SYSCALLS_NO_TRACEFS : explain(errno);
    state.ids[kind] = tracepoint.id;
  }
  /* An entry has its number at the same place. */
  if (!em_tracepoint_field(&tracepoint, "id", &state.number_offset, &state.long_size) ||
      !em_tracepoint_field(&tracepoint, "ret", &state.result_offset, &state.long_size) ||
      (state.long_size != sizeof(int32_t) && state.long_size != sizeof(int64_t)))
    return EM_SYSCALLS_NO_TRACEPOINTS;
  const int fd = open_event(EM_EVENT_ENTRY, 0, -1, false);
  if (fd < 0)
    return explain(errno);
  close(fd);
  return EM_SYSCALLS_NO_OBSTACLE;
}

/* The rings belong to events of the counter that count nothing, so they outlast every target. */
static EmSyscallObstacle open_method(const EmAgentOptions *options) {
  const EmSyscallObstacle obstacle = probe();
  if (obstacle)
    return obstacle;
  state.agent = getppid();
  state.counter = getpid();
  state.cpu_count = em_perf_list_cpus(&state.cpus);
  state.rings = calloc(state.cpu_count, sizeof *state.rings);
  state.queues = calloc(state.cpu_count, sizeof *state.queues);
  if (!state.rings || !state.queues)
    return EM_SYSCALLS_NO_RESOURCES;
  const size_t share = ALL_RINGS_SIZE / state.cpu_count;
  const size_t size = options->buffer_size ? options->buffer_size : share < RING_SIZE ? share : RING_SIZE;
  for (size_t i = 0; i < state.cpu_count; i++) {
    const int fd =
        em_perf_open(&(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, 0,
                     state.cpus[i]);
    if (fd < 0)
      return explain(errno);
    if (!em_ring_map(&state.rings[i], fd, size))
      return EM_SYSCALLS_NO_RESOURCES;
    em_counter_watch(fd);
  }
  return EM_SYSCALLS_NO_OBSTACLE;
}

const EmMethod em_tracepoint_method = {EM_SYSCALLS_TRACEPOINTS, probe, open_method, attach, serve, settle};
