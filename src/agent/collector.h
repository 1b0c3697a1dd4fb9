/* A source of data that runs beside the sweeps over /proc. Any of its functions may be NULL. */
#pragma once

#include "agent/metrics/targets.h"
#include "agent/options.h"

typedef struct {
  uint32_t parts; /* A bit for each EmAgentPart. It runs if the task wants any of them. */
  /* Sends a verdict on each of its parts. */
  void (*probe)(void);
  /* Called once the targets are found. `launched` is a command that has not been released yet, or 0. Returns
   * a descriptor to watch, or -1. What cannot be collected gets a verdict, and the task goes on. */
  int (*start)(const EmAgentOptions *options, const EmTargets *targets, pid_t launched);
  /* Its descriptor is readable. */
  void (*serve)(void);
  /* After each sweep, when the targets may have changed. */
  void (*follow)(const EmTargets *targets);
  /* After the last sweep, and before a launched command is ended. */
  void (*finish)(void);
  /* Just before each sweep. */
  void (*prepare)(void);
  /* When nothing is measured any more and a launched command has ended, before the last frame. */
  void (*linger)(void);
} EmCollector;

extern const EmCollector em_metrics_collector, em_perf_collector, em_syscall_collector;

/* `detail` may be empty. */
void em_send_verdict(EmAgentPart part, EmAgentVerdict verdict, unsigned obstacle, const char *detail);
