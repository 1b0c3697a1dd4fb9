#include "analysis/findings/measures.h"

#include "store/query.h"

#define SHORTEST_EPISODE (0.5 * EM_SECOND)
#define SHORTEST_HIGH_EPISODE (0.99 * EM_SECOND)
#define LASTING_EPISODE (4.95 * EM_SECOND)
/* A shorter selection is judged whole, down to this. */
#define SHORTEST_SELECTION (0.1 * EM_SECOND)
/* iodelay counts these in an interval. */
#define TICK (10.0 * EM_MILLISECOND)
#define SHORTEST_INTERVAL (0.1 * EM_SECOND)

/* The one or two metrics that make up a measure; EM_N_METRICS for none. */
static const EmMetric parts[][2] = {
    [EM_MEASURE_CPU] = {EM_METRIC_CPU, EM_N_METRICS},
    [EM_MEASURE_SYSTEM] = {EM_METRIC_SYSTEM, EM_N_METRICS},
    [EM_MEASURE_WAIT] = {EM_METRIC_WAIT, EM_N_METRICS},
    [EM_MEASURE_STORAGE_WAIT] = {EM_METRIC_IO_DELAY, EM_N_METRICS},
    [EM_MEASURE_BLOCKED] = {EM_N_METRICS, EM_N_METRICS},
    [EM_MEASURE_SWITCHES] = {EM_METRIC_VOLUNTARY, EM_METRIC_INVOLUNTARY},
    [EM_MEASURE_VOLUNTARY] = {EM_METRIC_VOLUNTARY, EM_N_METRICS},
    [EM_MEASURE_MIGRATIONS] = {EM_N_METRICS, EM_N_METRICS},
    [EM_MEASURE_MAJOR_FAULTS] = {EM_METRIC_MAJOR_FAULTS, EM_N_METRICS},
    [EM_MEASURE_TRAFFIC] = {EM_METRIC_READ, EM_METRIC_WRITE},
    [EM_MEASURE_RSS] = {EM_METRIC_RSS, EM_N_METRICS},
};

static double value_in(const EmMetricRow *row, EmMeasure measure, double interval) {
  const double value = row->values[parts[measure][0]];
  if (measure == EM_MEASURE_STORAGE_WAIT)
    return 100 * value * TICK / interval;
  return parts[measure][1] == EM_N_METRICS ? value : value + row->values[parts[measure][1]];
}

static gboolean has_metric(const EmActor *actor, EmMeasure measure) {
  return parts[measure][0] != EM_N_METRICS && actor->rollup.known.values[parts[measure][0]] > 0;
}

static void add_step(GArray *steps, EmRange within, gint64 from, gint64 to, double value) {
  const EmStep step = {{MAX(from, within.from), MIN(to, within.to)}, value};
  if (step.range.from < step.range.to && isfinite(value))
    g_array_append_val(steps, step);
}

static GArray *steps_in(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure, EmRange range) {
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(EmStep));
  if (has_metric(actor, measure)) {
    g_auto(EmScan) scan = em_scan(inquiry->recording, actor->metrics, range);
    for (const EmMetricRow *row; (row = em_scan_next(&scan));)
      add_step(steps, range, row->ts, row->ts + row->dur, value_in(row, measure, (double)row->dur));
  } else if (inquiry->binned & 1U << measure && actor->bins) {
    const double unit = measure < EM_MEASURE_SWITCHES ? 100 : EM_SECOND;
    for (gint64 bin = 0, from = inquiry->range.from; from < inquiry->range.to; bin++) {
      const gint64 to = MIN(from + inquiry->bin_width, inquiry->range.to);
      add_step(steps, range, from, to, unit * actor->bins[measure][bin] / (double)(to - from));
      from = to;
    }
  }
  return steps;
}

GArray *em_steps_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure) {
  return steps_in(inquiry, actor, measure, inquiry->range);
}

static double mean_of_steps(const GArray *steps) {
  double sum = 0, time = 0;
  for (guint i = 0; i < steps->len; i++) {
    const EmStep *step = &g_array_index(steps, EmStep, i);
    sum += step->value * em_range_length(step->range);
    time += em_range_length(step->range);
  }
  return time > 0 ? sum / time : NAN;
}

double em_mean_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure, EmRange range) {
  if (!has_metric(actor, measure) || measure == EM_MEASURE_STORAGE_WAIT) {
    g_autoptr(GArray) steps = steps_in(inquiry, actor, measure, range);
    return mean_of_steps(steps);
  }
  EmRollup rollup = actor->rollup;
  if (range.from != inquiry->range.from || range.to != inquiry->range.to)
    em_query_rollup(inquiry->recording, actor->metrics, range, &rollup);
  return value_in(&rollup.sum, measure, NAN) / rollup.known.values[parts[measure][0]];
}

/* The run of steps with the greatest sum of their excess. Time without a step counts as zero. It starts and
 * ends above the threshold, or the quiet after one spike would make that spike last. */
static EmEpisode find_above(const GArray *steps, double threshold, double shortest) {
  EmEpisode best = {0};
  EmRange run = {0};
  double excess = -1, most = -1;
  for (guint i = 0; i < steps->len; i++) {
    const EmStep *step = &g_array_index(steps, EmStep, i);
    excess -= threshold * MAX(em_range_length((EmRange){run.to, step->range.from}), 0);
    if (excess < 0) {
      excess = 0;
      run.from = step->range.from;
    }
    run.to = step->range.to;
    excess += (step->value - threshold) * em_range_length(step->range);
    if (step->value >= threshold && excess >= 0 && excess > most && em_range_length(run) >= shortest) {
      most = excess;
      best = (EmEpisode){run, threshold + excess / em_range_length(run)};
    }
  }
  return best;
}

static EmEpisode find_episode(const EmInquiry *inquiry, const GArray *steps, double low, double high) {
  EmEpisode episode = find_above(
      steps, high, CLAMP(em_range_length(inquiry->range) / 4, SHORTEST_HIGH_EPISODE, LASTING_EPISODE));
  episode.is_high = episode.mean > 0;
  return episode.is_high
             ? episode
             : find_above(steps, low,
                          CLAMP(em_range_length(inquiry->range), SHORTEST_SELECTION, SHORTEST_EPISODE));
}

gboolean em_episode_lasts(EmEpisode episode) {
  return em_range_length(episode.range) >= SHORTEST_HIGH_EPISODE;
}

/* Most tracks never reach the threshold, and their rollup says so. */
EmEpisode em_episode_of(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure, double low,
                        double high) {
  if (has_metric(actor, measure) ? value_in(&actor->rollup.peak, measure, SHORTEST_INTERVAL) < low
                                 : !actor->bins)
    return (EmEpisode){0};
  g_autoptr(GArray) steps = em_steps_of(inquiry, actor, measure);
  return find_episode(inquiry, steps, low, high);
}

/* That of a process ends with the process's last reading. */
static GArray *steps_of_counter(const EmInquiry *inquiry, const char *name, EmUpid upid, EmRange range) {
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(EmStep));
  const gint64 interval = em_catalog_get_int(inquiry->catalog, EM_KEY_INTERVAL);
  for (guint i = 0; i < inquiry->counters->len; i++) {
    const EmTrackId id = g_array_index(inquiry->counters, EmTrackId, i);
    const EmTrack *track = em_catalog_track(inquiry->catalog, id);
    if (track->upid != upid || g_strcmp0(em_catalog_text(inquiry->catalog, track->name), name) != 0)
      continue;
    EmCounterRow last = {range.from, 0};
    g_auto(EmScan) scan = em_scan(inquiry->recording, id, (EmRange){G_MININT64, range.to});
    for (const EmCounterRow *row; (row = em_scan_next(&scan)); last = *row)
      add_step(steps, range, last.ts, row->ts, last.value);
    add_step(steps, range, last.ts,
             upid && interval > 0 && interval < EM_TIME_MAX ? last.ts + interval : range.to, last.value);
    break;
  }
  return steps;
}

EmEpisode em_counter_episode(const EmInquiry *inquiry, const char *name, EmUpid upid, double low,
                             double high) {
  g_autoptr(GArray) steps = steps_of_counter(inquiry, name, upid, inquiry->range);
  return find_episode(inquiry, steps, low, high);
}

double em_counter_mean(const EmInquiry *inquiry, const char *name, EmUpid upid, EmRange range) {
  g_autoptr(GArray) steps = steps_of_counter(inquiry, name, upid, range);
  return mean_of_steps(steps);
}
