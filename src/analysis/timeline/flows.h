/* What lies across the lanes of a timeline: flows from one slice to another, and gaps where events are
 * missing. The work depends on what is found, not on the size of the recording. */
#pragma once

#include "store/recording.h"

/* Fills `flows` with the EmFlowRow that overlap the range; both tracks of each exist. If there are more than
 * `most`, it leaves none and returns FALSE. */
gboolean em_flows_find(EmRecording *recording, EmRange range, guint most, GArray *flows);
/* Fills `flows` with the first `most` that leave or reach a track in the range, its end included. */
void em_flows_of_track(EmRecording *recording, EmTrackId track, EmRange range, guint most, GArray *flows);

typedef struct {
  gint64 cpu;
  EmRange range;
} EmGap;

/* Fills `gaps` with an EmGap for each that overlaps the range, by CPU and then by time. Gaps of one CPU that
 * are at most `grain` apart become one. What a thread did meanwhile is a stay whose state is 0. */
void em_gaps_find(EmRecording *recording, EmRange range, gint64 grain, GArray *gaps);
