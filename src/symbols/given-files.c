#include "symbols/given-files.h"

#include "base/span.h"
#include "base/text.h"
#include "symbols/elf-file.h"
#include "symbols/provider.h"

#include <unistd.h>

static void clear_file(gpointer data) {
  EmGivenFile *file = data;
  g_free(file->path);
  g_free(file->build_id);
}

GArray *em_given_files_new(void) {
  GArray *files = g_array_new(FALSE, FALSE, sizeof(EmGivenFile));
  g_array_set_clear_func(files, clear_file);
  return files;
}

static EmGivenKind inspect(const char *path, char **build_id) {
  const char *name = em_text_basename(path);
  const int fd = em_local_files.open_file(&em_local_files, path);
  char magic[SELFMAG];
  if (fd < 0)
    return EM_GIVEN_UNREADABLE;
  if (!strstr(name, ".ko.") &&
      (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)) {
    close(fd);
    return g_pattern_match_simple("perf-*.map", name) ? EM_GIVEN_JIT_MAP : EM_GIVEN_OTHER;
  }
  g_autoptr(Elf) elf = em_elf_open(fd);
  *build_id = em_elf_build_id(elf);
  return elf ? EM_GIVEN_ELF : name[0] == '.' ? EM_GIVEN_OTHER : EM_GIVEN_DAMAGED;
}

static gint compare_paths(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add(GArray *files, const char *path, gboolean is_picked, EmProgress *progress) {
  g_autoptr(GDir) folder =
      is_picked || !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? g_dir_open(path, 0, NULL) : NULL;
  if (folder) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
      g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    for (guint i = 0; i < paths->len && !em_progress_is_cancelled(progress); i++)
      add(files, g_ptr_array_index(paths, i), FALSE, progress);
    return;
  }
  EmGivenFile file = {.is_picked = is_picked};
  file.kind = inspect(path, &file.build_id);
  if (!is_picked && (file.kind == EM_GIVEN_OTHER || file.kind == EM_GIVEN_UNREADABLE))
    return;
  file.path = g_strdup(path);
  g_array_append_val(files, file);
}

void em_given_files_add(GArray *files, const char *file_or_folder, EmProgress *progress) {
  g_autofree char *path = g_canonicalize_filename(file_or_folder, NULL);
  add(files, path, TRUE, progress);
}

static EmSpan without_suffixes(const char *path) {
  static const char *const suffixes[] = {".debug", ".gz", ".xz", ".zst"};
  EmSpan text = em_span(path);
  for (guint i = 0; i < G_N_ELEMENTS(suffixes); i++)
    em_span_take_suffix(&text, suffixes[i]);
  return text;
}

static EmSpan take_last_part(EmSpan *path) {
  const char *slash = em_span_find_last_char(*path, '/');
  const EmSpan part = {slash ? slash + 1 : path->start, path->end};
  path->end = slash ? slash : path->start;
  return part;
}

guint em_given_file_likeness(const EmGivenFile *file, const char *path) {
  EmSpan given = without_suffixes(file->path), wanted = without_suffixes(path);
  guint parts = 0;
  for (; !em_span_is_empty(given) && !em_span_is_empty(wanted); parts++) {
    const EmSpan first = take_last_part(&given), second = take_last_part(&wanted);
    if (em_span_length(first) != em_span_length(second) ||
        memcmp(first.start, second.start, em_span_length(first)) != 0)
      break;
  }
  return parts;
}
