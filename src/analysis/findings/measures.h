/* Measures and counters over time. Unknown means are NaN, which fails every comparison. */
#pragma once

#include "analysis/findings/inquiry.h"
#include "store/system-counters.h"

typedef struct {
  EmRange range;
  double value;
} EmStep;

/* The stretch over which a measure exceeds a threshold by the most, with its mean there. */
typedef struct {
  EmRange range;
  double mean; /* 0 if there is none. */
  gboolean
      is_high; /* It passed the higher threshold for a quarter of the range: at least 1 s, at most 5 s. */
} EmEpisode;

/* Whether it took a second, which is enough for a suspicion however long the range is. */
gboolean em_episode_lasts(EmEpisode episode);

/* EmStep in time order, within the inquiry's range: from metrics if they have the measure, or else from
 * states or samples. */
GArray *em_steps_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure);
/* An episode above `high` if there is one, or else one above `low` for half a second. */
EmEpisode em_episode_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure, double low,
                        double high);
double em_mean_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure, EmRange range);

/* The same for a counter of the machine, with `upid` 0, or of a process. */
EmEpisode em_counter_episode(const EmInquiry *inquiry, const char *name, EmUpid upid, double low,
                             double high);
double em_counter_mean(const EmInquiry *inquiry, const char *name, EmUpid upid, EmRange range);

/* The nanoseconds that a percentage of one thread comes to. */
static inline double em_time_at(double percent, EmRange range) {
  return percent / 100 * em_range_length(range);
}
