/* Times the painting of a 1920×1080 timeline and flame graph while zooming in and panning, and of the
 * timeline while scrolling through all its lanes: paint FILE. It counts the thread's CPU time, which other
 * load hardly changes. Reading ahead, which the window does on another thread, is not counted. */

#include "draw/flame-picture.h"
#include "draw/timeline-picture.h"
#include "draw/timeline/read-ahead.h"
#include "import/import.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { WIDTH = 1920, HEIGHT = 1080, PANS = 5, SCROLLS = 200 };

static gint64 now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return em_time_of(time) / EM_MICROSECOND;
}

static gint compare_times(gconstpointer a, gconstpointer b) {
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static double percentile(const GArray *times, double share) {
  return (double)g_array_index(times, gint64, (guint)(share * (times->len - 1))) / 1000;
}

static void report(const char *name, GArray *times) {
  const double first = percentile(times, 0); /* It lays out all text. */
  g_array_remove_index(times, 0);
  g_array_sort(times, compare_times);
  printf("%-12s first frame %.1f ms; %u more: median %.1f ms, 95th percentile %.1f ms, worst %.1f ms\n", name,
         first, times->len, percentile(times, 0.5), percentile(times, 0.95), percentile(times, 1));
  g_array_set_size(times, 0);
}

static void add_time(GArray *times, gint64 start) {
  const gint64 time = now() - start;
  g_array_append_val(times, time);
}

/* As the keys move it: each zoom step narrows the view by a fifth, and each pan moves it by 8%. */
static void find_view(int frame, double *from, double *to) {
  const int zoom = frame / PANS;
  const double width = pow(0.8, zoom);
  *from = MIN((1 - width) * 0.3 + frame % PANS * 0.08 * width, 1 - width);
  *to = *from + width;
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  g_autoptr(EmRecording) recording = argc == 2 ? em_open(argv[1], NULL, &error) : NULL;
  if (!recording) {
    g_printerr("%s\n", error ? error->message : "usage: paint FILE");
    return 1;
  }
  g_autoptr(EmDigest) digest = em_digest_new(recording);
  em_read_ahead_first(digest);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmPainter) painter = em_painter_new(&em_theme_light, NULL);
  g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(gint64));
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, WIDTH, HEIGHT);
  painter->cr = cairo_create(surface);
  /* A window has its fonts and its memory before it shows a recording. */
  em_paint_box(painter, (EmBox){0, 0, WIDTH, HEIGHT}, painter->theme->background, 1);
  em_paint_text(painter, (EmBox){0, 0, WIDTH, HEIGHT}, "Emberline", 0, painter->theme->text);
  const EmRange span = em_recording_span(recording);
  double from = 0, to = 0;

  g_auto(EmTimelinePicture) timeline = {
      .digest = digest, .selection = selection, .width = WIDTH, .height = HEIGHT};
  em_timeline_set_lanes(&timeline, em_lanes_build(digest, selection));
  for (int frame = 0; frame < 55 * PANS; frame++) {
    find_view(frame, &from, &to);
    timeline.view = (EmRange){span.from + (gint64)(from * (double)(span.to - span.from)),
                              span.from + (gint64)(to * (double)(span.to - span.from)) + 1};
    const gint64 start = now();
    em_timeline_paint(painter, &timeline);
    add_time(times, start);
    em_read_ahead_run(em_read_ahead_new(&timeline));
  }
  report("timeline", times);

  memset(timeline.is_open, TRUE, timeline.lanes->len);
  em_timeline_place_lanes(&timeline);
  timeline.view = span;
  for (int frame = 0; frame < SCROLLS; frame++) {
    timeline.scroll = fmax(em_timeline_lanes_height(&timeline) - HEIGHT, 0) * frame / SCROLLS;
    const gint64 start = now();
    em_timeline_paint(painter, &timeline);
    add_time(times, start);
    em_read_ahead_run(em_read_ahead_new(&timeline));
  }
  report("scrolling", times);

  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, selection, options);
  for (int frame = 0; tree->nodes[0].samples && frame < 30 * PANS; frame++) {
    find_view(frame, &from, &to);
    const gint64 start = now();
    em_paint_box(painter, (EmBox){0, 0, WIDTH, HEIGHT}, painter->theme->background, 1);
    em_flame_paint(painter, &(EmFlamePicture){.tree = tree,
                                              .from = from * tree->nodes[0].total,
                                              .to = to * tree->nodes[0].total,
                                              .area = {0, 0, WIDTH, HEIGHT}});
    add_time(times, start);
  }
  if (times->len)
    report("flame graph", times);
  cairo_destroy(painter->cr);
  cairo_surface_destroy(surface);
  return 0;
}
