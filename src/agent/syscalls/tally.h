/* The threads that the counter knows, and their calls since the last report.
 *
 * A main thread stands for its process, so it ends only when all of the process's threads have exited. */
#pragma once

#include "agent/protocol-syscalls.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define EM_COMM_SIZE 16

typedef struct {
  EmSyscallAbi abi;
  uint32_t number;
} EmCall;

typedef struct EmCaller {
  pid_t tid, pid, parent;
  char name[EM_COMM_SIZE];
  bool is_target; /* Otherwise it is followed, but its calls do not count. */

  /* These belong to the method. */
  bool is_in_call, has_run, awaits_exec;
  EmCall call;
  int64_t entered; /* 0 if the entry was not seen. */

  /* These belong to tally.c. */
  bool is_sent, is_renamed, has_exited, has_ended;
  uint32_t other_threads, count, capacity;
  struct EmCallCount *counts;
  struct EmCaller *next;
} EmCaller;

/* NULL if no living thread has that id. */
EmCaller *em_tally_find(pid_t tid);
/* Starts a life of `tid`, and ends any earlier one. It is a target if its process is. NULL for an id that is
 * out of range. */
EmCaller *em_tally_add(pid_t tid, pid_t pid);
/* The same for a thread that /proc describes. */
EmCaller *em_tally_add_running(pid_t tid);
/* Makes the threads of `pid` targets or, for 0, every thread. */
void em_tally_target(pid_t pid);

void em_tally_rename(EmCaller *caller, const char *name);
void em_tally_read_name(EmCaller *caller);
void em_tally_exit(EmCaller *caller);
/* The process of `leader` runs another program, which leaves it one thread. */
void em_tally_exec(EmCaller *leader);

/* Counts a call that returned `result`. */
void em_tally_count(EmCaller *caller, EmCall call, int64_t result, int64_t nanoseconds);
void em_tally_lose(uint64_t events);
/* Writes the frames of a report, and starts the next. */
void em_tally_report(void);
