/* What all views of a recording share, worked out once when it opens: how busy it is over time, and how
 * busy each process is, which orders the lanes and hands out the colours. It reads summaries, not rows. */
#pragma once

#include "analysis/table.h"

#define EM_HEAT_BINS 1024

typedef struct {
  EmRecording *recording;
  const EmCatalog *catalog;
  gboolean is_growing;       /* Its recorder had not finished. */
  double heat[EM_HEAT_BINS]; /* Over the recording's span, from 0 to 1 at its busiest. */
  double *activity;          /* By utid; comparable within the recording only. */
  guint32 *thread_rank;   /* By utid: that of its process, or its own where it has none. 0 is the busiest. */
  guint32 *process_rank;  /* By upid. */
  guint32 absent_metrics; /* A bit for each EmMetric that a trace has no value of. */
} EmDigest;

EmDigest *em_digest_new(EmRecording *recording);
EmDigest *em_digest_ref(EmDigest *digest);
void em_digest_unref(EmDigest *digest);

/* Whether the window shows the table: it is available, and does not consist of absent metrics. */
gboolean em_digest_offers(const EmDigest *digest, const EmTableSpec *spec);

/* The largest shift whose buckets are no wider than one of `parts` equal parts of the range. */
int em_shift_for(EmRange range, double parts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmDigest, em_digest_unref)
