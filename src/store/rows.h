/* The bulk rows of a recording. Each belongs to a track, and a track holds rows of one kind.
 *
 * A row is a run of 8-byte cells that starts with its time (for the stack tables, its id), which lets one
 * codec serve every kind. The order of the cells, and the numbers of these enums, are part of the file
 * format. New cells go at the end: older chunks read them as 0. */
#pragma once

#include <glib.h>

/* An integer that the source did not give. Unknown doubles are NaN, and unknown ids 0. */
#define EM_UNKNOWN G_MININT64
/* The duration of something whose end was not seen. */
#define EM_UNFINISHED (-1)
#define EM_NO_CPU (-1)
/* Higher CPU numbers are taken for damage. */
#define EM_MAX_CPUS 8192
/* Times and durations stay below this, so that sums and differences of two cannot overflow. */
#define EM_TIME_MAX (G_MAXINT64 / 2)

typedef guint32 EmUpid;
typedef guint32 EmUtid;
typedef guint32 EmTrackId;
typedef guint32 EmStackId;

typedef enum {
  EM_TRACK_NONE,
  EM_TRACK_SCHED,    /* EmSchedRow, for a CPU. */
  EM_TRACK_STATE,    /* EmStateRow, for a thread. */
  EM_TRACK_SPAN,     /* EmSliceRow, for one depth of a thread's calls. */
  EM_TRACK_ASYNC,    /* EmSliceRow, for one line of a process's overlapping work. */
  EM_TRACK_INSTANT,  /* EmSliceRow, for a thread. */
  EM_TRACK_COUNTER,  /* EmCounterRow, for a name and a CPU or process. */
  EM_TRACK_SAMPLE,   /* EmSampleRow, for a thread and an event. */
  EM_TRACK_METRIC,   /* EmMetricRow, for a process or thread. */
  EM_TRACK_STACK,    /* EmStackRow; one track. */
  EM_TRACK_LOCATION, /* EmLocationRow; one track. */
  EM_TRACK_FRAME,    /* EmFrameRow; one track, which new symbols replace. */
  EM_TRACK_SYSCALL,  /* EmSyscallRow, for a thread. Since format 2. */
  EM_TRACK_FLOW,     /* EmFlowRow; one track. Since format 3. */
  EM_TRACK_GAP,      /* EmGapRow, for a CPU. Since format 3. */
  EM_N_TRACK_KINDS
} EmTrackKind;

/* How sched, state and slice rows start. `key` is what a lane colours them by. */
typedef struct {
  gint64 ts, dur, key;
} EmInterval;

typedef struct {
  gint64 ts, dur, utid, end_state, priority;
} EmSchedRow;

typedef enum {
  EM_STAY_HAS_PRIORITY = 1 << 0,
  EM_STAY_FROM_INTERRUPT = 1 << 1, /* The waker is only the thread that was interrupted. */
  EM_STAY_IO_WAIT = 1 << 2,        /* The kernel said that it is, */
  EM_STAY_NO_IO_WAIT = 1 << 3,     /* or that it is not. */
} EmStayFlags;

/* `state` is a string: "Running", or the source's own name, such as "R", "R+", "S" or "D"; 0 where events are
 * missing. A wait for a CPU has the priority of the run that follows. `blocked_in` names a kernel function.
 */
typedef struct {
  gint64 ts, dur, state, cpu, waker, flags, priority, blocked_in;
} EmStateRow;

#define EM_STATE_RUNNING "Running"

/* `caller` is the name of the slice that this one is nested in. `arguments` is a string of lines, each
 * "key=value". */
typedef struct {
  gint64 ts, dur, name, category, caller, arguments;
} EmSliceRow;

/* Something that left a slice on one track at `ts`, and reached a slice on another `dur` later. */
typedef struct {
  gint64 ts, dur, name, from_track, to_track;
} EmFlowRow;

/* A time for which events of a CPU are missing. `lost` is their number, or 0 if nobody counted. */
typedef struct {
  gint64 ts, dur, lost;
} EmGapRow;

typedef struct {
  gint64 ts;
  double value;
} EmCounterRow;

#define EM_COUNTER_FREQUENCY "cpu_frequency"
#define EM_COUNTER_IDLE "cpu_idle"
/* The sum of the recorded processes' %CPU, from the start of each interval. */
#define EM_COUNTER_LOAD "recorded_cpu_pct"

typedef struct {
  gint64 ts, cpu, stack;
  double weight;
} EmSampleRow;

typedef enum {
  EM_METRIC_USER,
  EM_METRIC_SYSTEM,
  EM_METRIC_WAIT,
  EM_METRIC_CPU,
  EM_METRIC_CPU_ID,
  EM_METRIC_MINOR_FAULTS,
  EM_METRIC_MAJOR_FAULTS,
  EM_METRIC_VSZ,
  EM_METRIC_RSS,
  EM_METRIC_MEMORY,
  EM_METRIC_READ,
  EM_METRIC_WRITE,
  EM_METRIC_IO_DELAY,
  EM_METRIC_VOLUNTARY,
  EM_METRIC_INVOLUNTARY,
  EM_METRIC_GPU,
  EM_METRIC_GPU_MEMORY,
  EM_N_METRICS
} EmMetric;

/* One reading, taken at `ts + dur`, of the interval before it. */
typedef struct {
  gint64 ts, dur;
  double values[EM_N_METRICS];
} EmMetricRow;

/* The calls of one name that returned in an interval, and the wall time that they took. */
typedef struct {
  gint64 ts, dur, name, calls, errors, nanoseconds;
} EmSyscallRow;

/* A node of the trie of raw stacks. A parent's id is lower than its child's. */
typedef struct {
  gint64 id, parent, location;
} EmStackRow;

/* A place in code: an offset in a module's file, or an address where there is no file. */
typedef struct {
  gint64 id, module, offset, is_return;
} EmLocationRow;

typedef enum {
  EM_FRAME_KERNEL = 1 << 0,
  EM_FRAME_JIT = 1 << 1,
  EM_FRAME_INLINED = 1 << 2,
} EmFrameFlags;

/* What a location means. A location has one frame or, with inlining, several in a row, outermost first. */
typedef struct {
  gint64 id, location, symbol, library, address, file, line, flags;
} EmFrameRow;

/* Where an interval ends; G_MAXINT64 if that is unknown. */
static inline gint64 em_interval_end(gint64 ts, gint64 dur) {
  return dur < 0 ? G_MAXINT64 : ts + dur;
}

/* Many durations together can overflow, where they overlap. The sum then stays at the limit. */
static inline void em_add_up(gint64 *sum, gint64 value) {
  if (G_UNLIKELY(__builtin_add_overflow(*sum, value, sum)))
    *sum = value < 0 ? -G_MAXINT64 : G_MAXINT64;
}

/* The metric's name in SQL and JSON. */
const char *em_metric_name(EmMetric metric);
