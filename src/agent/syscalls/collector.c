/* The agent's side of counting system calls: starts the counter, names the targets to it, and passes its
 * reports on. */
#include "agent/collector.h"

#include "agent/node.h"
#include "agent/stream.h"
#include "agent/syscalls/counter.h"
#include "agent/syscalls/method.h"

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A counter that is silent for this long is ended, which frees the threads that wait for it. */
#define PATIENCE_SECONDS 30
#define ANSWER_BLOCK (64 << 10)

typedef struct {
  pid_t pid;
  uint64_t start;
} Target;

static pid_t counter; /* 0 if none runs. */
static int channel;
static Target *attached;
static size_t attached_count;

static void order(EmOrderKind kind, pid_t pid) {
  send(channel, &(EmOrder){kind, pid}, sizeof(EmOrder), MSG_NOSIGNAL);
}

/* Closing the socket lets it exit between two stops, where it holds back nobody's signal. */
static void end_counter(bool has_failed) {
  close(channel);
  if (has_failed) {
    em_send_verdict(EM_PART_SYSCALLS, EM_PART_LIMITED, EM_SYSCALLS_COUNTER_ENDED, "");
    em_frame_begin(EM_AGENT_SYSCALL_REPORT);
    em_frame_number(em_node_time(CLOCK_MONOTONIC));
    em_frame_number(1);
    em_frame_end();
    if (waitpid(counter, NULL, WNOHANG) == 0)
      kill(counter, SIGKILL);
  }
  waitpid(counter, NULL, 0);
  counter = 0;
}

/* Returns where the frame at `at` ends, or 0 if it is not whole. */
static size_t read_header(const uint8_t *answer, size_t at, size_t size, uint32_t header[2]) {
  if (size - at < 2 * sizeof *header)
    return 0;
  memcpy(header, answer + at, 2 * sizeof *header);
  header[0] = le32toh(header[0]);
  header[1] = le32toh(header[1]);
  at += 2 * sizeof *header;
  return size - at < header[1] ? 0 : at + header[1];
}

/* The whole answer is taken before any of it is sent on, since sending may block. */
static void pass_report(EmOrderKind kind) {
  static uint8_t *answer;
  static size_t capacity;
  uint32_t header[2] = {0};
  size_t size = 0, whole = 0;
  order(kind, 0);
  while (header[0] != EM_AGENT_END) {
    if (capacity - size < ANSWER_BLOCK)
      answer = em_resize(answer, capacity += capacity + ANSWER_BLOCK, 1);
    const ssize_t count = read(channel, answer + size, capacity - size);
    if (count < 0 && errno == EINTR)
      continue;
    if (count <= 0) {
      end_counter(true);
      return;
    }
    size += count;
    for (size_t end; (end = read_header(answer, whole, size, header));)
      whole = end;
  }
  for (size_t at = 0; (at = read_header(answer, at, size, header)) && header[0] != EM_AGENT_END;) {
    em_frame_begin(header[0]);
    em_frame_bytes(answer + at - header[1], header[1]);
    em_frame_end();
  }
}

static void attach_new(const EmTargets *targets) {
  Target *present = em_resize(NULL, targets->count, sizeof *present);
  for (size_t i = 0; i < targets->count; i++) {
    present[i] = (Target){targets->processes[i]->pid, targets->processes[i]->fields[EM_FIELD_START]};
    size_t known = 0;
    while (known < attached_count &&
           (attached[known].pid != present[i].pid || attached[known].start != present[i].start))
      known++;
    /* Tracing the agent would stop it while the counter waits for it. */
    if (known == attached_count && present[i].pid != getpid())
      order(EM_ORDER_ATTACH, present[i].pid);
  }
  free(attached);
  attached = present;
  attached_count = targets->count;
}

static int start(const EmAgentOptions *options, const EmTargets *targets, pid_t launched) {
  int ends[2];
  em_stream_flush();
  const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
  if (pid < 0) {
    em_send_verdict(EM_PART_SYSCALLS, EM_PART_UNAVAILABLE, EM_SYSCALLS_NO_RESOURCES, strerror(errno));
    return -1;
  }
  if (pid == 0)
    em_counter_run(options, ends[1]);
  close(ends[1]);
  counter = pid;
  channel = ends[0];
  setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_SECONDS, 0},
             sizeof(struct timeval));
  /* A sweep takes up no process that it believes to be following. */
  if (targets->follow != EM_FOLLOW_SYSTEM)
    targets->followed[pid / 8] |= 1 << pid % 8;
  if (launched || targets->follow == EM_FOLLOW_SYSTEM)
    order(launched ? EM_ORDER_ATTACH_LAUNCHED : EM_ORDER_ATTACH, launched);
  else
    attach_new(targets);
  pass_report(EM_ORDER_REPORT);
  return -1;
}

static void follow(const EmTargets *targets) {
  if (counter && targets->follow == EM_FOLLOW_NAME)
    attach_new(targets);
  if (counter)
    pass_report(EM_ORDER_REPORT);
}

static void finish(void) {
  if (counter)
    pass_report(EM_ORDER_LAST_REPORT);
  if (counter)
    end_counter(false);
}

static void probe(void) {
  if (!em_tracepoint_method.probe()) {
    em_send_verdict(EM_PART_SYSCALLS, EM_PART_AVAILABLE, EM_SYSCALLS_BY_TRACEPOINTS, "");
    return;
  }
  const EmSyscallObstacle obstacle = em_ptrace_method.probe();
  const EmSyscallObstacle limit =
      geteuid() && em_ptrace_read_scope() ? EM_SYSCALLS_YAMA : EM_SYSCALLS_BY_PTRACE;
  em_send_verdict(EM_PART_SYSCALLS, obstacle ? EM_PART_UNAVAILABLE : EM_PART_LIMITED,
                  obstacle ? obstacle : limit, "");
}

const EmCollector em_syscall_collector = {1 << EM_PART_SYSCALLS, probe, start, NULL, follow, finish};
