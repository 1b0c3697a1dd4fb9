#include "support/support.h"

#include "base/paths.h"
#include "base/units.h"
#include "import/import.h"
#include "store/sql.h"

#include <ftw.h>
#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

#define OPEN_FOLDERS 16
#define SEED_BYTES_MAX (16 << 10)

static char *root;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  remove(path);
  return 0;
}

static void remove_root(void) {
  if (getpid() == owner)
    nftw(root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void em_test_init(int *argc, char ***argv) {
  static const char *const variables[] = {"HOME",          "XDG_CACHE_HOME", "XDG_CONFIG_HOME",
                                          "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"};
  root = g_dir_make_tmp("emberline-test-XXXXXX", NULL);
  g_assert_nonnull(root);
  owner = getpid();
  atexit(remove_root);
  for (guint i = 0; i < G_N_ELEMENTS(variables); i++) {
    g_autofree char *folder = g_build_filename(root, variables[i], NULL);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_setenv(variables[i], folder, TRUE);
  }
  em_path_set_helper_folder(EM_TEST_BUILD_ROOT);
  g_test_init(argc, argv, NULL);
}

char *em_test_path(const char *name) {
  g_autofree char *folder = g_build_filename(root, "cases", g_test_get_path(), NULL);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  return g_build_filename(folder, name, NULL);
}

/* For tests/fuzz/run, whose seeds are the small inputs of the tests. */
static void keep_as_seed(const void *data, gsize size) {
  const char *folder = g_getenv("EM_TEST_SEEDS");
  if (!folder || size > SEED_BYTES_MAX)
    return;
  g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, data, size),
                  *path = g_build_filename(folder, name, NULL);
  g_assert_true(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

char *em_test_write(const char *name, const void *data, gssize size) {
  g_autoptr(GError) error = NULL;
  keep_as_seed(data, size < 0 ? strlen(data) : (gsize)size);
  char *path = em_test_path(name);
  unlink(path); /* Without it, GLib 2.74 keeps the end of a longer file. */
  g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, &error);
  g_assert_no_error(error);
  return path;
}

char *em_test_read(const char *path, gsize *size) {
  g_autoptr(GError) error = NULL;
  char *content = NULL;
  g_file_get_contents(path, &content, size, &error);
  g_assert_no_error(error);
  return content;
}

char *em_test_fixture(const char *name) {
  return g_build_filename(EM_TEST_SOURCE_ROOT, "tests", "fixtures", name, NULL);
}

char *em_test_source_path(const char *name) {
  return g_build_filename(EM_TEST_SOURCE_ROOT, name, NULL);
}

char *em_test_build_path(const char *name) {
  return g_build_filename(EM_TEST_BUILD_ROOT, name, NULL);
}

static char *take_text(GBytes *bytes) {
  return (char *)g_byte_array_free(g_byte_array_append(g_bytes_unref_to_array(bytes), (const guint8 *)"", 1),
                                   FALSE);
}

EmTestRun em_test_spawn(const char *input, const char *const *argv) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_subprocess_launcher_set_stdin_file_path(launcher, input ? input : "/dev/null");
  g_autoptr(GSubprocess) child = g_subprocess_launcher_spawnv(launcher, argv, &error);
  g_assert_no_error(error);
  GBytes *out = NULL, *err = NULL;
  g_subprocess_communicate(child, NULL, NULL, &out, &err, &error);
  g_assert_no_error(error);
  const int status = g_subprocess_get_if_exited(child) ? g_subprocess_get_exit_status(child)
                                                       : 128 + g_subprocess_get_term_sig(child);
  return (EmTestRun){status, take_text(out), take_text(err)};
}

EmTestRun em_test_run_with(const char *input, const char *const *arguments) {
  g_autofree char *program = em_test_build_path("emberline");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, program);
  g_strv_builder_addv(builder, (const char **)arguments);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  return em_test_spawn(input, (const char *const *)argv);
}

void em_test_run_clear(EmTestRun *run) {
  g_clear_pointer(&run->out, g_free);
  g_clear_pointer(&run->err, g_free);
}

EmRecording *em_test_open(const char *path) {
  g_autoptr(GError) error = NULL;
  EmRecording *recording = em_open(path, NULL, &error);
  g_assert_no_error(error);
  return recording;
}

EmRecording *em_test_open_bytes(const void *data, gsize size) {
  static guint serial;
  g_autofree char *path = em_test_write(em_label("input-%u", ++serial).text, data, (gssize)size);
  return em_test_open(path);
}

EmRecording *em_test_open_text(const char *text) {
  return em_test_open_bytes(text, strlen(text));
}

char *em_test_sql(EmRecording *recording, const char *query) {
  g_autoptr(GError) error = NULL;
  g_autoptr(sqlite3) db = em_sql_connect(recording, &error);
  g_assert_no_error(error);
  g_autoptr(sqlite3_stmt) statement = em_database_prepare(db, query, &error);
  g_assert_no_error(error);
  GString *rows = g_string_new(NULL);
  while (sqlite3_step(statement) == SQLITE_ROW) {
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
      if (sqlite3_column_type(statement, column) == SQLITE_FLOAT)
        g_string_append(rows, em_format_exact(sqlite3_column_double(statement, column)).text);
      else
        g_string_append(rows,
                        em_database_text(statement, column) ? em_database_text(statement, column) : "NULL");
      g_string_append_c(rows, column + 1 < sqlite3_column_count(statement) ? '|' : '\n');
    }
  }
  if (em_database_done(statement, &error))
    em_recording_check(recording, &error);
  g_assert_no_error(error);
  return g_string_free(rows, FALSE);
}

double em_test_sql_number(EmRecording *recording, const char *query) {
  g_autofree char *rows = em_test_sql(recording, query);
  double number = 0;
  if (!em_span_to_double((EmSpan){rows, rows + strcspn(rows, "|\n")}, &number))
    g_error("“%s” gave “%s”, which is no number", query, rows);
  return number;
}
