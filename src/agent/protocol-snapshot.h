/* The frames of a thread snapshot. See protocol.h.
 *
 * The mappings come as records of protocol-perf.h, whose last round follows the last thread, and whose
 * requests then fetch the files. */
#pragma once

#include "agent/protocol.h"

typedef enum {
  /* A pid; its name; its arguments. The target comes first, and then each parent. */
  EM_SNAPSHOT_PROCESS = EM_AGENT_SNAPSHOT_FRAMES,
  /* The time; the tid; the pid that its mappings were sent under; its pid and tid in its own namespace, or 0;
   * its state's letter; an EmKernelSight; an EmUserSight; its name; its cgroup; its kernel stack as
   * /proc/PID/stack has it; whether it is a 32-bit thread; a mask of registers as perf_event_open(2) numbers
   * them; then each of those, as 64 bits. */
  EM_SNAPSHOT_THREAD,
  /* The next bytes of the last thread's stack, from its stack pointer upwards. */
  EM_SNAPSHOT_STACK,
  /* Threads may be missing: 1 if the snapshot was stopped, and 0 if the process has exited. */
  EM_SNAPSHOT_CUT,
} EmSnapshotFrame;

#define EM_SNAPSHOT_STACK_MAX (1 << 20)

typedef enum { EM_KERNEL_SEEN, EM_KERNEL_DENIED, EM_KERNEL_UNSUPPORTED } EmKernelSight;

typedef enum {
  EM_USER_SEEN,
  EM_USER_NONE, /* A thread of the kernel, or a zombie. */
  EM_USER_DENIED,
  EM_USER_EXITED,
  EM_USER_MEMORY_LOCKED,
  /* It was not paused. Only its stack pointer and its pc are known, and only if it slept. */
  EM_USER_UNINTERRUPTIBLE,
  EM_USER_SPARED, /* A pause would have disturbed its system call. */
  EM_USER_TRACED,
  EM_USER_LATE,
  EM_N_USER_SIGHTS
} EmUserSight;
