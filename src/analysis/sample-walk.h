/* The samples that a selection and the stack options leave, each with its thread's state and its weight. All
 * views of a profile are made from these, so their totals agree.
 *
 * A wait (a sample of "off-cpu") that lies partly in the range weighs the part inside. For wall time, waits
 * are joined by the samples of a clock, or by those of cycles, each of which then weighs the sampling period.
 */
#pragma once

#include "analysis/selection.h"
#include "analysis/stack-filter.h"
#include "base/units.h"

/* The state of a wait where the recording has no thread states. */
#define EM_STATE_OFF_CPU "Off CPU"

typedef struct {
  gint64 ts, cpu;
  EmTrackId track;
  EmUtid utid;
  EmStackId stack; /* As it was recorded; the walk's filter says what remains of it. */
  double weight;
  const char *state; /* As in EmStateRow; lasts as long as the recording. */
} EmWalkedSample;

/* What the weights of a walk mean. */
typedef struct {
  EmStringId event; /* 0 without samples. */
  EmStringId waits; /* For wall time the event "off-cpu", and otherwise 0. */
  EmUnit unit;
  gboolean is_summed; /* A row stands for as many samples as it weighs, as in folded stacks. */
  double period;      /* Nanoseconds on a CPU that a sample of cycles stands for; 0 for other events. */
} EmWeighing;

typedef struct EmSampleWalk EmSampleWalk;

/* Borrows `selection`. */
EmSampleWalk *em_sample_walk_new(EmRecording *recording, const EmSelection *selection,
                                 const EmStackOptions *options);
void em_sample_walk_free(EmSampleWalk *walk);
/* Track by track; the sample lasts until the next call. NULL at the end. */
const EmWalkedSample *em_sample_walk_next(EmSampleWalk *walk);

/* Leaves the walk one of `count` parts of the tracks, so that as many threads can share them. */
void em_sample_walk_take_part(EmSampleWalk *walk, guint part, guint count);
/* em_sample_walk_next() in two steps, for a caller that adds samples up first: all that the selection has,
 * and then whether `count` of them with this stack stay. */
const EmWalkedSample *em_sample_walk_next_unjudged(EmSampleWalk *walk);
gboolean em_sample_walk_judge(EmSampleWalk *walk, EmStackId stack, gint64 count);

EmStackFilter *em_sample_walk_filter(EmSampleWalk *walk);
EmWeighing em_sample_walk_weighing(const EmSampleWalk *walk);
/* How many samples have been left out so far for em_stack_is_blank(). */
gint64 em_sample_walk_count_blank(const EmSampleWalk *walk);

/* The event that wall time would join to the waits; 0 if the recording lacks either. */
EmStringId em_wall_time_event(const EmCatalog *catalog);
/* Whether any sample can have a state other than running. */
gboolean em_samples_have_states(const EmCatalog *catalog);
/* em_state_label(), which also knows EM_STATE_OFF_CPU. */
const char *em_sample_state_label(const char *state);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSampleWalk, em_sample_walk_free)
