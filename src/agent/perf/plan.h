/* Chooses the perf events of a task by trying what the kernel allows, and sends verdicts on what it does not.
 */
#pragma once

#include "agent/options.h"
#include "agent/protocol-perf.h"

#include <linux/perf_event.h>

#define EM_PERF_PARTS (1 << EM_PART_SAMPLES | 1 << EM_PART_OFF_CPU | 1 << EM_PART_SCHED)
#define EM_PLAN_EVENTS 11

/* What ends every record but a sample, whichever event wrote it. */
typedef struct {
  uint32_t pid, tid;
  uint64_t time, cpu, id;
} EmRecordTrailer;

typedef struct {
  struct perf_event_attr attributes;
  EmPerfUse use;
  const char *name;
  bool is_system_wide; /* Or else it is opened for each thread, and inherited. */
} EmPlannedEvent;

typedef struct {
  EmPlannedEvent events[EM_PLAN_EVENTS];
  size_t count;
  uint32_t parts;        /* Those that have events. */
  uint32_t thread_parts; /* Those whose events are opened for each thread. */
  uint32_t frequency;    /* 0 unless an event is sampled at one. */
  bool is_in_namespace;
} EmPlan;

/* A probe gets one verdict on each part; a task gets one for each obstacle. */
void em_plan_make(EmPlan *plan, const EmAgentOptions *options);
/* Sends EM_PERF_EVENT for each event. */
void em_plan_send(const EmPlan *plan);
/* An event that counts nothing, and that any user may open for a thread of their own. */
struct perf_event_attr em_plan_dummy(void);
/* Sends a verdict on each of `parts`, unless that obstacle has been reported for it. */
void em_plan_judge(uint32_t parts, EmAgentVerdict verdict, EmPerfObstacle obstacle, const char *detail);
