/* A stable sort by 64-bit keys, in time linear in the number of items and of the bytes in which keys differ.
 */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct __attribute__((packed)) {
  guint64 key;
  guint32 index; /* The caller's. */
} EmKeyed;

void em_sort_keyed(EmKeyed *items, gsize count);

static inline guint64 em_key_of_int(gint64 value) {
  return (guint64)value ^ G_GUINT64_CONSTANT(1) << 63;
}

/* Not for NaN. */
static inline guint64 em_key_of_double(double value) {
  gint64 bits = 0;
  value += 0.0; /* Turns -0 into 0. */
  memcpy(&bits, &value, sizeof bits);
  return bits < 0 ? ~(guint64)bits : em_key_of_int(bits);
}
