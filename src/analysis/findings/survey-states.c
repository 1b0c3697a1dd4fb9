/* One pass over the selected threads' states, for their measures, delays and handovers. */
#include "analysis/findings/inquiry.h"

#include "analysis/timeline/stays.h"
#include "base/id-map.h"
#include "store/query.h"

/* Longer than a few time slices; and, for a real-time thread, longer than a period of audio. */
#define LONG_DELAY (20 * EM_MILLISECOND)
#define LONG_REAL_TIME_DELAY (5 * EM_MILLISECOND)
#define LONG_HANDOVER (10 * EM_MILLISECOND)
#define HANDOVER_PRIORITY (EM_NORMAL_PRIORITY - 5)
#define MOST_HANDOVERS 100000

typedef struct {
  EmInquiry *inquiry;
  EmIdMap classes; /* Each state's class, and one more. */
  EmActor *thread;
  EmStateClass last_class;
  gint64 last_start, last_cpu;
} Survey;

static EmStateClass classify(Survey *survey, const EmStateRow *row) {
  if (!em_id_map_get(&survey->classes, row->state))
    em_id_map_set(&survey->classes, row->state, em_stay_class(survey->inquiry->catalog, row) + 1);
  return em_id_map_get(&survey->classes, row->state) - 1;
}

static void note_wakeup(Survey *survey, const EmStateRow *row, EmRange stay) {
  EmActor *thread = survey->thread;
  EmDelays *delays = &thread->delays;
  const gboolean has_priority = thread->priority != EM_UNKNOWN;
  const gint64 delay = stay.to - stay.from;
  delays->wakeups++;
  if (delay >=
      (has_priority && thread->priority < EM_REAL_TIME_PRIORITIES ? LONG_REAL_TIME_DELAY : LONG_DELAY)) {
    delays->count++;
    em_add_up(&delays->total, delay);
    em_range_join(&delays->range, stay);
    if (delay > delays->longest.to - delays->longest.from)
      delays->longest = stay;
  }
  const EmHandover handover = {thread->pick.id, row->waker, {survey->last_start, stay.from}};
  if (has_priority && thread->priority <= HANDOVER_PRIORITY && row->waker &&
      stay.from - survey->last_start >= LONG_HANDOVER && survey->inquiry->handovers->len < MOST_HANDOVERS &&
      !em_stay_is_from_interrupt(survey->inquiry->catalog, row))
    g_array_append_val(survey->inquiry->handovers, handover);
}

static void count(Survey *survey, EmMeasure measure, gint64 ts) {
  em_actor_add(survey->inquiry, survey->thread, measure, (EmRange){ts, ts + 1}, 1);
}

static void spend(Survey *survey, EmMeasure measure, EmRange stay) {
  em_actor_add(survey->inquiry, survey->thread, measure, stay, em_range_length(stay));
}

/* Of the stays with no recorded end, only a run counts: nothing has taken its CPU. */
static void survey_stay(Survey *survey, const EmStateRow *row) {
  const EmRange range = survey->inquiry->range,
                stay = {MAX(row->ts, range.from), MIN(em_interval_end(row->ts, row->dur), range.to)};
  const EmStateClass class = classify(survey, row);
  if (row->flags & EM_STAY_HAS_PRIORITY)
    survey->thread->priority = row->priority;
  if (survey->last_class == EM_STATE_CLASS_RUNNING && row->state) {
    count(survey, EM_MEASURE_SWITCHES, row->ts);
    if (class != EM_STATE_CLASS_RUNNABLE)
      count(survey, EM_MEASURE_VOLUNTARY, row->ts);
  }
  if (class == EM_STATE_CLASS_RUNNING) {
    spend(survey, EM_MEASURE_CPU, stay);
    if (survey->last_cpu >= 0 && row->cpu != survey->last_cpu)
      count(survey, EM_MEASURE_MIGRATIONS, row->ts);
    survey->last_cpu = row->cpu;
  } else if (class == EM_STATE_CLASS_RUNNABLE && row->dur >= 0) {
    spend(survey, EM_MEASURE_WAIT, stay);
    if (survey->last_class == EM_STATE_CLASS_SLEEPING || survey->last_class == EM_STATE_CLASS_BLOCKED)
      note_wakeup(survey, row, stay);
  } else if (class == EM_STATE_CLASS_BLOCKED && row->dur >= 0 && !(row->flags & EM_STAY_NO_IO_WAIT)) {
    spend(survey, EM_MEASURE_BLOCKED, stay);
    if (row->flags & EM_STAY_IO_WAIT)
      spend(survey, EM_MEASURE_STORAGE_WAIT, stay);
  }
  survey->last_class = class;
  survey->last_start = stay.from;
}

void em_survey_states(EmInquiry *inquiry) {
  Survey survey = {inquiry};
  for (EmUtid utid = 1; utid < em_catalog_count(inquiry->catalog, EM_THREADS); utid++) {
    EmActor *thread = inquiry->by_utid[utid];
    if (!thread || !thread->states)
      continue;
    survey = (Survey){inquiry, survey.classes, thread, EM_STATE_CLASS_OTHER, .last_cpu = EM_NO_CPU};
    inquiry->binned = ((1U << EM_N_BINNED_MEASURES) - 1) & ~(1U << EM_MEASURE_SYSTEM);
    g_auto(EmScan) scan = em_scan(inquiry->recording, thread->states, inquiry->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan));)
      survey_stay(&survey, row);
  }
  em_id_map_clear(&survey.classes);
}
