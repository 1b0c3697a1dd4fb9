/* Recordings such as a stranger could make: sound as SQLite files, with right checksums, and wrong inside.
 * Changing a file's bytes at random gets no further than those checks. */
#include "tests/fuzz/targets.h"

#include "store/database.h"
#include "support/support.h"

#include <unistd.h>

#define EDITS_MAX 32

typedef struct {
  const char *table, *key, *columns;
} Table;

static const Table tables[] = {
    {"process", "upid", "upid pid name cmdline parent_upid"},
    {"thread", "utid", "utid tid upid name running_ns"},
    {"track", "id", "kind cpu utid upid name depth blank"},
    {"module", "id", "path build_id base_symbol base flags"},
    {"warning", "id", "kind count message detail"},
    {"clock", "id", "name ts value"},
    {"property", "id", "key value"},
    {"chunk", "id", "track id rows ts_first ts_end fine_shift coarse_shift coarse"},
    {"chunked", "track", "track rows"},
    {"strings", "first_id", "first_id"},
    {"block", "id", "id data data data data data"},
    {"block", "id", "data"},
    {"block", "id", "data"},
};

/* With its varint number `index` replaced, counting round and round. */
static GBytes *replace_number(GBytes *bytes, guint64 index, guint64 value) {
  gsize size = 0, count = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  for (gsize i = 0; i < size; i++)
    count += data[i] < 0x80;
  GByteArray *changed = g_byte_array_new();
  EmCursor cursor = em_cursor(data, size);
  for (gsize i = 0; i < count; i++) {
    guint8 number[EM_VARINT_MAX];
    const guint64 old = em_cursor_varint(&cursor);
    g_byte_array_append(changed, number, em_put_varint(number, i == index % count ? value : old) - number);
  }
  return g_byte_array_free_to_bytes(changed);
}

static GBytes *change_blob(sqlite3_stmt *select, gboolean is_packed, guint64 index, guint64 value) {
  g_autoptr(GBytes) old = is_packed
                              ? em_database_unpack(select, 1)
                              : g_bytes_new(sqlite3_column_blob(select, 1), sqlite3_column_bytes(select, 1));
  g_autoptr(GBytes) changed = old ? replace_number(old, index, value) : NULL;
  return changed && is_packed ? em_compress(g_bytes_get_data(changed, NULL), g_bytes_get_size(changed))
                              : g_steal_pointer(&changed);
}

static guint64 take_byte(EmCursor *script) {
  return em_cursor_left(script) ? *script->at++ : 0;
}

/* Small numbers, and those around a power of two, are the likely ones. */
static guint64 take_value(EmCursor *script) {
  const guint64 form = take_byte(script), small = take_byte(script);
  const guint64 value = form & 0x80 ? (G_GUINT64_CONSTANT(1) << (form & 63)) + small % 8 - 4 : small;
  return form & 0x40 ? -value : value;
}

static void edit(sqlite3 *db, EmCursor *script) {
  const Table *table = &tables[take_byte(script) % G_N_ELEMENTS(tables)];
  g_auto(GStrv) columns = g_strsplit(table->columns, " ", 0);
  const char *column = columns[take_byte(script) % g_strv_length(columns)];
  const guint64 row = take_byte(script), detail = take_byte(script), value = take_value(script);
  g_autofree char *find = g_strdup_printf(
                      "SELECT %s, %s FROM %s LIMIT 1 OFFSET %d %% max(1, (SELECT count(*) FROM %s))",
                      table->key, column, table->table, (int)row, table->table),
                  *change = g_strdup_printf("UPDATE OR IGNORE %s SET %s = ? WHERE %s = ?", table->table,
                                            column, table->key);
  g_autoptr(sqlite3_stmt) select = em_database_prepare(db, find, NULL),
                          update = em_database_prepare(db, change, NULL);
  g_assert_true(select && update);
  if (sqlite3_step(select) != SQLITE_ROW)
    return;
  const gboolean is_blob = sqlite3_column_type(select, 1) == SQLITE_BLOB;
  g_autoptr(GBytes) blob = is_blob ? change_blob(select, g_str_equal(column, "data"), detail, value) : NULL;
  if (is_blob || detail % 8 == 7)
    em_database_bind_bytes(update, 1, blob);
  else
    sqlite3_bind_int64(update, 1, (gint64)value);
  sqlite3_bind_int64(update, 2, sqlite3_column_int64(select, 0));
  sqlite3_reset(select);
  sqlite3_step(update);
}

/* Without its chunks of thousands of rows, which would take nearly all the time. */
#define SHRINK                                                                                               \
  "DELETE FROM chunk WHERE rows > 1000;"                                                                     \
  "UPDATE chunked SET rows = (SELECT sum(rows) FROM chunk WHERE chunk.track = chunked.track);"               \
  "DELETE FROM block WHERE id / 2 NOT IN (SELECT id FROM chunk)"

void fuzz_forge_recording(const char *path, const guint8 *data, gsize size) {
  gsize length = 0;
  g_autofree char *fixture = em_test_fixture("format-3.emberline"), *content = em_test_read(fixture, &length);
  g_assert_true(
      g_file_set_contents_full(path, content, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(
      em_database_run(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;" SHRINK, NULL));
  EmCursor script = em_cursor(data, size);
  for (int i = 0; i < EDITS_MAX && em_cursor_left(&script); i++)
    edit(db, &script);
  g_assert_true(em_database_run(db, "COMMIT", NULL));
}
