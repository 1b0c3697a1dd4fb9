/* The user's preferences, which the window and the command line share. They are a key file in
 * $XDG_CONFIG_HOME/emberline, read anew at each use, so any thread may ask. */
#pragma once

#include <glib.h>

#define EM_CACHE_GIGABYTES_MAX 1000

typedef struct {
  char **symbol_folders;    /* Searched for every file that is opened. Never NULL. */
  gboolean uses_debuginfod; /* If any server is named. */
  char *debuginfod_servers; /* For when DEBUGINFOD_URLS names none. Never NULL. */
  guint cache_gigabytes;
} EmPreferences;

EmPreferences em_preferences_load(void);
gboolean em_preferences_save(const EmPreferences *preferences, GError **error);
void em_preferences_clear(EmPreferences *preferences);
/* Hands the servers to elfutils, which reads only the environment. Call it before any thread starts. */
void em_preferences_export_servers(void);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmPreferences, em_preferences_clear)
