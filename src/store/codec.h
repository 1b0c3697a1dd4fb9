/* Rows to bytes and back.
 *
 * Each cell becomes a residual against the row before: a time against the end of the previous row, so rows
 * that follow one another cost nothing; a double as the bits that changed. Residuals are varints, in one of
 * two orders. "Packed" is row by row with zeros left out, for buffers that grow. "Columns" is column by
 * column, for chunks that are compressed. Decoding trusts nothing. */
#pragma once

#include "base/cursor.h"
#include "store/rows.h"

#define EM_MAX_CELLS (sizeof(EmMetricRow) / sizeof(gint64))
#define EM_PACKED_ROW_MAX ((EM_MAX_CELLS + 1) * EM_VARINT_MAX)
#define EM_CHUNK_ROWS 4096

/* One letter for each cell: t time, l length, n number, d number near the one before, f double,
 * s string, u thread, k stack. */
typedef struct {
  const char *cells;
  guint width;
} EmLayout;

/* The first id that does not exist, for each kind of reference. */
typedef struct {
  gint64 strings, threads, stacks;
} EmIdLimits;

EmLayout em_layout_of(EmTrackKind kind);

static inline gboolean em_layout_has_length(EmLayout layout) {
  return layout.cells[1] == 'l';
}

/* Writes `row` at `out`, copies it to `previous` (zeros before the first), and returns the end. */
guint8 *em_pack_row(EmLayout layout, const gint64 *row, gint64 *previous, guint8 *out);
/* `count` rows, to be freed; NULL if the bytes are damaged. */
gint64 *em_unpack_rows(EmLayout layout, EmCursor bytes, guint count);

GBytes *em_encode_columns(EmLayout layout, const gint64 *rows, guint count);
/* The rows, to be freed; NULL if the bytes are damaged. */
gint64 *em_decode_columns(EmLayout layout, EmCursor bytes, guint *count);

/* Whether every reference and time in the rows is in range. */
gboolean em_rows_are_valid(EmLayout layout, const gint64 *rows, guint count, const EmIdLimits *limits);
/* Sorts by time, keeping the order of equal times. */
void em_rows_sort(EmLayout layout, gint64 *rows, guint count);
/* The last time that any row covers: G_MAXINT64 if one is unfinished. */
gint64 em_rows_end(EmLayout layout, const gint64 *rows, guint count);

GBytes *em_compress(const void *data, gsize size);
/* NULL if the bytes are damaged. */
GBytes *em_decompress(const void *data, gsize size);
