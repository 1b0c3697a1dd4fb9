#include "symbols/finder.h"

#include "base/text.h"
#include "base/units.h"
#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <unistd.h>

struct EmFinder {
  const EmFileProvider *provider;
  GArray *given;
  GPtrArray *roots; /* What to put before a path; the first is empty. */
};

typedef struct {
  const EmFinder *finder;
  EmModuleFiles *files;
  char *build_id;         /* What a file has to have, or NULL for anything. */
  gboolean is_supplement; /* What is sought. */
  const guint32 *checksum;
} Search;

EmFinder *em_finder_new(const EmFileProvider *provider) {
  EmFinder *finder = g_new(EmFinder, 1);
  *finder = (EmFinder){provider, em_given_files_new(), g_ptr_array_new_with_free_func(g_free)};
  g_ptr_array_add(finder->roots, g_strdup(""));
  return finder;
}

void em_finder_free(EmFinder *finder) {
  g_array_unref(finder->given);
  g_ptr_array_unref(finder->roots);
  g_free(finder);
}

void em_finder_add(EmFinder *finder, const char *file_or_folder, EmProgress *progress) {
  em_given_files_add(finder->given, file_or_folder, progress);
}

const GArray *em_finder_given(const EmFinder *finder) {
  return finder->given;
}

/* A container may have this machine's root with other mounts on it, so both tell it apart. */
static char *identify_root(const char *root) {
  g_autofree char *mounts = g_strdup_printf("%.*s/ns/mnt", (int)(strrchr(root, '/') - root), root);
  struct stat folder, namespace;
  if (stat(root, &folder) != 0 || stat(mounts, &namespace) != 0)
    return NULL;
  return g_strdup_printf("%lu %lu %lu", (gulong)folder.st_dev, (gulong)folder.st_ino,
                         (gulong) namespace.st_ino);
}

void em_finder_add_container(EmFinder *finder, gint64 pid) {
  const EmLabel root = em_label("/proc/%" G_GINT64_FORMAT "/root", pid);
  g_autofree char *identity = identify_root(root.text);
  for (guint i = 0; identity && i < finder->roots->len; i++) {
    g_autofree char *known = identify_root(i ? g_ptr_array_index(finder->roots, i) : "/proc/self/root");
    if (g_strcmp0(known, identity) == 0)
      return;
  }
  if (identity)
    g_ptr_array_add(finder->roots, g_strdup(root.text));
}

/* The CRC-32 of a debug link. */
static guint32 checksum_of(Elf *elf) {
  guint32 table[256], sum = G_MAXUINT32;
  for (guint32 i = 0; i < G_N_ELEMENTS(table); i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++)
      table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
  }
  size_t size = 0;
  const guint8 *bytes = (const guint8 *)elf_rawfile(elf, &size);
  for (size_t i = 0; i < size; i++)
    sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
  return ~sum;
}

static EmElfDetail best_detail(const EmModuleFiles *files) {
  return MAX(em_elf_detail(files->binary), em_elf_detail(files->debug));
}

static gboolean is_done(const Search *search) {
  const EmModuleFiles *files = search->files;
  return search->is_supplement ? files->supplement != NULL
                               : files->binary && best_detail(files) == EM_DETAIL_LINES;
}

static void keep(Elf **slot, char **path_slot, Elf *elf, const char *path) {
  elf_end(*slot);
  g_free(*path_slot);
  *slot = elf;
  *path_slot = g_strdup(path);
}

/* Keeps the file if it is the right build, and has something that is still missing. */
static void try_file(Search *search, const EmFileProvider *provider, const char *path) {
  EmModuleFiles *files = search->files;
  const int fd = is_done(search) ? -1 : provider->open_file(provider, path);
  g_autoptr(Elf) elf = em_elf_open(fd);
  if (fd >= 0 && !elf && !files->damaged_path)
    files->damaged_path = g_strdup(path);
  if (!elf)
    return;
  g_autofree char *build_id = em_elf_build_id(elf);
  if (search->build_id ? !em_build_id_matches(search->build_id, build_id)
                       : search->checksum && checksum_of(elf) != *search->checksum) {
    files->status = EM_SYMBOLS_OTHER_BUILD;
    return;
  }
  g_free(search->build_id);
  search->build_id = g_steal_pointer(&build_id); /* Without the padding that old perf adds. */
  if (search->is_supplement)
    keep(&files->supplement, &files->supplement_path, g_steal_pointer(&elf), path);
  else if (!files->binary && em_elf_has_code(elf))
    keep(&files->binary, &files->binary_path, g_steal_pointer(&elf), path);
  else if (em_elf_detail(elf) > best_detail(files))
    keep(&files->debug, &files->debug_path, g_steal_pointer(&elf), path);
}

/* These two take `path`. */
static void try_local(Search *search, char *path) {
  try_file(search, &em_local_files, path);
  g_free(path);
}

static void try_recorded(Search *search, char *path) {
  const EmFinder *finder = search->finder;
  try_file(search, finder->provider, path);
  for (guint i = 1; i < finder->roots->len && search->build_id && path[0] == '/'; i++)
    try_local(search, g_strconcat(g_ptr_array_index(finder->roots, i), path, NULL));
  g_free(path);
}

static void try_given(Search *search) {
  const GArray *given = search->finder->given;
  for (guint i = 0; i < given->len && search->build_id; i++) {
    const EmGivenFile *file = &g_array_index(given, EmGivenFile, i);
    if (em_build_id_matches(search->build_id, file->build_id))
      try_file(search, &em_local_files, file->path);
  }
}

/* The given file whose path ends most like `path`, or NULL. */
static const char *find_namesake(const EmFinder *finder, const char *path, EmGivenKind kind) {
  const char *best = NULL;
  for (guint i = 0, most = 0; i < finder->given->len; i++) {
    const EmGivenFile *file = &g_array_index(finder->given, EmGivenFile, i);
    const guint likeness = file->kind == kind ? em_given_file_likeness(file, path) : 0;
    best = likeness > most ? file->path : best;
    most = MAX(most, likeness);
  }
  return best;
}

static char *in_perf_cache(const char *build_id, const char *name) {
  return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), build_id, build_id + 2, name);
}

static char *in_debuginfod_cache(const char *build_id, const char *name) {
  const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
  g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
  g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
  g_autofree char *path = g_build_filename(chosen                                 ? chosen
                                           : g_file_test(old, G_FILE_TEST_IS_DIR) ? old
                                                                                  : usual,
                                           build_id, name, NULL);
  struct stat status; /* An empty file says that no server has it. */
  return stat(path, &status) == 0 && status.st_size ? g_canonicalize_filename(path, NULL) : g_strdup("");
}

static void try_by_build_id(Search *search) {
  if (!em_is_build_id(search->build_id))
    return;
  g_autofree char *id = g_strdup(search->build_id);
  try_recorded(search, g_strdup_printf(EM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
  try_local(search, in_perf_cache(id, "elf"));
  try_local(search, in_perf_cache(id, "vdso"));
  try_local(search, in_perf_cache(id, "debug"));
  try_local(search, g_strdup_printf("%s/emberline/symbols/%s.elf", g_get_user_cache_dir(), id));
  try_local(search, g_strdup_printf("%s/emberline/symbols/%s.debug.elf", g_get_user_cache_dir(), id));
  try_local(search, in_debuginfod_cache(id, "executable"));
  try_local(search, in_debuginfod_cache(id, "debuginfo"));
}

static void try_debug_link(Search *search, const char *recorded_path) {
  guint32 checksum = 0;
  const char *name = search->files->binary ? dwelf_elf_gnu_debuglink(search->files->binary, &checksum) : NULL;
  if (!name)
    return;
  search->checksum = &checksum;
  const char *namesake = search->build_id ? NULL : find_namesake(search->finder, name, EM_GIVEN_ELF);
  if (namesake)
    try_file(search, &em_local_files, namesake);
  const char *paths[] = {search->files->binary_path, recorded_path};
  for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autofree char *folder = g_path_get_dirname(paths[i]);
    try_recorded(search, g_build_filename(folder, name, NULL));
    try_recorded(search, g_build_filename(folder, ".debug", name, NULL));
    try_recorded(search, g_build_filename(EM_DEBUG_FOLDER, folder, name, NULL));
  }
  search->checksum = NULL;
}

Elf *em_module_files_dwarf(const EmModuleFiles *files, const char **path) {
  const gboolean is_separate = em_elf_detail(files->debug) == EM_DETAIL_LINES;
  if (path)
    *path = is_separate ? files->debug_path : files->binary_path;
  return best_detail(files) != EM_DETAIL_LINES ? NULL : is_separate ? files->debug : files->binary;
}

static void find_supplement(const EmFinder *finder, EmModuleFiles *files) {
  const char *link = NULL, *path = NULL;
  Search search = {finder, files, em_elf_supplement(em_module_files_dwarf(files, &path), &link), TRUE};
  if (!search.build_id)
    return;
  /* A relative link starts from where the file really is, not from its entry under .build-id. */
  g_autofree char *real = realpath(path, NULL);
  g_autofree char *folder = g_path_get_dirname(real ? real : "/");
  try_given(&search);
  try_recorded(&search, g_canonicalize_filename(link, folder));
  try_by_build_id(&search);
  g_free(search.build_id);
}

EmModuleFiles *em_finder_find(const EmFinder *finder, const EmWantedFile *wanted) {
  EmModuleFiles *files = g_new0(EmModuleFiles, 1);
  Search search = {finder, files, g_strdup(wanted->build_id)};
  files->status = EM_SYMBOLS_NO_FILE;
  try_given(&search);
  if (wanted->build_id || wanted->is_vouched_for)
    try_recorded(&search, g_strdup(wanted->path));
  else if (g_file_test(wanted->path, G_FILE_TEST_EXISTS))
    files->status = EM_SYMBOLS_OTHER_BUILD;
  const char *namesake =
      search.build_id || files->binary ? NULL : find_namesake(finder, wanted->path, EM_GIVEN_ELF);
  if ((files->is_matched_by_name = namesake != NULL))
    try_file(&search, &em_local_files, namesake);
  if (!wanted->build_id)
    try_given(&search);
  try_by_build_id(&search);
  if (search.build_id && wanted->path[0] == '/')
    try_recorded(&search, g_strconcat(EM_DEBUG_FOLDER, wanted->path, NULL));
  try_debug_link(&search, wanted->path);
  find_supplement(finder, files);
  g_free(search.build_id);
  if (files->binary || files->debug)
    files->status = EM_SYMBOLS_FOUND;
  return files;
}

void em_module_files_free(EmModuleFiles *files) {
  keep(&files->binary, &files->binary_path, NULL, NULL);
  keep(&files->debug, &files->debug_path, NULL, NULL);
  keep(&files->supplement, &files->supplement_path, NULL, NULL);
  g_free(files->damaged_path);
  g_free(files);
}

/* A runtime names its map after the pid that it has in its own namespace, which is the last of NSpid. */
static int open_contained_jit_map(gint64 pid) {
  g_autofree char *status = NULL;
  g_file_get_contents(em_label("/proc/%" G_GINT64_FORMAT "/status", pid).text, &status, NULL, NULL);
  const char *line = status ? strstr(status, "\nNSpid:") : NULL;
  EmSpan rest = em_span(line ? line + strlen("\nNSpid:") : ""), pids = em_span_take_until(&rest, '\n');
  gint64 own = 0;
  while (em_span_to_int(em_span_take_word(&pids), &own)) {
  }
  g_autofree char *path =
      g_strdup_printf("/proc/%" G_GINT64_FORMAT "/root/tmp/perf-%" G_GINT64_FORMAT ".map", pid, own);
  return em_local_files.open_file(&em_local_files, path);
}

int em_finder_open_jit_map(const EmFinder *finder, gint64 pid, gboolean is_local) {
  const EmLabel path = em_label("/tmp/perf-%" G_GINT64_FORMAT ".map", pid);
  const char *given = find_namesake(finder, em_text_basename(path.text), EM_GIVEN_JIT_MAP);
  const int contained = !given && is_local ? open_contained_jit_map(pid) : -1;
  return contained < 0 && (given || is_local)
             ? em_local_files.open_file(&em_local_files, given ? given : path.text)
             : contained;
}

int em_finder_open_kallsyms(const char *build_id) {
  g_autofree char *path = em_is_build_id(build_id) ? in_perf_cache(build_id, "kallsyms") : NULL;
  return path ? em_local_files.open_file(&em_local_files, path) : -1;
}
