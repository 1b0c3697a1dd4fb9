#include "agent/perf/plan.h"

#include "agent/collector.h"
#include "agent/perf/event-names.h"
#include "agent/perf/ring.h"
#include "agent/perf/tracefs.h"
#include "agent/stream.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLES (1 << EM_PART_SAMPLES)
#define OFF_CPU (1 << EM_PART_OFF_CPU)
#define SCHED (1 << EM_PART_SCHED)
#define USER_STACK_BYTES 8192
/* The kernel gives the first PID namespace this inode. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

/* The general registers, as asm/perf_regs.h numbers them. */
#if defined(__x86_64__)
#define USER_REGISTERS 0xff0fffULL /* The kernel refuses DS, ES, FS and GS. */
#elif defined(__aarch64__)
#define USER_REGISTERS 0x1ffffffffULL
#elif defined(__arm__)
#define USER_REGISTERS 0xffffULL
#else
#define USER_REGISTERS 0
#endif

typedef struct {
  EmPlan *plan;
  const EmAgentOptions *options;
  bool sees_kernel, sees_system, wants_system;
} Planner;

static uint32_t judged[EM_N_PARTS]; /* A bit for each obstacle. */
static bool is_probe;
static EmTracepoint tracepoint;

void em_plan_judge(uint32_t parts, EmAgentVerdict verdict, EmPerfObstacle obstacle, const char *detail) {
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    if (!(parts >> part & 1) || judged[part] >> obstacle & 1 || (is_probe && judged[part]))
      continue;
    judged[part] |= 1U << obstacle;
    em_send_verdict(part, verdict, obstacle, detail);
  }
}

struct perf_event_attr em_plan_dummy(void) {
  return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                  .config = PERF_COUNT_SW_DUMMY,
                                  .sample_period = 1,
                                  .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                 PERF_SAMPLE_CPU,
                                  .sample_id_all = 1,
                                  .exclude_kernel = 1};
}

/* 0, or an errno. */
static int try_event(struct perf_event_attr attributes, bool is_system_wide) {
  const int cpu = sched_getcpu();
  attributes.disabled = 1;
  const int fd = em_perf_open(&attributes, is_system_wide ? -1 : 0, cpu < 0 ? 0 : cpu);
  if (fd < 0)
    return errno;
  close(fd);
  return 0;
}

static bool is_denial(int cause) {
  return cause == EACCES || cause == EPERM;
}

static struct perf_event_attr with_stacks(const Planner *planner) {
  struct perf_event_attr attributes = em_plan_dummy();
  attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
  attributes.exclude_kernel = attributes.exclude_callchain_kernel = !planner->sees_kernel;
  if (planner->options->wants_dwarf && USER_REGISTERS != 0) {
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = USER_REGISTERS;
    attributes.sample_stack_user = USER_STACK_BYTES;
  }
  return attributes;
}

/* The first event with stacks also reports mappings, names and births. */
static void add_with_stacks(const Planner *planner, uint32_t part, EmPlannedEvent event) {
  EmPlan *plan = planner->plan;
  struct perf_event_attr *attributes = &event.attributes;
  attributes->mmap = attributes->mmap2 = attributes->comm = attributes->task = plan->count == 0;
  event.is_system_wide = planner->wants_system && planner->sees_system;
  if (!event.is_system_wide) {
    attributes->inherit = 1;
    attributes->disabled = attributes->enable_on_exec = planner->options->command != NULL;
    /* The children of a chosen process are no targets. Before Linux 5.13 they cannot be left out. */
    attributes->inherit_thread = planner->options->pids || planner->options->name;
    if (attributes->inherit_thread && try_event(*attributes, false) != 0)
      attributes->inherit_thread = 0;
    plan->thread_parts |= part;
  }
  plan->parts |= part;
  plan->events[plan->count++] = event;
  if (planner->wants_system && !is_probe && (!planner->sees_system || plan->is_in_namespace))
    em_plan_judge(part, EM_PART_LIMITED,
                  planner->sees_system ? EM_PERF_SYSTEM_IN_NAMESPACE : EM_PERF_OWN_ONLY, "");
}

static uint32_t read_rate_limit(void) {
  const char *text = em_procfs_read(0, 0, "sys/kernel/perf_event_max_sample_rate", NULL);
  const uint64_t limit = text ? em_procfs_take_number(&text) : 0;
  return limit && limit < UINT32_MAX ? limit : UINT32_MAX;
}

/* Returns what stands in the way, or 0. */
static EmPerfObstacle describe_sampled(const char *name, uint32_t frequency,
                                       struct perf_event_attr *attributes) {
  if (em_event_from_name(name, attributes)) {
    attributes->freq = 1;
    attributes->sample_freq = frequency;
  } else if (em_tracepoint_find(name, &tracepoint)) {
    attributes->type = PERF_TYPE_TRACEPOINT;
    attributes->config = tracepoint.id;
  } else {
    return errno == ENODEV   ? EM_PERF_NO_TRACEFS
           : errno == EACCES ? EM_PERF_EVENT_DENIED
                             : EM_PERF_UNKNOWN_EVENT;
  }
  /* With a period in its samples, a tracepoint that counts in other units gives one sample for each hit. */
  attributes->sample_type |= PERF_SAMPLE_PERIOD;
  attributes->exclude_idle =
      attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_CPU_CLOCK;
  const int cause = try_event(*attributes, false);
  return !cause ? 0 : is_denial(cause) ? EM_PERF_EVENT_DENIED : EM_PERF_UNSUPPORTED_EVENT;
}

static void plan_samples(const Planner *planner) {
  const EmAgentOptions *options = planner->options;
  const uint32_t limit = read_rate_limit(),
                 frequency = options->frequency < limit ? options->frequency : limit;
  EmPlannedEvent event = {with_stacks(planner), EM_PERF_USE_PROFILE,
                          options->event ? options->event : "cycles"};
  EmPerfObstacle obstacle = describe_sampled(event.name, frequency, &event.attributes);
  if (obstacle && !options->event)
    obstacle = describe_sampled(event.name = "cpu-clock", frequency, &event.attributes);
  if (obstacle) {
    em_plan_judge(SAMPLES, EM_PART_UNAVAILABLE, obstacle, event.name);
    return;
  }
  if (!planner->sees_kernel)
    em_plan_judge(SAMPLES, EM_PART_LIMITED, EM_PERF_USER_ONLY, "");
  planner->plan->frequency = event.attributes.freq ? frequency : 0;
  if (event.attributes.freq && frequency < options->frequency) {
    char detail[24];
    snprintf(detail, sizeof detail, "%u Hz", frequency);
    em_plan_judge(SAMPLES, EM_PART_LIMITED, EM_PERF_RATE_LOWERED, detail);
  }
  add_with_stacks(planner, SAMPLES, event);
}

/* A sample gives the stack of a thread that leaves its CPU, and a switch record says when it is back. Threads
 * leave inside the kernel, so a user who may not see that gets the records alone. */
static void plan_off_cpu(const Planner *planner) {
  EmPlannedEvent event = {with_stacks(planner), EM_PERF_USE_OFF_CPU, "off-cpu"};
  event.attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  event.attributes.context_switch = 1;
  if (try_event(event.attributes, false) != 0) {
    em_plan_judge(OFF_CPU, EM_PART_UNAVAILABLE, EM_PERF_NO_SWITCH_RECORDS, "");
    return;
  }
  if (!planner->sees_kernel)
    em_plan_judge(OFF_CPU, EM_PART_LIMITED, EM_PERF_NO_OFF_CPU_STACKS, "");
  add_with_stacks(planner, OFF_CPU, event);
}

/* False sets errno. */
static bool add_tracepoint(EmPlan *plan, const char *name) {
  if (!em_tracepoint_find(name, &tracepoint))
    return false;
  EmPlannedEvent event = {em_plan_dummy(), EM_PERF_USE_SCHED, name, true};
  event.attributes.type = PERF_TYPE_TRACEPOINT;
  event.attributes.config = tracepoint.id;
  event.attributes.sample_type |= PERF_SAMPLE_RAW;
  event.attributes.exclude_kernel = 0;
  event.attributes.comm = event.attributes.task =
      plan->count == 0 || !plan->events[plan->count - 1].is_system_wide;
  plan->events[plan->count++] = event;
  return true;
}

/* Always for the whole machine: what keeps a thread from its CPU, or wakes it, is mostly not a target. */
static void plan_sched(const Planner *planner) {
  EmPlan *plan = planner->plan;
  if (!planner->sees_system || !planner->sees_kernel) {
    em_plan_judge(SCHED, EM_PART_UNAVAILABLE, EM_PERF_SCHED_DENIED, "");
  } else if (plan->is_in_namespace) {
    em_plan_judge(SCHED, EM_PART_UNAVAILABLE, EM_PERF_SCHED_IN_NAMESPACE, "");
  } else if (!add_tracepoint(plan, "sched:sched_switch")) {
    em_plan_judge(SCHED, EM_PART_UNAVAILABLE, errno == EACCES ? EM_PERF_SCHED_DENIED : EM_PERF_NO_TRACEFS,
                  "");
  } else if (try_event(plan->events[plan->count - 1].attributes, true) != 0) {
    plan->count--;
    em_plan_judge(SCHED, EM_PART_UNAVAILABLE, EM_PERF_SCHED_DENIED, "");
  } else {
    /* Only sched_waking, of Linux 4.3, is sure to run in the waker. */
    if (!add_tracepoint(plan, "sched:sched_waking"))
      add_tracepoint(plan, "sched:sched_wakeup");
    add_tracepoint(plan, "sched:sched_wakeup_new");
    add_tracepoint(plan, "sched:sched_blocked_reason"); /* This and Binder's are in the kernels of phones. */
    add_tracepoint(plan, "binder:binder_transaction");
    add_tracepoint(plan, "binder:binder_transaction_received");
    add_tracepoint(plan, "power:cpu_frequency");
    add_tracepoint(plan, "power:cpu_idle");
    plan->parts |= SCHED;
  }
}

void em_plan_make(EmPlan *plan, const EmAgentOptions *options) {
  struct stat namespace;
  struct perf_event_attr attributes = em_plan_dummy();
  *plan = (EmPlan){.is_in_namespace =
                       stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE};
  is_probe = options->mode == EM_MODE_PROBE;
  const int cause = try_event(attributes, false);
  if (cause) {
    em_plan_judge(options->parts & EM_PERF_PARTS, EM_PART_UNAVAILABLE,
                  is_denial(cause)  ? EM_PERF_DENIED
                  : cause == EMFILE ? EM_PERF_NO_DESCRIPTORS
                                    : EM_PERF_MISSING,
                  strerror(cause));
    return;
  }
  Planner planner = {plan, options, .sees_system = try_event(attributes, true) == 0,
                     .wants_system = !options->command && !options->pids && !options->name};
  attributes.exclude_kernel = 0;
  planner.sees_kernel = try_event(attributes, false) == 0;
  if (options->parts & SAMPLES)
    plan_samples(&planner);
  if (options->parts & OFF_CPU)
    plan_off_cpu(&planner);
  if (options->parts & SCHED)
    plan_sched(&planner);
  if (is_probe)
    em_plan_judge(plan->parts, EM_PART_AVAILABLE, 0, "");
}

void em_plan_send(const EmPlan *plan) {
  for (const EmPlannedEvent *event = plan->events; event < plan->events + plan->count; event++) {
    const bool has_format = event->use == EM_PERF_USE_SCHED && em_tracepoint_find(event->name, &tracepoint);
    em_frame_begin(EM_PERF_EVENT);
    em_frame_number(event->use);
    em_frame_text(event->name);
    em_frame_text(has_format ? tracepoint.format : "");
    em_frame_bytes(&event->attributes, sizeof event->attributes);
    em_frame_end();
  }
}
