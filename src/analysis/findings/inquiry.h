/* What the rules work from: the selected processes and threads, each with whatever the recording has of it.
 * Metrics, thread states and samples all come to the same measures, so a rule need not know the source. */
#pragma once

#include "analysis/findings/findings.h"
#include "base/error.h"
#include "store/summary.h"

/* Percentages are of one thread's time, and are summed over a process's threads. The rest are per second. */
typedef enum {
  EM_MEASURE_CPU,
  EM_MEASURE_SYSTEM,
  EM_MEASURE_WAIT,
  EM_MEASURE_STORAGE_WAIT, /* As the kernel says it. */
  EM_MEASURE_BLOCKED,      /* Uninterruptible sleep that may be for storage. */
  EM_MEASURE_SWITCHES,
  EM_MEASURE_VOLUNTARY,
  EM_MEASURE_MIGRATIONS,
  EM_N_BINNED_MEASURES, /* Only metrics give the rest. */
  EM_MEASURE_MAJOR_FAULTS = EM_N_BINNED_MEASURES,
  EM_MEASURE_TRAFFIC, /* Kilobytes to and from storage. */
  EM_MEASURE_RSS,     /* Kilobytes at the end of the step. */
} EmMeasure;

#define EM_BINS 64
/* As the kernel counts: below the first, priorities are real-time. */
#define EM_REAL_TIME_PRIORITIES 100
#define EM_NORMAL_PRIORITY 120

/* Starts the name of the frame that Android's profiler puts where it cannot unwind further. */
#define EM_UNWINDING_ERROR "ERROR "

/* What a stack shows. */
typedef enum {
  EM_TRAIT_IN_KERNEL = 1 << 0, /* Of its innermost frame, like the next. */
  EM_TRAIT_UNNAMED = 1 << 1,
  EM_TRAIT_USER = 1 << 2,
  EM_TRAIT_CALLER = 1 << 3, /* It has a second frame in user space. */
  EM_TRAIT_TRUNCATED = 1 << 4,
  EM_TRAIT_IDLE = 1 << 5,
  EM_TRAIT_FUTEX = 1 << 6,
  EM_TRAIT_LOCK = 1 << 7,      /* It takes a lock, */
  EM_TRAIT_CONTENDED = 1 << 8, /* and found it taken. */
  EM_TRAIT_EVENT = 1 << 9,     /* It waits for a condition, a semaphore or a thread's end. */
  EM_TRAIT_STORAGE = 1 << 10,
} EmTraits;

typedef struct {
  EmUtid utid;
  EmStackId stack;
  EmTraits traits;
  double weight, count;
  EmRange range;
} EmStackTotal;

/* Waits from a wakeup to running that were long for the thread's priority. */
typedef struct {
  gint64 wakeups, count, total;
  EmRange range, longest;
} EmDelays;

/* A sleep of a thread of raised priority that another thread ended. */
typedef struct {
  EmUtid sleeper, waker;
  EmRange range;
} EmHandover;

typedef struct {
  EmPick pick; /* Its id is 0 for samples of nobody in particular. */
  EmUpid upid;
  GPtrArray *threads; /* EmActor. A thread has itself. */
  EmTrackId metrics, states;
  EmRollup rollup;
  double (*bins)[EM_BINS]; /* By measure: nanoseconds or counts. NULL while there are none. */
  GArray *samples, *waits; /* EmStackTotal, on and off a CPU. Only whole actors have any. */
  GArray *calls;           /* The EmTrackId of system calls; likewise. */
  gint64 priority;         /* The last that was seen, or EM_UNKNOWN. */
  EmDelays delays;
  char *name;
} EmActor;

typedef struct {
  EmRecording *recording;
  const EmCatalog *catalog;
  EmSelection *selection;
  EmRange range;
  gint64 bin_width;
  guint binned;       /* A bit for each measure that bins hold. */
  GPtrArray *actors;  /* The whole ones: processes, and the threads whose process is unknown or unselected. */
  EmActor **by_utid;  /* NULL outside the selection. */
  EmActor **whole_of; /* By utid. */
  GArray *handovers;
  GArray *counters;             /* The EmTrackId of those that belong to no CPU. */
  EmStringId event, wait_event; /* Of `samples` and `waits`. */
  double sample_time;           /* Nanoseconds for a weight of 1; NaN where weights are no time. */
  double sample_weight;         /* Of all `samples`. */
  GPtrArray *found;             /* EmFinding, of the present rule. */
  GPtrArray *owned;
} EmInquiry;

EmInquiry *em_inquiry_new(EmRecording *recording, const EmSelection *selection);
void em_inquiry_free(EmInquiry *inquiry);

static inline EmActor *em_actor_at(const GPtrArray *actors, guint index) {
  return g_ptr_array_index(actors, index);
}

static inline double em_range_length(EmRange range) {
  return (double)range.to - (double)range.from;
}

/* Widens `range`, which is zeroed at first, to hold `other`. */
static inline void em_range_join(EmRange *range, EmRange other) {
  *range = range->to ? (EmRange){MIN(range->from, other.from), MAX(range->to, other.to)} : other;
}

/* "nginx 4120"; it lasts as long as the inquiry. */
const char *em_actor_name(const EmInquiry *inquiry, EmActor *actor);
/* Whether it is a thread of the kernel's, for which system time and waiting for storage are its job. */
gboolean em_actor_is_kernel(const EmInquiry *inquiry, const EmActor *actor);
/* NaN if the recording does not say. */
double em_inquiry_cpus(const EmInquiry *inquiry);

/* For the two surveys that em_inquiry_new() makes. */
void em_survey_states(EmInquiry *inquiry);
void em_survey_samples(EmInquiry *inquiry);
/* Adds `amount`, spread over the part of `when` that is in the range, to a thread's bins. */
void em_actor_add(const EmInquiry *inquiry, EmActor *thread, EmMeasure measure, EmRange when, double amount);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmInquiry, em_inquiry_free)
