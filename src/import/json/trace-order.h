/* Puts the events of a JSON trace in time order, in bounded memory, however they come. Among those of one
 * instant on one thread, calls that end there come first, and callers before their callees. */
#pragma once

#include "import/json/trace-event.h"

typedef struct EmTraceOrder EmTraceOrder;

EmTraceOrder *em_trace_order_new(void);
void em_trace_order_free(EmTraceOrder *order);

/* All are pushed before the first is taken. */
void em_trace_order_push(EmTraceOrder *order, const EmChromeEvent *event);
/* The event lasts until the next call. NULL at the end. */
EmChromeEvent *em_trace_order_next(EmTraceOrder *order);
/* Whether all went well with the temporary file. The error gives the bare cause. */
gboolean em_trace_order_check(const EmTraceOrder *order, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTraceOrder, em_trace_order_free)
