#include "reports.h"

#include "import/import.h"

#include <unistd.h>

EmRecording *open_report(const char *format, const char *text) {
  EmRecording *recording = em_test_open_text(text);
  g_assert_cmpstr(em_catalog_get(em_recording_catalog(recording), EM_KEY_FORMAT), ==, format);
  return recording;
}

void assert_table(const char *text, const char *table, const char *expected) {
  g_autofree char *path = em_test_write(table, text, -1);
  g_auto(EmTestRun) run = em_test_run("report", path, "--csv", "--table", table);
  g_assert_cmpint(run.status, ==, 0);
  g_assert_nonnull(strchr(run.out, '\n'));
  g_assert_cmpstr(strchr(run.out, '\n') + 1, ==, expected);
}

void assert_survives_damage(const char *text) {
  static const char *const pieces[] = {"",  " ", "\n",   "9999999999", "-", "\t", "@",
                                       "[", ":", "\xe6", "0",          "(", "_"};
  for (int round = 0; round < (g_test_thorough() ? 3000 : 30); round++) {
    g_autoptr(GString) damaged = g_string_new(text);
    for (int i = g_test_rand_int_range(1, 12); i > 0; i--) {
      const int at = g_test_rand_int_range(0, (int)damaged->len - 8);
      g_string_erase(damaged, at, g_test_rand_int_range(0, 8));
      g_string_insert(damaged, at, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
    }
    g_autofree char *name = g_strdup_printf("damaged-%u", g_str_hash(damaged->str)),
                    *path = em_test_write(name, damaged->str, -1);
    if (!em_recognise(path, NULL))
      continue;
    g_autoptr(EmRecording) recording = em_test_open(path);
    em_assert_rows(
        recording,
        "SELECT count(*) FROM (SELECT *, lag(ts) OVER (PARTITION BY upid, utid, name ORDER BY ts) AS last"
        " FROM metric) WHERE dur <= 0 OR value < 0 OR ts - dur < last",
        "0\n");
  }
}

void assert_survives_logging(const char *format, const char *text) {
  const char *query =
      "SELECT ts, dur, metric.name, value, pid, process.name, tid FROM metric LEFT JOIN process"
      " USING (upid) LEFT JOIN thread USING (utid) ORDER BY 1, 3, 5, 7";
  g_autoptr(EmRecording) clean = open_report(format, text);
  g_autofree char *expected = em_test_sql(clean, query);
  g_assert_cmpstr(expected, !=, "");
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autoptr(GString) prefixed = g_string_new("user@board:~$ ./measure\n");
  for (guint i = 0; lines[i]; i++)
    g_string_append_printf(prefixed, "[2024-05-18 10:00:%02u.%03u] console: %s\n", i % 60, i, lines[i]);
  g_autofree char *spaced = g_strjoinv("\n\n", lines);
  g_autoptr(EmRecording) first = open_report(format, prefixed->str), second = open_report(format, spaced);
  em_assert_rows(first, query, expected);
  em_assert_rows(second, query, expected);
}

Watched watch(const char *command) {
  g_autofree char *script = g_strdup_printf(
      "sh -c 'kill -STOP $$' & pid=$!; until grep -q '^State:.T' /proc/$pid/status; do sleep 0.01; done;"
      "echo $pid $(cut -d' ' -f1 /proc/$pid/statm) >&2; export LC_ALL=C; %s; status=$?; kill -KILL $pid; exit $status",
      command);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const[]){"sh", "-c", script, NULL});
  g_assert_cmpint(run.status, ==, 0);
  g_auto(GStrv) words = g_strsplit(run.err, " ", 2);
  const double page_kb = (double)sysconf(_SC_PAGESIZE) / 1024;
  return (Watched){g_steal_pointer(&run.out), (int)g_ascii_strtoll(words[0], NULL, 10),
                   g_ascii_strtod(words[1], NULL) * page_kb};
}

int main(int argc, char **argv) {
  g_setenv("TZ", "UTC", TRUE);
  em_test_init(&argc, &argv);
  add_pidstat_tests();
  add_qnx_tests();
  add_top_tests();
  return g_test_run();
}
