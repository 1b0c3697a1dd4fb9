/* Work that must not block the main loop. */
#pragma once

#include <glib.h>

/* Calls `work` on a thread of its own, and then `done` on the main thread, which frees the job. */
void em_in_background(void (*work)(gpointer job), void (*done)(gpointer job), gpointer job);
