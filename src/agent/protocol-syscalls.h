/* The frames about system calls; see protocol.h.
 *
 * After each sweep, and once more at the end, comes a report of the calls that have returned since the last
 * one. A call's time is wall time, from entry to return, and all of it counts when the call returns. */
#pragma once

#include "agent/protocol.h"

typedef enum {
  /* The EmSyscallMethod in use. It comes once, before any report. */
  EM_AGENT_SYSCALL_METHOD = EM_AGENT_SYSCALL_FRAMES,
  /* Opens a report: the time; how many events were lost since the last one. */
  EM_AGENT_SYSCALL_REPORT,
  /* A tid; its pid; that process's parent, or 0; EmSyscallThreadFlags; its name, or nothing if that has not
   * changed. Older threads come first. */
  EM_AGENT_SYSCALL_THREAD,
  /* For the last thread: an EmSyscallAbi; the call's number in it; calls; errors; nanoseconds. */
  EM_AGENT_SYSCALL_COUNT,
} EmSyscallFrame;

typedef enum {
  EM_SYSCALL_THREAD_IS_NEW = 1 << 0, /* No earlier frame was about this life of the tid. */
  EM_SYSCALL_THREAD_HAS_ENDED = 1 << 1,
} EmSyscallThreadFlags;

/* A numbering of the calls. */
typedef enum { EM_ABI_UNKNOWN, EM_ABI_X86_64, EM_ABI_I386, EM_ABI_ARM64, EM_ABI_ARM, EM_N_ABIS } EmSyscallAbi;

typedef enum {
  EM_SYSCALLS_NO_OBSTACLE,
  EM_SYSCALLS_BY_TRACEPOINTS, /* No obstacle either: the probe names the method and its cost. */
  EM_SYSCALLS_BY_PTRACE,
  EM_SYSCALLS_NO_TRACEFS,
  EM_SYSCALLS_NO_TRACEPOINTS,
  EM_SYSCALLS_TRACEPOINTS_DENIED,
  EM_SYSCALLS_NEED_TARGET,
  EM_SYSCALLS_NO_PTRACE,
  EM_SYSCALLS_YAMA,
  EM_SYSCALLS_PTRACE_DENIED,
  EM_SYSCALLS_ALREADY_TRACED,
  EM_SYSCALLS_NO_RESOURCES,
  EM_SYSCALLS_COUNTER_ENDED,
  EM_N_SYSCALL_OBSTACLES
} EmSyscallObstacle;
