#include "base/preferences.h"

#include "base/paths.h"

#define FILE_NAME "preferences.ini"
#define USUAL_CACHE_GIGABYTES 4

static GKeyFile *load_keys(void) {
  g_autofree char *path = g_build_filename(g_get_user_config_dir(), "emberline", FILE_NAME, NULL);
  GKeyFile *keys = g_key_file_new();
  g_key_file_load_from_file(keys, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
  return keys;
}

EmPreferences em_preferences_load(void) {
  g_autoptr(GKeyFile) keys = load_keys();
  char **folders = g_key_file_get_string_list(keys, "symbols", "folders", NULL, NULL);
  char *servers = g_key_file_get_string(keys, "debuginfod", "servers", NULL);
  const int gigabytes = g_key_file_get_integer(keys, "cache", "gigabytes", NULL);
  return (EmPreferences){folders ? folders : g_new0(char *, 1),
                         !g_key_file_get_boolean(keys, "debuginfod", "off", NULL),
                         servers ? servers : g_strdup(""),
                         gigabytes > 0 ? MIN(gigabytes, EM_CACHE_GIGABYTES_MAX) : USUAL_CACHE_GIGABYTES};
}

gboolean em_preferences_save(const EmPreferences *preferences, GError **error) {
  g_autoptr(GKeyFile) keys = load_keys();
  g_autofree char *folder = em_path_of_folder(g_get_user_config_dir(), error),
                  *path = folder ? g_build_filename(folder, FILE_NAME, NULL) : NULL;
  g_key_file_set_string_list(keys, "symbols", "folders", (const char *const *)preferences->symbol_folders,
                             g_strv_length(preferences->symbol_folders));
  g_key_file_set_boolean(keys, "debuginfod", "off", !preferences->uses_debuginfod);
  g_key_file_set_string(keys, "debuginfod", "servers", preferences->debuginfod_servers);
  g_key_file_set_integer(keys, "cache", "gigabytes", (int)preferences->cache_gigabytes);
  return path && g_key_file_save_to_file(keys, path, error);
}

void em_preferences_clear(EmPreferences *preferences) {
  g_strfreev(preferences->symbol_folders);
  g_free(preferences->debuginfod_servers);
}

void em_preferences_export_servers(void) {
  g_auto(EmPreferences) preferences = em_preferences_load();
  const char *named = g_getenv("DEBUGINFOD_URLS");
  if (*preferences.debuginfod_servers && (!named || !*named))
    g_setenv("DEBUGINFOD_URLS", preferences.debuginfod_servers, TRUE);
}
