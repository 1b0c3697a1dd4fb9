/* Inputs that are too large to keep.
 *
 *     generate trace EVENTS      ftrace text of 10,000 threads on 128 CPUs, on standard output
 *     generate profile SAMPLES   perf script text of 3,000 functions and 16 threads, likewise
 *     generate day FILE          a recording of 2,000 threads, read every second for 24 hours */
#include "store/writer.h"

#include <math.h>
#include <stdio.h>

#define THREADS 10000
#define CPUS 128
#define LEVELS 30
#define WIDTH 100
#define DAY_THREADS 2000
#define THREADS_PER_PROCESS 10
#define DAY_SECONDS (24 * 3600)
#define SECOND G_GINT64_CONSTANT(1000000000)

static char buffer[1 << 16], *out = buffer;

static guint32 draw(guint32 limit) {
  static guint64 state = 1;
  state = state * G_GUINT64_CONSTANT(6364136223846793005) + 1;
  return (guint32)((state >> 32) * limit >> 32);
}

/* Low numbers come far more often. */
static guint32 draw_skewed(guint32 limit) {
  return draw(1 + draw(limit));
}

/* These are several times as fast as printf(), which would take longer than the import. */
static inline void put(const char *text) {
  out = mempcpy(out, text, strlen(text));
}

static inline void put_number(guint32 number, int digits) {
  out += digits;
  for (char *at = out; digits--; number /= 10)
    *--at = (char)('0' + number % 10);
}

static void put_time(guint64 microseconds) {
  put_number(microseconds / 1000000 + 1000, 4);
  put(".");
  put_number(microseconds % 1000000, 6);
}

static void flush(gsize least) {
  if ((gsize)(out - buffer) < least)
    return;
  fwrite(buffer, 1, out - buffer, stdout);
  out = buffer;
}

static void put_event(guint32 thread, guint32 cpu, guint64 time) {
  put("worker-");
  put_number(THREADS + thread, 5);
  put(" (");
  put_number(THREADS + thread / THREADS_PER_PROCESS * THREADS_PER_PROCESS, 5);
  put(") [");
  put_number(cpu, 3);
  put("] d..2. ");
  put_time(time);
}

/* A thread is woken, and then takes over a CPU. */
static void write_trace(gint64 events) {
  static guint8 is_running[THREADS];
  guint32 running[CPUS];
  for (guint32 cpu = 0; cpu < CPUS; cpu++)
    is_running[running[cpu] = cpu] = TRUE;
  put("# tracer: nop\n");
  for (guint64 time = 0; events > 0; events -= 2, flush(sizeof buffer / 2)) {
    const guint32 cpu = draw(CPUS), last = running[cpu];
    guint32 next = last;
    while (is_running[next])
      next = draw_skewed(THREADS);
    put_event(last, cpu, time += draw(3));
    put(": sched_waking: comm=worker pid=");
    put_number(THREADS + next, 5);
    put(" prio=120\n");
    put_event(last, cpu, time += 1 + draw(3));
    put(": sched_switch: prev_comm=worker prev_pid=");
    put_number(THREADS + last, 5);
    put(" prev_prio=120 prev_state=S ==> next_comm=worker next_pid=");
    put_number(THREADS + next, 5);
    put(" next_prio=120\n");
    is_running[last] = FALSE;
    is_running[running[cpu] = next] = TRUE;
  }
}

/* Each function has a usual callee and a rare one. Stacks are 6 to 30 deep. */
static void write_profile(gint64 samples) {
  guint8 callees[LEVELS][WIDTH][2];
  for (gsize i = 0; i < sizeof callees; i++)
    ((guint8 *)callees)[i] = draw(WIDTH);
  for (gint64 sample = 0; sample < samples; sample++, flush(sizeof buffer / 2)) {
    guint8 stack[LEVELS] = {draw_skewed(WIDTH)};
    int depth = 1;
    for (; depth < LEVELS && (depth < 6 || draw(12)); depth++)
      stack[depth] = callees[depth - 1][stack[depth - 1]][draw(64) == 0];
    put("worker 100/");
    put_number(100 + draw(16), 3);
    put(" ");
    put_time(sample * 60);
    put(": 1000000 cpu-clock:\n");
    while (depth--) {
      put("\t4");
      put_number(depth * WIDTH + stack[depth], 4);
      put(" step_");
      put_number(depth * WIDTH + stack[depth], 4);
      put(" (/worker)\n");
    }
    put("\n");
  }
}

/* One thread in fifty is at work, and the others sleep. */
static EmMetricRow make_reading(gint64 second, guint32 thread) {
  EmMetricRow row = {second * SECOND, SECOND};
  const gboolean is_busy = thread % 50 == 0;
  row.values[EM_METRIC_CPU] = row.values[EM_METRIC_USER] = is_busy ? draw(30) : 0;
  row.values[EM_METRIC_VOLUNTARY] = is_busy ? draw(200) : 0;
  row.values[EM_METRIC_WRITE] = is_busy ? draw(100) : 0;
  row.values[EM_METRIC_RSS] = 20000 + thread - thread % THREADS_PER_PROCESS + (is_busy ? 4 * draw(100) : 0);
  row.values[EM_METRIC_VSZ] = 400000;
  row.values[EM_METRIC_MEMORY] = row.values[EM_METRIC_RSS] / 640000;
  row.values[EM_METRIC_GPU] = row.values[EM_METRIC_GPU_MEMORY] = NAN;
  return row;
}

/* Chunks are as long as a recorder makes them, which commits every second. */
static gboolean write_day(const char *path, GError **error) {
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_LIVE, error);
  if (!writer)
    return FALSE;
  EmCatalog *catalog = em_writer_catalog(writer);
  const EmStringId name = em_strings_intern(catalog->strings, em_span("worker"));
  EmTrackId of_thread[DAY_THREADS], of_process[DAY_THREADS] = {0};
  for (guint32 thread = 0, upid = 0; thread < DAY_THREADS; thread++) {
    if (thread % THREADS_PER_PROCESS == 0) {
      upid = em_catalog_add(catalog, EM_PROCESSES);
      *em_catalog_process(catalog, upid) = (EmProcess){100 + thread, name};
      of_process[thread] =
          em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .upid = upid});
    }
    const EmUtid utid = em_catalog_add(catalog, EM_THREADS);
    *em_catalog_thread(catalog, utid) = (EmThread){.tid = 100 + thread, .upid = upid, .name = name};
    of_thread[thread] =
        em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .utid = utid});
  }
  const EmTrackId load = em_writer_add_track(
      writer, &(EmTrack){.kind = EM_TRACK_COUNTER,
                         .cpu = EM_NO_CPU,
                         .name = em_strings_intern(catalog->strings, em_span(EM_COUNTER_LOAD))});
  for (gint64 second = 0; second < DAY_SECONDS; second++) {
    EmCounterRow sum = {second * SECOND};
    for (guint32 thread = 0; thread < DAY_THREADS; thread++) {
      const EmMetricRow row = make_reading(second, thread);
      em_writer_append(writer, of_thread[thread], &row, sizeof row);
      if (of_process[thread])
        em_writer_append(writer, of_process[thread], &row, sizeof row);
      sum.value += row.values[EM_METRIC_CPU];
    }
    em_writer_append(writer, load, &sum, sizeof sum);
    if (!em_writer_commit(writer, error))
      return FALSE;
  }
  em_catalog_set_int(catalog, EM_KEY_START, 0);
  em_catalog_set_int(catalog, EM_KEY_END, DAY_SECONDS * SECOND);
  return em_writer_finish(writer, error);
}

int main(int argc, char **argv) {
  const char *kind = argc == 3 ? argv[1] : "";
  g_autoptr(GError) error = NULL;
  if (g_str_equal(kind, "trace") || g_str_equal(kind, "profile")) {
    (g_str_equal(kind, "trace") ? write_trace : write_profile)(g_ascii_strtoll(argv[2], NULL, 10));
    flush(0);
  } else if (!g_str_equal(kind, "day") || !write_day(argv[2], &error)) {
    g_printerr("%s\n", error ? error->message : "usage: generate trace EVENTS | profile SAMPLES | day FILE");
    return 1;
  }
  return 0;
}
