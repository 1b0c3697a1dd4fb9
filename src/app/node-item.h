/* A node in the window, with the outcome of its last test. Signal: "changed". */
#pragma once

#include "tasks/nodes/probe.h"

#include <gio/gio.h>

#define EM_TYPE_NODE_ITEM (em_node_item_get_type())
G_DECLARE_FINAL_TYPE(EmNodeItem, em_node_item, EM, NODE_ITEM, GObject)

/* Read the fields on the main thread. A node that is edited becomes a new item. */
struct _EmNodeItem {
  GObject parent_instance;
  EmNode *node;
  EmProbe *probe; /* After a test there is either this or a failure. */
  char *failure;
  gboolean is_testing;
  EmProgress progress;
};

/* Makes `items` (EmNodeItem) the stored nodes. Those that have not changed keep their items. */
gboolean em_node_items_load(GListStore *items, GError **error);
/* Borrowed; NULL if there is none. */
EmNodeItem *em_node_items_find(GListModel *items, const char *name);

/* Runs on a thread. */
void em_node_item_test(EmNodeItem *self);
void em_node_item_cancel(EmNodeItem *self);

/* A node's name as people read it: printable, to be freed. */
char *em_node_title(const char *name);
