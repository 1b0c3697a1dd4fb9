#include "agent/metrics/targets.h"

#include "agent/metrics/exits.h"
#include "agent/metrics/gpu.h"
#include "agent/metrics/keeper.h"
#include "agent/node.h"
#include "agent/protocol-metrics.h"
#include "agent/stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel cuts a program's name to this length. */
#define COMM_LENGTH 15
#define PID_SET_SIZE (EM_AGENT_PID_MAX / 8)

static bool is_followed(const EmTargets *targets, uint64_t pid) {
  return em_pid_set_has(targets->followed, pid);
}

static EmAgentProcess *follow(EmTargets *targets, pid_t pid) {
  EmAgentProcess *process = em_agent_process_new(pid, targets->collect);
  if (!process)
    return NULL;
  if (targets->count == targets->capacity)
    targets->processes =
        em_resize(targets->processes, targets->capacity += targets->capacity + 16, sizeof process);
  em_pid_set_put(targets->followed, pid, true);
  return targets->processes[targets->count++] = process;
}

static bool has_name(pid_t pid, const EmStat *stat, const char *name) {
  if (em_stat_has_exited(stat) || pid == getpid())
    return false;
  if (strcmp(stat->name, name) == 0)
    return true;
  char arguments[EM_CMDLINE_SIZE];
  em_procfs_read_cmdline(pid, '\n', arguments);
  /* The name of a script is its interpreter's first argument, and only its start is in the stat file. */
  const bool is_cut = strlen(stat->name) == COMM_LENGTH && strncmp(stat->name, name, COMM_LENGTH) == 0;
  char *rest = arguments;
  for (int i = 0; i < (is_cut ? 2 : 1) && rest; i++)
    if (strcmp(basename(strsep(&rest, "\n")), name) == 0)
      return true;
  return false;
}

static void consider(EmTargets *targets, pid_t pid) {
  EmStat stat;
  if (is_followed(targets, pid) || !em_procfs_read_stat(pid, 0, NULL, &stat))
    return;
  const uint64_t parent = stat.fields[EM_STAT_PARENT];
  if (parent > (uint64_t)pid && parent < EM_AGENT_PID_MAX) /* Pids have wrapped around. */
    consider(targets, parent);
  const bool is_target = targets->follow == EM_FOLLOW_SYSTEM ||
                         (targets->follow == EM_FOLLOW_NAME ? has_name(pid, &stat, targets->name)
                                                            : is_followed(targets, parent));
  if (is_target && !em_keeper_owns(pid))
    follow(targets, pid);
}

static void discover(EmTargets *targets) {
  DIR *list = targets->follow == EM_FOLLOW_PIDS ? NULL : em_procfs_list(0);
  for (pid_t pid; (pid = em_procfs_next(list));)
    consider(targets, pid);
}

/* /proc also answers to the id of a thread. The null signal tells whether it leads a process. */
static int signal_process(uint64_t pid) {
  if (pid == 0 || pid >= EM_AGENT_PID_MAX)
    return ESRCH;
  return syscall(SYS_tgkill, (pid_t)pid, (pid_t)pid, 0) == 0 ? 0 : errno;
}

static void follow_pids(EmTargets *targets) {
  bool is_any_hidden = false;
  for (const char *rest = targets->pids; *rest;) {
    const uint64_t pid = em_procfs_take_number(&rest);
    const int cause = signal_process(pid);
    if (is_followed(targets, pid) || (cause != ESRCH && follow(targets, (pid_t)pid)))
      continue;
    is_any_hidden |= cause == EPERM;
    em_frame_begin(EM_AGENT_MISSING_PID);
    em_frame_number(pid);
    em_frame_number(cause == EPERM);
    em_frame_end();
  }
  if (targets->count == 0)
    em_stream_fail(is_any_hidden ? EM_AGENT_FAILED_PID_DENIED : EM_AGENT_FAILED_PID, targets->pids, 0);
}

static int compare_ages(const void *a, const void *b) {
  const EmAgentProcess *first = *(EmAgentProcess *const *)a, *second = *(EmAgentProcess *const *)b;
  const uint64_t one = first->fields[EM_FIELD_START], other = second->fields[EM_FIELD_START];
  return one == other ? first->pid - second->pid : one < other ? -1 : 1;
}

void em_targets_prime(EmTargets *targets, const EmAgentOptions *options) {
  *targets = (EmTargets){.follow = options->command ? EM_FOLLOW_DESCENDANTS
                                   : options->pids  ? EM_FOLLOW_PIDS
                                   : options->name  ? EM_FOLLOW_NAME
                                                    : EM_FOLLOW_SYSTEM,
                         .pids = options->pids,
                         .name = options->name,
                         .command = options->command,
                         .collect = {.io = em_agent_wants(options, EM_PART_IO),
                                     .switches = em_agent_wants(options, EM_PART_SWITCHES),
                                     .gpu = em_agent_wants(options, EM_PART_GPU),
                                     .threads = (options->parts & ((1U << EM_PART_GPU) - 1)) != 0}};
  targets->has_drm = targets->collect.gpu && em_drm_exists();
  if (!(targets->followed = calloc(PID_SET_SIZE, 1)) || !(targets->has_gone = calloc(PID_SET_SIZE, 1)))
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "malloc", ENOMEM);
  if (targets->follow == EM_FOLLOW_PIDS)
    follow_pids(targets);
  if (targets->follow == EM_FOLLOW_DESCENDANTS) {
    EmAgentProcess *self = follow(targets, getpid());
    if (!self)
      em_stream_fail(EM_AGENT_FAILED_SYSTEM, "/proc/self", ESRCH);
    self->is_reaper = true;
  }
  discover(targets);
  if (targets->follow == EM_FOLLOW_NAME && targets->count == 0)
    em_stream_fail(EM_AGENT_FAILED_NAME, targets->name, 0);
  if (targets->count > 0 && targets->follow != EM_FOLLOW_DESCENDANTS)
    qsort(targets->processes, targets->count, sizeof *targets->processes, compare_ages);
}

bool em_targets_sweep(EmTargets *targets) {
  const int64_t now = em_node_time(CLOCK_MONOTONIC), boottime = em_node_time(CLOCK_BOOTTIME);
  em_frame_begin(EM_AGENT_SWEEP_BEGIN);
  em_frame_number(now);
  em_frame_number(boottime);
  em_frame_end();

  size_t count = 0;
  for (size_t i = 0; i < targets->count; i++) {
    EmAgentProcess *process = targets->processes[i];
    if (em_agent_process_read(process, targets->collect)) {
      targets->processes[count++] = process;
    } else {
      em_pid_set_put(targets->followed, process->pid, false);
      em_pid_set_put(targets->has_gone, process->pid, true);
      em_agent_process_free(process);
    }
  }
  targets->count = count;
  discover(targets);
  if (targets->has_drm)
    em_drm_read(targets, boottime);
  em_nvidia_read(targets);

  /* Sending may block, so it waits until all is read. */
  em_exits_send(targets, targets->has_gone);
  memset(targets->has_gone, 0, PID_SET_SIZE);
  bool is_running = false;
  for (size_t i = 0; i < targets->count; i++) {
    em_agent_process_send(targets->processes[i], targets->command);
    is_running |= !em_stat_has_exited(&targets->processes[i]->stat);
  }
  targets->command = NULL;
  em_frame_begin(EM_AGENT_SWEEP_END);
  em_frame_end();
  return is_running;
}

void em_targets_list(void) {
  DIR *list = em_procfs_list(0);
  for (pid_t pid; (pid = em_procfs_next(list));) {
    EmStat stat;
    char cmdline[EM_CMDLINE_SIZE];
    if (pid == getpid() || !em_procfs_read_stat(pid, 0, NULL, &stat) || em_stat_has_exited(&stat))
      continue;
    em_procfs_read_cmdline(pid, ' ', cmdline);
    em_frame_begin(EM_AGENT_LISTED);
    em_frame_number(pid);
    em_frame_text(stat.name);
    em_frame_text(cmdline);
    em_frame_end();
  }
}
