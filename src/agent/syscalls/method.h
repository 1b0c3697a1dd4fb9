/* A way to see system calls. It runs in the counter, and enters what it sees in the tally. */
#pragma once

#include "agent/options.h"
#include "agent/protocol-syscalls.h"

#include <sys/types.h>

typedef struct {
  EmSyscallMethod id;
  /* Whether it can be used at all. Leaves nothing behind. */
  EmSyscallObstacle (*probe)(void);
  EmSyscallObstacle (*open)(const EmAgentOptions *options);
  /* Counts the calls of a process's threads or, for 0, of the whole system. A command that is about to be
   * launched counts from its exec, with all its descendants. */
  EmSyscallObstacle (*attach)(pid_t pid, bool is_launched);
  void (*serve)(void);
  /* Brings the tally up to now. May be NULL. */
  void (*settle)(bool is_last);
} EmMethod;

extern const EmMethod em_tracepoint_method, em_ptrace_method;

/* Has the method's `serve` called whenever `fd` is readable. */
void em_counter_watch(int fd);

/* Yama's ptrace_scope: 0 if it sets no limits. */
uint64_t em_ptrace_read_scope(void);
