/* What a text report says besides its metrics, as properties. Each holds the latest that the report said. */
#pragma once

/* Present if the recording comes from a report. With "cpu", "memory", "io" or "switches" after a dot: if the
 * report has such metrics. */
#define EM_KEY_REPORTED "reported"
/* Lines of "name=value" about the machine. */
#define EM_KEY_SYSTEM "listed_system"
/* Present if there is any property with the prefix of that name. */
#define EM_KEY_PROCESSES "listed_process"
#define EM_KEY_THREADS "listed_thread"
#define EM_KEY_MAPPINGS "listed_mappings"
/* "listed_process.PID" and "listed_thread.PID.TID" have lines of "key=value"; an unknown pid is -1. A key is
 * one of these, or else the title of the report's column. */
#define EM_DETAIL_PARENT "ppid"
#define EM_DETAIL_USER "user"
#define EM_DETAIL_STATE "state"
#define EM_DETAIL_BLOCKED "blocked"
#define EM_DETAIL_PRIORITY "priority"
#define EM_DETAIL_STARTED "started"
#define EM_DETAIL_CPU_TIME "cpu_ns"
/* "listed_mappings.PID" has a line for each mapping: its name, its address and the rest, with tabs between.
 */

/* Counters of a CPU, or of the machine. The load is the share of time that was not idle. */
#define EM_COUNTER_CORE_LOAD "cpu_load_pct"
#define EM_COUNTER_FREE_MEMORY "free_memory_kb"
