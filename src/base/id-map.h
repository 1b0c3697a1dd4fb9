/* A hash table from 64-bit keys to non-zero 32-bit ids, for the hot paths of import and analysis.
 * Open addressing, at most half full, 12 bytes a slot. A zeroed struct is an empty map. */
#pragma once

#include <glib.h>

typedef struct __attribute__((packed)) {
  guint64 key;
  guint32 id;
} EmIdSlot;

typedef struct {
  EmIdSlot *slots;
  gsize mask;
  gsize used;
} EmIdMap;

static inline guint64 em_pair(guint32 high, guint32 low) {
  return (guint64)high << 32 | low;
}

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static inline EmIdSlot *em_id_map_probe(const EmIdMap *map, guint64 key) {
  gsize index = ((key ^ key >> 29) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)) >> 32;
  while (map->slots[index & map->mask].id && map->slots[index & map->mask].key != key)
    index++;
  return &map->slots[index & map->mask];
}

/* 0 if the key is absent. */
static inline guint32 em_id_map_get(const EmIdMap *map, guint64 key) {
  return map->slots ? em_id_map_probe(map, key)->id : 0;
}

/* Adds or replaces. `id` is not 0. */
void em_id_map_set(EmIdMap *map, guint64 key, guint32 id);
void em_id_map_clear(EmIdMap *map);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmIdMap, em_id_map_clear)
