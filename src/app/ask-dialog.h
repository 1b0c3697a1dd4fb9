/* Puts the questions of ssh and sudo to the user. */
#pragma once

#include "tasks/nodes/asking.h"

/* An EmAskFunc, for any thread but the main one. */
char *em_ask_in_dialog(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress);
