/* Writers of complete events list them as they end, which gives the sorter no sorted stretches to merge. So
 * from the first event that is out of order, a batch is gathered and sorted first. */
#include "import/json/trace-order.h"

#include "ingest/sorter.h"

#define BATCH_BYTES (4 << 20)
#define SORTER_BYTES (48 << 20)
/* More events of one instant than this are ordered in parts. */
#define MOST_TIED (1 << 16)
#define PACKED_BYTES (sizeof(gint64) + (gsize)6 * EM_VARINT_MAX)

typedef struct {
  gint64 ts;
  guint32 start, size;
} Place;

typedef struct {
  EmChromeEvent event;
  gint64 rank;  /* The highest comes first. */
  gsize offset; /* Of its arguments. */
} Tied;

/* What the events of one instant have shown of a thread so far. */
typedef struct {
  gint64 inherited;    /* The rank of its last complete event. */
  guint opened;        /* Calls that began here and have not ended. */
  guint closing_count; /* The events before this one lead up to the end of an earlier call. */
} Thread;

struct EmTraceOrder {
  EmSorter *sorter;
  GArray *places;
  GString *bytes; /* Of the batch; later, the arguments of the tied events. */
  gint64 last_ts; /* Of those that went straight to the sorter. */

  GArray *tied, *threads;
  guint taken;
  EmChromeEvent single, ahead;
  gboolean has_begun, has_ahead;
};

EmTraceOrder *em_trace_order_new(void) {
  EmTraceOrder *order = g_new(EmTraceOrder, 1);
  *order = (EmTraceOrder){em_sorter_new(SORTER_BYTES), g_array_new(FALSE, FALSE, sizeof(Place)),
                          g_string_new(NULL), .tied = g_array_new(FALSE, FALSE, sizeof(Tied)),
                          .threads = g_array_new(FALSE, FALSE, sizeof(Thread))};
  return order;
}

void em_trace_order_free(EmTraceOrder *order) {
  em_sorter_free(order->sorter);
  g_array_unref(order->places);
  g_string_free(order->bytes, TRUE);
  g_array_unref(order->tied);
  g_array_unref(order->threads);
  g_free(order);
}

gboolean em_trace_order_check(const EmTraceOrder *order, GError **error) {
  return em_sorter_check(order->sorter, error);
}

static gint compare_places(gconstpointer a, gconstpointer b) {
  const Place *first = a, *second = b;
  return (first->ts > second->ts) - (first->ts < second->ts);
}

static void flush_batch(EmTraceOrder *order) {
  g_array_sort(order->places, compare_places);
  for (guint i = 0; i < order->places->len; i++) {
    const Place *place = &g_array_index(order->places, Place, i);
    em_sorter_push(order->sorter, place->ts, order->bytes->str + place->start, place->size);
  }
  g_array_set_size(order->places, 0);
  g_string_truncate(order->bytes, 0);
  order->last_ts = G_MININT64;
}

void em_trace_order_push(EmTraceOrder *order, const EmChromeEvent *event) {
  guint8 packed[PACKED_BYTES], *end = mempcpy(packed, &event->ts, sizeof event->ts);
  end = em_put_varint(em_put_varint(end, event->dur + 1), event->id);
  end = em_put_varint(em_put_varint(end, event->owner), event->name);
  end = em_put_varint(em_put_varint(end, event->category), event->flags << 7 | event->phase);
  const gsize start = order->bytes->len;
  const gboolean is_in_order = !start && event->ts >= order->last_ts;
  order->last_ts = event->ts;
  if (is_in_order && em_span_is_empty(event->arguments)) {
    em_sorter_push(order->sorter, event->ts, packed, end - packed);
    return;
  }
  g_string_append_len(order->bytes, (const char *)packed, end - packed);
  if (!em_span_is_empty(event->arguments))
    g_string_append_len(order->bytes, event->arguments.start, (gssize)em_span_length(event->arguments));
  if (is_in_order) {
    em_sorter_push(order->sorter, event->ts, order->bytes->str, order->bytes->len);
    g_string_truncate(order->bytes, 0);
    return;
  }
  g_array_append_vals(order->places, &(Place){event->ts, start, order->bytes->len - start}, 1);
  if (order->bytes->len >= BATCH_BYTES)
    flush_batch(order);
}

static void read_ahead(EmTraceOrder *order) {
  EmCursor popped;
  if (!(order->has_ahead = em_sorter_pop(order->sorter, G_MAXINT64, &popped)))
    return;
  EmChromeEvent *event = &order->ahead;
  memcpy(&event->ts, popped.at, sizeof event->ts);
  EmCursor record = {popped.at + sizeof event->ts, popped.end};
  event->dur = (gint64)em_cursor_varint(&record) - 1;
  event->id = em_cursor_varint(&record);
  event->owner = em_cursor_varint(&record);
  event->name = em_cursor_varint(&record);
  event->category = em_cursor_varint(&record);
  const guint64 kind = em_cursor_varint(&record);
  event->phase = (char)(kind & 0x7f);
  event->flags = kind >> 7;
  event->arguments = (EmSpan){(const char *)record.at, (const char *)record.end};
}

/* Takes the event that was read ahead. Its arguments go to `bytes`, which may still move. */
static Tied take_ahead(EmTraceOrder *order) {
  const Tied tied = {order->ahead, G_MAXINT64, order->bytes->len};
  if (!em_span_is_empty(tied.event.arguments))
    g_string_append_len(order->bytes, tied.event.arguments.start,
                        (gssize)em_span_length(tied.event.arguments));
  read_ahead(order);
  return tied;
}

static Thread *thread_of(EmTraceOrder *order, const Tied *tied) {
  if (tied->event.owner >= order->threads->len)
    g_array_set_size(order->threads, tied->event.owner + 1);
  return &g_array_index(order->threads, Thread, tied->event.owner);
}

static gint compare_ranks(gconstpointer a, gconstpointer b) {
  const Tied *first = a, *second = b;
  return (first->rank < second->rank) - (first->rank > second->rank);
}

/* Complete events go by their length. A call whose length is not known yet stays behind the complete event
 * that it follows. Flows come last, so that they find the slices that begin here. */
static void rank_tied(EmTraceOrder *order) {
  Tied *const first = (Tied *)order->tied->data, *const end = first + order->tied->len;
  for (const Tied *tied = first; tied < end; tied++)
    *thread_of(order, tied) = (Thread){G_MAXINT64};
  for (Tied *tied = first; tied < end; tied++) {
    Thread *thread = thread_of(order, tied);
    const char phase = tied->event.phase;
    if (phase == 'X' && tied->event.dur > 0)
      tied->rank = thread->inherited = tied->event.dur;
    else if (phase == 'E' && !thread->opened)
      thread->closing_count = tied - first + 1;
    else if (phase == 'X' && tied->event.dur == 0 && !thread->opened)
      tied->rank = 0;
    else if (phase == 'X' || phase == 'B' || phase == 'E')
      tied->rank = thread->inherited;
    else if (phase == 's' || phase == 't' || phase == 'f')
      tied->rank = -1;
    thread->opened += (phase == 'B') - (phase == 'E' && thread->opened);
  }
  for (Tied *tied = first; tied < end; tied++)
    if (tied - first < thread_of(order, tied)->closing_count && tied->rank >= 0 &&
        !(tied->event.phase == 'X' && tied->event.dur > 0))
      tied->rank = G_MAXINT64;
  g_array_sort(order->tied, compare_ranks);
}

static EmChromeEvent *hand_out(EmTraceOrder *order, const Tied *tied) {
  const char *arguments = order->bytes->str + tied->offset;
  order->single = tied->event;
  order->single.arguments = (EmSpan){arguments, arguments + em_span_length(tied->event.arguments)};
  return &order->single;
}

EmChromeEvent *em_trace_order_next(EmTraceOrder *order) {
  if (!order->has_begun) {
    order->has_begun = TRUE;
    flush_batch(order);
    read_ahead(order);
  }
  if (order->taken < order->tied->len)
    return hand_out(order, &g_array_index(order->tied, Tied, order->taken++));
  if (!order->has_ahead)
    return NULL;
  if (order->bytes->len)
    g_string_truncate(order->bytes, 0);
  Tied tied = take_ahead(order);
  if (!order->has_ahead || order->ahead.ts != tied.event.ts)
    return hand_out(order, &tied);

  g_array_append_val(g_array_set_size(order->tied, 0), tied);
  while (order->has_ahead && order->ahead.ts == tied.event.ts && order->tied->len < MOST_TIED) {
    tied = take_ahead(order);
    g_array_append_val(order->tied, tied);
  }
  rank_tied(order);
  order->taken = 1;
  return hand_out(order, &g_array_index(order->tied, Tied, 0));
}
