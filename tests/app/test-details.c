/* The tabs below the timeline in the real window, with real clicks. */
#include "base/units.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/timeline/private.h"

/* An interrupt wakes source, which wakes filter, which runs longest and wakes sink. Of the first "consume",
 * 1.9 s are running, 1 s waiting for the CPU, 1.1 s waiting for IO and 4 s asleep. */
#define TRACE                                                                                                \
  "<idle>-0 [000] 0.0: sched_switch: swapper:0 [120] R ==> sink:3 [120]\n"                                   \
  "sink-3 [000] 0.0: cpu_frequency: state=800000 cpu_id=0\n"                                                 \
  "sink-3 [000] 0.2: tracing_mark_write: B|3|H:consume|I62|order=soup\n"                                     \
  "sink-3 [000] 0.5: sched_switch: sink:3 [120] S ==> other:4 [120]\n"                                       \
  "other-4 [000] d.h2 0.7: sched_waking: source:1 [120]\n"                                                   \
  "other-4 [000] 1.0: sched_switch: other:4 [120] S ==> source:1 [120]\n"                                    \
  "source-1 [000] 1.6: sched_waking: filter:2 [120]\n"                                                       \
  "source-1 [000] 2.0: sched_switch: source:1 [120] S ==> filter:2 [110]\n"                                  \
  "filter-2 [000] 3.0: cpu_frequency: state=1500000 cpu_id=0\n"                                              \
  "filter-2 [000] 4.5: sched_waking: sink:3 [120]\n"                                                         \
  "filter-2 [000] 5.0: sched_switch: filter:2 [110] S ==> sink:3 [120]\n"                                    \
  "sink-3 [000] 5.9: sched_switch: sink:3 [120] D ==> swapper:0 [120]\n"                                     \
  "<idle>-0 [000] d.h2 7.0: sched_waking: sink:3 [120]\n"                                                    \
  "<idle>-0 [000] 7.5: sched_switch: swapper:0 [120] R ==> sink:3 [120]\n"                                   \
  "sink-3 [000] 8.2: tracing_mark_write: E|3\n"                                                              \
  "sink-3 [000] 8.5: tracing_mark_write: B|3|consume\n"                                                      \
  "sink-3 [000] 9.5: tracing_mark_write: E|3\n"                                                              \
  "sink-3 [000] 10.0: sched_switch: sink:3 [120] S ==> swapper:0 [120]\n"

#define MS(milliseconds) ((milliseconds)*EM_MILLISECOND)

typedef struct {
  EmWindow *window;
  GtkWidget *tabs;
  EmTimeline *timeline;
  EmDocument *document;
} Scene;

static void run_scene(gconstpointer play) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *path = em_test_write("trace.txt", TRACE, -1);
  Scene scene = {.window = em_driver_open_window()};
  em_window_open_file(scene.window, path);
  scene.timeline = EM_TIMELINE(em_driver_find(scene.window, EM_TYPE_TIMELINE));
  scene.tabs = em_driver_find(scene.window, GTK_TYPE_NOTEBOOK);
  scene.document = em_time_canvas_document(EM_TIME_CANVAS(scene.timeline));
  ((void (*)(const Scene *))play)(&scene);
  em_driver_close_window(scene.window);
}

static const EmTrack *track_of(const Scene *scene, EmTrackId id) {
  return em_catalog_track(em_document_digest(scene->document)->catalog, id);
}

static gint64 tid_of(const Scene *scene, EmTrackId id) {
  return em_catalog_thread(em_document_digest(scene->document)->catalog, track_of(scene, id)->utid)->tid;
}

/* At the lane of that kind: the only one, or that of sink. */
static void point_at(const Scene *scene, EmTrackKind kind, gint64 ts) {
  const EmTimelinePicture *picture = em_timeline_picture(scene->timeline);
  const EmAxis axis = em_timeline_axis(picture);
  for (int y = EM_TIMELINE_RULER; y < picture->height; y += 2) {
    const EmLanePlace *place = em_timeline_place_at(picture, y);
    const EmTrackId id = place ? em_timeline_lane(picture, place)->track : 0;
    if (track_of(scene, id)->kind == kind && (!track_of(scene, id)->utid || tid_of(scene, id) == 3)) {
      em_driver_point(GTK_WIDGET(scene->timeline), em_axis_x(&axis, ts), y + 8);
      return;
    }
  }
  g_assert_not_reached();
}

static void box(const Scene *scene, EmTrackKind kind, gint64 from, gint64 to) {
  point_at(scene, kind, from);
  em_xdotool("mousedown 1");
  point_at(scene, kind, (from + to) / 2);
  point_at(scene, kind, to);
  em_xdotool("mouseup 1");
}

static gboolean is_chosen(const Scene *scene, EmTrackKind kind, gint64 ts) {
  const EmItem *item = em_timeline_item(scene->timeline);
  return track_of(scene, item->track)->kind == kind && item->ts == ts;
}

static gboolean shows(const Scene *scene, const char *text) {
  return em_driver_find_label(scene->tabs, text) != NULL;
}

static void press(const Scene *scene, const char *text) {
  em_driver_click_label(scene->tabs, text, 1);
}

/* The buttons of an item stand side by side; `steps` is from Get Wakeup List. */
static void press_beside(const Scene *scene, int steps, const char *tooltip) {
  em_driver_find(scene->window, GTK_TYPE_NOTEBOOK);
  em_wait_for(shows(scene, "Get Wakeup List"));
  GtkWidget *button = gtk_widget_get_parent(em_driver_find_label(scene->tabs, "Get Wakeup List"));
  button = steps > 0 ? gtk_widget_get_next_sibling(button) : gtk_widget_get_prev_sibling(button);
  g_assert_cmpstr(gtk_widget_get_tooltip_text(button), ==, tooltip);
  em_driver_click(button, 1);
}

static void play_jumps_and_links(const Scene *scene) {
  point_at(scene, EM_TRACK_SCHED, MS(5500));
  em_xdotool("click 1");
  em_wait_for(shows(scene, "900 ms") && shows(scene, "End state") && shows(scene, "Uninterruptible sleep"));
  press_beside(scene, -1, "Go to the Thread’s Lane");
  em_wait_for(is_chosen(scene, EM_TRACK_STATE, MS(5000)) && shows(scene, "Next state"));
  press(scene, "Runnable");
  em_wait_for(is_chosen(scene, EM_TRACK_STATE, MS(4500)) && shows(scene, "filter 2"));
  press(scene, "Running");
  em_wait_for(is_chosen(scene, EM_TRACK_STATE, MS(5000)) && shows(scene, "900 ms"));
  press_beside(scene, -1, "Go to the CPU’s Lane");
  em_wait_for(is_chosen(scene, EM_TRACK_SCHED, MS(5000)) && shows(scene, "End state"));
}

static void play_wakeups(const Scene *scene) {
  point_at(scene, EM_TRACK_SCHED, MS(5500));
  em_xdotool("click 1");
  press(scene, "Get Wakeup List");
  em_wait_for(shows(scene, "Interrupt") && shows(scene, "500 ms") && shows(scene, "400 ms") &&
              shows(scene, "300 ms"));
  g_assert_false(shows(scene, "other"));
  g_assert_true(gtk_widget_has_css_class(em_driver_find_label(scene->tabs, "filter"), "error"));
  g_assert_false(gtk_widget_has_css_class(em_driver_find_label(scene->tabs, "source"), "error"));
  g_assert_cmpuint(scene->timeline->arrows->len, ==, 2);
  const EmArrow *arrows = (const EmArrow *)scene->timeline->arrows->data;
  g_assert_true(arrows[0].is_red && arrows[0].from_ts == MS(4500) && arrows[0].to_ts == MS(5000));
  g_assert_true(!arrows[1].is_red && arrows[1].from_ts == MS(1600) && arrows[1].to_ts == MS(2000));

  press(scene, "filter");
  em_wait_for(is_chosen(scene, EM_TRACK_SCHED, MS(2000)));
  g_assert_true(shows(scene, "Interrupt"));
  press(scene, "Details");
  em_wait_for(shows(scene, "3.00 s"));
  press_beside(scene, 1, "Pin the Lanes of the Wakeup List");
  em_wait_for(em_timeline_picture(scene->timeline)->pinned_count == 2);
  const EmTimelinePicture *picture = em_timeline_picture(scene->timeline);
  const EmLanePlace *pinned = (const EmLanePlace *)picture->places->data;
  g_assert_cmpint(tid_of(scene, em_timeline_lane(picture, pinned)->track) *
                      tid_of(scene, em_timeline_lane(picture, pinned + 1)->track),
                  ==, 2);
}

static void play_why_slow(const Scene *scene) {
  point_at(scene, EM_TRACK_SPAN, MS(4000));
  em_xdotool("click 1");
  em_wait_for(shows(scene, "order") && shows(scene, "soup") && shows(scene, "Depth"));
  press(scene, "Why Slow");
  em_wait_for(shows(scene, "8.00 s · consume") && shows(scene, "filter 2") && shows(scene, "Interrupt"));
  GtkGrid *parts = GTK_GRID(gtk_widget_get_parent(em_driver_find_label(scene->tabs, "IO Wait")));
  const char *const times[] = {"1.90 s", "1.00 s", "1.10 s", "4.00 s"};
  for (int i = 0; i < (int)G_N_ELEMENTS(times); i++)
    g_assert_cmpstr(gtk_label_get_text(GTK_LABEL(gtk_grid_get_child_at(parts, 2, i + 1))), ==, times[i]);
  point_at(scene, EM_TRACK_SCHED, MS(3000));
  em_xdotool("click 1");
  em_wait_for(shows(scene, "filter 2") && !shows(scene, "Why Slow"));
}

static void play_occurrences(const Scene *scene) {
  box(scene, EM_TRACK_SCHED, MS(4000), MS(8000));
  em_wait_for(shows(scene, "Of One CPU"));
  g_assert_false(shows(scene, "Slices") || shows(scene, "CPU Frequency") || shows(scene, "States by Thread"));
  press(scene, "Thread Switches");
  press(scene, "Runnable");
  em_wait_for(shows(scene, "Occurrences · Runnable") && shows(scene, "4.500000") && shows(scene, "7.000000"));
  g_assert_false(shows(scene, "1.600000"));
  press(scene, "7.000000");
  em_wait_for(is_chosen(scene, EM_TRACK_STATE, MS(7000)));
  g_assert_true(shows(scene, "4.500000"));
}

static void play_slices_and_frequency(const Scene *scene) {
  box(scene, EM_TRACK_SPAN, MS(8400), MS(9800));
  em_wait_for(shows(scene, "Own") && !shows(scene, "CPU by Thread"));
  press(scene, "consume");
  em_wait_for(is_chosen(scene, EM_TRACK_SPAN, MS(8500)));
  g_assert_cmpstr(scene->timeline->query, ==, "consume");
  g_assert_true(shows(scene, "Own"));

  box(scene, EM_TRACK_COUNTER, MS(2000), MS(9000));
  press(scene, "1500");
  em_wait_for(scene->timeline->marked_track);
  g_assert_cmpint(track_of(scene, scene->timeline->marked_track)->kind, ==, EM_TRACK_COUNTER);
  g_assert_cmpfloat(scene->timeline->marked_value, ==, 1500000);
}

static void play_growing(const Scene *scene) {
  box(scene, EM_TRACK_SCHED, MS(4000), MS(8000));
  press(scene, "CPU by Process");
  em_xdotool("key alt+Left");
  em_wait_for(shows(scene, "Slices") && shows(scene, "filter") && !shows(scene, "late"));
  g_autoptr(EmRecording) later =
      em_test_open_text(TRACE "<idle>-0 [000] 11.0: sched_switch: swapper:0 [120] R ==> late:5 [120]\n"
                              "late-5 [000] 12.0: sched_switch: late:5 [120] S ==> swapper:0 [120]\n");
  g_autoptr(EmDigest) digest = em_digest_new(later);
  em_document_set_digest(scene->document, digest);
  em_wait_for(shows(scene, "late"));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/details/jumps-and-links", play_jumps_and_links, run_scene);
  g_test_add_data_func("/details/wakeups", play_wakeups, run_scene);
  g_test_add_data_func("/details/why-slow", play_why_slow, run_scene);
  g_test_add_data_func("/details/occurrences", play_occurrences, run_scene);
  g_test_add_data_func("/details/slices-and-frequency", play_slices_and_frequency, run_scene);
  g_test_add_data_func("/details/growing", play_growing, run_scene);
  return g_test_run();
}
