/* Time that goes to waiting for storage, from the best of four sources that the recording has. */
#include "analysis/findings/rules.h"

#define SOME_WAIT 15
#define MUCH_WAIT 40
#define SHORTEST_WAITS (0.1 * EM_SECOND)
#define LEAST_TRAFFIC_KB 100
#define LEAST_BLOCKING 20
#define LEAST_SHARE_OF_TRAFFIC 0.1
#define MUCH_SHARE_OF_TRAFFIC 0.25

typedef enum { MEASURED, UNINTERRUPTIBLE, ESTIMATED } Source;

/* Some kernels count a task's whole life as iodelay once. */
static EmEpisode find_measured(const EmInquiry *inquiry, const EmActor *actor) {
  const EmEpisode wait = em_episode_of(inquiry, actor, EM_MEASURE_STORAGE_WAIT, SOME_WAIT, MUCH_WAIT);
  if (wait.mean && wait.mean <= 110.0 * MAX(actor->threads->len, 1))
    return wait;
  const EmStackTotal waits = em_stacks_with(actor->waits, EM_TRAIT_STORAGE, 0);
  const double length = em_range_length(waits.range), mean = 100 * waits.weight / length;
  return waits.weight >= SHORTEST_WAITS && mean >= SOME_WAIT
             ? (EmEpisode){waits.range, mean, mean >= MUCH_WAIT && length >= EM_SECOND}
             : (EmEpisode){0};
}

/* The machine stalls on IO while the process, which causes much of that IO, keeps blocking. */
static EmEpisode estimate(const EmInquiry *inquiry, const EmActor *actor) {
  const EmRange range =
      em_episode_of(inquiry, actor, EM_MEASURE_TRAFFIC, LEAST_TRAFFIC_KB, LEAST_TRAFFIC_KB).range;
  if (!range.to || !(em_mean_of(inquiry, actor, EM_MEASURE_VOLUNTARY, range) >= LEAST_BLOCKING))
    return (EmEpisode){0};
  const double pressure = em_counter_mean(inquiry, EM_COUNTER_IO_PRESSURE, 0, range),
               share = em_mean_of(inquiry, actor, EM_MEASURE_TRAFFIC, range) /
                       em_counter_mean(inquiry, EM_COUNTER_STORAGE, 0, range),
               asleep = 100.0 * MAX(actor->threads->len, 1) -
                        em_mean_of(inquiry, actor, EM_MEASURE_CPU, range) -
                        fmax(em_mean_of(inquiry, actor, EM_MEASURE_WAIT, range), 0),
               mean = fmin(pressure, asleep);
  return pressure >= SOME_WAIT && asleep >= SOME_WAIT && share >= LEAST_SHARE_OF_TRAFFIC
             ? (EmEpisode){range, mean,
                           mean >= MUCH_WAIT && share >= MUCH_SHARE_OF_TRAFFIC &&
                               em_range_length(range) >= EM_SECOND}
             : (EmEpisode){0};
}

static void raise_wait(EmInquiry *inquiry, EmActor *actor, EmEpisode wait, Source source) {
  const double time = em_time_at(wait.mean, wait.range),
               traffic = em_mean_of(inquiry, actor, EM_MEASURE_TRAFFIC, wait.range);
  const gboolean is_doubtful = source == UNINTERRUPTIBLE && !(traffic >= LEAST_TRAFFIC_KB);
  EmFinding *finding = em_raise(inquiry, actor, em_warning_if(wait.is_high && !is_doubtful), wait.range, time,
                                is_doubtful ? _("%s is blocked in the kernel for long, perhaps on storage.")
                                            : _("%s loses time waiting for storage."),
                                em_actor_name(inquiry, actor));
  const EmLabel waited = em_format_duration(time), length = em_format_duration(em_range_length(wait.range));
  if (source == ESTIMATED)
    em_add_sentence(&finding->evidence,
                    _("Going by the machine’s IO pressure, it waited about %s within %s."), waited.text,
                    length.text);
  else
    em_add_sentence(&finding->evidence,
                    source == MEASURED ? _("Its threads waited %s for storage within %s.")
                                       : _("Its threads spent %s in uninterruptible sleep within %s."),
                    waited.text, length.text);
  if (traffic > 0)
    em_add_sentence(&finding->evidence, _("It read and wrote %s a second."),
                    em_format_kilobytes(traffic).text);
  const EmStackId stack = em_stacks_with(actor->waits, EM_TRAIT_STORAGE, 0).stack;
  em_cite_stack(inquiry, finding, stack);
  em_add_sentence(
      &finding->advice,
      _("Read and write in larger blocks, call fsync() less often, or overlap IO with other work. “iostat -x 1” shows whether the device is at its limit."));
  finding->place = (EmFindingPlace){
      stack         ? "profile"
      : traffic > 0 ? "io"
                    : "timeline",
      "io",
      actor->rollup.sum.values[EM_METRIC_READ] > actor->rollup.sum.values[EM_METRIC_WRITE] ? "read_kb_s"
                                                                                           : "write_kb_s"};
  finding->event = stack ? inquiry->wait_event : 0;
  em_ask_for(inquiry, finding, "off-cpu");
}

/* Stacks of waits that name no storage, and delay accounting, overrule what is only likely. */
void em_rule_io_bound(EmInquiry *inquiry, EmActor *actor) {
  if (em_actor_is_kernel(inquiry, actor))
    return;
  Source source = MEASURED;
  EmEpisode wait = find_measured(inquiry, actor);
  if (!wait.mean && !em_stacks_with(actor->waits, EM_TRAIT_IN_KERNEL, EM_TRAIT_UNNAMED).count &&
      !(actor->rollup.peak.values[EM_METRIC_IO_DELAY] > 0)) {
    source = inquiry->binned & 1U << EM_MEASURE_BLOCKED ? UNINTERRUPTIBLE : ESTIMATED;
    wait = source == ESTIMATED ? estimate(inquiry, actor)
                               : em_episode_of(inquiry, actor, EM_MEASURE_BLOCKED, SOME_WAIT, MUCH_WAIT);
  }
  if (wait.mean)
    raise_wait(inquiry, actor, wait, source);
}
