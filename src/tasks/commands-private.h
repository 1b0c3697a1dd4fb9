/* What the writers of each tool's command share. For src/tasks only. */
#pragma once

#include "base/units.h"
#include "tasks/settings.h"

#define EM_OPENHARMONY_FOLDER "/data/local/tmp"
#define EM_HIPERF_DURATION_MAX (10000 * EM_SECOND)

typedef struct {
  const EmTaskSettings *settings;
  GString *text, *caveats;
  const char *output; /* The file that a device's tool writes; NULL for its usual one. */
} EmDraft;

/* Appends a space and a word, which the shell passes on as it is. */
void em_draft_add(EmDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
void em_draft_warn(EmDraft *draft, const char *sentence);
/* Appends -p and the processes of the target, which are pids or a name. */
void em_draft_add_processes(EmDraft *draft);
/* Appends the target's command, in its folder and environment. */
void em_draft_add_launch(EmDraft *draft);

void em_draft_hiperf(EmDraft *draft);
void em_draft_hiprofiler(EmDraft *draft);
