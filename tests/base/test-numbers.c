/* Reading and writing numbers, in text and in bytes. */
#include "base/cursor.h"
#include "base/id-map.h"
#include "base/relay.h"
#include "base/sort.h"
#include "base/units.h"
#include "support/support.h"

static void test_integers(void) {
  gint64 value = 0;
  g_assert_true(em_span_to_int(em_span("9223372036854775807"), &value));
  g_assert_cmpint(value, ==, G_MAXINT64);
  g_assert_true(em_span_to_int(em_span("-12"), &value));
  g_assert_cmpint(value, ==, -12);
  static const char *const bad[] = {"", "-", "1x", "9223372036854775808", "18446744073709551617"};
  for (guint i = 0; i < G_N_ELEMENTS(bad); i++)
    g_assert_false(em_span_to_int(em_span(bad[i]), &value));
}

static void test_times_stay_exact(void) {
  EmSpan text = em_span("1700000000.1234567899: rest");
  gint64 value = 0;
  g_assert_true(em_span_take_fixed(&text, 9, &value));
  g_assert_cmpint(value, ==, 1700000000123456789);
  g_assert_cmpstr(text.start, ==, ": rest");
  text = em_span("99999999999.0");
  g_assert_false(em_span_take_fixed(&text, 9, &value));
}

static void test_typed_durations(void) {
  static const struct {
    const char *text;
    gint64 nanoseconds;
  } cases[] = {{"1.5s", 1500000000},
               {"200ms", 200000000},
               {"3", 3000000000},
               {"2 min", 120000000000},
               {"7µs", 7000},
               {"1,500", -1},
               {"-1s", -1},
               {"5 days", -1},
               {"", -1},
               {"9000000h", -1}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    gint64 value = 0;
    g_assert_cmpint(em_parse_duration(cases[i].text, &value) ? value : -1, ==, cases[i].nanoseconds);
  }
}

static void test_labels(void) {
  const EmLabel labels[] = {em_format_duration(999),
                            em_format_duration(999999),
                            em_format_duration(12.34e6),
                            em_format_duration(125e9),
                            em_format_kilobytes(1536),
                            em_format_kilohertz(2400000),
                            em_format_time(1250000000, EM_MILLISECOND),
                            em_format_exact(0.1),
                            em_format_exact(1e15)};
  static const char *const expected[] = {"999 ns",   "1.00 ms", "12.3 ms", "2 min 05 s",      "1.50 MB",
                                         "2.40 GHz", "1.250 s", "0.1",     "1000000000000000"};
  for (guint i = 0; i < G_N_ELEMENTS(labels); i++)
    g_assert_cmpstr(labels[i].text, ==, expected[i]);
}

static void test_cursor(void) {
  static const guint8 bytes[] = {0xac, 0x02, 0x34, 0x12, 0xff};
  EmCursor cursor = em_cursor(bytes, sizeof bytes);
  g_assert_cmpuint(em_cursor_varint(&cursor), ==, 300);
  g_assert_cmpuint(em_cursor_u16(&cursor), ==, 0x1234);
  g_assert_false(cursor.failed);
  g_assert_cmpuint(em_cursor_u32(&cursor), ==, 0);
  g_assert_true(cursor.failed);
  cursor = em_cursor(bytes, sizeof bytes);
  g_assert_true(em_cursor_take_items(&cursor, G_GUINT64_CONSTANT(1) << 61, 8).failed);
}

static void test_id_map(void) {
  enum { SIDE = 100 };
  static guint32 expected[SIDE][SIDE];
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_auto(EmIdMap) map = {0};
  for (guint32 id = 1; id < SIDE * SIDE; id++) {
    const guint32 high = g_rand_int(random) % SIDE, low = g_rand_int(random) % SIDE;
    em_id_map_set(&map, em_pair(high, low), expected[high][low] = id);
  }
  for (guint32 high = 0; high < SIDE; high++)
    for (guint32 low = 0; low < SIDE; low++)
      g_assert_cmpuint(em_id_map_get(&map, em_pair(high, low)), ==, expected[high][low]);
}

/* Numbers of every length, before every byte, at every distance from the end. */
static void test_digits(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 20000; round++) {
    char text[32];
    const int digits = g_rand_int_range(random, 0, 19), length = digits + g_rand_int_range(random, 0, 12);
    guint64 expected = 0, sum = 0;
    for (int i = 0; i < length; i++)
      text[i] = (char)(i < digits ? g_rand_int_range(random, '0', '9' + 1) : (gint32)g_rand_int(random));
    text[digits] = (char)('9' + 1 + round % 246);
    for (int i = 0; i < digits; i++)
      expected = expected * 10 + (text[i] - '0');
    g_assert_cmpint(em_scan_digits(text, text + length, &sum) - text, ==, digits);
    g_assert_cmpuint(sum, ==, expected);
  }
}

static void test_sort(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 200; round++) {
    EmKeyed items[300];
    double values[G_N_ELEMENTS(items)];
    const guint count = g_rand_int_range(random, 0, G_N_ELEMENTS(items));
    for (guint i = 0; i < count; i++) {
      values[i] =
          round % 2 ? g_rand_double_range(random, -1e9, 1e9) : g_rand_int_range(random, -round, round + 1);
      items[i] = (EmKeyed){round % 4 ? em_key_of_double(values[i]) : em_key_of_int((gint64)values[i]), i};
    }
    em_sort_keyed(items, count);
    for (guint i = 1; i < count; i++) {
      const guint32 before = items[i - 1].index, index = items[i].index;
      g_assert_true(values[before] < values[index] || (values[before] == values[index] && before < index));
    }
  }
}

static void check_record(gpointer data, EmCursor record) {
  guint32 *taken = data;
  g_assert_cmpuint(em_cursor_u32(&record), ==, *taken);
  g_assert_cmpuint(em_cursor_left(&record), ==, *taken % 1000 ? *taken % 50 : 300000);
  ++*taken;
}

static void test_relay(void) {
  guint32 taken = 0;
  EmRelay *relay = em_relay_new(check_record, &taken);
  for (guint32 number = 0; number < 200000; number++) {
    *(guint32 *)em_relay_add(relay, sizeof number + (number % 1000 ? number % 50 : 300000)) =
        GUINT32_TO_LE(number);
    if (number % 70001 == 5) {
      em_relay_drain(relay);
      g_assert_cmpuint(taken, ==, number + 1);
    }
  }
  em_relay_free(relay);
  g_assert_cmpuint(taken, ==, 200000);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/numbers/integers", test_integers);
  g_test_add_func("/numbers/times-stay-exact", test_times_stay_exact);
  g_test_add_func("/numbers/typed-durations", test_typed_durations);
  g_test_add_func("/numbers/labels", test_labels);
  g_test_add_func("/numbers/cursor", test_cursor);
  g_test_add_func("/numbers/id-map", test_id_map);
  g_test_add_func("/numbers/digits", test_digits);
  g_test_add_func("/numbers/sort", test_sort);
  g_test_add_func("/numbers/relay", test_relay);
  return g_test_run();
}
