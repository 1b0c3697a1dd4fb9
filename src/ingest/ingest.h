/* What a decoder talks to. Decoders only decode: the trackers gathered here own all state, and turn events
 * into rows. Each has its own header. */
#pragma once

#include "base/id-map.h"
#include "ingest/warnings.h"
#include "store/writer.h"

typedef struct {
  EmWriter *writer;
  EmCatalog *catalog;
  EmWarnings warnings;
  gint64 first_ts, last_ts; /* first_ts > last_ts while no time was seen. */

  struct EmThreads *threads;
  struct EmThreads *event_threads; /* For the kernel's events: `threads` itself, or a peer of it. */
  struct EmSched *sched;
  struct EmSlices *slices;
  struct EmFlows *flows;
  struct EmSamples *samples;
  EmIdMap cpu_counters, process_counters;
} EmIngest;

/* Errors of these four give the bare cause. */
EmIngest *em_ingest_new(const char *path, EmWriteMode mode, GError **error);
/* For a live recording: makes what has come so far readable. */
gboolean em_ingest_commit(EmIngest *ingest, GError **error);
/* Closes what is still open and completes the file. */
gboolean em_ingest_finish(EmIngest *ingest, GError **error);
void em_ingest_free(EmIngest *ingest);

static inline gboolean em_time_is_valid(gint64 ts) {
  return ts >= 0 && ts < EM_TIME_MAX;
}

/* Widens the recording to hold `ts`. Decoders call this for every event, with valid times only. */
static inline void em_ingest_note_time(EmIngest *ingest, gint64 ts) {
  ingest->first_ts = MIN(ingest->first_ts, ts);
  ingest->last_ts = MAX(ingest->last_ts, ts);
}

static inline EmStringId em_ingest_text(EmIngest *ingest, EmSpan text) {
  return em_strings_intern(ingest->catalog->strings, text);
}

/* Says that the clock called `name` read `value` at `ts`. */
void em_ingest_clock(EmIngest *ingest, const char *name, gint64 ts, gint64 value);

/* A reading of a counter that belongs to a process or, with `upid` 0, to a CPU or the machine. */
void em_ingest_counter(EmIngest *ingest, EmStringId name, gint32 cpu, EmUpid upid, EmCounterRow row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmIngest, em_ingest_free)
