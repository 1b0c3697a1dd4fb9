/* Interning, and keeping other people's text harmless. */
#include "base/text.h"
#include "base/units.h"
#include "support/support.h"

static void test_interning(void) {
  g_autoptr(EmStrings) strings = em_strings_new();
  for (int round = 0; round < 2; round++) {
    for (guint id = 1; id < 5000; id++) {
      const EmLabel name = em_label("function_number_%u", id);
      g_assert_cmpuint(em_strings_intern(strings, em_span(name.text)), ==, id);
      g_assert_cmpstr(em_strings_get(strings, id), ==, name.text);
    }
  }
  g_assert_cmpuint(em_strings_intern(strings, em_span("")), ==, 0);
  g_assert_null(em_strings_get(strings, 5000));
  g_assert_cmpuint(em_strings_intern(strings, em_span("caf\xe9")), ==, 5000);
  g_assert_cmpuint(em_strings_intern(strings, em_span("caf\uFFFD")), ==, 5000);
}

static void test_printable(void) {
  g_autofree char *text = em_text_printable("a\033[2J\n\xff");
  g_assert_cmpstr(text, ==, "a␛[2J␊\uFFFD");
  g_assert_cmpuint(em_text_width("a线程"), ==, 5);
}

static void test_quoting(void) {
  g_autoptr(GString) csv = g_string_new(NULL), json = g_string_new(NULL);
  em_text_append_csv(csv, "f(a, \"b\")");
  g_assert_cmpstr(csv->str, ==, "\"f(a, \"\"b\"\")\"");
  em_text_append_json(json, "</script>\"\\\n");
  g_assert_cmpstr(json->str, ==, "\"\\u003c/script\\u003e\\\"\\\\\\u000a\"");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/text/interning", test_interning);
  g_test_add_func("/text/printable", test_printable);
  g_test_add_func("/text/quoting", test_quoting);
  return g_test_run();
}
