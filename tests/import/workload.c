/* Something for perf to record: it spins in a C++ name and then in a Rust name, and naps ten times. */
#include <time.h>
#include <unistd.h>

#define QUOTE(name) #name
#define NAME_OF(build) QUOTE(build)

void bake(void) __asm__("_ZN4oven4bakeEl");
void cool(void) __asm__("_ZN3fan4cool17h0123456789abcdefE");

/* Makes the two builds differ. */
const char build_name[] = NAME_OF(BUILD);

void bake(void) {
  while (clock() < CLOCKS_PER_SEC / 5)
    for (volatile int i = 0; i < 1000000; i++) {
    }
}

void cool(void) {
  while (clock() < CLOCKS_PER_SEC * 3 / 10)
    for (volatile int i = 0; i < 1000000; i++) {
    }
}

int main(void) {
  bake();
  cool();
  for (int i = 0; i < 10; i++)
    usleep(5000);
  return 0;
}
