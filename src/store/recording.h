/* An open recording: an unchanging view of the file as it was when opened, for any number of threads.
 *
 * Opening reads the catalog only. A track's list of chunks is read when the track is first used, and chunks
 * pass through a bounded cache, so a recording may be larger than memory. Damage found on the way makes rows
 * go missing, and em_recording_check() fail: ask it before showing a result. */
#pragma once

#include "store/catalog.h"
#include "store/summary.h"

typedef struct EmRecording EmRecording;

/* From `from` up to, but without, `to`. */
typedef struct {
  gint64 from, to;
} EmRange;

#define EM_ALL_TIME ((EmRange){G_MININT64, G_MAXINT64})

/* How much of an interval lies in the range. */
static inline gint64 em_range_overlap(EmRange range, gint64 start, gint64 end) {
  return end > range.from && start < range.to ? MIN(end, range.to) - MAX(start, range.from) : 0;
}

/* Errors give the bare cause. */
EmRecording *em_recording_open(const char *path, GError **error);
EmRecording *em_recording_ref(EmRecording *recording);
void em_recording_unref(EmRecording *recording);
gboolean em_recording_check(EmRecording *recording, GError **error);
/* For a file that can be made again. Call it before the recording is shared. */
void em_recording_delete_if_damaged(EmRecording *recording);

/* Folds the journal of a recording whose writer died back into the file, if nobody else has it open. */
void em_recording_recover(const char *path);
/* Whether the file is there and sound, but its writer ended before its first commit. */
gboolean em_recording_was_never_committed(const char *path);
/* Copies the recording into the empty file `path`. Errors give the bare cause. */
gboolean em_recording_copy(EmRecording *recording, const char *path, GError **error);

const EmCatalog *em_recording_catalog(const EmRecording *recording);
/* FALSE for formats such as folded stacks. */
gboolean em_recording_has_time(const EmRecording *recording);
/* From the first event to the last; never empty. */
EmRange em_recording_span(const EmRecording *recording);
/* The size of the file in bytes. */
gint64 em_recording_size(const EmRecording *recording);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmRecording, em_recording_unref)
