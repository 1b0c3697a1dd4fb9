#include "import/symbol-cache.h"

#include "base/paths.h"
#include "import/cache.h"
#include "symbols/elf-symbols.h"

#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".elf"

static char *entry_for(const char *build_id, gboolean has_symbols) {
  g_autofree char *cache = em_path_of_folder(g_get_user_cache_dir(), NULL);
  g_autofree char *folder = cache ? g_build_filename(cache, "symbols", NULL) : NULL;
  if (!folder || g_mkdir_with_parents(folder, 0700) != 0)
    return NULL;
  return g_strdup_printf("%s/%s%s" SUFFIX, folder, build_id, has_symbols ? ".debug" : "");
}

static int open_build(const char *path, const char *build_id, gboolean wants_symbols) {
  const int fd = path ? em_local_files.open_file(&em_local_files, path) : -1;
  if (em_elf_inspect(fd, build_id) >= (wants_symbols ? EM_ELF_WITH_SYMBOLS : EM_ELF_STRIPPED))
    return fd;
  if (fd >= 0)
    close(fd);
  return -1;
}

int em_symbol_cache_open(const char *path, const char *build_id, gboolean wants_symbols) {
  g_autofree char *debug_file =
      g_strdup_printf(EM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
  int fd = open_build(wants_symbols ? debug_file : path, build_id, wants_symbols);
  if (fd >= 0)
    return fd;
  g_autofree char *entry = entry_for(build_id, wants_symbols);
  if ((fd = open_build(entry, build_id, wants_symbols)) >= 0)
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
  return fd;
}

EmOutput *em_symbol_cache_begin(const char *build_id, gboolean has_symbols) {
  g_autofree char *entry = entry_for(build_id, has_symbols);
  EmOutput *output = entry ? em_output_open_named(entry, NULL) : NULL;
  return output ? output : em_cache_open_passing(NULL);
}

int em_symbol_cache_commit(EmOutput *output, const char *build_id, gboolean has_symbols) {
  const int fd = fflush(output->stream) == 0 && !ferror(output->stream)
                     ? open_build(output->temporary, build_id, has_symbols)
                     : -1;
  if (fd >= 0 && g_str_has_suffix(output->path, SUFFIX) && em_output_commit(output, NULL))
    em_cache_trim(output->path, EM_SYMBOL_CACHE_BYTES);
  return fd;
}
