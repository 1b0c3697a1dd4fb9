#include "base/strings.h"

#include "base/id-map.h"

struct EmStrings {
  GStringChunk *arena;
  GArray *spans;   /* EmSpan by id, each followed by a NUL. */
  EmIdMap by_hash; /* A string whose hash is taken stands at the next free key. */
};

static guint64 hash_text(EmSpan text) {
  guint64 hash = em_span_length(text), word = 0;
  if (hash >= sizeof word)
    word = em_eight_bytes(text.end - sizeof word);
  else
    for (const char *at = text.start; at < text.end; at++)
      word = word << 8 | (guint8)*at;
  for (; em_span_length(text) > sizeof word; text.start += sizeof word) {
    hash = (hash ^ em_eight_bytes(text.start)) * G_GUINT64_CONSTANT(0xff51afd7ed558ccd);
    hash ^= hash >> 31;
  }
  return (hash + word) * G_GUINT64_CONSTANT(0xc4ceb9fe1a85ec53);
}

EmStrings *em_strings_new(void) {
  EmStrings *strings = g_new0(EmStrings, 1);
  strings->arena = g_string_chunk_new(1 << 16);
  strings->spans = g_array_new(FALSE, TRUE, sizeof(EmSpan));
  g_array_set_size(strings->spans, 1);
  return strings;
}

void em_strings_free(EmStrings *strings) {
  g_string_chunk_free(strings->arena);
  g_array_unref(strings->spans);
  em_id_map_clear(&strings->by_hash);
  g_free(strings);
}

/* Names are mostly too short to pay for a call of memcmp(). */
gboolean em_strings_is(const EmStrings *strings, EmStringId id, EmSpan text) {
  const EmSpan known = g_array_index(strings->spans, EmSpan, id);
  const gsize length = em_span_length(text);
  if (em_span_length(known) != length || !id)
    return FALSE;
  if (length > 2 * sizeof(guint64))
    return memcmp(known.start, text.start, length) == 0;
  if (length >= sizeof(guint64))
    return em_eight_bytes(known.start) == em_eight_bytes(text.start) &&
           em_eight_bytes(known.end - sizeof(guint64)) == em_eight_bytes(text.end - sizeof(guint64));
  gsize same = 0;
  while (same < length && known.start[same] == text.start[same])
    same++;
  return same == length;
}

/* The id of `text`, or 0 and the key that is free for it. */
static inline EmStringId find(const EmStrings *strings, EmSpan text, guint64 *key) {
  EmStringId id = 0;
  for (*key = hash_text(text);
       (id = em_id_map_get(&strings->by_hash, *key)) && !em_strings_is(strings, id, text);)
    ++*key;
  return id;
}

EmStringId em_strings_find(const EmStrings *strings, EmSpan text) {
  guint64 key = 0;
  return find(strings, text, &key);
}

EmStringId em_strings_intern(EmStrings *strings, EmSpan text) {
  if (em_span_is_empty(text))
    return 0;
  guint64 key = 0;
  EmStringId id = find(strings, text, &key);
  g_autofree char *repaired = NULL;
  if (!id && !g_utf8_validate_len(text.start, em_span_length(text), NULL)) {
    repaired = g_utf8_make_valid(text.start, (gssize)em_span_length(text));
    text = em_span(repaired);
    id = find(strings, text, &key);
  }
  if (id)
    return id;
  const char *copy = g_string_chunk_insert_len(strings->arena, text.start, (gssize)em_span_length(text));
  const EmSpan stored = {copy, copy + em_span_length(text)};
  em_id_map_set(&strings->by_hash, key, strings->spans->len);
  g_array_append_val(strings->spans, stored);
  return strings->spans->len - 1;
}

const char *em_strings_get(const EmStrings *strings, EmStringId id) {
  return id < strings->spans->len ? g_array_index(strings->spans, EmSpan, id).start : NULL;
}

guint32 em_strings_count(const EmStrings *strings) {
  return strings->spans->len;
}
