/* Puts the events of all CPUs back in the order of time, since a call may return on another CPU. */
#pragma once

#include "agent/syscalls/tally.h"

#include <stddef.h>

typedef enum {
  EM_EVENT_ENTRY,
  EM_EVENT_RETURN,
  EM_EVENT_FORK,
  EM_EVENT_EXIT,
  EM_EVENT_NAME,
  EM_EVENT_EXEC,
  EM_EVENT_LOSS
} EmCallEventKind;

typedef struct {
  int64_t time;
  EmCallEventKind kind;
  pid_t pid, tid;
  union {
    struct {
      EmCall call;
      int64_t result;
    };
    struct {
      pid_t parent_pid, parent_tid;
    };
    char name[EM_COMM_SIZE];
  };
} EmCallEvent;

/* The events of one CPU, in order. */
typedef struct {
  EmCallEvent *events;
  size_t first, count, capacity;
} EmCallQueue;

void em_call_queue_push(EmCallQueue *queue, const EmCallEvent *event);
/* Enters the events up to `time` in the tally. The queues must hold all that came before any of those. */
void em_call_queues_release(EmCallQueue *queues, size_t count, int64_t time);
