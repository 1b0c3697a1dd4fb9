#include "import/agent-metrics.h"

#include "agent/protocol-metrics.h"
#include "base/error.h"
#include "base/units.h"
#include "import/agent-decoder.h"
#include "ingest/system-load.h"

#include <math.h>

static const EmObstacle obstacles[EM_N_METRIC_OBSTACLES] = {
    [EM_OBSTACLE_HIDDEN_PROCESSES] =
        {"hidden_processes",
         N_("Processes of other users are hidden, since /proc is mounted with hidepid; record as root to see them")},
    [EM_OBSTACLE_NO_SCHEDSTAT] =
        {"no_schedstat",
         N_("The kernel does not count the time spent waiting for a CPU; use one built with CONFIG_SCHED_INFO")},
    [EM_OBSTACLE_NO_EXIT_RECORDS] =
        {"no_exit_records",
         N_("Processes that live less than an interval get rows of their own only under a launched application; record as root outside a container, on Linux 5.19 or later, to see all")},
    [EM_OBSTACLE_NO_IO_ACCOUNTING] =
        {"no_io_accounting",
         N_("The kernel does not count the storage IO of processes; use one built with CONFIG_TASK_IO_ACCOUNTING")},
    [EM_OBSTACLE_OTHERS_IO] =
        {"io_denied",
         N_("Storage IO is not available for processes of other users; record as root to see it")},
    [EM_OBSTACLE_NO_DELAY_ACCOUNTING] =
        {"no_iodelay", N_("iodelay is not available; turn it on with “sysctl kernel.task_delayacct=1”")},
    [EM_OBSTACLE_NO_GPU] =
        {"no_gpu",
         N_("The node has no device in /dev/dri and no nvidia-smi; if it has a GPU, install its driver, or pass it into the container")},
    [EM_OBSTACLE_OTHERS_GPU] =
        {"gpu_denied", N_("GPU use is not available for processes of other users; record as root to see it")},
    [EM_OBSTACLE_NO_DRM_USAGE] =
        {"no_drm_usage",
         N_("A GPU’s kernel driver does not report the use by each process; a later kernel may")},
    [EM_OBSTACLE_NVIDIA_FAILED] =
        {"nvidia_failed",
         N_("nvidia-smi gives no figures for processes; run “nvidia-smi pmon” on the node to see why")},
    [EM_OBSTACLE_NVIDIA_PIDS] =
        {"nvidia_pids",
         N_("The pids that nvidia-smi gives are not those of this container, so its figures are left out; record on the host")},
};

const EmObstacle *em_agent_metrics_obstacle(guint64 number) {
  return number > 0 && number < EM_N_METRIC_OBSTACLES ? &obstacles[number] : NULL;
}

/* `unit` is that of its start and CPU times. */
static gboolean take_reading(const EmAgentMetrics *metrics, gint64 unit, EmCursor *payload,
                             EmReading *reading) {
  guint64 fields[EM_N_FIELDS] = {0};
  const guint64 count = em_cursor_varint(payload);
  for (guint64 i = 0; i < count && !payload->failed; i++) {
    const guint64 value = em_cursor_varint(payload);
    if (i < EM_N_FIELDS)
      fields[i] = value;
  }
  if (payload->failed || fields[EM_FIELD_ID] > EM_AGENT_PID_MAX ||
      fields[EM_FIELD_PARENT] > EM_AGENT_PID_MAX || fields[EM_FIELD_START] > (guint64)(EM_TIME_MAX / unit))
    return FALSE;
  /* Factors that turn a field into its unit, or into NaN where the agent could not read it. */
  const guint64 flags = fields[EM_FIELD_FLAGS];
  const double tick = (double)unit, io = flags & EM_AGENT_HAS_IO ? 1 : NAN;
  const double wait = flags & EM_AGENT_HAS_WAIT ? 1 : NAN, switches = flags & EM_AGENT_HAS_SWITCHES ? 1 : NAN;
  const double memory = flags & EM_AGENT_HAS_MEMORY ? 1 : NAN,
               faults = flags & EM_AGENT_LACKS_FAULTS ? NAN : 1;
  *reading = (EmReading){
      .id = fields[EM_FIELD_ID],
      .parent = fields[EM_FIELD_PARENT],
      .start = fields[EM_FIELD_START] * unit,
      .counts =
          {
              [EM_COUNT_USER] = fields[EM_FIELD_USER] * tick,
              [EM_COUNT_SYSTEM] = fields[EM_FIELD_SYSTEM] * tick,
              [EM_COUNT_MINOR_FAULTS] = fields[EM_FIELD_MINOR_FAULTS] * faults,
              [EM_COUNT_MAJOR_FAULTS] = fields[EM_FIELD_MAJOR_FAULTS] * faults,
              [EM_COUNT_READ] = fields[EM_FIELD_READ_BYTES] * io,
              [EM_COUNT_WRITE] = fields[EM_FIELD_WRITE_BYTES] * io,
              [EM_COUNT_GUEST] = fields[EM_FIELD_GUEST] * tick,
              [EM_COUNT_WAIT] = fields[EM_FIELD_WAIT] * wait,
              [EM_COUNT_IO_DELAY] = (double)fields[EM_FIELD_IO_DELAY],
              [EM_COUNT_VOLUNTARY] = fields[EM_FIELD_VOLUNTARY] * switches,
              [EM_COUNT_INVOLUNTARY] = fields[EM_FIELD_INVOLUNTARY] * switches,
          },
      .reaped =
          {
              [EM_COUNT_USER] = fields[EM_FIELD_CHILD_USER] * tick,
              [EM_COUNT_SYSTEM] = fields[EM_FIELD_CHILD_SYSTEM] * tick,
              [EM_COUNT_MINOR_FAULTS] = (double)fields[EM_FIELD_CHILD_MINOR_FAULTS],
              [EM_COUNT_MAJOR_FAULTS] = (double)fields[EM_FIELD_CHILD_MAJOR_FAULTS],
          },
      .cpu = (double)fields[EM_FIELD_CPU],
      .virtual_kb = fields[EM_FIELD_VIRTUAL_BYTES] * memory / 1024,
      .resident_kb = fields[EM_FIELD_RESIDENT_PAGES] * memory * metrics->page_kb,
      .gpu_pct = flags & EM_AGENT_HAS_GPU_USE ? fields[EM_FIELD_GPU_USE] * 100.0 / EM_AGENT_WHOLE_GPU : NAN,
      .gpu_kb = flags & EM_AGENT_HAS_GPU_BYTES ? fields[EM_FIELD_GPU_BYTES] / 1024.0 : NAN,
      .is_counted = (flags & EM_AGENT_IS_COUNTED) != 0,
      .is_last = (flags & EM_AGENT_IS_LAST) != 0,
      .is_io_denied = (flags & EM_AGENT_IO_DENIED) != 0,
      .is_reaper = (flags & EM_AGENT_IS_REAPER) != 0,
  };
  return TRUE;
}

static gboolean read_exit(const EmAgentMetrics *metrics, EmCursor *payload) {
  const gint32 pid = em_agent_take_number(payload, EM_AGENT_PID_MAX);
  EmReading reading;
  if (!take_reading(metrics, 1, payload, &reading))
    return FALSE;
  reading.virtual_kb = reading.virtual_kb > 0 ? reading.virtual_kb : NAN;
  return em_metrics_exit(metrics->tracker, pid, &reading, em_cursor_string(payload));
}

static gboolean read_missing_pid(EmAgentMetrics *metrics, EmCursor *payload) {
  const guint64 pid = em_cursor_varint(payload);
  const gboolean is_hidden = em_agent_take_number(payload, 1);
  if (payload->failed)
    return FALSE;
  EmLabel *pids = &metrics->missing[is_hidden];
  if (strlen(pids->text) + sizeof ", 18446744073709551615" <= sizeof pids->text)
    *pids = em_label("%s%s%" G_GUINT64_FORMAT, pids->text, *pids->text ? ", " : "", pid);
  em_warn_as(
      &metrics->ingest->warnings, is_hidden ? "hidden_pid" : "missing_pid",
      is_hidden
          ? N_("Some of the chosen processes are hidden from this user and were left out; record as root to see them")
          : N_("Some of the chosen processes had exited and were left out; choose them again if they were restarted"),
      1, em_span(pids->text));
  return TRUE;
}

static gboolean read_quota(const EmAgentMetrics *metrics, EmCursor *payload) {
  EmQuotaReading reading = {em_agent_take_number(payload, EM_AGENT_PID_MAX)};
  const gboolean is_v1 = em_cursor_varint(payload) == 1;
  const double quota = (double)em_cursor_varint(payload), period = (double)em_cursor_varint(payload);
  reading.periods = (double)em_cursor_varint(payload);
  reading.throttled_periods = (double)em_cursor_varint(payload);
  g_autofree char *folder = em_span_dup(em_cursor_string(payload));
  if (payload->failed || !folder || period == 0)
    return FALSE;
  g_autofree char *file = g_build_filename(folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", NULL);
  reading.file = file;
  reading.quota_pct = 100 * quota / period;
  return em_metrics_quota(metrics->tracker, &reading);
}

static gboolean read_system(const EmAgentMetrics *metrics, EmCursor *payload) {
  double fields[EM_N_SYSTEM_FIELDS];
  for (int i = 0; i < EM_N_SYSTEM_FIELDS; i++) {
    const guint64 number = em_cursor_varint(payload);
    fields[i] = number ? (double)(number - 1) : NAN;
  }
  const double kernel = fields[EM_SYSTEM_KERNEL] + fields[EM_SYSTEM_IRQ] + fields[EM_SYSTEM_SOFT_IRQ],
               busy = fields[EM_SYSTEM_USER] + fields[EM_SYSTEM_NICE] + kernel;
  const double loads[EM_N_LOADS] = {
      [EM_LOAD_TICKS] = busy + fields[EM_SYSTEM_IDLE] + fields[EM_SYSTEM_IO_WAIT] + fields[EM_SYSTEM_STEAL],
      [EM_LOAD_BUSY] = busy,
      [EM_LOAD_KERNEL] = kernel,
      [EM_LOAD_STEAL] = fields[EM_SYSTEM_STEAL],
      [EM_LOAD_CPU_STALL] = fields[EM_SYSTEM_CPU_STALL] / G_USEC_PER_SEC,
      [EM_LOAD_MEMORY_STALL] = fields[EM_SYSTEM_MEMORY_STALL] / G_USEC_PER_SEC,
      [EM_LOAD_IO_STALL] = fields[EM_SYSTEM_IO_STALL] / G_USEC_PER_SEC,
      [EM_LOAD_SWAPPED_IN] = fields[EM_SYSTEM_SWAPPED_IN] * metrics->page_kb,
      [EM_LOAD_SWAPPED_OUT] = fields[EM_SYSTEM_SWAPPED_OUT] * metrics->page_kb,
      [EM_LOAD_STORAGE] = fields[EM_SYSTEM_READ] + fields[EM_SYSTEM_WRITTEN],
  };
  return !payload->failed && em_metrics_system(metrics->tracker, loads);
}

gboolean em_agent_metrics_read(EmAgentMetrics *metrics, guint32 type, EmCursor *payload) {
  EmReading reading;
  switch (type) {
  case EM_AGENT_SWEEP_BEGIN: {
    const gint64 ts = em_agent_take_number(payload, G_MAXINT64),
                 boottime = em_agent_take_number(payload, G_MAXINT64);
    return !payload->failed && em_metrics_begin(metrics->tracker, ts, boottime);
  }
  case EM_AGENT_EXITED_THREAD:
    return read_exit(metrics, payload);
  case EM_AGENT_PROCESS:
    return take_reading(metrics, metrics->tick, payload, &reading) &&
           em_metrics_process(metrics->tracker, &reading, em_cursor_string(payload));
  case EM_AGENT_THREAD:
    return take_reading(metrics, metrics->tick, payload, &reading) &&
           em_metrics_thread(metrics->tracker, &reading, em_cursor_string(payload));
  case EM_AGENT_CMDLINE:
    return em_metrics_cmdline(metrics->tracker, em_cursor_string(payload));
  case EM_AGENT_IDLE_THREAD:
    return em_metrics_idle_thread(metrics->tracker, em_agent_take_number(payload, EM_AGENT_PID_MAX));
  case EM_AGENT_SWEEP_END:
    return em_metrics_end(metrics->tracker) && ++metrics->sweeps;
  case EM_AGENT_MISSING_PID:
    return read_missing_pid(metrics, payload);
  case EM_AGENT_QUOTA:
    return read_quota(metrics, payload);
  case EM_AGENT_SYSTEM:
    return read_system(metrics, payload);
  default:
    return TRUE;
  }
}
