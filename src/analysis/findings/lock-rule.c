/* Threads that queue for a lock: proved by their waits or by spinning, or else suspected from how they take
 * turns. */
#include "analysis/findings/rules.h"

#include "analysis/names.h"
#include "analysis/timeline/waits.h"
#include "base/id-map.h"

#define SOME_BLOCKED 20
#define MUCH_BLOCKED 50
#define SHORTEST_WAITS (0.1 * EM_SECOND)
#define FEWEST_UNNAMED_WAITS 50
#define MUTUAL_SHARE 0.7
#define SOME_SPINNING 0.2
#define MUCH_SPINNING 0.4
#define FEWEST_SAMPLES 100
#define FEWEST_TAKING_TURNS 3
#define LEAST_TURN_CPU 5
#define MOST_TURN_CPU 70
#define LEAST_TURN_SWITCHES 30
#define LEAST_ONE_CORE 70
#define MOST_ONE_CORE 150

static gboolean waits_for_lock(EmTraits traits) {
  return traits & EM_TRAIT_CONTENDED ||
         (traits & EM_TRAIT_LOCK && traits & EM_TRAIT_FUTEX && !(traits & EM_TRAIT_EVENT));
}

/* A futex whose purpose no name tells: a C library without symbols. */
static gboolean waits_unnamed(EmTraits traits) {
  return traits & EM_TRAIT_FUTEX && !(traits & (EM_TRAIT_EVENT | EM_TRAIT_LOCK));
}

static gboolean spins(EmTraits traits) {
  return (traits & EM_TRAIT_CONTENDED) != 0;
}

/* The stacks that pass the test, added up, and their threads (EmPick) in `waiters`. With `one_stack`, only
 * the heaviest. */
static EmStackTotal gather(const GArray *totals, gboolean (*test)(EmTraits), gboolean one_stack,
                           GArray *waiters) {
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(EmStackTotal));
  g_auto(EmIdMap) seen = {0};
  for (guint i = 0; i < totals->len; i++)
    if (test(g_array_index(totals, EmStackTotal, i).traits))
      g_array_append_val(chosen, g_array_index(totals, EmStackTotal, i));
  EmStackId most_often = 0;
  double most = 0;
  for (guint i = 0; one_stack && i < chosen->len; i++) {
    const EmStackTotal *total = &g_array_index(chosen, EmStackTotal, i);
    most_often = total->count > most ? total->stack : most_often;
    most = fmax(most, total->count);
  }
  g_array_set_size(waiters, 0);
  for (guint i = chosen->len; i-- > 0;) {
    const EmStackTotal *total = &g_array_index(chosen, EmStackTotal, i);
    if (one_stack && total->stack != most_often) {
      g_array_remove_index_fast(chosen, i);
    } else if (!em_id_map_get(&seen, total->utid)) {
      em_id_map_set(&seen, total->utid, TRUE);
      g_array_append_vals(waiters, &(EmPick){EM_PICK_THREAD, total->utid}, 1);
    }
  }
  return em_stacks_with(chosen, 0, 0);
}

typedef struct {
  EmUtid utid;   /* The thread that ended most of the sleeps; 0 if none is known. */
  double mutual; /* Of the sleeps that threads ended, the share that these did; NaN without scheduling. */
} Wakers;

static Wakers find_wakers(const EmInquiry *inquiry, const GArray *waiters, EmRange range) {
  enum { COUNT_COLUMN = 3 };
  g_autoptr(EmSelection) selection = em_selection_new();
  g_array_append_vals(selection->picks, waiters->data, waiters->len);
  selection->range = range;
  g_autoptr(EmTable) table = em_table_build(&em_table_waited_for, inquiry->recording, selection);
  Wakers wakers = {0};
  double all = 0, most = 0;
  for (guint32 row = 0; row < table->links->len; row++) {
    const EmUtid utid = em_table_link(table, row)->utid;
    const double count = em_table_cell(table, row, COUNT_COLUMN).number;
    all += utid ? count : 0;
    wakers.mutual += em_picks_have(waiters, (EmPick){EM_PICK_THREAD, utid}) ? count : 0;
    if (utid && count > most) {
      most = count;
      wakers.utid = utid;
    }
  }
  wakers.mutual = table->links->len ? wakers.mutual / fmax(all, 1) : NAN;
  return wakers;
}

static void conclude(const EmInquiry *inquiry, EmFinding *finding, EmStackId stack, EmUtid waker) {
  em_cite_stack(inquiry, finding, stack);
  g_autofree char *name = waker ? em_pick_label(inquiry->catalog, (EmPick){EM_PICK_THREAD, waker}) : NULL;
  if (name)
    em_add_sentence(&finding->evidence, _("They were woken most often by the thread %s."), name);
  em_add_sentence(
      &finding->advice,
      _("Hold the lock for less time: move IO and long work out of it, split it by data, or give each thread its own copy. More threads will not help."));
  /* A C library has no frame pointers, so they skip the very function that takes the lock. */
  finding->proof.dwarf = em_catalog_get(inquiry->catalog, EM_KEY_COLLECT) &&
                         g_strcmp0(em_catalog_get(inquiry->catalog, EM_KEY_CALL_GRAPH), "dwarf") != 0;
  finding->place = (EmFindingPlace){"profile", "switches", "cswch_s"};
}

static gboolean judge_waits(EmInquiry *inquiry, EmActor *actor, GArray *waiters, gboolean is_named) {
  const EmStackTotal waits =
      gather(actor->waits, is_named ? waits_for_lock : waits_unnamed, !is_named, waiters);
  const double blocked = 100 * waits.weight / em_range_length(waits.range);
  if (waits.weight < SHORTEST_WAITS || blocked < SOME_BLOCKED ||
      (!is_named && (waiters->len < 2 || waits.count < FEWEST_UNNAMED_WAITS)))
    return FALSE;
  const Wakers wakers = find_wakers(inquiry, waiters, waits.range);
  if (!is_named && !(wakers.mutual >= MUTUAL_SHARE))
    return FALSE;
  const gboolean is_much =
      is_named && waiters->len > 1 && blocked >= MUCH_BLOCKED && waits.weight >= EM_SECOND;
  EmFinding *finding = em_raise(inquiry, actor, em_warning_if(is_much), waits.range, waits.weight,
                                is_named ? _("Threads of %s block on a lock.")
                                         : _("Threads of %s take turns, as if they queued for a lock."),
                                em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence,
                  ngettext("%u thread waited %s in all.", "%u threads waited %s in all.", waiters->len),
                  waiters->len, em_format_duration(waits.weight).text);
  conclude(inquiry, finding, waits.stack, wakers.utid);
  finding->event = inquiry->wait_event;
  em_ask_for(inquiry, finding, "sched");
  return TRUE;
}

static gboolean judge_spinning(EmInquiry *inquiry, EmActor *actor, GArray *waiters) {
  const EmStackTotal spinning = gather(actor->samples, spins, FALSE, waiters);
  const double share = spinning.weight / em_stacks_with(actor->samples, 0, 0).weight,
               time = spinning.weight * inquiry->sample_time;
  if (spinning.count < FEWEST_SAMPLES || share < SOME_SPINNING)
    return FALSE;
  EmFinding *finding =
      em_raise(inquiry, actor, em_warning_if(waiters->len > 1 && share >= MUCH_SPINNING && time >= EM_SECOND),
               spinning.range, time, _("Trying to get a lock takes %.0f%% of the CPU time of %s."),
               100 * share, em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence, _("That is %s of %s samples."), em_format_count(spinning.count).text,
                  em_format_count(em_stacks_with(actor->samples, 0, 0).count).text);
  conclude(inquiry, finding, spinning.stack, 0);
  finding->event = inquiry->event;
  return TRUE;
}

static void judge_turns(EmInquiry *inquiry, EmActor *actor, GArray *waiters) {
  const EmEpisode run = em_episode_of(inquiry, actor, EM_MEASURE_CPU, LEAST_ONE_CORE, LEAST_ONE_CORE);
  double asleep = 0, used = 0;
  g_array_set_size(waiters, 0);
  for (guint i = 0; em_episode_lasts(run) && run.mean <= MOST_ONE_CORE && i < actor->threads->len; i++) {
    const EmActor *thread = em_actor_at(actor->threads, i);
    const double cpu = em_mean_of(inquiry, thread, EM_MEASURE_CPU, run.range);
    if (!(cpu >= LEAST_TURN_CPU && cpu <= MOST_TURN_CPU &&
          em_mean_of(inquiry, thread, EM_MEASURE_VOLUNTARY, run.range) >= LEAST_TURN_SWITCHES))
      continue;
    g_array_append_val(waiters, thread->pick);
    used += cpu;
    asleep += 100 - cpu - fmax(em_mean_of(inquiry, thread, EM_MEASURE_WAIT, run.range), 0);
  }
  if (waiters->len < FEWEST_TAKING_TURNS || used < LEAST_ONE_CORE || asleep < 100)
    return;
  const Wakers wakers = find_wakers(inquiry, waiters, run.range);
  if (wakers.mutual < MUTUAL_SHARE)
    return;
  EmFinding *finding =
      em_raise(inquiry, actor, EM_SEVERITY_INFO, run.range, em_time_at(asleep, run.range),
               _("Threads of %s take turns, as if they queued for a lock."), em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence,
                  _("%u working threads kept blocking, and together used only %.1f CPUs."), waiters->len,
                  used / 100);
  conclude(inquiry, finding, 0, wakers.utid);
  finding->place.page = actor->metrics ? "switches" : "timeline";
  em_ask_for(inquiry, finding, "off-cpu,sched");
}

/* Waits that are known to be for something else clear a process of suspicion. */
void em_rule_lock_contention(EmInquiry *inquiry, EmActor *actor) {
  g_autoptr(GArray) waiters = em_picks_new();
  if (judge_waits(inquiry, actor, waiters, TRUE) || judge_spinning(inquiry, actor, waiters) ||
      judge_waits(inquiry, actor, waiters, FALSE))
    return;
  const gboolean has_stacks = em_stacks_with(actor->waits, EM_TRAIT_IN_KERNEL, EM_TRAIT_UNNAMED).count > 0;
  if (actor->threads->len >= FEWEST_TAKING_TURNS &&
      (!has_stacks || gather(actor->waits, waits_unnamed, TRUE, waiters).count >= FEWEST_UNNAMED_WAITS))
    judge_turns(inquiry, actor, waiters);
}
