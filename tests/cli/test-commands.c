/* The subcommands that print text, and the ways in which all of them fail. */
#include "cli/checks.h"
#include "config.h"

#include <sqlite3.h>

#define FUNCTIONS_HEADER "symbol,total_pct,total,self,samples,library\n"
#define OWN_WEIGHTS                                                                                          \
  "SELECT value ->> 'symbol', value ->> 'self' FROM json_each(?1, '$.functions') WHERE value ->> 'self' > 0"

static void test_version_and_help(void) {
  static const char *const commands[] = {"info",  "import", "report", "tree",   "flame",
                                         "chart", "export", "sql",    "record", "task"};
  assert_prints("emberline " EM_VERSION "\n", "-v");
  assert_prints("emberline " EM_VERSION "\n", "-V");
  assert_prints("emberline " EM_VERSION "\n", "--version");
  g_autofree char *help = OUTPUT("--help");
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autofree char *own = OUTPUT(commands[i], "--help"), *line = g_strconcat("\n  ", commands[i], " ", NULL),
                    *usage = g_strconcat("emberline ", commands[i], NULL);
    em_assert_contains(help, line);
    em_assert_contains(own, usage);
  }
}

static void test_info(void) {
  g_autofree char *profile = write_profile(), *folded = write_input("a;b 1\nbad\na;c 2\n"),
                  *text = OUTPUT("info", profile);
  em_assert_contains(text, "cycles (3)");
  assert_json("SELECT ?1 ->> 'format', ?1 ->> 'duration_ns', ?1 ->> 'samples', ?1 ->> '$.events[0].name'",
              "perf-script|3000000000|4|cycles\n", "info", profile, "--json");
  assert_json("SELECT ?1 ->> 'duration_ns', ?1 ->> '$.warnings[0].count'", "NULL|1\n", "info", "--json",
              folded);
}

static void test_import_and_sql(void) {
  g_autofree char *trace = write_trace(), *output = em_test_path("out.emberline");
  g_auto(EmTestRun) run = em_test_run_with(trace, (const char *const[]){"import", "-", "-o", output, NULL});
  g_assert_cmpint(run.status, ==, 0);
  assert_prints("name,dur\nbake,4000000\nheat,1000000\n", "sql", output,
                "SELECT name, dur FROM slice ORDER BY ts");
  assert_prints("a,b,c\n,0.5,\"x,\"\"\"\n", "sql", output, "SELECT NULL a, 0.5 b, 'x,\"' c");
  assert_fails(1, "The query failed", "sql", output, "DELETE FROM slice");
  assert_fails(1, "no such table", "sql", output, "SELECT * FROM loaves");
}

static void test_report(void) {
  g_autofree char *folded = write_input(FOLDED), *trace = write_trace();
  assert_prints(FUNCTIONS_HEADER "heat,60,6,6,1,\nread,25,2.5,2.5,1,\n", "report", folded, "--csv",
                "--top=2");
  assert_prints(
      "Functions (top 1 of 5)\nFunction  Share  Total  Own  Samples\nheat      60.0%      6    6        1\n\nFindings\nNothing stands out.\n",
      "report", folded, "--top", "1");
  assert_json("SELECT key, json_array_length(value) FROM json_each(?1)",
              "cpu-by-process|2\ncpu-by-thread|2\nthread-states|4\nslices|2\nfindings|0\n", "report", trace,
              "--json");
  assert_json(
      "SELECT value ->> 'tid', value ->> 'total_ns', value ->> 'cpu_pct' FROM json_each(?1, '$.cpu-by-thread')",
      "1|6000000|60\n2|4000000|40\n", "report", trace, "--json");
  assert_prints(
      "name,total_ns,self_ns,average_ns,max_ns,count,unfinished_ns\nbake,1500000,1000000,1500000,1500000,1,0\nheat,500000,500000,500000,500000,1,0\n",
      "report", trace, "--table=slices", "--csv", "--from=2.5ms", "--to", "4ms");
  assert_prints("{\"cpu\": [],\n\"slices\": []}\n", "report", folded, "--json", "--table=cpu",
                "--table=slices");
}

static void test_selection(void) {
  static const char *const cases[][2] = {{"--top=0", "bake|100\nsin|20\nread|3\n"},
                                         {"--pid=10", "bake|100\nsin|20\n"},
                                         {"--tid=11,20", "sin|20\nread|3\n"},
                                         {"--cpu=0", "bake|100\n"},
                                         {"--event=page-faults", "pay|7\n"},
                                         {"--from=1s", "sin|20\nread|3\n"},
                                         {"--to=1s", "bake|100\n"},
                                         {"--from=1m", ""}};
  g_autofree char *profile = write_profile();
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_json(OWN_WEIGHTS, cases[i][1], "report", profile, "--json", cases[i][0]);
}

static void test_tree(void) {
  g_autofree char *folded = write_input(FOLDED), *profile = write_profile();
  assert_prints("      Share      Total        Own    Samples  Function\n"
                "    100.00%         10          0          4  main\n"
                "     70.00%          7          1          2  bake\n"
                "     60.00%          6          6          1  heat\n",
                "tree", folded, "--heaviest");
  g_autofree char *text = OUTPUT("tree", folded);
  em_assert_contains(text, "1      read\n");
  assert_json(
      "SELECT value ->> 'symbol', value ->> 'total', json_array_length(value, '$.children') FROM json_tree(?1) WHERE type = 'object'",
      "all|10|1\nmain|10|2\nbake|7|1\nheat|6|0\nmix|3|1\nread|2.5|0\n", "tree", folded, "--json");
  assert_json(
      "SELECT value ->> 'kind', value ->> 'symbol', value ->> 'total' FROM json_each(?1, '$.heaviest')",
      "process|oven 10|120\nthread|oven 10|100\nfunction|main|100\nfunction|bake|100\n", "tree", profile,
      "--json", "--heaviest");
  assert_json("SELECT ?1 ->> 'total', ?1 ->> 'children'", "0|[]\n", "tree", folded, "--json",
              "--filter=absent");
}

static void test_export_folded(void) {
  static const char *const cases[][2] = {
      {"--cpu=0,1", "oven;main;bake 100\nfan;spin;sin 20\ntill;pay;read_[k] 3\n"},
      {"--hide-threads", "oven;main;bake 100\noven;spin;sin 20\ntill;pay;read_[k] 3\n"},
      {"--hide-system", "oven;main;bake 100\nfan;spin 20\ntill;pay 3\n"},
      {"--only-kernel", "till;read_[k] 3\n"},
      {"--invert", "bake;main;oven 100\nsin;spin;fan 20\nread_[k];pay;till 3\n"},
      {"--prune-symbol=main", "oven 100\nfan;spin;sin 20\ntill;pay;read_[k] 3\n"},
      {"--hide-symbol=main", "oven;bake 100\nfan;spin;sin 20\ntill;pay;read_[k] 3\n"},
      {"--prune-library=oven", "oven 100\nfan 20\ntill;pay;read_[k] 3\n"},
      {"--hide-library=/opt/oven", "oven 100\nfan;sin 20\ntill;pay;read_[k] 3\n"},
      {"--focus=spin", "spin;sin 20\n"},
      {"--filter=AK", "oven;main;bake 100\n"}};
  static const char stacks[] =
      "main 0.25\nmain;new(int, char) 12345678901\nmain;run_[j];inner_[i];read_[k] 2\n";
  g_autofree char *folded = write_input(stacks), *profile = write_profile(), *output = em_test_path("out");
  assert_prints("", "export", folded, "--format", "folded", "-o", output);
  assert_text(em_test_read(output, NULL), stacks);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_prints(cases[i][1], "export", profile, "--format=folded", cases[i][0]);
}

static void test_export_sqlite(void) {
  g_autofree char *profile = write_profile(), *output = em_test_path("out.db");
  sqlite3 *db = NULL;
  sqlite3_stmt *statement = NULL;
  assert_fails(2, "whole recording", "export", profile, "--format=sqlite", "-o", output, "--pid=10");
  assert_fails(2, "whole recording", "export", profile, "--format=sqlite", "-o", output, "--invert");
  assert_prints("", "export", profile, "--format=sqlite", "-o", output);
  g_assert_cmpint(sqlite3_open_v2(output, &db, SQLITE_OPEN_READONLY, NULL), ==, SQLITE_OK);
  sqlite3_prepare_v2(db, "SELECT sum(weight) FROM sample JOIN thread USING (utid) WHERE name = 'till'", -1,
                     &statement, NULL);
  g_assert_cmpint(sqlite3_step(statement), ==, SQLITE_ROW);
  g_assert_cmpint(sqlite3_column_int(statement, 0), ==, 10);
  sqlite3_finalize(statement);
  sqlite3_close(db);
}

static void test_folded_is_no_comment(void) {
  g_autofree char *profile = write_input("#oven 7 1.0: 2 cycles:\n\t10 bake (/opt/oven)\n");
  g_autofree char *text = OUTPUT("export", profile, "--format=folded"),
                  *folded = em_test_write("again", text, -1);
  assert_prints("w\n2\n", "sql", folded, "SELECT sum(weight) AS w FROM sample");
}

static void test_failures(void) {
  g_autofree char *profile = write_profile(), *folded = write_input(FOLDED),
                  *absent = em_test_path("absent/out.svg"),
                  *prose = em_test_write("prose", "Dear baker,\nno bread today.\n", -1);
  assert_fails(1, "Cannot open", "info", absent);
  assert_fails(1, "Cannot open", "report", prose);
  assert_fails(1, "it is not a profile", prose);
  assert_fails(1, "Cannot write", "flame", folded, "-o", absent);
  assert_fails(1, "no process 99", "report", profile, "--pid=99");
  assert_fails(1, "no thread 99", "tree", profile, "--tid=99");
  assert_fails(1, "it has: cycles", "tree", profile, "--event=loaves");
  assert_fails(1, "no data for the view", "chart", folded, "--view=cpu");
  assert_fails(2, "neither a command nor a file", "reprot");
  assert_fails(2, "missing", "info");
  assert_fails(2, "Unexpected", "info", folded, folded);
  assert_fails(2, "--loaves", "tree", folded, "--loaves");
  assert_fails(2, "no table", "report", folded, "--table=loaves");
  assert_fails(2, "--csv and --json", "report", folded, "--csv", "--json");
  assert_fails(2, "negative", "report", folded, "--top=-1");
  assert_fails(2, "no time stamps", "report", folded, "--from=1s");
  assert_fails(2, "not a time", "report", profile, "--from=soon");
  assert_fails(2, "later than", "report", profile, "--from=2s", "--to=1s");
  assert_fails(2, "not a list", "report", profile, "--pid=oven");
  assert_fails(2, "one file", "flame", folded, "--input", folded);
  assert_fails(2, "has to end in", "flame", folded, "-o", prose);
  assert_fails(2, "--view", "chart", folded);
  assert_fails(2, "--format", "export", folded);
  assert_fails(2, "with -o", "import", folded);
}

static void test_input_is_kept(void) {
  g_autofree char *path = em_test_write("stacks.svg", FOLDED, -1), *alias = em_test_path("./stacks.svg");
  assert_fails(2, "is the input", "import", path, "-o", alias);
  assert_fails(2, "is the input", "flame", path, "-o", alias);
  assert_fails(2, "is the input", "chart", path, "--view=flame", "-o", alias);
  assert_fails(2, "is the input", "export", path, "--format=sqlite", "-o", alias);
  g_auto(EmTestRun) run = em_test_run_with(path, (const char *const[]){"flame", "-", "-o", path, NULL});
  g_assert_cmpint(run.status, ==, 2);
  assert_text(em_test_read(path, NULL), FOLDED);
}

static void test_hostile_names(void) {
  g_autofree char *path = write_input("main;" HOSTILE " 1\n");
  assert_json(OWN_WEIGHTS, HOSTILE "|1\n", "report", path, "--json");
  assert_json("SELECT ?1 ->> '$.heaviest[1].symbol'", HOSTILE "\n", "tree", path, "--json", "--heaviest");
  assert_prints(FUNCTIONS_HEADER "\"'=1+1,\"\"q\"\" 'r' <script>&amp ]]> \\ \033c\",100,1,1,1,\n", "report",
                path, "--csv", "--top=1");
  assert_fails(2, HOSTILE_SHOWN, "report", path, "--table", HOSTILE);
}

static void test_terminal(void) {
  static const char *const commands[][2] = {{"report", ""},
                                            {"report", "--csv"},
                                            {"tree", ""},
                                            {"export", "--format=folded"},
                                            {"sql", "'SELECT symbol FROM frame'"}};
  g_autofree char *path = write_input("main;" HOSTILE " 1\n"), *program = em_test_build_path("emberline");
  g_autofree char *quoted_path = g_shell_quote(path), *quoted_program = g_shell_quote(program);
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autofree char *line = g_strjoin(" ", quoted_program, commands[i][0], quoted_path, commands[i][1], NULL);
    g_auto(EmTestRun) run =
        em_test_spawn(NULL, (const char *const[]){"script", "-qec", line, "/dev/null", NULL});
    g_assert_cmpint(run.status, ==, 0);
    em_assert_contains(run.out, "␛c");
    g_assert_null(strstr(run.out, "\033c"));
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/commands/version-and-help", test_version_and_help);
  g_test_add_func("/commands/info", test_info);
  g_test_add_func("/commands/import-and-sql", test_import_and_sql);
  g_test_add_func("/commands/report", test_report);
  g_test_add_func("/commands/selection", test_selection);
  g_test_add_func("/commands/tree", test_tree);
  g_test_add_func("/commands/export-folded", test_export_folded);
  g_test_add_func("/commands/export-sqlite", test_export_sqlite);
  g_test_add_func("/commands/failures", test_failures);
  g_test_add_func("/commands/input-is-kept", test_input_is_kept);
  g_test_add_func("/commands/hostile-names", test_hostile_names);
  g_test_add_func("/commands/terminal", test_terminal);
  g_test_add_func("/commands/folded-is-no-comment", test_folded_is_no_comment);
  return g_test_run();
}
