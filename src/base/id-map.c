#include "base/id-map.h"

#include <sys/mman.h>

#define HUGE_PAGE ((gsize)2 << 20)

/* Probes land anywhere, and with small pages most would miss the TLB too. */
static EmIdSlot *new_slots(gsize count) {
  EmIdSlot *slots = g_new0(EmIdSlot, count);
  const gsize bytes = count * sizeof *slots, skipped = -GPOINTER_TO_SIZE(slots) % HUGE_PAGE;
  if (bytes >= skipped + HUGE_PAGE)
    madvise((char *)slots + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return slots;
}

static void grow(EmIdMap *map) {
  const gsize old_size = map->slots ? map->mask + 1 : 0;
  const gsize size = MAX(old_size * 2, 16);
  g_autofree EmIdSlot *old = map->slots;
  map->slots = new_slots(size);
  map->mask = size - 1;
  for (gsize i = 0; i < old_size; i++)
    if (old[i].id)
      *em_id_map_probe(map, old[i].key) = old[i];
}

void em_id_map_set(EmIdMap *map, guint64 key, guint32 id) {
  if (!map->slots || map->used * 2 >= map->mask)
    grow(map);
  EmIdSlot *slot = em_id_map_probe(map, key);
  map->used += slot->id == 0;
  *slot = (EmIdSlot){key, id};
}

void em_id_map_clear(EmIdMap *map) {
  g_free(map->slots);
  *map = (EmIdMap){0};
}
