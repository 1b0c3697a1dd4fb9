#include "agent/snapshot/calls.h"

#include "agent/metrics/procfs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>

/* The kernel's own ERESTARTNOHAND: start again, unless a signal handler runs. */
#define RESTART_UNLESS_HANDLED 514
/* Newer than some headers. All architectures number them alike, and only 32-bit ones have the last two. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441, CALL_SEMTIMEDOP_64 = 420, CALL_SIGTIMEDWAIT_64 };

typedef enum {
  RESTARTS,    /* Or fails, if its socket has a timeout. */
  FAILS,       /* It has no timeout. */
  FAILS_MS,    /* The argument is its timeout, or negative; */
  FAILS_TIME,  /* or points to its timeout, or is NULL. */
  CUT_IF_LONG, /* The argument is its size. */
  CUT_IF_FLAGGED,
  CUT,
} Effect;

typedef struct {
  long number;
  long number_32; /* For an ARM program under an arm64 kernel, or 0. */
  Effect effect;
  int argument;
} Call;

static const Call calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 0, FAILS_MS, 3},
#endif
    {-1, 252, FAILS_MS, 3},
    {SYS_epoll_pwait, 346, FAILS_MS, 3},
    {CALL_EPOLL_PWAIT2, CALL_EPOLL_PWAIT2, FAILS_TIME, 3},
    {SYS_rt_sigtimedwait, 177, FAILS_TIME, 2},
    {CALL_SIGTIMEDWAIT_64, CALL_SIGTIMEDWAIT_64, FAILS_TIME, 2},
    {SYS_semop, 298, FAILS},
    {SYS_semtimedop, 312, FAILS_TIME, 3},
    {CALL_SEMTIMEDOP_64, CALL_SEMTIMEDOP_64, FAILS_TIME, 3},
    {SYS_io_getevents, 245, CUT},
    {CALL_IO_URING_ENTER, CALL_IO_URING_ENTER, CUT},
    {SYS_write, 4, CUT_IF_LONG, 2},
    {SYS_sendto, 290, CUT_IF_LONG, 2},
#ifdef SYS_send
    {SYS_send, 0, CUT_IF_LONG, 2},
    {SYS_recv, 0, CUT_IF_FLAGGED, 3},
    {SYS_sendfile64, 0, CUT},
#endif
    {SYS_writev, 146, CUT},
    {SYS_sendmsg, 296, CUT},
    {SYS_sendmmsg, 374, CUT},
    {SYS_sendfile, 187, CUT},
    {SYS_recvmmsg, 365, CUT},
    {SYS_recvfrom, 292, CUT_IF_FLAGGED, 3},
    {SYS_recvmsg, 297, CUT_IF_FLAGGED, 2},
    {SYS_read, 3, RESTARTS},
    {SYS_readv, 145, RESTARTS},
    {SYS_accept, 285, RESTARTS},
    {SYS_accept4, 366, RESTARTS},
    {SYS_connect, 283, RESTARTS},
};

#ifdef __x86_64__
#define CAN_MEND true
#else
#define CAN_MEND false
#endif

static const Call *find_call(long number, bool is_32_bit) {
  const bool is_foreign = is_32_bit && sizeof(long) > sizeof(uint32_t);
  for (size_t i = 0; number >= is_foreign && i < sizeof calls / sizeof *calls; i++)
    if (number == (is_foreign ? calls[i].number_32 : calls[i].number))
      return &calls[i];
  return NULL;
}

/* "202 0x7f3c 0x80 0x0 0x0 0x0 0x0 0x7ffd 0x7f3d", "-1 0x7ffd 0x7f3d" or "running". */
bool em_wait_read(pid_t pid, pid_t tid, EmWait *wait) {
  const char *text = em_procfs_read(pid, tid, "syscall", NULL);
  char *at = NULL;
  if (!text)
    return false;
  *wait = (EmWait){strtol(text, &at, 10)};
  for (size_t i = 0; wait->number >= 0 && i < sizeof wait->arguments / sizeof *wait->arguments; i++)
    wait->arguments[i] = strtoull(at, &at, 16);
  wait->stack_pointer = strtoull(at, &at, 16);
  wait->pc = strtoull(at, &at, 16);
  errno = 0;
  return wait->stack_pointer != 0;
}

/* A call with a timeout could be mended too, but would then wait all of that again. */
bool em_wait_is_fragile(const EmWait *wait, bool is_32_bit) {
  const Call *call = find_call(wait->number, is_32_bit);
  const uint64_t argument = call ? wait->arguments[call->argument] : 0;
  switch (call ? call->effect : RESTARTS) {
  case RESTARTS:
    return false;
  case FAILS:
    return !CAN_MEND;
  case FAILS_MS:
    return !CAN_MEND || (int32_t)argument >= 0;
  case FAILS_TIME:
    return !CAN_MEND || argument != 0;
  case CUT_IF_LONG:
    return argument > PIPE_BUF;
  case CUT_IF_FLAGGED:
    return (argument & MSG_WAITALL) != 0;
  default:
    return true;
  }
}

/* An x86 kernel decides on a restart after the stop, and an ARM kernel before it. */
void em_wait_mend(pid_t tid) {
#ifdef __x86_64__
  enum { CODE_SEGMENT_64 = 0x33 };
  struct user_regs_struct registers = {0};
  if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0 || registers.cs != CODE_SEGMENT_64 ||
      (long)registers.rax != -EINTR || !find_call((long)registers.orig_rax, false))
    return;
  registers.rax = -RESTART_UNLESS_HANDLED;
  ptrace(PTRACE_SETREGS, tid, NULL, &registers);
#endif
}
