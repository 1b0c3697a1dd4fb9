/* A small graph of the latest percentages, the newest at the right. Its full height is 100. */
#pragma once

#include "live/reading.h"

#include <gtk/gtk.h>

#define EM_TYPE_HISTORY_GRAPH (em_history_graph_get_type())
G_DECLARE_FINAL_TYPE(EmHistoryGraph, em_history_graph, EM, HISTORY_GRAPH, GtkWidget)

void em_history_graph_show(EmHistoryGraph *self, const EmHistory *history);
