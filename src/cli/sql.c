#include "store/sql.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"

#include <unistd.h>

static void append_text(GString *line, const char *text, gboolean to_terminal) {
  g_autofree char *printable = to_terminal ? em_text_printable(text) : NULL;
  em_text_append_csv(line, to_terminal ? printable : text);
}

static void print_row(sqlite3_stmt *statement, gboolean is_header, gboolean to_terminal, GString *line) {
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    if (column)
      g_string_append_c(line, ',');
    if (is_header)
      append_text(line, sqlite3_column_name(statement, column), to_terminal);
    else if (sqlite3_column_type(statement, column) == SQLITE_FLOAT)
      g_string_append(line, em_format_exact(sqlite3_column_double(statement, column)).text);
    else if (em_database_text(statement, column))
      append_text(line, em_database_text(statement, column), to_terminal);
  }
  /* CSV readers skip an empty line, so a lone NULL is written as an empty field. */
  em_write_text(stdout, g_string_append(line, line->len ? "\n" : "\"\"\n"));
}

static gboolean print_result(sqlite3_stmt *statement) {
  g_autoptr(GString) line = g_string_new(NULL);
  const gboolean to_terminal = isatty(STDOUT_FILENO);
  int status = sqlite3_step(statement);
  if (status == SQLITE_ROW || (status == SQLITE_DONE && sqlite3_column_count(statement)))
    print_row(statement, TRUE, to_terminal, line);
  for (; status == SQLITE_ROW && !ferror(stdout); status = sqlite3_step(statement))
    print_row(statement, FALSE, to_terminal, line);
  return status == SQLITE_DONE || status == SQLITE_ROW;
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_autoptr(GOptionContext) options = em_cli_options(command, NULL);
  if (!em_cli_parse(command, options, argv, 2, 2, error))
    return FALSE;
  g_autoptr(EmRecording) recording = em_cli_open((*argv)[1], error);
  g_autoptr(sqlite3) db = recording ? em_sql_connect(recording, error) : NULL;
  if (!db)
    return FALSE;
  const char *sql = (*argv)[2];
  for (const char *start = sql, *rest = sql; *start; start = rest) {
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(db, start, -1, &statement, &rest) == SQLITE_OK &&
        (!statement || print_result(statement)))
      continue;
    g_autofree char *message = g_strdup_printf(_("The query failed: %s."), sqlite3_errmsg(db)),
                    *located = em_sql_locate_error(message, sql, em_sql_error_place(db, sql, start));
    return em_fail(error, EM_ERROR_INPUT, "%s", located);
  }
  return em_recording_check(recording, error);
}

const EmCommand em_command_sql = {"sql", N_("FILE QUERY"), N_("Run a read-only SQL query and print CSV"),
                                  run};
