/* How a recording holds what threads were doing: a snapshot, or the records of diagnose-tools.
 *
 * Each look at a thread is a sample of EM_SNAPSHOT. Its stack has, outside the code, frames that tell whose
 * it is: the cgroup, the chain of processes, and the thread. Where its time is known, it also is an instant
 * of the category EM_SNAPSHOT, whose arguments are the other facts. */
#pragma once

#include "store/catalog.h"

/* The event, the category, and the key of a property that such a recording has. */
#define EM_SNAPSHOT "snapshot"

/* The libraries of the frames that are not code. */
#define EM_CONTEXT_CGROUP "[cgroup]"
#define EM_CONTEXT_PROCESS "[process]"
#define EM_CONTEXT_THREAD "[thread]"
#define EM_CONTEXT_NOTE "[note]"
/* A cgroup's frame is named "CGROUP:[/path]". */
#define EM_CGROUP_PREFIX "CGROUP:["

/* The keys of the arguments. A gap's kind is one too. */
#define EM_ARGUMENT_STATE "state"
#define EM_ARGUMENT_INNER_PID "inner_pid"
#define EM_ARGUMENT_INNER_TID "inner_tid"

/* Why a stack is not whole. */
typedef enum {
  EM_GAP_KERNEL_DENIED,
  EM_GAP_KERNEL_UNSUPPORTED,
  EM_GAP_USER_DENIED,
  EM_GAP_EXITED,
  EM_GAP_MEMORY_LOCKED,
  EM_GAP_UNINTERRUPTIBLE,
  EM_GAP_SPARED,
  EM_GAP_TRACED,
  EM_GAP_LATE,
  EM_GAP_PROCESSOR,
  EM_GAP_TOO_DEEP,
  EM_GAP_NO_RULE,
  EM_GAP_NO_FILE,
  EM_N_GAPS
} EmStackGap;

typedef struct {
  const char *kind;    /* Public, as a warning's is. */
  const char *message; /* Marked with N_(), and without a full stop. */
} EmGapWords;

extern const EmGapWords em_gap_words[EM_N_GAPS];

static inline gboolean em_catalog_is_snapshot(const EmCatalog *catalog) {
  return em_catalog_get(catalog, EM_SNAPSHOT) != NULL;
}

/* Whether a frame of this library, which may be NULL, is not code. */
gboolean em_library_is_context(const char *library);
