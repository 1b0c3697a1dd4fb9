/* An output file is whole or untouched. */
#include "base/error.h"
#include "base/output.h"
#include "support/support.h"

#include <unistd.h>

static void assert_content(const char *path, const char *expected) {
  g_autofree char *content = em_test_read(path, NULL);
  g_assert_cmpstr(content, ==, expected);
}

static void test_abandoned(void) {
  g_autofree char *path = em_test_write("out", "old", -1);
  EmOutput *output = em_output_open(path, 0600, NULL);
  g_autofree char *temporary = g_strdup(output->temporary);
  fputs("new", output->stream);
  em_output_free(output);
  assert_content(path, "old");
  g_assert_false(g_file_test(temporary, G_FILE_TEST_EXISTS));
}

static void test_through_link(void) {
  g_autofree char *path = em_test_write("out", "old", -1), *link = em_test_path("link");
  g_assert_no_errno(symlink(path, link));
  g_autoptr(EmOutput) output = em_output_open(link, 0600, NULL);
  fputs("new", output->stream);
  g_assert_true(em_output_commit(output, NULL));
  assert_content(path, "new");
  g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

static void test_full_disk(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(EmOutput) output = em_output_open("/dev/full", 0600, NULL);
  fputs("new", output->stream);
  g_assert_false(em_output_commit(output, &error));
  g_assert_error(error, EM_ERROR, EM_ERROR_OUTPUT);
  em_assert_contains(error->message, "No space left");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/output/abandoned", test_abandoned);
  g_test_add_func("/output/through-link", test_through_link);
  g_test_add_func("/output/full-disk", test_full_disk);
  return g_test_run();
}
