/* Kernel function calls, as slices: trace-cmd's funcgraph events, and the function_graph tracer's own text.
 */
#pragma once

#include "import/trace-events.h"

/* For funcgraph_entry and funcgraph_exit, raw or drawn as a graph. */
EmEventResult em_function_graph_decode_event(EmIngest *ingest, const EmTraceEvent *event);

/* The tracer's lines name a thread and a time only on request, so each CPU's are remembered. */
typedef struct EmFunctionGraph EmFunctionGraph;

EmFunctionGraph *em_function_graph_new(EmIngest *ingest);
void em_function_graph_free(EmFunctionGraph *graph);
/* Whether it was one of the tracer's lines. */
gboolean em_function_graph_decode_line(EmFunctionGraph *graph, EmSpan text);
gboolean em_function_graph_is_line(EmSpan text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmFunctionGraph, em_function_graph_free)
