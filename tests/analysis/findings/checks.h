/* Asking what was found. */
#pragma once

#include "analysis/findings/findings.h"
#include "support/support.h"

/* `selection` may be NULL. They are listed in the test's log. */
EmFindings *find_in(EmRecording *recording, const EmSelection *selection);
/* The first with that id that is about the process or one of its threads, or about nobody for EM_UNKNOWN; or
 * NULL. */
const EmFinding *finding_of(const EmFindings *findings, const char *id, gint64 pid);

void add_made_up_tests(void);
