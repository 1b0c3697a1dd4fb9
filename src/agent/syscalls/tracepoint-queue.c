#include "agent/syscalls/tracepoint-queue.h"

#include "agent/stream.h"

#include <string.h>

/* The number that the return from a signal handler leaves. */
#define NO_CALL UINT32_MAX

static int64_t last_loss;

void em_call_queue_push(EmCallQueue *queue, const EmCallEvent *event) {
  if (queue->count == queue->capacity)
    queue->events = em_resize(queue->events, queue->capacity += queue->capacity + 64, sizeof *event);
  queue->events[queue->count++] = *event;
}

/* A return may come without its entry: a new thread's first, which is its creator's call; one that began
 * before the task; one that seccomp refused; and one whose entry was lost. The last two count. After a loss,
 * the entry that is known may be that of an earlier call, so the time is left out. */
static void see_return(EmCaller *caller, const EmCallEvent *event) {
  const bool is_paired =
      caller->is_in_call && (event->call.number == caller->call.number || event->call.number == NO_CALL ||
                             event->call.abi != caller->call.abi);
  if (is_paired)
    em_tally_count(caller, caller->call, event->result,
                   caller->entered > last_loss ? event->time - caller->entered : 0);
  else if (caller->has_run && event->call.number != NO_CALL)
    em_tally_count(caller, event->call, event->result, 0);
  caller->is_in_call = false;
  caller->has_run = true;
}

/* An exec that changes privileges takes the events off a thread, which looks like its exit. */
static void see_exit(EmCaller *caller) {
  static const uint32_t execs[EM_N_ABIS][2] = {[EM_ABI_UNKNOWN] = {NO_CALL, NO_CALL},
                                               [EM_ABI_X86_64] = {59, 322},
                                               [EM_ABI_I386] = {11, 358},
                                               [EM_ABI_ARM64] = {221, 281},
                                               [EM_ABI_ARM] = {11, 387}};
  const uint32_t *numbers = execs[caller->call.abi];
  if (caller->is_target && caller->is_in_call &&
      (caller->call.number == numbers[0] || caller->call.number == numbers[1]))
    em_tally_lose(1);
  caller->is_in_call = false;
  em_tally_exit(caller);
}

static void see_fork(const EmCallEvent *event) {
  const EmCaller *creator = em_tally_find(event->parent_tid);
  EmCaller *caller = em_tally_add(event->tid, event->pid);
  if (caller && event->pid != event->parent_pid)
    caller->parent = event->parent_pid;
  if (caller && creator)
    em_tally_rename(caller, creator->name);
}

static void see(const EmCallEvent *event) {
  EmCaller *caller = em_tally_find(event->tid);
  if (event->kind == EM_EVENT_LOSS) {
    last_loss = event->time;
    return;
  }
  if (event->kind == EM_EVENT_FORK) {
    see_fork(event);
    return;
  }
  if (!caller || caller->pid != event->pid) {
    if (event->kind == EM_EVENT_EXIT || !(caller = em_tally_add(event->tid, event->pid)))
      return;
    em_tally_read_name(caller);
  }
  switch (event->kind) {
  case EM_EVENT_ENTRY:
    caller->is_in_call = caller->has_run = true;
    caller->call = event->call;
    caller->entered = event->time;
    break;
  case EM_EVENT_RETURN:
    see_return(caller, event);
    break;
  case EM_EVENT_EXIT:
    see_exit(caller);
    break;
  case EM_EVENT_EXEC:
    caller->has_run = true;
    em_tally_exec(caller);
    em_tally_rename(caller, event->name);
    break;
  default:
    em_tally_rename(caller, event->name);
  }
}

static int64_t next_time(const EmCallQueue *queue) {
  return queue->first < queue->count ? queue->events[queue->first].time : INT64_MAX;
}

void em_call_queues_release(EmCallQueue *queues, size_t count, int64_t time) {
  for (;;) {
    EmCallQueue *earliest = queues;
    int64_t until = time;
    for (EmCallQueue *queue = queues + 1; queue < queues + count; queue++) {
      const EmCallQueue *later = queue;
      if (next_time(queue) < next_time(earliest)) {
        later = earliest;
        earliest = queue;
      }
      until = next_time(later) < until ? next_time(later) : until;
    }
    if (next_time(earliest) > time)
      break;
    while (next_time(earliest) <= until)
      see(&earliest->events[earliest->first++]);
  }
  for (EmCallQueue *queue = queues; queue < queues + count; queue++) {
    if (queue->first)
      memmove(queue->events, queue->events + queue->first,
              (queue->count -= queue->first) * sizeof(EmCallEvent));
    queue->first = 0;
  }
}
