/* The rules, and what they say their findings with. A rule looks at the inquiry, or at one whole actor, and
 * raises what it finds. docs/findings.md gives the reasons for its thresholds. */
#pragma once

#include "analysis/findings/measures.h"

void em_rule_cpu_saturation(EmInquiry *inquiry);
void em_rule_single_thread_bound(EmInquiry *inquiry, EmActor *actor);
void em_rule_cpu_throttled(EmInquiry *inquiry, EmActor *actor);
void em_rule_high_system_time(EmInquiry *inquiry, EmActor *actor);
void em_rule_lock_contention(EmInquiry *inquiry, EmActor *actor);
void em_rule_switch_storm(EmInquiry *inquiry, EmActor *actor);
void em_rule_sched_latency(EmInquiry *inquiry, EmActor *actor);
void em_rule_priority_inversion(EmInquiry *inquiry);
void em_rule_memory_growth(EmInquiry *inquiry, EmActor *actor);
void em_rule_major_faults(EmInquiry *inquiry, EmActor *actor);
void em_rule_swapping(EmInquiry *inquiry);
void em_rule_io_bound(EmInquiry *inquiry, EmActor *actor);
void em_rule_syscall_heavy(EmInquiry *inquiry, EmActor *actor);
void em_rule_failing_syscalls(EmInquiry *inquiry, EmActor *actor);
void em_rule_hot_function(EmInquiry *inquiry, EmActor *actor);
void em_rule_poor_data(EmInquiry *inquiry);

/* Starts a finding of the present rule, which the inquiry owns. `actor` may be NULL, and `nanoseconds` NaN.
 */
EmFinding *em_raise(EmInquiry *inquiry, const EmActor *actor, EmSeverity severity, EmRange range,
                    double nanoseconds, const char *title, ...) G_GNUC_PRINTF(6, 7);
/* Adds a sentence to a finding's evidence or advice. */
void em_add_sentence(char **text, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Asks for those of the parts, such as "off-cpu,sched", that the recording neither has nor has tried for. */
void em_ask_for(const EmInquiry *inquiry, EmFinding *finding, const char *parts);

static inline EmSeverity em_warning_if(gboolean condition) {
  return condition ? EM_SEVERITY_WARNING : EM_SEVERITY_INFO;
}

/* The samples or waits that have all of the `wanted` traits and none of the `unwanted`, added up. Its stack
 * and thread are those of the heaviest. */
EmStackTotal em_stacks_with(const GArray *totals, EmTraits wanted, EmTraits unwanted);
/* "inner ← outer": the innermost named frames, of user space if it has any; to be freed. NULL for none. */
char *em_stack_text(const EmInquiry *inquiry, EmStackId stack);
/* Adds "The heaviest stack is …" to the evidence, if there is one. */
void em_cite_stack(const EmInquiry *inquiry, EmFinding *finding, EmStackId stack);
/* Makes this stay of a thread the finding's item. It may be empty. */
void em_cite_stay(const EmInquiry *inquiry, EmFinding *finding, const EmActor *thread, EmRange stay);
/* The function with the most own weight among the samples with those traits, as a frame, or NULL; `weights`
 * gets its weight and that of the second. */
const EmFrameRow *em_hottest_frame(const EmInquiry *inquiry, const GArray *totals, EmTraits wanted,
                                   double weights[2]);
/* The id that a command takes for the actor. */
gint64 em_actor_id(const EmInquiry *inquiry, const EmActor *actor);

/* Who had the CPU that a thread was waiting for. */
typedef struct {
  double waited, idle; /* Nanoseconds: all that is explained, and the part in which that CPU was idle. */
  EmUtid first;        /* The thread that ran longest, */
  gint64 priority;     /* and its priority. */
  EmRange longest;     /* Of the waits. */
  char *text;          /* "a 1 (60%), b 2 (30%)"; NULL if nobody is known. */
} EmRivals;

/* From the scheduling of the CPUs where the thread ran next. */
EmRivals em_rivals_of(const EmInquiry *inquiry, EmUtid utid, EmRange range);
/* From metrics: the processes that used the most CPU time, selected or not; NULL if there are none. */
char *em_busiest_processes(const EmInquiry *inquiry, EmRange range, EmUpid except);

static inline void em_rivals_clear(EmRivals *rivals) {
  g_free(rivals->text);
}

/* A wait beside an idle CPU tells of missing events or of a quota, and not of load. */
static inline gboolean em_rivals_are_absent(const EmRivals *rivals) {
  return rivals->idle > rivals->waited / 2;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmRivals, em_rivals_clear)
