/* Lanes of samples: usage, event counts, markers and the flame chart. */
#include "draw/lane-picture.h"
#include "tests/draw/scene.h"

#define WORK "\t1000 work (/bin/app)\n\t2000 main (/bin/app)\n"
#define REST "\t3000 rest (/bin/app)\n\t2008 main (/bin/app)\n"
#define BLANK "\t0 [unknown] ([unknown])\n"

static void add_sample(GString *text, int pid, int tid, int cpu, int microseconds, const char *event,
                       const char *stack) {
  g_string_append_printf(text, "app %d/%d [%03d] %d.%06d: %s:\n%s\n", pid, tid, cpu, microseconds / 1000000,
                         microseconds % 1000000, event, stack);
}

/* For a second at 1 kHz, thread 10 is always on CPU 0: in work(), from 0.5 s in rest(), and from 0.8 s in
 * nothing that has a name. Thread 11 is on CPU 1 for two milliseconds in five, and faults 7 times at 0.25 s.
 */
static Scene make_scene(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int ms = 0; ms <= 1000; ms++) {
    add_sample(text, 10, 10, 0, ms * 1000, "1000000 cpu-clock", ms < 500 ? WORK : ms < 800 ? REST : BLANK);
    if (ms % 5 < 2)
      add_sample(text, 10, 11, 1, ms * 1000, "1000000 cpu-clock", WORK);
    if (ms == 250)
      add_sample(text, 10, 11, 1, ms * 1000, "7 page-faults", WORK);
  }
  return scene_new(em_test_open_text(text->str));
}

static void test_usage(void) {
  g_auto(Scene) scene = make_scene();
  static const char *const lanes[][2] = {{"Samples", "CPU usage=140%|"},
                                         {"CPU 0 samples", "CPU usage=100%|"},
                                         {"CPU 1 samples", "CPU usage=40%|"},
                                         {"app 10 process", "CPU usage=140%|"},
                                         {"app 10 samples", "CPU usage=100%|Samples=5|"},
                                         {"app 11 samples", "CPU usage=40%|Samples=2|"}};
  const double x = scene_x(&scene, 0.3125), late = scene_x(&scene, 0.9125);
  for (guint i = 0; i < G_N_ELEMENTS(lanes); i++)
    assert_tip(&scene, x, scene_top(&scene, EM_FORM_SAMPLES, lanes[i][0]) + 10, lanes[i][1]);

  const double full = scene_top(&scene, EM_FORM_SAMPLES, "app 10 samples"),
               part = scene_top(&scene, EM_FORM_SAMPLES, "app 11 samples");
  const EmColor color = scene_pixel(&scene, x, full + 4), pale = scene_pixel(&scene, late, full + 4);
  g_assert_cmphex(color, !=, em_theme_light.background);
  g_assert_cmphex(scene_pixel(&scene, x, part + 20), ==, color);
  g_assert_cmphex(scene_pixel(&scene, x, part + 17), ==, em_theme_light.background);
  g_assert_true(pale != em_theme_light.background && pale >> 16 > (color >> 16) + 60);
  assert_tip(&scene, late, full + 10, "Without function or address=5|");
}

static void test_event_counts(void) {
  g_auto(Scene) scene = make_scene();
  for (EmTrackId id = 1; id < em_catalog_count(scene.digest->catalog, EM_TRACKS); id++)
    if (g_strcmp0(em_catalog_text(scene.digest->catalog, em_catalog_track(scene.digest->catalog, id)->name),
                  "page-faults") == 0)
      scene.selection->event = em_catalog_track(scene.digest->catalog, id)->name;
  scene_build(&scene);
  static const char *const lanes[] = {"Samples", "CPU 1 samples", "app 10 process", "app 11 samples"};
  for (guint i = 0; i < G_N_ELEMENTS(lanes); i++)
    assert_tip(&scene, scene_x(&scene, 0.2505), scene_top(&scene, EM_FORM_SAMPLES, lanes[i]) + 10,
               "page-faults=7|Samples=1|");
  g_assert_null(scene_find(&scene, EM_FORM_SAMPLES, "CPU 0 samples"));
}

static void test_markers(void) {
  g_auto(Scene) scene = make_scene();
  scene.picture.view = (EmRange){790 * EM_MILLISECOND, 810 * EM_MILLISECOND};
  scene_paint(&scene);
  const double top = scene_top(&scene, EM_FORM_SAMPLES, "CPU 0 samples"), named = scene_x(&scene, 0.795),
               blank = scene_x(&scene, 0.805);
  assert_tip(&scene, named + 5, top + 12, "Thread=app 10|Depth=2|Stack=rest|=main|");
  assert_tip(&scene, blank, top + 12, "Stack=No function or address|");
  g_assert_cmpint(em_timeline_item_at(&scene.picture, named - 5, top + 12).ts, ==, 795 * EM_MILLISECOND);
  g_assert_cmpuint(em_timeline_item_at(&scene.picture, named + 25, top + 12).track, ==, 0);
  g_assert_cmphex(scene_pixel(&scene, named - 6, top + 12), ==, em_color_of_rank(&em_theme_light, 0));
  g_assert_cmphex(scene_pixel(&scene, blank - 6, top + 12) >> 16, >, 0xb0);
  g_assert_cmphex(scene_pixel(&scene, blank - 6, top + 12), !=, em_theme_light.background);
  g_assert_cmphex(scene_pixel(&scene, named + 25, top + 12), ==, em_theme_light.background);
}

static void test_flame_chart(void) {
  g_auto(Scene) scene = make_scene();
  static const char *const lanes[] = {"CPU 0 samples", "app 10 samples", "app 10 process"};
  for (guint i = 0; i < G_N_ELEMENTS(lanes); i++) {
    g_assert_null(scene_find(&scene, EM_FORM_CHART, i ? "app 10" : "CPU 0"));
    const EmLaneKey key =
        em_timeline_lane(&scene.picture, scene_find(&scene, EM_FORM_SAMPLES, lanes[i]))->key;
    em_lane_keys_set(&scene.options.charts, key, TRUE);
    scene_build(&scene);
    const double top = scene_top(&scene, EM_FORM_CHART, i ? "app 10" : "CPU 0"),
                 early = scene_x(&scene, 0.4035), late = scene_x(&scene, 0.7035);
    assert_tip(&scene, early, top + 2, "=main|");
    assert_tip(&scene, early, top + EM_CHART_ROW + 2, "=work|Library=app|Thread=app 10|Depth=2|");
    assert_tip(&scene, late, top + EM_CHART_ROW + 2, "=rest|");
    g_assert_cmphex(scene_pixel(&scene, late, top + EM_CHART_ROW), ==,
                    em_color_of_function(&em_theme_light, &(EmFunction){"rest", "/bin/app", 0, TRUE}));
    /* main() is one box, though it calls from two places. */
    for (int x = 0; i < 2 && x < 790; x++)
      g_assert_cmphex(scene_pixel(&scene, EM_TIMELINE_NAMES + x, top), ==, scene_pixel(&scene, early, top));
    em_lane_keys_set(&scene.options.charts, key, FALSE);
    scene_build(&scene);
  }
}

static void test_totals_match_brute_force(void) {
  enum { COUNT = 600 };
  struct {
    int time, cpu, tid, weight;
    gboolean is_blank;
  } samples[COUNT];
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0, time = 0; i < COUNT; i++) {
    samples[i].time = time += g_test_rand_int_range(0, 50);
    samples[i].cpu = g_test_rand_int_range(0, 3);
    samples[i].tid = g_test_rand_int_range(10, 14);
    samples[i].weight = g_test_rand_int_range(1, 1000);
    samples[i].is_blank = g_test_rand_int_range(0, 5) == 0;
    add_sample(text, samples[i].tid & ~1, samples[i].tid, samples[i].cpu, time,
               em_label("%d cycles", samples[i].weight).text, samples[i].is_blank ? BLANK : WORK);
  }
  g_auto(Scene) scene = scene_new(em_test_open_text(text->str));
  guint series = 0;
  for (guint index = 0; index < scene.picture.lanes->len; index++) {
    const EmLane *lane = &g_array_index(scene.picture.lanes, EmLane, index);
    const EmPick owner = lane->key.owner;
    series += lane->series != NULL;
    for (int round = 0; lane->series && round < 50; round++) {
      const gint64 from = g_test_rand_int_range(-100, 15000),
                   to = from + g_test_rand_int_range(0, 1 << round % 15) + 1;
      EmSampleTotal wanted = {0};
      for (int i = 0; i < COUNT; i++) {
        const gboolean is_in =
            samples[i].time >= from && samples[i].time < to &&
            (owner.kind == EM_PICK_CPU ? samples[i].cpu == (int)owner.id
             : owner.kind == EM_PICK_THREAD
                 ? samples[i].tid == em_catalog_thread(scene.digest->catalog, owner.id)->tid
                 : !owner.id ||
                       (samples[i].tid & ~1) == em_catalog_process(scene.digest->catalog, owner.id)->pid);
        wanted.count += is_in;
        wanted.weight += is_in * samples[i].weight;
        wanted.blank_count += is_in && samples[i].is_blank;
      }
      const EmSampleTotal total = em_sample_series_total(lane->series, (EmRange){from * 1000, to * 1000});
      g_assert_cmpfloat(total.count, ==, wanted.count);
      g_assert_cmpfloat(total.weight, ==, wanted.weight);
      g_assert_cmpfloat(total.blank_count, ==, wanted.blank_count);
    }
  }
  g_assert_cmpuint(series, ==, 1 + 3 + 2 + 4);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/sample-lanes/usage", test_usage);
  g_test_add_func("/sample-lanes/event-counts", test_event_counts);
  g_test_add_func("/sample-lanes/markers", test_markers);
  g_test_add_func("/sample-lanes/flame-chart", test_flame_chart);
  g_test_add_func("/sample-lanes/totals-match-brute-force", test_totals_match_brute_force);
  return g_test_run();
}
