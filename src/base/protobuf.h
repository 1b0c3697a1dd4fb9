/* The wire format of protocol buffers. A message is a cursor, which fails where the message is damaged. */
#pragma once

#include "base/cursor.h"

typedef struct {
  guint32 number;
  guint64 value;  /* Of a varint or a fixed-size field; otherwise 0. */
  EmCursor bytes; /* Of a string, a message or a packed field; otherwise empty. */
} EmProtoField;

/* FALSE at the end of the message, and once it has failed. Groups count as damage. */
static inline gboolean em_proto_next(EmCursor *message, EmProtoField *field) {
  enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };
  if (message->failed || !em_cursor_left(message))
    return FALSE;
  const guint64 tag = em_cursor_varint(message), type = tag & 7;
  *field = (EmProtoField){.number = tag >> 3};
  if (type == VARINT)
    field->value = em_cursor_varint(message);
  else if (type == FIXED_64 || type == FIXED_32)
    field->value = em_cursor_uint(message, type == FIXED_64 ? sizeof(guint64) : sizeof(guint32));
  else if (type == DELIMITED)
    field->bytes = em_cursor_take(message, em_cursor_varint(message));
  else
    message->failed = TRUE;
  return !message->failed;
}

static inline EmSpan em_proto_text(const EmProtoField *field) {
  return (EmSpan){(const char *)field->bytes.at, (const char *)field->bytes.end};
}
