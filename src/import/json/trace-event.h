/* An event of Chrome's trace format, on its way from the reader to the trackers. */
#pragma once

#include "store/catalog.h"

typedef enum {
  EM_CHROME_BINDS_ENCLOSING = 1 << 0, /* A flow's end belongs to the slice around it, not to the next. */
  EM_CHROME_FLOW_IN = 1 << 1,         /* Of a slice whose `id` is that of a flow. */
  EM_CHROME_FLOW_OUT = 1 << 2,
  EM_CHROME_GLOBAL_ID = 1 << 3,
} EmChromeFlags;

typedef struct {
  gint64 ts, dur; /* `dur` is EM_UNFINISHED where there is none. */
  guint64 id;     /* A hash; of a counter, one more than its CPU. */
  guint32 owner;  /* See owners.h. */
  EmStringId name, category;
  char phase;
  guint8 flags;     /* EmChromeFlags */
  EmSpan arguments; /* A JSON object as it was spelt, or empty. */
} EmChromeEvent;

static inline guint64 em_chrome_mix(guint64 hash, guint64 more) {
  hash = (hash ^ more) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

/* Ids may be numbers or any text. */
static inline guint64 em_chrome_hash(EmSpan text) {
  guint64 hash = 0;
  for (; text.start < text.end; text.start++)
    hash = em_chrome_mix(hash, (guint8)*text.start);
  return hash;
}
