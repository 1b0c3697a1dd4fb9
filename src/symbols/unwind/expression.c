#include "symbols/unwind/expression.h"

#include <dwarf.h>

#define STACK_MAX 32
#define STEPS_MAX 512
#define BRANCH_SIZE 3

typedef struct {
  guint64 values[STACK_MAX];
  guint depth;
  gboolean failed;
} Stack;

static void push(Stack *stack, guint64 value) {
  stack->failed |= stack->depth == STACK_MAX;
  if (!stack->failed)
    stack->values[stack->depth++] = value;
}

static guint64 pick(Stack *stack, guint64 below) {
  stack->failed |= below >= stack->depth;
  return stack->failed ? 0 : stack->values[stack->depth - 1 - below];
}

static guint64 pop(Stack *stack) {
  const guint64 value = pick(stack, 0);
  stack->depth -= !stack->failed;
  return value;
}

static void push_register(Stack *stack, const EmFrameView *frame, guint64 number, guint64 offset) {
  const EmMachine *machine = frame->state->machine;
  guint64 value = frame->registers->pc;
  /* The last column is the pc, which the rules of PLT stubs look at. */
  if (machine->kind == EM_MACHINE_ARM64 || number != machine->register_count - 1U)
    stack->failed |= !em_registers_get(frame->registers, number, &value);
  push(stack, value + offset);
}

/* FALSE for an operation that is not one of two operands, or has no result. */
static gboolean combine(guint8 atom, guint64 a, guint64 b, guint64 *result) {
  const gint64 left = (gint64)a, right = (gint64)b;
  const struct {
    guint8 atom;
    guint64 result;
  } results[] = {
      {DW_OP_plus, a + b},
      {DW_OP_minus, a - b},
      {DW_OP_mul, a * b},
      {DW_OP_and, a & b},
      {DW_OP_or, a | b},
      {DW_OP_xor, a ^ b},
      {DW_OP_shl, b < 64 ? a << b : 0},
      {DW_OP_shr, b < 64 ? a >> b : 0},
      {DW_OP_shra, left >> MIN(b, 63)},
      {DW_OP_eq, left == right},
      {DW_OP_ne, left != right},
      {DW_OP_lt, left < right},
      {DW_OP_le, left <= right},
      {DW_OP_gt, left > right},
      {DW_OP_ge, left >= right},
      {DW_OP_div, right == -1 ? -a
                  : right     ? (guint64)(left / right)
                              : 0},
      {DW_OP_mod, b ? a % b : 0},
  };
  for (guint i = 0; i < G_N_ELEMENTS(results); i++)
    if (results[i].atom == atom) {
      *result = results[i].result;
      return b || (atom != DW_OP_div && atom != DW_OP_mod);
    }
  return FALSE;
}

/* Any operation that neither branches nor reads memory. */
static void compute(Stack *stack, const Dwarf_Op *operation, const EmFrameView *frame) {
  guint64 top = 0, second = 0;
  switch (operation->atom) {
  case DW_OP_lit0 ... DW_OP_lit31:
    push(stack, operation->atom - DW_OP_lit0);
    break;
  case DW_OP_const1u ... DW_OP_consts:
    push(stack, operation->number);
    break;
  case DW_OP_breg0 ... DW_OP_breg31:
    push_register(stack, frame, operation->atom - DW_OP_breg0, operation->number);
    break;
  case DW_OP_bregx:
    push_register(stack, frame, operation->number, operation->number2);
    break;
  case DW_OP_call_frame_cfa:
    push(stack, frame->cfa);
    break;
  case DW_OP_dup:
  case DW_OP_over:
  case DW_OP_pick:
    push(stack,
         pick(stack, operation->atom == DW_OP_pick ? operation->number : operation->atom == DW_OP_over));
    break;
  case DW_OP_drop:
    pop(stack);
    break;
  case DW_OP_swap:
  case DW_OP_rot: {
    top = pop(stack);
    second = pop(stack);
    const guint64 third = operation->atom == DW_OP_rot ? pop(stack) : 0;
    push(stack, top);
    if (operation->atom == DW_OP_rot)
      push(stack, third);
    push(stack, second);
    break;
  }
  case DW_OP_plus_uconst:
    push(stack, pop(stack) + operation->number);
    break;
  case DW_OP_abs:
  case DW_OP_neg:
    top = pop(stack);
    push(stack, operation->atom == DW_OP_neg || (gint64)top < 0 ? -top : top);
    break;
  case DW_OP_not:
    push(stack, ~pop(stack));
    break;
  case DW_OP_nop:
    break;
  default:
    top = pop(stack);
    second = pop(stack);
    stack->failed |= !combine(operation->atom, second, top, &top);
    push(stack, top);
  }
}

/* The index of the operation that a branch leads to; `count` for the end. */
static guint follow(const Dwarf_Op *operations, guint count, const Dwarf_Op *branch) {
  const guint64 target = branch->offset + BRANCH_SIZE + (gint16)branch->number;
  guint index = 0;
  while (index < count && operations[index].offset != target)
    index++;
  return index;
}

EmStepResult em_expression_evaluate(const Dwarf_Op *operations, guint count, const EmFrameView *frame,
                                    guint64 *value) {
  const guint word_size = frame->state->machine->word_size;
  Stack stack = {0};
  for (guint next = 0, steps = 0; next < count && !stack.failed; steps++) {
    const Dwarf_Op *operation = &operations[next++];
    stack.failed = steps == STEPS_MAX;
    if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra) {
      if (operation->atom == DW_OP_skip || pop(&stack))
        next = follow(operations, count, operation);
    } else if (operation->atom == DW_OP_deref || operation->atom == DW_OP_deref_size) {
      const guint64 size = operation->atom == DW_OP_deref ? word_size : operation->number,
                    address = pop(&stack);
      if (stack.failed || size == 0 || size > word_size)
        return EM_STEP_FAILED;
      if (!em_thread_state_read(frame->state, address, size, value))
        return EM_STEP_BEYOND_COPY;
      push(&stack, *value);
    } else {
      compute(&stack, operation, frame);
    }
  }
  *value = pop(&stack) & (G_MAXUINT64 >> (64 - 8 * word_size));
  return stack.failed ? EM_STEP_FAILED : EM_STEP_DONE;
}
