/* Times the real window, which it drives from within. Times are by the wall clock, in milliseconds.
 *
 *     bench-window open [FILE [PAGE]]   ends at the first full picture; the caller times the whole process
 *     bench-window timeline FILE        frames at every zoom
 *     bench-window flame FILE           from a changed selection, prune or inversion to its flame graph
 *     bench-window table                scrolling and sorting a million rows */
#include "base/paths.h"
#include "tests/app/driver.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

#include <stdio.h>

#define ROUNDS 5
#define PANS 5
#define ROWS 1000000

static struct {
  guint frames;
  gint64 frame_start;
  double last_frame;
  double longest_turn; /* Of the main loop. */
} watch;

static double since(gint64 start) {
  return (double)(g_get_monotonic_time() - start) / 1000;
}

static void on_frame_start(void) {
  watch.frame_start = g_get_monotonic_time();
}

static void on_frame_end(void) {
  watch.last_frame = since(watch.frame_start);
  watch.frames++;
}

static void turn(void) {
  const gint64 start = g_get_monotonic_time();
  if (g_main_context_iteration(NULL, FALSE))
    watch.longest_turn = MAX(watch.longest_turn, since(start));
  else
    g_usleep(300);
}

static double await_frame(GtkWidget *widget) {
  gdk_frame_clock_request_phase(gtk_widget_get_frame_clock(widget), GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
  for (const guint before = watch.frames; watch.frames == before;)
    turn();
  return watch.last_frame;
}

static EmDocument *document_of(EmWindow *window) {
  return em_document_view_document(em_window_view(window));
}

/* A frame may map a widget, which then starts its analysis. */
static void await_answers(EmWindow *window) {
  do {
    while (em_document_is_busy(document_of(window)))
      turn();
    await_frame(GTK_WIDGET(window));
  } while (em_document_is_busy(document_of(window)));
}

static void present(GtkWindow *window) {
  gtk_window_set_default_size(window, 1600, 1000);
  gtk_window_present(window);
  GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(window));
  g_signal_connect(clock, "before-paint", on_frame_start, NULL);
  g_signal_connect_after(clock, "after-paint", on_frame_end, NULL);
  await_frame(GTK_WIDGET(window));
}

static EmWindow *open_window(const char *path, const char *page) {
  EmWindow *window = em_window_new(em_driver_application());
  if (path)
    em_window_open_file(window, path);
  present(GTK_WINDOW(window));
  if (!path)
    return window;
  for (; !em_window_view(window); turn())
    if (em_window_source(window)->state == EM_SOURCE_FAILED)
      g_error("%s", em_window_source(window)->failure);
  if (page)
    gtk_stack_set_visible_child_name(em_document_view_pages(em_window_view(window)), page);
  return window;
}

static gint compare_doubles(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(GArray *times, guint percent) {
  g_array_sort(times, compare_doubles);
  return g_array_index(times, double, (times->len - 1) * percent / 100);
}

static void add_time(GArray *times, double time) {
  g_array_append_val(times, time);
}

static gboolean shows_flame(EmWindow *window) {
  GtkWidget *flame = em_find_mapped(GTK_WIDGET(window), EM_TYPE_FLAME_GRAPH);
  return flame && em_flame_graph_shown(EM_FLAME_GRAPH(flame));
}

static void time_opening(const char *path, const char *page) {
  EmWindow *window = open_window(path, page);
  while (path && !shows_flame(window) && em_document_is_busy(document_of(window)))
    turn();
  if (path && shows_flame(window))
    await_frame(GTK_WIDGET(window));
  else if (path)
    await_answers(window);
}

/* Zooms in as the W key does, at ten steps a second, and pans at each. */
static void time_timeline(const char *path) {
  EmWindow *window = open_window(path, "timeline");
  EmDocument *document = document_of(window);
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(double));
  await_answers(window);
  const EmRange span = em_document_view(document);
  for (gint64 width = span.to - span.from; width > 1000; width = (gint64)((double)width / EM_ZOOM_STEP))
    for (gint64 pan = 0; pan <= PANS; pan++) {
      const gint64 from = span.from + (span.to - span.from - width) / 2 + width * pan / 10;
      em_document_set_view(document, (EmRange){from, from + width});
      add_time(all, await_frame(GTK_WIDGET(window)));
    }
  printf("median %.1f ms, 95th percentile %.1f ms, worst %.1f ms, of %u frames\n", percentile(all, 50),
         percentile(all, 95), percentile(all, 100), all->len);
}

static GtkWidget *find_check(GtkWidget *widget, const char *label) {
  if (GTK_IS_CHECK_BUTTON(widget) &&
      g_strcmp0(gtk_check_button_get_label(GTK_CHECK_BUTTON(widget)), label) == 0)
    return widget;
  GtkWidget *found = NULL;
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !found;
       child = gtk_widget_get_next_sibling(child))
    found = find_check(child, label);
  return found;
}

typedef enum { SELECT, PRUNE, INVERT, N_CHANGES } Change;

/* An odd step undoes the one before. */
static void change(EmWindow *window, EmFlameGraph *flame, Change kind, int step) {
  EmDocument *document = document_of(window);
  const EmRange span = em_recording_span(em_document_digest(document)->recording);
  g_autoptr(GArray) heaviest = em_call_tree_heaviest(em_flame_graph_tree(flame), 0);
  if (kind == SELECT) {
    em_document_select_range(
        document, step % 2 ? EM_ALL_TIME : (EmRange){span.from + (span.to - span.from) / 10, span.to}, FALSE);
  } else if (kind == INVERT) {
    gtk_check_button_set_active(GTK_CHECK_BUTTON(find_check(GTK_WIDGET(window), "_Invert")), step % 2 == 0);
  } else if (step % 2) {
    gtk_widget_activate_action(GTK_WIDGET(flame), "profile.remove-rule", "u", 0);
  } else {
    g_signal_emit_by_name(flame, "node-chosen", g_array_index(heaviest, guint32, heaviest->len / 2));
    gtk_widget_activate_action(GTK_WIDGET(flame), "profile.symbol-rule", "s", "prune");
  }
}

static void time_flame(const char *path) {
  static const char *const names[] = {"selection", "prune", "inversion"};
  EmWindow *window = open_window(path, "profile");
  await_answers(window);
  EmFlameGraph *flame = EM_FLAME_GRAPH(em_find_mapped(GTK_WIDGET(window), EM_TYPE_FLAME_GRAPH));
  watch.longest_turn = 0;
  for (Change kind = 0; kind < N_CHANGES; kind++) {
    g_autoptr(GArray) painted = g_array_new(FALSE, FALSE, sizeof(double)),
                      whole = g_array_new(FALSE, FALSE, sizeof(double));
    for (int step = 0; step < 2 * ROUNDS; step++) {
      const EmCallTree *before = em_flame_graph_shown(flame);
      const gint64 start = g_get_monotonic_time();
      for (change(window, flame, kind, step); em_flame_graph_shown(flame) == before;)
        turn();
      await_frame(GTK_WIDGET(window));
      const double first = since(start);
      await_answers(window);
      if (step % 2 == 0) {
        add_time(painted, first);
        add_time(whole, since(start));
      }
    }
    printf("%s %.0f ms (whole tree %.0f), ", names[kind], percentile(painted, 50), percentile(whole, 50));
  }
  printf("main loop held for at most %.0f ms\n", watch.longest_turn);
}

static void time_table(void) {
  static const EmColumn columns[] = {{"name", EM_COLUMN_TEXT}, {"total", EM_COLUMN_NANOSECONDS}};
  static const EmTableSpec spec = {"rows", "Rows", columns, G_N_ELEMENTS(columns), 1};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(EmTable) table = em_table_new(&spec, NULL);
  for (int row = 0; row < ROWS; row++)
    em_table_add(table, (EmRowLink){EM_NO_ROW},
                 (EmCell[]){{.text = em_table_keep(table, em_label("function_%u", g_rand_int(random)).text)},
                            {g_rand_int(random)}});
  em_table_seal(table);
  GtkWidget *view = em_table_view_new(NULL, &spec);
  em_table_view_set_table(EM_TABLE_VIEW(view), table);
  present(g_object_new(GTK_TYPE_WINDOW, "application", em_driver_application(), "child", view, NULL));
  GtkAdjustment *place =
      gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(adw_bin_get_child(ADW_BIN(view))));
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(double));
  for (int step = 0; step < 100; step++) {
    const gint64 start = g_get_monotonic_time();
    gtk_adjustment_set_value(place, gtk_adjustment_get_upper(place) / 2 + step * 60);
    const double binding = since(start);
    add_time(frames, binding + await_frame(view));
  }
  printf("scrolling %.1f ms (95th percentile)", percentile(frames, 95));
  for (guint column = 0; column < G_N_ELEMENTS(columns); column++) {
    const gint64 start = g_get_monotonic_time();
    em_table_view_sort(EM_TABLE_VIEW(view), column, FALSE);
    await_frame(view);
    printf(", sorting by %s %.0f ms", column ? "number" : "text", since(start));
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  const char *job = argc > 1 ? argv[1] : "";
  em_init_locale();
  gtk_init();
  if (g_str_equal(job, "open")) {
    time_opening(argv[2], argc > 3 ? argv[3] : NULL);
  } else if (g_str_equal(job, "timeline") && argc == 3) {
    time_timeline(argv[2]);
  } else if (g_str_equal(job, "flame") && argc == 3) {
    time_flame(argv[2]);
  } else if (g_str_equal(job, "table")) {
    time_table();
  } else {
    g_printerr("usage: bench-window open [FILE [PAGE]] | timeline FILE | flame FILE | table\n");
    return 2;
  }
  fflush(stdout);
  _exit(0); /* Analyses may still be running. */
}
