/* The timeline in the real window, with real keys and clicks. */
#include "app/document-view.h"
#include "app/profile-page.h"
#include "draw/timeline/marks.h"
#include "draw/timeline/names.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/parts.h"
#include "widgets/time-bar.h"
#include "widgets/timeline.h"

typedef struct {
  char *path;
  EmWindow *window;
  GtkWidget *root, *canvas;
  EmTimeline *timeline;
  EmDocument *document;
} Fixture;

/* Ten seconds: "draw 1" runs on CPU 0 up to 6 s and "load 2" after it, while "poll 3" has CPU 1. Then come
 * forty threads that run for a moment, so that the last is far below. */
static char *make_trace(void) {
  GString *text = g_string_new("<idle>-0 [000] 0.0: sched_switch: swapper:0 [120] R ==> draw:1 [120]\n"
                               "<idle>-0 [001] 0.0: sched_switch: swapper:0 [120] R ==> poll:3 [120]\n"
                               "draw-1 [000] 1.0: tracing_mark_write: B|1|frame\n"
                               "draw-1 [000] 2.0: tracing_mark_write: E|1\n"
                               "draw-1 [000] 3.0: tracing_mark_write: B|1|frame\n"
                               "draw-1 [000] 5.0: tracing_mark_write: E|1\n"
                               "poll-3 [001] 5.0: sched_switch: poll:3 [120] S ==> tiny:100 [120]\n");
  for (int i = 0; i < 40; i++)
    g_string_append_printf(text, "tiny-%d [001] 5.%02d: sched_switch: tiny:%d [120] S ==> tiny:%d [120]\n",
                           100 + i, 2 * i + 2, 100 + i, 101 + i);
  g_string_append(text, "tiny-140 [001] 5.81: sched_switch: tiny:140 [120] S ==> swapper:0 [120]\n"
                        "draw-1 [000] 6.0: sched_switch: draw:1 [120] S ==> load:2 [120]\n"
                        "load-2 [000] 7.0: tracing_mark_write: B|2|late frame\n"
                        "load-2 [000] 8.0: tracing_mark_write: E|2\n"
                        "load-2 [000] 10.0: sched_switch: load:2 [120] S ==> swapper:0 [120]\n");
  return g_string_free(text, FALSE);
}

/* A second of first() in thread 10 on CPU 0 and of second() in thread 11 on CPU 1, and some page faults. */
static char *make_profile(void) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < 200; i++)
    g_string_append_printf(text, "app 10/%d [00%d] 0.%02d: %s:\n\t1000 %s (/bin/app)\n\n", 10 + i % 2, i % 2,
                           i / 2, i % 50 == 48 ? "3 page-faults" : "10000000 cpu-clock",
                           i % 2 ? "second" : "first");
  return g_string_free(text, FALSE);
}

static void open_window(Fixture *f) {
  f->window = em_driver_open_window();
  f->root = GTK_WIDGET(f->window);
  em_window_open_file(f->window, f->path);
  em_driver_click_label(f->root, "Timeline", 1);
  f->canvas = em_driver_find(f->window, EM_TYPE_TIMELINE);
  f->timeline = EM_TIMELINE(f->canvas);
  f->document = em_time_canvas_document(EM_TIME_CANVAS(f->canvas));
}

static gboolean begin(Fixture *f, char *(*make)(void)) {
  if (!em_driver_is_possible())
    return FALSE;
  g_autofree char *text = make();
  f->path = em_test_write("input.txt", text, -1);
  open_window(f);
  return TRUE;
}

static void end(Fixture *f) {
  if (f->window)
    em_driver_close_window(f->window);
  g_free(f->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, end)

static const EmLanePlace *find_lane(Fixture *f, EmLaneForm form, EmLaneKind kind, const char *label) {
  const EmTimelinePicture *picture = em_timeline_picture(f->timeline);
  for (guint i = 0; i < picture->places->len; i++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, i);
    const EmLane *lane = em_timeline_lane(picture, place);
    g_autofree char *own = em_lane_label(picture->digest->catalog, lane);
    if (lane->form == form && lane->key.kind == kind && g_str_equal(own, label))
      return place;
  }
  return NULL;
}

static const EmLanePlace *cpu_lane(Fixture *f, const char *label) {
  return find_lane(f, EM_FORM_INTERVALS, EM_LANE_CPU, label);
}

static const EmLanePlace *state_lane(Fixture *f, const char *label) {
  return find_lane(f, EM_FORM_INTERVALS, EM_LANE_STATE, label);
}

static gboolean is_in_view(Fixture *f, const EmLanePlace *place) {
  const double y = place ? em_timeline_box_of(em_timeline_picture(f->timeline), place).y : -1;
  return place && y >= EM_TIMELINE_RULER && y + place->height <= gtk_widget_get_height(f->canvas);
}

/* A NULL place is the ruler. */
static void point(Fixture *f, const EmLanePlace *place, double seconds) {
  const EmTimelinePicture *picture = em_timeline_picture(f->timeline);
  const EmAxis axis = em_timeline_axis(picture);
  em_driver_point(f->canvas, em_axis_x(&axis, (gint64)(seconds * 1e9)),
                  (place ? em_timeline_box_of(picture, place).y : 0) + 10);
}

static void click(Fixture *f, const EmLanePlace *place, double seconds) {
  point(f, place, seconds);
  em_xdotool("click 1");
}

static void drag(Fixture *f, const EmLanePlace *first, double from, const EmLanePlace *last, double to) {
  point(f, first, from);
  em_xdotool("mousedown 1");
  point(f, first, (from + to) / 2);
  point(f, last, to);
  em_xdotool("mouseup 1");
  em_wait_for(em_selection_has_box(em_document_selection(f->document)));
}

static void press(Fixture *f, const EmLanePlace *place, EmLaneButton button) {
  const EmBox box = em_lane_button_box(em_timeline_picture(f->timeline), place, button);
  em_driver_point(f->canvas, box.x + box.width / 2, box.y + box.height / 2);
  em_xdotool("click 1");
}

static gboolean is_near(gint64 ts, double seconds) {
  return ABS((double)ts - seconds * 1e9) < 4e7;
}

static void test_zoom_and_measure(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  point(&f, cpu_lane(&f, "CPU 0"), 8);
  em_wait_for(
      g_strcmp0(em_thread_name(em_document_digest(f.document)->catalog, em_timeline_picture(f.timeline)->lit),
                "load") == 0);
  em_xdotool("click 1 key m");
  em_wait_for(em_timeline_measured(f.timeline).from == 6 * EM_SECOND &&
              em_timeline_measured(f.timeline).to == 10 * EM_SECOND);
  em_xdotool("key m");
  em_wait_for(em_timeline_measured(f.timeline).to == 0);
  em_xdotool("key w");
  em_wait_for(is_near(em_document_view(f.document).from, 1.6) &&
              is_near(em_document_view(f.document).to, 9.6));
  em_xdotool("key f");
  em_wait_for(em_document_view(f.document).from == 5 * EM_SECOND);
  em_xdotool("key Escape");
  em_wait_for(!em_timeline_item(f.timeline)->track);

  GtkWidget *bar = em_driver_find(f.window, EM_TYPE_TIME_BAR);
  const double second = (gtk_widget_get_width(bar) - 24) / 10.0;
  em_driver_drag(bar, 12 + 2 * second, 12 + 3 * second, 35);
  em_wait_for(is_near(em_document_view(f.document).from, 2) && is_near(em_document_view(f.document).to, 3));
  em_wait_for(!em_timeline_picture(f.timeline)->lit);
}

static EmTick tick_of(Fixture *f, const EmLanePlace *place) {
  return em_lane_tick(em_document_selection(f->document),
                      em_timeline_lane(em_timeline_picture(f->timeline), place));
}

static void test_box(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  drag(&f, cpu_lane(&f, "CPU 1"), 2, state_lane(&f, "draw 1"), 4);
  g_assert_true(is_near(em_document_selection(f.document)->range.from, 2) &&
                is_near(em_document_selection(f.document)->range.to, 4));
  g_assert_cmpuint(em_document_selection(f.document)->box->len, ==, 2);
  g_assert_cmpint(tick_of(&f, cpu_lane(&f, "CPU 0")), ==, EM_TICK_ABSENT);
  g_assert_cmpint(tick_of(&f, state_lane(&f, "draw 1")), ==, EM_TICK_ON);
  press(&f, cpu_lane(&f, "CPU 1"), EM_BUTTON_CHECK);
  em_wait_for(!em_selection_covers_kind(em_document_selection(f.document), EM_LANE_CPU));
  g_assert_cmpint(tick_of(&f, cpu_lane(&f, "CPU 1")), ==, EM_TICK_OFF);
  press(&f, cpu_lane(&f, "CPU 1"), EM_BUTTON_CHECK);
  em_wait_for(em_selection_covers_kind(em_document_selection(f.document), EM_LANE_CPU));
  em_xdotool("key Escape");
  em_wait_for(!em_selection_has_box(em_document_selection(f.document)));
}

static void test_fold_pin_and_filter(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  press(&f, state_lane(&f, "draw 1"), EM_BUTTON_PIN);
  em_wait_for(state_lane(&f, "draw 1")->is_pinned);
  press(&f, find_lane(&f, EM_FORM_HEAD, EM_LANE_STATE, "draw 1"), EM_BUTTON_FOLD);
  em_wait_for(!find_lane(&f, EM_FORM_INTERVALS, EM_LANE_CALL, "draw 1"));
  em_driver_click_label(f.root, "Filter lanes", 1);
  em_xdotool("type 'tiny 13'");
  em_wait_for(em_timeline_picture(f.timeline)->lanes->len == 2 + 2 * 10);
  g_assert_true(is_in_view(&f, state_lane(&f, "draw 1")) && !cpu_lane(&f, "CPU 0"));
  press(&f, state_lane(&f, "draw 1"), EM_BUTTON_PIN);
  em_wait_for(!state_lane(&f, "draw 1"));

  /* What is searched for is shown in spite of the filter. */
  em_xdotool("key ctrl+f type late");
  em_wait_for(is_in_view(&f, find_lane(&f, EM_FORM_INTERVALS, EM_LANE_CALL, "load 2")));
}

static const EmFlag *only_flag(Fixture *f) {
  return em_timeline_flags(f->timeline)->len == 1 ? &g_array_index(em_timeline_flags(f->timeline), EmFlag, 0)
                                                  : NULL;
}

static GtkWidget *find_by_tooltip(GtkWidget *root, const char *tooltip) {
  g_autoptr(GPtrArray) widgets = g_ptr_array_new();
  g_ptr_array_add(widgets, root);
  for (guint i = 0; i < widgets->len; i++) {
    if (g_strcmp0(gtk_widget_get_tooltip_text(widgets->pdata[i]), tooltip) == 0)
      return widgets->pdata[i];
    for (GtkWidget *child = gtk_widget_get_first_child(widgets->pdata[i]); child;
         child = gtk_widget_get_next_sibling(child))
      if (gtk_widget_get_mapped(child) && gtk_widget_get_width(child) > 0)
        g_ptr_array_add(widgets, child);
  }
  return NULL;
}

static void click_tooltip(Fixture *f, const char *tooltip) {
  em_wait_for(find_by_tooltip(f->root, tooltip));
  em_driver_find(f->window, EM_TYPE_TIMELINE);
  em_driver_click(find_by_tooltip(f->root, tooltip), 1);
}

static void test_flags(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  click(&f, NULL, 4);
  em_wait_for(em_driver_find_label(f.root, "Remove"));
  em_xdotool("type 'slow\tsee wait'");
  click_tooltip(&f, "Green");
  em_xdotool("key Escape");
  em_wait_for(!em_driver_find_label(f.root, "Remove"));
  em_driver_close_window(f.window);

  open_window(&f);
  g_assert_true(only_flag(&f) && is_near(only_flag(&f)->ts, 4) && only_flag(&f)->color == 3);
  g_assert_cmpstr(only_flag(&f)->name, ==, "slow");
  g_assert_cmpstr(only_flag(&f)->note, ==, "see wait");
  click(&f, NULL, 4.1);
  em_driver_click_label(f.root, "Remove", 1);
  em_wait_for(!em_driver_find_label(f.root, "Remove"));
  g_autoptr(GArray) saved = em_flags_load(f.path, FALSE, NULL);
  g_assert_cmpuint(saved->len, ==, 0);

  click(&f, cpu_lane(&f, "CPU 0"), 8);
  em_driver_click_label(f.root, "Flags", 1);
  em_driver_click_label(f.root, "Flag the Chosen Item", 1);
  em_wait_for(only_flag(&f) && only_flag(&f)->ts == 6 * EM_SECOND && em_driver_find_label(f.root, "Remove"));

  em_driver_close_window(f.window); /* With the editor open. */
  open_window(&f);
  click(&f, cpu_lane(&f, "CPU 0"), 8);
  em_wait_for(only_flag(&f) && em_timeline_item(f.timeline)->track);
}

static void test_flags_of_two_windows(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  click(&f, cpu_lane(&f, "CPU 0"), 8);
  g_autoptr(GArray) others = em_flags_new();
  g_array_append_vals(others, &(EmFlag){EM_SECOND, 0, g_strdup("other"), g_strdup("")}, 1);
  g_assert_true(em_flags_save(others, f.path, FALSE, NULL));
  click(&f, NULL, 4);
  em_wait_for(em_driver_find_label(f.root, "Remove"));
  em_xdotool("key Return");
  em_wait_for(!em_driver_find_label(f.root, "Remove"));
  g_autoptr(GArray) saved = em_flags_load(f.path, FALSE, NULL);
  g_assert_cmpuint(saved->len, ==, 2);
}

/* Neither the editor of a flag nor a tab keeps the keys from the lanes. */
static void test_keys_return(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  click(&f, cpu_lane(&f, "CPU 0"), 8);
  click(&f, NULL, 4);
  em_wait_for(em_driver_find_label(f.root, "Remove"));
  em_xdotool("key Return");
  em_wait_for(!em_driver_find_label(f.root, "Remove"));
  em_xdotool("key m");
  em_wait_for(em_timeline_measured(f.timeline).from == 6 * EM_SECOND);
  em_driver_click_label(f.root, "Slices", 1);
  em_driver_click_label(f.root, "late frame", 1);
  em_wait_for(em_timeline_item(f.timeline)->ts == 7 * EM_SECOND);
  em_xdotool("key m");
  em_wait_for(em_timeline_measured(f.timeline).from == 7 * EM_SECOND);
}

static void test_search(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  static const struct {
    const char *keys, *count;
    gint64 second;
  } steps[] = {{"key ctrl+f type FRAME", "1 of 3", 1},
               {"key Return", "2 of 3", 3},
               {"key Return", "3 of 3", 7},
               {"key Return", "1 of 3", 1},
               {"key shift+Return", "3 of 3", 7}};
  for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
    em_xdotool("%s", steps[i].keys);
    em_wait_for(em_driver_find_label(f.root, steps[i].count) &&
                em_timeline_item(f.timeline)->ts == steps[i].second * EM_SECOND);
  }
  click_tooltip(&f, "Previous Match");
  em_wait_for(em_driver_find_label(f.root, "2 of 3"));
  em_xdotool("key ctrl+f ctrl+a type 139");
  em_wait_for(em_driver_find_label(f.root, "1 of 1") &&
              is_in_view(&f, find_lane(&f, EM_FORM_HEAD, EM_LANE_STATE, "tiny 139")));
  em_xdotool("type x");
  em_wait_for(em_driver_find_label(f.root, "No matches"));
  em_xdotool("key Escape");
  em_wait_for(!em_timeline_picture(f.timeline)->search);

  em_timeline_search(f.timeline, "frame", (EmRange){4 * EM_SECOND, 9 * EM_SECOND});
  em_wait_for(em_driver_find_label(f.root, "2 of 2") && em_timeline_item(f.timeline)->ts == 3 * EM_SECOND);
}

static void test_jumps(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_trace))
    return;
  em_document_set_view(f.document, (EmRange){5700 * EM_MILLISECOND, 5900 * EM_MILLISECOND});
  click(&f, cpu_lane(&f, "CPU 1"), 5.805);
  g_assert_null(state_lane(&f, "tiny 140"));
  click_tooltip(&f, "Go to the Thread’s Lane");
  em_wait_for(is_in_view(&f, state_lane(&f, "tiny 140")));
  g_assert_false(is_in_view(&f, cpu_lane(&f, "CPU 1")));
  g_assert_cmpuint(em_timeline_item(f.timeline)->track, ==,
                   em_timeline_lane(em_timeline_picture(f.timeline), state_lane(&f, "tiny 140"))->track);
  click_tooltip(&f, "Go to the CPU’s Lane");
  em_wait_for(is_in_view(&f, cpu_lane(&f, "CPU 1")));
  g_assert_cmpint(em_timeline_item(f.timeline)->ts, ==, 5800 * EM_MILLISECOND);
}

static const EmLanePlace *sample_lane(Fixture *f, const char *label) {
  return find_lane(f, EM_FORM_SAMPLES, EM_LANE_SAMPLE, label);
}

static void test_samples(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, make_profile))
    return;
  press(&f, sample_lane(&f, "CPU 1"), EM_BUTTON_GEAR);
  em_wait_for(find_lane(&f, EM_FORM_CHART, EM_LANE_SAMPLE, "CPU 1"));
  drag(&f, sample_lane(&f, "CPU 0"), 0.2, sample_lane(&f, "CPU 1"), 0.6);
  press(&f, sample_lane(&f, "CPU 0"), EM_BUTTON_CHECK);
  em_wait_for(tick_of(&f, sample_lane(&f, "CPU 0")) == EM_TICK_OFF);
  GtkWidget *profile = em_driver_find(f.window, EM_TYPE_PROFILE_PAGE);
  em_driver_click_label(profile, "Call Tree", 1);
  em_wait_for(em_driver_find_label(profile, "second") && !em_driver_find_label(profile, "first"));

  press(&f, sample_lane(&f, "Samples"), EM_BUTTON_EVENT);
  em_driver_click_label(em_driver_find(f.window, GTK_TYPE_POPOVER), "page-faults", 1);
  em_wait_for(!sample_lane(&f, "CPU 1"));
  g_assert_false(em_timeline_lane(em_timeline_picture(f.timeline), sample_lane(&f, "CPU 0"))->shows_usage);
  press(&f, sample_lane(&f, "Samples"), EM_BUTTON_EVENT);
  em_driver_click_label(f.root, "CPU usage", 1);
  em_wait_for(sample_lane(&f, "CPU 1"));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/lanes/zoom-and-measure", test_zoom_and_measure);
  g_test_add_func("/lanes/box", test_box);
  g_test_add_func("/lanes/fold-pin-and-filter", test_fold_pin_and_filter);
  g_test_add_func("/lanes/flags", test_flags);
  g_test_add_func("/lanes/flags-of-two-windows", test_flags_of_two_windows);
  g_test_add_func("/lanes/keys-return", test_keys_return);
  g_test_add_func("/lanes/search", test_search);
  g_test_add_func("/lanes/jumps", test_jumps);
  g_test_add_func("/lanes/samples", test_samples);
  return g_test_run();
}
