#include "agent/syscalls/counter.h"

#include "agent/collector.h"
#include "agent/stream.h"
#include "agent/syscalls/method.h"
#include "agent/syscalls/tally.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static struct pollfd *sources; /* The socket, and then the method's. */
static size_t source_count;
static const EmMethod *method; /* NULL if none works. */
static bool has_attached, has_refused;

void em_counter_watch(int fd) {
  sources = em_resize(sources, source_count + 1, sizeof *sources);
  sources[source_count++] = (struct pollfd){fd, POLLIN};
}

/* The socket becomes standard output. Any other descriptor of the agent's would keep a pipe open. */
static void leave_agent(int socket) {
  dup2(socket, STDOUT_FILENO);
  DIR *list = opendir("/proc/self/fd");
  for (const struct dirent *entry; list && (entry = readdir(list));) {
    const int fd = (int)strtol(entry->d_name, NULL, 10);
    if (fd > STDERR_FILENO && fd != dirfd(list))
      close(fd);
  }
  if (list)
    closedir(list);
  /* Ctrl+Z must not stop it, and the traced threads with it. */
  setpgid(0, 0);
  em_procfs_open();
}

static void open_method(const EmAgentOptions *options) {
  const bool has_target = options->command || options->pids || options->name;
  method = options->syscall_method == EM_SYSCALLS_PTRACE ? &em_ptrace_method : &em_tracepoint_method;
  EmSyscallObstacle obstacle = method->open(options);
  if (obstacle && options->syscall_method == EM_SYSCALLS_AUTO) {
    source_count = 1;
    method = &em_ptrace_method;
    obstacle = method->open(options);
  }
  if (!obstacle && !has_target && method == &em_ptrace_method)
    obstacle = EM_SYSCALLS_NEED_TARGET;
  if (obstacle) {
    method = NULL;
    source_count = 1;
    em_send_verdict(EM_PART_SYSCALLS, EM_PART_UNAVAILABLE, obstacle, "");
  }
}

static void attach(const EmAgentOptions *options, const EmOrder *order) {
  const EmSyscallObstacle obstacle = method->attach(order->pid, order->kind == EM_ORDER_ATTACH_LAUNCHED);
  const bool has_any = !obstacle || em_tally_find(order->pid);
  if (has_any && !has_attached) {
    has_attached = true;
    em_frame_begin(EM_AGENT_SYSCALL_METHOD);
    em_frame_number(method->id);
    em_frame_end();
    if (options->syscall_method == EM_SYSCALLS_AUTO && method == &em_ptrace_method && !has_refused)
      em_send_verdict(EM_PART_SYSCALLS, EM_PART_LIMITED, EM_SYSCALLS_BY_PTRACE, "");
  }
  if (!obstacle)
    return;
  char detail[24] = "";
  if (order->pid)
    snprintf(detail, sizeof detail, "pid %d", order->pid);
  has_refused = true;
  em_send_verdict(EM_PART_SYSCALLS, has_attached ? EM_PART_LIMITED : EM_PART_UNAVAILABLE, obstacle, detail);
  /* With some of its threads left out, the process's counts are not whole. */
  if (has_any)
    em_tally_lose(1);
}

static void report(bool is_last) {
  if (method && method->settle)
    method->settle(is_last);
  if (has_attached)
    em_tally_report();
  em_frame_begin(EM_AGENT_END);
  em_frame_end();
  em_stream_flush();
}

void em_counter_run(const EmAgentOptions *options, int socket) {
  leave_agent(socket);
  em_counter_watch(STDOUT_FILENO);
  open_method(options);
  for (EmOrder order;;) {
    if (poll(sources, source_count, -1) <= 0)
      continue;
    if (method)
      method->serve();
    if (!sources[0].revents)
      continue;
    if (recv(STDOUT_FILENO, &order, sizeof order, MSG_WAITALL) != sizeof order)
      _exit(EXIT_SUCCESS);
    if (order.kind >= EM_ORDER_REPORT)
      report(order.kind == EM_ORDER_LAST_REPORT);
    else if (method)
      attach(options, &order);
  }
}
