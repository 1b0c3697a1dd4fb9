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

typedef struct {
  EmRange range;    /* EM_ALL_TIME if none is chosen. */
  GArray *picks;    /* EmPick */
  EmStringId event; /* Whose samples count; 0 for the main one. */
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

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSelection, em_selection_free)
