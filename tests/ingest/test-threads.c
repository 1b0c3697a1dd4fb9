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

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/threads/process-learnt-late", test_process_learnt_late);
  g_test_add_func("/threads/reuse", test_reuse);
  return g_test_run();
}
