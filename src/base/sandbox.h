/* Reaching the host from inside a Flatpak. Outside one, each of these changes nothing. Results are to be
 * freed. */
#pragma once

#include <glib.h>

gboolean em_is_sandboxed(void);
/* A command that runs `argv` on the host. It gets those variables of `environment` (which may be NULL) that
 * differ from this process's. */
char **em_host_command(const char *const *argv, const char *const *environment);
/* Where this process sees the host's file. */
char *em_path_from_host(const char *path);
/* Whether the document portal lends the file, as it does one that the sandbox hides. Any other name in its
 * folder is a temporary file, which the user never sees. */
gboolean em_path_is_lent(const char *path);
/* Where the host sees a file of this installation. */
char *em_path_for_host(const char *path);
