/* Copies one thread's registers and stack, and leaves it as it was. */
#pragma once

#include "agent/protocol-snapshot.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define EM_CAPTURE_REGISTERS 34

typedef struct {
  /* The question. */
  pid_t pid, tid;
  char state;
  bool is_32_bit;

  EmUserSight sight;
  uint64_t mask; /* As in EM_SNAPSHOT_THREAD. */
  uint64_t registers[EM_CAPTURE_REGISTERS];
  bool is_copying;
  size_t size;
  uint8_t stack[EM_SNAPSHOT_STACK_MAX];
} EmCapture;

/* `capture` is from em_errand_share(). */
void em_capture(EmCapture *capture);
