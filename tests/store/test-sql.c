/* The public tables: narrowing changes no result, and nothing can be written. */
#include "store/sql.h"
#include "support/support.h"

static EmRecording *open_fixture(void) {
  g_autofree char *path = em_test_fixture("format-1.emberline");
  return em_test_open(path);
}

static sqlite3 *export_plain(EmRecording *recording) {
  g_autofree char *path = em_test_write("plain.db", "", 0);
  g_assert_true(em_sql_export(recording, path, NULL));
  return em_database_open(path, SQLITE_OPEN_READONLY, NULL);
}

static gint64 ask(sqlite3 *db, const char *query) {
  g_autoptr(GError) error = NULL;
  gint64 value = 0;
  em_database_get_int(db, query, &value, &error);
  g_assert_no_error(error);
  return value;
}

/* The export reads each table without constraints, and then SQLite's own tables give the expected results. */
static void test_narrowing(void) {
  static const char *const tables[][2] = {{"sched", "cpu"},   {"thread_state", "utid"}, {"slice", "utid"},
                                          {"slice", "upid"},  {"counter", "cpu"},       {"sample", "utid"},
                                          {"metric", "utid"}, {"metric", "upid"}};
  static const char *const operators[] = {"=", "<", "<=", ">", ">="};
  static const char *const nudges[] = {"", "", "- 1", "+ 1", "- 0.5", "+ 0.5", "|| ''", "+ NULL"};
  g_autoptr(EmRecording) recording = open_fixture();
  g_autoptr(sqlite3) narrowed = em_sql_connect(recording, NULL), plain = export_plain(recording);
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  guint with_rows = 0;
  for (guint round = 0; round < 600; round++) {
    const char *table = tables[round % G_N_ELEMENTS(tables)][0],
               *owner = tables[round % G_N_ELEMENTS(tables)][1];
    g_autofree char *pick = g_strdup_printf(
        "SELECT ts FROM %s LIMIT 1 OFFSET %u %% (SELECT count(*) FROM %s)", table, g_rand_int(random), table);
    g_autofree char *query =
        g_strdup_printf("SELECT count(*) + sum(ts) FROM %s WHERE ts %s (%" G_GINT64_FORMAT " %s) %s %s = %u",
                        table, operators[g_rand_int(random) % G_N_ELEMENTS(operators)], ask(plain, pick),
                        nudges[g_rand_int(random) % G_N_ELEMENTS(nudges)], round % 3 ? "AND" : "OR", owner,
                        g_rand_int(random) % 3);
    const gint64 expected = ask(plain, query);
    if (ask(narrowed, query) != expected)
      g_test_fail_printf("%s", query);
    with_rows += expected != 0;
  }
  g_assert_cmpuint(with_rows, >, 200);
}

static void test_joins(void) {
  static const char *const queries[] = {
      "SELECT sum(dur * tid) FROM sched JOIN thread USING (utid) JOIN process USING (upid)",
      "SELECT sum(length(symbol)) FROM sample JOIN stack ON stack.id = stack_id JOIN frame ON frame.id = frame_id",
      "SELECT sum(a.id * b.id) FROM stack a CROSS JOIN stack b ON b.parent_id = a.id",
      "SELECT sum(frame.id * stack.id) FROM frame CROSS JOIN stack ON frame_id = frame.id",
      "SELECT count(*) FROM stack a CROSS JOIN stack b USING (id, parent_id, frame_id)",
      "SELECT sum(id) FROM stack WHERE parent_id IN (0, 1, 2.5, '2', 'x', NULL, -1, 4294967297) OR frame_id = 1",
      "SELECT count(*) FROM thread_state JOIN sample USING (utid, ts)",
      "SELECT sum(tid) FROM thread WHERE utid IN (0, 2, 3, 99, -1, 4294967297) OR utid = 1.5",
  };
  g_autoptr(EmRecording) recording = open_fixture();
  g_autoptr(sqlite3) narrowed = em_sql_connect(recording, NULL), plain = export_plain(recording);
  for (guint i = 0; i < G_N_ELEMENTS(queries); i++) {
    g_assert_cmpint(ask(plain, queries[i]), >, 0);
    g_assert_cmpint(ask(narrowed, queries[i]), ==, ask(plain, queries[i]));
  }
}

/* Counted in SQLite's steps, of which a scan for each node would take the square of the depth. */
static void test_descent(void) {
  enum { DEPTH = 2000 };
  g_autoptr(GString) text = g_string_new("top");
  for (int i = 1; i < DEPTH; i++)
    g_string_append_printf(text, ";f%d", i);
  g_autoptr(EmRecording) recording = em_test_open_text(g_string_append(text, " 1\n")->str);
  g_autoptr(sqlite3) db = em_sql_connect(recording, NULL);
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(
      db,
      "WITH RECURSIVE below (id) AS (SELECT id FROM stack WHERE parent_id IS NULL UNION ALL"
      " SELECT stack.id FROM stack JOIN below ON parent_id = below.id) SELECT count(*) FROM below",
      -1, &statement, NULL);
  g_assert_cmpint(sqlite3_step(statement), ==, SQLITE_ROW);
  g_assert_cmpint(sqlite3_column_int(statement, 0), ==, DEPTH);
  g_assert_cmpint(sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, FALSE) / DEPTH, <, 100);
  sqlite3_finalize(statement);
}

static void test_read_only(void) {
  g_autoptr(EmRecording) recording = open_fixture();
  g_autoptr(sqlite3) db = em_sql_connect(recording, NULL);
  g_autofree char *path = em_test_path("other.db");
  g_autofree char *attach = g_strdup_printf("ATTACH '%s' AS other", path),
                  *vacuum = g_strdup_printf("VACUUM INTO '%s'", path);
  const char *const statements[] = {"DELETE FROM sched",
                                    "UPDATE thread SET tid = 1",
                                    "DROP TABLE sample",
                                    "CREATE TABLE mine (x)",
                                    "PRAGMA query_only = OFF",
                                    attach,
                                    vacuum};
  for (guint i = 0; i < G_N_ELEMENTS(statements); i++)
    g_assert_false(em_database_run(db, statements[i], NULL));
  g_assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
  g_assert_cmpint(ask(db, "SELECT count(*) FROM pragma_table_info('sched')"), ==, 6);
  g_assert_cmpint(ask(db, "SELECT count(*) FROM syscall"), ==, 0);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/sql/narrowing", test_narrowing);
  g_test_add_func("/sql/joins", test_joins);
  g_test_add_func("/sql/descent", test_descent);
  g_test_add_func("/sql/read-only", test_read_only);
  return g_test_run();
}
