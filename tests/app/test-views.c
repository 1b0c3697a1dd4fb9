/* The breakdown, the function list, the sample list and the source view, with real clicks and keys, in a
 * pane as low as that under the timeline. The test stands in for the page, and notes what it is asked. */
#include "tests/analysis/views/profile.h"
#include "tests/app/driver.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/views/pie-chart.h"
#include "widgets/views/views.h"

#define FILE_NAME "/nowhere/app/walk.c"
#define PANE_HEIGHT 280

typedef struct {
  Profile profile;
  EmDocument *document;
  EmStackOptions *options;
  GtkWidget *window, *view;
  char *asked; /* The last action, with its parameter. */
} Fixture;

static const Frame top = {"main", "/opt/app", FILE_NAME, 10}, again = {"walk", "/opt/app", FILE_NAME, 150},
                   call = {"walk", "/opt/app", FILE_NAME, 151},
                   step = {"step", "/opt/app", FILE_NAME, 200, TRUE}, copy = {"copy<b>&", "/usr/lib/libc.so"};

static void note(GSimpleAction *action, GVariant *parameter, gpointer data) {
  Fixture *f = data;
  g_autofree char *text = g_variant_print(parameter, FALSE);
  g_free(f->asked);
  f->asked = g_strconcat(g_action_get_name(G_ACTION(action)), text, NULL);
}

static EmDigest *take_snapshot(Fixture *f) {
  g_autoptr(EmRecording) recording = profile_open(&f->profile);
  return em_digest_new(recording);
}

static gboolean begin(Fixture *f, GtkWidget *(*make)(EmDocument *, const EmStackOptions *)) {
  static const GActionEntry entries[] = {{"show-flame", note, EM_SCOPE_VARIANT},
                                         {"show-source", note, "(ss)"}};
  if (!em_driver_is_possible())
    return FALSE;
  GtkApplication *application = em_driver_application();
  f->profile = profile_begin("profile.emberline");
  profile_add(&f->profile, &(Sample){0, 0, 10, 50, {top, again, again, call, step}});
  profile_add(&f->profile, &(Sample){1000, 1, 11, 20, {top, again, copy}});
  profile_add(&f->profile, &(Sample){2000, 2, 11, 16, {top, again, again}});
  profile_add(&f->profile, &(Sample){3000, 3, 20, 14, {top, copy}});
  g_autoptr(EmDigest) digest = take_snapshot(f);
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
  f->document = em_document_new(digest, "profile");
  f->options = em_stack_options_new();
  f->view = make(f->document, f->options);
  f->window = g_object_new(ADW_TYPE_APPLICATION_WINDOW, "application", application, "content", f->view,
                           "default-width", 900, "default-height", PANE_HEIGHT, NULL);
  g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), f);
  gtk_widget_insert_action_group(f->window, "profile", G_ACTION_GROUP(actions));
  gtk_window_present(GTK_WINDOW(f->window));
  em_driver_focus(ADW_TYPE_APPLICATION_WINDOW);
  g_assert_cmpint(gtk_widget_get_height(f->view), <=, PANE_HEIGHT);
  return TRUE;
}

static void end(Fixture *f) {
  if (!f->window)
    return;
  em_wait_for(!em_document_is_busy(f->document));
  gtk_window_destroy(GTK_WINDOW(f->window));
  g_object_unref(f->document);
  em_stack_options_free(f->options);
  profile_clear(&f->profile);
  g_free(f->asked);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, end)

static void grow(Fixture *f) {
  g_autoptr(EmDigest) digest = take_snapshot(f);
  em_document_set_digest(f->document, digest);
}

static GtkWidget *label(GtkWidget *root, const char *text) {
  const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
  while (!em_driver_find_label(root, text))
    em_driver_spin(deadline, text);
  return em_driver_find_label(root, text);
}

/* The table on the screen that has a column with this title. */
static EmTableView *table_with(Fixture *f, const char *title) {
  return EM_TABLE_VIEW(gtk_widget_get_ancestor(label(f->view, title), EM_TYPE_TABLE_VIEW));
}

static void assert_asked(Fixture *f, const char *expected) {
  em_wait_for(f->asked);
  g_assert_cmpstr(f->asked, ==, expected);
  g_clear_pointer(&f->asked, g_free);
}

/* The rows after the head of what the table exports. */
static void assert_rows(Fixture *f, EmTableView *table, const char *expected) {
  em_wait_for(!em_document_is_busy(f->document));
  g_autofree char *path = em_test_path("rows.csv");
  EmExportJob *job = em_table_view_export(table);
  g_assert_true(em_export_job_run(job, path, NULL));
  em_export_job_free(job);
  g_autofree char *csv = em_test_read(path, NULL);
  g_assert_cmpstr(strchr(csv, '\n') + 1, ==, expected);
}

static void test_breakdown(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, em_breakdown_view_new))
    return;
  em_driver_click(label(f.view, "t20 20"), 3);
  assert_asked(&f, "show-flame('Process: t20 20', 2, 0, nothing, nothing, true)");

  /* Just left of the top is the lightest slice, and to the right the heaviest. */
  GtkWidget *pie = em_find_mapped(f.view, EM_TYPE_PIE_CHART);
  const double x = gtk_widget_get_width(pie) / 2.0, y = gtk_widget_get_height(pie) / 2.0,
               ring = 0.7 * MIN(x, y);
  em_driver_point(pie, x - 10, y - ring);
  em_xdotool("click 3");
  assert_asked(&f, "show-flame('Process: t20 20', 2, 0, nothing, nothing, true)");
  em_driver_point(pie, x + ring, y);
  em_xdotool("click 1");
  em_driver_click_label(f.view, "t11 11", 2);
  assert_rows(&f, table_with(&f, "Library"),
              "libc.so,55.55555555555556,20,1,/usr/lib/libc.so\napp,44.44444444444444,16,1,/opt/app\n");

  em_xdotool("key Down Return");
  assert_rows(&f, table_with(&f, "Function"), "walk,100,16,1,app\n");
  em_xdotool("key Menu");
  assert_asked(&f, "show-flame('Function: t10 10 › t11 11 › app › walk', 0, 2, '/opt/app', 'walk', true)");
  em_xdotool("key Return");
  assert_asked(&f, "show-source('walk', '/opt/app')");

  profile_add(&f.profile, &(Sample){4000, 0, 11, 48, {top}});
  grow(&f);
  label(f.view, "main");
  assert_rows(&f, table_with(&f, "Function"), "main,75,48,1,app\nwalk,25,16,1,app\n");
  em_xdotool("key BackSpace");
  label(f.view, "libc.so");
  em_driver_click_label(f.view, "All Samples", 1);
  label(f.view, "t20 20");
  em_document_select_range(f.document, (EmRange){3000, 3001}, FALSE);
  assert_rows(&f, table_with(&f, "Process"), "t20,100,14,1,20\n");

  g_autofree char *path = em_test_path("pie.svg");
  EmExportJob *job = EM_CANVAS_GET_CLASS(pie)->export(EM_CANVAS(pie));
  g_assert_true(em_export_job_run(job, path, NULL));
  em_export_job_free(job);
  g_autofree char *picture = em_test_read(path, NULL);
  em_assert_contains(picture, "<svg");
}

static void test_functions(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, em_functions_view_new))
    return;
  EmTableView *all = table_with(&f, "Function"), *callers = table_with(&f, "Caller"),
              *callees = table_with(&f, "Callee");
  assert_rows(
      &f, all,
      "step,50,50,50,1,app\ncopy<b>&,34,34,34,2,libc.so\nwalk,86,86,16,3,app\nmain,100,100,0,4,app\n");
  assert_rows(&f, callers, "walk,100,50,50,1,app\n");
  em_driver_click_label(GTK_WIDGET(callers), "walk", 2);
  assert_rows(&f, callers, "main,100,86,0,3,app\nwalk,76.74418604651163,66,16,2,app\n");
  label(GTK_WIDGET(callees), "copy<b>&");

  em_stack_options_add(f.options, EM_PRUNE_SYMBOL, "walk");
  em_profile_view_invalidate(f.view);
  assert_rows(&f, all, "main,100,100,86,4,app\ncopy<b>&,14,14,14,1,libc.so\n");
  em_driver_click_label(GTK_WIDGET(all), "copy<b>&", 2);
  assert_asked(&f, "show-source('copy<b>&', '/usr/lib/libc.so')");
  label(f.view, "No callees");
  em_driver_click(label(GTK_WIDGET(all), "main"), 3);
  em_driver_click_label(f.view, "Show Flame Graph", 1);
  assert_asked(&f, "show-flame('Function: main', 0, 0, '/opt/app', 'main', false)");
}

static void test_samples(void) {
  enum { MORE = 100000 };
  g_auto(Fixture) f = {0};
  if (!begin(&f, em_samples_view_new))
    return;
  EmTableView *samples = table_with(&f, "Top Frame"), *stack = table_with(&f, "Stack");
  label(GTK_WIDGET(stack), "step (inlined)");
  em_driver_click_label(GTK_WIDGET(samples), "t20 20", 1);
  assert_rows(&f, stack, "0,copy<b>&,/usr/lib/libc.so,,,\n1,main,/opt/app," FILE_NAME ",10,\n");
  em_driver_click_label(GTK_WIDGET(stack), "walk.c:10", 2);
  assert_asked(&f, "show-source('main', '/opt/app')");

  em_driver_click_label(GTK_WIDGET(samples), "Top Frame", 1);
  assert_rows(
      &f, samples,
      "1e-06,1,t10,10,t11,11,Running,copy<b>&,libc.so,20\n3e-06,3,t20,20,t20,20,Running,copy<b>&,libc.so,14\n"
      "0,0,t10,10,t10,10,Running,step,app,50\n2e-06,2,t10,10,t11,11,Running,walk,app,16\n");

  /* The selected sample stays so while many others come before it. */
  em_driver_click_label(GTK_WIDGET(samples), "step", 1);
  for (gint64 i = 0; i < MORE; i++)
    profile_add(&f.profile, &(Sample){4000 + i, 0, 20, 1, {top}});
  grow(&f);
  em_wait_for(em_table_view_selected(samples) == MORE + 2);
  em_driver_click_label(GTK_WIDGET(samples), "copy<b>&", 1);
  em_xdotool("key End");
  em_wait_for(em_table_view_selected(samples) == MORE + 3);
  em_document_select_range(f.document, (EmRange){1, 2}, FALSE);
  label(f.view, "No samples in the selection");
  assert_rows(&f, stack, "");
}

static gboolean is_in_sight(Fixture *f, const char *text) {
  GtkWidget *found = em_driver_find_label(f->view, text);
  double x = 0, y = 0;
  return found && gtk_widget_translate_coordinates(found, f->view, 0, 0, &x, &y) && y > 60 &&
         y < PANE_HEIGHT - 20;
}

static gboolean has_chosen(GtkFileChooser *chooser, GFile *wanted) {
  g_autoptr(GFile) chosen = gtk_file_chooser_get_file(chooser);
  return chosen && g_file_equal(chosen, wanted);
}

static void test_source(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, em_source_view_new))
    return;
  g_autoptr(GString) code = g_string_new(NULL);
  for (int line = 1; line <= 300; line++)
    g_string_append_printf(code, "code(<%d>);\n", line);
  g_autofree char *file = em_test_write("walk.c", code->str, -1), *folder = g_path_get_dirname(file);
  label(f.view, "Cannot show “" FILE_NAME
                "”: No such file or directory. Point at the folder that holds the source tree.");
  assert_rows(&f, table_with(&f, "Line"), "10,0,100,100,\n150,16,86,86,\n151,0,50,50,\n200,50,50,50,\n");

  em_driver_click_label(f.view, "Source Folder…", 1);
  GtkWindow *dialog = em_driver_focus(GTK_TYPE_FILE_CHOOSER_DIALOG);
  g_autoptr(GFile) wanted = g_file_new_for_path(folder);
  gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), wanted, NULL);
  em_wait_for(has_chosen(GTK_FILE_CHOOSER(dialog), wanted));
  gtk_dialog_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);
  label(f.view, file);
  em_wait_for(is_in_sight(&f, "code(<200>);"));

  em_source_view_show(f.view, "walk", "");
  em_wait_for(is_in_sight(&f, "code(<151>);"));
  g_assert_cmpuint(em_table_view_selected(table_with(&f, "Line")), ==, 150);
  em_driver_focus(ADW_TYPE_APPLICATION_WINDOW);
  em_xdotool("key Down");
  em_wait_for(em_table_view_selected(table_with(&f, "Line")) == 151);
  em_source_view_show(f.view, copy.symbol, copy.library);
  label(f.view, "Import Symbols…");
  assert_rows(&f, table_with(&f, "Line"), "");
}

/* The list is written in slices, after the view has let go of it. */
static void test_long_export(void) {
  g_auto(Fixture) f = {0};
  if (!begin(&f, em_samples_view_new))
    return;
  for (gint64 i = 4; i < 10000; i++)
    profile_add(&f.profile, &(Sample){i * 1000, i % 4, 10, (double)i, {top, i % 3 ? again : copy}});
  grow(&f);
  EmTableView *table = table_with(&f, "Top Frame");
  label(f.view, "0.000004");
  EmExportJob *job = em_table_view_export(table);
  f.options->only_kernel = TRUE;
  em_profile_view_invalidate(f.view);
  label(f.view, "No samples in the selection");
  g_autofree char *path = em_test_path("rows.csv");
  g_assert_true(em_export_job_run(job, path, NULL));
  em_export_job_free(job);
  g_autofree char *csv = em_test_read(path, NULL);
  g_auto(EmTestRun) report = em_test_run("report", f.profile.path, "--table=samples", "--csv");
  em_assert_contains(csv, ",9999\n");
  g_assert_true(g_str_equal(csv, report.out));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/views/breakdown", test_breakdown);
  g_test_add_func("/views/functions", test_functions);
  g_test_add_func("/views/samples", test_samples);
  g_test_add_func("/views/source", test_source);
  g_test_add_func("/views/long-export", test_long_export);
  return g_test_run();
}
