/* The one search for a module's files: the program or library itself, and its separate debug file.
 *
 * It looks among the files that the user gave, at the recorded path and under /usr/lib/debug, on this machine
 * and in containers; along the debug link; and in the caches of perf, of debuginfod and of files from nodes.
 * It never uses the network, and never returns
 * a file with another build id. A search changes nothing, so several threads may search at once. */
#pragma once

#include "symbols/given-files.h"
#include "symbols/provider.h"
#include "symbols/symbol-table.h"

#include <gelf.h>

#define EM_DEBUG_FOLDER "/usr/lib/debug"

typedef struct EmFinder EmFinder;

/* `provider` has the recorded machine's files, and outlives the finder. */
EmFinder *em_finder_new(const EmFileProvider *provider);
void em_finder_free(EmFinder *finder);

/* Makes an ELF file, or all those under a folder, the first place to look. */
void em_finder_add(EmFinder *finder, const char *file_or_folder, EmProgress *progress);
/* EmGivenFile: what was added, whether it can be used or not. */
const GArray *em_finder_given(const EmFinder *finder);
/* Also looks among the files that a process sees, if it runs on this machine under another root. */
void em_finder_add_container(EmFinder *finder, gint64 pid);

typedef struct {
  const char *path;
  const char *build_id;    /* NULL if none was recorded. */
  gboolean is_vouched_for; /* The file at `path` is the recorded one, although no build id proves it. */
} EmWantedFile;

/* Handles of one result are its own: they are for one thread at a time, and live as long as it. */
typedef struct {
  EmSymbolStatus status;
  Elf *binary;     /* Has the code, .eh_frame and .ARM.exidx; or NULL. */
  Elf *debug;      /* A separate file with .symtab, DWARF and .debug_frame, at the same addresses; or NULL. */
  Elf *supplement; /* The file of dwz that the DWARF refers to, or NULL. */
  char *binary_path, *debug_path, *supplement_path;
  char *damaged_path;          /* A file that was passed over because it is damaged, or NULL. */
  gboolean is_matched_by_name; /* For want of a build id, a file of the user's was taken by its name. */
} EmModuleFiles;

/* Never NULL. Without either file, `status` says why. */
EmModuleFiles *em_finder_find(const EmFinder *finder, const EmWantedFile *wanted);
void em_module_files_free(EmModuleFiles *files);
/* Whichever file has DWARF, or NULL. `path` may be NULL. */
Elf *em_module_files_dwarf(const EmModuleFiles *files, const char **path);

/* The perf-PID.map that the user gave or, if `is_local`, the one in that process's /tmp or this machine's; -1
 * without one. */
int em_finder_open_jit_map(const EmFinder *finder, gint64 pid, gboolean is_local);
/* The copy of kallsyms in perf's build-id cache, or -1. */
int em_finder_open_kallsyms(const char *build_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmFinder, em_finder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmModuleFiles, em_module_files_free)
