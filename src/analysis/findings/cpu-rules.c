/* The rules on having, and not getting, a CPU. */
#include "analysis/findings/rules.h"

#include "analysis/events.h"

#define SOME_WAIT 25
#define MUCH_WAIT 40
#define SOME_WAIT_PER_RUN 0.25
#define MUCH_WAIT_PER_RUN 0.8
#define DIRE_WAIT_PER_RUN 3
#define DIRE_LENGTH (5.0 * EM_SECOND)
#define BUSY_MACHINE 75
#define NOTABLE_STEAL 10

#define FULL_CORE 85
#define OTHER_THREADS 25

#define SOME_THROTTLING 10
#define MUCH_THROTTLING 40
#define DIRE_THROTTLING 90
#define LEAST_THROTTLED_CPU 2
#define LEAST_SHARE_OF_QUOTA 0.2
#define NOTABLE_CPU 10

#define SOME_SYSTEM 20
#define MUCH_SYSTEM 50
#define SOME_SYSTEM_SHARE 0.5
#define MUCH_SYSTEM_SHARE 0.6
#define FEWEST_SAMPLES 100

static EmActor *find_top_thread(const EmInquiry *inquiry, const EmActor *actor, EmMeasure measure,
                                EmRange range) {
  EmActor *top = NULL;
  double most = 0;
  for (guint i = 0; i < actor->threads->len; i++) {
    const double mean = em_mean_of(inquiry, em_actor_at(actor->threads, i), measure, range);
    top = mean > most ? em_actor_at(actor->threads, i) : top;
    most = fmax(most, mean);
  }
  return top;
}

typedef struct {
  EmActor *actor, *thread;
  EmEpisode wait;
  double cpu;
  EmSeverity severity;
} Victim;

/* Its actor is NULL if it is none, or if a quota or late wakeups tell its story better. */
static Victim judge_wait(const EmInquiry *inquiry, EmActor *actor) {
  const EmEpisode wait = em_episode_of(inquiry, actor, EM_MEASURE_WAIT, SOME_WAIT, MUCH_WAIT);
  const double cpu = wait.mean ? em_mean_of(inquiry, actor, EM_MEASURE_CPU, wait.range) : NAN;
  if (!(wait.mean >= SOME_WAIT_PER_RUN * cpu) ||
      em_counter_mean(inquiry, EM_COUNTER_THROTTLED, actor->upid, wait.range) >= MUCH_THROTTLING)
    return (Victim){0};
  EmActor *thread = find_top_thread(inquiry, actor, EM_MEASURE_WAIT, wait.range);
  if (thread && cpu < NOTABLE_CPU && (double)thread->delays.total > em_time_at(wait.mean, wait.range) / 2)
    return (Victim){0};
  const gboolean is_meant =
      (thread && thread->priority > EM_NORMAL_PRIORITY) || em_actor_is_kernel(inquiry, actor);
  const gboolean is_much = wait.is_high && wait.mean >= MUCH_WAIT_PER_RUN * cpu && !is_meant;
  const gboolean is_dire = wait.mean >= DIRE_WAIT_PER_RUN * cpu && em_range_length(wait.range) >= DIRE_LENGTH;
  return (Victim){actor, thread, wait, cpu,
                  is_much && is_dire ? EM_SEVERITY_CRITICAL : em_warning_if(is_much)};
}

static void cite_machine(const EmInquiry *inquiry, EmFinding *finding, const Victim *victim) {
  const double busy = em_counter_mean(inquiry, EM_COUNTER_BUSY, 0, finding->range),
               pressure = em_counter_mean(inquiry, EM_COUNTER_CPU_PRESSURE, 0, finding->range),
               steal = em_counter_mean(inquiry, EM_COUNTER_STEAL, 0, finding->range);
  if (!isnan(busy))
    em_add_sentence(&finding->evidence, _("The machine’s CPUs were %.0f%% busy."), busy);
  if (!isnan(pressure))
    em_add_sentence(&finding->evidence, _("CPU pressure was %.0f%%."), pressure);
  if (steal >= NOTABLE_STEAL)
    em_add_sentence(&finding->evidence, _("The hypervisor took %.0f%% of the CPU time."), steal);
  if (busy + fmax(steal, 0) < BUSY_MACHINE)
    em_add_sentence(&finding->advice,
                    _("Other CPUs were idle: see which it may use with “taskset -acp %d”, and allow more."),
                    (int)em_actor_id(inquiry, victim->actor));
  else
    em_add_sentence(
        &finding->advice,
        _("Run no more busy threads than there are CPUs, or add CPUs. Let less urgent work yield with “renice -n 10 -p PID”."));
}

void em_rule_cpu_saturation(EmInquiry *inquiry) {
  Victim worst = {0};
  double total = 0, most = 0;
  guint victims = 0;
  for (guint i = 0; i < inquiry->actors->len; i++) {
    const Victim victim = judge_wait(inquiry, em_actor_at(inquiry->actors, i));
    const double time = em_time_at(victim.wait.mean, victim.wait.range);
    total += time;
    victims += victim.actor != NULL;
    if (victim.severity > worst.severity || (victim.severity == worst.severity && time > most)) {
      worst = victim;
      most = time;
    }
  }
  if (!worst.actor)
    return;
  const EmRange range = worst.wait.range;
  g_auto(EmRivals) rivals =
      worst.thread ? em_rivals_of(inquiry, worst.thread->pick.id, range) : (EmRivals){0};
  if (!worst.actor->metrics && em_rivals_are_absent(&rivals))
    return;
  EmFinding *finding =
      em_raise(inquiry, worst.actor, worst.severity, range, total,
               _("%s spends %.0f%% of the time that it could run waiting for a CPU."),
               em_actor_name(inquiry, worst.actor), 100 * worst.wait.mean / (worst.wait.mean + worst.cpu));
  em_add_sentence(&finding->evidence, _("Its threads waited %s and ran %s."), em_format_duration(most).text,
                  em_format_duration(em_time_at(worst.cpu, range)).text);
  g_autofree char *busiest = rivals.text ? NULL : em_busiest_processes(inquiry, range, worst.actor->upid);
  if (rivals.text)
    em_add_sentence(&finding->evidence, _("These ran instead: %s."), rivals.text);
  else if (busiest)
    em_add_sentence(&finding->evidence, _("The busiest other recorded processes were %s."), busiest);
  if (victims > 1)
    em_add_sentence(&finding->evidence, _("In all, %u processes waited %s."), victims,
                    em_format_duration(total).text);
  cite_machine(inquiry, finding, &worst);
  em_cite_stay(inquiry, finding, worst.thread, rivals.longest);
  finding->place = (EmFindingPlace){rivals.text || !worst.actor->metrics ? "timeline" : "cpu", "cpu",
                                    "wait_pct", .setting = N_("CPUs")};
  em_ask_for(inquiry, finding, "sched");
}

void em_rule_single_thread_bound(EmInquiry *inquiry, EmActor *actor) {
  const EmEpisode whole = em_episode_of(inquiry, actor, EM_MEASURE_CPU, FULL_CORE, FULL_CORE);
  const double cpus = whole.mean ? em_inquiry_cpus(inquiry) : NAN;
  if (!whole.mean || cpus == 1 || em_actor_is_kernel(inquiry, actor))
    return;
  EmActor *thread = find_top_thread(inquiry, actor, EM_MEASURE_CPU, whole.range);
  const EmEpisode run =
      thread ? em_episode_of(inquiry, thread, EM_MEASURE_CPU, FULL_CORE, FULL_CORE) : (EmEpisode){0};
  if (!run.mean)
    return;
  const double others = em_mean_of(inquiry, actor, EM_MEASURE_CPU, run.range) - run.mean,
               busy = em_counter_mean(inquiry, EM_COUNTER_BUSY, 0, run.range);
  const gboolean has_idle_threads = actor->threads->len > 1;
  if (others > OTHER_THREADS || (!has_idle_threads && (100 - busy) * cpus < 50))
    return;
  EmFinding *finding =
      em_raise(inquiry, thread, EM_SEVERITY_INFO, run.range, em_time_at(fmin(run.mean, 100), run.range),
               _("%s is limited by one thread, which keeps a core busy."), em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence, _("The thread %s ran %.0f%% of the time."),
                  em_actor_name(inquiry, thread), fmin(run.mean, 100));
  if (has_idle_threads)
    em_add_sentence(&finding->evidence, _("The other threads together ran %.0f%%."), fmax(others, 0));
  if (!isnan(busy))
    em_add_sentence(&finding->evidence, _("The machine’s CPUs were %.0f%% busy."), busy);
  em_cite_stack(inquiry, finding, em_stacks_with(actor->samples, 0, 0).stack);
  em_add_sentence(
      &finding->advice,
      _("More CPUs will not help. Make the work of this thread cheaper, or share it among threads or processes."));
  finding->place = (EmFindingPlace){actor->samples->len ? "profile"
                                    : actor->metrics    ? "cpu"
                                                        : "timeline",
                                    "cpu", "cpu_pct"};
  finding->event = inquiry->event;
  em_ask_for(inquiry, finding, "samples");
}

void em_rule_cpu_throttled(EmInquiry *inquiry, EmActor *actor) {
  if (!actor->metrics || !actor->upid || !(actor->rollup.peak.values[EM_METRIC_CPU] >= LEAST_THROTTLED_CPU))
    return;
  const EmEpisode held =
      em_counter_episode(inquiry, EM_COUNTER_THROTTLED, actor->upid, SOME_THROTTLING, MUCH_THROTTLING);
  if (!held.mean)
    return;
  const double quota = em_counter_mean(inquiry, EM_COUNTER_QUOTA, actor->upid, held.range),
               cpu = em_mean_of(inquiry, actor, EM_MEASURE_CPU, held.range),
               wait = em_mean_of(inquiry, actor, EM_MEASURE_WAIT, held.range);
  if (!(cpu >= fmin(LEAST_SHARE_OF_QUOTA * quota, NOTABLE_CPU)))
    return;
  const gboolean is_dire = held.mean >= DIRE_THROTTLING && em_range_length(held.range) >= DIRE_LENGTH;
  EmFinding *finding =
      em_raise(inquiry, actor, is_dire ? EM_SEVERITY_CRITICAL : em_warning_if(held.is_high), held.range,
               em_time_at(fmax(wait, held.mean * fmax(100 - cpu, 0) / 100), held.range),
               _("A cgroup’s CPU quota holds %s back."), em_actor_name(inquiry, actor));
  const char *file =
      em_catalog_get(inquiry->catalog, em_label(EM_KEY_QUOTA_PREFIX "%" G_GINT64_FORMAT,
                                                em_catalog_process(inquiry->catalog, actor->upid)->pid)
                                           .text);
  em_add_sentence(
      &finding->evidence,
      _("The group used up its quota of %.2f CPUs in %.0f%% of its periods, and was then stopped. The process used %.2f CPUs."),
      quota / 100, held.mean, cpu / 100);
  if (file)
    em_add_sentence(&finding->advice, _("Raise the quota in %s."), file);
  em_add_sentence(
      &finding->advice,
      _("It is usually set by CPUQuota= in systemd, --cpus in Docker or limits.cpu in Kubernetes. Or run fewer threads."));
  finding->place = (EmFindingPlace){"timeline", "cpu", "cpu_pct"};
}

static EmFinding *raise_system_time(EmInquiry *inquiry, EmActor *actor, gboolean is_much, EmRange range,
                                    double nanoseconds, double share) {
  return em_raise(inquiry, actor, em_warning_if(is_much), range, nanoseconds,
                  _("The kernel takes %.0f%% of the CPU time of %s."), fmin(100 * share, 100),
                  em_actor_name(inquiry, actor));
}

static EmFinding *judge_system_time(EmInquiry *inquiry, EmActor *actor) {
  const EmEpisode system = em_episode_of(inquiry, actor, EM_MEASURE_SYSTEM, SOME_SYSTEM, MUCH_SYSTEM);
  const double cpu = system.mean ? em_mean_of(inquiry, actor, EM_MEASURE_CPU, system.range) : NAN;
  if (!(system.mean >= SOME_SYSTEM_SHARE * cpu))
    return NULL;
  const double time = em_time_at(system.mean, system.range);
  const gboolean is_measured =
      actor->metrics || em_event_is_time(em_catalog_text(inquiry->catalog, inquiry->event));
  EmFinding *finding = raise_system_time(
      inquiry, actor, is_measured && system.is_high && system.mean >= MUCH_SYSTEM_SHARE * cpu, system.range,
      time, system.mean / cpu);
  em_add_sentence(&finding->evidence, _("It ran %s in the kernel, of %s in all."),
                  em_format_duration(time).text,
                  em_format_duration(em_time_at(fmax(cpu, system.mean), system.range)).text);
  return finding;
}

/* Where samples stand for no known time. */
static EmFinding *judge_kernel_samples(EmInquiry *inquiry, EmActor *actor) {
  const EmStackTotal all = em_stacks_with(actor->samples, 0, 0),
                     kernel = em_stacks_with(actor->samples, EM_TRAIT_IN_KERNEL, 0);
  if (kernel.count < FEWEST_SAMPLES || kernel.weight < SOME_SYSTEM_SHARE * all.weight)
    return NULL;
  EmFinding *finding = raise_system_time(inquiry, actor, FALSE, all.range,
                                         kernel.weight * inquiry->sample_time, kernel.weight / all.weight);
  em_add_sentence(&finding->evidence, _("That is %s of %s samples."), em_format_count(kernel.count).text,
                  em_format_count(all.count).text);
  return finding;
}

/* Without a sample in user space, it may be that only the kernel was sampled. */
void em_rule_high_system_time(EmInquiry *inquiry, EmActor *actor) {
  const gboolean has_metric = actor->rollup.known.values[EM_METRIC_SYSTEM] > 0;
  if (em_actor_is_kernel(inquiry, actor) ||
      (!has_metric && !em_stacks_with(actor->samples, EM_TRAIT_USER, EM_TRAIT_IN_KERNEL).count))
    return;
  EmFinding *finding = has_metric || inquiry->binned & 1U << EM_MEASURE_SYSTEM
                           ? judge_system_time(inquiry, actor)
                           : judge_kernel_samples(inquiry, actor);
  if (!finding)
    return;
  double weights[2];
  const EmFrameRow *hottest = em_hottest_frame(inquiry, actor->samples, EM_TRAIT_IN_KERNEL, weights);
  if (hottest)
    em_add_sentence(&finding->evidence, _("The hottest kernel function is %s."),
                    em_catalog_text(inquiry->catalog, hottest->symbol));
  em_cite_stack(inquiry, finding, em_stacks_with(actor->samples, EM_TRAIT_IN_KERNEL, 0).stack);
  em_add_sentence(
      &finding->advice,
      _("Make fewer and larger system calls, and reuse memory rather than mapping it anew. “emberline tree --only-kernel” shows what the kernel does."));
  finding->place = (EmFindingPlace){hottest || !has_metric ? "profile" : "cpu", "cpu", "system_pct"};
  finding->event = inquiry->event;
  em_ask_for(inquiry, finding, "samples,syscalls");
}
