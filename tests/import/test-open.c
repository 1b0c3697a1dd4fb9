/* What happens around the decoders: wrappers, refusals, standard input, cancelling and the cache. */
#include "base/error.h"
#include "import/cache.h"
#include "import/import.h"
#include "import/queries.h"
#include "support/support.h"

#include <fcntl.h>
#include <sys/stat.h>

#define TEXT "main;café 2\nmain;tea 3\n"
#define ROWS "main;café|2\nmain;tea|3\n"

/* Runs a shell command with the file `path` as "$1", and returns the file that holds its output. */
static char *filter(const char *path, const char *command) {
  char *output = em_test_path("filtered");
  g_autofree char *script = g_strdup_printf("(%s) >\"$2\"", command);
  g_auto(EmTestRun) run =
      em_test_spawn(path, (const char *const[]){"sh", "-c", script, "sh", path, output, NULL});
  g_assert_cmpint(run.status, ==, 0);
  return output;
}

static void test_wrapper(gconstpointer command) {
  g_autofree char *plain = em_test_write("plain", TEXT, -1), *wrapped = filter(plain, command);
  g_autoptr(EmRecording) recording = em_test_open(wrapped);
  em_assert_rows(recording, FOLDED, ROWS);
  em_assert_rows(recording, WARNINGS, "");
}

static void test_terminal_escapes(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      "\033]0;title\a\033[1;32mmain;\033(B\033[m\017café 2\033[K\r\n\033[?25lmain;tea \033[31m3\n");
  em_assert_rows(recording, FOLDED, ROWS);
  em_assert_rows(recording, WARNINGS, "");
}

static void test_archive_of_two(void) {
  g_autofree char *plain = em_test_write("plain", TEXT, -1),
                  *wrapped = filter(plain, "tar -c --hard-dereference \"$1\" \"$1\"");
  g_autoptr(EmRecording) recording = em_test_open(wrapped);
  em_assert_rows(recording, FOLDED, ROWS);
  em_assert_rows(recording, WARNINGS, "other_members|1\n");
}

static void test_cut_wrapper(gconstpointer command) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < 100000; i++)
    g_string_append_printf(text, "main;step_%x 1\n", i * 2654435761U);
  g_autofree char *plain = em_test_write("plain", text->str, -1), *wrapped = filter(plain, command);
  gsize size = 0;
  g_autofree char *bytes = em_test_read(wrapped, &size);
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes, size / 2);
  g_assert_cmpfloat_with_epsilon(em_test_sql_number(recording, "SELECT count(*) FROM sample"), 45000, 10000);
  em_assert_rows(recording, WARNINGS, "cut_off|1\n");
}

static void assert_refused(const char *path, const char *cause) {
  g_auto(EmTestRun) run = em_test_run("sql", path, "SELECT 1");
  g_assert_cmpint(run.status, ==, 1);
  g_assert_cmpstr(run.out, ==, "");
  em_assert_contains(run.err, path);
  em_assert_contains(run.err, cause);
  g_assert_cmpstr(strchr(run.err, '\n'), ==, "\n");
}

static void test_refusals(void) {
  static const char *const cases[][2] = {
      {"", "it is empty"},
      {"Dear reader,\nthis is a letter of 1999\nand no profile.\n", "it is not a profile"},
      {"<!DOCTYPE html>\n<p>Hello</p>\n", "without a systrace"},
      {"Nettrace\x14", "a .NET trace, which Emberline does not read; use “dotnet-trace convert"},
      {"# callgrind format\nevents: Ir\nfn=main\n16 20\n17 3\n", "a Callgrind profile"},
      {"PERFILE2h", "cut off"},
      {"\x1f\x8b\x08", "cut off"},
      {"SQLite format 3 and then nothing", "damaged"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = em_test_write("input", cases[i][0], -1);
    assert_refused(path, cases[i][1]);
  }
  g_autofree char *absent = em_test_path("absent"), *folder = g_path_get_dirname(absent);
  assert_refused(absent, "No such file");
  assert_refused(folder, "it is a folder");
}

static void test_standard_input(void) {
  g_autofree char *text = em_test_write("plain", TEXT, -1), *recording = em_test_path("out.emberline");
  g_assert_true(em_import(text, recording, NULL, NULL));
  const char *const inputs[] = {text, recording};
  for (guint i = 0; i < G_N_ELEMENTS(inputs); i++) {
    g_auto(EmTestRun) run = em_test_run_with(
        inputs[i], (const char *const[]){"sql", "-", "SELECT sum(weight) AS n FROM sample", NULL});
    g_assert_cmpstr(run.out, ==, "n\n5\n");
  }
}

static void test_cancel(void) {
  g_autofree char *text = em_test_write("plain", TEXT, -1), *output = em_test_write("out", "old", -1);
  g_autoptr(GError) error = NULL;
  g_assert_false(em_import(text, output, &(EmProgress){.cancelled = TRUE}, &error));
  g_assert_error(error, EM_ERROR, EM_ERROR_CANCELLED);
  g_autofree char *content = em_test_read(output, NULL);
  g_assert_cmpstr(content, ==, "old");
}

static void test_imported_once(void) {
  g_autofree char *path = em_test_write("plain", TEXT, -1), *entry = em_cache_entry_for(path);
  g_autofree char *other = em_test_write("other", "planted 1\n", -1);
  g_autoptr(EmRecording) first = em_test_open(path);
  g_assert_true(g_file_test(entry, G_FILE_TEST_EXISTS));

  g_assert_true(em_import(other, entry, NULL, NULL));
  em_cache_seal(entry);
  g_autoptr(EmRecording) cached = em_test_open(path);
  em_assert_rows(cached, FOLDED, "planted|1\n");

  g_assert_true(g_file_set_contents(entry, "rubbish", -1, NULL));
  g_autoptr(EmRecording) mended = em_test_open(path);
  em_assert_rows(mended, FOLDED, ROWS);

  g_free(em_test_write("plain", "changed 1\n", -1));
  g_autoptr(EmRecording) changed = em_test_open(path);
  em_assert_rows(changed, FOLDED, "changed|1\n");
}

static void test_cache_is_capped(void) {
  static const struct {
    const char *name;
    time_t used;
    gboolean stays;
  } files[] = {{"kept.emberline", 1, TRUE},
               {"old.emberline", 2, FALSE},
               {"new.emberline", 3, TRUE},
               {"a.emberline.part-x", 1, FALSE},
               {"foreign", 1, TRUE}};
  for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = em_test_write(files[i].name, "ten bytes.", -1);
    g_assert_no_errno(utimensat(AT_FDCWD, path, (struct timespec[]){{files[i].used}, {files[i].used}}, 0));
  }
  g_autofree char *keep = em_test_path(files[0].name);
  em_cache_trim(keep, 25);
  for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = em_test_path(files[i].name);
    g_assert_cmpint(g_file_test(path, G_FILE_TEST_EXISTS), ==, files[i].stays);
  }
}

static void test_without_cache(void) {
  g_autofree char *path = em_test_write("plain", TEXT, -1), *program = em_test_build_path("emberline");
  g_autofree char *setting = g_strconcat("XDG_CACHE_HOME=", path, NULL);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"env", setting, program, "sql", path,
                                                "SELECT sum(weight) AS n FROM sample", NULL});
  g_assert_cmpstr(run.out, ==, "n\n5\n");
}

int main(int argc, char **argv) {
  static const char *const wrappers[][2] = {
      {"/open/gzip", "gzip"},
      {"/open/gzip-in-parts", "head -c 9 \"$1\" | gzip; tail -c +10 \"$1\" | gzip"},
      {"/open/xz", "xz"},
      {"/open/zstd", "zstd"},
      {"/open/tar-gzip", "tar -cz \"$1\""},
      {"/open/zip", "python3 -m zipfile -c \"$1.zip\" \"$1\" && cat \"$1.zip\""},
      {"/open/atrace-zlib",
       "echo TRACE:; python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))'"},
      {"/open/utf-16", "iconv -f UTF-8 -t UTF-16"},
      {"/open/byte-order-mark", "printf '\\357\\273\\277'; cat"},
      {"/open/crlf", "sed 's/$/\\r/'"},
      {"/open/cr", "tr '\\n' '\\r'"},
  };
  em_test_init(&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS(wrappers); i++)
    g_test_add_data_func(wrappers[i][0], wrappers[i][1], test_wrapper);
  g_test_add_data_func("/open/cut-gzip", "gzip", test_cut_wrapper);
  g_test_add_data_func("/open/cut-zstd", "zstd", test_cut_wrapper);
  g_test_add_func("/open/archive-of-two", test_archive_of_two);
  g_test_add_func("/open/terminal-escapes", test_terminal_escapes);
  g_test_add_func("/open/refusals", test_refusals);
  g_test_add_func("/open/standard-input", test_standard_input);
  g_test_add_func("/open/cancel", test_cancel);
  g_test_add_func("/open/imported-once", test_imported_once);
  g_test_add_func("/open/cache-is-capped", test_cache_is_capped);
  g_test_add_func("/open/without-cache", test_without_cache);
  return g_test_run();
}
