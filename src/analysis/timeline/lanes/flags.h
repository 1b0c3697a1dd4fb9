/* The user's flags on a timeline, and where they are kept.
 *
 * A finished recording that can be written holds them itself, in the optional table `flag`, so they travel
 * with it. For any other file they are in $XDG_DATA_HOME/emberline/flags, under its real path. Flags that are
 * there are newer than those in the file. */
#pragma once

#include <glib.h>

#define EM_N_FLAG_COLORS 6

typedef struct {
  gint64 ts;
  guint color;       /* Below EM_N_FLAG_COLORS. */
  char *name, *note; /* Never NULL. */
} EmFlag;

/* An empty array of EmFlag that frees its texts. */
GArray *em_flags_new(void);
/* Those of the opened file `path`; NULL if they are there but cannot be read. Flags that waited outside a
 * recording move into it. */
GArray *em_flags_load(const char *path, gboolean is_growing, GError **error);
gboolean em_flags_save(const GArray *flags, const char *path, gboolean is_growing, GError **error);
