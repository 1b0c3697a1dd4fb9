#include "base/paths.h"

#include "base/error.h"
#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

/* `name` beside the running program, as in the build tree, or else in a folder of the installation. */
static char *find_installed(const char *folder_from_prefix, const char *name) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(program ? program : "");
  g_autofree char *beside = g_build_filename(folder, name, NULL);
  if (g_file_test(beside, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&beside);
  static const char *const homes[] = {"/" EM_HELPER_DIR, "/" EM_BIN_DIR};
  for (guint i = 0; i < G_N_ELEMENTS(homes); i++) {
    if (g_str_has_suffix(folder, homes[i])) {
      folder[strlen(folder) - strlen(homes[i])] = '\0';
      return g_build_filename("/", folder, folder_from_prefix, name, NULL);
    }
  }
  return g_build_filename(EM_PREFIX, folder_from_prefix, name, NULL);
}

void em_init_locale(void) {
  g_autofree char *catalogues = find_installed(EM_DATA_DIR, "locale");
  setlocale(LC_ALL, "");
  bindtextdomain(GETTEXT_PACKAGE, catalogues);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  textdomain(GETTEXT_PACKAGE);
}

static const char *helper_folder;

void em_path_set_helper_folder(const char *folder) {
  helper_folder = folder;
}

char *em_path_of_helper(const char *name) {
  return helper_folder ? g_build_filename(helper_folder, name, NULL) : find_installed(EM_HELPER_DIR, name);
}

char *em_path_of_folder(const char *base, GError **error) {
  g_autofree char *folder = g_build_filename(base, "emberline", NULL);
  if (g_mkdir_with_parents(folder, 0700) == 0)
    return g_steal_pointer(&folder);
  em_fail(error, EM_ERROR_OUTPUT, _("Cannot create the folder “%s”: %s."), folder, g_strerror(errno));
  return NULL;
}

int em_open_scratch_file(void) {
  g_autofree char *folder = em_path_of_folder(g_get_user_cache_dir(), NULL);
  g_autofree char *path = g_build_filename(folder ? folder : g_get_tmp_dir(), "scratch-XXXXXX", NULL);
  const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
  if (fd >= 0)
    unlink(path);
  return fd;
}

gboolean em_path_is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}
