/* The part of kitchen.c that lies in another file. */
#pragma once

long outside(long value);

static inline __attribute__((always_inline)) long grind(long value) {
  for (int i = 0; i < 9; i++)
    value = value * 31 + outside(value);
  return value;
}
