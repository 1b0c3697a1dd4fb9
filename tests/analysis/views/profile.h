/* Writes a profile whose every frame, file and line the test chooses. */
#pragma once

#include "ingest/samples.h"
#include "ingest/threads.h"
#include "tests/support/support.h"

typedef struct {
  const char *symbol, *library, *file; /* The last two may be NULL. */
  int line;
  gboolean is_inlined;
} Frame;

#define DEEPEST 8

/* Threads are named "t" and their tid. A tid divided by ten is its process's id, in tens. */
typedef struct {
  gint64 ts, cpu, tid;
  double weight;
  Frame frames[DEEPEST + 1]; /* Outermost first, up to one without a symbol. */
} Sample;

typedef struct {
  char *path;
  EmIngest *ingest;
} Profile;

static inline gint64 pid_of(const Sample *sample) {
  return sample->tid / 10 * 10;
}

static inline Profile profile_begin(const char *name) {
  char *path = em_test_path(name);
  return (Profile){path, em_ingest_new(path, EM_WRITE_LIVE, NULL)};
}

static inline EmStringId profile_text(const Profile *profile, const char *text) {
  return text ? em_ingest_text(profile->ingest, em_span(text)) : 0;
}

static inline void profile_add(Profile *profile, const Sample *sample) {
  EmIngest *ingest = profile->ingest;
  const EmUtid utid = em_threads_get(ingest->threads, sample->tid, pid_of(sample));
  g_autofree char *name = g_strdup_printf("t%d", (int)sample->tid);
  EmStackId stack = 0;
  em_threads_set_name(ingest->threads, utid, em_span(name));
  for (const Frame *frame = sample->frames; frame->symbol; frame++) {
    const EmFrameRow row = {.symbol = profile_text(profile, frame->symbol),
                            .library = profile_text(profile, frame->library),
                            .address = frame->line,
                            .file = profile_text(profile, frame->file),
                            .line = frame->file ? frame->line : EM_UNKNOWN,
                            .flags = frame->is_inlined ? EM_FRAME_INLINED : 0};
    stack = em_samples_push(ingest->samples, stack, em_samples_name(ingest->samples, &row));
  }
  em_ingest_note_time(ingest, sample->ts);
  em_samples_add(ingest->samples, utid, profile_text(profile, "faults"),
                 (EmSampleRow){sample->ts, sample->cpu, stack, sample->weight});
}

/* What has been added so far. */
static inline EmRecording *profile_open(Profile *profile) {
  g_assert_true(em_ingest_commit(profile->ingest, NULL));
  return em_test_open(profile->path);
}

static inline void profile_clear(Profile *profile) {
  em_ingest_free(profile->ingest);
  g_free(profile->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)
