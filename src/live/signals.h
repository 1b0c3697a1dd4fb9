/* Signals for a node's processes, and what is said about them. */
#pragma once

#include "agent/protocol-live.h"

#include <glib.h>

typedef struct {
  const char *name; /* Without "SIG". */
  guint number;
  const char *title; /* Marked with N_(). */
} EmSignalKind;

/* Those that are offered, the default first. Ends with a NULL name. */
extern const EmSignalKind em_signal_kinds[];

/* Reads "TERM", "sigterm" or "15"; 0 if it is no signal. */
guint em_signal_parse(const char *text);
/* The question before it is sent, and what came of it: printable sentences, to be freed. */
char *em_signal_question(const EmSignalRequest *request, const char *process_name);
char *em_signal_describe(const EmSignalRequest *request, EmSignalOutcome outcome);
