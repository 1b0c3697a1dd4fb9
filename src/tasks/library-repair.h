/* Making a new library from the recordings, which know their task's name and most of its settings. */
#pragma once

#include "store/database.h"

/* Gives the database another name, for good. */
gboolean em_library_set_aside(void);
/* Fills an empty database. The error gives the bare cause. */
gboolean em_library_rebuild(sqlite3 *db, GError **error);
