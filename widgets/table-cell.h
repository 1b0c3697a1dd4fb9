/* The widgets inside a table's cells. */
#pragma once

#include "analysis/digest.h"
#include "widgets/row-model.h"

#include <gtk/gtk.h>

/* The first column names its row, unless it holds numbers. */
gboolean em_cell_is_name(const EmTableSpec *spec, guint column);
/* Cells of names are made but not filled: call em_name_cell_show() when they are bound. */
GtkListItemFactory *em_cell_factory_new(const EmTableSpec *spec, guint column);
/* A row's name, with its indent, its process's colour, and an expander that activates "table.toggle". */
void em_name_cell_show(GtkWidget *cell, const EmDigest *digest, const EmRowItem *item, gboolean is_open);
/* A GtkInscription of that width, which is ellipsised and has its whole text as its tooltip. */
GtkWidget *em_text_cell_new(guint characters);
