/* Writes looks at threads, as store/snapshot.h describes them. */
#pragma once

#include "ingest/samples.h"
#include "store/snapshot.h"

/* Ids and texts are 0 where the source does not say. */
typedef struct {
  gint64 ts; /* Or EM_UNKNOWN. */
  EmUtid utid;
  gint64 inner_pid, inner_tid;
  char state;
  guint32 gaps;     /* A bit for each EmStackGap. */
  EmStringId title; /* What made the source look. */
  EmStringId cgroup;
} EmLook;

/* A frame that is not code. `library` is one of the EM_CONTEXT_ names. */
EmLocationId em_snapshot_context(EmIngest *ingest, const char *library, EmStringId name);
/* `frames` are EmLocationId, innermost first, up to but without the cgroup. */
void em_snapshot_add(EmIngest *ingest, const EmLook *look, const GArray *frames);
