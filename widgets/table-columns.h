/* A GtkColumnView set up for a table's spec, and what GTK 4.8 has no call for. */
#pragma once

#include "widgets/row-model.h"

/* Sorted by the spec's column. `show_name` fills the cells of the first. */
void em_columns_add(GtkColumnView *view, const EmTableSpec *spec, EmShowRow show_name, gpointer data);
/* Sets the column and the direction that the view's heads show; FALSE if they show none. */
gboolean em_columns_read_order(GtkColumnView *view, EmTableOrder *order);
/* Once the view is laid out, scrolls its first selected row to the middle, or else to the top. */
void em_columns_center_selected(GtkColumnView *view);
