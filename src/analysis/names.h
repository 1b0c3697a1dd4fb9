/* What things are called, the same on every page and on the command line. */
#pragma once

#include "analysis/selection.h"

/* NULL where the source gives none. */
const char *em_process_name(const EmCatalog *catalog, EmUpid upid);
const char *em_thread_name(const EmCatalog *catalog, EmUtid utid);

/* "nginx 4120" or "CPU 3"; to be freed. */
char *em_pick_label(const EmCatalog *catalog, EmPick pick);

/* A track's thread, or else its process. */
static inline EmPick em_track_owner(const EmTrack *track) {
  return track->utid ? (EmPick){EM_PICK_THREAD, track->utid} : (EmPick){EM_PICK_PROCESS, track->upid};
}

typedef enum {
  EM_STATE_CLASS_RUNNING,
  EM_STATE_CLASS_RUNNABLE,
  EM_STATE_CLASS_BLOCKED,
  EM_STATE_CLASS_SLEEPING,
  EM_STATE_CLASS_HELD, /* By another thread, which has its lock or its message. */
  EM_STATE_CLASS_OTHER
} EmStateClass;

/* What tables call the state of a thread while events are missing. */
#define EM_STATE_UNKNOWN "Unknown"

/* Then states have its names, and higher priorities run first. */
gboolean em_is_of_qnx(const EmCatalog *catalog);

EmStateClass em_state_class(const char *state);
/* "Uninterruptible sleep" for "D"; an unknown state stays as it is. */
const char *em_state_label(const char *state);
