/* A node's pages: Live, unless it is a device, and its test, which starts when it is first shown. */
#pragma once

#include "app/node-item.h"

#include <adwaita.h>

#define EM_TYPE_NODE_VIEW (em_node_view_get_type())
G_DECLARE_FINAL_TYPE(EmNodeView, em_node_view, EM, NODE_VIEW, AdwBin)

/* `shown`, which may be any widget or NULL, if it is this item's view already; otherwise a new one. */
GtkWidget *em_node_view_for(EmNodeItem *item, GtkWidget *shown);
GtkStack *em_node_view_pages(EmNodeView *self);
