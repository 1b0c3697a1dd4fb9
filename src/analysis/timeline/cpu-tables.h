/* The tables of CPUs and counters. A counter keeps its value until its next reading or the end of the
 * recording, and has none before its first. Shares are of the selected time. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_cpu_usage, em_table_frequencies, em_table_idle_states, em_table_counters;

/* For a row of the frequencies or the idle states: the counter's track, and its reading. */
EmTrackId em_reading_of_row(const EmTable *table, guint32 row, double *value);
