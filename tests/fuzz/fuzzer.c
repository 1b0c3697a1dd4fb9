/* The entry for libFuzzer. tests/fuzz/run sets the target and a folder in the environment. */
#include "tests/fuzz/targets.h"

#define LEAK_CHECK_PERIOD (20 * G_TIME_SPAN_SECOND)
#define LEAK_CHECK_TRIES 20

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

/* LeakSanitizer now and then takes the data of a pool's idle thread for leaks, until that thread ends 15 s
 * later. libFuzzer's own check would stop at that. */
static void check_leaks(void) {
  static gint64 due;
  if (g_get_monotonic_time() < due || !__lsan_do_recoverable_leak_check)
    return;
  for (int tries = 1; __lsan_do_recoverable_leak_check(); tries++) {
    g_assert_cmpint(tries, <, LEAK_CHECK_TRIES);
    g_usleep(G_USEC_PER_SEC);
  }
  due = g_get_monotonic_time() + LEAK_CHECK_PERIOD;
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size) {
  fuzz_run(g_getenv("FUZZ_TARGET"), g_getenv("XDG_CACHE_HOME"), data, size);
  check_leaks();
  return 0;
}
