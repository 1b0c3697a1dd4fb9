/* What the tables of a timeline share: durations added up by key, and their columns. Durations are clipped to
 * the selection. What has no recorded end is kept out of the totals, and counts as unfinished up to the end
 * of the recording. */
#pragma once

#include "analysis/table.h"
#include "base/error.h"
#include "base/id-map.h"

typedef struct {
  guint64 key;
  gint64 count, total, min, max, unfinished;
  gint64 nested; /* Of slices: the time of the calls inside them. */
} EmTally;

typedef struct {
  EmIdMap index;
  GArray *list;  /* EmTally, in the order of their first use. */
  EmRange range; /* Within the recording. */
} EmTallies;

EmTallies em_tallies_new(const EmRecording *recording, EmRange range);
void em_tallies_clear(EmTallies *tallies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmTallies, em_tallies_clear)

static inline EmTally *em_tallies_at(const EmTallies *tallies, guint index) {
  return &g_array_index(tallies->list, EmTally, index);
}

/* Lasts until another key is added. */
static inline EmTally *em_tally_of(EmTallies *tallies, guint64 key) {
  guint32 number = em_id_map_get(&tallies->index, key);
  if (!number) {
    const EmTally tally = {.key = key, .min = G_MAXINT64};
    em_id_map_set(&tallies->index, key, number = g_array_append_val(tallies->list, tally)->len);
  }
  return em_tallies_at(tallies, number - 1);
}

static inline gint64 em_tallies_clip(const EmTallies *tallies, gint64 ts, gint64 dur) {
  return MAX(em_range_overlap(tallies->range, ts, em_interval_end(ts, dur)), 0);
}

static inline void em_tallies_count(EmTallies *tallies, guint64 key, gint64 ts, gint64 dur) {
  EmTally *tally = em_tally_of(tallies, key);
  const gint64 time = em_tallies_clip(tallies, ts, dur);
  if (dur < 0) {
    em_add_up(&tally->unfinished, time);
    return;
  }
  tally->count++;
  em_add_up(&tally->total, time);
  tally->min = MIN(tally->min, time);
  tally->max = MAX(tally->max, time);
}

void em_tally_merge(EmTally *into, const EmTally *other);

static inline EmCell em_number_cell(gint64 value) {
  return (EmCell){(double)value};
}

/* Unknown while nothing was counted. */
static inline EmCell em_tally_cell(const EmTally *tally, gint64 value) {
  return (EmCell){tally->count ? (double)value : NAN};
}

static inline EmCell em_tally_mean(const EmTally *tally) {
  return (EmCell){tally->count ? (double)tally->total / (double)tally->count : NAN};
}

static inline EmCell em_share_cell(gint64 time, EmRange span) {
  return (EmCell){100.0 * (double)time / (double)(span.to - span.from)};
}

/* Seconds from the start of the recording, and back. */
EmCell em_time_cell(const EmTable *table, gint64 ts);
gint64 em_time_of_cell(const EmTable *table, EmCell cell);
/* "nginx 4120", in any language, kept by the table. Thanks to the id, it is never taken for a state or a word
 * to translate. */
EmCell em_owner_cell(EmTable *table, EmPick owner);
EmCell em_tid_cell(const EmTable *table, EmUtid utid);
EmCell em_pid_cell(const EmTable *table, EmUtid utid);
EmCell em_process_cell(const EmTable *table, EmUtid utid);
/* A top row about a thread. */
EmRowLink em_thread_link(const EmTable *table, EmUtid utid);

/* A copy of the selection, without its box unless a lane of that kind is ticked. */
EmSelection *em_selection_for_kind(const EmSelection *selection, EmLaneKind kind);

// clang-format off
#define EM_THREAD_COLUMN {"name", EM_COLUMN_TEXT, N_("Thread"), N_("The name of the thread")}
#define EM_PROCESS_COLUMN {"process", EM_COLUMN_TEXT, N_("Process"), N_("The name of the process")}
#define EM_TID_COLUMN {"tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")}
#define EM_PID_COLUMN {"pid", EM_COLUMN_ID, N_("PID"), N_("Process id")}
#define EM_CPU_COLUMN {"cpu", EM_COLUMN_ID, N_("CPU"), N_("The number of the CPU")}
#define EM_PRIORITY_COLUMN \
  {"priority", EM_COLUMN_ID, N_("Priority"), N_("As the kernel counts. On Linux 120 is normal and lower numbers run first; on QNX higher ones do")}
#define EM_STATE_COLUMN \
  {"state", EM_COLUMN_STATE, N_("State"), N_("Runnable or READY is waiting for a CPU; uninterruptible sleep is mostly waiting for IO")}
#define EM_START_COLUMN {"start_s", EM_COLUMN_SECONDS, N_("Start (s)"), N_("Seconds from the start of the recording")}
#define EM_TOTAL_COLUMN \
  {"total_ns", EM_COLUMN_NANOSECONDS, N_("Total"), N_("All durations together, clipped to the selection")}
#define EM_SHORTEST_COLUMN {"min_ns", EM_COLUMN_NANOSECONDS, N_("Shortest"), N_("The shortest single duration")}
#define EM_AVERAGE_COLUMN {"average_ns", EM_COLUMN_NANOSECONDS, N_("Average"), N_("The total divided by the count")}
#define EM_LONGEST_COLUMN {"max_ns", EM_COLUMN_NANOSECONDS, N_("Longest"), N_("The longest single duration")}
#define EM_COUNT_COLUMN {"count", EM_COLUMN_COUNT, N_("Count"), N_("How many times it occurred")}
#define EM_UNFINISHED_COLUMN \
  {"unfinished_ns", EM_COLUMN_NANOSECONDS, N_("Unfinished"), \
   N_("Time with no recorded end, up to the end of the recording. It is not in the other columns.")}

/* The six figures of a tally, and their cells. */
#define EM_TALLY_COLUMNS \
  EM_COUNT_COLUMN, EM_TOTAL_COLUMN, EM_SHORTEST_COLUMN, EM_AVERAGE_COLUMN, EM_LONGEST_COLUMN, EM_UNFINISHED_COLUMN
#define EM_TALLY_CELLS(tally) \
  em_number_cell((tally)->count), em_number_cell((tally)->total), em_tally_cell(tally, (tally)->min), \
  em_tally_mean(tally), em_tally_cell(tally, (tally)->max), em_number_cell((tally)->unfinished)

#define EM_SPEC_COLUMNS(columns) columns, G_N_ELEMENTS(columns)
// clang-format on
