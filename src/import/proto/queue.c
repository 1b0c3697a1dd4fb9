#include "import/proto/queue.h"

#include "base/error.h"
#include "ingest/sorter.h"

#define SORT_BUDGET (32 << 20)
#define WAIT_BUDGET (4 << 20)
#define MAX_HOPS 4

/* A clock read `value` when another read `other`. */
typedef struct {
  gint64 value;
  EmStamp other;
} Anchor;

typedef struct __attribute__((packed)) {
  gint64 ts;
  guint8 kind;
} Header;

struct EmQueue {
  EmIngest *ingest;
  const EmInput *input;
  EmSorter *sorter, *waiting; /* The records of the second start with their clock. */
  GHashTable *anchors;        /* From a clock to an array of Anchor, by rising value. */
  GByteArray *record;
  guint32 clock;
  gint64 latest;
  gboolean has_time, is_draining;
};

EmQueue *em_queue_new(EmIngest *ingest, const EmInput *input) {
  EmQueue *queue = g_new(EmQueue, 1);
  *queue = (EmQueue){ingest,
                     input,
                     em_sorter_new(SORT_BUDGET),
                     em_sorter_new(WAIT_BUDGET),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                     g_byte_array_new(),
                     EM_CLOCK_BOOTTIME};
  return queue;
}

void em_queue_free(EmQueue *queue) {
  em_sorter_free(queue->sorter);
  em_sorter_free(queue->waiting);
  g_hash_table_unref(queue->anchors);
  g_byte_array_unref(queue->record);
  g_free(queue);
}

guint32 em_queue_clock(const EmQueue *queue) {
  return queue->clock;
}

void em_queue_choose_clock(EmQueue *queue, guint32 clock) {
  if (!queue->has_time && clock != EM_CLOCK_NONE)
    queue->clock = clock;
}

static GArray *anchors_of(const EmQueue *queue, guint32 clock) {
  return g_hash_table_lookup(queue->anchors, GUINT_TO_POINTER(clock));
}

static void add_anchor(EmQueue *queue, EmStamp reading, EmStamp other) {
  GArray *anchors = anchors_of(queue, reading.clock);
  const Anchor anchor = {reading.ts, other};
  if (!anchors)
    g_hash_table_insert(queue->anchors, GUINT_TO_POINTER(reading.clock),
                        anchors = g_array_new(FALSE, FALSE, sizeof(Anchor)));
  if (!anchors->len || g_array_index(anchors, Anchor, anchors->len - 1).value < reading.ts)
    g_array_append_val(anchors, anchor);
}

void em_queue_relate(EmQueue *queue, const EmStamp *readings, guint count) {
  EmStamp reference = {0};
  for (guint i = 0; i < count; i++) {
    gint64 ts = 0;
    if (!readings[i].clock || !em_time_is_valid(readings[i].ts))
      return;
    if (readings[i].clock == queue->clock ||
        (reference.clock != queue->clock && em_queue_convert(queue, readings[i], &ts)))
      reference = (EmStamp){queue->clock, readings[i].clock == queue->clock ? readings[i].ts : ts};
    else if (!reference.clock || (reference.clock != queue->clock && readings[i].clock < reference.clock))
      reference = readings[i];
  }
  for (guint i = 0; i < count; i++)
    if (readings[i].clock != reference.clock)
      add_anchor(queue, readings[i], reference);
}

gboolean em_queue_convert(const EmQueue *queue, EmStamp stamp, gint64 *ts) {
  for (int hops = 0; stamp.clock != queue->clock; hops++) {
    const GArray *anchors = anchors_of(queue, stamp.clock);
    if (!anchors || hops == MAX_HOPS || !em_time_is_valid(stamp.ts))
      return FALSE;
    guint low = 0;
    for (guint high = anchors->len; high - low > 1;) {
      const guint middle = low + (high - low) / 2;
      *(g_array_index(anchors, Anchor, middle).value <= stamp.ts ? &low : &high) = middle;
    }
    const Anchor *anchor = &g_array_index(anchors, Anchor, low);
    stamp = (EmStamp){anchor->other.clock, anchor->other.ts + (stamp.ts - anchor->value)};
  }
  *ts = stamp.ts;
  return TRUE;
}

static void sort(EmQueue *queue, gint64 ts, guint8 *record, gsize size) {
  if (!em_time_is_valid(ts)) {
    em_warn(&queue->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  ((Header *)record)->ts = ts;
  queue->latest = MAX(queue->latest, ts);
  em_sorter_push(queue->sorter, ts, record, size);
}

void em_queue_push(EmQueue *queue, EmItemKind kind, EmStamp stamp, const void *head, gsize size,
                   EmCursor rest) {
  const Header header = {stamp.ts, kind};
  const gsize skip = sizeof stamp.clock, length = sizeof header + size + em_cursor_left(&rest);
  guint8 *record = g_byte_array_set_size(queue->record, skip + length)->data + skip;
  memcpy(record - skip, &stamp.clock, skip);
  memcpy(record, &header, sizeof header);
  if (size)
    memcpy(record + sizeof header, head, size);
  if (em_cursor_left(&rest))
    memcpy(record + sizeof header + size, rest.at, em_cursor_left(&rest));
  gint64 ts = queue->latest;
  if (stamp.clock == EM_CLOCK_NONE || em_queue_convert(queue, stamp, &ts)) {
    queue->has_time |= stamp.clock != EM_CLOCK_NONE;
    sort(queue, ts, record, length);
  } else {
    em_sorter_push(queue->waiting, 0, record - skip, skip + length);
  }
}

void em_queue_warn_of_clock(EmQueue *queue) {
  em_warn_as(&queue->ingest->warnings, "unrelated_clock",
             N_("Events were left out because the file does not relate their clock to that of the others"), 1,
             (EmSpan){0});
}

static void sort_waiting(EmQueue *queue) {
  for (EmCursor record; em_sorter_pop(queue->waiting, 0, &record);) {
    const guint32 clock = *(const guint32 *)g_byte_array_append(g_byte_array_set_size(queue->record, 0),
                                                                record.at, em_cursor_left(&record))
                               ->data;
    guint8 *rest = queue->record->data + sizeof clock;
    const EmStamp stamp = {clock, ((const Header *)rest)->ts};
    gint64 ts = 0;
    if (!em_queue_convert(queue, stamp, &ts))
      em_queue_choose_clock(queue, clock);
    if (em_queue_convert(queue, stamp, &ts)) {
      queue->has_time = TRUE;
      sort(queue, ts, rest, queue->record->len - sizeof clock);
    } else {
      em_queue_warn_of_clock(queue);
    }
  }
}

gboolean em_queue_pop(EmQueue *queue, EmItem *item) {
  if (queue->input->error || em_progress_is_cancelled(queue->input->progress))
    return FALSE;
  if (!queue->is_draining)
    sort_waiting(queue);
  queue->is_draining = TRUE;
  if (!em_sorter_pop(queue->sorter, G_MAXINT64, &item->body))
    return FALSE;
  Header header;
  em_item_take(item, &header, sizeof header);
  item->ts = header.ts;
  item->kind = header.kind;
  return TRUE;
}

gboolean em_queue_finish(EmQueue *queue, GError **error) {
  static const char *const names[] = {[EM_CLOCK_REALTIME] = "realtime",
                                      [EM_CLOCK_MONOTONIC] = "monotonic",
                                      [EM_CLOCK_MONOTONIC_RAW] = "monotonic_raw",
                                      [EM_CLOCK_BOOTTIME] = "boottime"};
  const char *own = queue->clock < G_N_ELEMENTS(names) ? names[queue->clock] : NULL;
  if (own)
    em_catalog_set(queue->ingest->catalog, EM_KEY_CLOCK, em_span(own));
  if (queue->clock == EM_CLOCK_REALTIME && queue->latest)
    em_ingest_clock(queue->ingest, own, queue->latest, queue->latest);
  for (guint32 clock = 0; clock < G_N_ELEMENTS(names); clock++) {
    const GArray *anchors = names[clock] && clock != queue->clock ? anchors_of(queue, clock) : NULL;
    for (guint i = 0; anchors && i < anchors->len; i++) {
      const Anchor *anchor = &g_array_index(anchors, Anchor, i);
      gint64 ts = 0;
      if (em_queue_convert(queue, anchor->other, &ts) && em_time_is_valid(ts))
        em_ingest_clock(queue->ingest, names[clock], ts, anchor->value);
    }
  }
  if (em_progress_is_cancelled(queue->input->progress))
    return em_fail(error, EM_ERROR_CANCELLED, _("it was cancelled"));
  return em_sorter_check(queue->waiting, error) && em_sorter_check(queue->sorter, error);
}
