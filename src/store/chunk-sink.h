/* Turns buffers of rows into chunks in the file, on a thread of its own: sorting, summarising,
 * compressing and inserting overlap with decoding the input. The queue is bounded, so a slow disk slows the
 * producer instead of filling memory. */
#pragma once

#include "store/catalog.h"
#include "store/database.h"

typedef struct EmChunkSink EmChunkSink;

/* The sink uses `db` from em_chunk_sink_push() until em_chunk_sink_drain() returns. */
EmChunkSink *em_chunk_sink_new(sqlite3 *db, GError **error);

typedef struct {
  guint8 *bytes;
  guint32 size, count;
  gboolean is_plain; /* Otherwise they are packed. */
} EmChunkRows;

/* Takes the bytes of `rows`, which are the track's last. */
void em_chunk_sink_push(EmChunkSink *sink, EmTrackId id, const EmTrack *track, EmChunkRows rows);
/* Waits until all is written, and reports the first failure. */
gboolean em_chunk_sink_drain(EmChunkSink *sink, GError **error);
/* Whether a write has failed; does not wait. */
gboolean em_chunk_sink_has_failed(EmChunkSink *sink);
void em_chunk_sink_free(EmChunkSink *sink);
