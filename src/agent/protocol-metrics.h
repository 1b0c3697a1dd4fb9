/* The frames that add to the sweeps of protocol.h, and what can stand in the way of metrics. */
#pragma once

#include "agent/protocol.h"

typedef enum {
  /* A pid; then, as in EM_AGENT_THREAD, the last reading of one of its threads. Its start and CPU times are
   * nanoseconds, its start may be a little late, and its memory is the process's peak. These come in the
   * order of exit, before the first process of a sweep: at the latest, of the first that lacks the thread. */
  EM_AGENT_EXITED_THREAD = EM_AGENT_METRIC_FRAMES,
  /* A chosen pid that the task goes on without; whether it is hidden rather than gone. */
  EM_AGENT_MISSING_PID,
} EmAgentMetricFrame;

/* EM_FIELD_GPU_USE of a process that kept one GPU busy for the whole interval. */
#define EM_AGENT_WHOLE_GPU 1000000

typedef enum {
  EM_OBSTACLE_HIDDEN_PROCESSES = 1,
  EM_OBSTACLE_NO_SCHEDSTAT,
  EM_OBSTACLE_NO_EXIT_RECORDS,
  EM_OBSTACLE_NO_IO_ACCOUNTING,
  EM_OBSTACLE_OTHERS_IO,
  EM_OBSTACLE_NO_DELAY_ACCOUNTING,
  EM_OBSTACLE_NO_GPU,
  EM_OBSTACLE_OTHERS_GPU,
  EM_OBSTACLE_NO_DRM_USAGE,
  EM_OBSTACLE_NVIDIA_FAILED,
  EM_OBSTACLE_NVIDIA_PIDS,
  EM_N_METRIC_OBSTACLES
} EmMetricObstacle;
