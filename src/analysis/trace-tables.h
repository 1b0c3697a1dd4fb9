/* The tables of scheduling and slices for an overview; see timeline/tally.h for how they count. They heed a
 * box in which lanes of their kind are ticked. */
#pragma once

#include "analysis/timeline/state-tables.h"

extern const EmTableSpec em_table_cpu_by_process, em_table_cpu_by_thread, em_table_slices;
