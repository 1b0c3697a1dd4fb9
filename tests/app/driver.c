#include "tests/app/driver.h"

#include "app/application.h"
#include "widgets/parts.h"

#include <gdk/x11/gdkx.h>

static AdwApplication *application;

gboolean em_driver_is_possible(void) {
  if (!gtk_is_initialized())
    gdk_set_allowed_backends("x11");
  if (application || gtk_init_check())
    return TRUE;
  g_test_skip("There is no X display; run the tests through tests/run.");
  return FALSE;
}

void em_driver_save_picture(GtkWidget *window, const char *path) {
  g_autoptr(GdkPaintable) paintable = gtk_widget_paintable_new(window);
  GtkSnapshot *snapshot = gtk_snapshot_new();
  gdk_paintable_snapshot(paintable, snapshot, gdk_paintable_get_intrinsic_width(paintable),
                         gdk_paintable_get_intrinsic_height(paintable));
  g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(snapshot);
  g_autoptr(GdkTexture) texture =
      node ? gsk_renderer_render_texture(gtk_native_get_renderer(GTK_NATIVE(window)), node, NULL) : NULL;
  if (texture)
    g_assert_true(gdk_texture_save_to_png(texture, path));
}

void em_driver_spin(gint64 deadline, const char *what) {
  if (g_get_monotonic_time() > deadline) {
    GtkWindow *window = application ? gtk_application_get_active_window(GTK_APPLICATION(application)) : NULL;
    if (window)
      em_driver_save_picture(GTK_WIDGET(window), g_test_get_filename(G_TEST_BUILT, "gave-up.png", NULL));
    g_error("Gave up waiting for %s", what);
  }
  if (!g_main_context_iteration(NULL, FALSE))
    g_usleep(2000);
}

static void settle(void) {
  const gint64 until = g_get_monotonic_time() + 120 * G_TIME_SPAN_MILLISECOND;
  gdk_display_sync(gdk_display_get_default());
  em_wait_for(g_get_monotonic_time() > until);
}

void em_xdotool(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *words = g_strdup_vprintf(format, arguments),
                  *command = g_strconcat("xdotool ", words, NULL);
  va_end(arguments);
  g_auto(GStrv) argv = NULL;
  g_assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
  g_autoptr(GSubprocess) process =
      g_subprocess_newv((const char *const *)argv, G_SUBPROCESS_FLAGS_NONE, NULL);
  g_assert_nonnull(process);
  em_wait_for(!g_subprocess_get_identifier(process));
  g_assert_true(g_subprocess_get_successful(process));
  settle();
}

static gulong id_of(GtkWidget *widget) {
  return gdk_x11_surface_get_xid(gtk_native_get_surface(gtk_widget_get_native(widget)));
}

GtkWindow *em_driver_find_window(GType type) {
  g_autoptr(GList) windows = gtk_window_list_toplevels();
  for (const GList *link = windows; link; link = link->next)
    if (G_TYPE_CHECK_INSTANCE_TYPE(link->data, type) && gtk_widget_get_mapped(link->data) &&
        gtk_widget_get_width(link->data) > 0)
      return link->data;
  return NULL;
}

GtkWindow *em_driver_focus(GType type) {
  em_wait_for(em_driver_find_window(type));
  GtkWindow *window = em_driver_find_window(type);
  settle();
  em_xdotool("windowfocus %lu", id_of(GTK_WIDGET(window)));
  em_wait_for(gtk_window_is_active(window));
  return window;
}

GtkApplication *em_driver_application(void) {
  if (!application) {
    application = em_application_new(TRUE);
    g_assert_true(g_application_register(G_APPLICATION(application), NULL, NULL));
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-recent-files-enabled",
                 FALSE, NULL);
  }
  return GTK_APPLICATION(application);
}

EmWindow *em_driver_open_window(void) {
  gtk_window_present(GTK_WINDOW(em_window_new(em_driver_application())));
  return EM_WINDOW(em_driver_focus(EM_TYPE_WINDOW));
}

void em_driver_close_window(EmWindow *window) {
  gtk_window_close(GTK_WINDOW(window));
  em_wait_for(!em_driver_find_window(EM_TYPE_WINDOW));
  settle();
}

void em_driver_point(GtkWidget *widget, double x, double y) {
  double left = 0, top = 0;
  gtk_native_get_surface_transform(gtk_widget_get_native(widget), &left, &top);
  g_assert_true(
      gtk_widget_translate_coordinates(widget, GTK_WIDGET(gtk_widget_get_native(widget)), x, y, &x, &y));
  const int scale = gtk_widget_get_scale_factor(widget);
  em_xdotool("mousemove --window %lu %d %d", id_of(widget), (int)(left + x) * scale, (int)(top + y) * scale);
}

void em_driver_click(GtkWidget *widget, int button) {
  em_driver_point(widget, gtk_widget_get_width(widget) / 2.0, gtk_widget_get_height(widget) / 2.0);
  em_xdotool("click %d", button);
}

void em_driver_drag(GtkWidget *widget, double from_x, double to_x, double y) {
  em_driver_point(widget, from_x, y);
  em_xdotool("mousedown 1");
  em_driver_point(widget, (from_x + to_x) / 2, y);
  em_driver_point(widget, to_x, y);
  em_xdotool("mouseup 1");
}

static GtkWidget *find_label(GtkWidget *root, const char *text, gboolean is_whole) {
  g_autoptr(GQueue) waiting = g_queue_new();
  for (GtkWidget *widget = root; widget; widget = g_queue_pop_head(waiting)) {
    if (!gtk_widget_get_mapped(widget) || gtk_widget_get_width(widget) == 0)
      continue;
    const char *own = GTK_IS_LABEL(widget)         ? gtk_label_get_text(GTK_LABEL(widget))
                      : GTK_IS_INSCRIPTION(widget) ? gtk_inscription_get_text(GTK_INSCRIPTION(widget))
                                                   : NULL;
    if (own && (is_whole ? g_str_equal(own, text) : strstr(own, text) != NULL))
      return widget;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
      g_queue_push_tail(waiting, child);
  }
  return NULL;
}

GtkWidget *em_driver_find_label(GtkWidget *root, const char *text) {
  return find_label(root, text, TRUE);
}

GtkWidget *em_driver_wait_for_text(GtkWidget *root, const char *part) {
  for (const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
       !find_label(root, part, FALSE);)
    em_driver_spin(deadline, part);
  return find_label(root, part, FALSE);
}

void em_driver_click_label(GtkWidget *root, const char *text, int clicks) {
  em_wait_for(em_driver_find_label(root, text));
  settle();
  em_wait_for(em_driver_find_label(root, text));
  GtkWidget *label = em_driver_find_label(root, text);
  em_driver_point(label, gtk_widget_get_width(label) / 2.0, gtk_widget_get_height(label) / 2.0);
  em_xdotool("click --repeat %d --delay 40 1", clicks);
}

void em_driver_choose_file(const char *path) {
  GtkWindow *dialog = em_driver_focus(GTK_TYPE_FILE_CHOOSER_DIALOG);
  g_autofree char *quoted = g_shell_quote(path);
  em_xdotool("key %s", gtk_file_chooser_get_action(GTK_FILE_CHOOSER(dialog)) != GTK_FILE_CHOOSER_ACTION_SAVE
                           ? "ctrl+l"
                           : "ctrl+a");
  em_xdotool("type %s", quoted);
  /* The dialog ignores Return until it has looked at the folder, and one too many would go to the next
   * window. */
  em_xdotool("sleep 0.5");
  for (int tries = 0; tries < 10 && em_driver_find_window(GTK_TYPE_FILE_CHOOSER_DIALOG); tries++) {
    const gint64 until = g_get_monotonic_time() + 2 * G_TIME_SPAN_SECOND;
    em_xdotool("key Return");
    em_wait_for(!em_driver_find_window(GTK_TYPE_FILE_CHOOSER_DIALOG) || g_get_monotonic_time() > until);
  }
  g_assert_null(em_driver_find_window(GTK_TYPE_FILE_CHOOSER_DIALOG));
  em_driver_focus(EM_TYPE_WINDOW);
}

GtkWidget *em_driver_find(EmWindow *window, GType type) {
  GtkWidget *root = GTK_WIDGET(window);
  em_wait_for(em_find_mapped(root, type) && gtk_widget_get_width(em_find_mapped(root, type)) > 0);
  GtkWidget *view = em_find_mapped(root, EM_TYPE_DOCUMENT_VIEW);
  em_wait_for(!view || !em_document_is_busy(em_document_view_document(EM_DOCUMENT_VIEW(view))));
  settle();
  return em_find_mapped(root, type);
}
