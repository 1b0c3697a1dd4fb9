/* The Compare page, in the real window. */
#include "support/support.h"
#include "tests/app/driver.h"
#include "widgets/flame-graph.h"

/* One sample a millisecond. "knead" has a fifth of them in the first two seconds, and then half. */
static char *write_samples(const char *name, int milliseconds) {
  static const char *const others[] = {"stir", "bake", "cool"};
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < milliseconds; i++)
    g_string_append_printf(
        text, "oven 10/10 %d.%03d000: 1000000 cpu-clock:\n\t10 %s (/oven)\n\t20 main (/oven)\n\n",
        5 + i / 1000, i % 1000, i % 10 < (i < 2000 ? 2 : 5) ? "knead" : others[i / 10 % 3]);
  return em_test_write(name, text->str, -1);
}

static EmWindow *open_page(const char *path) {
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, path);
  em_driver_click_label(GTK_WIDGET(window), "Compare", 1);
  em_driver_click_label(GTK_WIDGET(window), "Compare With", 1);
  return window;
}

static void test_ranges(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = write_samples("run.txt", 4001), *picture = em_test_path("change.svg");
  EmWindow *window = open_page(path);
  GtkWidget *root = GTK_WIDGET(window);
  em_driver_click_label(root, "Another Range of This Recording", 1);
  em_driver_wait_for_text(root, "One function changed beyond noise: knead, from 400 ms to 1.00 s.");
  em_wait_for(em_driver_find_label(root, "grew"));
  em_driver_click_label(root, "Swap", 1);
  em_driver_wait_for_text(root, "knead, from 1.00 s to 400 ms.");

  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_xdotool("key ctrl+e");
  em_driver_choose_file(picture);
  em_wait_for(g_file_test(picture, G_FILE_TEST_EXISTS));
  g_autofree char *svg = em_test_read(picture, NULL);
  em_assert_contains(svg, "knead");
  em_driver_close_window(window);
}

static void test_other_file(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *shorter = write_samples("short.txt", 1001), *longer = write_samples("long.txt", 2000);
  EmWindow *window = open_page(longer);
  em_driver_click_label(GTK_WIDGET(window), "Another File…", 1);
  em_driver_choose_file(shorter);
  em_driver_wait_for_text(GTK_WIDGET(window), "No significant change in any function.");
  em_driver_wait_for_text(GTK_WIDGET(window), "scaled from 2.00 s to the earlier duration of 1.00 s");
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/compare-window/ranges", test_ranges);
  g_test_add_func("/compare-window/other-file", test_other_file);
  return g_test_run();
}
