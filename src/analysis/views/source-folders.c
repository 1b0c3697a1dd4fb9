#include "analysis/views/source-folders.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"

#define FILE_NAME "source-folders.ini"
#define MOST_MOVES 100

/* Without "." and "..", so that no end of it leads out of a folder. A relative path stays one. */
static char *simplify(const char *recorded) {
  g_autofree char *absolute = g_canonicalize_filename(recorded, "/");
  return g_strdup(g_path_is_absolute(recorded) ? absolute : absolute + 1);
}

/* A group for each move, the latest first. Paths are escaped as in URIs, since they need not be UTF-8. */
static GKeyFile *load(void) {
  g_autofree char *path = g_build_filename(g_get_user_data_dir(), "emberline", FILE_NAME, NULL);
  GKeyFile *moves = g_key_file_new();
  g_key_file_load_from_file(moves, path, G_KEY_FILE_NONE, NULL);
  return moves;
}

static char *get_path(GKeyFile *moves, const char *group, const char *key) {
  g_autofree char *escaped = g_key_file_get_value(moves, group, key, NULL);
  return g_uri_unescape_string(escaped, NULL);
}

static void append_move(GKeyFile *moves, const char *from, const char *to) {
  gsize count = 0;
  g_strfreev(g_key_file_get_groups(moves, &count));
  g_autofree char *group = g_strdup_printf("move %zu", count + 1),
                  *escaped_from = g_uri_escape_string(from, "/", TRUE),
                  *escaped_to = g_uri_escape_string(to, "/", TRUE);
  g_key_file_set_value(moves, group, "from", escaped_from);
  g_key_file_set_value(moves, group, "to", escaped_to);
}

/* NULL unless there is such a file. */
static char *find_in(const char *folder, const char *end) {
  g_autofree char *path = g_build_filename(folder, end, NULL);
  return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

char *em_source_folders_resolve(const char *recorded) {
  g_autoptr(GKeyFile) moves = load();
  g_auto(GStrv) groups = g_key_file_get_groups(moves, NULL);
  g_autofree char *simple = simplify(recorded);
  for (char **group = groups; *group; group++) {
    g_autofree char *from = get_path(moves, *group, "from"), *to = get_path(moves, *group, "to");
    if (!from || !to || g_path_is_absolute(from) != g_path_is_absolute(simple) ||
        !g_str_has_prefix(simple, from))
      continue;
    char *found = find_in(to, simple + strlen(from));
    if (found)
      return found;
  }
  return g_path_is_absolute(recorded) ? g_strdup(recorded) : NULL;
}

static gboolean remember(const char *new_from, const char *new_to, GError **error) {
  g_autoptr(GKeyFile) old = load(), moves = g_key_file_new();
  g_auto(GStrv) groups = g_key_file_get_groups(old, NULL);
  append_move(moves, new_from, new_to);
  for (guint i = 0; groups[i] && i + 1 < MOST_MOVES; i++) {
    g_autofree char *from = get_path(old, groups[i], "from"), *to = get_path(old, groups[i], "to");
    if (from && to && !(g_str_equal(from, new_from) && g_str_equal(to, new_to)))
      append_move(moves, from, to);
  }
  g_autofree char *folder = em_path_of_folder(g_get_user_data_dir(), error);
  g_autofree char *path = folder ? g_build_filename(folder, FILE_NAME, NULL) : NULL;
  return path && g_key_file_save_to_file(moves, path, error);
}

gboolean em_source_folders_add(const char *recorded, const char *folder, GError **error) {
  g_autofree char *simple = simplify(recorded), *to = g_canonicalize_filename(folder, NULL);
  for (const char *end = simple; *end; end += strcspn(end, "/")) {
    end += strspn(end, "/");
    g_autofree char *found = find_in(to, end), *from = g_strndup(simple, end - simple);
    if (found)
      return remember(from, to, error);
  }
  return em_fail(error, EM_ERROR_INPUT,
                 _("“%s” is not in “%s”. Choose the top folder of the source tree, or the file’s own."),
                 em_text_basename(simple), to);
}
