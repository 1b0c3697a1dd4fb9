#include "base/relay.h"

#include "base/vector.h"

#define BATCH_WORDS (16 << 10)
#define MOST_BATCHES 32

/* Each record follows a word with its size. */
typedef EM_VECTOR(guint64) Batch;

struct EmRelay {
  EmRelayFunc take;
  gpointer data;
  GThreadPool *worker;
  GAsyncQueue *returned;
  Batch *open;
  Batch *spare[MOST_BATCHES];
  guint spare_count, away;
};

static gsize count_words(gsize size) {
  return 1 + (size + sizeof(guint64) - 1) / sizeof(guint64);
}

static void take_batch(const EmRelay *relay, Batch *batch) {
  for (const guint64 *at = batch->at, *end = at + batch->count; at < end; at += count_words(*at)) {
    __builtin_prefetch(at + 128);
    relay->take(relay->data, em_cursor(at + 1, *at));
  }
  batch->count = 0;
}

static void work(gpointer batch, gpointer data) {
  const EmRelay *relay = data;
  take_batch(relay, batch);
  g_async_queue_push(relay->returned, batch);
}

EmRelay *em_relay_new(EmRelayFunc take, gpointer data) {
  EmRelay *relay = g_new(EmRelay, 1);
  *relay = (EmRelay){take, data, NULL, g_async_queue_new(), g_new0(Batch, 1)};
  return relay;
}

static void take_back(EmRelay *relay) {
  relay->spare[relay->spare_count++] = g_async_queue_pop(relay->returned);
  relay->away--;
}

static void send(EmRelay *relay) {
  if (!relay->worker)
    relay->worker = g_thread_pool_new(work, relay, 1, TRUE, NULL);
  g_thread_pool_push(relay->worker, relay->open, NULL);
  if (++relay->away == MOST_BATCHES || g_async_queue_length(relay->returned) > 0)
    take_back(relay);
  relay->open = relay->spare_count ? relay->spare[--relay->spare_count] : g_new0(Batch, 1);
}

void *em_relay_add(EmRelay *relay, gsize size) {
  if (G_UNLIKELY(relay->open->count >= BATCH_WORDS))
    send(relay);
  Batch *batch = relay->open;
  em_vector_reserve(batch, count_words(size));
  guint64 *head = batch->at + batch->count;
  batch->count += count_words(*head = size);
  return head + 1;
}

void em_relay_drain(EmRelay *relay) {
  while (relay->away)
    take_back(relay);
  if (relay->open->count)
    take_batch(relay, relay->open);
}

static void free_batch(Batch *batch) {
  g_free(batch->at);
  g_free(batch);
}

void em_relay_free(EmRelay *relay) {
  em_relay_drain(relay);
  if (relay->worker)
    g_thread_pool_free(relay->worker, FALSE, TRUE);
  g_async_queue_unref(relay->returned);
  free_batch(relay->open);
  while (relay->spare_count)
    free_batch(relay->spare[--relay->spare_count]);
  g_free(relay);
}
