/* The counter: a child of the agent that watches the calls, so that no sweep or slow reader of the stream
 * holds up a traced thread or lets a ring overflow.
 *
 * The agent writes orders to a socket. The counter writes to it only in answer to a report's order: frames,
 * and then an EM_AGENT_END. It exits as soon as the socket closes. */
#pragma once

#include "agent/options.h"

#include <sys/types.h>

typedef enum { EM_ORDER_ATTACH, EM_ORDER_ATTACH_LAUNCHED, EM_ORDER_REPORT, EM_ORDER_LAST_REPORT } EmOrderKind;

typedef struct {
  EmOrderKind kind;
  pid_t pid; /* What to attach; 0 for the whole system. */
} EmOrder;

/* Call it in the new process, with nothing waiting in the stream's buffer. */
_Noreturn void em_counter_run(const EmAgentOptions *options, int socket);
