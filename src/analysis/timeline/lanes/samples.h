/* The samples of one event in time order, for the whole system and for each CPU, process and thread.
 *
 * The store keeps samples by thread, so lanes of CPUs and processes need this index. It holds about 55 bytes
 * a sample, never changes once built, and adds up any range in logarithmic time. */
#pragma once

#include "analysis/items.h"
#include "base/units.h"
#include "store/stacks.h"

/* The most frames that a flame chart shows, from the root on. */
#define EM_CHART_DEPTH 128

typedef struct {
  gint64 ts;
  double weight;
  EmStackId stack;
  EmTrackId track;
  gint32 cpu;
  guint16 depth;
  guint8 is_blank, is_idle;
} EmLaneSample;

/* Each of the second three is the share of blank samples in one of the first. */
typedef struct {
  double count, weight, time; /* `time` is nanoseconds on a CPU, without the idle task. */
  double blank_count, blank_weight, blank_time;
} EmSampleTotal;

typedef struct {
  EmRecording *recording;
  const EmStacks *stacks;
  EmStringId event;
  gboolean is_time, is_wait; /* Whether weights are nanoseconds, and whether those pass off the CPU. */
  gint64 gap;                /* The usual time between two samples of a thread. */
  gboolean has_usage;        /* Whether samples stand for time on a CPU, */
  gboolean is_estimated;     /* and whether that time is known only from `gap`. */
  GArray *samples;           /* EmLaneSample */
  GHashTable *series;
} EmSampleIndex;

typedef struct {
  const EmSampleIndex *index;
  EmPick owner;   /* Process 0 for all. */
  GArray *order;  /* guint32: its samples in the index. */
  GArray *totals; /* EmSampleTotal before every few of them. */
  guint depth;    /* Of its flame chart: that of its deepest stack, unless a few are far deeper. */
} EmSampleSeries;

EmSampleIndex *em_sample_index_new(EmRecording *recording, EmStringId event);
EmSampleIndex *em_sample_index_ref(EmSampleIndex *index);
void em_sample_index_unref(EmSampleIndex *index);
/* Whether the event samples time on a CPU: a clock, or cycles. */
gboolean em_event_gives_usage(const char *name);

static inline const EmLaneSample *em_sample_series_at(const EmSampleSeries *series, guint position) {
  return &g_array_index(series->index->samples, EmLaneSample,
                        g_array_index(series->order, guint32, position));
}

/* The position of the first sample at or after `ts`. */
guint em_sample_series_find(const EmSampleSeries *series, gint64 ts);
EmSampleTotal em_sample_series_total(const EmSampleSeries *series, EmRange range);
/* The sample that stands for this time, which lasts until the next or for its own length; else the first in
 * the range; else NULL. */
const EmLaneSample *em_sample_series_during(const EmSampleSeries *series, EmRange range);
/* The share of one CPU, which only a process and the whole system can exceed. */
double em_sample_series_usage(const EmSampleSeries *series, double time, EmRange range);

EmItem em_sample_item(const EmLaneSample *sample);
/* The symbol, or else library and offset; to be freed. */
char *em_sample_frame_name(const EmCatalog *catalog, const EmFrameRow *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSampleIndex, em_sample_index_unref)
