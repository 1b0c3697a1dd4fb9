/* A child process and its three standard streams. Nothing here blocks for long, or raises SIGPIPE. */
#pragma once

#include <glib.h>

typedef struct {
  GPid pid;
  gboolean is_detached;
  int input, output, errors; /* The child's; -1 once closed. */
  GByteArray *unsent;
  GString *received;   /* Its output, until the caller takes that away. */
  GString *complaints; /* The end of what it wrote to standard error. */
} EmChannel;

/* A detached child has a session of its own, so it can neither use the terminal nor be reached by Ctrl+C.
 * `environment` may be NULL. The error is GLib's. */
EmChannel *em_channel_open(const char *const *argv, const char *const *environment, gboolean is_detached,
                           GError **error);
/* Closes the streams and gives the child `patience` microseconds to exit; then it is ended. */
void em_channel_close(EmChannel *channel, gint64 patience);

void em_channel_send(EmChannel *channel, const void *data, gsize size);
/* Sends a line without keeping a copy. The child must be waiting for it. */
void em_channel_send_secret(EmChannel *channel, const char *secret);
/* Waits a moment for the child, or for `other` (which may be -1) to become readable, and moves what can be
 * moved. Once `output` is -1, `complaints` is complete. */
void em_channel_pump(EmChannel *channel, int other);

/* The last few lines of a program's output as one printable line, to be freed; NULL if there are none. */
char *em_last_words(const char *complaints);
