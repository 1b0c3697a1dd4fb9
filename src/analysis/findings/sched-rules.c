/* The rules on switching too often, and on being woken too late. */
#include "analysis/findings/rules.h"

#include "analysis/names.h"
#include "analysis/timeline/stays.h"
#include "store/query.h"

#define SOME_SWITCHES 5000
#define MANY_SWITCHES 10000
#define SHORT_RUN (50.0 * EM_MICROSECOND)
#define SOME_MIGRATIONS 1000
#define SWITCH_COST (5.0 * EM_MICROSECOND)

#define FEWEST_DELAYS 3
#define SOME_DELAYED_SHARE 0.02
#define MUCH_DELAYED_SHARE 0.1
#define MUCH_DELAYED_WAKEUPS 0.1
#define MUCH_DELAY (0.2 * EM_SECOND)
#define DIRE_DELAY (0.25 * EM_SECOND)
#define LONG_MEAN_DELAY (20.0 * EM_MILLISECOND)
#define SOME_WAIT 10
#define MOSTLY_VOLUNTARY 0.8
#define FEWEST_WAKEUPS 5
#define QUOTA_IS_THE_CAUSE 40

#define EXAMINED_HANDOVERS 200
#define MUCH_INVERSION (50.0 * EM_MILLISECOND)

static EmStackId find_most_frequent(const GArray *totals) {
  const EmStackTotal *top = NULL;
  for (guint i = 0; i < totals->len; i++)
    if (!top || g_array_index(totals, EmStackTotal, i).count > top->count)
      top = &g_array_index(totals, EmStackTotal, i);
  return top ? top->stack : 0;
}

static void judge_migrations(EmInquiry *inquiry, EmActor *actor) {
  const EmEpisode moves =
      em_episode_of(inquiry, actor, EM_MEASURE_MIGRATIONS, SOME_MIGRATIONS, SOME_MIGRATIONS);
  if (!moves.mean)
    return;
  const double count = round(moves.mean * em_range_length(moves.range) / EM_SECOND);
  EmFinding *finding = em_raise(inquiry, actor, EM_SEVERITY_INFO, moves.range, count * SWITCH_COST,
                                _("Threads of %s move between CPUs %s times a second."),
                                em_actor_name(inquiry, actor), em_format_count(round(moves.mean)).text);
  em_add_sentence(&finding->evidence, _("They moved %s times, each time to a cold cache."),
                  em_format_count(count).text);
  em_add_sentence(&finding->advice, _("Keep them on few CPUs with “taskset -acp LIST %d”."),
                  (int)em_actor_id(inquiry, actor));
  finding->place = (EmFindingPlace){"timeline", "switches", "cswch_s"};
}

/* ptrace stops a program twice for each call. */
void em_rule_switch_storm(EmInquiry *inquiry, EmActor *actor) {
  if (g_strcmp0(em_catalog_get(inquiry->catalog, EM_KEY_SYSCALL_METHOD), "ptrace") == 0)
    return;
  const EmEpisode storm = em_episode_of(inquiry, actor, EM_MEASURE_SWITCHES, SOME_SWITCHES, MANY_SWITCHES);
  if (!storm.mean) {
    judge_migrations(inquiry, actor);
    return;
  }
  const double run = em_mean_of(inquiry, actor, EM_MEASURE_CPU, storm.range) / 100 * EM_SECOND / storm.mean,
               voluntary = em_mean_of(inquiry, actor, EM_MEASURE_VOLUNTARY, storm.range) / storm.mean,
               moves = em_mean_of(inquiry, actor, EM_MEASURE_MIGRATIONS, storm.range);
  EmFinding *finding = em_raise(
      inquiry, actor, em_warning_if(storm.is_high && run <= SHORT_RUN && !em_actor_is_kernel(inquiry, actor)),
      storm.range, storm.mean * em_range_length(storm.range) / EM_SECOND * fmin(SWITCH_COST, run),
      _("%s switches context %s times a second."), em_actor_name(inquiry, actor),
      em_format_count(round(storm.mean)).text);
  em_add_sentence(&finding->evidence, _("%.0f%% of the switches were voluntary."),
                  fmin(100 * voluntary, 100));
  if (run > 0)
    em_add_sentence(&finding->evidence, _("It ran %s between two of them, on average."),
                    em_format_duration(run).text);
  if (moves >= SOME_MIGRATIONS)
    em_add_sentence(&finding->evidence, _("It moved between CPUs %s times a second."),
                    em_format_count(round(moves)).text);
  em_cite_stack(inquiry, finding, find_most_frequent(actor->waits));
  em_add_sentence(
      &finding->advice,
      _("Hand work over in batches, wait for events rather than polling with short sleeps or sched_yield(), and use fewer threads."));
  finding->place = (EmFindingPlace){actor->metrics ? "switches" : "timeline", "switches",
                                    voluntary < 0.5 ? "nvcswch_s" : "cswch_s"};
  em_ask_for(inquiry, finding, "off-cpu");
}

static void advise_priority(const EmInquiry *inquiry, EmFinding *finding, const EmActor *thread) {
  const int tid = (int)em_actor_id(inquiry, thread);
  if (thread->priority != EM_UNKNOWN && thread->priority < EM_REAL_TIME_PRIORITIES)
    em_add_sentence(
        &finding->advice,
        _("Put it above what ran instead with “chrt -f -p PRIORITY %d”, or give it a CPU of its own."), tid);
  else
    em_add_sentence(
        &finding->advice,
        _("Raise its priority with “renice -n -10 -p %d” or “chrt -f -p 10 %d”, or move other work off its CPUs with taskset."),
        tid, tid);
  finding->place = (EmFindingPlace){thread->states ? "timeline" : "cpu", "cpu", "wait_pct"};
}

static void judge_delays(EmInquiry *inquiry, EmActor *thread) {
  const EmDelays *delays = &thread->delays;
  const double total = (double)delays->total, share = total / em_range_length(inquiry->range),
               longest = em_range_length(delays->longest);
  const gboolean is_real_time = thread->priority < EM_REAL_TIME_PRIORITIES;
  if (longest < DIRE_DELAY &&
      (delays->count < FEWEST_DELAYS || (share < SOME_DELAYED_SHARE && !is_real_time)))
    return;
  g_auto(EmRivals) rivals = em_rivals_of(inquiry, thread->pick.id, delays->longest);
  if (!rivals.text || em_rivals_are_absent(&rivals))
    return;
  const gboolean is_much = delays->count >= FEWEST_DELAYS && total >= MUCH_DELAY &&
                           share >= MUCH_DELAYED_SHARE &&
                           (double)delays->count >= MUCH_DELAYED_WAKEUPS * (double)delays->wakeups &&
                           thread->priority <= EM_NORMAL_PRIORITY && !em_actor_is_kernel(inquiry, thread);
  EmFinding *finding = em_raise(inquiry, thread, em_warning_if(is_much), delays->range, total,
                                _("The thread %s waits up to %s for a CPU after it is woken."),
                                em_actor_name(inquiry, thread), em_format_duration(longest).text);
  em_add_sentence(&finding->evidence, _("Long waits followed %s of its %s wakeups, and took %s in all."),
                  em_format_count((double)delays->count).text, em_format_count((double)delays->wakeups).text,
                  em_format_duration(total).text);
  em_add_sentence(&finding->evidence, _("During the longest, these ran instead: %s."), rivals.text);
  em_cite_stay(inquiry, finding, thread, delays->longest);
  advise_priority(inquiry, finding, thread);
}

/* A thread that nearly always leaves its CPU by itself does its waiting after wakeups. */
static void judge_mean_delay(EmInquiry *inquiry, EmActor *thread) {
  const EmEpisode wait = em_episode_of(inquiry, thread, EM_MEASURE_WAIT, SOME_WAIT, SOME_WAIT);
  if (!em_episode_lasts(wait))
    return;
  const double seconds = em_range_length(wait.range) / EM_SECOND, time = em_time_at(wait.mean, wait.range),
               switches = seconds * em_mean_of(inquiry, thread, EM_MEASURE_SWITCHES, wait.range),
               wakeups = seconds * em_mean_of(inquiry, thread, EM_MEASURE_VOLUNTARY, wait.range);
  if (!(wakeups >= FEWEST_WAKEUPS && wakeups >= MOSTLY_VOLUNTARY * switches &&
        time / switches >= LONG_MEAN_DELAY))
    return;
  EmFinding *finding = em_raise(inquiry, thread, EM_SEVERITY_INFO, wait.range, time,
                                _("The thread %s waits %s on average for a CPU after it is woken."),
                                em_actor_name(inquiry, thread), em_format_duration(time / switches).text);
  em_add_sentence(&finding->evidence, _("It was woken %s times, and waited %s in all."),
                  em_format_count(round(wakeups)).text, em_format_duration(time).text);
  advise_priority(inquiry, finding, thread);
  em_ask_for(inquiry, finding, "sched");
}

/* One thread stands for its process. */
void em_rule_sched_latency(EmInquiry *inquiry, EmActor *actor) {
  EmActor *worst = NULL;
  const guint before = inquiry->found->len;
  if (actor->upid &&
      em_counter_mean(inquiry, EM_COUNTER_THROTTLED, actor->upid, inquiry->range) >= QUOTA_IS_THE_CAUSE)
    return;
  for (guint i = 0; i < actor->threads->len && inquiry->found->len == before; i++) {
    EmActor *thread = em_actor_at(actor->threads, i);
    if (!thread->states)
      judge_mean_delay(inquiry, thread);
    else if (thread->delays.total > (worst ? worst->delays.total : 0))
      worst = thread;
  }
  if (worst && inquiry->found->len == before)
    judge_delays(inquiry, worst);
}

static gint compare_handovers(gconstpointer a, gconstpointer b) {
  const double first = em_range_length(((const EmHandover *)a)->range),
               second = em_range_length(((const EmHandover *)b)->range);
  return (first < second) - (first > second);
}

/* The waker was kept from its CPU, for most of the sleep, by a thread of a priority between the two. */
static gboolean is_inverted(const EmInquiry *inquiry, const EmHandover *handover, const EmRivals *rivals) {
  g_auto(EmScan) scan =
      em_scan(inquiry->recording, em_state_track(inquiry->catalog, handover->waker), handover->range);
  const EmStateRow *first = em_scan_next(&scan);
  return first && rivals->waited - rivals->idle >= 0.75 * em_range_length(handover->range) &&
         rivals->priority > inquiry->by_utid[handover->sleeper]->priority &&
         rivals->priority < first->priority;
}

void em_rule_priority_inversion(EmInquiry *inquiry) {
  const EmCatalog *catalog = inquiry->catalog;
  g_autofree char *rival = NULL;
  EmHandover longest = {0};
  EmRange range = {0};
  double total = 0;
  guint count = 0, examined = 0;
  g_array_sort(inquiry->handovers, compare_handovers);
  for (guint i = 0; i < inquiry->handovers->len && examined < EXAMINED_HANDOVERS; i++) {
    const EmHandover *handover = &g_array_index(inquiry->handovers, EmHandover, i);
    if ((count && handover->sleeper != longest.sleeper) ||
        em_catalog_thread(catalog, handover->sleeper)->upid !=
            em_catalog_thread(catalog, handover->waker)->upid ||
        em_actor_is_kernel(inquiry, inquiry->by_utid[handover->sleeper]))
      continue;
    examined++;
    g_auto(EmRivals) rivals = em_rivals_of(inquiry, handover->waker, handover->range);
    if (!rivals.first || !is_inverted(inquiry, handover, &rivals))
      continue;
    if (count++ == 0) {
      longest = *handover;
      rival = em_pick_label(catalog, (EmPick){EM_PICK_THREAD, rivals.first});
    }
    total += em_range_length(handover->range);
    em_range_join(&range, handover->range);
  }
  if (!count)
    return;
  EmActor *sleeper = inquiry->by_utid[longest.sleeper];
  g_autofree char *waker = em_pick_label(catalog, (EmPick){EM_PICK_THREAD, longest.waker});
  EmFinding *finding = em_raise(
      inquiry, inquiry->whole_of[longest.sleeper],
      em_warning_if(total >= MUCH_INVERSION && sleeper->priority < EM_REAL_TIME_PRIORITIES), range, total,
      _("Priority inversion: the thread %s waits for a less urgent one, which cannot get a CPU."),
      em_actor_name(inquiry, sleeper));
  em_add_sentence(
      &finding->evidence,
      _("It slept %s until the thread %s woke it; meanwhile %s, of a priority between theirs, had that thread’s CPU."),
      em_format_duration(em_range_length(longest.range)).text, waker, rival);
  if (count > 1)
    em_add_sentence(&finding->evidence, _("This happened %u times, for %s in all."), count,
                    em_format_duration(total).text);
  em_add_sentence(
      &finding->advice,
      _("Let the lock pass priority on, with pthread_mutexattr_setprotocol(PTHREAD_PRIO_INHERIT), or raise the priority of the waker."));
  em_cite_stay(inquiry, finding, sleeper, longest.range);
  finding->place.page = "timeline";
}
