/* Why the selected time of the picked threads was slow. What has no recorded end lasts to the end of the
 * recording. */
#pragma once

#include "analysis/table.h"

typedef enum {
  EM_WAIT_RUNNING,
  EM_WAIT_CPU,
  EM_WAIT_IO, /* Uninterruptible sleep, unless the kernel said that it was not for IO. */
  EM_WAIT_SLEEP,
  EM_WAIT_UNKNOWN, /* Before the thread's first event, after its exit, and in gaps. */
  EM_N_WAITS
} EmWait;

/* A row for each thread, whose column 1 + EmWait has that part of the time. */
extern const EmTableSpec em_table_why_slow;
/* A row for each who ended a sleep of these threads, with the time of those sleeps. */
extern const EmTableSpec em_table_waited_for;
