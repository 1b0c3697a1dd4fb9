/* The shell of a device: one SSH session, or one call of hdc for each script.
 *
 * Neither way has an exit status to trust, so scripts speak in signs: the link's random token and the rest of
 * that line, anywhere in their output. Of the device's programs, only `cat` is needed. */
#pragma once

#include "base/progress.h"
#include "tasks/nodes/channel.h"
#include "tasks/nodes/node.h"

#include <stdio.h>

typedef struct {
  const EmNode *node;
  const EmProgress *progress; /* Cancelling it fails a wait. May be NULL. */
  char *token;
  EmChannel *channel; /* The SSH session, or the hdc of em_device_start(). */
} EmDeviceLink;

EmDeviceLink *em_device_link_open(const EmNode *node, const EmProgress *progress, GError **error);
void em_device_link_free(EmDeviceLink *link);

/* Runs a short script, and returns all that it printed, to be freed. Over SSH that includes what a started
 * script prints meanwhile. */
char *em_device_run(EmDeviceLink *link, const char *script, GError **error);
gboolean em_device_fetch(EmDeviceLink *link, const char *remote, const char *local, GError **error);

/* Runs a script that starts background jobs. The device runs `farewell` if the link goes before they do. */
gboolean em_device_start(EmDeviceLink *link, const char *script, const char *farewell, GError **error);
/* Waits a moment for those jobs. What they print goes to `output`, up to the next sign; `*sign`, to be freed,
 * gets that or NULL. Fails if the connection is lost. */
gboolean em_device_follow(EmDeviceLink *link, FILE *output, char **sign, GError **error);
/* Runs a command that prints nothing beside those jobs. A failure shows when following them. */
void em_device_tell(EmDeviceLink *link, const char *command);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmDeviceLink, em_device_link_free)
