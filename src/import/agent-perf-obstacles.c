/* The words for what keeps the agent from collecting stacks or scheduling. */
#include "agent/protocol-perf.h"
#include "base/error.h"
#include "import/agent-decoder.h"

static const EmObstacle obstacles[EM_N_PERF_OBSTACLES] = {
    [EM_PERF_MISSING] =
        {"perf_missing",
         N_("The node has no perf events; use Linux 4.1 or later built with CONFIG_PERF_EVENTS, outside an emulator or a sandbox that blocks perf_event_open")},
    [EM_PERF_DENIED] =
        {"perf_denied",
         N_("Perf events are denied; record as root, run “sysctl kernel.perf_event_paranoid=2”, or give the container CAP_PERFMON")},
    [EM_PERF_USER_ONLY] =
        {"perf_user_only",
         N_("Only the user-space code of this user's processes is sampled; record as root, or run “sysctl kernel.perf_event_paranoid=1” to sample the kernel too")},
    [EM_PERF_OWN_ONLY] =
        {"perf_own_only",
         N_("Stacks come from this user's processes only; record as root, or run “sysctl kernel.perf_event_paranoid=0”")},
    [EM_PERF_TARGET_DENIED] =
        {"perf_target_denied",
         N_("Stacks are denied for a process that belongs to another user or is protected; record as root")},
    [EM_PERF_UNKNOWN_EVENT] =
        {"unknown_event",
         N_("The node knows no such event; choose one such as cycles, instructions, cpu-clock or page-faults, or a tracepoint as SUBSYSTEM:NAME")},
    [EM_PERF_UNSUPPORTED_EVENT] =
        {"unsupported_event",
         N_("The node cannot sample this event, as is usual in a virtual machine; choose cpu-clock")},
    [EM_PERF_EVENT_DENIED] = {"event_denied",
                              N_("This user may not sample this event; record as root, or choose cpu-clock")},
    [EM_PERF_RATE_LOWERED] =
        {"frequency_lowered",
         N_("The frequency was lowered to the kernel's limit; raise kernel.perf_event_max_sample_rate to sample more often")},
    [EM_PERF_NO_OFF_CPU_STACKS] =
        {"no_off_cpu_stacks",
         N_("Off-CPU time has no stacks; record as root, or run “sysctl kernel.perf_event_paranoid=1”")},
    [EM_PERF_NO_SWITCH_RECORDS] =
        {"no_switch_records",
         N_("The kernel does not report context switches; off-CPU stacks need Linux 4.3 or later")},
    [EM_PERF_SCHED_DENIED] =
        {"sched_denied",
         N_("This user may not trace scheduling; record as root, or make /sys/kernel/tracing readable and run “sysctl kernel.perf_event_paranoid=-1”")},
    [EM_PERF_NO_TRACEFS] =
        {"no_tracepoints",
         N_("The kernel's tracepoints cannot be found; run “mount -t tracefs tracefs /sys/kernel/tracing”")},
    [EM_PERF_SCHED_IN_NAMESPACE] =
        {"sched_in_namespace",
         N_("Scheduling cannot be traced inside a PID namespace, since the kernel reports the host's thread ids; record on the host, or start the container with --pid=host")},
    [EM_PERF_SYSTEM_IN_NAMESPACE] =
        {"perf_in_namespace",
         N_("Stacks come only from the processes of this PID namespace; record on the host to see the others")},
    [EM_PERF_NO_DESCRIPTORS] =
        {"perf_descriptors",
         N_("Threads are left out for lack of file descriptors; raise the hard limit of “ulimit -n”, or record the whole system as root")},
    [EM_PERF_NO_MEMORY] =
        {"perf_no_buffer",
         N_("No memory can be locked for the kernel's events; raise “ulimit -l” or kernel.perf_event_mlock_kb")},
    [EM_PERF_SMALL_BUFFER] =
        {"perf_small_buffer",
         N_("The buffer is smaller than was asked for; raise “ulimit -l” or kernel.perf_event_mlock_kb")},
    [EM_PERF_FAILED] =
        {"perf_failed",
         N_("The kernel refused an event; stop other profilers on the node, or choose another event")},
    [EM_PERF_NEW_CPU] =
        {"perf_new_cpu",
         N_("A CPU came online during the recording, and what ran on it is left out; record again while the same CPUs stay online")},
};

const EmObstacle *em_agent_perf_obstacle(guint64 number) {
  return number > 0 && number < EM_N_PERF_OBSTACLES ? &obstacles[number] : NULL;
}
