#include "agent/syscalls/tally.h"

#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Results from here to -1 are errors. That includes a call that a signal interrupts and the kernel restarts.
 */
#define LOWEST_ERROR (-4095)

typedef struct EmCallCount {
  EmCall call;
  uint64_t calls, errors, nanoseconds;
} Count;

/* Only the pages that are used take memory. */
static EmCaller *living[EM_AGENT_PID_MAX];
/* Oldest first. Those that have ended stay until the next report. */
static EmCaller *first, **last = &first;
static bool targets_all;
static uint64_t lost;

EmCaller *em_tally_find(pid_t tid) {
  return tid > 0 && tid < EM_AGENT_PID_MAX ? living[tid] : NULL;
}

static void end(EmCaller *caller) {
  EmCaller *leader = caller->tid == caller->pid ? NULL : living[caller->pid];
  caller->has_ended = true;
  living[caller->tid] = NULL;
  if (leader && leader->other_threads && --leader->other_threads == 0 && leader->has_exited)
    end(leader);
}

EmCaller *em_tally_add(pid_t tid, pid_t pid) {
  if (tid <= 0 || tid >= EM_AGENT_PID_MAX || pid <= 0 || pid >= EM_AGENT_PID_MAX)
    return NULL;
  if (living[tid])
    end(living[tid]);
  EmCaller *leader = living[pid], *caller = em_resize(NULL, 1, sizeof *caller);
  *caller = (EmCaller){.tid = tid, .pid = pid, .is_target = targets_all || (leader && leader->is_target)};
  if (leader)
    leader->other_threads++;
  *last = caller;
  last = &caller->next;
  return living[tid] = caller;
}

EmCaller *em_tally_add_running(pid_t tid) {
  const char *status = em_procfs_read(tid, tid, "status", NULL);
  uint64_t pid = 0, parent = 0;
  em_procfs_find_number(status, "\nTgid:", &pid);
  em_procfs_find_number(status, "\nPPid:", &parent);
  EmCaller *caller = em_tally_add(tid, (pid_t)pid);
  if (caller) {
    caller->parent = (pid_t)parent;
    em_tally_read_name(caller);
  }
  return caller;
}

void em_tally_target(pid_t pid) {
  targets_all |= pid == 0;
  for (EmCaller *caller = first; caller; caller = caller->next)
    caller->is_target |= (targets_all || caller->pid == pid) && !caller->has_ended;
}

void em_tally_rename(EmCaller *caller, const char *name) {
  caller->is_renamed |= strncmp(caller->name, name, EM_COMM_SIZE - 1) != 0;
  snprintf(caller->name, sizeof caller->name, "%.*s", EM_COMM_SIZE - 1, name);
}

void em_tally_read_name(EmCaller *caller) {
  EmStat stat;
  if (em_procfs_read_stat(caller->pid, caller->tid, NULL, &stat))
    em_tally_rename(caller, stat.name);
}

void em_tally_exit(EmCaller *caller) {
  caller->has_exited = true;
  if (!caller->other_threads)
    end(caller);
}

void em_tally_exec(EmCaller *leader) {
  leader->has_exited = false;
  for (EmCaller *other = first; other && leader->other_threads; other = other->next)
    if (other != leader && other->pid == leader->pid && !other->has_ended)
      end(other);
}

void em_tally_count(EmCaller *caller, EmCall call, int64_t result, int64_t nanoseconds) {
  if (!caller->is_target)
    return;
  uint32_t i = 0;
  while (i < caller->count &&
         (caller->counts[i].call.number != call.number || caller->counts[i].call.abi != call.abi))
    i++;
  if (i == caller->capacity)
    caller->counts = em_resize(caller->counts, caller->capacity += caller->capacity + 4, sizeof(Count));
  if (i == caller->count)
    caller->counts[caller->count++] = (Count){.call = call};
  caller->counts[i].calls++;
  caller->counts[i].errors += result < 0 && result >= LOWEST_ERROR;
  caller->counts[i].nanoseconds += nanoseconds > 0 ? nanoseconds : 0;
}

void em_tally_lose(uint64_t events) {
  lost += events;
}

static void send_caller(EmCaller *caller) {
  em_frame_begin(EM_AGENT_SYSCALL_THREAD);
  em_frame_number(caller->tid);
  em_frame_number(caller->pid);
  em_frame_number(caller->parent);
  em_frame_number((caller->is_sent ? 0 : EM_SYSCALL_THREAD_IS_NEW) |
                  (caller->has_ended ? EM_SYSCALL_THREAD_HAS_ENDED : 0));
  em_frame_text(caller->is_renamed ? caller->name : "");
  em_frame_end();
  for (const Count *count = caller->counts; caller->count; caller->count--, count++) {
    em_frame_begin(EM_AGENT_SYSCALL_COUNT);
    em_frame_number(count->call.abi);
    em_frame_number(count->call.number);
    em_frame_number(count->calls);
    em_frame_number(count->errors);
    em_frame_number(count->nanoseconds);
    em_frame_end();
  }
  caller->is_sent = true;
  caller->is_renamed = false;
}

void em_tally_report(void) {
  em_frame_begin(EM_AGENT_SYSCALL_REPORT);
  em_frame_number(em_node_time(CLOCK_MONOTONIC));
  em_frame_number(lost);
  em_frame_end();
  lost = 0;
  for (last = &first; *last;) {
    EmCaller *caller = *last;
    if (caller->is_target && (caller->count || caller->is_renamed || !caller->is_sent))
      send_caller(caller);
    if (caller->has_ended) {
      *last = caller->next;
      free(caller->counts);
      free(caller);
    } else {
      last = &caller->next;
    }
  }
}
