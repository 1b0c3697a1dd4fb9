/* The Profile page, used as a person does. */
#include "app/profile-page.h"
#include "draw/flame-picture.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/time-bar.h"
#include "widgets/views/pie-chart.h"

typedef struct {
  EmWindow *window;
  GtkWidget *root;
  EmFlameGraph *flame;
} Scene;

static void add_samples(GString *text, const char *thread, int first_ms, int count, const char *event,
                        const char *frames) {
  for (int i = 0, ms = 100000 + first_ms; i < count; i++, ms += 10)
    g_string_append_printf(text, "%s [000] %d.%03d: 10000000 %s:\n%s\t90 main (/opt/shop)\n\n", thread,
                           ms / 1000, ms % 1000, event, frames);
}

/* In its first second the shop prices 30 times and packs 10 times, and the till rings 20 times. Much later
 * the shop sweeps 15 times, reads 5 times, and waits 40 times. Each is 10 ms. */
static Scene open_shop(void) {
  g_autofree char *source =
      em_test_write("cart.c", "int price(void) {\n  int sum = tax();\n  return sum * discount;\n}\n", -1);
  g_autofree char *price = g_strdup_printf("\t10 price (/opt/libcart.so)\n  %s:3\n", source);
  g_autoptr(GString) text = g_string_new(NULL);
  add_samples(text, "shop 7/7", 0, 30, "cpu-clock", price);
  add_samples(text, "clerk 7/8", 300, 10, "cpu-clock", "\t20 pack (/opt/shop)\n");
  add_samples(text, "till 9/9", 400, 20, "cpu-clock", "\t30 ring (/opt/till)\n");
  add_samples(text, "shop 7/7", 3000, 15, "cpu-clock", "\t40 sweep (/opt/shop)\n");
  add_samples(text, "shop 7/7", 3200, 5, "cpu-clock",
              "\tffffffff81000050 copy ([kernel.kallsyms])\n\t60 read (/usr/lib/libc.so.6)\n");
  add_samples(text, "shop 7/7", 3300, 40, "off-cpu", "\t70 doze (/opt/shop)\n");
  g_string_append(text, "shop 7/7 [000] 103.800: 10000000 cpu-clock:\n\t0 [unknown] ([unknown])\n\n");
  g_autofree char *path = em_test_write("shop.txt", text->str, -1);
  EmWindow *window = em_driver_open_window();
  em_window_open_file(window, path);
  return (Scene){window, GTK_WIDGET(window), EM_FLAME_GRAPH(em_driver_find(window, EM_TYPE_FLAME_GRAPH))};
}

/* The first node of that name, level by level; 0 for none. */
static guint32 find_node(const Scene *scene, const char *name) {
  const EmCallTree *tree = em_flame_graph_tree(scene->flame);
  for (guint32 node = 1; node < tree->node_count; node++)
    if (g_str_equal(em_call_tree_function(tree, node)->name, name))
      return node;
  return 0;
}

static gint64 count_samples(const Scene *scene) {
  return em_flame_graph_tree(scene->flame)->nodes[0].samples;
}

static void click_frame(const Scene *scene, const char *name, int button) {
  em_driver_find(scene->window, EM_TYPE_FLAME_GRAPH);
  g_assert_cmpuint(find_node(scene, name), !=, 0);
  const EmBox box = em_flame_graph_box(scene->flame, find_node(scene, name));
  em_driver_point(GTK_WIDGET(scene->flame), box.x + box.width / 2, box.y + box.height / 2);
  em_xdotool("click %d", button);
}

static GtkWidget *open_popover(const Scene *scene, const char *label) {
  em_driver_click_label(scene->root, label, 1);
  em_wait_for(em_find_mapped(scene->root, GTK_TYPE_POPOVER));
  return em_find_mapped(scene->root, GTK_TYPE_POPOVER);
}

static void test_from_range_to_line(void) {
  if (!em_driver_is_possible())
    return;
  const Scene scene = open_shop();
  GtkWidget *root = scene.root, *bar = em_driver_find(scene.window, EM_TYPE_TIME_BAR);
  g_assert_cmpint(count_samples(&scene), ==, 80);
  g_assert_nonnull(
      em_driver_find_label(root, "1 sample has neither a function nor an address, and is left out."));
  em_driver_drag(bar, gtk_widget_get_width(bar) * 0.4, 1, 30);
  em_wait_for(count_samples(&scene) == 60 && !find_node(&scene, "sweep"));

  click_frame(&scene, "price", 3);
  em_driver_click_label(root, "Prune Library", 1);
  em_wait_for(!find_node(&scene, "price"));
  click_frame(&scene, "ring", 3);
  em_driver_click_label(root, "Prune Symbol", 1);
  em_wait_for(!find_node(&scene, "ring"));
  g_assert_cmpint(count_samples(&scene), ==, 60);
  GtkWidget *list = open_popover(&scene, "Restore (2)");
  em_driver_click_label(list, "Pruned: libcart.so", 1);
  em_driver_click_label(list, "Reset", 1);
  em_wait_for(find_node(&scene, "price") && em_driver_find_label(root, "Restore (1)"));
  g_assert_cmpuint(find_node(&scene, "ring"), ==, 0);

  /* The first slice is the heaviest: the shop, then its main thread, then the cart's library. */
  em_driver_click_label(root, "Breakdown", 1);
  gtk_widget_grab_focus(em_driver_find(scene.window, EM_TYPE_PIE_CHART));
  for (const char *const *next = (const char *const[]){"By Thread", "By Library", NULL}; *next; next++) {
    em_xdotool("key Return");
    em_wait_for(em_driver_find_label(root, *next));
    em_driver_find(scene.window, EM_TYPE_PIE_CHART);
  }
  em_wait_for(em_driver_find_label(root, "libcart.so"));
  em_driver_click(em_driver_find_label(root, "libcart.so"), 3);
  em_wait_for(gtk_widget_get_mapped(GTK_WIDGET(scene.flame)) && count_samples(&scene) == 30);
  em_wait_for(em_driver_find_label(root, "Library: shop 7 › shop 7 › libcart.so"));
  GtkWidget *title = em_driver_find_label(root, "Library: shop 7 › shop 7 › libcart.so");
  em_driver_click_label(root, "Breakdown", 1);
  em_wait_for(em_driver_find_label(
      root, "The breakdown is of the whole selection; the other views are narrowed to a row."));
  em_driver_click_label(root, "Flame Graph", 1);
  em_driver_find(scene.window, EM_TYPE_FLAME_GRAPH);
  em_driver_click(gtk_widget_get_next_sibling(title), 1);
  em_wait_for(count_samples(&scene) == 60 && !gtk_widget_get_mapped(title));

  click_frame(&scene, "price", 3);
  em_driver_click_label(root, "Show Source", 1);
  em_wait_for(em_driver_find_label(root, "  return sum * discount;") && em_driver_find_label(root, "300 ms"));
  em_driver_close_window(scene.window);
}

static void test_options(void) {
  if (!em_driver_is_possible())
    return;
  const Scene scene = open_shop();
  GtkWidget *options = open_popover(&scene, "Options");
  g_assert_true(find_node(&scene, "Running") && find_node(&scene, "clerk 8") && find_node(&scene, "read"));
  em_driver_click_label(options, "Hide Thread State", 1);
  em_wait_for(!find_node(&scene, "Running"));
  em_driver_click_label(options, "Hide Thread", 1);
  em_wait_for(!find_node(&scene, "clerk 8"));
  em_driver_click_label(options, "Only Kernel", 1);
  em_wait_for(count_samples(&scene) == 5 && !find_node(&scene, "main"));
  em_driver_click_label(options, "Only Kernel", 1);
  em_driver_click_label(options, "Hide System Libraries", 1);
  em_wait_for(count_samples(&scene) == 80 && !find_node(&scene, "read") && !find_node(&scene, "copy"));
  em_driver_click_label(options, "Invert", 1);
  em_wait_for(find_node(&scene, "price") == 1);
  em_driver_click(em_find_mapped(options, GTK_TYPE_ENTRY), 1);
  em_xdotool("type 12");
  em_xdotool("key Tab type 25");
  em_wait_for(!find_node(&scene, "pack") && !find_node(&scene, "price") && find_node(&scene, "sweep"));
  em_xdotool("key BackSpace");
  em_wait_for(em_driver_find_label(options, "Give whole numbers, the smaller first.") &&
              find_node(&scene, "price"));
  em_xdotool("key Escape");
  em_wait_for(!gtk_widget_get_mapped(options) && em_driver_find_label(scene.root, "Options (5)"));

  em_driver_click_label(scene.root, "Filter stacks", 1);
  em_xdotool("type SWE");
  em_wait_for(count_samples(&scene) == 15);
  em_driver_close_window(scene.window);
}

static void test_times(void) {
  if (!em_driver_is_possible())
    return;
  const Scene scene = open_shop();
  em_driver_click_label(open_popover(&scene, "On CPU"), "Wall Time", 1);
  em_wait_for(em_flame_graph_tree(scene.flame)->nodes[0].total == 1.2e9);
  em_wait_for(!em_find_mapped(scene.root, GTK_TYPE_POPOVER));
  gtk_widget_activate(
      gtk_widget_get_ancestor(em_driver_find_label(scene.root, "Wall Time"), GTK_TYPE_MENU_BUTTON));
  em_wait_for(em_find_mapped(scene.root, GTK_TYPE_POPOVER));
  em_driver_click_label(em_find_mapped(scene.root, GTK_TYPE_POPOVER), "Off CPU", 1);
  em_wait_for(em_flame_graph_tree(scene.flame)->nodes[0].total == 0.4e9);
  g_assert_true(find_node(&scene, "doze") && !find_node(&scene, "price"));
  em_xdotool("key alt+Left");
  em_wait_for(em_driver_find_label(scene.root, "On CPU") && count_samples(&scene) == 80);
  em_driver_close_window(scene.window);
}

static gboolean fills_view(const Scene *scene, const char *name) {
  return em_flame_graph_box(scene->flame, find_node(scene, name)).width >
         0.95 * gtk_widget_get_width(GTK_WIDGET(scene->flame));
}

static void test_keys_and_heaviest_stack(void) {
  if (!em_driver_is_possible())
    return;
  const Scene scene = open_shop();
  GtkWidget *stack = em_driver_find(scene.window, EM_TYPE_TABLE_VIEW);
  g_assert_nonnull(em_driver_find_label(stack, "price"));
  /* Esc leaves the search for the graph. Up goes through process, thread, state and main. */
  em_xdotool("key ctrl+f Escape Up Up Up Up Up Right");
  em_wait_for(em_driver_find_label(stack, "sweep") && !em_driver_find_label(stack, "price"));
  em_xdotool("key Return");
  em_wait_for(fills_view(&scene, "sweep"));
  em_xdotool("key Escape");
  em_wait_for(!fills_view(&scene, "sweep"));
  em_xdotool("key Menu");
  em_driver_click_label(scene.root, "Focus on Symbol", 1);
  em_wait_for(count_samples(&scene) == 15 && find_node(&scene, "sweep") == 1);
  em_driver_click_label(scene.root, "Focus: sweep", 1);
  em_wait_for(count_samples(&scene) == 80);

  em_driver_click_label(stack, "main", 1);
  em_driver_click_label(scene.root, "Prune", 1);
  em_driver_click_label(scene.root, "Hide Symbol", 1);
  em_wait_for(!find_node(&scene, "main") && find_node(&scene, "price"));

  g_assert_cmpfloat(em_flame_graph_box(scene.flame, 1).y, <, em_flame_graph_box(scene.flame, 0).y);
  em_xdotool("key ctrl+f Tab space");
  em_wait_for(em_flame_graph_box(scene.flame, 1).y > em_flame_graph_box(scene.flame, 0).y);
  click_frame(&scene, "ring", 1);
  em_wait_for(fills_view(&scene, "ring") && em_driver_find_label(stack, "ring"));
  em_driver_close_window(scene.window);
}

static void test_tooltip_and_columns(void) {
  if (!em_driver_is_possible())
    return;
  const Scene scene = open_shop();
  g_autoptr(GArray) facts = em_flame_facts(em_flame_graph_tree(scene.flame), find_node(&scene, "price"));
  g_autoptr(GString) values = g_string_new(NULL);
  for (guint i = 0; i < facts->len; i++)
    g_string_append_printf(values, "%s|", g_array_index(facts, EmFact, i).value);
  g_assert_cmpstr(values->str, ==, "price|libcart.so|0x10|30|300 ms|300 ms|60.00%|50.00%|37.50%|");

  em_driver_click_label(scene.root, "Call Tree", 1);
  em_wait_for(em_driver_find_label(scene.root, "Event Count"));
  const EmTable *table = em_table_view_table(EM_TABLE_VIEW(em_driver_find(scene.window, EM_TYPE_TABLE_VIEW)));
  g_string_truncate(values, 0);
  for (guint column = 0; column < table->spec->column_count; column++) {
    g_autofree char *cell = em_table_format(table, find_node(&scene, "main") - 1, column);
    g_string_append_printf(values, "%s|", cell);
  }
  g_assert_cmpstr(values->str, ==, "main|62.5%|500 ms|0|50|500000000|shop|");

  em_driver_click_label(scene.root, "Libraries", 1);
  em_wait_for(em_driver_find_label(scene.root, "Import Symbols…") &&
              em_driver_find_label(scene.root, "libcart.so"));
  em_driver_click_label(scene.root, "libcart.so", 1);
  em_wait_for(em_driver_find_label(
      gtk_widget_get_parent(gtk_widget_get_parent(em_driver_find_label(scene.root, "Import Symbols…"))),
      "/opt/libcart.so"));
  int height = 0;
  em_driver_click_label(scene.root, "Flame Graph", 1);
  em_driver_find(scene.window, EM_TYPE_FLAME_GRAPH);
  gtk_widget_measure(em_find_mapped(scene.root, EM_TYPE_PROFILE_PAGE), GTK_ORIENTATION_VERTICAL, 800, &height,
                     NULL, NULL, NULL);
  g_assert_cmpint(height, <=, 280);
  em_driver_close_window(scene.window);
}

static void test_cycles_in_narrow_window(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(GString) text = g_string_new(NULL);
  add_samples(text, "shop 7/7", 0, 30, "cycles", "\t10 price (/opt/libcart.so)\n");
  g_autofree char *path = em_test_write("cycles.txt", text->str, -1);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  gtk_window_set_default_size(GTK_WINDOW(window), 1024, 640);
  em_window_open_file(window, path);
  em_wait_for(
      gtk_widget_get_width(root) <= 1024 &&
      em_driver_find_label(root, "Weights are counts of cycles. The call tree estimates their time."));
  em_driver_click_label(root, "Call Tree", 1);
  em_wait_for(em_driver_find_label(root, "libcart.so") && em_driver_find_label(root, "300 ms"));
  GtkAdjustment *across =
      gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(em_driver_find(window, GTK_TYPE_COLUMN_VIEW)));
  em_wait_for(gtk_adjustment_get_page_size(across) > 0 &&
              gtk_adjustment_get_upper(across) == gtk_adjustment_get_page_size(across));
  em_driver_click_label(root, "Flame Graph", 1);
  em_wait_for(em_driver_find_label(root, "Heaviest Stack Trace"));
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/profile/from-range-to-line", test_from_range_to_line);
  g_test_add_func("/profile/options", test_options);
  g_test_add_func("/profile/times", test_times);
  g_test_add_func("/profile/keys-and-heaviest-stack", test_keys_and_heaviest_stack);
  g_test_add_func("/profile/tooltip-and-columns", test_tooltip_and_columns);
  g_test_add_func("/profile/cycles-in-narrow-window", test_cycles_in_narrow_window);
  return g_test_run();
}
