#include "analysis/sql-result.h"

#include "base/error.h"
#include "store/query.h"
#include "store/sql.h"

#define STEPS_BETWEEN_CHECKS 1000

/* The table frees this with itself. */
typedef struct {
  EmTableSpec spec;
  EmColumn columns[];
} Description;

static EmTable *new_result(EmRecording *recording, sqlite3_stmt *statement) {
  const guint count = sqlite3_column_count(statement);
  Description *description = g_malloc0(sizeof *description + count * sizeof(EmColumn));
  description->spec = (EmTableSpec){"query", N_("Query"), description->columns, count, EM_UNSORTED};
  EmTable *table = em_table_new(&description->spec, recording);
  table->own_spec = &description->spec;
  for (guint i = 0; i < count; i++) {
    const char *name = sqlite3_column_name(statement, (int)i);
    g_autofree char *title = g_utf8_make_valid(name && *name ? name : " ", -1);
    description->columns[i] = (EmColumn){em_table_keep(table, title), EM_COLUMN_LITERAL};
  }
  return table;
}

static void add_row(EmTable *table, sqlite3_stmt *statement, EmCell *cells) {
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    const int type = sqlite3_column_type(statement, i);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
      ((Description *)table->own_spec)->columns[i].type = EM_COLUMN_TEXT;
    cells[i].text = type == SQLITE_FLOAT
                        ? em_table_keep(table, em_format_exact(sqlite3_column_double(statement, i)).text)
                        : em_table_keep(table, em_database_text(statement, i));
  }
  em_table_add(table, (EmRowLink){EM_NO_ROW}, cells);
}

/* Replaces `*result` if the statement has columns. */
static gboolean run_statement(EmRecording *recording, sqlite3_stmt *statement, EmTable **result) {
  if (!sqlite3_column_count(statement))
    return sqlite3_step(statement) == SQLITE_DONE;
  g_clear_pointer(result, em_table_unref);
  EmTable *table = *result = new_result(recording, statement);
  g_autofree EmCell *cells = g_new(EmCell, table->spec->column_count);
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW && table->links->len < EM_SQL_RESULT_ROWS)
    add_row(table, statement, cells);
  table->is_lower_bound = status == SQLITE_ROW;
  em_table_seal(table);
  return status == SQLITE_ROW || status == SQLITE_DONE;
}

static int is_cancelled(void *progress) {
  return em_progress_is_cancelled(progress);
}

EmTable *em_sql_result_build(EmRecording *recording, const char *sql, const EmProgress *progress, int *place,
                             GError **error) {
  g_autoptr(sqlite3) db = em_sql_connect(recording, error);
  g_autoptr(EmTable) result = NULL;
  *place = -1;
  if (!db)
    return NULL;
  sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, is_cancelled, (void *)progress);
  for (const char *start = sql, *rest = sql; *start; start = rest) {
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(db, start, -1, &statement, &rest) == SQLITE_OK &&
        (!statement || run_statement(recording, statement, &result)))
      continue;
    if (em_progress_is_cancelled(progress))
      em_fail(error, EM_ERROR_CANCELLED, _("The query was cancelled."));
    else
      em_fail(error, EM_ERROR_INPUT, _("The query failed: %s."), sqlite3_errmsg(db));
    *place = em_sql_error_place(db, sql, start);
    return NULL;
  }
  if (!result)
    em_fail(error, EM_ERROR_USAGE, _("Enter a query that starts with SELECT, or choose an example."));
  return result && em_recording_check(recording, error) ? g_steal_pointer(&result) : NULL;
}

gint64 em_sql_result_number(const EmTable *result, guint32 row, const char *column) {
  gint64 value = 0;
  for (guint i = 0; i < result->spec->column_count; i++) {
    const char *text = em_table_cell(result, row, i).text;
    if (g_ascii_strcasecmp(result->spec->columns[i].key, column) == 0 && text &&
        em_span_to_int(em_span(text), &value))
      return value;
  }
  return EM_UNKNOWN;
}

static gboolean fits(gint64 wanted, gint64 value) {
  return wanted == EM_UNKNOWN || wanted == value;
}

EmItem em_sql_result_item(const EmTable *result, guint32 row) {
  static const EmTrackKind kinds[] = {EM_TRACK_SPAN,  EM_TRACK_ASYNC, EM_TRACK_INSTANT,
                                      EM_TRACK_SCHED, EM_TRACK_STATE, EM_TRACK_SAMPLE};
  const gint64 ts = em_sql_result_number(result, row, "ts"), dur = em_sql_result_number(result, row, "dur"),
               utid = em_sql_result_number(result, row, "utid"),
               cpu = em_sql_result_number(result, row, "cpu");
  for (guint i = 0; i < G_N_ELEMENTS(kinds) && ts > -EM_TIME_MAX && ts < EM_TIME_MAX; i++) {
    for (EmTrackId id = 1; id < em_catalog_count(result->catalog, EM_TRACKS); id++) {
      const EmTrack *track = em_catalog_track(result->catalog, id);
      if (track->kind != kinds[i] ||
          !(kinds[i] == EM_TRACK_SCHED ? fits(cpu, track->cpu) : fits(utid, track->utid)))
        continue;
      g_auto(EmScan) scan = em_scan(result->recording, id, (EmRange){ts, ts + 1});
      for (const gint64 *cells; (cells = em_scan_next(&scan));) {
        EmItem item = {id, cells[0], em_layout_has_length(scan.layout) ? cells[1] : 0};
        memcpy(&item.sched, cells, scan.layout.width * sizeof *cells);
        if (item.ts == ts && fits(dur, item.dur) &&
            (kinds[i] != EM_TRACK_SCHED || fits(utid, item.sched.utid)))
          return item;
      }
    }
  }
  return (EmItem){0};
}

const EmSqlExample em_sql_examples[] = {
    {N_("Threads by Time on a CPU"), EM_TRACK_SCHED,
     "SELECT name, tid, sum(dur) / 1e6 AS ms, count(*) AS runs\n"
     "FROM sched JOIN thread USING (utid)\nWHERE tid != 0 AND dur >= 0\nGROUP BY utid ORDER BY ms DESC"},
    {N_("Longest Stays off a CPU"), EM_TRACK_STATE,
     "SELECT name, state, ts, dur, utid\nFROM thread_state JOIN thread USING (utid)\n"
     "WHERE state != 'Running'\nORDER BY dur DESC LIMIT 100"},
    {N_("Longest Calls"), EM_TRACK_SPAN,
     "SELECT name, ts, dur, utid FROM slice\nORDER BY dur DESC LIMIT 100"},
    {N_("Functions by Their Own Samples"), EM_TRACK_SAMPLE,
     "SELECT symbol, library, event, count(*) AS samples\nFROM sample JOIN stack ON stack.id = stack_id\n"
     "  JOIN frame ON frame.id = frame_id\nGROUP BY 1, 2, 3 ORDER BY samples DESC"},
    {N_("Highest Readings of CPU Use"), EM_TRACK_METRIC,
     "SELECT process.name, pid, value AS cpu_pct, ts - dur AS ts, dur\nFROM metric JOIN process USING (upid)\n"
     "WHERE metric.name = 'cpu_pct' AND utid IS NULL\nORDER BY value DESC LIMIT 100"},
    {N_("System Calls That Failed"), EM_TRACK_SYSCALL,
     "SELECT name, sum(errors) AS errors, sum(calls) AS calls\nFROM syscall\n"
     "GROUP BY name HAVING sum(errors) > 0 ORDER BY 2 DESC"},
    {N_("Range of Each Counter"), EM_TRACK_COUNTER,
     "SELECT name, count(*) AS readings, min(value), max(value)\nFROM counter GROUP BY name"},
    {N_("Threads and Their Processes"), EM_TRACK_NONE,
     "SELECT process.name AS process, pid, thread.name AS thread, tid\nFROM thread LEFT JOIN process USING (upid)"},
    {NULL},
};
