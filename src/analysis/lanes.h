/* The lanes of a timeline, top to bottom: CPUs, their counters, then a group for each process, the busiest
 * first. A thread whose process is unknown is a group of its own. */
#pragma once

#include "analysis/digest.h"

typedef struct {
  EmTrackId track; /* 0 for a group's head. */
  EmPick owner;
  gboolean has_owner;
  guint32 members; /* Of a group's head: how many lanes follow that belong to it. */
  gboolean is_member;
  gboolean is_continued; /* A deeper level of the lane above it. */
  double low, high;      /* Of a counter, over the whole recording. */
} EmLane;

/* Whether there is anything to put in lanes. */
gboolean em_lanes_are_available(const EmRecording *recording);
/* EmLane, for the selection's CPUs, processes and threads. */
GArray *em_lanes_build(const EmDigest *digest, const EmSelection *selection);
/* To be freed. */
char *em_lane_label(const EmCatalog *catalog, const EmLane *lane);
/* A reading of a counter, with its unit. To be freed. */
char *em_counter_format(const EmCatalog *catalog, const EmTrack *track, double value);
