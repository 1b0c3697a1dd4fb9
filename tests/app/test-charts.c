/* The chart pages and the following of a growing recording, with real clicks. The test writes the recording,
 * so it knows every figure and decides when it grows. */
#include "app/document-view.h"
#include "app/state.h"
#include "store/writer.h"
#include "tests/app/driver.h"
#include "tests/support/support.h"
#include "widgets/chart-drawer.h"
#include "widgets/chart-legend.h"
#include "widgets/line-chart.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

enum { JOBS = 14 };

/* Process n, "job", has the pid 100 n, uses n % of a CPU and waits for 20 - n %. The last one has threads,
 * "part", of which the first uses 9.5 % and the others nothing. */
typedef struct {
  char *path;
  EmWriter *writer;
  gint64 seconds;
  double cpu[JOBS + 1];
  EmDocument *document;
  GtkWidget *window;
  GtkStack *pages;
} Fixture;

static void add_jobs(Fixture *f, int threads) {
  EmCatalog *catalog = em_writer_catalog(f->writer);
  for (gint64 n = 1; n <= JOBS; n++) {
    const EmUpid upid = em_catalog_add(catalog, EM_PROCESSES);
    *em_catalog_process(catalog, upid) =
        (EmProcess){100 * n, em_strings_intern(catalog->strings, em_span("job")),
                    em_strings_intern(catalog->strings, em_span("job --name '<b>&'"))};
    em_writer_add_track(f->writer, &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .upid = upid});
    f->cpu[n] = (double)n;
  }
  for (int i = 0; i < threads; i++) {
    const EmUtid utid = em_catalog_add(catalog, EM_THREADS);
    *em_catalog_thread(catalog, utid) =
        (EmThread){2000 + i, 0, JOBS, em_strings_intern(catalog->strings, em_span("part"))};
    em_writer_add_track(f->writer, &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .utid = utid});
  }
}

static EmDigest *take_snapshot(Fixture *f) {
  g_assert_true(em_writer_commit(f->writer, NULL));
  g_autoptr(EmRecording) recording = em_recording_open(f->path, NULL);
  return em_digest_new(recording);
}

static void grow(Fixture *f, int seconds) {
  EmCatalog *catalog = em_writer_catalog(f->writer);
  for (const gint64 end = f->seconds + seconds; f->seconds < end; f->seconds++) {
    for (EmTrackId track = 1; track < em_catalog_count(catalog, EM_TRACKS); track++) {
      EmMetricRow row = {f->seconds * EM_SECOND, EM_SECOND, {0}};
      row.values[EM_METRIC_CPU] = track <= JOBS ? f->cpu[track] : track == JOBS + 1 ? 9.5 : 0;
      row.values[EM_METRIC_WAIT] = track <= JOBS ? 20 - track : 0;
      row.values[EM_METRIC_GPU] = row.values[EM_METRIC_GPU_MEMORY] = NAN;
      em_writer_append(f->writer, track, &row, sizeof row);
    }
  }
  em_catalog_set_int(catalog, EM_KEY_START, 0);
  em_catalog_set_int(catalog, EM_KEY_END, f->seconds * EM_SECOND);
  g_autoptr(EmDigest) digest = take_snapshot(f);
  em_document_set_digest(f->document, digest);
}

static void wait_for_analyses(Fixture *f) {
  em_wait_for(!em_document_is_busy(f->document));
}

static void show(Fixture *f, EmDigest *digest) {
  GtkApplication *application = em_driver_application();
  em_state_set("drawer-open", FALSE);
  f->document = em_document_new(digest, "growing");
  GtkWidget *view = em_document_view_new(f->document, f->path);
  f->pages = em_document_view_pages(EM_DOCUMENT_VIEW(view));
  f->window = g_object_new(ADW_TYPE_APPLICATION_WINDOW, "application", application, "content", view,
                           "default-width", 1000, "default-height", 760, NULL);
  gtk_window_present(GTK_WINDOW(f->window));
  em_driver_focus(ADW_TYPE_APPLICATION_WINDOW);
}

/* Shows a recording that has no rows yet. */
static gboolean begin(Fixture *f) {
  if (!em_driver_is_possible())
    return FALSE;
  f->path = em_test_path("growing.emberline");
  f->writer = em_writer_new(f->path, EM_WRITE_LIVE, NULL);
  em_catalog_set(em_writer_catalog(f->writer), EM_KEY_COLLECT, em_span("cpu,gpu"));
  g_autoptr(EmDigest) digest = take_snapshot(f);
  show(f, digest);
  return TRUE;
}

static void end(Fixture *f) {
  if (!f->window)
    return;
  wait_for_analyses(f);
  gtk_window_destroy(GTK_WINDOW(f->window));
  g_object_unref(f->document);
  g_clear_pointer(&f->writer, em_writer_free);
  g_free(f->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, end)

static GtkWidget *find(Fixture *f, GType type) {
  em_wait_for(em_find_mapped(f->window, type) && gtk_widget_get_width(em_find_mapped(f->window, type)) > 0);
  return em_find_mapped(f->window, type);
}

static GtkWidget *find_label(GtkWidget *root, const char *text) {
  const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
  while (!em_driver_find_label(root, text))
    em_driver_spin(deadline, text);
  return em_driver_find_label(root, text);
}

static EmChartPicture picture_of(Fixture *f) {
  return em_line_chart_picture(EM_LINE_CHART(find(f, EM_TYPE_LINE_CHART)));
}

/* `expected` has a letter for each shown line, in the legend's order: "a" is the first job, and "T" a thread.
 */
static gboolean shows(Fixture *f, const char *expected) {
  const EmChartPicture picture = picture_of(f);
  g_autoptr(GString) lines = g_string_new(NULL);
  for (guint line = 0; line < picture.looks->len; line++) {
    const EmLineLook *look = &g_array_index(picture.looks, EmLineLook, line);
    if (!look->is_hidden)
      g_string_append_c(lines, look->owner.kind == EM_PICK_THREAD ? 'T' : (char)('a' + look->owner.id - 1));
  }
  return picture.chart && g_str_equal(lines->str, expected);
}

static gboolean begin_with_jobs(Fixture *f, int threads) {
  if (!begin(f))
    return FALSE;
  add_jobs(f, threads);
  grow(f, 4);
  em_wait_for(shows(f, "nmlkjTihgf"));
  return TRUE;
}

static gboolean is_picked(Fixture *f, EmUpid upid) {
  return em_selection_has_pick(em_document_selection(f->document), (EmPick){EM_PICK_PROCESS, upid});
}

static void test_legend(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  GtkWidget *legend = find(&f, EM_TYPE_CHART_LEGEND),
            *name = gtk_widget_get_parent(find_label(legend, "job 1300"));
  const GArray *looks = picture_of(&f).looks;
  for (guint i = 0; i < looks->len; i++)
    for (guint j = 0; j < i; j++)
      g_assert_cmpuint(g_array_index(looks, EmLineLook, i).rank, !=,
                       g_array_index(looks, EmLineLook, j).rank);
  em_driver_click_label(legend, "job 1400", 1);
  em_wait_for(shows(&f, "mlkjTihgf"));
  em_driver_click(gtk_widget_get_prev_sibling(name), 1);
  em_wait_for(shows(&f, "m") && picture_of(&f).highlighted.id == 13);
  em_xdotool("click 1");
  em_wait_for(shows(&f, "mlkjTihgf"));
  em_xdotool("key Tab space");
  em_wait_for(shows(&f, "lkjTihgf"));

  em_xdotool("key Menu");
  find_label(legend, "job --name '<b>&'");
  find_label(legend, "average 13.00, peak 13.00");
  em_driver_click_label(legend, "Select it on all pages", 1);
  em_wait_for(is_picked(&f, 13));
  em_document_go(f.document, -1);

  /* Beside the drawer, not all entries fit. */
  em_driver_click_label(f.window, "Filter", 1);
  GtkWidget *position = find_label(legend, "1/2");
  g_assert_null(em_driver_find_label(legend, "job 600"));
  em_driver_click(gtk_widget_get_next_sibling(position), 1);
  em_driver_click_label(legend, "job 600", 1);
  em_wait_for(shows(&f, "lkjTihg"));
}

static void test_click_on_line(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  const EmChartPicture picture = picture_of(&f);
  int y = 0;
  while (y < picture.height && em_chart_line_at(&picture, 300, y) < 0)
    y++;
  em_driver_point(find(&f, EM_TYPE_LINE_CHART), 300, y + 2);
  em_xdotool("click 1");
  em_wait_for(is_picked(&f, JOBS) && shows(&f, "nTT")); /* The highest line is the busiest job's. */
}

static void test_drawer(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 10000))
    return;
  em_driver_click_label(f.window, "Filter", 1);
  GtkWidget *drawer = find(&f, EM_TYPE_CHART_DRAWER);
  em_driver_click_label(drawer, "job 1300", 1);
  em_driver_click_label(drawer, "job 200", 1);
  em_wait_for(shows(&f, "nlkjTihgfb"));
  em_driver_click(gtk_widget_get_prev_sibling(gtk_widget_get_parent(find_label(drawer, "job 1400"))), 1);
  find_label(drawer, "9.50");
  find_label(drawer, "+1");
  em_driver_click_label(drawer, "part (TID 2000)", 1);
  em_wait_for(shows(&f, "nlkjihgfb"));

  em_driver_click(find(&f, GTK_TYPE_SEARCH_ENTRY), 1);
  em_xdotool("type 11999");
  em_wait_for(!em_driver_find_label(drawer, "part (TID 2000)"));
  em_driver_click_label(drawer, "part (TID 11999)", 1);
  em_wait_for(shows(&f, "nlkjihgfbT"));
  em_driver_click_label(drawer, "Untick All", 1);
  em_wait_for(shows(&f, ""));
  gtk_widget_child_focus(find(&f, GTK_TYPE_LIST_VIEW), GTK_DIR_TAB_FORWARD);
  em_xdotool("key Home space");
  em_wait_for(shows(&f, "n"));

  em_driver_click(find(&f, GTK_TYPE_DROP_DOWN), 1);
  em_driver_click_label(drawer, "%wait", 1);
  em_wait_for(shows(&f, "abcdefghij"));
  em_driver_click_label(drawer, "Reset", 1);
  em_wait_for(shows(&f, "nmlkjTihgf") && em_driver_find_label(drawer, "%CPU"));
}

static void test_charts_grow(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  em_driver_click_label(find(&f, EM_TYPE_CHART_LEGEND), "job 1200", 1);
  GtkWidget *focus = gtk_root_get_focus(GTK_ROOT(f.window));
  const guint32 color = g_array_index(picture_of(&f).looks, EmLineLook, 0).rank;
  f.cpu[1] = 99; /* It takes the place of the one that drops out. */
  grow(&f, 4);
  em_wait_for(shows(&f, "nmkjTihga"));
  g_assert_cmpint(em_document_view(f.document).to, >=, 8 * EM_SECOND);
  g_assert_cmpuint(picture_of(&f).chart->lines[0].points->len, ==, 8);
  g_assert_cmpuint(g_array_index(picture_of(&f).looks, EmLineLook, 0).rank, ==, color);
  g_assert_true(gtk_root_get_focus(GTK_ROOT(f.window)) == focus);

  em_driver_click_label(f.window, "Filter", 1);
  GtkWidget *drawer = find(&f, EM_TYPE_CHART_DRAWER), *row = find_label(drawer, "job 1400");
  em_driver_click(row, 1);
  em_document_set_view(f.document, (EmRange){EM_SECOND, 3 * EM_SECOND});
  f.cpu[2] = 302;
  grow(&f, 4);
  find_label(drawer, "102.00");
  g_assert_true(find_label(drawer, "job 1400") == row); /* It is still under the pointer. */
  g_assert_true(shows(&f, "mkjTihga"));
  g_assert_cmpint(em_document_view(f.document).to, ==, 3 * EM_SECOND);
}

/* A new snapshot comes before each turn of the main loop, so every analysis is behind when it ends. */
static void test_slow_analysis_is_shown(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  GtkWidget *chart = find(&f, EM_TYPE_LINE_CHART);
  const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
  while (em_line_chart_picture(EM_LINE_CHART(chart)).chart->lines[0].points->len == 4) {
    grow(&f, 1);
    em_driver_spin(deadline, "a longer line");
  }
}

static void test_overview_grows(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  gtk_stack_set_visible_child_name(f.pages, "overview");
  find_label(f.window, "There is no GPU data: none of the recorded processes was seen to use a GPU.");
  GtkWidget *table = find(&f, EM_TYPE_TABLE_VIEW);
  em_driver_click_label(table, "1400", 1);
  em_xdotool("key plus");
  em_driver_click_label(table, "2001", 1);
  f.cpu[1] = 99;
  grow(&f, 4);
  find_label(table, "50.00");
  GtkWidget *row = gtk_widget_get_parent(gtk_widget_get_parent(find_label(table, "2001")));
  g_assert_true(gtk_widget_get_state_flags(row) & GTK_STATE_FLAG_SELECTED);
  g_assert_true(gtk_widget_is_ancestor(gtk_root_get_focus(GTK_ROOT(f.window)), table));

  /* A part that starts late gets its section and its page, and the reader stays where they are. */
  GtkStackPage *memory = gtk_stack_get_page(f.pages, gtk_stack_get_child_by_name(f.pages, "memory"));
  g_assert_false(gtk_stack_page_get_visible(memory));
  em_catalog_set(em_writer_catalog(f.writer), EM_KEY_COLLECT, em_span("cpu,memory,gpu"));
  em_catalog_set(em_writer_catalog(f.writer), EM_KEY_END_REASON, em_span("stopped"));
  grow(&f, 1);
  find_label(f.window, "Peak RSS");
  g_assert_true(gtk_stack_page_get_visible(memory));
  g_assert_cmpstr(gtk_stack_get_visible_child_name(f.pages), ==, "overview");
}

static void test_obstacle_stays_on_its_page(void) {
  g_auto(Fixture) f = {0};
  if (!begin_with_jobs(&f, 2))
    return;
  EmCatalog *catalog = em_writer_catalog(f.writer);
  *em_catalog_warning(catalog, em_catalog_add(catalog, EM_WARNINGS)) =
      (EmWarning){1, em_strings_intern(catalog->strings, em_span("jam")),
                  em_strings_intern(catalog->strings, em_span("Jammed"))};
  em_catalog_set(catalog, EM_KEY_COLLECT, em_span("cpu,memory"));
  em_catalog_set(catalog, EM_KEY_OBSTACLE_PREFIX "memory", em_span("jam"));
  grow(&f, 1);
  gtk_stack_set_visible_child_name(f.pages, "memory");
  find_label(f.window, "Jammed");
  gtk_stack_set_visible_child_name(f.pages, "cpu");
  em_wait_for(!em_driver_find_label(f.window, "Jammed"));
}

/* Whether there is a snapshot, and it is longer than the one that is shown or is the last. */
static gboolean follow(Fixture *f) {
  g_autoptr(EmRecording) recording = em_recording_open(f->path, NULL);
  g_autoptr(EmDigest) digest = recording ? em_digest_new(recording) : NULL;
  if (!digest || !em_catalog_get(digest->catalog, EM_KEY_COLLECT))
    return FALSE;
  if (!f->document)
    show(f, digest);
  else if (digest->is_growing && em_recording_span(recording).to ==
                                     em_recording_span(em_document_digest(f->document)->recording).to)
    return FALSE;
  em_document_set_digest(f->document, digest);
  return TRUE;
}

/* Samples and scheduling need privileges; without those, their pages are left out. */
static void test_real_recording(void) {
  static const char *const pages[] = {"timeline", "profile", "overview", "info"};
  g_auto(Fixture) f = {0};
  if (!em_driver_is_possible())
    return;
  g_autofree char *program = em_test_build_path("emberline");
  f.path = em_test_path("real.emberline");
  g_autoptr(GSubprocess) recorder = g_subprocess_new(
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, program, "record", "-o",
      f.path, "--interval=0.1", "--duration=60", "--collect=cpu,samples,sched", "--", "sh", "-c",
      "for i in $(seq 600); do sleep 0.1; done", NULL);
  em_wait_for(follow(&f) && g_strcmp0(gtk_stack_get_visible_child_name(f.pages), "cpu") == 0);
  for (guint i = 0; i < G_N_ELEMENTS(pages); i++) {
    gtk_stack_set_visible_child_name(f.pages, pages[i]);
    wait_for_analyses(&f);
    em_wait_for(follow(&f));
    em_xdotool("sleep 0.1");
  }
  gtk_stack_set_visible_child_name(f.pages, "cpu");
  g_subprocess_send_signal(recorder, SIGINT);
  em_wait_for(!g_subprocess_get_identifier(recorder));
  g_assert_true(follow(&f));
  const EmDigest *digest = em_document_digest(f.document);
  g_assert_false(digest->is_growing);
  em_wait_for(picture_of(&f).chart && picture_of(&f).chart->ranking->recording == digest->recording);
  g_assert_cmpuint(picture_of(&f).chart->count, >, 1);
  g_assert_cmpint(picture_of(&f).view.to, ==, em_recording_span(digest->recording).to);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/charts/legend", test_legend);
  g_test_add_func("/charts/click-on-line", test_click_on_line);
  g_test_add_func("/charts/drawer", test_drawer);
  g_test_add_func("/charts/charts-grow", test_charts_grow);
  g_test_add_func("/charts/slow-analysis-is-shown", test_slow_analysis_is_shown);
  g_test_add_func("/charts/overview-grows", test_overview_grows);
  g_test_add_func("/charts/obstacle-stays-on-its-page", test_obstacle_stays_on_its_page);
  g_test_add_func("/charts/real-recording", test_real_recording);
  return g_test_run();
}
