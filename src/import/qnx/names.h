/* The names of QNX's thread states and kernel calls, as in <sys/states.h> and <sys/kercalls.h>. Some numbers
 * changed their meaning with QNX 8. */
#pragma once

#include "base/span.h"

/* Empty for a number that has no name. `release` is 0 if it is unknown. */
EmSpan em_qnx_state_name(gint64 release, guint number);
EmSpan em_qnx_call_name(gint64 release, guint number);
