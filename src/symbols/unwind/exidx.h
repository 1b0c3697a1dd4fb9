/* Translates .ARM.exidx and .ARM.extab; see the "Exception Handling ABI for the Arm Architecture". They
 * describe a function's body, and not the inside of its prologue and epilogue. */
#pragma once

#include "symbols/unwind/image.h"
#include "symbols/unwind/rule.h"

enum { EM_ARM_SP = 13, EM_ARM_LR, EM_ARM_PC };

/* FALSE if the tables have no usable entry for the link-time `address`. */
gboolean em_exidx_find_rule(const EmImage *image, guint64 address, EmRule *rule);
/* The rule of a function's unwinding instructions, in the order in which they run. */
gboolean em_exidx_translate(EmCursor instructions, EmRule *rule);
/* Adds to a rule that the registers in `mask` are popped from its CFA. */
void em_exidx_pop(EmRule *rule, guint16 mask);
