/* The fuzzer's targets on its findings, on its seeds cut short, and on forged recordings. With "-m thorough"
 * a seed is cut at every byte. */
#include "tests/fuzz/targets.h"

#include "import/import.h"
#include "store/database.h"
#include "support/support.h"

#define CUTS 40
#define FORGERIES 200

typedef void (*Visit)(const char *target, const guint8 *data, gsize size);

static gboolean run(const char *target, const guint8 *data, gsize size) {
  g_autofree char *folder = em_test_path("");
  g_autofree guint8 *exact = g_memdup2(data, MAX(size, 1));
  return fuzz_run(target, folder, exact, size);
}

/* Each file of each target's folder. */
static void visit_files(const char *under, Visit visit) {
  g_autofree char *root = em_test_source_path(under);
  g_autoptr(GDir) targets = g_dir_open(root, 0, NULL);
  guint count = 0;
  for (const char *target; (target = g_dir_read_name(targets));) {
    g_autofree char *folder = g_build_filename(root, target, NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files)); count++) {
      gsize size = 0;
      g_autofree char *path = g_build_filename(folder, name, NULL), *data = em_test_read(path, &size);
      g_test_message("%s/%s", target, name);
      visit(target, (const guint8 *)data, size);
    }
  }
  g_assert_cmpuint(count, >, 0);
}

static void replay(const char *target, const guint8 *data, gsize size) {
  run(target, data, size);
}

static void test_findings(void) {
  visit_files("tests/fuzz/findings", replay);
}

static void cut(const char *target, const guint8 *data, gsize size) {
  g_assert_true(run(target, data, size));
  for (gsize i = 0; i < (g_test_thorough() ? size : CUTS); i++)
    run("wrappers", data, g_test_thorough() ? i : (gsize)g_test_rand_int_range(0, (gint32)size));
}

static void test_cut_seeds(void) {
  visit_files("tests/fuzz/seeds", cut);
}

/* SQLite reads whole pages, and knows how many there should be. */
static void test_cut_recordings(void) {
  static const char *const names[] = {"format-1.emberline", "format-2.emberline", "format-3.emberline"};
  for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
    gsize size = 0;
    g_autofree char *fixture = em_test_fixture(names[i]), *data = em_test_read(fixture, &size);
    for (gsize length = 0; length < size; length += g_test_thorough() ? 1 : g_test_rand_int_range(1, 2000)) {
      g_autofree char *path = em_test_write("cut", data, (gssize)length);
      g_autoptr(GError) error = NULL;
      g_autoptr(EmRecording) recording = em_open(path, NULL, &error);
      g_assert_true(recording || error);
      if (recording)
        fuzz_ask(recording, length % FUZZ_QUESTION_GROUPS);
    }
  }
}

static void test_forgeries(void) {
  guint refused = 0;
  for (guint8 group = 0; group < (guint8)FUZZ_QUESTION_GROUPS; group++)
    g_assert_true(run("recording", (const guint8[]){6, 1, 0, 0, 0, group}, 6));
  for (int i = 0; i < FORGERIES; i++) {
    guint8 script[12];
    for (guint at = 0; at < sizeof script; at++)
      script[at] = (guint8)g_test_rand_int();
    refused += !run("recording", script, sizeof script);
  }
  g_assert_cmpuint(refused, >, 0);
  g_assert_cmpuint(refused, <, FORGERIES);
}

static void test_schemas(void) {
  static const struct {
    const char *change, *refusal;
  } cases[] = {
      {"ALTER TABLE clock ADD bomb AS (hex(zeroblob(400000000)))", "defined by expressions"},
      {"CREATE INDEX slow ON warning (hex(count))", "defined by expressions"},
      {"DROP TABLE clock; CREATE VIRTUAL TABLE clock USING fts5(id, name, ts, value)",
       "defined by expressions"},
      {"DROP TABLE clock; CREATE VIEW clock AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
       " SELECT i, 'x', 0, 0 FROM n",
       "no such table"},
      {"UPDATE chunked SET rows = 4000000000 WHERE track IN (SELECT id FROM track WHERE kind = 9)",
       "damaged"},
      {"UPDATE process SET parent_upid = 99", "damaged"},
      {"UPDATE thread SET upid = 99", "damaged"},
      {"PRAGMA user_version = 99", "version 99, which needs a newer Emberline"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = em_test_path("forged");
    fuzz_forge_recording(path, NULL, 0);
    g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
    g_assert_true(em_database_run(db, cases[i].change, NULL));
    gsize size = 0, size_after = 0;
    g_autofree char *before = em_test_read(path, &size);
    g_autoptr(GError) error = NULL;
    g_assert_null(em_open(path, NULL, &error));
    em_assert_contains(error->message, cases[i].refusal);
    g_autofree char *after = em_test_read(path, &size_after);
    g_assert_cmpmem(after, size_after, before, size);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/targets/findings", test_findings);
  g_test_add_func("/targets/cut-seeds", test_cut_seeds);
  g_test_add_func("/targets/cut-recordings", test_cut_recordings);
  g_test_add_func("/targets/forgeries", test_forgeries);
  g_test_add_func("/targets/schemas", test_schemas);
  return g_test_run();
}
