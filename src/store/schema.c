#include "store/schema.h"

#include "store/codec.h"

#define STRING_BLOCK_BYTES (1 << 20)

static const char schema[] =
    "CREATE TABLE process (upid INTEGER PRIMARY KEY, pid INTEGER, name TEXT, cmdline TEXT, parent_upid INTEGER);"
    "CREATE TABLE thread (utid INTEGER PRIMARY KEY, tid INTEGER, upid INTEGER, name TEXT, running_ns INTEGER);"
    "CREATE TABLE track (id INTEGER PRIMARY KEY, kind INTEGER, cpu INTEGER, utid INTEGER, upid INTEGER,"
    " name TEXT, depth INTEGER, blank INTEGER);"
    "CREATE TABLE module (id INTEGER PRIMARY KEY, path TEXT, build_id TEXT, base_symbol TEXT, base INTEGER,"
    " flags INTEGER, symbols INTEGER);"
    "CREATE TABLE warning (id INTEGER PRIMARY KEY, kind TEXT, count INTEGER, message TEXT, detail TEXT);"
    "CREATE TABLE clock (id INTEGER PRIMARY KEY, name TEXT, ts INTEGER, value INTEGER);"
    "CREATE TABLE property (id INTEGER PRIMARY KEY, key TEXT, value TEXT);"
    "CREATE TABLE strings (first_id INTEGER PRIMARY KEY, data BLOB);"
    "CREATE TABLE chunk (track INTEGER, id INTEGER, rows INTEGER, ts_first INTEGER, ts_end INTEGER,"
    " fine_shift INTEGER, coarse_shift INTEGER, coarse BLOB, PRIMARY KEY (track, id)) WITHOUT ROWID;"
    "CREATE TABLE chunked (track INTEGER PRIMARY KEY, rows INTEGER);"
    "CREATE TABLE block (id INTEGER PRIMARY KEY, data BLOB);"
    "CREATE TABLE tail (id INTEGER PRIMARY KEY, data BLOB);";

typedef enum { END, INT64, UINT32, TEXT } FieldType;

typedef struct {
  FieldType type;
  gsize offset;
} Field;

#define FIELD(type, Struct, member)                                                                          \
  { type, offsetof(Struct, member) }

/* Each table's fields, in the order of its columns after the id. */
static const struct {
  const char *name;
  Field fields[8];
} tables[EM_N_CATALOG_TABLES] = {
    {"process",
     {FIELD(INT64, EmProcess, pid), FIELD(TEXT, EmProcess, name), FIELD(TEXT, EmProcess, cmdline),
      FIELD(UINT32, EmProcess, parent)}},
    {"thread",
     {FIELD(INT64, EmThread, tid), FIELD(UINT32, EmThread, upid), FIELD(TEXT, EmThread, name),
      FIELD(INT64, EmThread, running)}},
    {"track",
     {FIELD(UINT32, EmTrack, kind), FIELD(INT64, EmTrack, cpu), FIELD(UINT32, EmTrack, utid),
      FIELD(UINT32, EmTrack, upid), FIELD(TEXT, EmTrack, name), FIELD(UINT32, EmTrack, depth),
      FIELD(UINT32, EmTrack, blank)}},
    {"module",
     {FIELD(TEXT, EmModule, path), FIELD(TEXT, EmModule, build_id), FIELD(TEXT, EmModule, base_symbol),
      FIELD(INT64, EmModule, base), FIELD(UINT32, EmModule, flags), FIELD(UINT32, EmModule, symbols)}},
    {"warning",
     {FIELD(TEXT, EmWarning, kind), FIELD(INT64, EmWarning, count), FIELD(TEXT, EmWarning, message),
      FIELD(TEXT, EmWarning, detail)}},
    {"clock", {FIELD(TEXT, EmClock, name), FIELD(INT64, EmClock, ts), FIELD(INT64, EmClock, value)}},
    {"property", {FIELD(TEXT, EmProperty, key), FIELD(TEXT, EmProperty, value)}},
};

gboolean em_schema_fail_damaged(GError **error) {
  return em_fail(error, EM_ERROR_INPUT, _("the recording is damaged"));
}

gboolean em_schema_create(sqlite3 *db, GError **error) {
  g_autofree char *marks =
      g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = 1", EM_APPLICATION_ID);
  return em_database_run(db, marks, error) && em_database_run(db, schema, error);
}

gboolean em_schema_add_columns(sqlite3 *db, GError **error) {
  gint64 is_there = FALSE;
  return em_database_get_int(db, "SELECT count(*) FROM pragma_table_info('module') WHERE name = 'symbols'",
                             &is_there, error) &&
         (is_there || em_database_run(db, "ALTER TABLE module ADD symbols INTEGER", error));
}

gboolean em_schema_check(sqlite3 *db, GError **error) {
  gint64 application = 0, version = 0;
  if (!em_database_get_int(db, "PRAGMA application_id", &application, error) ||
      !em_database_get_int(db, "PRAGMA user_version", &version, error))
    return FALSE;
  if (application != EM_APPLICATION_ID)
    return em_fail(error, EM_ERROR_INPUT, _("it is an SQLite database, but not an Emberline recording"));
  if (version > EM_FORMAT_VERSION)
    return em_fail(error, EM_ERROR_INPUT, _("it has format version %d, which needs a newer Emberline"),
                   (int)version);
  /* Views and triggers are switched off. Generated columns, checks, computed defaults and indexes on
   * expressions all need a bracket within a bracket. */
  gint64 active = 0;
  return em_database_get_int(db,
                             "SELECT count(*) FROM sqlite_schema WHERE type NOT IN ('view', 'trigger') AND"
                             " (sql LIKE '%virtual%' OR replace(sql, 'PRIMARY KEY (', '') GLOB '*(*(*')",
                             &active, error) &&
         (!active || em_fail(error, EM_ERROR_INPUT,
                             _("its tables are defined by expressions, which a recording never has")));
}

static char *entry_at(GArray *array, guint id) {
  return array->data + (gsize)id * g_array_get_element_size(array);
}

static gint64 get_field(const char *entry, const Field *field) {
  return field->type == INT64 ? G_STRUCT_MEMBER(gint64, entry, field->offset)
                              : G_STRUCT_MEMBER(guint32, entry, field->offset);
}

static gboolean has_changed(const Field *field, const char *entry, const char *saved) {
  while (field->type != END && get_field(entry, field) == get_field(saved, field))
    field++;
  return field->type != END;
}

static gboolean save_table(sqlite3 *db, const EmCatalog *catalog, EmCatalogTable table, GArray *saved,
                           GError **error) {
  const Field *fields = tables[table].fields;
  GArray *entries = catalog->tables[table];
  g_autoptr(GString) sql = g_string_new(NULL);
  g_string_printf(sql, "REPLACE INTO %s VALUES (?", tables[table].name);
  for (const Field *field = fields; field->type != END; field++)
    g_string_append(sql, ", ?");
  g_autoptr(sqlite3_stmt) insert = em_database_prepare(db, g_string_append_c(sql, ')')->str, error);
  if (!insert)
    return FALSE;

  for (guint id = 1; id < entries->len; id++) {
    const char *entry = entry_at(entries, id);
    if (id < saved->len && !has_changed(fields, entry, entry_at(saved, id)))
      continue;
    sqlite3_bind_int64(insert, 1, id);
    for (int i = 0; fields[i].type != END; i++) {
      const gint64 value = get_field(entry, &fields[i]);
      if (fields[i].type == TEXT)
        sqlite3_bind_text(insert, i + 2, em_catalog_text(catalog, value), -1, SQLITE_STATIC);
      else if (value == EM_UNKNOWN)
        sqlite3_bind_null(insert, i + 2);
      else
        sqlite3_bind_int64(insert, i + 2, value);
    }
    if (!em_database_step(insert, error))
      return FALSE;
  }
  g_array_append_vals(g_array_set_size(saved, 0), entries->data, entries->len);
  return TRUE;
}

static gboolean save_strings(sqlite3 *db, const EmStrings *strings, guint32 *next, GError **error) {
  g_autoptr(sqlite3_stmt) insert = em_database_prepare(db, "INSERT INTO strings VALUES (?, ?)", error);
  if (!insert)
    return FALSE;
  for (*next = MAX(*next, 1); *next < em_strings_count(strings);) {
    g_autoptr(GString) block = g_string_new(NULL);
    sqlite3_bind_int64(insert, 1, *next);
    while (*next < em_strings_count(strings) && block->len < STRING_BLOCK_BYTES)
      g_string_append_c(g_string_append(block, em_strings_get(strings, (*next)++)), '\0');
    g_autoptr(GBytes) packed = em_compress(block->str, block->len);
    em_database_bind_bytes(insert, 2, packed);
    if (!em_database_step(insert, error))
      return FALSE;
  }
  return TRUE;
}

/* The version that added a kind of row, or last added cells to it. */
static const int versions[EM_N_TRACK_KINDS] = {
    [EM_TRACK_SYSCALL] = 2, [EM_TRACK_STATE] = 3, [EM_TRACK_SPAN] = 3, [EM_TRACK_ASYNC] = 3,
    [EM_TRACK_INSTANT] = 3, [EM_TRACK_FLOW] = 3,  [EM_TRACK_GAP] = 3};

static gboolean raise_version(sqlite3 *db, const EmCatalog *catalog, int *saved, GError **error) {
  int version = 1;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    version = MAX(version, versions[em_catalog_track(catalog, id)->kind]);
  if (version <= *saved)
    return TRUE;
  g_autofree char *sql = g_strdup_printf("PRAGMA user_version = %d", *saved = version);
  return em_database_run(db, sql, error);
}

gboolean em_schema_save_catalog(sqlite3 *db, const EmCatalog *catalog, EmSavedCatalog *saved,
                                GError **error) {
  if (!raise_version(db, catalog, &saved->version, error))
    return FALSE;
  for (int table = 0; table < EM_N_CATALOG_TABLES; table++) {
    if (!saved->tables[table])
      saved->tables[table] = g_array_new(FALSE, FALSE, g_array_get_element_size(catalog->tables[table]));
    if (!save_table(db, catalog, table, saved->tables[table], error))
      return FALSE;
  }
  return save_strings(db, catalog->strings, &saved->strings, error);
}

void em_saved_catalog_clear(EmSavedCatalog *saved) {
  for (int table = 0; table < EM_N_CATALOG_TABLES; table++)
    g_clear_pointer(&saved->tables[table], g_array_unref);
}

GBytes *em_schema_unpack(sqlite3_stmt *select, int column, gint64 *budget) {
  g_autoptr(GBytes) bytes = em_database_unpack(select, column);
  return bytes && (*budget -= (gint64)g_bytes_get_size(bytes)) >= 0 ? g_steal_pointer(&bytes) : NULL;
}

static gboolean load_strings(sqlite3 *db, EmStrings *strings, gint64 *budget, GError **error) {
  g_autoptr(sqlite3_stmt) select =
      em_database_prepare(db, "SELECT first_id, data FROM strings ORDER BY 1", error);
  if (!select)
    return FALSE;
  while (sqlite3_step(select) == SQLITE_ROW) {
    g_autoptr(GBytes) block = em_schema_unpack(select, 1, budget);
    if (!block)
      return em_schema_fail_damaged(error);
    EmCursor cursor = em_cursor(g_bytes_get_data(block, NULL), g_bytes_get_size(block));
    for (gint64 id = sqlite3_column_int64(select, 0); em_cursor_left(&cursor); id++)
      if (em_strings_intern(strings, em_cursor_string(&cursor)) != id)
        return em_schema_fail_damaged(error);
  }
  return em_database_done(select, error);
}

static gboolean load_table(sqlite3 *db, EmCatalog *catalog, EmCatalogTable table, GError **error) {
  const Field *fields = tables[table].fields;
  g_autofree char *sql = g_strdup_printf("SELECT * FROM %s ORDER BY 1", tables[table].name);
  g_autoptr(sqlite3_stmt) select = em_database_prepare(db, sql, error);
  if (!select)
    return FALSE;
  while (sqlite3_step(select) == SQLITE_ROW) {
    const guint32 id = em_catalog_add(catalog, table);
    if (sqlite3_column_int64(select, 0) != id)
      return em_schema_fail_damaged(error);
    char *entry = entry_at(catalog->tables[table], id);
    for (int i = 0; fields[i].type != END; i++) {
      if (i + 1 >= sqlite3_column_count(select) || sqlite3_column_type(select, i + 1) == SQLITE_NULL)
        continue;
      if (fields[i].type == INT64)
        G_STRUCT_MEMBER(gint64, entry, fields[i].offset) = sqlite3_column_int64(select, i + 1);
      else if (fields[i].type == UINT32)
        G_STRUCT_MEMBER(guint32, entry, fields[i].offset) = sqlite3_column_int64(select, i + 1);
      else
        G_STRUCT_MEMBER(guint32, entry, fields[i].offset) =
            em_strings_intern(catalog->strings, em_span(em_database_text(select, i + 1)));
    }
  }
  return em_database_done(select, error);
}

/* Row counts have their own table, so that a track's entry does not change with every commit. */
static gboolean load_row_counts(sqlite3 *db, EmCatalog *catalog, GError **error) {
  g_autoptr(sqlite3_stmt) select = em_database_prepare(db, "SELECT track, rows FROM chunked", error);
  gint64 chunks = 0;
  if (!select || !em_database_get_int(db, "SELECT count(*) FROM chunk", &chunks, error))
    return FALSE;
  /* Arrays are made to the size of these counts, so they cannot be taken on trust. */
  gint64 room = chunks * EM_CHUNK_ROWS;
  while (sqlite3_step(select) == SQLITE_ROW) {
    const gint64 track = sqlite3_column_int64(select, 0), rows = sqlite3_column_int64(select, 1);
    if (track < 1 || track >= em_catalog_count(catalog, EM_TRACKS) || rows < 0 || rows > G_MAXUINT32 ||
        (room -= rows) < 0)
      return em_schema_fail_damaged(error);
    em_catalog_track(catalog, track)->rows = rows;
  }
  return em_database_done(select, error);
}

static gboolean is_time(gint64 time) {
  return time >= 0 && time < EM_TIME_MAX;
}

/* Readers keep arrays by the CPU of scheduling; elsewhere it is just a label. */
static gboolean has_valid_cpu(const EmTrack *track) {
  return track->kind == EM_TRACK_SCHED ? track->cpu >= 0 && track->cpu < EM_MAX_CPUS
                                       : track->cpu >= G_MININT32 && track->cpu <= G_MAXINT32;
}

static gboolean has_valid_references(const EmCatalog *catalog) {
  const guint32 processes = em_catalog_count(catalog, EM_PROCESSES),
                threads = em_catalog_count(catalog, EM_THREADS);
  for (EmUtid utid = 1; utid < threads; utid++)
    if (em_catalog_thread(catalog, utid)->upid >= processes ||
        !is_time(em_catalog_thread(catalog, utid)->running))
      return FALSE;
  for (EmUpid upid = 1; upid < processes; upid++)
    if (em_catalog_process(catalog, upid)->parent >= processes)
      return FALSE;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind >= EM_N_TRACK_KINDS || track->utid >= threads || track->upid >= processes ||
        !has_valid_cpu(track))
      return FALSE;
  }
  return TRUE;
}

EmCatalog *em_schema_load_catalog(sqlite3 *db, gint64 *budget, guint32 *stored_strings, GError **error) {
  g_autoptr(EmCatalog) catalog = em_catalog_new();
  gboolean ok = load_strings(db, catalog->strings, budget, error);
  *stored_strings = em_strings_count(catalog->strings);
  for (int table = 0; ok && table < EM_N_CATALOG_TABLES; table++)
    ok = load_table(db, catalog, table, error);
  ok = ok && load_row_counts(db, catalog, error) &&
       (has_valid_references(catalog) || em_schema_fail_damaged(error));
  return ok ? g_steal_pointer(&catalog) : NULL;
}
