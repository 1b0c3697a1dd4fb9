/* What the parts of the htrace decoder share. Each part reads a plugin's data into the queue, and applies
 * what comes out of it in time order. */
#pragma once

#include "base/units.h"
#include "import/proto/ftrace-events.h"
#include "import/proto/polls.h"

typedef struct EmNativeHook EmNativeHook;

typedef struct {
  EmIngest *ingest;
  EmQueue *queue;
  EmFtraceEvents *ftrace;
  EmNativeHook *hook;
  EmPolls *polls;
  EmIdMap kernel_symbols; /* By address. */
  EmIdMap thread_names;   /* By tid. */
  EmIdMap process_names;  /* By upid. */
  EmIdMap seen_counters;  /* The pairs of a upid and a field of the memory plugin that have had a value. */
  GString *text;          /* Scratch space. */
  guint32 ftrace_clock, ffrt_clock;
  gint32 watched_pid;         /* The process whose threads the CPU plugin reads. */
  gint64 last_cpu, last_disk; /* The times of these plugins' last readings; 0 before the first. */
  gboolean has_process_plugin;
} EmHtrace;

/* The time in the fields `seconds` and the one after it; an invalid one where it is too large. */
static inline gint64 em_htrace_time(const EmProtoField *seconds) {
  return seconds[0].value < EM_TIME_MAX / EM_SECOND && seconds[1].value < EM_SECOND
             ? (gint64)(seconds[0].value * EM_SECOND + seconds[1].value)
             : -1;
}

/* Takes the numbers that the ftrace and FFRT plugins have for clocks, which is also the order of the header.
 */
static inline EmClockId em_htrace_clock(guint64 number) {
  return number <= 1 || number > EM_CLOCK_BOOTTIME ? EM_CLOCK_BOOTTIME : (EmClockId)(number - 1);
}

void em_htrace_read_ftrace(EmHtrace *trace, EmCursor data);
void em_htrace_read_ffrt(EmHtrace *trace, EmCursor data);
void em_htrace_apply_ffrt(EmHtrace *trace, const EmItem *item);
/* For the CPU, memory, disk and process plugins. */
void em_htrace_apply_poll(EmHtrace *trace, const EmItem *item);

EmNativeHook *em_native_hook_new(EmIngest *ingest, EmQueue *queue);
void em_native_hook_free(EmNativeHook *hook);
void em_native_hook_read_config(EmNativeHook *hook, EmCursor config);
void em_native_hook_read(EmNativeHook *hook, EmCursor batch);
void em_native_hook_apply(EmNativeHook *hook, EmItem *item);
/* Writes what was never freed. */
void em_native_hook_finish(EmNativeHook *hook);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmNativeHook, em_native_hook_free)
