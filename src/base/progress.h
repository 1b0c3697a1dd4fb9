/* The link between long work and whoever waits for it: how far it is, and whether to go on.
 * Any thread may call these, and NULL stands for "nobody is watching". */
#pragma once

#include <glib.h>

typedef struct {
  gint permille; /* -1 while the total is unknown. */
  gint cancelled;
  gint stage; /* What is being done, for work that names its stages. Read and set it atomically. */
} EmProgress;

static inline void em_progress_set(EmProgress *progress, double fraction) {
  if (progress)
    g_atomic_int_set(&progress->permille, fraction < 0 ? -1 : (gint)(MIN(fraction, 1) * 1000));
}

/* From 0 to 1, or negative while unknown. */
static inline double em_progress_get(const EmProgress *progress) {
  return g_atomic_int_get(&progress->permille) / 1000.0;
}

static inline void em_progress_cancel(EmProgress *progress) {
  g_atomic_int_set(&progress->cancelled, TRUE);
}

static inline gboolean em_progress_is_cancelled(const EmProgress *progress) {
  return progress && g_atomic_int_get(&progress->cancelled);
}
