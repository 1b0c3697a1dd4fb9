/* What the user is asking about: a time range, and sets of processes, threads and CPUs. It belongs to the
 * recording, and every analysis takes it. An empty set means all. */
#pragma once

#include "store/recording.h"

typedef enum { EM_PICK_PROCESS, EM_PICK_THREAD, EM_PICK_CPU } EmPickKind;

typedef struct {
  EmPickKind kind;
  guint32 id; /* A upid, a utid or a CPU's number. */
} EmPick;

static inline gboolean em_pick_equal(EmPick a, EmPick b) {
  return a.kind == b.kind && a.id == b.id;
}

/* Sets of picks: arrays of EmPick, in the order in which they were added. */
GArray *em_picks_new(void);
gboolean em_picks_have(const GArray *picks, EmPick pick);
void em_picks_set(GArray *picks, EmPick pick, gboolean is_in);
gboolean em_picks_equal(const GArray *a, const GArray *b);

typedef enum {
  EM_LANE_CPU,
  EM_LANE_FREQUENCY,
  EM_LANE_IDLE,
  EM_LANE_STATE,
  EM_LANE_CALL, /* Nested calls, marks and asynchronous slices. */
  EM_LANE_SAMPLE,
  EM_LANE_METRIC,
  EM_LANE_COUNTER,
} EmLaneKind;

/* Names a lane of the timeline, with all its levels. A lane of the whole system is that of process 0. */
typedef struct {
  EmLaneKind kind;
  EmPick owner;
  guint32 detail; /* A counter's name, or a metric; otherwise 0. */
} EmLaneKey;

typedef struct {
  EmLaneKey key;
  gboolean is_ticked;
} EmBoxLane;

int em_lane_key_compare(const EmLaneKey *a, const EmLaneKey *b);
/* For a track of metrics, `detail` is left 0. */
EmLaneKey em_lane_key_of_track(const EmCatalog *catalog, const EmTrack *track);

typedef struct {
  EmRange range;    /* EM_ALL_TIME if none is chosen. */
  GArray *picks;    /* EmPick */
  EmStringId event; /* Whose samples count; 0 for the main one. */
  /* EmBoxLane, ordered by key: the lanes under a box drawn on the timeline; empty without one. It is shared
   * between copies, and never changed. Only the functions of the box, below, heed it. */
  GArray *box;
} EmSelection;

EmSelection *em_selection_new(void);
EmSelection *em_selection_copy(const EmSelection *selection);
void em_selection_free(EmSelection *selection);
gboolean em_selection_equal(const EmSelection *a, const EmSelection *b);

static inline gboolean em_selection_has_range(const EmSelection *selection) {
  return selection->range.from != G_MININT64 || selection->range.to != G_MAXINT64;
}

/* The chosen range within the recording, or all of the recording. */
EmRange em_selection_span(const EmSelection *selection, const EmRecording *recording);

void em_selection_add(EmSelection *selection, EmPick pick);
gboolean em_selection_has_pick(const EmSelection *selection, EmPick pick);
gboolean em_selection_has_kind(const EmSelection *selection, EmPickKind kind);

/* A thread is in if it or its process is picked, and a process only if it is picked itself. */
gboolean em_selection_has_thread(const EmSelection *selection, const EmCatalog *catalog, EmUtid utid);
gboolean em_selection_has_process(const EmSelection *selection, EmUpid upid);
gboolean em_selection_has_cpu(const EmSelection *selection, gint64 cpu);
/* For a track of a thread or of a process. */
gboolean em_selection_has_track(const EmSelection *selection, const EmCatalog *catalog, const EmTrack *track);

/* Takes `lanes` (EmBoxLane, in any order, perhaps repeated). NULL removes the box. */
void em_selection_set_box(EmSelection *selection, GArray *lanes);
static inline gboolean em_selection_has_box(const EmSelection *selection) {
  return selection->box->len > 0;
}
/* NULL if the lane is not under the box. */
const EmBoxLane *em_selection_find_lane(const EmSelection *selection, EmLaneKey key);
void em_selection_tick(EmSelection *selection, EmLaneKey key, gboolean is_ticked);
/* The same for many (EmLaneKey). */
void em_selection_tick_all(EmSelection *selection, const GArray *keys, gboolean is_ticked);
/* Whether a lane of that kind is ticked. Without a box, all are. */
gboolean em_selection_covers_kind(const EmSelection *selection, EmLaneKind kind);
/* For a track of any kind: whether its lane is ticked, or, without a box, whether its CPU, thread or process
 * is in the selection. Samples also have lanes by CPU: see em_selection_of_lanes(). */
gboolean em_selection_covers_track(const EmSelection *selection, const EmCatalog *catalog,
                                   const EmTrack *track);
/* A copy without the box, which picks the owners of the ticked lanes of one kind instead, for analyses that
 * know only picks. It means something only if em_selection_covers_kind(). */
EmSelection *em_selection_of_lanes(const EmSelection *selection, EmLaneKind kind);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSelection, em_selection_free)
