/* Four functions take turns, each for a fixed time on a CPU, so a busy machine changes none of their costs.
 * That of parse() is PARSE_PERCENT of its usual. */
#include <time.h>

#define ROUNDS 100

static volatile unsigned sink;

static long long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

#define BURN(name, microseconds)                                                                             \
  static void name(void) {                                                                                   \
    for (const long long end = cpu_microseconds() + (microseconds); cpu_microseconds() < end;)               \
      for (unsigned i = 0; i < 30000; i++)                                                                   \
        sink += i;                                                                                           \
  }

BURN(render, 3500)
BURN(parse, 30LL * PARSE_PERCENT)
BURN(compress, 2500)
BURN(checksum, 1000)

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
    render();
    parse();
    compress();
    checksum();
  }
  return 0;
}
