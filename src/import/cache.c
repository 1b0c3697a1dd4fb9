#include "import/cache.h"

#include "base/paths.h"
#include "base/preferences.h"
#include "config.h"
#include "import/long-trace.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise this whenever a decoder or tracker would give other rows for the same file. */
#define IMPORTER_VERSION 3
#define ABANDONED_SECONDS 3600
/* Reading a larger entry whole would delay its opening. */
#define SEALED_SIZE_MAX (128 << 20)
#define SEAL_STEP (128 << 10)
#define SMALLEST_PAGE 512

/* The change time catches a file that was replaced by one of the same size and modification time. */
static gboolean describe_file(GString *key, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return FALSE;
  g_string_append_printf(key, " %jd %jd.%ld %jd.%ld %s", (intmax_t)status.st_size,
                         (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                         (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
  return TRUE;
}

char *em_cache_entry_for(const char *path) {
  g_autofree char *real = g_str_equal(path, "-") ? NULL : realpath(path, NULL);
  g_autofree char *folder = em_path_of_folder(g_get_user_cache_dir(), NULL);
  if (!real || !folder)
    return NULL;
  g_autoptr(GString) key = g_string_new(EM_VERSION " " G_STRINGIFY(IMPORTER_VERSION));
  g_auto(EmPreferences) preferences = em_preferences_load();
  for (char **symbols = preferences.symbol_folders; *symbols; symbols++)
    g_string_append_printf(key, " %s", *symbols);
  g_autoptr(GPtrArray) pages = em_long_trace_list(real);
  for (guint i = 0; i < pages->len; i++)
    describe_file(key, pages->pdata[i]);
  if (!pages->len && !describe_file(key, real))
    return NULL;
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
  return g_strdup_printf("%s/%.32s.emberline", folder, digest);
}

/* The sum of all 8-byte words and the sum of those sums, so that a change of place counts too. A seal is the
 * sums of what precedes it; SQLite ignores what follows its last page. */
typedef struct {
  guint64 words, sums;
} Seal;

static Seal add_up(int fd, gint64 size) {
  g_autofree guint64 *words = g_malloc(SEAL_STEP);
  Seal seal = {1};
  for (gint64 at = 0, got = 0; at < size && (got = pread(fd, words, MIN(SEAL_STEP, size - at), at)) > 0;
       at += got)
    for (gsize i = 0; i < (gsize)got / sizeof *words; i++)
      seal.sums += seal.words += words[i];
  return seal;
}

/* Returns whether it has its seal in the end, or needs none. */
static gboolean use_seal(const char *entry, gboolean writes) {
  struct stat status;
  const int fd = open(entry, (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (fd < 0)
    return FALSE;
  gboolean is_sealed = fstat(fd, &status) == 0;
  if (is_sealed && status.st_size < SEALED_SIZE_MAX) {
    const gint64 size = status.st_size - status.st_size % SMALLEST_PAGE;
    const Seal seal = add_up(fd, size);
    Seal stored = seal;
    is_sealed = (writes ? pwrite(fd, &seal, sizeof seal, size) : pread(fd, &stored, sizeof stored, size)) ==
                    sizeof seal &&
                stored.words == seal.words && stored.sums == seal.sums;
  }
  close(fd);
  return is_sealed;
}

void em_cache_seal(const char *entry) {
  use_seal(entry, TRUE);
}

EmRecording *em_cache_open(const char *entry) {
  EmRecording *recording = use_seal(entry, FALSE) ? em_recording_open(entry, NULL) : NULL;
  if (!recording)
    return NULL;
  em_recording_delete_if_damaged(recording);
  utimensat(AT_FDCWD, entry, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0);
  return recording;
}

EmOutput *em_cache_open_passing(GError **error) {
  g_autofree char *folder = em_path_of_folder(g_get_user_cache_dir(), NULL);
  g_autofree char *name = g_uuid_string_random();
  g_autofree char *path =
      g_build_filename(folder && access(folder, W_OK) == 0 ? folder : g_get_tmp_dir(), name, NULL);
  return em_output_open_named(path, error);
}

typedef struct {
  char *path;
  gint64 size, used;
} Entry;

static gint compare_by_recency(gconstpointer a, gconstpointer b) {
  const Entry *first = a, *second = b;
  return (first->used < second->used) - (first->used > second->used);
}

/* `keep` may be NULL. Returns the size of the files with that suffix that stay. */
static gint64 trim(const char *folder, const char *suffix, const char *keep, gint64 bytes) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0)
      continue;
    if (g_str_has_suffix(name, suffix)) {
      const Entry entry = {g_strdup(path), status.st_size,
                           g_strcmp0(path, keep) == 0 ? G_MAXINT64 : status.st_atime};
      g_array_append_val(entries, entry);
    } else if (strstr(name, ".part-") && status.st_mtime < time(NULL) - ABANDONED_SECONDS) {
      unlink(path);
    }
  }
  g_array_sort(entries, compare_by_recency);
  gint64 kept = 0;
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index(entries, Entry, i);
    bytes -= entry->size;
    if (bytes >= 0 || entry->used == G_MAXINT64 || unlink(entry->path) != 0)
      kept += entry->size;
    g_free(entry->path);
  }
  return kept;
}

void em_cache_trim(const char *keep, gint64 bytes) {
  g_autofree char *folder = g_path_get_dirname(keep);
  trim(folder, strrchr(keep, '.'), keep, bytes);
}

gint64 em_cache_shrink(gint64 bytes) {
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "emberline", NULL),
                  *symbols = g_build_filename(folder, "symbols", NULL);
  return trim(folder, ".emberline", NULL, bytes) + trim(symbols, ".elf", NULL, bytes);
}

gint64 em_cache_limit(void) {
  g_auto(EmPreferences) preferences = em_preferences_load();
  return (gint64)preferences.cache_gigabytes << 30;
}
