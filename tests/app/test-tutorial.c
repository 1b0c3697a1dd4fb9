/* Follows docs/tutorial.md. With EM_SCREENSHOTS set to a folder, it saves the manual's pictures there. */
#include "support/support.h"
#include "tests/app/driver.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"

static void shoot(EmWindow *window, const char *name) {
  const char *folder = g_getenv("EM_SCREENSHOTS");
  if (!folder)
    return;
  g_autofree char *path = g_build_filename(folder, name, NULL);
  em_xdotool("mousemove 1599 999 sleep 0.6");
  em_driver_save_picture(GTK_WIDGET(window), path);
}

static void build(const char *source) {
  g_assert_true(g_file_set_contents("indexer.c", source, -1, NULL));
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, (const char *const[]){"cc", "-O2", "-g", "-fno-inline", "-o", "indexer", "indexer.c", NULL});
  g_assert_cmpint(run.status, ==, 0);
}

static void test_tutorial(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *original = em_test_source_path("docs/tutorial/indexer.c"),
                  *text = em_test_read(original, NULL), *folder = em_test_path("");
  g_autoptr(GString) source = g_string_new(text);
  g_assert_no_errno(chdir(g_getenv("EM_SCREENSHOTS") ? "/srv" : folder));
  build(source->str);
  g_auto(EmTestRun) run =
      em_test_run("record", "--name=before", "--interval=0.1", "--collect=cpu,memory,samples",
                  "--call-graph=dwarf", "--", "./indexer");
  g_assert_cmpint(run.status, ==, 0);
  if (!strstr(run.out, "Functions")) {
    g_test_skip_printf("This user may not take samples: %s", run.err);
    return;
  }

  g_object_set(gtk_settings_get_default(), "gtk-font-name", "Cantarell 11", NULL);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_driver_click_label(root, "before", 1);
  GtkWidget *finding = em_driver_wait_for_text(root, " alone takes ");
  shoot(window, "overview.png");
  em_assert_contains(gtk_label_get_text(GTK_LABEL(finding)), "strlen");
  while (!em_driver_find_label(finding, "Show Me"))
    finding = gtk_widget_get_parent(finding);
  em_driver_click_label(finding, "Show Me", 1);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  shoot(window, "profile.png");

  em_driver_click_label(root, "Functions", 1);
  em_driver_click_label(root, "lower_case", 2);
  em_driver_wait_for_text(root, "i < strlen(text)");
  shoot(window, "source.png");

  g_assert_cmpuint(g_string_replace(source, "i < strlen(text)", "text[i]", 0), ==, 1);
  build(source->str);
  g_auto(EmTestRun) again =
      em_test_run("record", "--name=after", "--interval=0.1", "--collect=cpu,memory,samples",
                  "--call-graph=dwarf", "--", "./indexer");
  g_assert_cmpint(again.status, ==, 0);
  g_assert_cmpmem(run.out, strcspn(run.out, "\n"), again.out, strcspn(again.out, "\n"));
  em_driver_click_label(root, "after", 1);
  em_driver_click_label(root, "Compare", 1);
  em_driver_click_label(root, "Compare With", 1);
  em_driver_click(em_driver_wait_for_text(root, "before · "), 1);
  em_assert_contains(gtk_label_get_text(GTK_LABEL(em_driver_wait_for_text(root, "changed beyond noise"))),
                     "strlen");
  em_wait_for(em_driver_find_label(root, "vanished"));
  shoot(window, "compare.png");
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tutorial/window", test_tutorial);
  return g_test_run();
}
