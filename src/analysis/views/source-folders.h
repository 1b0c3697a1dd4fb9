/* Where source trees have moved to. Each move leads from the start of the recorded paths to a folder of
 * this machine, so that one project's main.c is not shown for another's. The moves are kept in
 * $XDG_DATA_HOME/emberline/source-folders.ini, which the window and the command line share. */
#pragma once

#include <glib.h>

/* Where to read a recorded file, to be freed: by the latest move that leads to a file, or else as it was
 * recorded. NULL for a relative path that no move leads from. */
char *em_source_folders_resolve(const char *recorded);
/* Looks in `folder` for the longest end of the recorded path, and remembers the move. */
gboolean em_source_folders_add(const char *recorded, const char *folder, GError **error);
