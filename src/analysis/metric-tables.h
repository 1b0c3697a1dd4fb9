/* The tables of process metrics: a row for each process, with its threads beneath it. Values are averages
 * over the part of the selection in which the process or thread lived. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_cpu, em_table_memory, em_table_io, em_table_switches;
/* Only the processes that used a GPU. */
extern const EmTableSpec em_table_gpu;

/* A metric's title, help and unit, as in those tables. */
const EmColumn *em_metric_column(EmMetric metric);
