/* Track events between their reading, which resolves all that depends on the sequence, and their turn in
 * time. */
#pragma once

#include "import/proto/perfetto.h"

/* The fields of a track descriptor that describe a task. */
enum { EM_DESCRIPTOR_PROCESS = 3, EM_DESCRIPTOR_THREAD };

/* The phase of a counter track's value. */
#define EM_PHASE_VALUE '='

/* What a track descriptor says. */
typedef struct {
  guint64 parent;
  gint64 pid, tid; /* Its own; negative for a track that is no process or thread. */
  EmStringId name;
  double multiplier;
  gboolean is_incremental, is_thread_clock;
  EmStringId counter_name; /* Once it has had a value: its name, made unique in its process. */
} EmDescribedTrack;

/* Nested slices that belong to no thread. */
typedef struct {
  EmUpid upid;
  EmStringId name;
  guint32 depth;
} EmAsyncNest;

/* A flow that leads to a thread's next slice. */
typedef struct {
  EmUtid utid;
  guint64 id;
} EmWaitingFlow;

struct EmPerfettoTracks {
  GArray *described;     /* EmDescribedTrack; the first stands for unknown ones. */
  EmIdMap by_uuid;       /* To an index of `described`. */
  GArray *nests;         /* EmAsyncNest */
  EmIdMap nest_indexes;  /* From a uuid or an old event's id to an index of `nests`, and one more. */
  EmIdMap counter_names; /* From a upid and a name to the number of tracks that have them. */
  EmIdMap threads;       /* By pid and tid. */
  GArray *waiting_flows; /* EmWaitingFlow */
};

typedef enum { EM_FLOW_START, EM_FLOW_STEP, EM_FLOW_BRANCH, EM_FLOW_END } EmFlowPart;

typedef struct __attribute__((packed)) {
  guint64 id;
  guint8 part; /* EmFlowPart */
} EmEventFlow;

/* In the queue it is followed by its flows, and then by its arguments as keys and values, each ended by a
 * NUL. */
typedef struct {
  guint64 track; /* 0 for an event on `tid` or `pid`, or without these for a global one. */
  union {
    guint64 id; /* Of old asynchronous events and flows, with its scope. */
    double value;
  };
  gint32 pid, tid; /* Negative if unknown. */
  EmStringId name, category;
  guint32 flow_count;
  char phase;      /* As in Chrome's JSON, which tells the new types too: B, E and i. */
  guint8 encloses; /* A flow's end belongs to the open slice, not the next. */
} EmTrackEvent;

static inline EmDescribedTrack *em_described_track(const EmPerfetto *trace, guint64 uuid) {
  return &g_array_index(trace->tracks->described, EmDescribedTrack,
                        em_id_map_get(&trace->tracks->by_uuid, uuid));
}

/* One number for two, as good as unique. */
static inline guint64 em_mix_ids(guint64 first, guint64 second) {
  first = (first + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
  return (first ^ first >> 31) * G_GUINT64_CONSTANT(0xbf58476d1ce4e5b9) + second;
}
