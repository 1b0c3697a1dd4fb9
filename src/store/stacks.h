/* A recording's stacks as frames, derived from the raw stacks and what is known of their locations.
 *
 * A sample's stack id is the same in both, whatever the symbols: the nodes that inlining adds come after the
 * raw ones. Entry 0 of each array stands for "none". Loaded at first use, in time and memory linear in the
 * number of distinct stacks. */
#pragma once

#include "store/recording.h"

typedef struct {
  EmStackId parent;
  guint32 frame;
} EmStackNode;

typedef struct EmStacks {
  EmStackNode *nodes;
  guint32 node_count;
  EmFrameRow *frames;
  guint32 frame_count;
  guint8 *is_blank; /* By the stack of a sample: no frame has a function or an address. */
} EmStacks;

/* Lives as long as the recording. */
const EmStacks *em_recording_stacks(EmRecording *recording);
/* A new array of EmLocationRow by id, which has every location of a frame. */
GArray *em_recording_read_locations(EmRecording *recording);
