/* Reads protobuf messages whose fields have small numbers, and fields that repeat. */
#pragma once

#include "base/protobuf.h"

/* Puts the last field of each number below `count` at that index; an absent one is all zeros, `number` too.
 * FALSE if the message is damaged. */
static inline gboolean em_proto_read_into(EmCursor message, EmProtoField *fields, gsize count) {
  memset(fields, 0, count * sizeof *fields);
  for (EmProtoField field; em_proto_next(&message, &field);)
    if (field.number < count)
      fields[field.number] = field;
  return !message.failed;
}

#define em_proto_read(message, fields) em_proto_read_into(message, fields, G_N_ELEMENTS(fields))

/* Moves to the next field of one number. */
static inline gboolean em_proto_find(EmCursor *message, guint32 number, EmProtoField *field) {
  while (em_proto_next(message, field))
    if (field->number == number)
      return TRUE;
  return FALSE;
}

/* The first field of one number, or zeros. */
static inline EmProtoField em_proto_get(EmCursor message, guint32 number) {
  EmProtoField field;
  return em_proto_find(&message, number, &field) ? field : (EmProtoField){0};
}

static inline double em_proto_real(guint64 bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* The values of a repeated number, packed or not. */
typedef struct {
  EmCursor message;
  guint32 number;
  gboolean is_fixed; /* 64 bits each, not varints. */
  EmCursor packed;
} EmProtoNumbers;

static inline gboolean em_proto_numbers_next(EmProtoNumbers *numbers, guint64 *value) {
  for (EmProtoField field; !em_cursor_left(&numbers->packed); numbers->packed = field.bytes) {
    if (!em_proto_find(&numbers->message, numbers->number, &field))
      return FALSE;
    *value = field.value;
    if (!field.bytes.at)
      return TRUE;
  }
  *value = numbers->is_fixed ? em_cursor_u64(&numbers->packed) : em_cursor_varint(&numbers->packed);
  return !numbers->packed.failed;
}
