/* The one virtual table module behind all public tables. SQLite tests every constraint again itself, so
 * narrowing may be generous and is never a matter of correctness. */
#include "store/sql.h"

#include "store/query.h"
#include "store/sql-tables.h"

#include <math.h>

/* A plan is a string with an EmSqlRole for each constraint that it uses, or one of these. */
#define PLAN_FROM '>'
#define PLAN_TO '<'

/* The nodes of the stacks that have the same value in a column, in chains that end with 0. */
typedef struct {
  guint32 *first; /* By value; NULL until a query needs it. */
  guint32 *next;  /* By node. */
} Chains;

typedef struct {
  sqlite3_vtab base;
  const EmSqlTable *table;
  EmRecording *recording;
  double rows; /* 0 until a plan needs it. */
  Chains by_caller, by_frame;
} Table;

typedef struct {
  sqlite3_vtab_cursor base;
  const EmSqlTable *table;
  EmSqlPlace place;
  guint32 end_id;
  EmRange range;
  gint64 cpu, utid, upid; /* EM_UNKNOWN where any will do. */
  EmScan scan;
  const Chains *chains; /* If set, only the chain that starts with `first_id` is visited. */
  guint32 first_id;
} Cursor;

static int connect_table(sqlite3 *db, void *recording, int argc, const char *const *argv, sqlite3_vtab **out,
                         char **message) {
  const EmSqlTable *described = em_sql_tables;
  while (!g_str_equal(described->name, argv[0]))
    described++;
  g_autofree char *schema = g_strdup_printf("CREATE TABLE x (%s)", described->columns);
  const int status = sqlite3_declare_vtab(db, schema);
  if (status != SQLITE_OK)
    return status;

  Table *table = g_new0(Table, 1);
  table->table = described;
  table->recording = recording;
  *out = &table->base;
  return SQLITE_OK;
}

/* The same as connecting; SQLite gives a module whose two functions are one a table of its own name. */
static int create_table(sqlite3 *db, void *recording, int argc, const char *const *argv, sqlite3_vtab **out,
                        char **message) {
  return connect_table(db, recording, argc, argv, out, message);
}

static int disconnect_table(sqlite3_vtab *base) {
  Table *table = (Table *)base;
  g_free(table->by_caller.first);
  g_free(table->by_caller.next);
  g_free(table->by_frame.first);
  g_free(table->by_frame.next);
  g_free(table);
  return SQLITE_OK;
}

static char plan_step(char role, unsigned char op) {
  if (role != EM_SQL_PLAIN && op == SQLITE_INDEX_CONSTRAINT_EQ)
    return role;
  if (role == EM_SQL_TIME && (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE))
    return PLAN_FROM;
  if (role == EM_SQL_TIME && (op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE))
    return PLAN_TO;
  return '\0';
}

static double estimate_rows(const Table *table) {
  EmSqlPlace place = {.recording = table->recording, .catalog = em_recording_catalog(table->recording)};
  double rows = table->table->count ? table->table->count(&place) : 1;
  for (int kind = 0; kind < EM_N_TRACK_KINDS; kind++)
    if (table->table->kinds & 1U << kind)
      rows +=
          (double)em_catalog_count_rows(place.catalog, kind) * (kind == EM_TRACK_METRIC ? EM_N_METRICS : 1);
  return rows;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info) {
  Table *table = (Table *)base;
  if (table->rows == 0)
    table->rows = estimate_rows(table);
  g_autoptr(GString) plan = g_string_new(NULL);
  double rows = table->rows;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (!constraint->usable || constraint->iColumn < 0)
      continue;
    const char step = plan_step(table->table->roles[constraint->iColumn], constraint->op);
    if (!step)
      continue;
    g_string_append_c(plan, step);
    info->aConstraintUsage[i].argvIndex = (int)plan->len;
    rows = step == EM_SQL_ID ? 1
           : step == EM_SQL_CALLER || step == EM_SQL_FRAME
               ? MIN(rows, 10)
               : rows / (step == PLAN_FROM || step == PLAN_TO ? 2 : 20);
  }
  /* Starting on a track table means going through the list of tracks and decoding at least one chunk. */
  const double start =
      table->table->kinds ? em_catalog_count(em_recording_catalog(table->recording), EM_TRACKS) + 1000.0 : 0;
  info->estimatedRows = (sqlite3_int64)rows + 1;
  info->estimatedCost = rows + start;
  info->idxStr = sqlite3_mprintf("%s", plan->str);
  info->needToFreeIdxStr = TRUE;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
  const Table *table = (Table *)base;
  Cursor *cursor = g_new0(Cursor, 1);
  cursor->table = table->table;
  cursor->place =
      (EmSqlPlace){.recording = table->recording, .catalog = em_recording_catalog(table->recording)};
  *out = &cursor->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  em_scan_clear(&((Cursor *)base)->scan);
  g_free(base);
  return SQLITE_OK;
}

static gboolean wants_track(const Cursor *cursor, const EmTrack *track) {
  return cursor->table->kinds & 1U << track->kind &&
         (cursor->cpu == EM_UNKNOWN || cursor->cpu == track->cpu) &&
         (cursor->utid == EM_UNKNOWN || cursor->utid == track->utid) &&
         (cursor->upid == EM_UNKNOWN ||
          cursor->upid == em_catalog_track_process(cursor->place.catalog, track));
}

static void next_row(Cursor *cursor) {
  EmSqlPlace *place = &cursor->place;
  while (!(place->row = em_scan_next(&cursor->scan)) && ++place->id < cursor->end_id) {
    place->track = em_catalog_track(place->catalog, place->id);
    if (wants_track(cursor, place->track))
      cursor->scan = em_scan(place->recording, place->id, cursor->range);
  }
  place->metric = 0;
}

/* A wide row of metrics is shown as one row for each value that it has. */
static void skip_absent_metrics(Cursor *cursor) {
  EmSqlPlace *place = &cursor->place;
  while (place->row &&
         (place->metric == EM_N_METRICS || isnan(((const EmMetricRow *)place->row)->values[place->metric]))) {
    if (place->metric == EM_N_METRICS)
      next_row(cursor);
    else
      place->metric++;
  }
}

static int advance(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  const gboolean is_metric = cursor->table->kinds == 1 << EM_TRACK_METRIC;
  if (cursor->chains) {
    const guint32 next = cursor->place.id ? cursor->chains->next[cursor->place.id] : cursor->first_id;
    cursor->place.id = next ? next : cursor->end_id;
  } else if (!cursor->table->kinds)
    cursor->place.id++;
  else if (is_metric && cursor->place.row)
    cursor->place.metric++;
  else
    next_row(cursor);
  if (is_metric)
    skip_absent_metrics(cursor);
  return SQLITE_OK;
}

static void follow_chain(Cursor *cursor, EmSqlRole role, gint64 value) {
  Table *table = (Table *)cursor->base.pVtab;
  const EmStacks *stacks = cursor->place.stacks;
  Chains *chains = role == EM_SQL_CALLER ? &table->by_caller : &table->by_frame;
  const guint32 values = role == EM_SQL_CALLER ? stacks->node_count : stacks->frame_count;
  if (!chains->first) {
    *chains = (Chains){g_new0(guint32, values + 1), g_new0(guint32, stacks->node_count + 1)};
    for (guint32 id = stacks->node_count; id-- > 1;) {
      guint32 *first =
          &chains->first[role == EM_SQL_CALLER ? stacks->nodes[id].parent : stacks->nodes[id].frame];
      chains->next[id] = *first;
      *first = id;
    }
  }
  cursor->chains = chains;
  cursor->first_id = value > 0 && value < values ? chains->first[value] : 0;
}

static void constrain(Cursor *cursor, char step, gint64 value) {
  /* A metric's time is the end of its row, which overlaps only a range that starts before it. */
  if (step == PLAN_FROM || step == EM_SQL_TIME)
    cursor->range.from = MAX(cursor->range.from, MAX(value, -EM_TIME_MAX) - 1);
  if (step == PLAN_TO || step == EM_SQL_TIME)
    cursor->range.to = MIN(cursor->range.to, MIN(value, EM_TIME_MAX) + 1);
  if (step == EM_SQL_CPU)
    cursor->cpu = value;
  if (step == EM_SQL_THREAD)
    cursor->utid = value;
  if (step == EM_SQL_PROCESS)
    cursor->upid = value;
  if (step == EM_SQL_ID) {
    const gboolean exists = value > cursor->place.id && value < cursor->end_id;
    cursor->place.id = exists ? value - 1 : 0;
    cursor->end_id = exists ? value + 1 : 0;
  }
}

static int start(sqlite3_vtab_cursor *base, int unused, const char *plan, int argc, sqlite3_value **argv) {
  Cursor *cursor = (Cursor *)base;
  em_scan_clear(&cursor->scan);
  cursor->scan = (EmScan){0};
  cursor->place.id = 0;
  cursor->place.row = NULL;
  cursor->chains = NULL;
  cursor->range = EM_ALL_TIME;
  cursor->cpu = cursor->utid = cursor->upid = EM_UNKNOWN;
  cursor->end_id = cursor->table->kinds ? em_catalog_count(cursor->place.catalog, EM_TRACKS)
                                        : cursor->table->count(&cursor->place);
  for (int i = 0; i < argc; i++) {
    const int type = sqlite3_value_numeric_type(argv[i]);
    if (type == SQLITE_NULL)
      cursor->end_id = 0;
    else if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
      continue;
    else if ((plan[i] == EM_SQL_CALLER || plan[i] == EM_SQL_FRAME) && !strchr(plan, EM_SQL_ID))
      follow_chain(cursor, plan[i], sqlite3_value_int64(argv[i]));
    else
      constrain(cursor, plan[i], sqlite3_value_int64(argv[i]));
  }
  return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
  return ((Cursor *)base)->place.id >= ((Cursor *)base)->end_id;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const Cursor *cursor = (Cursor *)base;
  cursor->table->get(result, &cursor->place, column);
  return SQLITE_OK;
}

/* SQLite joins the scans of an OR by row id, so a row must have the same one in every scan. */
static int get_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
  const Cursor *cursor = (Cursor *)base;
  *id = cursor->place.id;
  if (cursor->table->kinds)
    *id = em_scan_row_id(&cursor->scan) * EM_N_METRICS + cursor->place.metric;
  return SQLITE_OK;
}

static const sqlite3_module module = {
    .xCreate = create_table,
    .xDestroy = disconnect_table,
    .xConnect = connect_table,
    .xBestIndex = choose_plan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start,
    .xNext = advance,
    .xEof = is_at_end,
    .xColumn = get_column,
    .xRowid = get_row_id,
};

static void release_recording(void *recording) {
  em_recording_unref(recording);
}

static sqlite3 *add_modules(sqlite3 *db, EmRecording *recording) {
  for (const EmSqlTable *table = em_sql_tables; db && table->name; table++)
    sqlite3_create_module_v2(db, table->name, &module, em_recording_ref(recording), release_recording);
  return db;
}

static int allow_reading(void *unused, int action, const char *subject, const char *detail,
                         const char *database, const char *trigger) {
  switch (action) {
  case SQLITE_ATTACH:
  case SQLITE_DETACH:
  case SQLITE_TRANSACTION:
    return SQLITE_DENY;
  case SQLITE_PRAGMA:
    return g_ascii_strncasecmp(subject, "table_", 6) == 0 ? SQLITE_OK : SQLITE_DENY;
  default:
    return SQLITE_OK; /* query_only stops what would write. */
  }
}

sqlite3 *em_sql_connect(EmRecording *recording, GError **error) {
  g_autoptr(sqlite3) db = add_modules(
      em_database_open("recording", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY | SQLITE_OPEN_NOMUTEX, error),
      recording);
  for (const EmSqlTable *table = em_sql_tables; table->name; table++) {
    g_autofree char *sql = g_strdup_printf("CREATE VIRTUAL TABLE %s USING %s", table->name, table->name);
    if (!db || !em_database_run(db, sql, error))
      return NULL;
  }
  if (!em_database_run(db, "PRAGMA query_only = ON", error))
    return NULL;
  sqlite3_set_authorizer(db, allow_reading, NULL);
  return g_steal_pointer(&db);
}

gboolean em_sql_export(EmRecording *recording, const char *path, GError **error) {
  g_autoptr(sqlite3) db =
      add_modules(em_database_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, error), recording);
  if (!db || !em_database_run(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", error))
    return FALSE;
  for (const EmSqlTable *table = em_sql_tables; table->name; table++) {
    g_autofree char *key = g_strndup(table->columns, strcspn(table->columns, " "));
    g_autofree char *constraint =
        table->roles[0] == EM_SQL_ID ? g_strdup_printf(", PRIMARY KEY (%s)", key) : g_strdup("");
    g_autofree char *sql =
        g_strdup_printf("CREATE VIRTUAL TABLE temp.source USING %s; CREATE TABLE %s (%s%s);"
                        "INSERT INTO main.%s SELECT * FROM source; DROP TABLE source",
                        table->name, table->name, table->columns, constraint, table->name);
    if (!em_database_run(db, sql, error))
      return FALSE;
  }
  return em_database_run(db, "COMMIT", error);
}
