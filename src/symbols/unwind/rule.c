#include "symbols/unwind/rule.h"

#include "symbols/unwind/expression.h"

static inline EmStepResult locate(const EmPlace *place, const Dwarf_Op *operations, const EmFrameView *frame,
                                  guint64 *value) {
  if (place->base == EM_BASE_EXPRESSION)
    return em_expression_evaluate(operations + place->offset, place->length, frame, value);
  if (place->base == EM_BASE_CFA)
    *value = frame->cfa;
  else if (!em_registers_get(frame->registers, place->base, value))
    return EM_STEP_FAILED;
  *value += place->offset;
  return EM_STEP_DONE;
}

EmStepResult em_rule_apply(const EmRule *rule, const Dwarf_Op *operations, const EmThreadState *state,
                           const EmRegisters *callee, EmRegisters *caller) {
  const EmMachine *machine = state->machine;
  EmFrameView frame = {state, callee, 0};
  guint64 value = 0;
  EmStepResult result = locate(&rule->cfa, operations, &frame, &value);
  if (result != EM_STEP_DONE)
    return result;
  frame.cfa = value;
  *caller = *callee;
  em_registers_set(caller, machine->stack_pointer, frame.cfa);

  for (const EmPlace *place = rule->places; place < rule->places + rule->count; place++) {
    result = locate(place, operations, &frame, &value);
    if (result == EM_STEP_DONE && place->is_stored) {
      /* Tables go on naming a slot after an epilogue has popped it, and so put it back in its register. */
      if (value < state->stack_address && place->target != EM_TARGET_PC)
        continue;
      if (!em_thread_state_read(state, value, machine->word_size, &value))
        result = EM_STEP_BEYOND_COPY;
    }
    if (result != EM_STEP_DONE && place->target == rule->return_register)
      return result;
    if (place->target == EM_TARGET_PC)
      caller->pc = value;
    else if (result == EM_STEP_DONE)
      em_registers_set(caller, place->target, value);
    else
      caller->known &= ~(1U << place->target);
  }
  if (rule->return_register != EM_TARGET_PC && !em_registers_get(caller, rule->return_register, &caller->pc))
    return EM_STEP_FAILED;
  if (rule->kind != EM_RULE_SIGNAL || machine->kind == EM_MACHINE_X86_64)
    caller->known &= ~(1U << machine->link); /* The call overwrote it. */
  return EM_STEP_DONE;
}
