/* A upid or utid names one life of a number. */
#include "ingest/threads.h"
#include "support/support.h"

static void test_process_learnt_late(void) {
  g_autoptr(EmCatalog) catalog = em_catalog_new();
  EmThreads *threads = em_threads_new(catalog);
  const EmUtid leader = em_threads_get(threads, 10, -1), worker = em_threads_get(threads, 11, -1);
  em_threads_set_name(threads, leader, em_span("oven"));
  em_threads_set_name(threads, worker, em_span("fan"));
  g_assert_cmpuint(em_catalog_thread(catalog, worker)->upid, ==, 0);
  g_assert_cmpuint(em_threads_get(threads, 11, 10), ==, worker);
  const EmUpid upid = em_catalog_thread(catalog, worker)->upid;
  g_assert_cmpuint(em_catalog_thread(catalog, leader)->upid, ==, upid);
  g_assert_cmpstr(em_catalog_text(catalog, em_catalog_process(catalog, upid)->name), ==, "oven");
  em_threads_free(threads);
}

static void test_reuse(void) {
  g_autoptr(EmCatalog) catalog = em_catalog_new();
  EmThreads *threads = em_threads_new(catalog);
  const EmUtid leader = em_threads_get(threads, 10, 10), worker = em_threads_get(threads, 11, 10);
  g_assert_cmpuint(em_threads_get(threads, 11, 20), !=, worker);
  em_threads_retire(threads, 10);
  const EmUtid heir = em_threads_get(threads, 10, 10);
  g_assert_cmpuint(heir, !=, leader);
  g_assert_cmpuint(em_catalog_thread(catalog, heir)->upid, !=, em_catalog_thread(catalog, leader)->upid);
  em_threads_free(threads);
}

/* One view runs up to a life behind the other, in either direction, and both find the same lives. */
static void test_peers(void) {
  g_autoptr(EmCatalog) catalog = em_catalog_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  EmThreads *views[2] = {em_threads_new(catalog)};
  views[1] = em_threads_new_peer(views[0]);
  for (guint life = 1; life <= 200; life++) {
    const gboolean first = g_rand_boolean(random), ends_early = g_rand_boolean(random);
    const EmUtid utid = em_threads_get(views[first], 10, g_rand_boolean(random) ? 10 : -1);
    const EmUpid upid = em_threads_get_process(views[first], 10);
    if (ends_early)
      em_threads_retire(views[first], 10);
    g_assert_cmpuint(em_threads_get(views[!first], 10, 10), ==, utid);
    g_assert_cmpuint(em_threads_get_process(views[!first], 10), ==, upid);
    g_assert_cmpuint(utid, ==, life);
    g_assert_cmpuint(upid, ==, life);
    em_threads_retire(views[0], 10);
    em_threads_retire(views[1], 10);
  }
  em_threads_free(views[0]);
  em_threads_free(views[1]);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/threads/process-learnt-late", test_process_learnt_late);
  g_test_add_func("/threads/reuse", test_reuse);
  g_test_add_func("/threads/peers", test_peers);
  return g_test_run();
}
