/* PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, so nothing is left behind when the tracer goes: a thread
 * that ran goes on, and one that job control had stopped stays stopped. */
#include "agent/snapshot/capture.h"

#include "agent/metrics/procfs.h"
#include "agent/snapshot/calls.h"
#include "agent/snapshot/errand.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define BIT(number) (UINT64_C(1) << (number))
#define GLANCES 3

/* The numbers of asm/perf_regs.h. */
#ifdef __x86_64__
enum { SP = 7, PC = 8, SP_32 = SP, PC_32 = PC };

static bool read_registers(EmCapture *capture) {
  struct user_regs_struct all = {0};
  if (ptrace(PTRACE_GETREGS, capture->tid, NULL, &all) != 0)
    return false;
  const uint64_t ordered[] = {all.rax, all.rbx, all.rcx, all.rdx, all.rsi, all.rdi, all.rbp, all.rsp,
                              all.rip, 0,       0,       0,       0,       0,       0,       0,
                              all.r8,  all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15};
  memcpy(capture->registers, ordered, sizeof ordered);
  capture->mask = 0xff01ff;
  return true;
}
#else
enum { SP = 31, PC = 32, SP_32 = 13, PC_32 = 15 };

/* The kernel orders them as perf does, and gives those of the thread's own width. */
static bool read_registers(EmCapture *capture) {
  union {
    uint64_t wide[EM_CAPTURE_REGISTERS];
    uint32_t narrow[EM_CAPTURE_REGISTERS];
  } all = {0};
  struct iovec place = {&all, sizeof all};
  if (ptrace(PTRACE_GETREGSET, capture->tid, NT_PRSTATUS, &place) != 0)
    return false;
  capture->is_32_bit = place.iov_len < sizeof all;
  const int count = (capture->is_32_bit ? PC_32 : PC) + 1;
  for (int i = 0; i < count; i++)
    capture->registers[i] = capture->is_32_bit ? all.narrow[i] : all.wide[i];
  capture->mask = BIT(count) - 1;
  return true;
}
#endif

static int stack_register(const EmCapture *capture) {
  return capture->is_32_bit ? SP_32 : SP;
}

/* It ends at the first page that cannot be read, which is mostly the end of the stack. */
static void copy_stack(EmCapture *capture) {
  const union {
    uintptr_t address;
    void *pointer;
  } top = {capture->registers[stack_register(capture)]};
  capture->is_copying = true;
  const ssize_t size = process_vm_readv(capture->tid, &(struct iovec){capture->stack, sizeof capture->stack},
                                        1, &(struct iovec){top.pointer, sizeof capture->stack}, 1, 0);
  capture->size = size > 0 ? size : 0;
  capture->is_copying = false;
}

static EmUserSight explain_refusal(const EmCapture *capture) {
  const char *status = em_procfs_read(capture->pid, capture->tid, "status", NULL);
  uint64_t tracer = 0;
  if (!em_procfs_find_number(status, "\nTracerPid:", &tracer) || strstr(status, "\nState:\tZ"))
    return EM_USER_EXITED;
  return tracer ? EM_USER_TRACED : EM_USER_DENIED;
}

/* The stop is only looked at, never collected. If a signal made it, that then stays with the thread, and is
 * delivered when this process ends, however it does. */
static void pause_and_copy(void *data) {
  EmCapture *capture = data;
  siginfo_t stop = {0};
  if (ptrace(PTRACE_SEIZE, capture->tid, NULL, NULL) != 0) {
    capture->sight = explain_refusal(capture);
    return;
  }
  ptrace(PTRACE_INTERRUPT, capture->tid, NULL, NULL);
  if (waitid(P_PID, capture->tid, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0 ||
      stop.si_code != CLD_TRAPPED || !read_registers(capture)) {
    capture->sight = EM_USER_EXITED;
    return;
  }
  if (stop.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8))
    em_wait_mend(capture->tid);
  copy_stack(capture);
  capture->sight = EM_USER_SEEN;
  ptrace(PTRACE_DETACH, capture->tid, NULL, stop.si_status >> 8 ? 0L : (long)stop.si_status);
}

static bool is_uninterruptible(void *data) {
  const EmCapture *capture = data;
  EmStat stat;
  return em_procfs_read_stat(capture->pid, capture->tid, NULL, &stat) && stat.state == 'D';
}

/* Without a pause. The copy counts only if the thread is in the same place afterwards. */
static void glance(void *data) {
  EmCapture *capture = data;
  const int pc = capture->is_32_bit ? PC_32 : PC;
  EmWait before, after;
  for (int i = 0; i < GLANCES && !capture->mask && em_wait_read(capture->pid, capture->tid, &before); i++) {
    capture->registers[stack_register(capture)] = before.stack_pointer;
    capture->registers[pc] = before.pc;
    copy_stack(capture);
    if (em_wait_read(capture->pid, capture->tid, &after) && after.stack_pointer == before.stack_pointer &&
        after.pc == before.pc)
      capture->mask = BIT(stack_register(capture)) | BIT(pc);
  }
}

static void capture_once(EmCapture *capture) {
  EmWait wait;
  const bool waits = em_wait_read(capture->pid, capture->tid, &wait);
  const bool is_denied = !waits && (errno == EACCES || errno == EPERM);
  capture->sight = is_denied                                       ? EM_USER_DENIED
                   : capture->state == 'D' && waits                ? EM_USER_UNINTERRUPTIBLE
                   : capture->state == 'T' || !waits               ? EM_USER_LATE
                   : em_wait_is_fragile(&wait, capture->is_32_bit) ? EM_USER_SPARED
                                                                   : EM_USER_LATE;
  if (capture->sight == EM_USER_LATE && !em_errand_run(pause_and_copy, is_uninterruptible, capture) &&
      capture->sight == EM_USER_LATE && is_uninterruptible(capture))
    capture->sight = EM_USER_UNINTERRUPTIBLE;
  if (capture->sight >= EM_USER_UNINTERRUPTIBLE && !capture->is_copying) {
    capture->mask = 0;
    em_errand_run(glance, NULL, capture);
  }
  if (capture->is_copying)
    capture->sight = EM_USER_MEMORY_LOCKED;
}

void em_capture(EmCapture *capture) {
  capture->mask = 0;
  capture->is_copying = false;
  /* One that has woken meanwhile can be paused after all. */
  int tries = 0;
  do
    capture_once(capture);
  while (!capture->mask && ++tries < GLANCES &&
         (capture->sight == EM_USER_SPARED || capture->sight == EM_USER_UNINTERRUPTIBLE));
}
