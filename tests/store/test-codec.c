/* Rows survive both codings bit for bit, and damaged bytes are refused. */
#include "store/codec.h"
#include "support/support.h"

#define ROWS 300

static gint64 *make_rows(GRand *random, EmLayout layout) {
  static const gint64 edges[] = {0, -1, 1, G_MININT64, G_MAXINT64};
  gint64 *rows = g_new(gint64, (gsize)ROWS * layout.width);
  for (guint i = 0; i < ROWS * layout.width; i++) {
    const guint64 bits = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
    rows[i] = bits % 3 == 0                        ? edges[bits % G_N_ELEMENTS(edges)]
              : bits % 3 == 1 && i >= layout.width ? rows[i - layout.width]
                                                   : (gint64)(bits >> g_rand_int(random) % 64);
  }
  return rows;
}

static void test_packed(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (EmTrackKind kind = 0; kind < EM_N_TRACK_KINDS; kind++) {
    const EmLayout layout = em_layout_of(kind);
    g_autofree gint64 *rows = make_rows(random, layout);
    g_autofree guint8 *bytes = g_malloc(ROWS * EM_PACKED_ROW_MAX);
    gint64 previous[EM_MAX_CELLS] = {0};
    guint8 *end = bytes;
    for (gsize i = 0; i < ROWS; i++)
      end = em_pack_row(layout, rows + i * layout.width, previous, end);
    g_autofree gint64 *back = em_unpack_rows(layout, em_cursor(bytes, end - bytes), ROWS);
    g_assert_cmpmem(back, sizeof *back * ROWS * layout.width, rows, sizeof *rows * ROWS * layout.width);
    g_assert_null(em_unpack_rows(layout, em_cursor(bytes, end - bytes - 1), ROWS));
  }
}

static void test_columns(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (EmTrackKind kind = 0; kind < EM_N_TRACK_KINDS; kind++) {
    const EmLayout layout = em_layout_of(kind);
    g_autofree gint64 *rows = make_rows(random, layout);
    g_autoptr(GBytes) bytes = em_encode_columns(layout, rows, ROWS);
    const EmCursor whole = em_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    guint count = 0;
    g_autofree gint64 *back = em_decode_columns(layout, whole, &count);
    g_assert_cmpmem(back, sizeof *back * count * layout.width, rows, sizeof *rows * ROWS * layout.width);
    g_assert_null(em_decode_columns(layout, (EmCursor){whole.at, whole.end - 1, FALSE}, &count));
  }
}

/* Two rows of three cells, coded by hand: times 10 and 10 + 5, lengths 5 and 1, threads 3 and 4. */
static void test_narrower_chunk(void) {
  static const guint8 bytes[] = {2, 3, 20, 0, 10, 2, 6, 8};
  static const EmSchedRow expected[] = {{10, 5, 3, 0, 0}, {15, 1, 4, 0, 0}};
  guint count = 0;
  g_autofree gint64 *rows =
      em_decode_columns(em_layout_of(EM_TRACK_SCHED), em_cursor(bytes, sizeof bytes), &count);
  g_assert_cmpmem(rows, count * sizeof *expected, expected, sizeof expected);
}

static void test_references(void) {
  static const EmIdLimits limits = {.strings = 3, .threads = 5};
  static const EmSchedRow rows[] = {
      {1, -1, 4, 2, 0}, {1, 1, 5, 2, 0}, {1, 1, 4, 3, 0}, {1, -2, 4, 2, 0}, {EM_TIME_MAX, 1, 4, 2, 0}};
  for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
    g_assert_cmpint(em_rows_are_valid(em_layout_of(EM_TRACK_SCHED), &rows[i].ts, 1, &limits), ==, i == 0);
}

static void test_compression_notices_damage(void) {
  static const char text[] = "the same words again, the same words again, the same words again";
  gsize size = 0;
  g_autofree guint8 *packed = g_bytes_unref_to_data(em_compress(text, sizeof text), &size);
  g_autoptr(GBytes) back = em_decompress(packed, size);
  g_assert_cmpmem(g_bytes_get_data(back, NULL), g_bytes_get_size(back), text, sizeof text);
  for (gsize i = 0; i < size; i++) {
    packed[i] ^= 0xff;
    g_assert_null(em_decompress(packed, size));
    packed[i] ^= 0xff;
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/codec/packed", test_packed);
  g_test_add_func("/codec/columns", test_columns);
  g_test_add_func("/codec/narrower-chunk", test_narrower_chunk);
  g_test_add_func("/codec/references", test_references);
  g_test_add_func("/codec/compression-notices-damage", test_compression_notices_damage);
  return g_test_run();
}
