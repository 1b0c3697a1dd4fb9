/* The processors whose stacks can be unwound, and their registers, which go by DWARF's numbers. */
#pragma once

#include "base/cursor.h"

#define EM_REGISTER_COUNT 32

typedef enum { EM_MACHINE_X86_64, EM_MACHINE_ARM64, EM_MACHINE_ARM } EmMachineKind;

typedef struct {
  EmMachineKind kind;
  guint16 elf_machine;
  guint8 word_size;
  guint8 stack_pointer, frame_pointer;
  guint8 link; /* Holds the return address. On x86-64 it is only a column of the tables. */
  guint8 register_count;
} EmMachine;

typedef struct {
  guint64 values[EM_REGISTER_COUNT];
  guint32 known; /* A bit for each value. */
  guint64 pc;
} EmRegisters;

/* A thread's registers, and a copy of its stack from the stack pointer upwards. */
typedef struct {
  const EmMachine *machine;
  EmRegisters registers;
  guint64 stack_address;
  EmCursor stack;
} EmThreadState;

/* Fills all but the stack from what perf_event_open(2) gives: a word for each bit of `mask`. `architecture`
 * is the kernel's, as uname(2) has it, or NULL. FALSE for other processors, and without the pc or the stack
 * pointer. */
gboolean em_thread_state_init(EmThreadState *state, const char *architecture, gboolean is_32_bit,
                              guint64 mask, EmCursor words);

/* FALSE if those bytes are not in the copy. */
static inline gboolean em_thread_state_read(const EmThreadState *state, guint64 address, gsize size,
                                            guint64 *value) {
  EmCursor stack = state->stack;
  em_cursor_take(&stack, address - state->stack_address);
  *value = size == sizeof(guint64) ? em_cursor_u64(&stack) : em_cursor_uint(&stack, size);
  return !stack.failed;
}

static inline gboolean em_registers_get(const EmRegisters *registers, guint64 number, guint64 *value) {
  if (number >= EM_REGISTER_COUNT || !(registers->known >> number & 1))
    return FALSE;
  *value = registers->values[number];
  return TRUE;
}

static inline void em_registers_set(EmRegisters *registers, guint number, guint64 value) {
  registers->values[number] = value;
  registers->known |= 1U << number;
}
