/* Every sample of a selection, in any order. The list keeps 40 bytes for each, and makes table rows only of
 * those that are asked for. It never changes, so any thread may read it. */
#pragma once

#include "analysis/sample-walk.h"
#include "analysis/table-order.h"

enum {
  EM_SAMPLE_TIME,
  EM_SAMPLE_CPU,
  EM_SAMPLE_PROCESS,
  EM_SAMPLE_PID,
  EM_SAMPLE_THREAD,
  EM_SAMPLE_TID,
  EM_SAMPLE_STATE,
  EM_SAMPLE_SYMBOL,
  EM_SAMPLE_LIBRARY,
  EM_SAMPLE_WEIGHT,
  EM_N_SAMPLE_COLUMNS
};

enum {
  EM_STACK_DEPTH,
  EM_STACK_SYMBOL,
  EM_STACK_LIBRARY,
  EM_STACK_FILE,
  EM_STACK_LINE,
  EM_STACK_KIND,
  EM_N_STACK_COLUMNS
};

extern const EmTableSpec em_table_samples, em_table_sample_stack;

typedef struct {
  gint64 ts;
  double weight;
  const char *state;
  EmStackId stack;
  guint32 function; /* The filter's id of the innermost that remains, or 0. */
  EmUtid utid;
  gint32 cpu;
} EmListedSample;

typedef struct {
  EmRecording *recording;
  gint64 start; /* EM_UNKNOWN where the recording has no time. */
  EmSelection *selection;
  EmSampleWalk *walk; /* Ended; its filter has met every frame, and names it. */
  GArray *samples;    /* EmListedSample */
} EmSampleList;

/* Sorted by the order's column, and then by time. */
EmSampleList *em_sample_list_build(EmRecording *recording, const EmSelection *selection,
                                   const EmStackOptions *options, const EmTableOrder *order);
EmSampleList *em_sample_list_ref(EmSampleList *list);
void em_sample_list_unref(EmSampleList *list);

static inline const EmListedSample *em_sample_list_get(const EmSampleList *list, guint32 index) {
  return &g_array_index(list->samples, EmListedSample, index);
}

/* Where the list has a sample of another snapshot or order, or EM_NO_ROW. */
guint32 em_sample_list_find(const EmSampleList *list, const EmListedSample *sample);
/* The rows from `first` on, as far as there are any. */
EmTable *em_sample_list_slice(const EmSampleList *list, guint32 first, guint32 count);
/* The frames that the options leave of a sample, innermost first; none for EM_NO_ROW. */
EmTable *em_sample_list_stack(const EmSampleList *list, guint32 index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSampleList, em_sample_list_unref)
