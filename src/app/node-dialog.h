/* Adds or edits a node. Signal: "saved" (its name), after which the dialog closes. */
#pragma once

#include "tasks/nodes/node.h"

#include <adwaita.h>

#define EM_TYPE_NODE_DIALOG (em_node_dialog_get_type())
G_DECLARE_FINAL_TYPE(EmNodeDialog, em_node_dialog, EM, NODE_DIALOG, AdwWindow)

/* `node` is NULL for a new one. */
GtkWindow *em_node_dialog_new(GtkWindow *parent, const EmNode *node);
