/* The lanes of a timeline, top to bottom: CPUs; groups for their frequencies, their idle states, other
 * counters and samples; then a group for each process, the busiest first. A thread whose process is unknown
 * is a group of its own. Any thread may read lanes once they are built. */
#pragma once

#include "analysis/digest.h"
#include "analysis/timeline/lanes/samples.h"

typedef enum {
  EM_FORM_HEAD,      /* Of a group. */
  EM_FORM_INTERVALS, /* Runs, states, or one level of calls. */
  EM_FORM_COUNTER,
  EM_FORM_METRIC,
  EM_FORM_SAMPLES, /* That of the whole system is the head of those of the CPUs. */
  EM_FORM_CHART,   /* The stacks of the lane above it, in time order. */
} EmLaneForm;

typedef struct {
  EmLaneForm form;
  EmLaneKey key;   /* A process's head has the kind EM_LANE_STATE. */
  EmTrackId track; /* 0 for heads and samples. */
  guint32 members; /* Of a head: how many lanes follow that belong to it. */
  guint32 levels;  /* Of the first level of calls: how many deeper ones follow. */
  guint32 depth;   /* Above 0 it continues the lane above it. */
  gboolean is_member, is_pinned;
  gboolean is_hidden; /* It is there only to be pinned. */
  gboolean has_chart, shows_usage;
  double low, high; /* Of a counter or metric, over the whole recording. */
  gint64 since;     /* Of a CPU: its first switch. What ran before that is unknown. */
  const EmSampleSeries *series;
  GArray *readings; /* See em_lane_readings(). */
} EmLane;

/* What the user has done to the lanes. All may be NULL. */
typedef struct {
  char *filter;           /* Part of the name of a lane or of its group. */
  GArray *pins;           /* EmLaneKey */
  GArray *charts;         /* EmLaneKey of the lanes of samples that show their flame chart. */
  GArray *wanted;         /* EmLaneKey of lanes that are shown whatever is filtered or picked. */
  EmSampleIndex *samples; /* An index to use again if it fits; building leaves the one that it used. */
} EmLaneOptions;

EmLaneOptions *em_lane_options_copy(const EmLaneOptions *options);
void em_lane_options_clear(EmLaneOptions *options);
gboolean em_lane_keys_have(const GArray *keys, EmLaneKey key);
/* Makes the array if there is none. */
void em_lane_keys_set(GArray **keys, EmLaneKey key, gboolean is_in);

/* Whether there is anything to put in lanes. */
gboolean em_lanes_are_available(const EmRecording *recording);
/* EmLane, for the selection's CPUs, processes and threads. Samples are shown as CPU usage unless the
 * selection names an event. */
GArray *em_lanes_build(const EmDigest *digest, const EmSelection *selection);
GArray *em_lanes_build_with(const EmDigest *digest, const EmSelection *selection, EmLaneOptions *options);

static inline gboolean em_lane_has_owner(const EmLane *lane) {
  return lane->key.owner.kind != EM_PICK_PROCESS || lane->key.owner.id != 0;
}

/* To be freed. */
char *em_lane_label(const EmCatalog *catalog, const EmLane *lane);
/* What tells it from the other lanes with that label, such as "slices"; may be NULL. */
const char *em_lane_role(const EmCatalog *catalog, const EmLane *lane);
/* A reading of a counter, with its unit. To be freed. */
char *em_counter_format(const EmCatalog *catalog, const EmTrack *track, double value);

typedef struct {
  gint64 from, to;
  double value;
} EmReading;

/* EmReading of a metric's lane, in time order; read at first use. */
const GArray *em_lane_readings(const EmLane *lane, EmRecording *recording);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmLaneOptions, em_lane_options_clear)
