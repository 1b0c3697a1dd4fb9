#include "agent/perf/attach.h"

#include "agent/node.h"
#include "agent/perf/pump.h"
#include "agent/perf/records.h"
#include "agent/perf/ring.h"
#include "agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* How often a process is searched again for threads that were born before their creator was watched. */
#define SEARCHES 4
#define SPARE_DESCRIPTORS 16

static const EmPlan *plan;
static struct pollfd *opened;
static size_t opened_count, opened_capacity;

static uint32_t part_of(const EmPlannedEvent *event) {
  return 1U << (event->use == EM_PERF_USE_PROFILE   ? EM_PART_SAMPLES
                : event->use == EM_PERF_USE_OFF_CPU ? EM_PART_OFF_CPU
                                                    : EM_PART_SCHED);
}

/* 0, or an errno. */
static int open_on_all_cpus(const EmPlannedEvent *event, pid_t tid) {
  int cause = 0;
  if (opened_count + em_pump_count_rings() > opened_capacity)
    opened = em_resize(opened, opened_capacity = 2 * opened_count + em_pump_count_rings(), sizeof *opened);
  em_frame_begin(EM_PERF_IDS);
  em_frame_number(event - plan->events);
  for (size_t ring = 0; ring < em_pump_count_rings() && !cause; ring++) {
    struct perf_event_attr attributes = event->attributes;
    const int fd = em_perf_open(&attributes, tid, em_pump_cpu(ring));
    const uint64_t id = fd < 0 ? 0 : em_pump_connect(ring, fd, event);
    cause = id || errno == ENODEV ? 0 : errno;
    if (id)
      em_frame_number(id);
    if (fd >= 0)
      opened[opened_count++] = (struct pollfd){fd};
  }
  em_frame_end();
  return cause;
}

static void report(uint32_t parts, int cause, pid_t pid, EmAgentVerdict verdict) {
  char detail[24] = "";
  if (pid)
    snprintf(detail, sizeof detail, "pid %d", pid);
  if (cause == EMFILE || cause == ENFILE)
    em_plan_judge(parts, verdict, EM_PERF_NO_DESCRIPTORS, "");
  else if (pid && (cause == EACCES || cause == EPERM))
    em_plan_judge(parts, verdict, EM_PERF_TARGET_DENIED, detail);
  else if (cause && cause != ESRCH)
    em_plan_judge(parts, verdict, EM_PERF_FAILED, strerror(cause));
}

/* A thread gets all of its events or none, since samples from only some CPUs would mislead. */
static int watch_thread(pid_t tid) {
  const size_t before = opened_count;
  int cause = 0;
  em_pump_note_watched(tid);
  for (size_t i = 0; i < plan->count && !cause; i++)
    if (!plan->events[i].is_system_wide)
      cause = open_on_all_cpus(&plan->events[i], tid);
  /* Sweeps and symbols need descriptors too. */
  const int spare =
      cause ? -1 : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, opened[opened_count - 1].fd + SPARE_DESCRIPTORS);
  if (spare >= 0)
    close(spare);
  else if (!cause)
    cause = EMFILE;
  while (cause && opened_count > before)
    close(opened[--opened_count].fd);
  return cause;
}

/* To be freed; ends with 0. */
static pid_t *list_threads(pid_t pid) {
  pid_t *tids = NULL;
  DIR *list = em_procfs_list(pid);
  for (size_t count = 0, capacity = 0;; count++) {
    if (count == capacity)
      tids = em_resize(tids, capacity += capacity + 16, sizeof *tids);
    if (!(tids[count] = em_procfs_next(list)))
      return tids;
  }
}

/* Returns the errno of a thread that could not be watched, or 0. */
static int watch_process(pid_t pid, bool tells_waits) {
  const int64_t start = em_node_time(CLOCK_MONOTONIC);
  int failure = 0;
  size_t watched = 0, before = SIZE_MAX;
  for (int search = 0; search < SEARCHES && watched != before && !failure; search++) {
    pid_t *tids = list_threads(pid);
    before = watched;
    em_pump_drain(); /* It tells which of them have inherited events. */
    for (const pid_t *tid = tids; *tid && !failure; tid++) {
      if (em_pump_is_watched(*tid))
        continue;
      const int64_t time = em_node_time(CLOCK_MONOTONIC);
      const int cause = watch_thread(*tid);
      failure = cause == ESRCH ? 0 : cause;
      watched += !cause;
      if (!cause)
        em_records_describe_thread(pid, *tid, time, tells_waits);
    }
    free(tids);
  }
  if (watched)
    em_records_describe_mappings(pid, start);
  return failure;
}

/* An event hangs up when its thread and all heirs have exited. */
static void close_finished(void) {
  size_t kept = 0;
  if (poll(opened, opened_count, 0) <= 0)
    return;
  for (size_t i = 0; i < opened_count; i++) {
    if (opened[i].revents & POLLHUP)
      close(opened[i].fd);
    else
      opened[kept++] = opened[i];
  }
  opened_count = kept;
}

static void watch_targets(const EmTargets *targets) {
  const bool is_system = targets->follow == EM_FOLLOW_SYSTEM;
  bool has_tidied = false, has_any = false;
  int failure = 0;
  pid_t failed = 0;
  em_pump_drain();
  for (size_t i = 0; i < targets->count; i++) {
    const EmAgentProcess *process = targets->processes[i];
    const bool is_watched = em_pump_is_watched(process->pid);
    has_any |= is_watched;
    if (is_watched || process->pid == getpid() || em_stat_has_exited(&process->stat))
      continue;
    if (!has_tidied)
      close_finished();
    has_tidied = true;
    const int cause = watch_process(process->pid, !is_system && plan->parts >> EM_PART_OFF_CPU & 1);
    has_any |= cause != EACCES && cause != EPERM;
    /* Of the whole system, the plan has already said that others' processes are left out. */
    if (cause && !(is_system && (cause == EACCES || cause == EPERM))) {
      failure = cause;
      failed = process->pid;
    }
  }
  report(plan->thread_parts, failure, failed, has_any ? EM_PART_LIMITED : EM_PART_UNAVAILABLE);
}

static void describe_system(int64_t time, bool has_stacks) {
  DIR *processes = em_procfs_list(0);
  for (pid_t pid; (pid = em_procfs_next(processes));) {
    DIR *threads = em_procfs_list(pid);
    for (pid_t tid; (tid = em_procfs_next(threads));)
      em_records_describe_thread(pid, tid, time, false);
    if (has_stacks)
      em_records_describe_mappings(pid, time);
  }
}

void em_attach_start(const EmPlan *chosen, const EmTargets *targets, pid_t launched) {
  const int64_t start = em_node_time(CLOCK_MONOTONIC);
  plan = chosen;
  for (const EmPlannedEvent *event = plan->events; event < plan->events + plan->count; event++)
    if (event->is_system_wide)
      report(part_of(event), open_on_all_cpus(event, -1), 0, EM_PART_LIMITED);
  if (plan->events[plan->count - 1].is_system_wide)
    describe_system(start, plan->events[0].is_system_wide && plan->events[0].attributes.mmap);
  if (plan->thread_parts && launched)
    report(plan->thread_parts, watch_thread(launched), launched, EM_PART_UNAVAILABLE);
  else if (plan->thread_parts)
    watch_targets(targets);
}

void em_attach_follow(const EmTargets *targets) {
  if (plan->thread_parts && (targets->follow == EM_FOLLOW_NAME || targets->follow == EM_FOLLOW_SYSTEM))
    watch_targets(targets);
}

void em_attach_finish(void) {
  for (size_t i = 0; i < opened_count; i++)
    ioctl(opened[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}
