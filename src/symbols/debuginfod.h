/* A client for the debuginfod servers that the user has named in DEBUGINFOD_URLS. It is elfutils' own, loaded
 * at first use, with its settings and its cache. */
#pragma once

#include "base/progress.h"

typedef enum { EM_DEBUGINFOD_DEBUG_FILE, EM_DEBUGINFOD_BINARY } EmDebuginfodFile;

/* Whether servers are named, and the preferences allow them. */
gboolean em_debuginfod_is_on(void);
/* Whether libdebuginfod is there. */
gboolean em_debuginfod_is_installed(void);
/* Where the file is now, to be freed. NULL without an error if no server has it. Errors give the bare cause.
 */
char *em_debuginfod_fetch(const char *build_id, EmDebuginfodFile kind, EmProgress *progress, GError **error);
