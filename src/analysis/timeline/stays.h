/* Moving about in the states of a thread, and between them and the CPUs. Where there is no such item, the
 * result's track is 0. */
#pragma once

#include "analysis/items.h"
#include "analysis/names.h"

/* 0 if there is none. */
EmTrackId em_state_track(const EmCatalog *catalog, EmUtid utid);
EmTrackId em_cpu_track(const EmCatalog *catalog, gint64 cpu);
EmItem em_stay_item(EmTrackId track, const EmStateRow *row);
EmStateClass em_stay_class(const EmCatalog *catalog, const EmStateRow *row);
/* Of a wait for a CPU. The idle thread wakes nobody by itself. */
gboolean em_stay_is_from_interrupt(const EmCatalog *catalog, const EmStateRow *row);
/* Whether nothing but its start is known, because a gap begins there. It is no run in any table. */
static inline gboolean em_run_is_lost(const EmSchedRow *run) {
  return run->dur == 0 && !run->end_state;
}

/* The thread that an item is about; 0 if none. */
EmUtid em_item_thread(const EmCatalog *catalog, const EmItem *item);

/* The stay that ends as this one starts, for a `step` of -1, or that starts as it ends, for 1. */
EmItem em_stay_neighbour(EmRecording *recording, const EmItem *stay, int step);
/* For a run on a CPU, the thread's stay in Running, and the other way round. */
EmItem em_item_counterpart(EmRecording *recording, const EmItem *item);
/* The stack with which the thread left its CPU for this stay; 0 if none was recorded. */
EmStackId em_stay_stack(EmRecording *recording, const EmItem *stay);
