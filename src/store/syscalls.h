/* System calls added up for each thread and call. */
#pragma once

#include "store/recording.h"

/* The kind of the warning that says that calls went uncounted. */
#define EM_SYSCALLS_LOST "syscalls_lost"
/* The kind of the one that says that ptrace stood in for tracepoints. */
#define EM_SYSCALLS_SLOWED "syscalls_by_ptrace"
/* The kind of the one that says that the source does not name its clock. */
#define EM_SYSCALLS_CLOCK_GUESSED "syscall_clock_guessed"
/* The property that says what the time of a call is measured by: "cpu", or else wall time. */
#define EM_KEY_SYSCALL_CLOCK "syscall_clock"

/* Each number is EM_UNKNOWN if no row gave it. */
typedef struct {
  EmUtid utid;
  EmStringId name;
  gint64 calls, errors, nanoseconds;
} EmSyscallTotal;

/* Appends an EmSyscallTotal for each call of a track. Counts cannot be split, so an interval counts whole if
 * the range covers half of it, or it half of the range. */
void em_syscalls_add_up(EmRecording *recording, EmTrackId track, EmRange range, GArray *totals);
/* EmSyscallTotal for all tracks and all time, after an empty one. It belongs to the recording. */
const GArray *em_recording_syscalls(EmRecording *recording);
/* Adds the numbers of `other`. */
void em_syscall_total_add(EmSyscallTotal *total, const EmSyscallTotal *other);
gboolean em_syscalls_have_cpu_time(const EmCatalog *catalog);
/* Otherwise, every count is a lower bound. */
gboolean em_syscalls_are_exact(const EmCatalog *catalog);
