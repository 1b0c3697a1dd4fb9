#include "base/sort.h"

#define FEW 48

static void insert_each(EmKeyed *items, gsize count) {
  for (gsize i = 1; i < count; i++) {
    const EmKeyed item = items[i];
    gsize place = i;
    for (; place && items[place - 1].key > item.key; place--)
      items[place] = items[place - 1];
    items[place] = item;
  }
}

static void sort_by_byte(const EmKeyed *from, EmKeyed *to, gsize count, int shift) {
  gsize starts[256] = {0};
  for (gsize i = 0; i < count; i++)
    starts[from[i].key >> shift & 0xff]++;
  for (gsize byte = 0, start = 0; byte < G_N_ELEMENTS(starts); byte++) {
    const gsize size = starts[byte];
    starts[byte] = start;
    start += size;
  }
  for (gsize i = 0; i < count; i++)
    to[starts[from[i].key >> shift & 0xff]++] = from[i];
}

void em_sort_keyed(EmKeyed *items, gsize count) {
  if (count <= FEW) {
    insert_each(items, count);
    return;
  }
  guint64 differing = 0;
  gboolean is_sorted = TRUE;
  for (gsize i = 1; i < count; i++) {
    differing |= items[i].key ^ items[0].key;
    is_sorted &= items[i - 1].key <= items[i].key;
  }
  if (is_sorted)
    return;
  g_autofree EmKeyed *spare = g_new(EmKeyed, count);
  EmKeyed *from = items;
  for (int shift = 0; shift < 64 && differing >> shift; shift += 8) {
    shift += __builtin_ctzll(differing >> shift);
    sort_by_byte(from, from == items ? spare : items, count, shift);
    from = from == items ? spare : items;
  }
  if (from != items)
    memcpy(items, from, count * sizeof *items);
}
