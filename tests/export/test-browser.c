/* Exported flame graphs and reports, in headless Chromium. */
#include "support/support.h"

#include <unistd.h>

static char *write_driven_graph(const char *option) {
  g_autofree char *input = em_test_write(
      "stacks", "main;bake;bake 50\nmain;bake 10\nmain;mix;bake 15\nmain;mix;]]></text><a>\"x</a> 25\n", -1);
  g_autofree char *path = em_test_source_path("tests/export/drive-flame.js"),
                  *driver = em_test_read(path, NULL);
  g_auto(EmTestRun) run = em_test_run("flame", input, option);
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(GString) svg = g_string_new(run.out);
  g_autofree char *end = g_strconcat("<script><![CDATA[", driver, "]]></script></svg>", NULL);
  g_assert_cmpuint(g_string_replace(svg, "</svg>", end, 0), ==, 1);
  return em_test_write("flame.svg", svg->str, -1);
}

/* `job` is Chromium's option for what to do with the page. */
static EmTestRun browse(const char *path, const char *query, const char *job) {
  g_autofree char *folder = em_test_path("chromium"),
                  *profile = g_strconcat("--user-data-dir=", folder, NULL),
                  *address = g_strconcat("file://", path, query, NULL);
  const EmTestRun run =
      em_test_spawn(NULL, (const char *const[]){"chromium", "--headless", "--disable-gpu", "--disable-quic",
                                                "--no-first-run", "--disable-background-networking",
                                                "--disable-component-update", "--disable-sync", profile,
                                                "--window-size=1400,800", job, address,
                                                geteuid() == 0 ? "--no-sandbox" : NULL, NULL});
  if (run.status != 0)
    g_error("Chromium exited with %d: %s", run.status, run.err);
  return run;
}

static void test_flame(gconstpointer option) {
  g_autofree char *path = write_driven_graph(option);
  g_auto(EmTestRun) run = browse(path, "?s=mix", "--dump-dom");
  /* The graph is 1260 pixels wide, after a margin of 10, and a frame leaves a gap of 1. */
  em_assert_contains(run.out, "\naddress: 1 Matched 40.00%\n"
                              "start: main@10+1259 bake@10+755 mix@766+503 reset=hidden\n"
                              "tooltip: bake (60, 60.00%)\n"
                              "details: bake (60, 60.00%)\n"
                              "left: \n"
                              "zoomed: main@10+1259 bake@none mix@10+1259 reset=visible\n"
                              "reset: main@10+1259 bake@10+755 mix@766+503 reset=hidden\n"
                              "searched: 3 Matched 75.00%\n"
                              "escaped: 0 main@10+1259 bake@10+755 mix@766+503 reset=hidden\n"
                              "injected: 0\n");
  em_assert_contains(run.out,
                     option ? "\nroot: top, callers: all main\n" : "\nroot: bottom, callers: all main\n");
}

/* Of a program with one hot function, and markup among its arguments. */
static void test_report(void) {
  g_autofree char *program = em_test_build_path("tests/analysis/findings/faults"),
                  *recording = em_test_path("hot.emberline"),
                  *script = em_test_source_path("tests/export/drive-report.js"),
                  *driver = em_test_read(script, NULL);
  g_auto(EmTestRun) recorded =
      em_test_run("record", "-o", recording, "--interval=0.2", "--collect=cpu,memory,samples", "--", program,
                  "hot", "1.2", "<blink>hunter2</blink>");
  g_autoptr(EmRecording) opened = em_test_open(recording);
  if (em_test_sql_number(opened, "SELECT count(*) FROM sample") == 0) {
    g_test_skip("Stacks cannot be sampled here");
    return;
  }
  g_auto(EmTestRun) full = em_test_run("export", recording, "--format=html"),
                    anonymous = em_test_run("export", recording, "--format=html", "--anonymous");
  g_autofree char *host = g_strdup_printf(">%s<", g_get_host_name());
  const char *const secrets[] = {"hunter2", host};
  for (guint i = 0; i < G_N_ELEMENTS(secrets); i++) {
    em_assert_contains(full.out, secrets[i]);
    g_assert_null(strstr(anonymous.out, secrets[i]));
  }
  em_assert_contains(anonymous.out, "data-id=\"hot-function\"");

  g_autoptr(GString) page = g_string_new(full.out);
  g_autofree char *end = g_strconcat("<script>", driver, "</script></body>", NULL);
  g_assert_cmpuint(g_string_replace(page, "</body>", end, 0), ==, 1);
  g_autofree char *path = em_test_write("report.html", page->str, -1);
  g_auto(EmTestRun) seen = browse(path, "", "--dump-dom");
  em_assert_contains(seen.out, "\nsections: findings flame-graph charts tables task-info\n"
                               "findings: hot-function\nfirst function: knead\ncharts: 2 CPU\n"
                               "zoomed: true visible\ntoo wide: false\nfetched: 0\ninjected: 0\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/browser/flame", NULL, test_flame);
  g_test_add_data_func("/browser/icicle", "--icicle", test_flame);
  g_test_add_func("/browser/report", test_report);
  return g_test_run();
}
