#include "ingest/off-cpu.h"

#include "ingest/samples.h"

/* The frames that stand in for a stack. */
#define NO_STACK "[no stack]"
#define EARLIER_WAIT "[waiting since before the recording]"

typedef struct {
  EmSampleRow row;
  gboolean is_off, is_sampled, has_exited;
} Thread;

struct EmOffCpu {
  EmIngest *ingest;
  GArray *threads; /* Thread by utid. */
  EmStringId event;
};

EmOffCpu *em_off_cpu_new(EmIngest *ingest) {
  EmOffCpu *tracker = g_new(EmOffCpu, 1);
  *tracker = (EmOffCpu){ingest, g_array_new(FALSE, TRUE, sizeof(Thread)),
                        em_ingest_text(ingest, em_span(EM_EVENT_OFF_CPU))};
  return tracker;
}

void em_off_cpu_free(EmOffCpu *tracker) {
  g_array_unref(tracker->threads);
  g_free(tracker);
}

static Thread *thread_of(EmOffCpu *tracker, EmUtid utid) {
  g_array_set_size(tracker->threads, MAX(tracker->threads->len, utid + 1));
  return &g_array_index(tracker->threads, Thread, utid);
}

static void begin_wait(EmOffCpu *tracker, EmUtid utid, EmSampleRow row) {
  Thread *thread = thread_of(tracker, utid);
  thread->row = row;
  thread->is_off = utid && !thread->has_exited && !em_catalog_is_idle(tracker->ingest->catalog, utid);
}

void em_off_cpu_sample(EmOffCpu *tracker, EmUtid utid, EmSampleRow row) {
  begin_wait(tracker, utid, row);
  thread_of(tracker, utid)->is_sampled = TRUE;
}

void em_off_cpu_leave(EmOffCpu *tracker, EmUtid utid, gint64 ts, gint64 cpu, gboolean was_waiting) {
  EmSamples *samples = tracker->ingest->samples;
  if (!thread_of(tracker, utid)->is_sampled) {
    const EmFrameRow frame = {
        .symbol = em_ingest_text(tracker->ingest, em_span(was_waiting ? EARLIER_WAIT : NO_STACK)),
        .address = EM_UNKNOWN};
    begin_wait(tracker, utid,
               (EmSampleRow){ts, cpu, em_samples_push(samples, 0, em_samples_name(samples, &frame))});
  }
  thread_of(tracker, utid)->is_sampled = FALSE;
}

void em_off_cpu_return(EmOffCpu *tracker, EmUtid utid, gint64 ts) {
  Thread *thread = thread_of(tracker, utid);
  if (thread->is_off && ts > thread->row.ts) {
    thread->row.weight = (double)(ts - thread->row.ts);
    em_samples_add(tracker->ingest->samples, utid, tracker->event, thread->row);
    em_ingest_note_time(tracker->ingest, thread->row.ts);
    em_ingest_note_time(tracker->ingest, ts);
  }
  thread->is_off = thread->is_sampled = FALSE;
}

void em_off_cpu_set_exited(EmOffCpu *tracker, EmUtid utid, gboolean has_exited) {
  *thread_of(tracker, utid) = (Thread){.has_exited = has_exited};
}

void em_off_cpu_finish(EmOffCpu *tracker, gint64 ts) {
  for (EmUtid utid = 1; utid < tracker->threads->len; utid++)
    em_off_cpu_return(tracker, utid, ts);
}
