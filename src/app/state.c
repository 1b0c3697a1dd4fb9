#include "app/state.h"

#include "base/paths.h"

#define GROUP "window"

static char *find_file(void) {
  g_autofree char *folder = em_path_of_folder(g_get_user_state_dir(), NULL);
  return folder ? g_build_filename(folder, "window.ini", NULL) : NULL;
}

static GKeyFile *get_state(void) {
  static GKeyFile *state;
  if (state)
    return state;
  g_autofree char *path = find_file();
  state = g_key_file_new();
  if (path)
    g_key_file_load_from_file(state, path, G_KEY_FILE_NONE, NULL);
  return state;
}

int em_state_get(const char *key, int fallback) {
  const int value = g_key_file_get_integer(get_state(), GROUP, key, NULL);
  return value > 0 ? value : fallback;
}

void em_state_set(const char *key, int value) {
  g_key_file_set_integer(get_state(), GROUP, key, value);
}

char **em_state_get_list(const char *key) {
  char **list = g_key_file_get_string_list(get_state(), GROUP, key, NULL, NULL);
  return list ? list : g_new0(char *, 1);
}

void em_state_set_list(const char *key, char **list) {
  g_key_file_set_string_list(get_state(), GROUP, key, (const char *const *)list, g_strv_length(list));
}

void em_state_save(void) {
  g_autofree char *path = find_file();
  if (path)
    g_key_file_save_to_file(get_state(), path, NULL);
}

static int length_of(GtkPaned *paned) {
  return gtk_widget_get_size(GTK_WIDGET(paned), gtk_orientable_get_orientation(GTK_ORIENTABLE(paned)));
}

static void remember_pane(GtkPaned *paned, gpointer key) {
  if (length_of(paned) > 0)
    em_state_set(key, length_of(paned) - gtk_paned_get_position(paned) - 1);
}

/* The position counts from the start, so it can be set only once the pane has its size. */
static gboolean place_pane(GtkWidget *widget, GdkFrameClock *clock, gpointer key) {
  GtkPaned *paned = GTK_PANED(widget);
  if (length_of(paned) == 0)
    return G_SOURCE_CONTINUE;
  gtk_paned_set_position(paned, gtk_paned_get_position(paned));
  gtk_widget_set_size_request(gtk_paned_get_end_child(paned), 100, 100);
  g_signal_connect(paned, "unmap", G_CALLBACK(remember_pane), key);
  return G_SOURCE_REMOVE;
}

void em_state_keep_end_pane(GtkPaned *paned, const char *key, int fallback) {
  const int size = MIN(em_state_get(key, fallback), 2 * fallback);
  const gboolean is_vertical =
      gtk_orientable_get_orientation(GTK_ORIENTABLE(paned)) == GTK_ORIENTATION_VERTICAL;
  g_object_set(paned, "resize-end-child", FALSE, "shrink-start-child", FALSE, "shrink-end-child", FALSE,
               NULL);
  gtk_widget_set_size_request(gtk_paned_get_end_child(paned), is_vertical ? -1 : size,
                              is_vertical ? size : -1);
  gtk_widget_add_tick_callback(GTK_WIDGET(paned), place_pane, (gpointer)key, NULL);
}
