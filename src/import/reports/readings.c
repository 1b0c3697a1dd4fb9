/* Clocks are printed in whole seconds, and a first iteration does not say when it began. So iterations wait
 * here until one with a later time has come; those of one second then share it. */
#include "import/reports/readings.h"

#include "base/error.h"
#include "base/units.h"
#include "ingest/merge/clocks.h"
#include "store/listing.h"

#define MOST_WAITING 1000
#define LONGEST_INTERVAL (10000000 * EM_SECOND)
#define LEVELS (EM_METRIC_BIT(EM_METRIC_VSZ) | EM_METRIC_BIT(EM_METRIC_RSS) | EM_METRIC_BIT(EM_METRIC_MEMORY))
#define NO_RATES (LEVELS | EM_METRIC_BIT(EM_METRIC_CPU_ID))

/* The rows of one life. */
typedef struct EmReportSeries {
  EmTrackId track;
  EmStringId user;
  gint64 until;
  double last[EM_N_METRICS];
  guint32 readable, denied;
  struct EmReportSeries *earlier; /* The life that had its id, until that has ended. */
  gboolean has_ended;
} Series;

typedef struct {
  Series *series;
  guint32 given;
  double values[EM_N_METRICS];
} Reading;

typedef struct {
  EmStringId name;
  gint32 cpu;
  double value;
} Count;

typedef struct {
  EmIteration iteration;
  guint readings_end, counts_end;
} Waiting;

typedef struct EmReadingsState {
  EmIngest *ingest;
  GPtrArray *series, *open; /* The second has the EmSubject of the open iteration. */
  GArray *readings, *counts, *waiting;
  gint64 stamp, shift; /* The time of the last iteration, and what is added to the report's times. */
  gint64 end;          /* Of what is written. */
  gint64 since;        /* When `omits_idle` began to hold. */
  guint32 omits_idle, known;
  EmIdMap readable_users;
  gboolean has_clock, is_paused, sees_all_storage;
} State;

void em_readings_init(EmReadings *readings, EmIngest *ingest, gint64 assumed) {
  *readings = (EmReadings){.assumed = assumed, .state = g_new(State, 1)};
  em_subjects_init(&readings->subjects, ingest);
  *readings->state = (State){ingest,
                             g_ptr_array_new_with_free_func(g_free),
                             g_ptr_array_new(),
                             g_array_new(FALSE, FALSE, sizeof(Reading)),
                             g_array_new(FALSE, FALSE, sizeof(Count)),
                             g_array_new(FALSE, FALSE, sizeof(Waiting)),
                             .is_paused = TRUE};
  em_catalog_set_int(ingest->catalog, EM_KEY_REPORTED, TRUE);
}

gint64 em_readings_assume(EmReadings *readings) {
  em_warn_as(
      &readings->state->ingest->warnings, "assumed_interval",
      N_("The report does not say how long its readings took, so times and totals rest on an assumed interval"),
      0, em_span(em_label("%s s", em_format_exact((double)readings->assumed / EM_SECOND).text).text));
  return readings->assumed;
}

void em_readings_warn_of_share(EmReadings *readings) {
  /* xgettext:no-c-format */
  const char *message =
      N_("%CPU is as printed, a share of all cores, since the report does not say how many there are");
  em_warn_as(&readings->state->ingest->warnings, "share_of_all_cores", message, 0, (EmSpan){0});
}

void em_readings_warn_of_part(EmReadings *readings) {
  em_warn_as(
      &readings->state->ingest->warnings, "partial_list",
      N_("The report lists only some processes or threads; averages cover the readings in which each is listed"),
      0, (EmSpan){0});
}

static void open_subject(State *state, EmSubject *subject) {
  if (subject->is_read)
    return;
  subject->is_read = TRUE;
  subject->given = 0;
  subject->has_false_rates = FALSE;
  g_ptr_array_add(state->open, subject);
}

void em_readings_set(EmReadings *readings, EmSubject *subject, EmMetric metric, double value) {
  open_subject(readings->state, subject);
  subject->given |= EM_METRIC_BIT(metric);
  subject->values[metric] = value >= 0 ? value : NAN;
}

void em_readings_set_reborn(EmReadings *readings, EmSubject *subject, gboolean has_false_rates) {
  open_subject(readings->state, subject);
  subject->is_reborn = subject->series != NULL;
  subject->has_false_rates = has_false_rates;
}

void em_readings_count(EmReadings *readings, const char *name, gint32 cpu, double value) {
  const Count count = {em_ingest_text(readings->state->ingest, em_span(name)), cpu, value};
  if (!isnan(value))
    g_array_append_val(readings->state->counts, count);
}

/* What a table means by leaving a task out. Storage IO is also left out where it may not be read. */
static double omitted_value(const State *state, const Series *series, EmMetric metric, gboolean lives_on) {
  const guint32 bit = EM_METRIC_BIT(metric);
  if (!(state->omits_idle & bit) || series->denied & bit)
    return NAN;
  if (bit & NO_RATES)
    return lives_on && bit & LEVELS ? series->last[metric] : NAN;
  const gboolean may_read = series->readable & bit || state->sees_all_storage ||
                            (series->user && em_id_map_get(&state->readable_users, series->user));
  return bit & EM_STORAGE_METRICS && !may_read ? NAN : 0;
}

static void write_omitted(State *state, Series *series, gint64 to, gboolean lives_on) {
  EmMetricRow row = {MAX(series->until, state->since), to - MAX(series->until, state->since)};
  if (!state->omits_idle || row.dur <= 0 || series->has_ended)
    return;
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    row.values[metric] = omitted_value(state, series, metric, lives_on);
  em_writer_append(state->ingest->writer, series->track, &row, sizeof row);
  series->until = to;
}

static void write_all_omitted(State *state) {
  for (guint i = 0; state->omits_idle && i < state->series->len; i++)
    if (((Series *)g_ptr_array_index(state->series, i))->until)
      write_omitted(state, g_ptr_array_index(state->series, i), state->end, FALSE);
}

static void learn_access(State *state, const Reading *reading) {
  Series *series = reading->series;
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++) {
    const guint32 bit = EM_METRIC_BIT(metric) & reading->given;
    series->readable |= isnan(reading->values[metric]) ? 0 : bit;
    series->denied =
        isnan(reading->values[metric]) ? series->denied | (bit & EM_STORAGE_METRICS) : series->denied & ~bit;
  }
  state->known |= series->readable;
  if (!(series->readable & EM_STORAGE_METRICS) || !series->user)
    return;
  const char *user = em_catalog_text(state->ingest->catalog, series->user);
  em_id_map_set(&state->readable_users, series->user, TRUE);
  state->sees_all_storage |= g_str_equal(user, "0") || g_str_equal(user, "root");
}

static void write_reading(State *state, const Reading *reading, EmMetricRow *row) {
  Series *series = reading->series;
  if (series->earlier) {
    write_omitted(state, series->earlier, row->ts, FALSE);
    series->earlier->has_ended = TRUE;
    series->earlier = NULL;
    series->until = row->ts;
  }
  write_omitted(state, series, row->ts, TRUE);
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    series->last[metric] = row->values[metric] = reading->given & EM_METRIC_BIT(metric)
                                                     ? reading->values[metric]
                                                     : omitted_value(state, series, metric, TRUE);
  em_writer_append(state->ingest->writer, series->track, row, sizeof *row);
  series->until = row->ts + row->dur;
}

static void write_load(State *state, gint64 ts, double load) {
  em_ingest_counter(state->ingest, em_ingest_text(state->ingest, em_span(EM_COUNTER_LOAD)), EM_NO_CPU, 0,
                    (EmCounterRow){ts, load});
}

static void write_iteration(State *state, const Waiting *waiting, const Waiting *before, gint64 from,
                            gint64 to) {
  const Reading *first = &g_array_index(state->readings, Reading, before->readings_end),
                *end = &g_array_index(state->readings, Reading, waiting->readings_end);
  if (state->is_paused || waiting->iteration.omits_idle != state->omits_idle) {
    write_all_omitted(state);
    state->omits_idle = waiting->iteration.omits_idle;
    state->since = from;
  }
  for (const Reading *reading = first; reading < end; reading++)
    learn_access(state, reading);
  double loads[2] = {0}; /* Of processes, and of threads. */
  for (const Reading *reading = first; reading < end; reading++) {
    EmMetricRow row = {from, to - from};
    write_reading(state, reading, &row);
    loads[em_catalog_track(state->ingest->catalog, reading->series->track)->utid != 0] +=
        fmax(row.values[EM_METRIC_CPU], 0);
  }
  if (state->known & EM_METRIC_BIT(EM_METRIC_CPU) && state->end && from > state->end)
    write_load(state, state->end, 0);
  if (state->known & EM_METRIC_BIT(EM_METRIC_CPU))
    write_load(state, from, loads[0] > 0 ? loads[0] : loads[1]);
  for (guint i = before->counts_end; i < waiting->counts_end; i++) {
    const Count *count = &g_array_index(state->counts, Count, i);
    em_ingest_counter(state->ingest, count->name, count->cpu, 0, (EmCounterRow){from, count->value});
  }
  em_ingest_note_time(state->ingest, from);
  em_ingest_note_time(state->ingest, to);
  state->end = to;
  state->is_paused = FALSE;
}

/* `next` is the time of the iteration that follows, or 0. */
static void write_waiting(EmReadings *readings, gint64 next) {
  State *state = readings->state;
  const guint count = state->waiting->len;
  Waiting before = {0};
  for (guint i = 0; i < count; i++) {
    const Waiting *waiting = &g_array_index(state->waiting, Waiting, i);
    const gint64 room = (next ? MIN(next - state->stamp, EM_SECOND) : EM_SECOND) / count;
    const gint64 to = state->stamp + i * room;
    const gint64 dur = waiting->iteration.dur ? waiting->iteration.dur
                       : !state->is_paused    ? to
                       : count > 1            ? room
                       : next                 ? next - to
                                              : em_readings_assume(readings);
    if (to > state->end)
      write_iteration(state, waiting, &before, MAX(to - dur, state->end), to);
    before = *waiting;
  }
  g_array_remove_range(state->readings, 0, before.readings_end);
  g_array_remove_range(state->counts, 0, before.counts_end);
  g_array_set_size(state->waiting, 0);
}

static void queue_reading(EmReadings *readings, EmSubject *subject) {
  State *state = readings->state;
  subject->is_read = FALSE;
  if (em_subjects_settle(&readings->subjects, subject) || !subject->series) {
    const EmTrack track = {.kind = EM_TRACK_METRIC,
                           .cpu = EM_NO_CPU,
                           .upid = subject->utid ? 0 : subject->upid,
                           .utid = subject->utid};
    Series *series = g_new(Series, 1);
    *series = (Series){em_writer_add_track(state->ingest->writer, &track), .earlier = subject->series};
    for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
      series->last[metric] = NAN;
    g_ptr_array_add(state->series, subject->series = series);
  }
  subject->series->user = subject->user;
  Reading reading = {subject->series, subject->given};
  memcpy(reading.values, subject->values, sizeof reading.values);
  for (EmMetric metric = 0; metric < EM_N_METRICS && subject->has_false_rates; metric++)
    reading.values[metric] = EM_METRIC_BIT(metric) & NO_RATES ? reading.values[metric] : NAN;
  reading.given |= subject->has_false_rates ? ~NO_RATES : 0;
  g_array_append_val(state->readings, reading);
}

static void sum_threads(EmReadings *readings) {
  for (guint i = 0, count = readings->state->open->len; i < count; i++) {
    const EmSubject *thread = g_ptr_array_index(readings->state->open, i);
    for (EmMetric metric = 0; metric < EM_N_METRICS && thread->process; metric++) {
      const gboolean adds = metric == EM_METRIC_CPU && em_subject_has(thread->process, metric);
      if (em_subject_has(thread, metric) && (metric == EM_METRIC_CPU || EM_METRIC_BIT(metric) & LEVELS))
        em_readings_set(readings, thread->process, metric,
                        thread->values[metric] + (adds ? thread->process->values[metric] : 0));
    }
  }
}

/* The time of an iteration in the recording, which never goes back. */
static gint64 place(EmReadings *readings, EmIteration *iteration) {
  State *state = readings->state;
  if (iteration->to == EM_UNKNOWN) {
    iteration->dur = iteration->dur ? iteration->dur : em_readings_assume(readings);
    return state->stamp + iteration->dur;
  }
  const gboolean goes_back = iteration->to + state->shift < state->stamp - iteration->dur;
  if (state->stamp && (goes_back || !state->has_clock))
    state->shift = state->stamp + (iteration->dur ? iteration->dur : readings->assumed) - iteration->to;
  if (goes_back && state->has_clock)
    em_warn_as(&state->ingest->warnings, "clock_set_back",
               N_("The report’s clock goes back; later readings are placed after the earlier ones"), 1,
               (EmSpan){0});
  if (!state->has_clock && !state->shift)
    em_catalog_set(state->ingest->catalog, EM_KEY_CLOCK,
                   em_span(readings->clock.is_dated ? "realtime" : EM_CLOCK_TIME_OF_DAY));
  if (!state->has_clock && readings->clock.is_dated)
    em_ingest_clock(state->ingest, "realtime", iteration->to + state->shift, iteration->to);
  state->has_clock = TRUE;
  return MAX(iteration->to + state->shift, state->stamp ? state->stamp + iteration->dur : 0);
}

void em_readings_close(EmReadings *readings, EmIteration iteration) {
  State *state = readings->state;
  iteration.dur = CLAMP(iteration.dur, 0, LONGEST_INTERVAL);
  const gint64 placed = place(readings, &iteration), stamp = MIN(placed, EM_TIME_MAX - 2 * EM_SECOND);
  if (stamp != state->stamp || state->waiting->len == MOST_WAITING)
    write_waiting(readings, stamp != state->stamp ? stamp : 0);
  state->stamp = stamp;
  if (iteration.sums_threads)
    sum_threads(readings);
  for (int threads = FALSE; threads <= TRUE; threads++)
    for (guint i = 0; i < state->open->len; i++)
      if ((((EmSubject *)g_ptr_array_index(state->open, i))->tid >= 0) == threads)
        queue_reading(readings, g_ptr_array_index(state->open, i));
  g_ptr_array_set_size(state->open, 0);
  const Waiting waiting = {iteration, state->readings->len, state->counts->len};
  g_array_append_val(state->waiting, waiting);
}

void em_readings_pause(EmReadings *readings) {
  write_waiting(readings, 0);
  readings->state->is_paused = TRUE;
}

static void note_tables(const State *state) {
  static const struct {
    const char *key;
    EmMetric first, last;
  } tables[] = {{EM_KEY_REPORTED ".cpu", EM_METRIC_USER, EM_METRIC_CPU},
                {EM_KEY_REPORTED ".memory", EM_METRIC_MINOR_FAULTS, EM_METRIC_MEMORY},
                {EM_KEY_REPORTED ".io", EM_METRIC_READ, EM_METRIC_IO_DELAY},
                {EM_KEY_REPORTED ".switches", EM_METRIC_VOLUNTARY, EM_METRIC_INVOLUNTARY}};
  for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
    if (state->known & (EM_METRIC_BIT(tables[i].last + 1) - EM_METRIC_BIT(tables[i].first)))
      em_catalog_set_int(state->ingest->catalog, tables[i].key, TRUE);
}

void em_readings_finish(EmReadings *readings) {
  State *state = readings->state;
  write_waiting(readings, 0);
  write_all_omitted(state);
  note_tables(state);
  em_subjects_finish(&readings->subjects);
  g_ptr_array_unref(state->series);
  g_ptr_array_unref(state->open);
  g_array_unref(state->readings);
  g_array_unref(state->counts);
  g_array_unref(state->waiting);
  em_id_map_clear(&state->readable_users);
  g_free(state);
}
