#include "analysis/digest.h"

#include "analysis/events.h"
#include "store/listing.h"
#include "store/query.h"

#include <math.h>

int em_shift_for(EmRange range, double parts) {
  const double width = (double)(range.to - range.from) / MAX(parts, 1);
  return width < 2 ? 0 : MIN(ilogb(width), EM_MAX_SHIFT);
}

/* Adds `height` to the bins from `start` to `end`, in part where they are covered in part. */
static void add_heat(EmDigest *digest, gint64 start, gint64 end, double height) {
  const EmRange span = em_recording_span(digest->recording);
  const double scale = EM_HEAT_BINS / (double)(span.to - span.from);
  const double left = (double)(CLAMP(start, span.from, span.to) - span.from) * scale,
               right = (double)(CLAMP(end, span.from, span.to) - span.from) * scale;
  for (int bin = (int)left; bin < right && bin < EM_HEAT_BINS; bin++)
    digest->heat[bin] += height * (MIN(right, bin + 1) - MAX(left, bin));
}

static void add_track_heat(EmDigest *digest, EmTrackId id, int shift, GArray *buckets) {
  const EmTrackKind kind = em_catalog_track(digest->catalog, id)->kind;
  const gint64 width = G_GINT64_CONSTANT(1) << shift;
  em_query_zoom(digest->recording, id, EM_ALL_TIME, shift, buckets);
  for (guint i = 0; i < buckets->len; i++) {
    const EmSummary *bucket = &g_array_index(buckets, EmSummary, i);
    const gint64 start = bucket->ts & ~(width - 1);
    if (kind == EM_TRACK_COUNTER)
      add_heat(digest, bucket->ts, i + 1 < buckets->len ? bucket[1].ts : G_MAXINT64, bucket->max);
    else if (kind == EM_TRACK_SAMPLE)
      add_heat(digest, start, start + width, (double)bucket->count);
    else
      add_heat(digest, start, bucket->dur < 0 ? G_MAXINT64 : start + CLAMP(bucket->busy, 0, EM_TIME_MAX), 1);
  }
}

/* The best measure of load that the recording has. */
static EmTrackKind choose_measure(const EmCatalog *catalog) {
  static const EmTrackKind kinds[] = {EM_TRACK_SCHED, EM_TRACK_METRIC, EM_TRACK_SAMPLE};
  for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (em_catalog_count_rows(catalog, kinds[i]) > 0)
      return kinds[i];
  return EM_TRACK_SPAN;
}

/* `scores` has one for each process, and then one for each thread. */
static void measure(EmDigest *digest, double *scores) {
  const EmCatalog *catalog = digest->catalog;
  const EmTrackKind kind = choose_measure(catalog);
  const EmStringId event = em_events_choose(catalog, NULL);
  /* A few samples in many buckets would be a comb rather than a load. */
  const double parts = kind == EM_TRACK_SAMPLE
                           ? CLAMP((double)em_catalog_count_rows(catalog, kind) / 16, 16, EM_HEAT_BINS)
                           : EM_HEAT_BINS;
  const int shift = em_shift_for(em_recording_span(digest->recording), parts);
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    /* A thread 0 whose slices are on no CPU is an ordinary one of a JSON trace. */
    const gboolean is_idle =
        em_catalog_is_idle(catalog, track->utid) && (kind != EM_TRACK_SPAN || track->cpu != EM_NO_CPU);
    const gboolean counts =
        track->kind == kind && !is_idle && (kind != EM_TRACK_SAMPLE || track->name == event);
    if (kind == EM_TRACK_METRIC ? track->kind == EM_TRACK_COUNTER &&
                                      g_strcmp0(em_catalog_text(catalog, track->name), EM_COUNTER_LOAD) == 0
                                : counts && track->depth == 0)
      add_track_heat(digest, id, shift, buckets);
    if (counts && kind == EM_TRACK_METRIC && !track->utid) {
      EmRollup rollup;
      em_query_rollup(digest->recording, id, EM_ALL_TIME, &rollup);
      scores[track->upid] = rollup.sum.values[EM_METRIC_CPU] + rollup.peak.values[EM_METRIC_RSS];
    } else if (counts && kind != EM_TRACK_METRIC) {
      digest->activity[track->utid] += (double)track->rows;
    }
  }
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmThread *thread = em_catalog_thread(catalog, utid);
    if (!em_catalog_is_idle(catalog, utid))
      digest->activity[utid] += (double)thread->running;
    scores[thread->upid ? thread->upid : em_catalog_count(catalog, EM_PROCESSES) + utid] +=
        digest->activity[utid];
  }
}

/* A task and a report say what they hold, but a trace does not. */
static guint32 find_absent_metrics(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  if (em_catalog_get(catalog, EM_KEY_COLLECT) || em_catalog_get(catalog, EM_KEY_REPORTED))
    return 0;
  guint32 absent = (1U << EM_N_METRICS) - 1;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    if (em_catalog_track(catalog, id)->kind != EM_TRACK_METRIC)
      continue;
    EmRollup rollup;
    em_query_rollup(recording, id, EM_ALL_TIME, &rollup);
    for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
      if (rollup.known.values[metric] > 0)
        absent &= ~(1U << metric);
  }
  return absent;
}

gboolean em_digest_offers(const EmDigest *digest, const EmTableSpec *spec) {
  guint32 metrics = 0;
  for (EmMetric metric = 0; spec->kinds == 1U << EM_TRACK_METRIC && metric < EM_N_METRICS; metric++)
    for (guint column = 0; column < spec->column_count; column++)
      if (g_str_equal(spec->columns[column].key, em_metric_name(metric)))
        metrics |= 1U << metric;
  return em_table_spec_is_available(spec, digest->recording) &&
         (!metrics || metrics & ~digest->absent_metrics);
}

static gint compare_scores(gconstpointer a, gconstpointer b, gpointer data) {
  const double *scores = data, first = scores[*(const guint32 *)a], second = scores[*(const guint32 *)b];
  return (first < second) - (first > second);
}

EmDigest *em_digest_new(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const guint32 processes = em_catalog_count(catalog, EM_PROCESSES),
                threads = em_catalog_count(catalog, EM_THREADS);
  EmDigest *digest = g_atomic_rc_box_new0(EmDigest);
  digest->recording = em_recording_ref(recording);
  digest->catalog = catalog;
  digest->is_growing = em_catalog_get(catalog, EM_KEY_COLLECT) && !em_catalog_get(catalog, EM_KEY_END_REASON);
  digest->absent_metrics = find_absent_metrics(recording);
  digest->activity = g_new0(double, threads);
  digest->process_rank = g_new0(guint32, processes + threads);
  digest->thread_rank = digest->process_rank + processes;
  g_autofree double *scores = g_new0(double, processes + threads);
  g_autofree guint32 *order = g_new(guint32, processes + threads);
  measure(digest, scores);

  for (guint32 i = 0; i < processes + threads; i++)
    order[i] = i;
  g_qsort_with_data(order, (gint)(processes + threads), sizeof *order, compare_scores, scores);
  for (guint32 i = 0; i < processes + threads; i++)
    digest->process_rank[order[i]] = i;
  for (EmUtid utid = 1; utid < threads; utid++)
    if (em_catalog_thread(catalog, utid)->upid)
      digest->thread_rank[utid] = digest->process_rank[em_catalog_thread(catalog, utid)->upid];

  double peak = G_MINDOUBLE;
  for (int bin = 0; bin < EM_HEAT_BINS; bin++)
    peak = MAX(peak, digest->heat[bin]);
  for (int bin = 0; bin < EM_HEAT_BINS; bin++)
    digest->heat[bin] /= peak;
  return digest;
}

static void clear(gpointer data) {
  EmDigest *digest = data;
  g_free(digest->activity);
  g_free(digest->process_rank);
  em_recording_unref(digest->recording);
}

EmDigest *em_digest_ref(EmDigest *digest) {
  return g_atomic_rc_box_acquire(digest);
}

void em_digest_unref(EmDigest *digest) {
  g_atomic_rc_box_release_full(digest, clear);
}
