/* Bounds-checked reading of little-endian binary data. A read past the end gives zeros and sets `failed`,
 * which stays set: a decoder reads a whole record and checks once. */
#pragma once

#include "base/span.h"

typedef struct {
  const guint8 *at;
  const guint8 *end;
  gboolean failed;
} EmCursor;

#define EM_VARINT_MAX 10

static inline EmCursor em_cursor(const void *data, gsize size) {
  return (EmCursor){data, data ? (const guint8 *)data + size : NULL, FALSE};
}

static inline gsize em_cursor_left(const EmCursor *cursor) {
  return cursor->end - cursor->at;
}

/* Takes `size` bytes as a cursor of their own, which has failed too if they are not all there. */
static inline EmCursor em_cursor_take(EmCursor *cursor, guint64 size) {
  if (size > em_cursor_left(cursor)) {
    *cursor = (EmCursor){cursor->end, cursor->end, TRUE};
    return *cursor;
  }
  cursor->at += size;
  return (EmCursor){cursor->at - size, cursor->at, cursor->failed};
}

/* Takes `count` items of `size` bytes each. */
static inline EmCursor em_cursor_take_items(EmCursor *cursor, guint64 count, gsize size) {
  return em_cursor_take(cursor, count > G_MAXUINT32 ? G_MAXUINT64 : count * size);
}

/* An unsigned integer of 1 to 8 bytes. */
static inline guint64 em_cursor_uint(EmCursor *cursor, gsize size) {
  guint64 value = 0;
  const EmCursor bytes = em_cursor_take(cursor, size);
  if (!bytes.failed)
    memcpy(&value, bytes.at, size);
  return GUINT64_FROM_LE(value);
}

static inline guint16 em_cursor_u16(EmCursor *cursor) {
  return em_cursor_uint(cursor, 2);
}

static inline guint32 em_cursor_u32(EmCursor *cursor) {
  return em_cursor_uint(cursor, 4);
}

static inline guint64 em_cursor_u64(EmCursor *cursor) {
  return em_cursor_uint(cursor, 8);
}

static inline guint64 em_cursor_varint(EmCursor *cursor) {
  guint64 value = 0;
  for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
    const guint8 byte = *cursor->at++;
    value |= (guint64)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  cursor->failed = TRUE;
  return 0;
}

/* The text up to the next NUL, which is taken too, or up to the end. */
static inline EmSpan em_cursor_string(EmCursor *cursor) {
  EmSpan rest = {(const char *)cursor->at, (const char *)cursor->end};
  const EmSpan text = em_span_take_until(&rest, '\0');
  cursor->at = (const guint8 *)rest.start;
  return text;
}

/* The text in a field of `size` bytes that is padded with NULs. */
static inline EmSpan em_cursor_padded_string(EmCursor *cursor, guint64 size) {
  EmCursor field = em_cursor_take(cursor, size);
  return em_cursor_string(&field);
}

/* Writes at most EM_VARINT_MAX bytes and returns the end. */
static inline guint8 *em_put_varint(guint8 *out, guint64 value) {
  for (; value >= 0x80; value >>= 7)
    *out++ = value | 0x80;
  *out++ = value;
  return out;
}
