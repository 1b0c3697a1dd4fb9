/* Decodes the sweeps of the agent's stream, and the frames of protocol-metrics.h. */
#pragma once

#include "base/cursor.h"
#include "base/units.h"
#include "ingest/metrics.h"

typedef struct {
  EmIngest *ingest;
  EmMetrics *tracker;
  gint64 tick;
  double page_kb;
  guint64 sweeps;     /* Those that have arrived whole. */
  EmLabel missing[2]; /* The chosen pids that have gone, and those that are hidden. */
} EmAgentMetrics;

/* Returns whether the frame made sense. One of an unknown type does. */
gboolean em_agent_metrics_read(EmAgentMetrics *metrics, guint32 type, EmCursor *payload);

/* A number above `most` fails the cursor. */
static inline gint64 em_agent_take_number(EmCursor *payload, gint64 most) {
  const guint64 value = em_cursor_varint(payload);
  payload->failed |= value > (guint64)most;
  return payload->failed ? 0 : value;
}
