/* Sees system calls through ptrace, which stops a thread at each entry and return.
 *
 * A stopped thread is restarted as soon as it is seen, and nothing is ever detached: when the counter exits,
 * however that happens, the kernel lets every thread go on, and restores a stop that job control asked for.
 * Registers are read as a set, whose size tells the numbering of the calls on any kernel since 3.4. */
#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/stream.h"
#include "agent/syscalls/method.h"
#include "agent/syscalls/tally.h"

#include <elf.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define THREAD_OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)
#define MOST_REGISTERS 34
#define YAMA_RELATIVES 1
#define RETRIES 50
#define RETRY_MS 10

static const struct {
  EmSyscallAbi abi;
  uint8_t width, count, number, result; /* Of one register; how many; the places of two of them. */
} layouts[] = {{EM_ABI_X86_64, 8, 27, 15, 10},
               {EM_ABI_I386, 4, 17, 11, 6},
               {EM_ABI_ARM64, 8, MOST_REGISTERS, 8, 0},
               {EM_ABI_ARM, 4, 18, 7, 0}};

typedef struct {
  pid_t tid;
  int status;
  int64_t time;
} Stop;

static int child_signals;

static long trace(long request, pid_t tid, uintptr_t address, uintptr_t data) {
  return syscall(SYS_ptrace, request, tid, address, data);
}

/* False if the thread has been killed meanwhile. */
static bool read_registers(pid_t tid, EmCall *call, int64_t *result) {
  union {
    int64_t wide[MOST_REGISTERS];
    int32_t narrow[MOST_REGISTERS];
  } registers = {0};
  struct iovec set = {&registers, sizeof registers};
  if (trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, (uintptr_t)&set) != 0)
    return false;
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
    if (set.iov_len != (size_t)layouts[i].width * layouts[i].count)
      continue;
    const bool is_wide = layouts[i].width == sizeof(int64_t);
    *call = (EmCall){layouts[i].abi,
                     is_wide ? registers.wide[layouts[i].number] : registers.narrow[layouts[i].number]};
    *result = is_wide ? registers.wide[layouts[i].result] : registers.narrow[layouts[i].result];
    return true;
  }
  return false;
}

/* Entries and returns look alike, and take turns. */
static void see_call(EmCaller *caller, int64_t time) {
  EmCall call;
  int64_t result;
  if (!read_registers(caller->tid, &call, &result))
    return;
  if (!caller->is_in_call)
    caller->call = call;
  else if (caller->entered && !caller->awaits_exec)
    em_tally_count(caller, caller->call, result, time - caller->entered);
  caller->is_in_call = !caller->is_in_call;
  caller->entered = caller->is_in_call ? em_node_time(CLOCK_MONOTONIC) : 0;
}

/* Any thread may exec. It then takes the id of the main one. */
static void see_exec(EmCaller *leader) {
  unsigned long former = 0;
  trace(PTRACE_GETEVENTMSG, leader->tid, 0, (uintptr_t)&former);
  const EmCaller *caller = em_tally_find((pid_t)former);
  if (caller) {
    leader->call = caller->call;
    leader->entered = caller->entered;
  }
  leader->awaits_exec = false;
  em_tally_exec(leader);
  em_tally_read_name(leader);
}

static void see_stop(const Stop *stop) {
  EmCaller *caller = em_tally_find(stop->tid);
  if (!WIFSTOPPED(stop->status)) {
    if (caller)
      em_tally_exit(caller);
    return;
  }
  const int event = stop->status >> 16, number = WSTOPSIG(stop->status);
  if (!caller && !(caller = em_tally_add_running(stop->tid)))
    em_tally_lose(1);
  else if (number == SYSCALL_STOP)
    see_call(caller, stop->time);
  else if (event == PTRACE_EVENT_EXEC)
    see_exec(caller);
  else if (event == PTRACE_EVENT_EXIT)
    em_tally_read_name(caller);
  /* Forks, clones and execs are reported from within the call, whose entry may have come before attaching. */
  if (caller && event >= PTRACE_EVENT_FORK && event <= PTRACE_EVENT_EXEC)
    caller->is_in_call = true;

  const bool is_group_stop = event == PTRACE_EVENT_STOP && number != SIGTRAP;
  trace(is_group_stop ? PTRACE_LISTEN : PTRACE_SYSCALL, stop->tid, 0,
        event || number == SYSCALL_STOP ? 0 : number);
}

/* All stops are taken before any thread is restarted, or the first in the kernel's list could starve the
 * rest. */
static void serve(void) {
  static Stop *stops;
  static size_t capacity;
  struct signalfd_siginfo received;
  size_t count = 0;
  if (read(child_signals, &received, sizeof received) < 0)
    return;
  for (Stop stop; (stop.tid = waitpid(-1, &stop.status, __WALL | WNOHANG)) > 0;) {
    if (count == capacity)
      stops = em_resize(stops, capacity += capacity + 16, sizeof stop);
    stop.time = em_node_time(CLOCK_MONOTONIC);
    stops[count++] = stop;
  }
  for (size_t i = 0; i < count; i++)
    see_stop(&stops[i]);
}

uint64_t em_ptrace_read_scope(void) {
  const char *text = em_procfs_read(0, 0, "sys/kernel/yama/ptrace_scope", NULL);
  return text ? em_procfs_take_number(&text) : 0;
}

static EmSyscallObstacle explain(pid_t tid, int cause) {
  EmStat stat;
  uint64_t tracer = 0, owner = 0;
  if (cause == ESRCH || !em_procfs_read_stat(tid, tid, NULL, &stat) || stat.state == 'Z' || stat.state == 'X')
    return EM_SYSCALLS_NO_OBSTACLE;
  const char *status = em_procfs_read(tid, tid, "status", NULL);
  em_procfs_find_number(status, "\nTracerPid:", &tracer);
  em_procfs_find_number(status, "\nUid:", &owner);
  if (tracer) /* This one, if a thread that was already attached has just started it. */
    return tracer == (uint64_t)getpid() ? EM_SYSCALLS_NO_OBSTACLE : EM_SYSCALLS_ALREADY_TRACED;
  if (cause != EPERM && cause != EACCES)
    return EM_SYSCALLS_NO_PTRACE;
  return owner == getuid() && em_ptrace_read_scope() ? EM_SYSCALLS_YAMA : EM_SYSCALLS_PTRACE_DENIED;
}

/* Under Yama, a command that is being launched may not have allowed the agent's children to trace it yet. */
static bool seize(pid_t tid, bool is_launched) {
  const uintptr_t options = THREAD_OPTIONS | (is_launched ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
  int retries = is_launched && em_ptrace_read_scope() == YAMA_RELATIVES ? RETRIES : 0;
  while (trace(PTRACE_SEIZE, tid, 0, options) != 0) {
    if (errno != EPERM || retries-- == 0)
      return false;
    poll(NULL, 0, RETRY_MS);
  }
  return true;
}

static EmSyscallObstacle attach(pid_t pid, bool is_launched) {
  EmSyscallObstacle obstacle = EM_SYSCALLS_NO_OBSTACLE;
  /* Threads that are not attached yet may start others meanwhile. */
  for (bool has_found = true; has_found && !obstacle;) {
    DIR *list = em_procfs_list(pid);
    has_found = false;
    for (pid_t tid; (tid = em_procfs_next(list));) {
      if (em_tally_find(tid) || obstacle)
        continue;
      const bool is_seized = seize(tid, is_launched);
      if (is_seized)
        trace(PTRACE_INTERRUPT, tid, 0, 0);
      else
        obstacle = explain(tid, errno);
      /* A main thread that has exited cannot be seized, but still stands for the process. */
      EmCaller *caller = is_seized || (tid == pid && !obstacle) ? em_tally_add_running(tid) : NULL;
      if (caller)
        caller->awaits_exec = is_launched;
      has_found |= caller != NULL;
    }
  }
  em_tally_target(is_launched ? 0 : pid);
  return obstacle;
}

static EmSyscallObstacle open_method(const EmAgentOptions *options) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  if ((child_signals = signalfd(-1, &signals, SFD_NONBLOCK)) < 0)
    return EM_SYSCALLS_NO_RESOURCES;
  em_counter_watch(child_signals);
  return EM_SYSCALLS_NO_OBSTACLE;
}

static EmSyscallObstacle probe(void) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    pause();
    _exit(0);
  }
  if (child < 0)
    return EM_SYSCALLS_NO_RESOURCES;
  const EmSyscallObstacle obstacle =
      trace(PTRACE_SEIZE, child, 0, 0) == 0 ? EM_SYSCALLS_NO_OBSTACLE : explain(child, errno);
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
  return obstacle == EM_SYSCALLS_PTRACE_DENIED ? EM_SYSCALLS_NO_PTRACE : obstacle;
}

const EmMethod em_ptrace_method = {EM_SYSCALLS_PTRACE, probe, open_method, attach, serve, NULL};
