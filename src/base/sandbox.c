#include "base/sandbox.h"

#include <string.h>

#define INFO_FILE "/.flatpak-info"

gboolean em_is_sandboxed(void) {
  return g_file_test(INFO_FILE, G_FILE_TEST_EXISTS);
}

char **em_host_command(const char *const *argv, const char *const *environment) {
  if (!em_is_sandboxed())
    return g_strdupv((char **)argv);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_auto(GStrv) own = g_get_environ();
  g_strv_builder_add_many(words, "flatpak-spawn", "--host", "--watch-bus", NULL);
  for (; environment && *environment; environment++) {
    g_autofree char *option = g_strconcat("--env=", *environment, NULL);
    if (!g_strv_contains((const char *const *)own, *environment))
      g_strv_builder_add(words, option);
  }
  g_strv_builder_addv(words, (const char **)argv);
  return g_strv_builder_end(words);
}

/* The runtime has the places of the system's own folders. */
char *em_path_from_host(const char *path) {
  static const char *const folders[] = {"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/"};
  for (guint i = 0; i < G_N_ELEMENTS(folders); i++)
    if (g_str_has_prefix(path, folders[i]) && em_is_sandboxed())
      return g_strconcat("/run/host", path, NULL);
  return g_strdup(path);
}

gboolean em_path_is_lent(const char *path) {
  g_autofree char *folder = g_build_filename(g_get_user_runtime_dir(), "doc/", NULL);
  return g_str_has_prefix(path, folder) ||
         g_str_has_prefix(path, "/run/flatpak/doc/"); /* A link leads there. */
}

char *em_path_for_host(const char *path) {
  g_autoptr(GKeyFile) info = g_key_file_new();
  g_autofree char *folder =
      g_str_has_prefix(path, "/app/") && g_key_file_load_from_file(info, INFO_FILE, G_KEY_FILE_NONE, NULL)
          ? g_key_file_get_string(info, "Instance", "app-path", NULL)
          : NULL;
  return folder ? g_strconcat(folder, path + strlen("/app"), NULL) : g_strdup(path);
}
