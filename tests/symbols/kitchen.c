/* A library with nested inlined calls, a cold part and calls through stubs. Tests build it in many ways. */
#include "kitchen.h"

long kitchen_bake(long count);
long kitchen_serve(long count);
_Noreturn void give_up(long value) __attribute__((cold));

static inline __attribute__((always_inline)) long knead(long value) {
  const long ground = grind(value);
  return ground ^ grind(ground + 1);
}

static __attribute__((noinline)) long kitchen_private(long count) {
  long sum = 0;
  for (long i = 0; i < count; i++)
    sum += knead(i);
  return sum;
}

long kitchen_bake(long count) {
  const long baked = kitchen_private(count);
  if (baked == 7)
    give_up(knead(count));
  return baked + 1;
}

long kitchen_serve(long count) {
  return grind(kitchen_private(count + 2)) * 3;
}
