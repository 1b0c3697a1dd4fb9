#include "symbols/debuginfod.h"

#include "base/error.h"
#include "base/preferences.h"
#include "symbols/symbol-table.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

typedef struct Client Client;
typedef int (*Find)(Client *client, const char *build_id, int size_or_0_for_text, char **path);

typedef struct {
  Client *(*begin)(void);
  void (*end)(Client *client);
  Find find[2]; /* By EmDebuginfodFile. */
  void (*set_progress)(Client *client, int (*is_cancelled)(Client *client, long done, long total));
  void (*set_data)(Client *client, void *data);
  void *(*get_data)(Client *client);
} Library;

/* It brings curl and TLS with it, which no other command should pay for. */
static gpointer load(gpointer unused) {
  static Library library;
  void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  if (!handle)
    return NULL;
  library =
      (Library){dlsym(handle, "debuginfod_begin"),
                dlsym(handle, "debuginfod_end"),
                {dlsym(handle, "debuginfod_find_debuginfo"), dlsym(handle, "debuginfod_find_executable")},
                dlsym(handle, "debuginfod_set_progressfn"),
                dlsym(handle, "debuginfod_set_user_data"),
                dlsym(handle, "debuginfod_get_user_data")};
  return library.get_data ? &library : NULL; /* The newest of them. */
}

static const Library *get_library(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, load, NULL);
}

gboolean em_debuginfod_is_on(void) {
  const char *urls = g_getenv("DEBUGINFOD_URLS");
  g_auto(EmPreferences) preferences = em_preferences_load();
  return urls && urls[strspn(urls, " ")] && preferences.uses_debuginfod;
}

gboolean em_debuginfod_is_installed(void) {
  return get_library() != NULL;
}

static int is_cancelled(Client *client, long done, long total) {
  return em_progress_is_cancelled(get_library()->get_data(client));
}

char *em_debuginfod_fetch(const char *build_id, EmDebuginfodFile kind, EmProgress *progress, GError **error) {
  const Library *library = em_debuginfod_is_on() && em_is_build_id(build_id) ? get_library() : NULL;
  Client *client = library ? library->begin() : NULL;
  if (!client)
    return NULL;
  char *path = NULL;
  library->set_data(client, progress);
  library->set_progress(client, is_cancelled);
  const int result = library->find[kind](client, build_id, 0, &path);
  library->end(client);
  if (result >= 0)
    close(result);
  else if (em_progress_is_cancelled(progress))
    em_fail(error, EM_ERROR_CANCELLED, _("it was cancelled"));
  else if (result != -ENOENT && result != -EFBIG)
    em_fail(error, EM_ERROR_INPUT, _("the servers in DEBUGINFOD_URLS cannot be asked (%s)"),
            g_strerror(-result));
  return result >= 0 ? path : NULL;
}
