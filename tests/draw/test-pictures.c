/* What is painted where, read back from the pixels. */
#include "draw/flame-picture.h"
#include "draw/timeline-picture.h"
#include "tests/support/support.h"

enum { LANE_WIDTH = 1000, WIDTH = EM_TIMELINE_NAMES + LANE_WIDTH, HEIGHT = 200 };

static EmPainter *begin(void) {
  EmPainter *painter = em_painter_new(&em_theme_light, NULL);
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
  painter->cr = cairo_create(surface);
  cairo_surface_destroy(surface);
  return painter;
}

static EmColor pixel(const EmPainter *painter, int x, int y) {
  cairo_surface_t *surface = cairo_get_target(painter->cr);
  cairo_surface_flush(surface);
  return ((const guint32 *)cairo_image_surface_get_data(surface))[y * WIDTH + x] & 0xffffff;
}

static void add_run(GString *trace, int tid, gint64 from_us, gint64 to_us) {
  g_string_append_printf(trace, "<idle>-0 [000] %d.%06d: sched_switch: swapper:0 [120] R ==> t:%d [120]\n",
                         (int)(from_us / 1000000), (int)(from_us % 1000000), tid);
  g_string_append_printf(trace, "t-%d [000] %d.%06d: sched_switch: t:%d [120] S ==> swapper:0 [120]\n", tid,
                         (int)(to_us / 1000000), (int)(to_us % 1000000), tid);
}

/* Over 100 s: 20,000 runs in the first 20 s, one microsecond at 50.55 s, and one run from 80 s to the end. */
static void test_no_spike_disappears(void) {
  g_autoptr(GString) trace = g_string_new(NULL);
  for (gint64 ms = 0; ms < 20000; ms++)
    add_run(trace, 1, ms * 1000, ms * 1000 + 500);
  add_run(trace, 2, 50550000, 50550001);
  add_run(trace, 3, 80000000, 100000000);
  g_autoptr(EmRecording) recording = em_test_open_text(trace->str);
  g_autoptr(EmDigest) digest = em_digest_new(recording);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_auto(EmTimelinePicture) picture = {.digest = digest,
                                       .selection = selection,
                                       .view = em_recording_span(recording),
                                       .width = WIDTH,
                                       .height = HEIGHT};
  g_autoptr(EmPainter) painter = begin();
  em_timeline_set_lanes(&picture, em_lanes_build(digest, selection));
  em_timeline_paint(painter, &picture);

  const int y = EM_TIMELINE_RULER + 2; /* The lane's first row, above its labels. */
  for (int x = 0; x < LANE_WIDTH; x++) {
    const guint32 rank = x < 200 ? 1 : x == 505 ? 2 : x >= 800 ? 0 : G_MAXUINT32;
    const EmColor color = pixel(painter, EM_TIMELINE_NAMES + x, y);
    if (rank == G_MAXUINT32)
      g_assert_true(color == em_theme_light.background || color == em_theme_light.grid);
    else
      g_assert_cmphex(color, ==, em_color_of_rank(&em_theme_light, rank));
  }
  g_assert_cmpint(em_timeline_item_at(&picture, EM_TIMELINE_NAMES + 505, y).dur, ==, 1000);
  g_assert_cmpuint(em_timeline_item_at(&picture, EM_TIMELINE_NAMES + 600, y).track, ==, 0);
  g_assert_cmpfloat_with_epsilon(digest->heat[EM_HEAT_BINS * 9 / 10], 1, 0.01);
  g_assert_cmpfloat(digest->heat[EM_HEAT_BINS * 4 / 10], ==, 0);
  cairo_destroy(painter->cr);
}

static EmDigest *digest_runs(GString *trace) {
  g_autoptr(EmRecording) recording = em_test_open_text(trace->str);
  return em_digest_new(recording);
}

static gint64 tid_at(const EmTimelinePicture *picture, const EmLanePlace *place) {
  return em_catalog_thread(picture->digest->catalog,
                           g_array_index(picture->lanes, EmLane, place->lane).key.owner.id)
      ->tid;
}

/* Thread 3 becomes the busiest, so its lanes move above the others. */
static void test_lanes_keep_their_place(void) {
  g_autoptr(GString) trace = g_string_new(NULL);
  add_run(trace, 1, 0, 3000);
  add_run(trace, 2, 3000, 5000);
  add_run(trace, 3, 5000, 6000);
  g_autoptr(EmDigest) early = digest_runs(trace);
  add_run(trace, 3, 7000, 20000);
  g_autoptr(EmDigest) late = digest_runs(trace);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_auto(EmTimelinePicture) picture = {.digest = early, .selection = selection};
  em_timeline_set_lanes(&picture, em_lanes_build(early, selection));
  picture.scroll = g_array_index(picture.places, EmLanePlace, 1).top + 5;
  const double before = picture.scroll;
  const EmLanePlace *top = em_timeline_place_at(&picture, EM_TIMELINE_RULER);
  g_assert_cmpint(tid_at(&picture, top), ==, 1);
  g_assert_true(picture.is_open[top->lane]);

  picture.digest = late;
  em_timeline_renew_lanes(&picture, em_lanes_build(late, selection));
  top = em_timeline_place_at(&picture, EM_TIMELINE_RULER);
  g_assert_cmpfloat(picture.scroll, >, before);
  g_assert_cmpint(tid_at(&picture, top), ==, 1);
  g_assert_true(picture.is_open[top->lane]);
  g_assert_false(picture.is_open[1]);
}

static void test_ticks(void) {
  static const struct {
    double least_seconds;
    const char *third;
  } cases[] = {{0.3, "1.5 s"},       {20, "60 s"},  {21, "90 s"},  {31, "3 min"},
               {1000, "1 h 30 min"}, {7000, "6 h"}, {1e5, "144 h"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    const gint64 step = em_time_step(cases[i].least_seconds * EM_SECOND);
    const EmLabel label = em_format_tick(3 * step, step);
    g_assert_cmpstr(label.text, ==, cases[i].third);
  }
}

static void test_flame_hits_what_it_paints(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("a;b;c 40\na;b 10\na;d_[k] 30\ne 20\n");
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, selection, options);
  g_autoptr(EmPainter) painter = begin();
  EmFlamePicture picture = em_flame_picture(tree, (EmBox){0, 0, LANE_WIDTH, HEIGHT});
  static const struct {
    int zoomed_from, x, depth;
    const char *name;
  } spots[] = {{0, 390, 3, "c"}, {0, 450, 3, NULL}, {0, 450, 2, "b"},  {0, 510, 2, "d"}, {0, 810, 2, NULL},
               {0, 810, 1, "e"}, {50, 10, 2, "d"},  {50, 590, 1, "a"}, {50, 610, 1, "e"}};
  for (guint i = 0; i < G_N_ELEMENTS(spots); i++) {
    const int y = HEIGHT - (spots[i].depth + 1) * EM_FLAME_ROW + 1;
    guint32 node = 0;
    picture.from = spots[i].zoomed_from;
    em_paint_box(painter, picture.area, 0, 1);
    em_flame_paint(painter, &picture);
    const gboolean is_hit = em_flame_node_at(&picture, spots[i].x, y, &node);
    g_assert_cmpstr(is_hit ? em_call_tree_function(tree, node)->name : NULL, ==, spots[i].name);
    g_assert_cmphex(pixel(painter, spots[i].x, y), ==,
                    is_hit ? em_color_of_function(&em_theme_light, em_call_tree_function(tree, node)) : 0);
  }
  cairo_destroy(painter->cr);
}

/* The pixels of a frame of that width, all in one colour. */
static GBytes *paint_frame(const char *folded, int width) {
  g_autoptr(EmRecording) recording = em_test_open_text(folded);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, selection, options);
  g_autoptr(EmPainter) painter = begin();
  EmFlamePicture picture = em_flame_picture(tree, (EmBox){0, 0, width, HEIGHT});
  double weight = 0;
  g_autofree guint8 *matches = em_call_tree_search(tree, "Run", &weight);
  picture.matches = matches;
  em_flame_paint(painter, &picture);
  cairo_surface_t *surface = cairo_get_target(painter->cr);
  cairo_surface_flush(surface);
  GBytes *pixels = g_bytes_new(cairo_image_surface_get_data(surface),
                               (gsize)cairo_image_surface_get_stride(surface) * HEIGHT);
  cairo_destroy(painter->cr);
  return pixels;
}

static void test_narrow_frames_drop_the_path(void) {
  for (int width = 100; width <= 400; width += 300) {
    g_autoptr(GBytes) whole = paint_frame("example.org/shop/cart.Run 1\n", width),
                      brief = paint_frame("cart.Run 1\n", width);
    g_assert_cmpint(g_bytes_equal(whole, brief), ==, width == 100);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/pictures/no-spike-disappears", test_no_spike_disappears);
  g_test_add_func("/pictures/ticks", test_ticks);
  g_test_add_func("/pictures/flame-hits-what-it-paints", test_flame_hits_what_it_paints);
  g_test_add_func("/pictures/lanes-keep-their-place", test_lanes_keep_their_place);
  g_test_add_func("/pictures/narrow-frames-drop-the-path", test_narrow_frames_drop_the_path);
  return g_test_run();
}
