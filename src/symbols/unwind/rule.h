/* How to get from the registers at one address to those of the caller. DWARF's tables, ARM's tables and known
 * pieces of code are all translated into this one form. */
#pragma once

#include "symbols/unwind/machine.h"

#include <elfutils/libdw.h>

/* Bases of a place that are no register. The CFA is the caller's stack pointer. */
enum { EM_BASE_CFA = EM_REGISTER_COUNT, EM_BASE_EXPRESSION };

/* A value: a base plus an offset, or the word that is stored there. */
typedef struct {
  guint8 target; /* The register that gets the value. */
  guint8 base;
  guint8 is_stored;
  guint8 length; /* Of an expression. */
  gint32 offset; /* For an expression, where it starts among the operations of its table. */
} EmPlace;

typedef enum {
  EM_RULE_NONE, /* Nothing is known about the address. */
  EM_RULE_CALL,
  EM_RULE_SIGNAL,    /* The "caller" was interrupted: it goes on at an instruction that follows no call. */
  EM_RULE_OUTERMOST, /* The thread began here. */
} EmRuleKind;

/* Registers without a place keep their values. Only `count` places of a cached rule exist. */
typedef struct {
  guint8 kind; /* EmRuleKind */
  guint8 return_register;
  guint8 count;
  EmPlace cfa;
  EmPlace places[EM_REGISTER_COUNT + 1];
} EmRule;

/* Stands for the pc where a rule restores both it and all 32 registers. */
#define EM_TARGET_PC EM_REGISTER_COUNT

/* Says that the caller's `target` is stored at `base` plus `offset`. */
static inline void em_rule_add_stored(EmRule *rule, guint target, guint base, gint32 offset) {
  guint index = 0;
  while (index < rule->count && rule->places[index].target != target)
    index++;
  rule->places[index] = (EmPlace){.target = target, .base = base, .is_stored = TRUE, .offset = offset};
  rule->count = MAX(rule->count, index + 1);
}

typedef enum { EM_STEP_DONE, EM_STEP_BEYOND_COPY, EM_STEP_FAILED } EmStepResult;

/* Gives `caller` its registers and pc. `operations` are those of the rule's table. */
EmStepResult em_rule_apply(const EmRule *rule, const Dwarf_Op *operations, const EmThreadState *state,
                           const EmRegisters *callee, EmRegisters *caller);
