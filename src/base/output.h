/* Writing a file so that it is either whole or untouched: the bytes go to a temporary file beside it, which
 * takes the name at the end. Standard output, pipes and devices are written directly. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
  char *path;      /* NULL for standard output. */
  char *temporary; /* Where the bytes go meanwhile; NULL when writing directly. */
  FILE *stream;
} EmOutput;

/* `path` NULL or "-" means standard output. `mode` gives a new file's permissions, before the umask. */
EmOutput *em_output_open(const char *path, int mode, GError **error);
/* For writers such as SQLite, which need a real file and fill `temporary` by name. */
EmOutput *em_output_open_named(const char *path, GError **error);
/* Reports any failed write, or gives the file its name. */
gboolean em_output_commit(EmOutput *output, GError **error);
/* Discards what was not committed. */
void em_output_free(EmOutput *output);

/* Writes and empties `text`. A failure shows in em_output_commit(). */
void em_write_text(FILE *stream, GString *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmOutput, em_output_free)
