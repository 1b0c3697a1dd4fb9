/* Where the program's own files and the user's data are. Results are to be freed. */
#pragma once

#include <glib.h>

/* Sets the locale and finds the translations. Call first in main(). */
void em_init_locale(void);

/* A helper program, found relative to the running one, so an installation works under any prefix. */
char *em_path_of_helper(const char *name);
/* For a program that is neither installed nor beside the helpers. `folder` must last. */
void em_path_set_helper_folder(const char *folder);

/* Emberline's folder under an XDG base such as g_get_user_cache_dir(); made on demand, for the owner only. */
char *em_path_of_folder(const char *base, GError **error);

/* A nameless file for large temporary data, or -1 with errno set. It is in the cache folder, since /tmp is
 * often memory. */
int em_open_scratch_file(void);

/* Whether both paths lead to one existing file. */
gboolean em_path_is_same_file(const char *a, const char *b);
