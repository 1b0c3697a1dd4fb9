/* `flame` and `chart`, and the report of a recording of metrics. */
#include "cli/checks.h"

static char *xpath(const char *path, const char *expression) {
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"xmllint", "--nonet", "--xpath", expression, path, NULL});
  g_assert_cmpstr(run.err, ==, "");
  g_assert_cmpint(run.status, ==, 0);
  return g_strchomp(g_steal_pointer(&run.out));
}

static void test_flame(void) {
  g_autofree char *input = write_input(FOLDED), *first = em_test_path("1.svg"),
                  *second = em_test_path("2.svg");
  g_autofree char *from = g_strconcat("--input=", input, NULL), *to = g_strconcat("--output=", first, NULL);
  assert_prints("", "flame", from, to);
  assert_prints("", "flame", input, "-o", second);
  g_autofree char *svg = em_test_read(first, NULL);
  assert_text(em_test_read(second, NULL), svg);
  assert_prints(svg, "flame", input);
  assert_text(xpath(first, "count(//*[@data-name])"), "6");
  /* 70% of 1260 pixels come before it, after a margin of 10. */
  assert_text(xpath(first, "string(//*[@data-name='mix']/*/@x)"), "892");
  assert_prints("", "flame", input, "-o", first, "--filter=absent");
  assert_text(xpath(first, "string(//*[@id='details'])"), "No samples in the selection");
}

static void test_hostile_names(void) {
  g_autofree char *input = write_input("main;" HOSTILE " 1\n"), *output = em_test_path("out.svg");
  assert_prints("", "flame", input, "-o", output, "--title", HOSTILE);
  assert_text(xpath(output, "string((//*[@data-name])[3]/@data-name)"), HOSTILE_SHOWN);
  assert_text(xpath(output, "string((//*[@data-name])[3]/*[3])"), HOSTILE_SHOWN);
  assert_text(xpath(output, "string(//*[@id='heading'])"), HOSTILE_SHOWN);
  assert_text(xpath(output, "count(//*[local-name()='script'])"), "1");
}

static void check_view(const char *input, const char *view) {
  g_autofree char *svg = em_test_path("out.svg"), *png = em_test_path("out.png"),
                  *pdf = em_test_path("out.pdf");
  assert_prints("", "chart", input, "--view", view, "-o", svg);
  assert_text(xpath(svg, "local-name(/*) = 'svg' and count(//*) > 20"), "true");
  gsize size = 0;
  assert_prints("", "chart", input, "--view", view, "-o", png);
  g_autofree char *image = em_test_read(png, &size);
  g_assert_cmpmem(image, 20, "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x0a\0", 20); /* 2560 pixels wide. */
  g_assert_cmpmem(image + size - 8, 4, "IEND", 4);
  assert_prints("", "chart", input, "--view", view, "-o", pdf);
  g_autofree char *document = em_test_read(pdf, &size);
  g_assert_true(g_str_has_prefix(document, "%PDF-"));
  g_assert_cmpstr(document + size - 6, ==, "%%EOF\n");
  g_assert_nonnull(memmem(document, size, "/Font", 5));
}

static void test_traces_and_profiles(void) {
  g_autofree char *trace = write_trace(), *profile = write_profile();
  check_view(trace, "timeline");
  check_view(profile, "timeline");
  check_view(profile, "flame");
}

#define WHO                                                                                                  \
  "SELECT value ->> 'name', value ->> 'tid' = value ->> 'pid' FROM json_each(?1, '$.memory') WHERE value ->> 'rss_kb' > 0"

static void test_metrics(void) {
  static const char *const views[] = {"cpu", "memory", "io", "switches"};
  g_autofree char *path = em_test_path("sleep.emberline");
  g_autofree char *overview = OUTPUT("record", "-o", path, "--interval=0.1", "--", "sleep", "0.5");
  em_assert_contains(overview, "Context Switches");
  for (guint i = 0; i < G_N_ELEMENTS(views); i++)
    check_view(path, views[i]);
  assert_json(WHO, "sleep|NULL\n", "report", path, "--json");
  assert_json(WHO, "sleep|NULL\nsleep|1\n", "report", path, "--json", "--threads");
}

static char *draw(const char *path, const char *option) {
  return OUTPUT("chart", path, "--view=memory", option);
}

static void test_rank_and_top(void) {
  g_autofree char *path = em_test_path("three.emberline");
  g_free(OUTPUT("record", "-o", path, "--interval=0.1", "--collect=memory", "--", "sh", "-c",
                "sleep 0.6 & sleep 0.6; wait"));
  g_autofree char *all = draw(path, "--top=10"), *one = draw(path, "--top=1"),
                  *by_key = draw(path, "--rank=minflt_s"), *by_title = draw(path, "--rank=MINFLT/s");
  assert_prints(all, "chart", path, "--view=memory");
  g_assert_cmpuint(strlen(one), <, strlen(all));
  g_assert_cmpstr(by_key, ==, by_title);
  static const char *const refusals[][3] = {
      {"--view=memory", "--rank=cpu_pct", "cannot rank by “cpu_pct”; it has: minflt_s, majflt_s"},
      {"--view=memory", "--rank=pid", "cannot rank by “pid”"},
      {"--view=memory", "--top=0", "--top has to be a number from 1"},
      {"--view=flame", "--top=3", "apply only to the views"}};
  for (guint i = 0; i < G_N_ELEMENTS(refusals); i++) {
    g_auto(EmTestRun) run = em_test_run("chart", path, refusals[i][0], refusals[i][1]);
    g_assert_cmpint(run.status, ==, 2);
    em_assert_contains(run.err, refusals[i][2]);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/pictures/flame", test_flame);
  g_test_add_func("/pictures/hostile-names", test_hostile_names);
  g_test_add_func("/pictures/traces-and-profiles", test_traces_and_profiles);
  g_test_add_func("/pictures/metrics", test_metrics);
  g_test_add_func("/pictures/rank-and-top", test_rank_and_top);
  return g_test_run();
}
