/* The threads of a snapshot, or the records of diagnose-tools, grouped by their stacks. */
#pragma once

#include "analysis/selection.h"
#include "analysis/stack-filter.h"
#include "store/snapshot.h"

typedef enum { EM_STEP_KERNEL, EM_STEP_USER, EM_STEP_THREAD, EM_STEP_NOTE, EM_STEP_PROCESS } EmStepKind;

/* A frame. Texts other than the name may be NULL. */
typedef struct {
  EmStepKind kind;
  const char *name, *library, *file;
  gint64 line, address;
  EmFrameFlags flags;
} EmStep;

/* One thread at one moment. What the source does not say is NULL or EM_UNKNOWN. */
typedef struct {
  EmUtid utid;
  gint64 ts, realtime, pid, tid, inner_pid, inner_tid;
  const char *name, *state, *cgroup, *title;
  guint32 gaps;        /* A bit for each EmStackGap. */
  const GArray *steps; /* EmStep, innermost first, up to but without the cgroup. */
  guint32 group;
} EmThreadLook;

/* Looks with the same code on their stacks. They stand side by side. */
typedef struct {
  guint32 first, count;
} EmLookGroup;

/* It does not change once it is built. */
typedef struct {
  EmRecording *recording;
  GArray *looks;  /* EmThreadLook, by group, tid and time. */
  GArray *groups; /* EmLookGroup, the largest first. */

  /* Private. */
  EmStackFilter *names;
  GStringChunk *texts;
  GPtrArray *paths;
} EmLooks;

/* `selection` may be NULL. */
EmLooks *em_looks_new(EmRecording *recording, const EmSelection *selection);
void em_looks_free(EmLooks *looks);

static inline const EmThreadLook *em_looks_get(const EmLooks *looks, guint32 index) {
  return &g_array_index(looks->looks, EmThreadLook, index);
}

static inline EmLookGroup em_looks_group(const EmLooks *looks, guint32 index) {
  return g_array_index(looks->groups, EmLookGroup, index);
}

static inline const EmStep *em_look_step(const EmThreadLook *look, guint index) {
  return &g_array_index(look->steps, EmStep, index);
}

/* The results of these three are to be freed, and NULL for nothing. */
/* The local time, to the microsecond. */
char *em_look_time(const EmThreadLook *look);
/* The translated reasons for these gaps, as sentences. */
char *em_gaps_explain(guint32 gaps);
/* "lock.c:41 (libpool.so)", as far as that is known. */
char *em_step_place(const EmStep *step);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmLooks, em_looks_free)
