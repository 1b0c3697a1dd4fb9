/* `emberline diff` on real recordings of program.c, and on files whose figures are known. */
#include "analysis/compare/suites.h"
#include "base/units.h"
#include "cli/checks.h"

#define ROWS(table, columns) "SELECT " columns " FROM json_each(?1, '$." table "')"
#define VERDICTS                                                                                             \
  ROWS("functions", "value->>'symbol', value->>'verdict'") " WHERE value->>'verdict' != 'noise'"
#define SUMMARY(key) "SELECT ?1->>'$.summary[0]." key "'"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static int status_of(const char *const *arguments) {
  g_auto(EmTestRun) run = em_test_run_with(NULL, arguments);
  return run.status;
}

static char *record_build(const char *build, const char *name) {
  g_autofree char *relative = g_build_filename("tests/analysis/compare", build, NULL),
                  *program = em_test_build_path(relative);
  char *path = em_test_path(name);
  g_free(OUTPUT("record", "-o", path, "--collect=cpu,memory,samples", "--interval=0.25", "--frequency=4999",
                "--", program));
  return path;
}

static void test_builds(void) {
  g_auto(EmTestRun) probe = em_test_spawn(NULL, WORDS("sh", "-c", "perf stat -e cpu-clock true"));
  if (probe.status != 0) {
    g_test_skip("needs perf, and leave to sample");
    return;
  }
  g_autofree char *first = record_build("quick", "first"), *again = record_build("quick", "again"),
                  *slowed = record_build("slowed", "slowed"), *chart = em_test_path("chart.svg");
  g_autofree char *same = OUTPUT("diff", first, again, "--fail-above=0", "--chart", chart),
                  *other = OUTPUT("diff", first, slowed);
  g_test_message("%s\n%s", same, other);
  em_assert_contains(same, "No significant change");
  g_assert_true(g_file_test(chart, G_FILE_TEST_EXISTS));
  assert_json(ROWS("processes", "value->>'name', value->>'verdict'"), "quick|noise\n", "diff", first, again,
              "--json");
  assert_json(VERDICTS, "parse|grew\n", "diff", first, slowed, "--json");
  assert_json(ROWS("functions", "value->>'symbol', value->>'of_total_pct' BETWEEN 5 AND 15"), "parse|1\n",
              "diff", first, slowed, "--json", "--top=1");
  assert_json(SUMMARY("normalised"), "none\n", "diff", first, slowed, "--json");
  g_assert_cmpint(status_of(WORDS("diff", first, slowed, "--fail-above=4")), ==, 3);
  g_assert_cmpint(status_of(WORDS("diff", first, slowed, "--fail-above=20")), ==, 0);
  g_assert_cmpint(status_of(WORDS("diff", slowed, first, "--fail-above=0")), ==, 0);
}

static void test_folded(void) {
  g_autofree char *before = em_test_write(
                      "before", "main;a 4000\nmain;b.isra.0 3000\nmain;c 2000\nmain;old 997\nmain;rare 3\n",
                      -1),
                  *after = em_test_write(
                      "after", "main;a 4040\nmain;b.constprop.1 3900\nmain;c 2000\nmain;<b>& 500\n", -1),
                  *longer =
                      em_test_write("longer", "main;a 12000\nmain;b 9000\nmain;c 6000\nmain;old 3000\n", -1);
  assert_json(ROWS("functions", "value->>'symbol', value->>'before', value->>'after', value->>'verdict'"),
              "old|997|0|vanished\nb|3000|3900|grew\n<b>&|0|500|appeared\na|4000|4040|noise\nrare|3|0|noise\n"
              "main|0|0|NULL\nc|2000|2000|noise\n",
              "diff", before, after, "--json");
  assert_prints(
      "symbol,before,after,change,change_pct,verdict,of_total_pct,total_before,total_after,total_change,library\n"
      "old,997,0,-997,-100,vanished,-9.97,997,0,-997,\n",
      "diff", before, after, "--csv", "--top=1");
  g_assert_cmpint(status_of(WORDS("diff", before, after, "--fail-above", "8.9")), ==, 3);
  g_assert_cmpint(status_of(WORDS("diff", before, after, "--fail-above", "9%")), ==, 0);
  assert_json(VERDICTS, "", "diff", before, longer, "--json");
  assert_json(SUMMARY("drift"), "3\n", "diff", before, longer, "--json");
  assert_json(SUMMARY("significant"), "4\n", "diff", before, longer, "--json", "--normalise=none");
  g_autofree char *svg = OUTPUT("diff", before, after, "-o", "-");
  em_assert_contains(svg, "data-weight=\"997\"><title>old (997 → 0, vanished)</title>");
  em_assert_contains(svg, "<title>b (3000 → 3900, grew)</title>");
  g_assert_true(g_regex_match_simple("<title>old [^\n]*fill=\"#3d9bff\"", svg, 0, 0));
  g_assert_true(g_regex_match_simple("appeared\\)[^\n]*fill=\"#ff5340\"", svg, 0, 0));
  g_assert_true(g_regex_match_simple("<title>a [^\n]*fill=\"#dfdfe0\"", svg, 0, 0));
  em_assert_contains(svg, "<title>&lt;b&gt;&amp; (");
}

/* One function that is nearly everything has to be seen, a little more work of the kernel does not, and
 * counts that are periods are few samples. */
static void test_extremes(void) {
  g_autofree char *before = em_test_write("before", "main;hot 5000\nmain;start 30\n", -1),
                  *after =
                      em_test_write("after", "main;hot 6500\nmain;start 41\nmain;interrupt_[k] 90\n", -1);
  assert_json(VERDICTS, "hot|grew\n", "diff", before, after, "--json");
  g_autoptr(GString) first = g_string_new("main;hot 10000000\n"),
                     second = g_string_new("main;hot 13000000\n");
  for (int i = 0; i < 30; i++) {
    g_string_append_printf(first, "main;f%d 250000\n", i);
    g_string_append_printf(second, "main;f%d 250000\n", i + 10);
  }
  g_autofree char *periods = em_test_write("periods", first->str, -1),
                  *others = em_test_write("others", second->str, -1);
  assert_json(VERDICTS, "", "diff", periods, others, "--json");
  assert_json(SUMMARY("samples_before"), "70\n", "diff", periods, others, "--json");
}

/* A sample each millisecond: for a second by turns in a() and b(), and then for two in a() and c(). */
static char *write_phases(const char *name, const char *command) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_append_printf(text, "# cmdline : /usr/bin/perf record %s\n", command);
  for (int i = 0; i <= 3000; i++)
    g_string_append_printf(
        text,
        "oven 10/10 [000] %d.%03d000: 1000000 cpu-clock:\n\t%x %s (/opt/oven)\n\t20 main (/opt/oven)\n\n",
        5 + i / 1000, i % 1000, 0x100 + i % 7,
        i % 2      ? "a"
        : i < 1000 ? "b"
                   : "[unknown]");
  return em_test_write(name, text->str, -1);
}

static void test_ranges(void) {
  g_autofree char *path = write_phases("phases", "-g ./oven");
  assert_json(
      ROWS("functions",
           "value->>'symbol', value->>'before', value->>'after', value->>'verdict'") " ORDER BY 1",
      "[oven]|0|500000000|appeared\na|500000000|500000000|noise\nb|500000000|0|vanished\nmain|0|0|NULL\n",
      "diff", path, "--before=..1s", "--after=1s..3s", "--process=oven", "--json");
}

static void test_whole_runs(void) {
  static const char *const commands[][2] = {{"-g -o a.data ./oven -a", "none\n"},
                                            {"-F 99 -- ./oven -p 1", "none\n"},
                                            {"-F 99 -ag -- ./oven", "duration\n"},
                                            {"-g --pid=10", "duration\n"},
                                            {"-g timeout 3 ./oven", "duration\n"}};
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autofree char *path = write_phases(em_label("%u", i).text, commands[i][0]);
    assert_json(SUMMARY("normalised"), commands[i][1], "diff", path, path, "--json");
  }
}

/* Forty frames, of which `draw` takes 10 or 12 ms times `percent`, and `wait` scatters widely. */
static char *write_frames(const char *name, int percent, const char *extra) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int frame = 0; frame < 40; frame++) {
    const char *const names[] = {"draw", "wait", extra};
    const int lengths[] = {(10 + frame % 2 * 2) * 10 * percent, (frame ? 100 : 400 * percent), 500};
    for (int i = 0; i < 6; i++)
      g_string_append_printf(text, "t-%d [000] ...1 %d.%06d: tracing_mark_write: %c|%d|%s\n", percent,
                             frame + 1, i / 2 * 200000 + i % 2 * lengths[i / 2], "BE"[i % 2], percent,
                             names[i / 2]);
  }
  return em_test_write(name, text->str, -1);
}

static void test_slices(void) {
  g_autofree char *before = write_frames("before", 100, "old"), *after = write_frames("after", 200, "new");
  assert_json(
      ROWS(
          "slices",
          "value->>'name', round(value->>'before'), round(value->>'after'), value->>'verdict'") " ORDER BY 1",
      "draw|11000000.0|22000000.0|grew\nnew|NULL|500000.0|appeared\nold|500000.0|NULL|vanished\nwait|1097500.0|2097500.0|noise\n",
      "diff", before, after, "--json");
  assert_fails(1, "Neither recording has stack samples", "diff", before, after, "--fail-above=5");
}

static void test_refusals(void) {
  g_autofree char *folded = write_input(FOLDED), *profile = write_profile(), *trace = write_trace(),
                  *other = em_test_write("other", "start;work 5\n", -1), *clock = write_phases("clock", "-a"),
                  *bare = em_test_write("bare", "oven 10/10 [000] 5.0: cpu-clock:\n\t10 main (/opt/oven)\n\n",
                                        -1);
  assert_fails(1, "different events: samples before, and cycles, page-faults:u after", "diff", folded,
               profile);
  assert_fails(1, "different units: time before, and counts after", "diff", clock, bare);
  assert_fails(1, "no function in common", "diff", folded, other);
  assert_fails(1, "The later recording has no stack samples", "diff", folded, trace);
  assert_fails(1, "cannot be normalised for duration", "diff", folded, folded, "--normalise=duration");
  assert_fails(1, "The later range lies outside", "diff", clock, "--before=0..1", "--after=8..9");
  assert_fails(1, "no process named “fan”", "diff", clock, clock, "--process=fan");
  assert_fails(1, "Charts need metrics", "diff", clock, clock, "--chart=-");
  assert_fails(2, "Name two files", "diff", clock);
  assert_fails(2, "is not a range", "diff", clock, "--before=1s", "--after=2s..");
  assert_fails(2, "is not a percentage", "diff", clock, clock, "--fail-above=1,5");
  assert_fails(2, "There is no table", "diff", clock, clock, "--table=x");
}

void add_diff_tests(void) {
  g_test_add_func("/diff/builds", test_builds);
  g_test_add_func("/diff/folded", test_folded);
  g_test_add_func("/diff/extremes", test_extremes);
  g_test_add_func("/diff/ranges", test_ranges);
  g_test_add_func("/diff/whole-runs", test_whole_runs);
  g_test_add_func("/diff/slices", test_slices);
  g_test_add_func("/diff/refusals", test_refusals);
}
