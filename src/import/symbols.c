#include "import/symbols.h"

#include "base/error.h"
#include "base/text.h"
#include "import/cache.h"
#include "import/import.h"
#include "import/symbol-paths.h"
#include "ingest/new-symbols.h"
#include "symbols/debuginfod.h"
#include "symbols/elf-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_POLL_MICROSECONDS 20000

typedef struct {
  const char *path;
  const char *const *files_or_folders;
  gboolean is_download; /* Its files stay in debuginfod's cache, where every search looks. */
  EmProgress *progress;
  EmSymbolsOutcome *outcome;
} Request;

void em_symbols_outcome_clear(EmSymbolsOutcome *outcome) {
  g_clear_pointer(&outcome->skipped, g_strfreev);
}

static void start(EmSymbolsOutcome *outcome) {
  em_symbols_outcome_clear(outcome);
  *outcome = (EmSymbolsOutcome){0, g_new0(char *, 1)};
}

static gboolean explain(const char *path, GError *cause, GError **error) {
  g_autofree char *name = g_filename_display_name(path);
  em_fail(error, cause->code, _("Cannot add symbols to “%s”: %s."), name, cause->message);
  g_error_free(cause);
  return FALSE;
}

/* What a file that no search has tried would have come to, or 0 if it is meant for no library. A library that
 * has all it needs is not searched for. */
static EmFileVerdict judge(const EmCatalog *catalog, const EmGivenFile *file) {
  EmFileVerdict verdict = 0;
  for (EmModuleId id = 1; id < em_catalog_count(catalog, EM_MODULES) && verdict != EM_FILE_USED; id++) {
    const EmModule *module = em_catalog_module(catalog, id);
    const char *path = em_catalog_text(catalog, module->path),
               *build_id = em_catalog_text(catalog, module->build_id);
    if (build_id && em_build_id_matches(build_id, file->build_id))
      verdict = EM_FILE_USED;
    else if (path && em_given_file_likeness(file, path))
      verdict = build_id ? EM_FILE_OTHER_BUILD : EM_FILE_USED;
  }
  return verdict;
}

/* Why a file is of no use, or NULL. A folder's files count only if they seem meant for the recording. */
static const char *find_fault(const EmNewSymbols *symbols, const EmGivenFile *file) {
  EmFileVerdict verdict = GPOINTER_TO_INT(g_hash_table_lookup(symbols->met, file->path));
  if (file->kind == EM_GIVEN_UNREADABLE)
    return _("it cannot be read");
  if (file->kind == EM_GIVEN_OTHER)
    return _("it is not an ELF file");
  if (file->kind == EM_GIVEN_DAMAGED || verdict == EM_FILE_DAMAGED)
    return _("it is cut off or damaged");
  if (file->kind == EM_GIVEN_JIT_MAP)
    return NULL;
  verdict = verdict ? verdict : judge(symbols->catalog, file);
  return verdict == EM_FILE_OTHER_BUILD ? _("it is another build than the recorded one")
         : !verdict && file->is_picked  ? _("it belongs to no library in the recording")
                                        : NULL;
}

static char **list_skipped(const EmNewSymbols *symbols, const GArray *given, guint count) {
  g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
  for (guint i = 0; i < count; i++) {
    const EmGivenFile *file = &g_array_index(given, EmGivenFile, i);
    const char *fault = find_fault(symbols, file);
    g_autofree char *name = em_text_printable(file->path);
    g_autofree char *line = fault ? g_strdup_printf(_("Skipped “%s”: %s."), name, fault) : NULL;
    if (line)
      g_strv_builder_add(lines, line);
  }
  return g_strv_builder_end(lines);
}

/* The recording is replaced, so the lock is on its folder. Where locks do not work, it does without. */
static int lock_folder_of(const char *path, const EmProgress *progress) {
  g_autofree char *real = realpath(path, NULL);
  g_autofree char *folder = g_path_get_dirname(real ? real : path);
  const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !em_progress_is_cancelled(progress))
    g_usleep(LOCK_POLL_MICROSECONDS);
  return fd;
}

/* FALSE if files that served the earlier import have gone since. */
static gboolean knows_as_much(const char *path, const EmCatalog *earlier) {
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  for (EmModuleId id = 1; recording && id < em_catalog_count(earlier, EM_MODULES); id++) {
    const guint32 state = em_catalog_module(earlier, id)->symbols;
    if (state >= EM_SYMBOL_STATE_STRIPPED &&
        em_catalog_module(em_recording_catalog(recording), id)->symbols < state)
      return FALSE;
  }
  return recording != NULL;
}

static gboolean has_lacked_tables(const EmCatalog *catalog) {
  return em_catalog_find_warning(catalog, "truncated_no_file") ||
         em_catalog_find_warning(catalog, "truncated_no_unwind_info");
}

/* New files may hold the tables that unwinding lacked. If this fails, the stacks stay as they are. */
static void unwind_again(const Request *request, const char *entry, const EmCatalog *earlier) {
  g_autoptr(EmOutput) output = em_output_open_named(entry, NULL);
  if (output && em_import_again(request->path, output, earlier, request->progress, NULL) &&
      knows_as_much(output->temporary, earlier))
    em_output_commit(output, NULL);
}

/* `stored` is the recording itself, or its entry in the cache. */
static gboolean add_symbols(const Request *request, const char *stored, GError **error) {
  const gboolean is_foreign = stored != request->path;
  g_autoptr(EmFinder) finder = em_finder_new(&em_local_files);
  for (const char *const *path = request->files_or_folders; *path; path++)
    em_finder_add(finder, *path, request->progress);
  const guint given = em_finder_given(finder)->len;
  if (is_foreign)
    em_symbol_paths_apply(request->path, finder, request->progress);
  g_autoptr(EmNewSymbols) symbols = em_new_symbols_find(stored, finder, request->progress, error);
  if (!symbols)
    return FALSE;
  g_strfreev(request->outcome->skipped);
  request->outcome->skipped = list_skipped(symbols, em_finder_given(finder), given);
  if (!symbols->libraries)
    return TRUE;
  if (is_foreign && !request->is_download &&
      !em_symbol_paths_keep(request->path, request->files_or_folders, NULL))
    return em_fail(error, EM_ERROR_OUTPUT, _("the symbol paths cannot be kept under “%s”"),
                   g_get_user_data_dir());
  if (!em_new_symbols_save(symbols, stored, error))
    return FALSE;
  request->outcome->libraries = symbols->libraries;
  if (is_foreign && has_lacked_tables(symbols->catalog))
    unwind_again(request, stored, symbols->catalog);
  if (is_foreign)
    em_cache_seal(stored);
  return TRUE;
}

/* Opens the file, which puts a foreign one into the cache. A pipe is left unread. */
static EmRecording *open_lasting(const char *path, EmProgress *progress, GError **error) {
  if (!g_str_equal(path, "-") && (g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR) ||
                                  !g_file_test(path, G_FILE_TEST_EXISTS)))
    return em_open(path, progress, error);
  explain(path,
          g_error_new_literal(EM_ERROR, EM_ERROR_INPUT, _("it is no regular file; save it as one first")),
          error);
  return NULL;
}

static gboolean carry_out(const Request *request, GError **error) {
  g_autofree char *entry = em_is_recording(request->path) ? NULL : em_cache_entry_for(request->path);
  const char *stored = entry ? entry : request->path;
  GError *cause = NULL;
  if (!em_is_recording(stored)) {
    em_fail(&cause, EM_ERROR_OUTPUT,
            _("the cache cannot be written; convert it with “emberline import” first"));
    return explain(request->path, cause, error);
  }
  const int lock = lock_folder_of(stored, request->progress);
  const gboolean ok = add_symbols(request, stored, &cause);
  if (lock >= 0)
    close(lock);
  return ok || explain(request->path, cause, error);
}

gboolean em_symbols_import(const char *path, const char *const *files_or_folders, EmProgress *progress,
                           EmSymbolsOutcome *outcome, GError **error) {
  start(outcome);
  g_autoptr(EmRecording) recording = open_lasting(path, progress, error);
  return recording && carry_out(&(Request){path, files_or_folders, FALSE, progress, outcome}, error);
}

/* A kernel's debug file is hundreds of megabytes, too much for its lines alone. */
static gboolean may_gain(const EmModule *module) {
  const guint32 enough = module->flags & EM_FRAME_KERNEL ? EM_SYMBOL_STATE_NAMES : EM_SYMBOL_STATE_LINES;
  return module->build_id && module->symbols != EM_SYMBOL_STATE_UNKNOWN && module->symbols < enough &&
         (module->base || !(module->flags & EM_FRAME_KERNEL));
}

gboolean em_symbols_can_download(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (EmModuleId id = 1; id < em_catalog_count(catalog, EM_MODULES) && em_debuginfod_is_on(); id++)
    if (may_gain(em_catalog_module(catalog, id)))
      return em_debuginfod_is_installed();
  return FALSE;
}

/* Returns the path, which `files` owns, or NULL. It asks nothing after an error. */
static const char *fetch(GPtrArray *files, const char *build_id, EmDebuginfodFile kind, EmProgress *progress,
                         GError **error) {
  char *path = *error || !build_id ? NULL : em_debuginfod_fetch(build_id, kind, progress, error);
  if (path)
    g_ptr_array_add(files, path);
  return path;
}

static void fetch_module(GPtrArray *files, const EmCatalog *catalog, const EmModule *module,
                         EmProgress *progress, GError **error) {
  const char *build_id = em_catalog_text(catalog, module->build_id);
  const char *debug_path = fetch(files, build_id, EM_DEBUGINFOD_DEBUG_FILE, progress, error);
  g_autoptr(Elf) debug =
      debug_path ? em_elf_open(em_local_files.open_file(&em_local_files, debug_path)) : NULL;
  g_autofree char *supplement = em_elf_supplement(debug, NULL);
  fetch(files, supplement, EM_DEBUGINFOD_DEBUG_FILE, progress, error);
  if (module->symbols < EM_SYMBOL_STATE_STRIPPED && !(module->flags & EM_FRAME_KERNEL))
    fetch(files, build_id, EM_DEBUGINFOD_BINARY, progress, error);
}

gboolean em_symbols_download(const char *path, EmProgress *progress, EmSymbolsOutcome *outcome,
                             GError **error) {
  start(outcome);
  g_autoptr(GError) cause = NULL;
  if (!em_debuginfod_is_on() || !em_debuginfod_is_installed()) {
    em_fail(&cause, EM_ERROR_INPUT, "%s",
            em_debuginfod_is_on() ? _("libdebuginfod is not installed")
                                  : _("DEBUGINFOD_URLS names no server"));
    return explain(path, g_steal_pointer(&cause), error);
  }
  g_autoptr(EmRecording) recording = open_lasting(path, progress, error);
  if (!recording)
    return FALSE;
  const EmCatalog *catalog = em_recording_catalog(recording);
  const guint32 count = em_catalog_count(catalog, EM_MODULES);
  g_autoptr(GPtrArray) files = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  for (EmModuleId id = 1; id < count; id++) {
    em_progress_set(progress, (double)id / count);
    if (may_gain(em_catalog_module(catalog, id)))
      fetch_module(files, catalog, em_catalog_module(catalog, id), progress, &cause);
  }
  /* What has arrived before a failure is used all the same. */
  if (files->len &&
      !carry_out(&(Request){path, (const char *const *)files->pdata, TRUE, progress, outcome}, error))
    return FALSE;
  return !cause || explain(path, g_steal_pointer(&cause), error);
}
