/* The columns of a live list of processes or threads. */
#pragma once

#include "analysis/table.h"
#include "live/reading.h"

/* The window remembers these as bits, so the order stays. */
typedef enum {
  EM_TOP_NAME,
  EM_TOP_PID,
  EM_TOP_TID,
  EM_TOP_PARENT,
  EM_TOP_USER,
  EM_TOP_CPU,
  EM_TOP_CPU_OF_ALL,
  EM_TOP_HISTORY,
  EM_TOP_RUN,
  EM_TOP_RUN_SHARE,
  EM_TOP_INTERVAL_SHARE,
  EM_TOP_MEMORY,
  EM_TOP_MEMORY_SHARE,
  EM_TOP_CPU_TIME,
  EM_TOP_THREADS,
  EM_TOP_PRIORITY,
  EM_TOP_NICE,
  EM_TOP_LAST_CPU,
  EM_TOP_STATE,
  EM_TOP_BLOCKER,
  EM_TOP_TERMINAL,
  EM_TOP_STARTED,
  EM_TOP_COMMAND,
  EM_N_TOP_COLUMNS
} EmTopColumn;

#define EM_TOP_ALL_COLUMNS ((1U << EM_N_TOP_COLUMNS) - 1)

extern const EmTableSpec em_table_live;

/* The cells of the table's next row. Texts that take work are made only for the `wanted` columns.
 * `memory_kinds` is as in EmLiveView. */
void em_live_fill_cells(EmTable *table, const EmLiveReading *reading, const EmLiveTask *task, guint32 wanted,
                        guint memory_kinds, EmCell cells[EM_N_TOP_COLUMNS]);
/* In kB. A thread has its process's. */
double em_live_memory(const EmLiveReading *reading, const EmLiveTask *task, guint memory_kinds);
/* Seconds since 1970, by the node's clock. */
double em_live_start_time(const EmLiveReading *reading, const EmLiveTask *task);
/* "3 d 4 h", and "0.52 0.48 0.40". */
EmLabel em_live_format_uptime(const EmLiveReading *reading);
EmLabel em_live_format_load(const EmLiveReading *reading);
