/* Pairs the begins and ends of calls and of asynchronous work.
 * Slices of one track never overlap: a nest has a track for each depth, and a process as many lines of
 * asynchronous work as were open at once. */
#pragma once

#include "ingest/ingest.h"

typedef struct EmSlices EmSlices;

/* Calls that nest in one another: those of one category on one thread. */
typedef struct {
  EmUtid utid;
  gint32 cpu; /* Tells apart the idle thread's CPUs; otherwise ignored. */
  EmStringId category;
} EmNest;

/* What tells one piece of asynchronous work from another. */
typedef struct {
  EmUpid upid;
  EmStringId category;
  EmStringId scope; /* The name, or that of a track which several names share. */
  gint64 cookie;
} EmAsyncKey;

EmSlices *em_slices_new(EmIngest *ingest);
void em_slices_free(EmSlices *slices);

/* For the next slice or instant that begins or ends. */
void em_slices_add_argument(EmSlices *slices, EmSpan key, EmSpan value);
/* For the next that begins, where its category is not that of its nest or key. 0 is none. */
void em_slices_set_category(EmSlices *slices, EmStringId category);
/* Returns the slice's track, as do the other functions that return one. */
EmTrackId em_slices_begin(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name);
/* Ends the innermost call or, given a `name`, the innermost of that name and all inside it.
 * `dur` is its duration where the source measured one, and negative otherwise. */
void em_slices_end(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name, gint64 dur);
/* A whole call, whose `dur` is EM_UNFINISHED if it never ends. Those of a nest come in the order of their
 * starts, also among calls that begin and end. One that outlasts its caller is kept, with a warning. */
EmTrackId em_slices_add(EmSlices *slices, EmNest nest, gint64 ts, gint64 dur, EmStringId name);

typedef struct {
  EmTrackId track; /* 0 if there is none. */
  gint64 ts;
} EmSliceAt;

/* The last call to begin of those that last until `ts`, which is the present. */
EmSliceAt em_slices_at(EmSlices *slices, EmNest nest, gint64 ts);
/* When the innermost open call began; EM_UNKNOWN if none is open. */
gint64 em_slices_open_since(EmSlices *slices, EmNest nest);

typedef struct {
  EmTrackId track; /* 0 if no call is open. */
  EmStringId name;
} EmOpenSlice;

EmOpenSlice em_slices_innermost(EmSlices *slices, EmNest nest);
EmTrackId em_slices_instant(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name);
EmTrackId em_slices_begin_async(EmSlices *slices, EmAsyncKey key, gint64 ts, EmStringId name);
/* Ends the latest work of that key. A `scope` of 0 stands for any. */
EmTrackId em_slices_end_async(EmSlices *slices, EmAsyncKey key, gint64 ts);
/* Writes what has no end, as unfinished. */
void em_slices_finish(EmSlices *slices);
