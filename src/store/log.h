/* The write-ahead log of a live recording. Its writer keeps it locked, which tells a recording that grows
 * from one whose recorder has died. The lock is not on the recording, since closing any descriptor of that
 * would drop SQLite's own locks. */
#pragma once

#include <glib.h>

/* Returns a descriptor that holds the lock, or -1. */
int em_log_lock(const char *recording);
gboolean em_log_is_locked(const char *recording);
/* Whether there is a log with something in it. */
gboolean em_log_has_data(const char *recording);

static inline gboolean em_log_is_abandoned(const char *recording) {
  return em_log_has_data(recording) && !em_log_is_locked(recording);
}
