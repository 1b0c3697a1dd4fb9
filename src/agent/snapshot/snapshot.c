/* Threads are taken one after another, and each is running again before anything of it is sent. */
#include "agent/snapshot/snapshot.h"

#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/perf/records.h"
#include "agent/perf/transfer.h"
#include "agent/protocol-perf.h"
#include "agent/requests.h"
#include "agent/snapshot/capture.h"
#include "agent/snapshot/errand.h"
#include "agent/stream.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ANCESTORS_MAX 256
#define STACK_PIECE (32 << 10)
#define KERNEL_STACK_SIZE (16 << 10)
/* PF_IO_WORKER and PF_KTHREAD. */
#define NO_USER_SPACE 0x200010
/* PF_SIGNALED. */
#define KILLED 0x400

typedef struct {
  pid_t pid;
  char text[EM_CMDLINE_SIZE];
} Cmdline;

typedef struct {
  pid_t pid;
  pid_t mapper; /* The thread through which the mappings were read, or 0 until then. */
  bool is_memory_locked;
  EmCapture *capture;
} Snapshot;

static void read_cmdline(void *data) {
  Cmdline *cmdline = data;
  em_procfs_read_cmdline(cmdline->pid, ' ', cmdline->text);
}

/* Arguments are in a process's memory, so this also finds out whether the target's can be read. */
static void send_processes(Snapshot *snapshot) {
  Cmdline *cmdline = em_errand_share(sizeof *cmdline);
  EmStat stat;
  pid_t pid = snapshot->pid;
  for (int i = 0; i < ANCESTORS_MAX && pid > 0 && em_procfs_read_stat(pid, 0, NULL, &stat); i++) {
    cmdline->pid = pid;
    const bool is_read = em_errand_run(read_cmdline, NULL, cmdline);
    snapshot->is_memory_locked |= !is_read && i == 0;
    em_frame_begin(EM_SNAPSHOT_PROCESS);
    em_frame_number(pid);
    em_frame_text(stat.name);
    em_frame_text(is_read ? cmdline->text : "");
    em_frame_end();
    pid = (pid_t)stat.fields[EM_STAT_PARENT];
  }
}

/* The last on a line such as "NSpid:\t4120\t7"; 0 outside a container, where there is only one. */
static uint64_t find_inner_id(const char *status, const char *label) {
  const char *at = status ? strstr(status, label) : NULL;
  const char *end = at ? strchr(at + 1, '\n') : NULL;
  uint64_t id = 0;
  if (end)
    em_procfs_take_number(&at);
  while (end && at < end)
    id = em_procfs_take_number(&at);
  return id;
}

/* "0::/path" comes last. Where that is the root, one of the older hierarchies may say more. */
static void send_cgroup(pid_t pid, pid_t tid) {
  const char *best = NULL, *text = em_procfs_read(pid, tid, "cgroup", NULL);
  for (const char *path = text; path && (path = strstr(path, ":/")); path = strchr(path, '\n'))
    if (!best || path[2] != '\n')
      best = path + 1;
  if (best)
    em_frame_bytes(best, strcspn(best, "\n"));
  em_frame_text("");
}

/* Without the stack, the function that it sleeps in may still be known. */
static EmKernelSight read_kernel_stack(pid_t pid, pid_t tid, char stack[KERNEL_STACK_SIZE]) {
  const char *text = em_procfs_read(pid, tid, "stack", NULL);
  const EmKernelSight sight = text                                ? EM_KERNEL_SEEN
                              : errno == EACCES || errno == EPERM ? EM_KERNEL_DENIED
                              : access("/proc/self/stack", F_OK)  ? EM_KERNEL_UNSUPPORTED
                                                                  : EM_KERNEL_SEEN;
  if (!text)
    text = em_procfs_read(pid, tid, "wchan", NULL);
  snprintf(stack, KERNEL_STACK_SIZE, "%s", text && strcmp(text, "0") != 0 ? text : "");
  return sight;
}

static void capture_user_space(Snapshot *snapshot, pid_t tid, const EmStat *stat) {
  EmCapture *capture = snapshot->capture;
  const bool has_none = stat->fields[EM_STAT_FLAGS] & NO_USER_SPACE || strchr("ZX", stat->state);
  capture->pid = snapshot->pid;
  capture->tid = tid;
  capture->state = stat->state;
  capture->is_32_bit = stat->fields[EM_STAT_STACK_START] <= UINT32_MAX;
  capture->sight = has_none ? EM_USER_NONE : EM_USER_MEMORY_LOCKED;
  if (!has_none && !snapshot->is_memory_locked)
    em_capture(capture);
  snapshot->is_memory_locked |= capture->sight == EM_USER_MEMORY_LOCKED;
  if (capture->sight != EM_USER_SEEN && capture->sight < EM_USER_UNINTERRUPTIBLE)
    capture->mask = 0;
}

static void send_stack(const EmCapture *capture) {
  for (size_t done = 0; capture->mask && done < capture->size; done += STACK_PIECE) {
    em_frame_begin(EM_SNAPSHOT_STACK);
    em_frame_bytes(capture->stack + done,
                   capture->size - done < STACK_PIECE ? capture->size - done : STACK_PIECE);
    em_frame_end();
  }
}

/* A main thread that has exited shows no mappings, though its process has them. */
static void send_mappings(Snapshot *snapshot, pid_t tid) {
  EmStat leader;
  snapshot->mapper =
      em_procfs_read_stat(snapshot->pid, 0, NULL, &leader) && leader.state != 'Z' ? snapshot->pid : tid;
  em_records_describe_mappings(snapshot->mapper, em_node_time(CLOCK_MONOTONIC));
}

/* Returns whether it was still there. */
static bool send_thread(Snapshot *snapshot, pid_t tid) {
  static char kernel_stack[KERNEL_STACK_SIZE];
  const EmCapture *capture = snapshot->capture;
  const pid_t pid = snapshot->pid;
  EmStat stat;
  if (!em_procfs_read_stat(pid, tid, NULL, &stat))
    return false;
  const int64_t time = em_node_time(CLOCK_MONOTONIC);
  const EmKernelSight kernel_sight = read_kernel_stack(pid, tid, kernel_stack);
  capture_user_space(snapshot, tid, &stat);
  if (capture->mask && !snapshot->mapper)
    send_mappings(snapshot, tid);
  const char *status = em_procfs_read(pid, tid, "status", NULL);
  em_frame_begin(EM_SNAPSHOT_THREAD);
  em_frame_number(time);
  em_frame_number(tid);
  em_frame_number(snapshot->mapper);
  em_frame_number(find_inner_id(status, "\nNStgid:"));
  em_frame_number(find_inner_id(status, "\nNSpid:"));
  em_frame_number((uint8_t)stat.state);
  em_frame_number(kernel_sight);
  em_frame_number(capture->sight);
  em_frame_text(stat.name);
  send_cgroup(pid, tid);
  em_frame_text(kernel_stack);
  em_frame_number(capture->is_32_bit);
  em_frame_number(capture->mask);
  for (int i = 0; i < EM_CAPTURE_REGISTERS; i++)
    if (capture->mask >> i & 1)
      em_frame_bytes(&capture->registers[i], sizeof *capture->registers);
  em_frame_end();
  send_stack(capture);
  return true;
}

static bool is_called_off(void) {
  if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0)
    em_requests_read();
  return !em_stream_flush() || em_requests_want_stop();
}

/* The threads of a dying process vanish before its main thread is a zombie. */
static bool is_dying(pid_t pid) {
  EmStat stat;
  return !em_procfs_read_stat(pid, 0, NULL, &stat) || em_stat_has_exited(&stat) ||
         stat.fields[EM_STAT_FLAGS] & KILLED || stat.fields[EM_STAT_PENDING_SIGNALS] >> (SIGKILL - 1) & 1;
}

static _Noreturn void fail(EmAgentFailure failure, pid_t id) {
  char subject[16];
  snprintf(subject, sizeof subject, "%d", id);
  em_stream_fail(failure, subject, 0);
}

void em_snapshot_take(pid_t id, bool is_whole_process) {
  uint64_t pid = 0;
  em_node_send_hello();
  em_node_send_clocks();
  if (!em_procfs_find_number(em_procfs_read(id, 0, "status", NULL), "\nTgid:", &pid))
    fail(errno == EACCES || errno == EPERM ? EM_AGENT_FAILED_PID_DENIED : EM_AGENT_FAILED_PID, id);
  Snapshot snapshot = {(pid_t)pid, .capture = em_errand_share(sizeof(EmCapture))};
  em_transfer_start();
  send_processes(&snapshot);
  bool has_threads = !is_whole_process && send_thread(&snapshot, id);
  DIR *list = is_whole_process ? em_procfs_list(snapshot.pid) : NULL;
  for (pid_t tid; (tid = em_procfs_next(list));) {
    has_threads |= send_thread(&snapshot, tid);
    if (is_called_off())
      break;
  }
  if (!has_threads)
    fail(EM_AGENT_FAILED_PID, id);
  if (is_dying(snapshot.pid) || em_requests_want_stop()) {
    em_frame_begin(EM_SNAPSHOT_CUT);
    em_frame_number(em_requests_want_stop());
    em_frame_end();
  }
  em_frame_begin(EM_PERF_ROUND);
  em_frame_number(em_node_time(CLOCK_MONOTONIC));
  em_frame_number(true);
  em_frame_end();
  em_transfer_linger();
}
