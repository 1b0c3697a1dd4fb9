/* Protobuf messages from text, for the fixtures of Perfetto and htrace.
 *
 * A field is its name in the schema, a dot, its number, and then its value: `:12` or `:-0x1f` as a varint,
 * `#12` in 64 bits, `~1.5` as a double, `'text'`, `<hex digits>`, `[1 2 3]` as packed varints, or `{fields}`.
 */
#pragma once

#include <glib.h>

/* Appends the fields to `out`, and returns it. */
GString *em_test_proto(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends one field that holds bytes. */
void em_test_proto_bytes(GString *out, guint number, const void *data, gsize size);
