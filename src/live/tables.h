/* A reading as tables, for the window and the terminal alike. They have no recording, and a row's link
 * has its pid and tid. */
#pragma once

#include "live/columns.h"

/* Which rows there are, and how they count. A zeroed one lists all processes. */
typedef struct {
  guint32 columns; /* A bit for each EmTopColumn. */
  gboolean has_threads, is_tree;
  gboolean is_of_all_cores; /* What CPU percentages are relative to. */
  guint memory_kinds;       /* A bit for each EmMappingKind; 0 for all resident memory. */

  double least_cpu, least_memory; /* Percentages that a row has to exceed, unless they are 0. */
  gint32 pid;                     /* The one process, or 0. */
  const char *process_name;       /* Its whole name, or its program's; or NULL. */
  const char *search;             /* A part of a name, user or command, or a whole id; or NULL. */
  guint top;                      /* How many rows, by the next two; 0 for all. */
  EmTopColumn sort;
  gboolean ascending;
} EmLiveView;

/* The view's columns, with the CPU column of its scale, and thread ids only with threads. */
guint32 em_live_view_columns(const EmLiveView *view);
/* What the agent has to read for it, and no more. */
EmLiveRequest em_live_view_request(const EmLiveView *view);
/* "ELF + Shared", or "Resident": translated, to be freed. */
char *em_live_memory_title(guint memory_kinds);
/* Marked with N_(). */
extern const char *const em_mapping_kind_titles[EM_N_MAPPING_KINDS];

/* Of em_table_live. A list has processes or threads. A tree has both, and the ancestors of its rows too. */
EmTable *em_live_task_table(const EmLiveReading *reading, const EmLiveView *view);
const EmLiveTask *em_live_row_task(const EmLiveReading *reading, const EmTable *table, guint32 row);
/* EM_NO_ROW if it has none. */
guint32 em_live_task_row(const EmTable *table, gint32 pid, gint32 tid);

/* Of the reading's focus. */
extern const EmTableSpec em_table_live_libraries, em_table_live_map;
EmTable *em_live_library_table(const EmLiveReading *reading);
EmTable *em_live_map_table(const EmLiveReading *reading);
