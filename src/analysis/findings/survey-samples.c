/* One pass over the selected samples and one over the waits, adding them up by thread and stack. Each name
 * and each node of the stack trie is judged once. */
#include "analysis/findings/inquiry.h"

#include "analysis/events.h"
#include "analysis/sample-walk.h"
#include "base/id-map.h"
#include "store/snapshot.h"

#define JUDGED (1U << 15)
#define OF_INNERMOST (EM_TRAIT_IN_KERNEL | EM_TRAIT_UNNAMED)

/* Parts of functions' names: of glibc, musl, Bionic, the kernel, HotSpot, ART, Go, Rust and Abseil. */
static const struct {
  EmTraits traits;
  const char *parts[16];
} signs[] = {
    {EM_TRAIT_LOCK,
     {"mutex_lock", "mutex_timedlock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "mutex::lock",
      "Mutex::Lock", "Mutex::ExclusiveLock", "ReentrantLock", "take_gil"}},
    {EM_TRAIT_LOCK | EM_TRAIT_CONTENDED,
     {"lll_lock_wait", "futex_lock_pi", "mutex_lock_slowpath", "rwsem_down_", "spin_lock_slowpath",
      "osq_lock", "pthread_spin_lock", "MutexLockWithTimeout", "ObjectMonitor::Enter", "lock_contended",
      "lock_slow", "lockSlow", "LockSlow", "_contended"}},
    {EM_TRAIT_EVENT,
     {"cond_wait", "cond_timedwait", "cond_clockwait", "condition_variable", "Condvar", "sem_wait",
      "pthread_join", "pthread_clockjoin", "barrier_wait", "futexsleep", "Parker::park", "thread::park"}},
    {EM_TRAIT_FUTEX, {"futex"}},
    {EM_TRAIT_STORAGE,
     {"io_schedule", "jbd2_log_wait_commit", "folio_wait_", "wait_on_page_", "submit_bio_wait",
      "wait_on_buffer", "balance_dirty_pages", "xlog_wait", "blk_io_schedule"}},
    {EM_TRAIT_IDLE, {"do_idle", "cpu_idle", "cpuidle_enter", "default_idle", "intel_idle", "safe_halt"}},
    {EM_TRAIT_TRUNCATED, {"[truncated]", EM_UNWINDING_ERROR}},
};

typedef struct {
  EmInquiry *inquiry;
  const EmStacks *stacks;
  EmIdMap of_symbol;
  guint16 *of_node;
  GArray *path;
} Survey;

static guint judge_symbol(Survey *survey, EmStringId symbol) {
  guint traits = em_id_map_get(&survey->of_symbol, symbol);
  if (traits)
    return traits;
  const char *name = em_catalog_text(survey->inquiry->catalog, symbol);
  traits = JUDGED | (name ? 0 : EM_TRAIT_UNNAMED);
  for (guint i = 0; name && i < G_N_ELEMENTS(signs); i++)
    for (const char *const *part = signs[i].parts; *part; part++)
      traits |= strstr(name, *part) ? signs[i].traits : 0;
  em_id_map_set(&survey->of_symbol, symbol, traits);
  return traits;
}

static EmTraits judge_stack(Survey *survey, EmStackId stack) {
  g_array_set_size(survey->path, 0);
  for (; stack && !survey->of_node[stack]; stack = survey->stacks->nodes[stack].parent)
    g_array_append_val(survey->path, stack);
  guint traits = survey->of_node[stack];
  for (guint i = survey->path->len; i-- > 0;) {
    stack = g_array_index(survey->path, EmStackId, i);
    const EmFrameRow *frame = &survey->stacks->frames[survey->stacks->nodes[stack].frame];
    traits = (traits & ~OF_INNERMOST) | judge_symbol(survey, frame->symbol);
    if (frame->flags & EM_FRAME_KERNEL)
      traits |= EM_TRAIT_IN_KERNEL;
    else if (!(frame->flags & EM_FRAME_INLINED) && (frame->symbol || frame->library))
      traits |= traits & EM_TRAIT_USER ? EM_TRAIT_CALLER : EM_TRAIT_USER;
    survey->of_node[stack] = traits;
  }
  return traits & ~JUDGED;
}

static void add_time(EmInquiry *inquiry, const EmWalkedSample *sample, EmTraits traits, double time) {
  const EmRange when = {sample->ts, sample->ts + 1};
  if (!(inquiry->binned & 1U << EM_MEASURE_CPU))
    em_actor_add(inquiry, inquiry->by_utid[sample->utid], EM_MEASURE_CPU, when, time);
  if (traits & EM_TRAIT_IN_KERNEL)
    em_actor_add(inquiry, inquiry->by_utid[sample->utid], EM_MEASURE_SYSTEM, when, time);
}

/* The period is a guess that suits the usual thread. None has run for longer than since its last sample. */
static double estimate_time(const EmWalkedSample *sample, const EmWalkedSample *last, double period) {
  return sample->utid && sample->utid == last->utid && sample->ts >= last->ts
             ? fmin(period, (double)(sample->ts - last->ts))
             : period;
}

static void survey_event(Survey *survey, EmStringId event, gboolean are_waits) {
  EmInquiry *inquiry = survey->inquiry;
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_auto(EmIdMap) places = {0};
  options->keeps_blank = TRUE;
  inquiry->selection->event = event;
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(inquiry->recording, inquiry->selection, options);
  const EmWeighing weighing = em_sample_walk_weighing(walk);
  const gboolean is_time = weighing.unit == EM_UNIT_NANOSECONDS;
  const gboolean has_time =
      !are_waits && em_recording_has_time(inquiry->recording) && (is_time || weighing.period > 0);
  EmWalkedSample last = {.ts = G_MAXINT64};
  double weight = 0, time = 0;
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    if (sample->utid >= em_catalog_count(inquiry->catalog, EM_THREADS) || !inquiry->whole_of[sample->utid])
      continue;
    const EmTraits traits = judge_stack(survey, sample->stack);
    if (traits & EM_TRAIT_IDLE || !(sample->weight > 0))
      continue;
    GArray *totals =
        are_waits ? inquiry->whole_of[sample->utid]->waits : inquiry->whole_of[sample->utid]->samples;
    const guint64 key = em_pair(sample->utid, sample->stack);
    guint32 place = em_id_map_get(&places, key);
    if (!place) {
      const EmStackTotal empty = {sample->utid, sample->stack, traits};
      em_id_map_set(&places, key, place = g_array_append_val(totals, empty)->len);
    }
    EmStackTotal *total = &g_array_index(totals, EmStackTotal, place - 1);
    const gint64 start = MAX(sample->ts, inquiry->range.from);
    total->weight += sample->weight;
    total->count += weighing.is_summed ? sample->weight : 1;
    em_range_join(&total->range,
                  (EmRange){start, start + (are_waits ? (gint64)MIN(sample->weight, 0x1p61) : 0) + 1});
    weight += sample->weight;
    const double own_time = is_time ? sample->weight : estimate_time(sample, &last, weighing.period);
    time += own_time;
    last = *sample;
    if (has_time)
      add_time(inquiry, sample, traits, own_time);
  }
  if (has_time)
    inquiry->binned |= 1U << EM_MEASURE_CPU | 1U << EM_MEASURE_SYSTEM;
  if (!are_waits)
    inquiry->sample_weight = weight;
  if (!are_waits && time > 0)
    inquiry->sample_time = time / weight;
}

/* Whichever event is shown, the findings are those of the main one. A snapshot's threads need not have run.
 */
void em_survey_samples(EmInquiry *inquiry) {
  g_autoptr(GArray) events = em_events_list(inquiry->catalog);
  for (guint i = 0; i < events->len; i++) {
    const EmStringId event = g_array_index(events, EmEventCount, i).name;
    const char *name = em_catalog_text(inquiry->catalog, event);
    if (g_strcmp0(name, "off-cpu") == 0)
      inquiry->wait_event = event;
    else if (i == 0 && !em_event_is_tracepoint(name) && !em_catalog_is_snapshot(inquiry->catalog))
      inquiry->event = event;
  }
  if (!inquiry->event && !inquiry->wait_event)
    return;
  const EmStacks *stacks = em_recording_stacks(inquiry->recording);
  g_autofree guint16 *of_node = g_new0(guint16, stacks->node_count + 1);
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(EmStackId));
  Survey survey = {inquiry, stacks, .of_node = of_node, .path = path};
  if (inquiry->event)
    survey_event(&survey, inquiry->event, FALSE);
  if (inquiry->wait_event)
    survey_event(&survey, inquiry->wait_event, TRUE);
  em_id_map_clear(&survey.of_symbol);
}
