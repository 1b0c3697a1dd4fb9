/* A node and its test: what it is, and what can be collected there. */
#pragma once

#include "app/node-item.h"

#include <gtk/gtk.h>

/* As the item is now. */
GtkWidget *em_node_page_new(const EmNodeItem *item);
/* Says how far a part can be collected. */
void em_show_verdict(GtkImage *icon, EmAgentVerdict verdict);
