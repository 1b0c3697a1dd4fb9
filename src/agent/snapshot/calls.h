/* What a pause does to the system call that a thread waits in.
 *
 * The kernel restarts most calls where they were. Some fail with EINTR instead, and a write that is partly
 * done returns early; see signal(7). */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  long number; /* Negative outside a call, as in a page fault. */
  uint64_t arguments[6], stack_pointer, pc;
} EmWait;

/* False while it runs, and with errno set to other than 0 if it may not be read or has gone. */
bool em_wait_read(pid_t pid, pid_t tid, EmWait *wait);
/* Whether the program could tell that it had been paused. */
bool em_wait_is_fragile(const EmWait *wait, bool is_32_bit);
/* For a thread that has just been paused: has a call that failed only for that start again. */
void em_wait_mend(pid_t tid);
