#include "cli/checks.h"

#include <sqlite3.h>

char *write_input(const char *text) {
  return em_test_write("input", text, -1);
}

char *write_profile(void) {
  return em_test_write(
      "profile",
      "oven 10/10 [000] 5.0: 100 cycles:\n\t10 bake (/opt/oven)\n\t20 main (/opt/oven)\n\n"
      "fan 10/11 [001] 6.0: 20 cycles:\n\t30 sin (/usr/lib/libm.so)\n\t40 spin (/opt/oven)\n\n"
      "till 20/20 [001] 7.0: 3 cycles:\n\tffffffff81000010 read ([kernel.kallsyms])\n\t50 pay (/opt/till)\n\n"
      "till 20/20 [000] 8.0: 7 page-faults:u:\n\t50 pay (/opt/till)\n\n",
      -1);
}

#define SWITCH(time, from, state, to)                                                                        \
  "t" from "-" from " [000] d..2. 1.0" time ": sched_switch: prev_comm=t" from " prev_pid=" from             \
  " prev_prio=120 prev_state=" state " ==> next_comm=t" to " next_pid=" to " next_prio=120\n"
#define MARK(time, text) "t1-1 [000] ...1 1.0" time ": tracing_mark_write: " text "\n"

char *write_trace(void) {
  static const char *const lines[] = {SWITCH("00", "0", "R", "1"), MARK("01", "B|1|bake"),
                                      MARK("02", "B|1|heat"),      MARK("03", "E|1"),
                                      MARK("05", "E|1"),           SWITCH("06", "1", "D", "2"),
                                      SWITCH("10", "2", "S", "0"), NULL};
  g_autofree char *text = g_strjoinv("", (char **)lines);
  return em_test_write("trace", text, -1);
}

char *output_of(const char *const *arguments) {
  g_auto(EmTestRun) run = em_test_run_with(NULL, arguments);
  if (run.status != 0)
    g_error("“emberline %s” exited with %d: %s", arguments[0], run.status, run.err);
  return g_steal_pointer(&run.out);
}

char *query_json(const char *query, const char *const *arguments) {
  g_autofree char *json = output_of(arguments);
  GString *rows = g_string_new(NULL);
  sqlite3 *db = NULL;
  sqlite3_stmt *statement = NULL;
  g_assert_cmpint(sqlite3_open(":memory:", &db), ==, SQLITE_OK);
  g_assert_cmpint(sqlite3_prepare_v2(db, query, -1, &statement, NULL), ==, SQLITE_OK);
  sqlite3_bind_text(statement, 1, json, -1, NULL);
  while (sqlite3_step(statement) == SQLITE_ROW) {
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
      const char *text = (const char *)sqlite3_column_text(statement, column);
      g_string_append_printf(rows, "%s%s", column ? "|" : "", text ? text : "NULL");
    }
    g_string_append_c(rows, '\n');
  }
  if (sqlite3_finalize(statement) != SQLITE_OK)
    g_error("%s: %s", sqlite3_errmsg(db), json);
  sqlite3_close(db);
  return g_string_free(rows, FALSE);
}
