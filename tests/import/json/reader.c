/* The reader of JSON. */
#include "import/json/reader.h"

#include "base/units.h"
#include "import/json/suites.h"
#include "support/support.h"

/* Hands text over a few bytes at a time. */
typedef struct {
  EmInputSource source;
  EmSpan rest;
  gint32 most;
} Drip;

static gsize drip_read(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Drip *drip = (Drip *)source;
  const gsize wanted = g_test_rand_int_range(1, drip->most + 1);
  size = MIN(MIN(size, wanted), em_span_length(drip->rest));
  memcpy(buffer, drip->rest.start, size);
  drip->rest.start += size;
  return size;
}

static void drip_free(EmInputSource *source) {}

/* All of the text in a plain notation. Members called "skip" are not entered. */
static char *describe(const char *text, gint32 most) {
  Drip drip = {{drip_read, drip_free}, em_span(text), most};
  g_autoptr(EmInput) input = em_input_new_on(em_input_open("/dev/null", NULL, NULL), &drip.source);
  g_auto(EmJson) json = em_json(input);
  GString *out = g_string_new(NULL);
  for (guint depth = 0; em_json_next(&json) || (depth && !json.status); depth = json.depth) {
    g_string_append_len(out, json.key.start, (gssize)em_span_length(json.key));
    if (em_json_has_key(&json, "skip"))
      continue;
    g_string_append_c(out, ")OAsnb0"[json.kind]);
    if (em_json_enter(&json, EM_JSON_OBJECT) || em_json_enter(&json, EM_JSON_ARRAY))
      continue;
    do
      g_string_append_len(out, json.text.start, (gssize)em_span_length(json.text));
    while (em_json_more_text(&json));
    g_string_append_c(out, ' ');
  }
  g_string_append(out, json.status == EM_JSON_CUT ? "cut" : json.status ? "damaged" : "");
  return g_string_free(out, FALSE);
}

static void test_values(void) {
  static const char *const cases[][2] = {
      {"{\"a\" : [1, -2.5e+3, true, null, NaN],\r\n \"b\\n\":{}}",
       "OaAn1 n-2.5e+3 btrue 0null nNaN ) b\nO) ) "},
      {"[\"\\u4e2d\\ud83d\\ude00\\\"\\\\\\/\", \"\\ud83d\\u0000\", \"C:\\x\\users\"]",
       "As中😀\"\\/ s\357\277\275\357\277\275 sC:\\x\\users ) "},
      {"{\"skip\":{\"x\":[[\"]}\"],{}]},\"y\":1,}[]", "Oskipyn1 ) A) "},
      {"[1,23", "An1 cut"},
      {"[\"ab", "Acut"},
      {"[1}", "An1 damaged"},
      {"{\"a\" 1}", "Odamaged"},
      {"[word]", "Adamaged"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases) * 20; i++) {
    g_autofree char *found = describe(cases[i / 20][0], 1 + (gint32)(i % 20 * 4));
    g_assert_cmpstr(found, ==, cases[i / 20][1]);
  }
}

static void test_extremes(void) {
  g_autoptr(GString) text = g_string_new("{\"long\":\"");
  g_autoptr(GString) expected = g_string_new("Olongs");
  while (text->len < 9 << 20) {
    g_string_append(text, "a line of text\\ud83d\\ude00\\n");
    g_string_append(expected, "a line of text😀\n");
  }
  g_autofree char *opening = g_strnfill(1 << 20, '['), *closing = g_strnfill(1 << 20, ']');
  g_string_append_printf(text, "\",\"skip\":%s%s}", opening, closing);
  g_autofree char *found = describe(text->str, 1 << 16);
  g_assert_true(g_str_equal(found, g_string_append(expected, " skip) ")->str));
}

static gint64 nanoseconds_of(const char *text) {
  gint64 value = EM_UNKNOWN;
  em_json_fixed(&(EmJson){.kind = EM_JSON_NUMBER, .text = em_span(text)}, 3, &value);
  return value;
}

static void test_numbers(void) {
  g_assert_cmpint(nanoseconds_of("1.5e3"), ==, 1500000);
  g_assert_cmpint(nanoseconds_of("-25E-4"), ==, -3);
  g_assert_cmpint(nanoseconds_of("0.29999999999999998889776975"), ==, 300);
  g_assert_cmpint(nanoseconds_of("1700000000000000.1235"), ==, 1700000000000000124);
  g_assert_cmpint(nanoseconds_of("9223372036854775.807"), ==, G_MAXINT64);
  static const char *const refused[] = {"9223372036854775.808", "1e99", "1e", "1.2.3", "-", "0x10", "NaN"};
  for (guint i = 0; i < G_N_ELEMENTS(refused); i++)
    g_assert_cmpint(nanoseconds_of(refused[i]), ==, EM_UNKNOWN);
  for (int i = 0; i < 1000; i++) {
    const gint64 value = (gint64)g_test_rand_int_range(0, G_MAXINT32) << 31 | g_test_rand_int_range(0, 9999);
    g_assert_cmpint(
        nanoseconds_of(em_label("%" G_GINT64_FORMAT ".%03d", value / 1000, (int)(value % 1000)).text), ==,
        value);
    g_assert_cmpint(nanoseconds_of(em_label("%" G_GINT64_FORMAT "e-3", value).text), ==, value);
  }
}

void add_reader_tests(void) {
  g_test_add_func("/reader/values", test_values);
  g_test_add_func("/reader/extremes", test_extremes);
  g_test_add_func("/reader/numbers", test_numbers);
}
