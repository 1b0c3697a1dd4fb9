/* A row of the sidebar, which keeps up with its item: an EmSource, an EmTaskItem or an EmNodeItem. */
#pragma once

#include <gtk/gtk.h>

/* A GtkListBoxCreateWidgetFunc. `entry` is an item, or the GtkTreeListRow of one. */
GtkWidget *em_sidebar_row_new(gpointer entry, gpointer unused);
/* Borrowed. */
GObject *em_sidebar_row_item(GtkListBoxRow *row);
