/* Lanes of scheduling, counters, metrics and calls, and what is painted on top of them. */
#include "draw/timeline/arrows.h"
#include "draw/timeline/marks.h"
#include "tests/draw/scene.h"

#define SWITCH(cpu, time, from, to)                                                                          \
  "t-" from " [00" cpu "] " time ": sched_switch: t:" from " [120] S ==> t:" to " [120]\n"

static const char trace[] = SWITCH(
    "0", "0.0", "0",
    "1") "t-1 [000] 0.0: cpu_frequency: state=1000000 cpu_id=0\n"
         "t-1 [000] 0.0: cpu_idle: state=4294967295 cpu_id=0\n"
         "t-1 [000] 1.0: binder_transaction: transaction=5 dest_node=4 dest_proc=2 dest_thread=0 reply=0 flags=0x11 code=0x1f\n" SWITCH(
             "1", "2.0", "0",
             "2") "t-2 [001] 3.0: binder_transaction_received: transaction=5\n"
                  "t-1 [000] 3.0: cpu_frequency: state=2000000 cpu_id=0\n" SWITCH("0", "4.0", "1", "3") "t-3 [000] 5.0: cpu_frequency: state=1000000 cpu_id=0\n" SWITCH(
                      "1", "6.0", "2", "4") "CPU:1 [LOST 12 EVENTS]\n" SWITCH("1", "8.0", "2", "0")
                      SWITCH("0", "10.0", "3", "0");

static EmColor color_of_thread(const Scene *scene, const char *name) {
  return em_color_of_owner(
      &em_theme_light, scene->digest,
      em_timeline_lane(&scene->picture, scene_find(scene, EM_FORM_INTERVALS, name))->key.owner);
}

static void test_hover_greys_the_rest(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(trace));
  const double y = scene_top(&scene, EM_FORM_INTERVALS, "CPU 0") + 2, first = scene_x(&scene, 3.5),
               second = scene_x(&scene, 7.5);
  g_assert_cmphex(scene_pixel(&scene, second, y), ==, color_of_thread(&scene, "t 3"));
  scene.picture.lit = em_timeline_item_at(&scene.picture, first, y).sched.utid;
  scene_paint(&scene);
  g_assert_cmphex(scene_pixel(&scene, first, y), ==, color_of_thread(&scene, "t 1"));
  g_assert_cmphex(scene_pixel(&scene, second, y), ==, em_theme_light.grid);
}

/* One column in six is a stripe, and the rest is the shade. */
static gboolean is_hatched(const Scene *scene, double seconds, double y) {
  int shaded = 0;
  for (int x = 0; x < 12; x++)
    shaded += scene_pixel(scene, scene_x(scene, seconds) + x, y) == em_theme_light.shade;
  return shaded == 10;
}

static void test_gaps_are_unknown(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(trace));
  const double y = scene_top(&scene, EM_FORM_INTERVALS, "CPU 1") + 3;
  g_assert_true(is_hatched(&scene, 1.5, y) && is_hatched(&scene, 7.5, y));
  g_assert_false(is_hatched(&scene, 4.5, y) || is_hatched(&scene, 9.5, y));
  g_assert_false(is_hatched(&scene, 7.5, scene_top(&scene, EM_FORM_INTERVALS, "CPU 0") + 3));
  g_assert_true(is_hatched(&scene, 7.5, scene_top(&scene, EM_FORM_INTERVALS, "t 4") + 3));
  assert_tip(&scene, scene_x(&scene, 7.5), y, "events were lost");
  assert_tip(&scene, scene_x(&scene, 1.5), y, "first switch");
}

/* Thread 1 sleeps when events begin to be lost, at 4 s. */
static void test_gap_is_no_activity(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(
      "t-2 [000] 0.0: sched_switch: t:2 [120] S ==> t:1 [120]\nt-1 [000] 1.0: sched_switch: t:1 [120] S ==> t:2 [120]\n"
      "t-2 [000] 4.0: sched_waking: t:3 [120]\nCPU:0 [LOST 5 EVENTS]\n"
      "t-2 [000] 8.0: sched_switch: t:2 [120] S ==> t:1 [120]\nt-1 [000] 10.0: sched_switch: t:1 [120] S ==> t:2 [120]\n"));
  scene.picture.is_open[scene_find(&scene, EM_FORM_HEAD, "t 1")->lane] = FALSE;
  em_timeline_place_lanes(&scene.picture);
  scene_paint(&scene);
  const double y = scene_top(&scene, EM_FORM_HEAD, "t 1") + 12;
  const EmColor awake = scene_pixel(&scene, scene_x(&scene, 0.5), y);
  g_assert_cmphex(scene_pixel(&scene, scene_x(&scene, 9), y), ==, awake);
  for (int x = (int)scene_x(&scene, 2); x < scene_x(&scene, 7); x++)
    g_assert_cmphex(scene_pixel(&scene, x, y), !=, awake);
}

static void test_counters(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(trace));
  const double top = scene_top(&scene, EM_FORM_COUNTER, "CPU 0 frequency");
  assert_tip(&scene, scene_x(&scene, 4.5), top + 9, "2.00 GHz");
  assert_tip(&scene, scene_x(&scene, 4.5), scene_top(&scene, EM_FORM_COUNTER, "CPU 0 idle state") + 9,
             "Active");
  g_assert_cmphex(scene_pixel(&scene, scene_x(&scene, 4.5), top + 5), !=, em_theme_light.background);
  g_assert_cmphex(scene_pixel(&scene, scene_x(&scene, 6.5), top + 5), ==, em_theme_light.background);

  const EmColor plain = scene_pixel(&scene, scene_x(&scene, 4.5), top + 14);
  scene.selection->range = (EmRange){EM_SECOND, 8 * EM_SECOND};
  em_timeline_paint_value(scene.painter, &scene.picture,
                          em_timeline_item_at(&scene.picture, scene_x(&scene, 1), top + 9).track, 1e6);
  static const double seconds[] = {0.5, 2.5, 4.5, 6.5, 8.5};
  for (guint i = 0; i < G_N_ELEMENTS(seconds); i++)
    g_assert_cmpint(scene_pixel(&scene, scene_x(&scene, seconds[i]), top + 14) < plain, ==, i % 2);
}

static guint count_changes(Scene *scene, const EmColor *before, double x) {
  guint count = 0;
  for (int y = 0; y < SCENE_HEIGHT; y++)
    count += scene_pixel(scene, x, y) != before[y];
  return count;
}

static void test_arrows(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(trace));
  const double from = scene_top(&scene, EM_FORM_INTERVALS, "t 1 marks") + 9,
               to = scene_top(&scene, EM_FORM_INTERVALS, "t 2 marks") + 9;
  EmColor with_flow[SCENE_HEIGHT];
  const double x = scene_x(&scene, 2.5);
  for (int y = 0; y < SCENE_HEIGHT; y++)
    with_flow[y] = scene_pixel(&scene, x, y);
  const int crossing = (int)(from + (to - from) * 0.75);
  g_assert_true(with_flow[crossing] != scene_pixel(&scene, x + 20, crossing));

  const EmArrow arrow = {em_timeline_item_at(&scene.picture, x, EM_TIMELINE_RULER + 9).track, 2 * EM_SECOND,
                         em_timeline_item_at(&scene.picture, x, EM_TIMELINE_RULER + 9).track, 3 * EM_SECOND,
                         TRUE};
  g_autoptr(GArray) arrows = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(EmArrow)), arrow);
  em_timeline_paint_arrows(scene.painter, &scene.picture, arrows);
  g_assert_cmphex(scene_pixel(&scene, x, EM_TIMELINE_RULER + 16), ==, em_color_of_alarm(&em_theme_light));
  g_assert_cmpuint(count_changes(&scene, with_flow, x), ==, 4);
}

static void test_pins_and_filter(void) {
  g_auto(Scene) scene = scene_new(em_test_open_text(trace));
  const EmLaneKey first = em_timeline_lane(&scene.picture, scene_find(&scene, EM_FORM_INTERVALS, "t 1"))->key,
                  last = em_timeline_lane(&scene.picture, scene_find(&scene, EM_FORM_INTERVALS, "t 4"))->key;
  em_lane_keys_set(&scene.options.pins, first, TRUE);
  scene.options.filter = g_strdup("T 3");
  scene_build(&scene);
  g_assert_cmpuint(scene.picture.places->len, ==, 3);
  g_assert_nonnull(scene_find(&scene, EM_FORM_HEAD, "t 3"));
  scene.picture.scroll = 10;
  g_assert_cmpfloat(scene_top(&scene, EM_FORM_INTERVALS, "t 1"), ==, EM_TIMELINE_RULER);
  g_assert_cmpint(em_timeline_item_at(&scene.picture, scene_x(&scene, 2), EM_TIMELINE_RULER + 9).dur, ==,
                  4 * EM_SECOND);
  em_lane_keys_set(&scene.options.wanted, last, TRUE);
  scene_build(&scene);
  g_assert_nonnull(scene_find(&scene, EM_FORM_INTERVALS, "t 4"));
}

static void test_metrics(void) {
  g_autofree char *path = em_test_fixture("format-1.emberline");
  g_auto(Scene) scene = scene_new(em_test_open(path));
  const EmLane *lane = NULL;
  for (guint i = scene.picture.lanes->len; i-- > 0;)
    if (g_array_index(scene.picture.lanes, EmLane, i).form == EM_FORM_METRIC)
      lane = &g_array_index(scene.picture.lanes, EmLane, i);
  g_assert_true(lane && lane->is_member && lane->key.detail == EM_METRIC_CPU);
  const GArray *readings = em_lane_readings(lane, scene.digest->recording);
  double sum = 0;
  for (guint i = 0; i < readings->len; i++)
    sum += g_array_index(readings, EmReading, i).value;
  g_assert_cmpfloat(sum, >, 0);
  g_assert_cmpfloat_with_epsilon(
      sum,
      em_test_sql_number(scene.digest->recording,
                         "SELECT sum(value) FROM metric WHERE name = 'cpu_pct' AND utid IS NULL"),
      1e-6);
}

static void test_search_matches_brute_force(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0, time = 0; i < 400; i++) {
    const int tid = g_test_rand_int_range(100, 103), name = g_test_rand_int_range(0, 12);
    g_string_append_printf(text, "t-%d [000] 0.%06d: tracing_mark_write: B|100|Call %d\n", tid, time += 10,
                           name);
    g_string_append_printf(text, "t-%d [000] 0.%06d: tracing_mark_write: E|100\n", tid,
                           time += g_test_rand_int_range(1, 900));
  }
  g_auto(Scene) scene = scene_new(em_test_open_text(text->str));
  EmRecording *recording = scene.digest->recording;
  g_autoptr(EmSearch) part = em_search_new(scene.digest, "cALL 1", FALSE),
                      exact = em_search_new(scene.digest, "Call 1", TRUE),
                      id = em_search_new(scene.digest, "102", FALSE);
  g_autoptr(GString) found = g_string_new(NULL);
  for (guint i = 0; i < em_search_count(part); i++)
    g_string_append_printf(found, "%" G_GINT64_FORMAT "|%" G_GINT64_FORMAT "\n", em_search_item(part, i).ts,
                           em_search_item(part, i).dur);
  em_assert_rows(recording, "SELECT ts, dur FROM slice WHERE name LIKE 'Call 1%' ORDER BY ts", found->str);
  g_assert_cmpuint(em_search_count(id), ==, 1);
  g_assert_cmpint(em_catalog_thread(scene.digest->catalog, g_array_index(id->owners, EmPick, 0).id)->tid, ==,
                  102);
  for (int round = 0; round < 60; round++) {
    const int from = g_test_rand_int_range(0, 180000000), to = from + g_test_rand_int_range(1, 9000000);
    g_autofree char *query = g_strdup_printf(
        "SELECT coalesce(min(ts), -1) FROM slice WHERE name = 'Call 1' AND ts < %d AND ts + dur > %d", to,
        from);
    const int first = em_search_first_in(exact, scene.selection, (EmRange){from, to});
    g_assert_cmpfloat(first < 0 ? -1 : (double)em_search_item(exact, first).ts, ==,
                      em_test_sql_number(recording, query));
  }

  /* Every match shows from afar, however brief. */
  scene.picture.search = exact;
  scene_paint(&scene);
  for (guint i = 0; i < em_search_count(exact); i++) {
    const EmItem item = em_search_item(exact, i);
    g_autofree char *thread =
                        em_pick_label(scene.digest->catalog,
                                      em_track_owner(em_catalog_track(scene.digest->catalog, item.track))),
                    *name = g_strconcat(thread, " slices", NULL);
    const EmAxis axis = em_timeline_axis(&scene.picture);
    g_assert_cmphex(
        scene_pixel(&scene, em_axis_x(&axis, item.ts), scene_top(&scene, EM_FORM_INTERVALS, name)), ==,
        em_theme_light.match);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/trace-lanes/hover-greys-the-rest", test_hover_greys_the_rest);
  g_test_add_func("/trace-lanes/gaps-are-unknown", test_gaps_are_unknown);
  g_test_add_func("/trace-lanes/gap-is-no-activity", test_gap_is_no_activity);
  g_test_add_func("/trace-lanes/counters", test_counters);
  g_test_add_func("/trace-lanes/arrows", test_arrows);
  g_test_add_func("/trace-lanes/pins-and-filter", test_pins_and_filter);
  g_test_add_func("/trace-lanes/metrics", test_metrics);
  g_test_add_func("/trace-lanes/search-matches-brute-force", test_search_matches_brute_force);
  return g_test_run();
}
