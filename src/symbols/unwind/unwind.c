#include "symbols/unwind/unwind.h"

#include "symbols/unwind/idioms.h"

/* A frame pointer that is further than this above the stack pointer is taken for some other number. */
#define FRAME_SIZE_MAX (1 << 20)

typedef struct {
  const EmThreadState *state;
  EmFindCode find;
  gpointer data;
  EmRegisters *callee, *caller;
  gboolean came_by_record; /* The callee's registers are from a frame pointer's record. */
} Walk;

/* Takes off what is no part of an address: the bit of Thumb, and the signature of arm64's pointer
 * authentication, whose width depends on how the kernel was built. */
static gboolean find_caller(const Walk *walk, EmCode *code) {
  static const guint8 address_bits[] = {48, 47, 42, 39};
  const EmMachineKind kind = walk->state->machine->kind;
  guint64 *pc = &walk->caller->pc;
  if (kind == EM_MACHINE_ARM)
    *pc &= ~(guint64)1;
  for (guint i = 0; !walk->find(walk->data, *pc, code); i++) {
    if (kind != EM_MACHINE_ARM64 || i == G_N_ELEMENTS(address_bits))
      return FALSE;
    *pc &= (G_GUINT64_CONSTANT(1) << address_bits[i]) - 1;
  }
  return TRUE;
}

/* Whether there is a caller; if not, `end` says why. */
static gboolean follow_rule(Walk *walk, const EmRule *rule, const Dwarf_Op *operations, EmCode *frame,
                            EmStackEnd *end) {
  const guint stack_pointer = walk->state->machine->stack_pointer;
  const EmStepResult result = em_rule_apply(rule, operations, walk->state, walk->callee, walk->caller);
  *end = result == EM_STEP_BEYOND_COPY ? EM_STACK_BEYOND_COPY : EM_STACK_NO_RULE;
  if (result != EM_STEP_DONE)
    return FALSE;
  /* Only a function that has called none can do without a frame. A handler may have a stack of its own. */
  if (rule->kind == EM_RULE_CALL &&
      walk->caller->values[stack_pointer] < walk->callee->values[stack_pointer] + frame->is_return)
    return FALSE;
  if (walk->caller->pc == 0 && frame->is_return)
    *end = EM_STACK_WHOLE;
  if (!find_caller(walk, frame + 1))
    return FALSE;
  frame[1].is_return = rule->kind == EM_RULE_CALL;
  return TRUE;
}

/* Read as Clang's, a record of GCC's on ARM has its return address in place of the frame pointer. */
static gboolean is_other_layout(const Walk *walk, guint variant) {
  const EmMachine *machine = walk->state->machine;
  EmCode code;
  return machine->kind == EM_MACHINE_ARM && variant == 0 &&
         walk->find(walk->data, walk->caller->values[machine->frame_pointer], &code);
}

static gboolean follow_record(Walk *walk, EmCode *frame, EmStackEnd *end) {
  const EmMachine *machine = walk->state->machine;
  const EmStackEnd cause = frame->is_file_missing ? EM_STACK_NO_FILE : EM_STACK_NO_RULE;
  guint64 record = 0;
  *end = cause;
  /* Where a function keeps no record, the pointer is that of a caller further out, and the walk would skip
   * frames. That is the rule in ARM's files. */
  if ((frame->is_file_missing && machine->kind != EM_MACHINE_ARM64) ||
      (frame->table && machine->kind == EM_MACHINE_ARM) ||
      !em_registers_get(walk->callee, machine->frame_pointer, &record))
    return FALSE;
  if (record == 0 && walk->came_by_record)
    *end = EM_STACK_WHOLE;
  if (record % machine->word_size || record - walk->callee->values[machine->stack_pointer] > FRAME_SIZE_MAX)
    return FALSE;
  EmRule rule;
  for (guint variant = 0; em_idiom_frame_record(machine, variant, &rule); variant++)
    if (follow_rule(walk, &rule, NULL, frame, end) && !is_other_layout(walk, variant)) {
      /* Nothing says where the other registers went. */
      walk->caller->known &= 1U << machine->stack_pointer | 1U << machine->frame_pointer;
      return walk->came_by_record = TRUE;
    }
  if (*end != EM_STACK_BEYOND_COPY && !(*end == EM_STACK_WHOLE && walk->came_by_record))
    *end = cause;
  return FALSE;
}

/* On arm64 a record may lie anywhere in its frame, so it does not tell the caller's stack pointer. But the
 * caller's rule tells where the caller's own record lies. */
static void recover_stack_pointer(const Walk *walk, const EmRule *rule) {
  const EmMachine *machine = walk->state->machine;
  guint64 *values = walk->callee->values;
  for (const EmPlace *place = rule->places; place < rule->places + rule->count; place++)
    if (place->target == machine->frame_pointer && place->base == EM_BASE_CFA &&
        rule->cfa.base == machine->stack_pointer)
      values[machine->stack_pointer] = values[machine->frame_pointer] - place->offset - rule->cfa.offset;
}

static gboolean step(Walk *walk, EmCode *frame, EmStackEnd *end) {
  const EmMachine *machine = walk->state->machine;
  const Dwarf_Op *operations = NULL;
  const EmRule *rule =
      frame->table ? em_unwind_table_find(frame->table, machine, frame->offset, frame->is_return, &operations)
                   : NULL;
  EmRule signal;
  if ((!rule || rule->kind != EM_RULE_CALL) && em_idiom_on_stack(walk->state, walk->callee, &signal))
    rule = &signal;
  if (!rule || rule->kind == EM_RULE_NONE)
    return follow_record(walk, frame, end);
  *end = EM_STACK_WHOLE;
  if (rule->kind == EM_RULE_OUTERMOST)
    return FALSE;
  if (rule->kind == EM_RULE_SIGNAL)
    frame->is_return = FALSE; /* A handler returns to the start of this code, which never called it. */
  else if (walk->came_by_record && machine->kind == EM_MACHINE_ARM64)
    recover_stack_pointer(walk, rule);
  walk->came_by_record = FALSE;
  return follow_rule(walk, rule, operations, frame, end);
}

guint em_unwind(const EmThreadState *state, EmFindCode find, gpointer data,
                EmCode frames[EM_UNWIND_DEPTH_MAX], EmStackEnd *end) {
  EmRegisters registers[2] = {state->registers};
  Walk walk = {state, find, data, &registers[0], &registers[1], FALSE};
  if (!find(data, state->registers.pc, frames))
    *frames = (EmCode){.offset = state->registers.pc};
  frames->is_return = FALSE;
  for (guint count = 1; count < EM_UNWIND_DEPTH_MAX; count++) {
    if (!step(&walk, &frames[count - 1], end))
      return count;
    walk.callee = &registers[count % 2];
    walk.caller = &registers[(count + 1) % 2];
  }
  *end = EM_STACK_TOO_DEEP;
  return EM_UNWIND_DEPTH_MAX;
}
