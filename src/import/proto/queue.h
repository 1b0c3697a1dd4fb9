/* Puts the events of many sources on one clock and in time order, in bounded memory.
 *
 * A decoder reads its whole file into the queue, and then takes the events out and gives them to the
 * trackers. An event whose clock cannot be related yet waits for the end of the file. */
#pragma once

#include "base/cursor.h"
#include "import/input.h"
#include "ingest/ingest.h"

/* Perfetto's numbers. A file may define further ones. */
typedef enum {
  EM_CLOCK_NONE, /* For what has no time: it gets the latest so far. */
  EM_CLOCK_REALTIME,
  EM_CLOCK_REALTIME_COARSE,
  EM_CLOCK_MONOTONIC,
  EM_CLOCK_MONOTONIC_COARSE,
  EM_CLOCK_MONOTONIC_RAW,
  EM_CLOCK_BOOTTIME,
} EmClockId;

typedef struct {
  guint32 clock;
  gint64 ts;
} EmStamp;

typedef enum {
  EM_ITEM_FTRACE,
  EM_ITEM_PROCESS_TREE,
  EM_ITEM_PROCESS_STATS,
  EM_ITEM_SYSTEM_STATS,
  EM_ITEM_GPU_COUNTER,
  EM_ITEM_GPU_MEMORY,
  EM_ITEM_TRACK_DESCRIPTOR,
  EM_ITEM_TRACK_EVENT,
  EM_ITEM_SAMPLE,
  EM_ITEM_CPU_PLUGIN,
  EM_ITEM_MEMORY_PLUGIN,
  EM_ITEM_DISK_PLUGIN,
  EM_ITEM_PROCESS_PLUGIN,
  EM_ITEM_NATIVE_HOOK,
  EM_ITEM_FFRT,
} EmItemKind;

typedef struct {
  gint64 ts;
  EmItemKind kind;
  EmCursor body;
} EmItem;

typedef struct EmQueue EmQueue;

/* The queue ends early once `input` has failed or its reading is cancelled. */
EmQueue *em_queue_new(EmIngest *ingest, const EmInput *input);
void em_queue_free(EmQueue *queue);

/* The recording's clock: boot time, unless another is chosen before the first event, or no event can be put
 * on it. */
guint32 em_queue_clock(const EmQueue *queue);
void em_queue_choose_clock(EmQueue *queue, guint32 clock);
/* Takes what several clocks read at one moment. */
void em_queue_relate(EmQueue *queue, const EmStamp *readings, guint count);
/* The time on the recording's clock, by the last snapshot before it; FALSE if the clocks are not related. */
gboolean em_queue_convert(const EmQueue *queue, EmStamp stamp, gint64 *ts);

/* The item's body is the `size` bytes of `head`, and then `rest`. */
void em_queue_push(EmQueue *queue, EmItemKind kind, EmStamp stamp, const void *head, gsize size,
                   EmCursor rest);
/* After the last push. The item lasts until the next call. */
gboolean em_queue_pop(EmQueue *queue, EmItem *item);
/* Names the recording's clock and notes the others. The error gives the bare cause. */
gboolean em_queue_finish(EmQueue *queue, GError **error);

/* Takes back what was pushed as `head`. */
static inline void em_item_take(EmItem *item, void *head, gsize size) {
  memcpy(head, em_cursor_take(&item->body, size).at, size);
}

/* Warns of a time that cannot be put on the recording's clock. */
void em_queue_warn_of_clock(EmQueue *queue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmQueue, em_queue_free)
