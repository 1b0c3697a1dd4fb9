/* What a recording says of the task that made it. For src/tasks only. */
#pragma once

#include "ingest/warnings.h"
#include "tasks/nodes/node.h"
#include "tasks/settings.h"

/* Nothing for NULL or an empty text. */
void em_note_text(EmCatalog *catalog, const char *key, const char *text);
void em_note_settings(EmWarnings *warnings, const EmTaskSettings *settings, const EmNode *node);
