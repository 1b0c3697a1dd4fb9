#include "import/symbol-paths.h"

#include "base/cursor.h"
#include "base/output.h"
#include "base/paths.h"
#include "base/preferences.h"

#include <stdlib.h>

/* The list's paths each end with a NUL. NULL for a pipe. */
static char *list_for(const char *path) {
  g_autofree char *real = g_str_equal(path, "-") ? NULL : realpath(path, NULL);
  g_autofree char *digest = real ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1) : NULL;
  return real ? g_strdup_printf("%s/emberline/symbol-paths/%.32s", g_get_user_data_dir(), digest) : NULL;
}

static void add_once(GPtrArray *paths, char *path) {
  if (g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
    g_free(path);
  else
    g_ptr_array_add(paths, path);
}

static void read_list(const char *list, GPtrArray *paths) {
  g_autofree char *text = NULL;
  gsize size = 0;
  if (list && g_file_get_contents(list, &text, &size, NULL))
    for (EmCursor cursor = em_cursor(text, size); em_cursor_left(&cursor);)
      add_once(paths, em_span_dup(em_cursor_string(&cursor)));
}

void em_symbol_paths_apply(const char *path, EmFinder *finder, EmProgress *progress) {
  g_autofree char *list = list_for(path);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  g_auto(EmPreferences) preferences = em_preferences_load();
  read_list(list, paths);
  for (char **folder = preferences.symbol_folders; *folder; folder++)
    add_once(paths, g_strdup(*folder));
  for (guint i = 0; i < paths->len; i++)
    em_finder_add(finder, g_ptr_array_index(paths, i), progress);
}

gboolean em_symbol_paths_keep(const char *path, const char *const *files_or_folders, GError **error) {
  g_autofree char *list = list_for(path), *data = em_path_of_folder(g_get_user_data_dir(), error);
  if (!data || !list)
    return data != NULL;
  g_autofree char *folder = g_path_get_dirname(list);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  for (; *files_or_folders; files_or_folders++)
    add_once(paths, g_canonicalize_filename(*files_or_folders, NULL));
  read_list(list, paths);
  g_mkdir_with_parents(folder, 0700);
  g_autoptr(EmOutput) output = em_output_open(list, 0600, error);
  for (guint i = 0; output && i < paths->len; i++)
    fwrite(g_ptr_array_index(paths, i), 1, strlen(g_ptr_array_index(paths, i)) + 1, output->stream);
  return output && em_output_commit(output, error);
}
