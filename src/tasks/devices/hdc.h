/* OpenHarmony's device connector. Its exit status is 0 whatever happens: a failure is a line of its output.
 */
#pragma once

#include "tasks/nodes/channel.h"
#include "tasks/nodes/node.h"

/* Has the device's `sh` run `script`, which has a space in it. */
EmChannel *em_hdc_shell(const EmNode *node, const char *script, GError **error);
gboolean em_hdc_receive(const EmNode *node, const char *remote, const char *local, GError **error);
/* Sets the error for an hdc that printed `output` and never reached the device. Returns FALSE. */
gboolean em_hdc_explain(const EmNode *node, const char *output, GError **error);
