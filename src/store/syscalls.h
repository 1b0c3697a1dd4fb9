/* System calls added up for each thread and call. */
#pragma once

#include "store/recording.h"

/* The kind of the warning that says that calls went uncounted. */
#define EM_SYSCALLS_LOST "syscalls_lost"
/* The kind of the one that says that ptrace stood in for tracepoints. */
#define EM_SYSCALLS_SLOWED "syscalls_by_ptrace"
/* What the time of a call is measured by. */
#define EM_SYSCALL_CLOCK "wall"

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
/* Otherwise, every count is a lower bound. */
gboolean em_syscalls_are_exact(const EmCatalog *catalog);
