/* Gives locations their names, files, lines and inlined frames, a module to a thread, and notes for each
 * module how far that went. It serves a recording that is being written and one that is finished alike: what
 * a location already has is never lost. */
#pragma once

#include "ingest/frame-table.h"
#include "ingest/ingest.h"
#include "ingest/module-job.h"

typedef enum { EM_FILE_USED = 1, EM_FILE_DAMAGED, EM_FILE_OTHER_BUILD } EmFileVerdict;

typedef struct {
  gboolean is_vouched_for; /* This machine's file is the recorded one, although no build id proves it. */
  EmSymbolTable *given;    /* What has named its locations so far, or NULL. */
} EmModuleHint;

typedef struct {
  const EmFinder *finder;
  EmProgress *progress;
  const GArray *hints; /* EmModuleHint by module; NULL unless the recording is being written. */
  gboolean is_live;    /* Whoever fetched the node's files has said why symbols are missing. */
  GHashTable *met;     /* If set, it gets the path of each file that was tried, with its EmFileVerdict. */
} EmSymboliseOptions;

/* Returns the number of libraries that have gained something. */
guint em_symbolise(EmFrameTable *table, EmWarnings *warnings, const EmSymboliseOptions *options);

/* Interns a symbol under its demangled name. */
EmStringId em_ingest_symbol(EmIngest *ingest, EmSpan name);
