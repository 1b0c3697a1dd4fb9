/* The tables of thread states. With a box, they are about its ticked state lanes or, if it has none, about
 * all threads, where only runs on its ticked CPUs count. */
#pragma once

#include "analysis/items.h"
#include "analysis/table.h"

/* By thread and state; by state, process and thread; by process, thread and state. A thread whose process is
 * unknown stands in its place. */
extern const EmTableSpec em_table_thread_states, em_table_thread_switches, em_table_state_tree;
/* Running, and the wait for a CPU before it, by priority. */
extern const EmTableSpec em_table_priorities;
/* Every stay. */
extern const EmTableSpec em_table_state_list;

/* Which stays a row of one of the first three tables is made of. Its `state` is 0 for the unknown one. */
typedef struct {
  EmUpid upid; /* 0 for any, like the thread. */
  EmUtid utid;
  gboolean has_state;
  EmStringId state;
} EmStayFilter;

EmStayFilter em_stay_filter_of_row(const EmTable *table, guint32 row);
/* For a window, which sorts on its main thread. */
#define EM_MOST_OCCURRENCES 20000
/* The earliest `most` of those stays, as em_table_state_list. `count` gets the number of all. */
EmTable *em_state_list_build(EmRecording *recording, const EmSelection *selection, EmStayFilter filter,
                             guint most, guint64 *count);
/* The stay in a row of that list. */
EmItem em_stay_of_row(const EmTable *table, guint32 row);
