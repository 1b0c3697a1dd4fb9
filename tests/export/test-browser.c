/* The flame graph's script, in headless Chromium. */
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

static void test_flame(gconstpointer option) {
  g_autofree char *path = write_driven_graph(option), *folder = em_test_path("chromium");
  g_autofree char *profile = g_strconcat("--user-data-dir=", folder, NULL),
                  *address = g_strconcat("file://", path, "?s=mix", NULL);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"chromium", "--headless", "--disable-gpu", "--disable-quic",
                                                "--no-first-run", "--disable-background-networking",
                                                "--disable-component-update", "--disable-sync", profile,
                                                "--window-size=1400,800", "--dump-dom", address,
                                                geteuid() == 0 ? "--no-sandbox" : NULL, NULL});
  if (run.status != 0)
    g_error("Chromium exited with %d: %s", run.status, run.err);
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

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/browser/flame", NULL, test_flame);
  g_test_add_data_func("/browser/icicle", "--icicle", test_flame);
  return g_test_run();
}
