/* Where in a user's SQL an error lies. */
#include "store/sql.h"

#include "base/error.h"

#define NO_TABLE "no such table: "

int em_sql_error_place(sqlite3 *db, const char *sql, const char *start) {
  int offset = sqlite3_error_offset(db);
  /* SQLite gives no place for this one. */
  if (offset < 0 && g_str_has_prefix(sqlite3_errmsg(db), NO_TABLE)) {
    g_autofree char *name = g_regex_escape_string(sqlite3_errmsg(db) + strlen(NO_TABLE), -1),
                    *pattern = g_strdup_printf("(?:\\bFROM|\\bJOIN|,)\\s*(%s)\\b", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (regex && g_regex_match(regex, start, 0, &match))
      g_match_info_fetch_pos(match, 1, &offset, NULL);
  }
  return offset < 0 ? -1 : (int)(start - sql) + offset;
}

char *em_sql_locate_error(const char *message, const char *sql, int place) {
  int line = 1, column = 1;
  for (int i = 0; i < place && sql[i]; i++) {
    line += sql[i] == '\n';
    column = sql[i] == '\n' ? 1 : column + ((sql[i] & 0xc0) != 0x80);
  }
  /* Translators: the first part is an error message, a whole sentence. */
  return place < 0 ? g_strdup(message) : g_strdup_printf(_("%s Line %d, column %d."), message, line, column);
}
