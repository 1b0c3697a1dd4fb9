/* The entry for libFuzzer. tests/fuzz/run sets the target and a folder in the environment. */
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size) {
  fuzz_run(g_getenv("FUZZ_TARGET"), g_getenv("XDG_CACHE_HOME"), data, size);
  return 0;
}
