/* What the writers of each tool's command share. For src/tasks only. */
#pragma once

#include "tasks/settings.h"

typedef struct {
  const EmTaskSettings *settings;
  GString *text, *caveats;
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
