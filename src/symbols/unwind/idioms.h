/* Rules for code that tables leave out or describe too roughly, from what the ABIs and the kernel fix. */
#pragma once

#include "symbols/unwind/rule.h"

/* So many bytes of code are looked at. */
#define EM_IDIOM_SIZE 12

/* At a function's first instruction, and in a PLT stub. */
void em_idiom_entry(const EmMachine *machine, EmRule *rule);
/* A frame pointer's record. FALSE once `variant` is past the layouts that compilers use. */
gboolean em_idiom_frame_record(const EmMachine *machine, guint variant, EmRule *rule);
/* Whether `code` returns from a signal handler or ends a thread; or, unless it is reached by a return, is the
 * end of clone() or an instruction of ARM at which a frame is not yet or no longer whole. */
gboolean em_idiom_in_code(const EmMachine *machine, EmCursor code, gboolean is_return, EmRule *rule);
/* Whether the kernel's signal frame lies at the stack pointer. It serves arm64, whose way back from a handler
 * is in the vDSO, which has no table for it and is often not at hand. */
gboolean em_idiom_on_stack(const EmThreadState *state, const EmRegisters *registers, EmRule *rule);
