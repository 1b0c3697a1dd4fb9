/* What the readers of a recording share: chunk lists and decoded blocks. For src/store only. */
#pragma once

#include "store/database.h"
#include "store/recording.h"

/* Decoded rows or summaries; a reference-counted box. */
typedef struct EmBlock {
  gint64 *cells;
  guint count;
  gint64 id;
  const char *layout; /* Its cells. */
  gsize bytes;
  GList link; /* Its place in the cache's order of use. */
} EmBlock;

#define EM_NO_LEVEL G_MAXINT

typedef struct {
  gint64 id;
  gint64 first, end;            /* The first start and the last end. */
  int fine_shift, coarse_shift; /* EM_NO_LEVEL where there is none. */
  EmBlock *coarse;              /* Summaries, or an EmRollup, or NULL. */
  EmBlock *tail;                /* The rows, if they are from the tail and not from a chunk. */
} EmChunk;

typedef struct {
  GByteArray *packed;
  guint count;
} EmTail;

typedef enum {
  EM_READ_ONCE,  /* Bulk reading, which must not push the visible blocks out of the cache. */
  EM_READ_AGAIN, /* For the screen. */
} EmReadHint;

struct EmRecording {
  EmCatalog *catalog;
  guint32 stored_strings;
  gboolean is_disposable; /* Its file goes once damage is found. */
  EmIdLimits limits;
  gboolean has_time;
  EmRange span;
  gint64 size;
  gint64 last_block; /* Later ones were added after opening. */
  EmTail *tails;     /* By track. */

  GMutex mutex; /* Guards what follows, up to the stacks. */
  sqlite3 *db;
  sqlite3_stmt *select_chunks, *select_block;
  GArray **chunks; /* By track: EmChunk in order of `first`; NULL until used, then unchanging. */
  GHashTable *cache;
  GQueue cache_order;
  gsize cache_bytes;
  gint damaged; /* Atomic. */

  GMutex stacks_mutex; /* Guards these, which are made when they are first used. */
  struct EmStacks *stacks;
  struct EmStackOrder *stack_order;
  GArray *syscalls;
};

const GArray *em_recording_chunks(EmRecording *recording, EmTrackId track);
/* These return a reference, or NULL after noting damage. */
EmBlock *em_recording_read_rows(EmRecording *recording, EmTrackKind kind, const EmChunk *chunk,
                                EmReadHint hint);
EmBlock *em_recording_read_summary(EmRecording *recording, EmTrackKind kind, const EmChunk *chunk);
void em_recording_note_damage(EmRecording *recording);

void em_block_unref(EmBlock *block);
/* The index of the first row that starts at or after `ts`. */
guint em_block_find(const EmBlock *block, guint width, gint64 ts);

void em_stacks_free(struct EmStacks *stacks);
void em_stack_order_free(struct EmStackOrder *order);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmBlock, em_block_unref)
