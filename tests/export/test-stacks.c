/* The stack options of the commands that show a profile, and what `go tool pprof` makes of an export. */
#include "support/support.h"

#define COOK "\t30 heat (/opt/libheat.so)\n\t20 bake (/opt/oven)\n\t10 main (/opt/oven)\n\n"
#define MIX "\t40 mix (/opt/oven)\n\t10 main (/opt/oven)\n\n"
#define WAIT                                                                                                 \
  "\tffffffff81000050 schedule ([kernel.kallsyms])\n\t60 read (/usr/lib/libc.so.6)\n\t10 main (/opt/oven)\n\n"

/* Cycles are sampled every 2 ms: three times in heat, once in mix, and once nowhere. Then it waits 30 ms. */
static char *write_profile(void) {
  return em_test_write("profile",
                       "oven 7/7 [000] 1.000: 100 cycles:\n" COOK "oven 7/7 [000] 1.002: 200 cycles:\n" COOK
                       "oven 7/7 [000] 1.004: 300 cycles:\n" COOK "oven 7/7 [000] 1.006: 50 cycles:\n" MIX
                       "oven 7/7 [000] 1.008: 9 cycles:\n\t0 [unknown] ([unknown])\n\n"
                       "oven 7/7 [000] 1.010: 30000000 off-cpu:\n" WAIT,
                       -1);
}

static void test_wall_time(void) {
  g_autofree char *path = write_profile();
  g_auto(EmTestRun) wall = em_test_run("export", path, "--format=folded", "--wall-time");
  g_assert_cmpstr(wall.out, ==,
                  "oven;main;read;schedule_[k] 30000000\noven;main;bake;heat 6000000\noven;main;mix 2000000\n"
                  "oven;[unknown] 2000000\n");
  em_assert_contains(wall.err, "the sample count times the sampling period of 2.00 ms");
  g_auto(EmTestRun) part =
      em_test_run("export", path, "--format=folded", "--event=off-cpu", "--from=15ms", "--to=22ms");
  g_assert_cmpstr(part.out, ==, "oven;main;read;schedule_[k] 7000000\n");
}

static void test_states_and_blanks(void) {
  g_autofree char *path = write_profile(),
                  *plain = em_test_write("plain", "oven 7/7 1.0: 1 cycles:\n" MIX, -1);
  g_auto(EmTestRun) wall = em_test_run("tree", path, "--wall-time", "--json"),
                    hidden = em_test_run("tree", path, "--wall-time", "--json", "--hide-states"),
                    running = em_test_run("tree", plain), shown = em_test_run("tree", plain, "--show-states");
  em_assert_contains(wall.out, "\"Off CPU\", \"library\": null, \"kind\": \"state\", \"total\": 30000000,");
  em_assert_contains(wall.out, "\"Running\", \"library\": null, \"kind\": \"state\", \"total\": 8000000,");
  em_assert_contains(wall.out, "\"blank_samples\": 1,");
  em_assert_contains(wall.err, "1 sample has neither a function nor an address");
  em_assert_contains(hidden.out,
                     "\"main\", \"library\": \"/opt/oven\", \"kind\": \"function\", \"total\": 38000000,");
  em_assert_contains(running.out, "mix");
  g_assert_null(strstr(running.out, "Running"));
  em_assert_contains(shown.out, "Running");
}

/* Each option has to take one name out of what each command writes. */
static void test_every_command(void) {
  static const char *const commands[][2] = {
      {"tree", "--json"}, {"flame", "--title=x"}, {"chart", "--view=flame"}, {"export", "--format=folded"}};
  static const char *const options[][2] = {
      {"--prune-symbol=bake", "heat"}, {"--prune-library=libheat.so", "heat"},
      {"--hide-symbol=bake", "bake"},  {"--hide-library=oven", "mix"},
      {"--hide-system", "schedule"},   {"--focus=bake", "mix"},
      {"--filter=MI", "heat"},         {"--only-kernel", "bake"},
      {"--min-samples=2", "mix"},      {"--max-samples=2", "bake"}};
  g_autofree char *path = write_profile();
  for (guint command = 0; command < G_N_ELEMENTS(commands); command++) {
    g_auto(EmTestRun) whole = em_test_run(commands[command][0], path, commands[command][1], "--wall-time");
    for (guint i = 0; i < G_N_ELEMENTS(options); i++) {
      g_auto(EmTestRun) run =
          em_test_run(commands[command][0], path, commands[command][1], "--wall-time", options[i][0]);
      g_assert_cmpint(run.status, ==, 0);
      em_assert_contains(whole.out, options[i][1]);
      g_assert_null(strstr(run.out, options[i][1]));
    }
  }
}

static void test_mistakes(void) {
  static const struct {
    const char *first, *second, *message;
    int status;
  } cases[] = {{"--min-samples=many", NULL, "not a number of samples", 2},
               {"--max-samples=0", NULL, "not a number of samples", 2},
               {"--min-samples=3", "--max-samples=2", "at least --min-samples", 2},
               {"--hide-states", "--show-states", "either", 2},
               {"--wall-time", "--event=samples", "either", 2},
               {"--wall-time", NULL, "--collect samples,off-cpu", 1}};
  g_autofree char *path = em_test_write("stacks", "a;b 5\na;c 1\n", -1);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(EmTestRun) run = em_test_run("tree", path, cases[i].first, cases[i].second);
    g_assert_cmpint(run.status, ==, cases[i].status);
    em_assert_contains(run.err, cases[i].message);
  }
  g_auto(EmTestRun) limited = em_test_run("export", path, "--format=folded", "--min-samples=5");
  g_assert_cmpstr(limited.out, ==, "a 1\na;b 5\n");
}

static void test_damaged_symbols(void) {
  g_autofree char *path = write_profile(), *damaged = em_test_write("libheat.so", "\177ELF and no more", -1);
  g_auto(EmTestRun) run = em_test_run("tree", path, "--symbols", damaged);
  g_assert_cmpint(run.status, ==, 0);
  em_assert_contains(run.err, damaged);
  em_assert_contains(run.out, "heat");
}

static void test_deep_stack(void) {
  static const char *const commands[][3] = {{"tree", "--json", "--invert"},
                                            {"tree", "--heaviest", "--hide-symbol=a"},
                                            {"flame", "--max-samples=9"},
                                            {"export", "--format=folded", "--focus=b"}};
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 100000; i++)
    g_string_append(text, "a;b;");
  g_autofree char *path = em_test_write("deep", g_string_append(text, "leaf 1\n")->str, -1);
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_auto(EmTestRun) run = em_test_run(commands[i][0], path, commands[i][1], commands[i][2]);
    g_assert_cmpint(run.status, ==, 0);
    em_assert_contains(run.out, "leaf");
  }
}

/* The report of `go tool pprof` on an export, with each run of blanks as one. */
static char *read_with_pprof(const char *path, const char *option, const char *report) {
  g_autofree char *output = em_test_path("profile.pb.gz");
  g_auto(EmTestRun) written = em_test_run("export", path, "--format=pprof", "-o", output, option);
  g_assert_cmpint(written.status, ==, 0);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"go", "tool", "pprof", report, output, NULL});
  if (run.status != 0)
    g_error("pprof exited with %d: %s", run.status, run.err);
  g_autoptr(GRegex) blanks = g_regex_new("\\s+", 0, 0, NULL);
  return g_regex_replace_literal(blanks, run.out, -1, 0, " ", 0, NULL);
}

static void test_pprof(void) {
  g_autofree char *go = g_find_program_in_path("go");
  if (!go) {
    g_test_skip("Go is not installed");
    return;
  }
  g_autofree char *path = write_profile(), *raw = read_with_pprof(path, NULL, "-raw"),
                  *traces = read_with_pprof(path, NULL, "-traces"),
                  *wall = read_with_pprof(path, "--wall-time", "-top"),
                  *pruned = read_with_pprof(path, "--prune-symbol=heat", "-traces");
  em_assert_contains(raw, "samples/count cycles/count");
  em_assert_contains(raw, " 3 600: ");
  em_assert_contains(raw, "0x30 M=");
  em_assert_contains(raw, "/opt/libheat.so");
  em_assert_contains(traces, " 600 heat bake main -");
  em_assert_contains(traces, " thread: oven 7 ");
  em_assert_contains(traces, " 50 mix main -");
  em_assert_contains(wall, "of 38ms total");
  em_assert_contains(wall, " 30ms 78.95% schedule ");
  em_assert_contains(pruned, " 600 bake main -");

  /* Enough to be compressed in several blocks. */
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 10000; i++)
    g_string_append_printf(text, "main;step_%d 3\n", i);
  g_autofree char *folded = em_test_write("stacks", text->str, -1),
                  *top = read_with_pprof(folded, NULL, "-top");
  em_assert_contains(top, " 30000 100% main");
}

static void test_pprof_rounds(void) {
  g_autofree char *path = em_test_write("stacks", "main 2.5\n", -1), *output = em_test_path("out");
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=pprof", "-o", output);
  g_assert_cmpint(run.status, ==, 0);
  em_assert_contains(run.err, "were rounded");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/stacks/wall-time", test_wall_time);
  g_test_add_func("/stacks/states-and-blanks", test_states_and_blanks);
  g_test_add_func("/stacks/every-command", test_every_command);
  g_test_add_func("/stacks/mistakes", test_mistakes);
  g_test_add_func("/stacks/damaged-symbols", test_damaged_symbols);
  g_test_add_func("/stacks/deep-stack", test_deep_stack);
  g_test_add_func("/stacks/pprof", test_pprof);
  g_test_add_func("/stacks/pprof-rounds", test_pprof_rounds);
  return g_test_run();
}
