/* What a report that goes to strangers leaves out: command lines, and the names of hosts. */
#pragma once

#include "analysis/stack-options.h"
#include "analysis/table.h"

/* Those of a recording, the longest first. */
GPtrArray *em_secrets_list(const EmCatalog *catalog);
/* Replaces each secret that stands in `text` as whole words. */
void em_secrets_strike(const GPtrArray *secrets, GString *text);
/* Hides the frames that are command lines. */
void em_secrets_hide_frames(EmStackOptions *options);
gboolean em_column_is_secret(const EmColumn *column);
