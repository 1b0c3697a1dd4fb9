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
  /* After a sweep, for each cgroup with a CPU quota that holds a target: the pid; the version of cgroups; the
   * quota and its period; how many periods have passed, and how many were throttled; the group's folder. */
  EM_AGENT_QUOTA,
  /* After those: each EmSystemField plus one, or 0 where it is unknown. */
  EM_AGENT_SYSTEM,
} EmAgentMetricFrame;

typedef enum {
  EM_SYSTEM_USER, /* Ticks of all CPUs, in the order of /proc/stat. */
  EM_SYSTEM_NICE,
  EM_SYSTEM_KERNEL,
  EM_SYSTEM_IDLE,
  EM_SYSTEM_IO_WAIT,
  EM_SYSTEM_IRQ,
  EM_SYSTEM_SOFT_IRQ,
  EM_SYSTEM_STEAL,
  EM_SYSTEM_CPU_STALL, /* Microseconds in which some thread was stalled. */
  EM_SYSTEM_MEMORY_STALL,
  EM_SYSTEM_IO_STALL,
  EM_SYSTEM_SWAPPED_IN, /* Pages. */
  EM_SYSTEM_SWAPPED_OUT,
  EM_SYSTEM_READ, /* Kilobytes from and to block devices. */
  EM_SYSTEM_WRITTEN,
  EM_N_SYSTEM_FIELDS
} EmSystemField;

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
