/* What a node was doing at one moment, with rates since the reading before. A whole reading never changes, so
 * any thread may read it. A number that is unknown is NaN, and such a text NULL. */
#pragma once

#include "agent/protocol-live.h"
#include "base/cursor.h"

#define EM_HISTORY_LENGTH 30

/* Percentages of the latest readings, the newest last. */
typedef struct {
  guint count;
  float values[EM_HISTORY_LENGTH];
} EmHistory;

/* A process, or one of its threads. */
typedef struct {
  gint32 pid, tid; /* The tid is 0 for a process. */
  guint64 start;   /* With the id, it tells one life of that id from another. */
  guint64 process_start;
  guint process; /* The index of its process, which its threads follow. */
  char state;
  int priority, nice, last_cpu;
  const char *name, *blocker;
  gint64 read_at, cpu_time; /* Nanoseconds, like the next, which is of the interval. */
  double run;
  double cpu; /* 100 is one core. */
  EmHistory history;

  /* Of a process. */
  gint32 parent;
  guint32 terminal, thread_count;
  const char *user, *command;
  double resident, kinds[EM_N_MAPPING_KINDS]; /* kB. */
} EmLiveTask;

typedef struct {
  guint number;
  guint64 ticks[EM_N_LIVE_CPU_FIELDS];
  double load, idle, io_wait; /* Percentages, which add up to 100. */
} EmLiveCpu;

typedef struct {
  guint64 start, end, offset, resident;
  EmMappingKind kind;
  const char *permissions, *path;
} EmLiveMapping;

typedef struct {
  EmLiveRequest request;
  gint64 time, uptime, booted, tick; /* Nanoseconds; `booted` is since 1970. */
  gint64 interval; /* Since the reading before; 0 without one, and then there are no rates. */
  double memory, memory_used, swap, swap_used; /* kB. */
  double load_averages[3];
  EmLiveCpu all_cpus;
  EmHistory cpu_history, memory_history;
  double run; /* Of all processes together. */
  guint process_count, thread_count, running_count, zombie_count;
  GArray *cpus, *tasks; /* EmLiveCpu; EmLiveTask, by pid. */
  GArray *mappings;     /* EmLiveMapping of the focus, by address. */
  GStringChunk *texts;
} EmLiveReading;

EmLiveReading *em_live_reading_new(const EmLiveRequest *request);
EmLiveReading *em_live_reading_ref(EmLiveReading *reading);
void em_live_reading_unref(EmLiveReading *reading);

/* Takes a frame before EM_LIVE_END, which is untrusted. Fails if it is damaged. */
gboolean em_live_reading_take(EmLiveReading *reading, guint32 type, EmCursor *payload);
/* Makes it whole. `before` may be NULL. Without `has_rates`, only its histories are carried on. */
void em_live_reading_finish(EmLiveReading *reading, const EmLiveReading *before, gboolean has_rates);

static inline const EmLiveTask *em_live_task(const EmLiveReading *reading, guint index) {
  return &g_array_index(reading->tasks, EmLiveTask, index);
}

/* NULL if there is no such process, or for a `tid` no such thread. */
const EmLiveTask *em_live_find(const EmLiveReading *reading, gint32 pid, gint32 tid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmLiveReading, em_live_reading_unref)
