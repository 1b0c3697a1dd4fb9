/* The tables of scheduling and slices. Durations are clipped to the selection. What has no recorded end is
 * kept out of the totals, and shown as unfinished up to the end of the recording. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_cpu_by_process, em_table_cpu_by_thread, em_table_thread_states,
    em_table_slices;
