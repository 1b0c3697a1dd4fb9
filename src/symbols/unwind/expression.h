/* DWARF's stack machine, as far as call frame information may use it. Every evaluation ends. */
#pragma once

#include "symbols/unwind/rule.h"

typedef struct {
  const EmThreadState *state;
  const EmRegisters *registers;
  guint64 cfa;
} EmFrameView;

EmStepResult em_expression_evaluate(const Dwarf_Op *operations, guint count, const EmFrameView *frame,
                                    guint64 *value);
