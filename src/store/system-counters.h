/* The counters in which a task keeps the load of the machine and the CPU quotas of its targets. A reading
 * holds from the start of the interval that it measured. A counter starts with its first value above zero. */
#pragma once

/* Shares of all CPUs together. */
#define EM_COUNTER_BUSY "system_busy_pct"
#define EM_COUNTER_KERNEL "system_kernel_pct"
#define EM_COUNTER_STEAL "system_steal_pct"
/* The share of time in which some thread was stalled. */
#define EM_COUNTER_CPU_PRESSURE "cpu_pressure_pct"
#define EM_COUNTER_MEMORY_PRESSURE "memory_pressure_pct"
#define EM_COUNTER_IO_PRESSURE "io_pressure_pct"
#define EM_COUNTER_SWAP_IN "swap_in_kb_s"
#define EM_COUNTER_SWAP_OUT "swap_out_kb_s"
#define EM_COUNTER_STORAGE "system_storage_kb_s"

/* Of a process: the share of periods in which its cgroup used up the quota, and that quota; 100 is one core.
 */
#define EM_COUNTER_THROTTLED "cpu_throttled_pct"
#define EM_COUNTER_QUOTA "cpu_quota_pct"
/* A property, with a pid after it: the file that sets that quota. */
#define EM_KEY_QUOTA_PREFIX "quota_file."
