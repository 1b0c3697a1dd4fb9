/* Adding symbols to what has been opened. `path` is what em_open() was given; afterwards em_open() gives the
 * new names, files and lines, and the ids of processes, threads and strings are as before. A recording is
 * changed, whole or not at all. Any other file is not: its symbol paths are kept, and serve each new import
 * of it.
 *
 * These block, and may run on any thread. Errors are one sentence. */
#pragma once

#include "base/progress.h"
#include "store/recording.h"

/* Start with zeros. It is filled on failure too. */
typedef struct {
  guint libraries; /* How many have gained names or lines. Nothing has changed if none has. */
  char **skipped;  /* A translated, printable sentence for each file that was of no use; ends with NULL. */
} EmSymbolsOutcome;

void em_symbols_outcome_clear(EmSymbolsOutcome *outcome);

/* Takes ELF files, debug files, perf-PID.map files and folders of them; the list ends with NULL. It also
 * finds what has been installed on this machine since. */
gboolean em_symbols_import(const char *path, const char *const *files_or_folders, EmProgress *progress,
                           EmSymbolsOutcome *outcome, GError **error);

/* Whether the user has named debuginfod servers, and the recording lacks something that they may have. It
 * does not ask them. */
gboolean em_symbols_can_download(EmRecording *recording);
/* Asks those servers, and imports what they send. Nothing else in Emberline contacts them. */
gboolean em_symbols_download(const char *path, EmProgress *progress, EmSymbolsOutcome *outcome,
                             GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmSymbolsOutcome, em_symbols_outcome_clear)
