/* Reads the "format" file of a tracepoint. libtraceevent would too, but it evaluates the C expressions at the
 * end, and crashes on some damaged ones. */
#pragma once

#include "base/span.h"

typedef struct {
  guint16 offset, size;
  gboolean is_dynamic;  /* It holds 16 bits of offset and 16 of length, */
  gboolean is_relative; /* and the offset counts from its own end. */
} EmTraceField;

gboolean em_format_find_field(EmSpan format, const char *name, EmTraceField *field);
/* sched_switch's state as the kernel prints it, such as "S", "D|K" or "R+"; to be freed. The meaning of the
 * bits has changed between kernels, so the format's own table spells them. */
char *em_format_spell_state(EmSpan format, guint64 bits);
