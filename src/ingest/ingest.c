#include "ingest/ingest.h"

#include "ingest/flows.h"
#include "ingest/samples.h"
#include "ingest/sched.h"
#include "ingest/slices.h"
#include "ingest/threads.h"
#include "store/listing.h"

EmIngest *em_ingest_new(const char *path, EmWriteMode mode, GError **error) {
  EmWriter *writer = em_writer_new(path, mode, error);
  if (!writer)
    return NULL;
  EmIngest *ingest = g_new0(EmIngest, 1);
  ingest->writer = writer;
  ingest->catalog = ingest->warnings.catalog = em_writer_catalog(writer);
  ingest->first_ts = G_MAXINT64;
  ingest->last_ts = G_MININT64;
  ingest->threads = ingest->event_threads = em_threads_new(ingest->catalog);
  ingest->sched = em_sched_new(ingest);
  ingest->slices = em_slices_new(ingest);
  ingest->flows = em_flows_new(ingest);
  ingest->samples = em_samples_new(ingest);
  return ingest;
}

void em_ingest_free(EmIngest *ingest) {
  em_id_map_clear(&ingest->cpu_counters);
  em_id_map_clear(&ingest->process_counters);
  em_samples_free(ingest->samples);
  em_flows_free(ingest->flows);
  em_slices_free(ingest->slices);
  em_sched_free(ingest->sched);
  if (ingest->event_threads != ingest->threads)
    em_threads_free(ingest->event_threads);
  em_threads_free(ingest->threads);
  em_writer_free(ingest->writer);
  g_free(ingest);
}

static void save_span(EmIngest *ingest) {
  if (ingest->first_ts > ingest->last_ts)
    return;
  em_catalog_set_int(ingest->catalog, EM_KEY_START, ingest->first_ts);
  em_catalog_set_int(ingest->catalog, EM_KEY_END, ingest->last_ts);
}

gboolean em_ingest_commit(EmIngest *ingest, GError **error) {
  em_samples_commit(ingest->samples);
  save_span(ingest);
  return em_writer_commit(ingest->writer, error);
}

gboolean em_ingest_finish(EmIngest *ingest, GError **error) {
  em_sched_finish(ingest->sched);
  em_slices_finish(ingest->slices);
  em_samples_finish(ingest->samples);
  if (em_catalog_count(ingest->catalog, EM_TRACKS) == 1 &&
      !em_catalog_get(ingest->catalog, EM_KEY_PROCESSES) && !em_catalog_get(ingest->catalog, EM_KEY_SYSTEM))
    em_warn(&ingest->warnings, EM_WARN_NO_ROWS, 1);
  save_span(ingest);
  return em_writer_finish(ingest->writer, error);
}

void em_ingest_clock(EmIngest *ingest, const char *name, gint64 ts, gint64 value) {
  const guint32 id = em_catalog_add(ingest->catalog, EM_CLOCKS);
  *em_catalog_clock(ingest->catalog, id) = (EmClock){ts, value, em_ingest_text(ingest, em_span(name))};
}

void em_ingest_counter(EmIngest *ingest, EmStringId name, gint32 cpu, EmUpid upid, EmCounterRow row) {
  EmIdMap *tracks = upid ? &ingest->process_counters : &ingest->cpu_counters;
  const guint64 key = em_pair(name, upid ? upid : (guint32)cpu);
  EmTrackId track = em_id_map_get(tracks, key);
  if (!track) {
    track = em_writer_add_track(ingest->writer,
                                &(EmTrack){.kind = EM_TRACK_COUNTER, .cpu = cpu, .upid = upid, .name = name});
    em_id_map_set(tracks, key, track);
  }
  em_writer_append(ingest->writer, track, &row, sizeof row);
}
