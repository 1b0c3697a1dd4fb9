/* The store at full size: 100 million scheduling and state rows for 10,000 threads on 64 CPUs.
 *
 *     bench-store write FILE
 *     bench-store read FILE
 *
 * Threads are picked at random, with some far busier than others, and run for random times. */
#include "store/query.h"
#include "store/writer.h"

#include <stdio.h>
#include <sys/resource.h>

#define ROWS 100000000
#define ROWS_PER_SWITCH 4
#define THREADS 10000
#define THREADS_PER_PROCESS 10
#define CPUS 64
#define LANES 40
#define PIXELS 1600
#define PAN_STEPS 100

static double milliseconds_since(gint64 start) {
  return (double)(g_get_monotonic_time() - start) / 1000;
}

static double peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1024;
}

/* CPU n has track n + 1, and thread n track CPUS + n. */
static void add_tracks(EmWriter *writer, EmStringId sleeping) {
  EmCatalog *catalog = em_writer_catalog(writer);
  for (int cpu = 0; cpu < CPUS; cpu++)
    em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_SCHED, .cpu = cpu});
  for (EmUtid utid = 1, upid = 0; utid <= THREADS; utid++) {
    if (utid % THREADS_PER_PROCESS == 1)
      em_catalog_process(catalog, upid = em_catalog_add(catalog, EM_PROCESSES))->pid = utid;
    *em_catalog_thread(catalog, em_catalog_add(catalog, EM_THREADS)) = (EmThread){.tid = utid, .upid = upid};
    em_writer_add_track(
        writer, &(EmTrack){.kind = EM_TRACK_STATE, .cpu = EM_NO_CPU, .utid = utid, .blank = sleeping});
  }
}

static void add_rows(EmWriter *writer) {
  static gint64 asleep_since[THREADS + 1];
  gint64 clocks[CPUS] = {0};
  EmCatalog *catalog = em_writer_catalog(writer);
  const EmStringId running = em_strings_intern(catalog->strings, em_span(EM_STATE_RUNNING)),
                   runnable = em_strings_intern(catalog->strings, em_span("R")),
                   sleeping = em_strings_intern(catalog->strings, em_span("S"));
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  add_tracks(writer, sleeping);
  for (gint64 rows = 0, cpu = 0; rows < ROWS; cpu = (cpu + 1) % CPUS) {
    const EmUtid utid = 1 + g_rand_int(random) % (1 + g_rand_int(random) % THREADS);
    const gint64 since = asleep_since[utid], ts = MAX(clocks[cpu], since),
                 dur = 1000 + g_rand_int(random) % 200000;
    const gint64 wait = g_rand_int(random) % 20000, woken = MAX(since, ts - wait);
    const EmStateRow stays[] = {{since, woken - since, sleeping, EM_NO_CPU, 0},
                                {woken, ts - woken, runnable, EM_NO_CPU, 1 + g_rand_int(random) % THREADS},
                                {ts, dur, running, cpu, 0}};
    em_writer_append(writer, cpu + 1, &(EmSchedRow){ts, dur, utid, sleeping, 120}, sizeof(EmSchedRow));
    for (guint i = 0; i < G_N_ELEMENTS(stays); i++)
      em_writer_append(writer, CPUS + utid, &stays[i], sizeof stays[i]);
    em_catalog_thread(catalog, utid)->running += dur;
    clocks[cpu] = asleep_since[utid] = ts + dur;
    rows += ROWS_PER_SWITCH;
  }
  em_catalog_set_int(catalog, EM_KEY_START, 0);
  em_catalog_set_int(catalog, EM_KEY_END, clocks[0]);
}

static gboolean write_file(const char *path, GError **error) {
  const gint64 start = g_get_monotonic_time();
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_ONCE, error);
  if (!writer)
    return FALSE;
  add_rows(writer);
  if (!em_writer_finish(writer, error))
    return FALSE;
  printf("write: %.1f s, %.0f MB of memory, %.0f MB file\n", milliseconds_since(start) / 1000,
         peak_megabytes(), (double)em_writer_size(writer) / (1 << 20));
  return TRUE;
}

/* Half of the lanes are CPUs, and half the busiest threads. Returns milliseconds. */
static double query_frame(EmRecording *recording, EmRange range) {
  const gint64 start = g_get_monotonic_time();
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  for (EmTrackId lane = 0; lane < LANES; lane++)
    em_query_zoom(recording, 1 + lane / 2 + lane % 2 * CPUS, range,
                  (int)g_bit_storage((range.to - range.from) / PIXELS) - 1, buckets);
  return milliseconds_since(start);
}

static gboolean read_file(const char *path, GError **error) {
  const gint64 start = g_get_monotonic_time();
  g_autoptr(EmRecording) recording = em_recording_open(path, error);
  if (!recording)
    return FALSE;
  printf("open: %.1f ms\n", milliseconds_since(start));
  const gint64 span = em_recording_span(recording).to;
  for (gint64 zoom = 1; zoom <= 65536; zoom *= 4) {
    const gint64 width = span / zoom, from = (span - width) / 2;
    const double first = query_frame(recording, (EmRange){from, from + width});
    double total = 0, worst = 0;
    for (gint64 step = 1; step <= PAN_STEPS; step++) {
      const gint64 offset = width * step / PAN_STEPS / 2;
      const double frame = query_frame(recording, (EmRange){from + offset, from + offset + width});
      total += frame;
      worst = MAX(worst, frame);
    }
    printf("zoom %5dx: first frame %.1f ms, panning %.2f ms, at worst %.1f ms\n", (int)zoom, first,
           total / PAN_STEPS, worst);
  }
  printf("read: %.0f MB of memory\n", peak_megabytes());
  return em_recording_check(recording, error);
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (argc == 3 && (g_str_equal(argv[1], "write") ? write_file : read_file)(argv[2], &error))
    return 0;
  g_printerr("%s\n", error ? error->message : "usage: bench-store write|read FILE");
  return 1;
}
