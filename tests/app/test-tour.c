/* Visits every page, tab, menu and dialog in a window of 1024×640. Each has to fit, and Tab has to reach its
 * controls. tests/app/tour sets EM_AT_EACH_STOP to a command, which is given the name of each, and
 * EM_TOUR_FILES to more files to visit, between colons. */
#include "app/ask-dialog.h"
#include "app/live/live-page.h"
#include "app/live/process-pane.h"
#include "app/query/query-page.h"
#include "app/task-dialog.h"
#include "base/error.h"
#include "base/paths.h"
#include "config.h"
#include "support/support.h"
#include "tests/app/driver.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/timeline.h"

enum { WIDTH = 1024, HEIGHT = 640, TABS_MAX = 300, SCREENS_MAX = 3 };

/* The widgets of that type on the screen, outer ones first. */
static GPtrArray *find_all(GtkWidget *root, GType type) {
  GPtrArray *found = g_ptr_array_new_with_free_func(g_object_unref);
  g_autoptr(GQueue) waiting = g_queue_new();
  for (GtkWidget *widget = root; widget; widget = g_queue_pop_head(waiting)) {
    if (G_TYPE_CHECK_INSTANCE_TYPE(widget, type))
      g_ptr_array_add(found, g_object_ref(widget));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
      if (gtk_widget_get_mapped(child))
        g_queue_push_tail(waiting, child);
  }
  return found;
}

/* Within these, and among radio buttons, the arrow keys take over. */
static gboolean needs_tab(GtkWidget *widget) {
  const GType groups[] = {GTK_TYPE_STACK_SWITCHER, GTK_TYPE_COLUMN_VIEW, GTK_TYPE_LIST_VIEW,
                          GTK_TYPE_LIST_BOX};
  for (guint i = 0; i < G_N_ELEMENTS(groups); i++)
    if (gtk_widget_get_ancestor(widget, groups[i]))
      return FALSE;
  return gtk_widget_is_sensitive(widget) && !g_str_equal(gtk_widget_get_css_name(widget), "arrow") &&
         !gtk_widget_get_ancestor(widget, GTK_TYPE_WINDOW_CONTROLS) &&
         !gtk_widget_get_ancestor(widget, GTK_TYPE_SPIN_BUTTON) &&
         (GTK_IS_BUTTON(widget) || GTK_IS_CHECK_BUTTON(widget) || GTK_IS_TEXT(widget) ||
          GTK_IS_TEXT_VIEW(widget) || EM_IS_CANVAS(widget));
}

/* `root` is the window, or a popover of it. */
static void check_tabbing(GtkWindow *window, GtkWidget *root, const char *name) {
  g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) widgets = find_all(root, GTK_TYPE_WIDGET);
  gtk_window_set_focus(window, NULL);
  for (int i = 0; i < TABS_MAX && gtk_widget_child_focus(root, GTK_DIR_TAB_FORWARD); i++)
    g_hash_table_add(reached, gtk_window_get_focus(window));
  for (guint i = 0; i < widgets->len; i++) {
    GtkWidget *widget = widgets->pdata[i];
    if (!gtk_widget_get_mapped(widget) || !needs_tab(widget) || g_hash_table_contains(reached, widget))
      continue;
    g_test_message("%s: Tab does not reach a %s in a %s", name, G_OBJECT_TYPE_NAME(widget),
                   G_OBJECT_TYPE_NAME(gtk_widget_get_parent(widget)));
    g_test_fail();
  }
  gtk_window_set_focus(window, NULL);
}

static void await_rest(GtkWindow *window) {
  if (EM_IS_WINDOW(window))
    em_driver_find(EM_WINDOW(window), EM_TYPE_WINDOW);
  else
    em_xdotool("sleep 0.1");
}

static void look(GtkWindow *window, const char *name) {
  static int count;
  await_rest(window);
  const char *command = g_getenv("EM_AT_EACH_STOP");
  g_autoptr(GSubprocess) process = command ? g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, command,
                                                              em_label("%03d-%s", ++count, name).text, NULL)
                                           : NULL;
  while (process && g_subprocess_get_identifier(process))
    if (!g_main_context_iteration(NULL, FALSE))
      g_usleep(100); /* AT-SPI asks thousands of questions, one at a time. */
  if (process && !g_subprocess_get_successful(process))
    g_test_fail_printf("%s: %s failed", name, command);
  if (gtk_widget_get_width(GTK_WIDGET(window)) > WIDTH || gtk_widget_get_height(GTK_WIDGET(window)) > HEIGHT)
    g_test_fail_printf("%s takes %d×%d", name, gtk_widget_get_width(GTK_WIDGET(window)),
                       gtk_widget_get_height(GTK_WIDGET(window)));
}

static void stop(GtkWindow *window, const char *name) {
  look(window, name);
  check_tabbing(window, GTK_WIDGET(window), name);
}

/* Shows the rest of a page that scrolls as a whole. */
static void scroll_through(GtkWindow *window, GtkWidget *page, const char *name) {
  GtkWidget *scrolled = em_find_mapped(page, GTK_TYPE_SCROLLED_WINDOW);
  if (!scrolled || !GTK_IS_VIEWPORT(gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(scrolled))))
    return;
  GtkAdjustment *place = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scrolled));
  for (int screen = 1; screen < SCREENS_MAX && screen * gtk_adjustment_get_page_size(place) <
                                                   gtk_adjustment_get_upper(place) - HEIGHT / 10.0;
       screen++) {
    gtk_adjustment_set_value(place, screen * gtk_adjustment_get_page_size(place));
    look(window, name);
  }
}

static void open_menus(GtkWindow *window, GtkWidget *root, const char *name) {
  g_autoptr(GPtrArray) buttons = find_all(root, GTK_TYPE_MENU_BUTTON);
  for (guint i = 0; i < buttons->len; i++) {
    if (!gtk_widget_is_sensitive(buttons->pdata[i]) ||
        gtk_widget_get_ancestor(buttons->pdata[i], GTK_TYPE_LIST_BOX))
      continue;
    gtk_menu_button_popup(buttons->pdata[i]);
    look(window, em_label("%s-menu", name).text);
    check_tabbing(window, GTK_WIDGET(gtk_menu_button_get_popover(buttons->pdata[i])), name);
    gtk_menu_button_popdown(buttons->pdata[i]);
  }
}

/* Leaves the first page on show. */
static void turn_pages(GtkWindow *window, GtkStack *stack, const char *name,
                       void (*visit)(GtkWindow *window, GtkWidget *page, const char *name)) {
  g_autoptr(GtkSelectionModel) pages = gtk_stack_get_pages(stack);
  GtkWidget *first = gtk_stack_get_visible_child(stack);
  for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(pages)); i++) {
    g_autoptr(GObject) item = g_list_model_get_item(G_LIST_MODEL(pages), i);
    GtkStackPage *page = GTK_STACK_PAGE(item);
    GtkWidget *child = gtk_stack_page_get_child(page);
    if (!gtk_stack_page_get_visible(page) || !gtk_widget_get_visible(child))
      continue;
    gtk_stack_set_visible_child(stack, child);
    await_rest(window);
    visit(window, child, em_label("%s-%s", name, gtk_stack_page_get_name(page)).text);
  }
  gtk_stack_set_visible_child(stack, first);
}

static void visit_part(GtkWindow *window, GtkWidget *page, const char *name) {
  stop(window, name);
}

static void visit_page(GtkWindow *window, GtkWidget *page, const char *name) {
  GtkWidget *switcher = em_find_mapped(page, GTK_TYPE_STACK_SWITCHER);
  if (switcher)
    turn_pages(window, gtk_stack_switcher_get_stack(GTK_STACK_SWITCHER(switcher)), name, visit_part);
  else
    stop(window, name);
  await_rest(window);
  scroll_through(window, page, name);
  open_menus(window, page, name);
}

static void visit_pages(GtkWindow *window, const char *name) {
  GtkWidget *switcher = em_driver_find(EM_WINDOW(window), GTK_TYPE_STACK_SWITCHER);
  turn_pages(window, gtk_stack_switcher_get_stack(GTK_STACK_SWITCHER(switcher)), name, visit_page);
}

/* Those under the timeline. */
static void visit_tabs(GtkWindow *window, const char *name) {
  GtkNotebook *tabs = GTK_NOTEBOOK(em_find_mapped(GTK_WIDGET(window), GTK_TYPE_NOTEBOOK));
  for (int i = 0; tabs && i < gtk_notebook_get_n_pages(tabs); i++) {
    gtk_notebook_set_current_page(tabs, i);
    if (gtk_notebook_get_current_page(tabs) == i)
      stop(window, name);
  }
}

static void visit_dialog(GType type, const char *name) {
  GtkWindow *dialog = em_driver_focus(type);
  stop(dialog, name);
  g_autoptr(GPtrArray) choices = find_all(GTK_WIDGET(dialog), ADW_TYPE_COMBO_ROW);
  for (guint row = 0; row < MIN(choices->len, 2); row++)
    for (guint i = 1; i < MIN(g_list_model_get_n_items(adw_combo_row_get_model(choices->pdata[row])), 4);
         i++) {
      if (!gtk_widget_get_mapped(choices->pdata[row]))
        break;
      adw_combo_row_set_selected(choices->pdata[row], i);
      em_xdotool("sleep 0.2");
      stop(dialog, name);
    }
  GtkWidget *switcher = em_find_mapped(GTK_WIDGET(dialog), GTK_TYPE_STACK_SWITCHER);
  if (switcher)
    turn_pages(dialog, gtk_stack_switcher_get_stack(GTK_STACK_SWITCHER(switcher)), name, visit_part);
  scroll_through(dialog, GTK_WIDGET(dialog), name);
  em_xdotool("key Escape");
  em_wait_for(!em_driver_find_window(type));
  em_driver_focus(EM_TYPE_WINDOW);
}

static GtkWindow *open_window(void) {
  GtkWindow *window = GTK_WINDOW(em_driver_open_window());
  g_object_set(gtk_settings_get_default(), "gtk-font-name", "Cantarell 11", NULL);
  gtk_window_set_default_size(window, WIDTH, HEIGHT);
  em_wait_for(gtk_widget_get_width(GTK_WIDGET(window)) <= WIDTH);
  return window;
}

static void show_page(GtkWindow *window, const char *name) {
  gtk_stack_set_visible_child_name(em_document_view_pages(em_window_view(EM_WINDOW(window))), name);
}

/* The program's name is broken markup, of which GTK would warn, and a warning ends the test. */
static void record(const char *name) {
  g_autofree char *built = em_test_build_path("tests/app/indexer"), *program = em_test_path("<b>&'index");
  g_assert_true(symlink(built, program) == 0 || errno == EEXIST);
  g_auto(EmTestRun) run =
      em_test_run("record", "--name", name, "--interval=0.1", "--duration=1.5", "--call-graph=dwarf",
                  "--collect=cpu,memory,io,switches,syscalls,samples,off-cpu,sched", "--", program);
  g_assert_cmpint(run.status, ==, 0);
}

static gpointer ask_password(gpointer unused) {
  return em_ask_in_dialog("board", EM_ASK_SECRET, "me@board's password: ", &(EmProgress){0});
}

static void test_empty(void) {
  if (!em_driver_is_possible())
    return;
  GtkWindow *window = open_window();
  GtkWidget *root = GTK_WIDGET(window);
  stop(window, "welcome");
  open_menus(window, root, "welcome");
  const struct {
    const char *action;
    GType type;
  } dialogs[] = {{"task.new", EM_TYPE_TASK_DIALOG},    {"node.add", ADW_TYPE_WINDOW},
                 {"win.merge", ADW_TYPE_WINDOW},       {"app.preferences", ADW_TYPE_PREFERENCES_WINDOW},
                 {"app.about", ADW_TYPE_ABOUT_WINDOW}, {"win.show-help-overlay", GTK_TYPE_SHORTCUTS_WINDOW}};
  for (guint i = 0; i < G_N_ELEMENTS(dialogs); i++) {
    g_assert_true(gtk_widget_activate_action(root, dialogs[i].action, NULL));
    visit_dialog(dialogs[i].type, dialogs[i].action);
  }
  gtk_widget_activate_action(root, "task.new", NULL);
  GtkWindow *dialog = em_driver_focus(EM_TYPE_TASK_DIALOG);
  gtk_widget_activate_action(GTK_WIDGET(dialog), "dialog.show-command", NULL);
  visit_dialog(g_type_from_name("EmCommandDialog"), "command");
  gtk_window_close(dialog);
  GThread *asking = g_thread_new("asking", ask_password, NULL);
  visit_dialog(ADW_TYPE_MESSAGE_DIALOG, "password");
  g_assert_null(g_thread_join(asking));
  gtk_widget_activate_action(root, "node.ask-removal", "s", "board");
  visit_dialog(ADW_TYPE_MESSAGE_DIALOG, "remove-node");
  em_window_open_file(EM_WINDOW(window), "/nonexistent/perf.data");
  em_wait_for(em_driver_find_label(root, _("Cannot Open the File")));
  stop(window, "failure");
  em_driver_close_window(EM_WINDOW(window));
}

static void test_task(void) {
  if (!em_driver_is_possible())
    return;
  record("before");
  record("<i>after &");
  GtkWindow *window = open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_driver_click_label(root, "<i>after &", 1);
  em_xdotool("mousemove 100 500");
  em_driver_find(EM_WINDOW(window), EM_TYPE_DOCUMENT_VIEW);
  visit_pages(window, "task");
  open_menus(window,
             gtk_widget_get_ancestor(em_find_mapped(root, GTK_TYPE_STACK_SWITCHER), ADW_TYPE_HEADER_BAR),
             "export");
  show_page(window, "cpu");
  em_driver_click_label(root, _("Filter"), 1);
  stop(window, "drawer");
  show_page(window, "query");
  gtk_widget_activate_action(em_driver_find(EM_WINDOW(window), EM_TYPE_QUERY_PAGE), "query.use", "s",
                             "SELECT * FROM frame");
  em_driver_find(EM_WINDOW(window), EM_TYPE_TABLE_VIEW);
  stop(window, "query-result");
  show_page(window, "compare");
  em_driver_click_label(root, _("Compare With"), 1);
  em_driver_click(em_driver_wait_for_text(root, "before · "), 1);
  em_xdotool("sleep 0.5");
  visit_page(window, GTK_WIDGET(em_window_view(EM_WINDOW(window))), "compared");
  gtk_widget_activate_action(root, "win.import-symbols", NULL);
  visit_dialog(ADW_TYPE_MESSAGE_DIALOG, "symbols");
  gtk_widget_activate_action(root, "task.ask-name", "x", (gint64)1);
  visit_dialog(ADW_TYPE_MESSAGE_DIALOG, "rename");

  gtk_widget_activate_action(root, "win.snapshot", "(sxb)", EM_LOCAL_NODE, (gint64)getpid(), TRUE);
  em_wait_for(em_driver_find_label(root, _("Threads")));
  stop(window, "snapshot");
  g_autoptr(GObject) here = g_list_model_get_item(em_window_load_nodes(EM_WINDOW(window)), 0);
  em_window_choose(EM_WINDOW(window), here);
  em_driver_find(EM_WINDOW(window), EM_TYPE_LIVE_PAGE);
  em_xdotool("sleep 1.5");
  visit_pages(window, "node");
  em_xdotool("key ctrl+f type test-tour");
  em_xdotool("sleep 0.5");
  em_driver_click_label(root, "test-tour", 1);
  visit_page(window, em_driver_find(EM_WINDOW(window), EM_TYPE_PROCESS_PANE), "process");

  gtk_widget_activate_action(root, "task.quick-look", NULL);
  em_driver_find(EM_WINDOW(window), EM_TYPE_DOCUMENT_VIEW);
  look(window, "recording");
  const EmSource *run = em_window_source(EM_WINDOW(window));
  gtk_widget_activate_action(root, "task.stop", "x", run->task_id);
  em_wait_for(!em_source_is_running(run));
  em_driver_close_window(EM_WINDOW(window));
}

/* With the keys alone: an item of a lane, a box over lanes, and a range of a chart. */
static void test_keys(void) {
  if (!em_driver_is_possible())
    return;
  GtkWindow *window = open_window();
  g_autofree char *path = em_test_write(
      "trace.txt",
      "a-1 (1) [000] .... 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=busy next_pid=2 next_prio=120\n"
      "busy-2 (2) [000] .... 2.000000: sched_switch: prev_comm=busy prev_pid=2 prev_prio=120 prev_state=S ==> next_comm=a next_pid=1 next_prio=120\n",
      -1);
  em_xdotool("mousemove 1500 900");
  em_window_open_file(EM_WINDOW(window), path);
  GtkWidget *lanes = em_driver_find(EM_WINDOW(window), EM_TYPE_TIMELINE);
  EmDocument *document = em_document_view_document(em_window_view(EM_WINDOW(window)));
  const int rows_up = (gtk_widget_get_height(lanes) / 2 - EM_TIMELINE_RULER - 4) / 10;
  em_xdotool("key Right key --repeat %d Up key Return", rows_up);
  em_driver_wait_for_text(GTK_WIDGET(window), "busy");
  stop(window, "keys-item");
  gtk_widget_grab_focus(lanes);
  em_xdotool("key Right key --repeat %d Up", rows_up);
  em_xdotool("key Home keydown Shift_L key --repeat 20 Right key --repeat 9 Down keyup Shift_L");
  em_wait_for(em_selection_has_box(em_document_selection(document)));
  const EmRange range = em_document_selection(document)->range;
  g_assert_cmpint(range.from, ==, EM_SECOND);
  g_assert_cmpfloat_with_epsilon((double)(range.to - range.from) / EM_SECOND,
                                 200.0 / (gtk_widget_get_width(lanes) - EM_TIMELINE_NAMES), 0.01);
  await_rest(window);
  visit_tabs(window, "keys-box");
  em_driver_close_window(EM_WINDOW(window));
}

/* What every recording has is left to test_task(). */
static void visit_own_page(GtkWindow *window, GtkWidget *page, const char *name) {
  if (g_str_has_suffix(name, "-compare") || g_str_has_suffix(name, "-query"))
    return;
  if (!g_str_has_suffix(name, "-timeline"))
    stop(window, name);
  if (g_str_has_suffix(name, "-overview"))
    scroll_through(window, page, name);
  visit_tabs(window, name);
}

static void test_files(void) {
  g_auto(GStrv) paths = g_strsplit(g_getenv("EM_TOUR_FILES"), ":", -1);
  GtkWindow *window = open_window();
  for (char **path = paths; *path; path++) {
    g_autofree char *name = g_path_get_basename(*path);
    em_window_open_file(EM_WINDOW(window), *path);
    GtkWidget *view = em_driver_find(EM_WINDOW(window), EM_TYPE_DOCUMENT_VIEW);
    turn_pages(window, em_document_view_pages(EM_DOCUMENT_VIEW(view)), name, visit_own_page);
  }
  em_driver_close_window(EM_WINDOW(window));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_autofree char *catalogues = em_test_build_path("locale");
  em_init_locale();
  bindtextdomain(GETTEXT_PACKAGE, catalogues);
  g_test_add_func("/tour/empty", test_empty);
  g_test_add_func("/tour/task", test_task);
  g_test_add_func("/tour/keys", test_keys);
  if (g_getenv("EM_TOUR_FILES"))
    g_test_add_func("/tour/files", test_files);
  return g_test_run();
}
