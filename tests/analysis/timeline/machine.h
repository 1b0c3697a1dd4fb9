/* A simulated machine that writes an ftrace text, and remembers what held in each of its nanoseconds. */
#pragma once

#include "base/units.h"
#include "support/support.h"

enum { CPUS = 2, THREADS = 4, NAMES = 3, DEEPEST = 4, START = 1000, LENGTH = 3000, END = START + LENGTH };

static const char *const states[] = {"Running", "R", "S", "D"};
enum { RUNNING, RUNNABLE, SLEEPING, BLOCKED };
static const char *const names[NAMES] = {"mix", "bake", "cool"};
/* The trace does not tell the last thread's process. */
static const int pids[THREADS + 1] = {0, 1, 1, 3, 0};

enum { NO_WAKER, INTERRUPT = -1 };
enum { FREQUENCY, IDLE_STATE, TRAYS, COUNTERS, VALUES = 5 };

/* A stay of a thread in a state, or a call. */
typedef struct Stay {
  int tid, what, depth, from, to; /* `to` is 0 while it lasts. */
  int cpu, priority, waker;
  struct Stay *before, *after;
} Stay;

typedef struct {
  int on_cpu[CPUS];            /* -1 before the first switch. */
  int reading[COUNTERS][CPUS]; /* 1 to VALUES, or 0 before the first. Trays are process 1's, under CPU 0. */
  int depth[THREADS + 1];
  Stay *stay[THREADS + 1];
} Moment;

typedef struct {
  GString *text;
  int now;
  Moment present, at[END];
  Stay stays[LENGTH * 2], calls[LENGTH];
  int stay_count, call_count;
  Stay *stack[THREADS + 1][DEEPEST];
} Machine;

static inline double em_counter_value(int counter, int reading) {
  return counter == FREQUENCY ? reading * 300500 : reading - 2;
}

static void enter_state(Machine *machine, Stay stay) {
  if (!stay.tid)
    return;
  Stay *next = &machine->stays[machine->stay_count++];
  stay.from = machine->now;
  if ((stay.before = machine->present.stay[stay.tid])) {
    stay.before->to = machine->now;
    stay.before->after = next;
  }
  *(machine->present.stay[stay.tid] = next) = stay;
}

static int thread_on(const Machine *machine, int cpu) {
  return MAX(machine->present.on_cpu[cpu], 0);
}

static int priority_of(const Machine *machine, int tid) {
  return machine->present.stay[tid] ? machine->present.stay[tid]->priority : 120;
}

static GString *start_line(Machine *machine, int cpu, gboolean in_interrupt) {
  const int tid = thread_on(machine, cpu);
  g_string_append_printf(machine->text, "t%d-%d (%s) [%03d] d.%c2. 0.%09d: ", tid, tid,
                         pids[tid] ? em_label("%d", pids[tid]).text : "-----", cpu, in_interrupt ? 'h' : '.',
                         machine->now);
  return machine->text;
}

static void switch_to(Machine *machine, int cpu, int next, int state, int priority) {
  const int tid = thread_on(machine, cpu);
  g_string_append_printf(
      start_line(machine, cpu, FALSE),
      "sched_switch: prev_comm=t%d prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=t%d next_pid=%d next_prio=%d\n",
      tid, tid, priority_of(machine, tid), states[state], next, next, priority);
  enter_state(machine, (Stay){tid, state, .cpu = -1, .priority = priority_of(machine, tid)});
  if (machine->present.stay[next])
    machine->present.stay[next]->priority = priority;
  enter_state(machine, (Stay){next, RUNNING, .cpu = cpu, .priority = priority});
  machine->present.on_cpu[cpu] = next;
}

static void call_or_return(Machine *machine, int cpu, GRand *random) {
  const int tid = thread_on(machine, cpu), name = g_rand_int_range(random, 0, NAMES);
  int *depth = &machine->present.depth[tid];
  if (*depth == DEEPEST || (*depth && g_rand_boolean(random))) {
    g_string_append_printf(start_line(machine, cpu, FALSE), "tracing_mark_write: E|%d\n", pids[tid]);
    machine->stack[tid][--*depth]->to = machine->now;
    return;
  }
  g_string_append_printf(start_line(machine, cpu, FALSE), "tracing_mark_write: B|%d|%s\n", pids[tid],
                         names[name]);
  Stay *call = machine->stack[tid][(*depth)++] = &machine->calls[machine->call_count++];
  *call = (Stay){tid, name, *depth, machine->now, 0};
}

static void read_counter(Machine *machine, int cpu, GRand *random) {
  const int counter = g_rand_int_range(random, 0, COUNTERS),
            reading = g_rand_int_range(random, 1, VALUES + 1);
  const int value = (int)em_counter_value(counter, reading);
  machine->present.reading[counter][counter == TRAYS ? 0 : cpu] = reading;
  if (counter == TRAYS)
    g_string_append_printf(start_line(machine, cpu, FALSE), "tracing_mark_write: C|1|trays|%d\n", value);
  else
    g_string_append_printf(start_line(machine, cpu, FALSE), "%s: state=%u cpu_id=%d\n",
                           counter == FREQUENCY ? "cpu_frequency" : "cpu_idle", (guint)value, cpu);
}

static void step(Machine *machine, GRand *random) {
  const int cpu = g_rand_int_range(random, 0, CPUS), tid = g_rand_int_range(random, 0, THREADS + 1);
  const int state = machine->present.stay[tid] ? machine->present.stay[tid]->what : RUNNABLE;
  const int present = thread_on(machine, cpu);
  if (g_rand_int_range(random, 0, 6) == 0) {
    read_counter(machine, cpu, random);
  } else if (pids[present] && g_rand_boolean(random)) {
    call_or_return(machine, cpu, random);
  } else if (state == RUNNABLE && tid != present) {
    const int priority = g_rand_int_range(random, 119, 122);
    switch_to(machine, cpu, tid, g_rand_int_range(random, RUNNABLE, BLOCKED + 1), priority);
  } else if (state > RUNNABLE) {
    const gboolean in_interrupt = g_rand_int_range(random, 0, 8) == 0;
    g_string_append_printf(start_line(machine, cpu, in_interrupt),
                           "sched_waking: comm=t%d pid=%d prio=%d target_cpu=000\n", tid, tid,
                           priority_of(machine, tid));
    enter_state(machine, (Stay){tid, RUNNABLE, .cpu = -1, .priority = priority_of(machine, tid),
                                .waker = in_interrupt || !present ? INTERRUPT : present});
  }
}

/* `machine` is zeroed. */
static EmRecording *em_simulate(Machine *machine, GRand *random) {
  g_autoptr(GString) text = machine->text = g_string_new(NULL);
  for (int cpu = 0; cpu < CPUS; cpu++)
    machine->present.on_cpu[cpu] = -1;
  for (machine->now = START; machine->now < END; machine->now++) {
    if (machine->now == START)
      switch_to(machine, 0, 1, RUNNABLE, 120);
    else if (g_rand_int_range(random, 0, 4) == 0)
      step(machine, random);
    machine->at[machine->now] = machine->present;
  }
  g_string_append(start_line(machine, 0, FALSE), "the_end: here\n");
  return em_test_open_text(text->str);
}
