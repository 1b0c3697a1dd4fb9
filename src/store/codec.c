#include "store/codec.h"

#include <zstd.h>

/* No block of a recording is larger once unpacked; a header that claims more is damaged. */
#define BLOCK_MAX (256 << 20)

EmLayout em_layout_of(EmTrackKind kind) {
  static const char *const cells[EM_N_TRACK_KINDS] = {
      [EM_TRACK_NONE] = "tn",        [EM_TRACK_SCHED] = "tlusd",   [EM_TRACK_STATE] = "tlsnunds",
      [EM_TRACK_SPAN] = "tlssss",    [EM_TRACK_ASYNC] = "tlssss",  [EM_TRACK_INSTANT] = "tlssss",
      [EM_TRACK_COUNTER] = "tf",     [EM_TRACK_SAMPLE] = "tdkf",   [EM_TRACK_METRIC] = "tlfffffffffffffffff",
      [EM_TRACK_STACK] = "tdn",      [EM_TRACK_LOCATION] = "tddn", [EM_TRACK_FRAME] = "tdssdsnn",
      [EM_TRACK_SYSCALL] = "tlsnnn", [EM_TRACK_FLOW] = "tlsnn",    [EM_TRACK_GAP] = "tln",
  };
  return (EmLayout){cells[kind], strlen(cells[kind])};
}

static inline guint64 zigzag(guint64 value) {
  return value << 1 ^ -(value >> 63);
}

static inline guint64 unzigzag(guint64 value) {
  return value >> 1 ^ -(value & 1);
}

/* What a cell is expected to be, given the row before. Unsigned, because damaged input may wrap. */
static inline guint64 predict(EmLayout layout, guint cell, const gint64 *previous) {
  switch (layout.cells[cell]) {
  case 't':
    return (guint64)previous[0] + (em_layout_has_length(layout) ? MAX(previous[1], 0) : 0);
  case 'l':
    return layout.cells[2] == 'f' ? previous[cell] : 0; /* Readings come at a steady interval. */
  case 'd':
  case 'f':
    return previous[cell];
  default:
    return 0;
  }
}

/* Round doubles differ in their high bytes only; swapping makes those a short varint. */
static inline guint64 to_residual(EmLayout layout, guint cell, const gint64 *row, const gint64 *previous) {
  const guint64 expected = predict(layout, cell, previous);
  return layout.cells[cell] == 'f' ? GUINT64_SWAP_LE_BE(row[cell] ^ expected) : zigzag(row[cell] - expected);
}

/* What predict() says of a cell other than the time, in a form that a loop over a column can keep at hand. */
typedef struct {
  guint64 previous, mask;
  gboolean is_double;
} Column;

static Column column_of(EmLayout layout, guint cell) {
  gint64 ones[EM_MAX_CELLS];
  memset(ones, 0xff, sizeof ones);
  return (Column){0, predict(layout, cell, ones), layout.cells[cell] == 'f'};
}

static inline gint64 resolve(Column *column, guint64 residual) {
  const guint64 expected = column->previous & column->mask;
  column->previous =
      column->is_double ? GUINT64_SWAP_LE_BE(residual) ^ expected : unzigzag(residual) + expected;
  return (gint64)column->previous;
}

/* Last of all, since a time follows from the length before it. */
static void resolve_times(EmLayout layout, gint64 *rows, guint count) {
  const gboolean has_length = em_layout_has_length(layout);
  guint64 expected = 0;
  for (guint i = 0; i < count; i++, rows += layout.width) {
    rows[0] = (gint64)(unzigzag(rows[0]) + expected);
    expected = (guint64)rows[0] + (has_length ? MAX(rows[1], 0) : 0);
  }
}

static void resolve_residuals(EmLayout layout, gint64 *rows, guint count) {
  for (guint cell = 1; cell < layout.width; cell++) {
    Column column = column_of(layout, cell);
    for (gsize i = 0; i < count; i++)
      rows[i * layout.width + cell] = resolve(&column, rows[i * layout.width + cell]);
  }
  resolve_times(layout, rows, count);
}

guint8 *em_pack_row(EmLayout layout, const gint64 *row, gint64 *previous, guint8 *out) {
  guint64 residuals[EM_MAX_CELLS], present = 0;
  guint count = 0;
  for (guint cell = 0; cell < layout.width; cell++) {
    residuals[count] = to_residual(layout, cell, row, previous);
    present |= (guint64)(residuals[count] != 0) << cell;
    count += residuals[count] != 0;
  }
  out = em_put_varint(out, present);
  for (guint i = 0; i < count; i++)
    out = em_put_varint(out, residuals[i]);
  memcpy(previous, row, layout.width * sizeof *row);
  return out;
}

gint64 *em_unpack_rows(EmLayout layout, EmCursor bytes, guint count) {
  if (count == 0 || count > EM_CHUNK_ROWS)
    return NULL;
  g_autofree gint64 *rows = g_new0(gint64, (gsize)count * layout.width);
  for (gsize i = 0; i < count; i++) {
    guint64 present = em_cursor_varint(&bytes);
    if (present >> layout.width)
      return NULL;
    for (; present; present &= present - 1)
      rows[i * layout.width + __builtin_ctzll(present)] = (gint64)em_cursor_varint(&bytes);
  }
  if (bytes.failed)
    return NULL;
  resolve_residuals(layout, rows, count);
  return g_steal_pointer(&rows);
}

static inline guint8 *encode_column(guint8 *out, const gint64 *cell, const gint64 *end, guint width,
                                    Column column) {
#pragma GCC unroll 4
  for (; cell < end; column.previous = *cell, cell += width) {
    const guint64 expected = column.previous & column.mask;
    out = em_put_varint(out,
                        column.is_double ? GUINT64_SWAP_LE_BE(*cell ^ expected) : zigzag(*cell - expected));
  }
  return out;
}

GBytes *em_encode_columns(EmLayout layout, const gint64 *rows, guint count) {
  guint8 *bytes = g_malloc(((gsize)count * layout.width + 2) * EM_VARINT_MAX);
  guint8 *out = em_put_varint(em_put_varint(bytes, count), layout.width);
  const gint64 *const end = rows + (gsize)count * layout.width;
  const gboolean has_length = em_layout_has_length(layout);
  guint64 expected = 0;
  for (const gint64 *row = rows; row < end; row += layout.width) {
    out = em_put_varint(out, zigzag(row[0] - expected));
    expected = (guint64)row[0] + (has_length ? MAX(row[1], 0) : 0);
  }
  for (guint cell = 1; cell < layout.width; cell++)
    out = encode_column(out, rows + cell, end, layout.width, column_of(layout, cell));
  return g_bytes_new_take(bytes, out - bytes);
}

/* Most residuals are one byte. */
static inline guint64 take_residual(EmCursor *bytes) {
  return bytes->at < bytes->end && *bytes->at < 0x80 ? *bytes->at++ : em_cursor_varint(bytes);
}

gint64 *em_decode_columns(EmLayout layout, EmCursor bytes, guint *count) {
  const guint64 stored_count = em_cursor_varint(&bytes), stored_width = em_cursor_varint(&bytes);
  if (stored_count > EM_CHUNK_ROWS || stored_width > layout.width)
    return NULL;
  const gsize cells = stored_count * layout.width;
  g_autofree gint64 *rows = g_new0(gint64, cells + 1);
  for (gsize i = 0; stored_width && i < cells; i += layout.width)
    rows[i] = (gint64)take_residual(&bytes);
  for (guint cell = 1; cell < stored_width; cell++) {
    Column column = column_of(layout, cell);
    for (gsize i = cell; i < cells; i += layout.width)
      rows[i] = resolve(&column, take_residual(&bytes));
  }
  if (bytes.failed)
    return NULL;
  *count = stored_count;
  resolve_times(layout, rows, *count);
  return g_steal_pointer(&rows);
}

gboolean em_rows_are_valid(EmLayout layout, const gint64 *rows, guint count, const EmIdLimits *limits) {
  for (guint cell = 0; cell < layout.width; cell++) {
    const char type = layout.cells[cell];
    const gint64 low = type == 'l' ? EM_UNFINISHED : type == 't' ? -EM_TIME_MAX : 0;
    const gint64 high = type == 's'   ? limits->strings
                        : type == 'u' ? limits->threads
                        : type == 'k' ? limits->stacks
                                      : EM_TIME_MAX;
    if (!strchr("tlsuk", type))
      continue;
#pragma GCC unroll 4
    for (gsize i = cell; i < (gsize)count * layout.width; i += layout.width)
      if ((guint64)rows[i] - (guint64)low >= (guint64)high - (guint64)low)
        return FALSE;
  }
  return TRUE;
}

static gint compare_times(gconstpointer a, gconstpointer b, gpointer unused) {
  const gint64 *first = a, *second = b;
  return (*first > *second) - (*first < *second);
}

void em_rows_sort(EmLayout layout, gint64 *rows, guint count) {
  for (gsize i = 1; i < count; i++) {
    if (rows[i * layout.width] < rows[(i - 1) * layout.width]) {
      g_qsort_with_data(rows, (gint)count, layout.width * sizeof *rows, compare_times, NULL);
      return;
    }
  }
}

gint64 em_rows_end(EmLayout layout, const gint64 *rows, guint count) {
  gint64 end = G_MININT64;
  for (guint i = 0; i < count; i++, rows += layout.width)
    end = MAX(end, em_interval_end(rows[0], em_layout_has_length(layout) ? rows[1] : 0));
  return end;
}

static void free_compressor(gpointer context) {
  ZSTD_freeCCtx(context);
}

static void free_decompressor(gpointer context) {
  ZSTD_freeDCtx(context);
}

GBytes *em_compress(const void *data, gsize size) {
  static GPrivate own = G_PRIVATE_INIT(free_compressor);
  ZSTD_CCtx *context = g_private_get(&own);
  if (!context) {
    context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    g_private_set(&own, context);
  }
  const gsize bound = ZSTD_compressBound(size);
  guint8 *out = g_malloc(bound);
  const gsize written = ZSTD_compress2(context, out, bound, data, size);
  if (ZSTD_isError(written))
    g_error("zstd: %s", ZSTD_getErrorName(written)); /* With room for the bound, only memory can fail. */
  return g_bytes_new_take(out, written);
}

GBytes *em_decompress(const void *data, gsize size) {
  static GPrivate own = G_PRIVATE_INIT(free_decompressor);
  const guint64 expected = ZSTD_getFrameContentSize(data, size);
  if (expected > BLOCK_MAX)
    return NULL;
  if (!g_private_get(&own))
    g_private_set(&own, ZSTD_createDCtx());
  g_autofree guint8 *out = g_malloc(expected + 1);
  if (ZSTD_decompressDCtx(g_private_get(&own), out, expected, data, size) != expected)
    return NULL;
  return g_bytes_new_take(g_steal_pointer(&out), expected);
}
