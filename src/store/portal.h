/* Databases that the document portal lends to a sandbox. */
#pragma once

#include <glib.h>

/* Lets SQLite open and write them. Outside a sandbox it does nothing. Call it before any connection is
 * opened. */
void em_portal_adapt_sqlite(void);
/* Fails for one that has a write-ahead log: the portal lends a file without its neighbours, so rows would be
 * missing, and a change would clash with the log. */
gboolean em_portal_check_whole(const char *path, GError **error);
